"""Finding the mistakes in a suite without a run."""
