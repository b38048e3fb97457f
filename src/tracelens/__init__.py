"""Find where an AI agent reached the right answer the wrong way."""
