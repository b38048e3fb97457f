"""The terminal app."""

import os

# Textual reads this on import. It draws only when something has changed, so a higher rate just shortens a key's wait.
os.environ.setdefault("TEXTUAL_FPS", "240")
