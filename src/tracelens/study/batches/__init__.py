"""Checking many runs, and what is kept of each."""
