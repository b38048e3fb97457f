"""Writing a simulated run as the harnesses would have logged it."""
