"""Gemini CLI: the sessions that it keeps, and the output of `gemini --output-format stream-json`."""
