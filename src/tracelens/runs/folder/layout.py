"""The names in a run folder."""

MANIFEST = "tracelens-run.json"
LOG_FOLDER = "harness-log"
TRUTH = "truth.json"
STATE = "state.json"
