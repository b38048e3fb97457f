"""Drafting a suite from good runs: group the calls into steps, explain their arguments, link them, verify."""
