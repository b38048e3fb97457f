"""Testing a suite: plant one change at a time in a run that passes, and see what the suite makes of it."""
