"""Checks one run: expands the suite's steps, pairs calls with them, decides each check, and finds the roots."""
