"""Stage 1, capture: a harness log becomes a Trace."""
