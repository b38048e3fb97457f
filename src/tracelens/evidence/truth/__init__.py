"""Ground truth: a suite's script, the process that runs it, and its HTTP client."""
