"""The screens over many runs: the list, an open run, patterns, and two runs side by side."""
