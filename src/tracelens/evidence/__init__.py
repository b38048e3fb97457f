"""Stage 2, ground truth: what a run is checked against, and the run folder that freezes it."""
