"""The names in a run folder, and in a study's folder."""

MANIFEST = "tracelens-run.json"
LOG_FOLDER = "harness-log"
PRINTED_LOG, EXPORTED_LOG = "stdout.jsonl", "otlp.jsonl"
STDERR = "stderr.txt"
TRUTH = {"before": "truth-before.json", "after": "truth.json"}
STATE = {"before": "state-before.json", "after": "state.json"}

STUDY_RECORD = "tracelens-study.json"
RESULTS = "results.jsonl"
INDEX = "index.jsonl"
RUNS = "runs"
