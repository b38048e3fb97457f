"""Logs of the model APIs, whose message shapes the harnesses' logs hold too."""
