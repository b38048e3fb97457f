"""Reads a log of any format into a Trace."""
