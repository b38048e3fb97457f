"""The names in a run folder."""

MANIFEST = "tracelens-run.json"
LOG_FOLDER = "harness-log"
TRUTH = {"before": "truth-before.json", "after": "truth.json"}
STATE = {"before": "state-before.json", "after": "state.json"}
DRAFT_PREFIX = ".partial-"
"""A run folder has a name that starts so until it is whole."""
