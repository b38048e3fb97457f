"""Gathers what a run is checked against: the ground truth, and the rows in the database."""
