"""Folding failed checks under the failures that can explain them. docs/suites.md gives the rules."""
