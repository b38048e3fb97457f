"""Stage 5, report: batches, statistics over many runs, and the regression gate."""
