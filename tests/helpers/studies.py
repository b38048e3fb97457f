"""Small studies, whose agents are shell commands that print a log."""

import json
import time
from pathlib import Path

PUT = """echo '{"tool": "put", "args": {}, "result": "ok"}'"""


def write_study(script=PUT, *args, suite="steps: [{id: s, call: put}]", **keys):
    """In the working folder. The script sees `args` as $1, $2 and so on."""
    Path("suite.yaml").write_text(suite)
    command = {"command": ["sh", "-c", script, "sh", *args]} if script else {}
    Path("study.yaml").write_text(json.dumps({"suite": "suite.yaml"} | command | keys, indent=1))
    return "study.yaml"


def results(folder="out"):
    return [json.loads(line) for line in Path(folder, "results.jsonl").read_text().splitlines()]


def trials(folder="out"):
    return sorted(path.name for path in Path(folder, "runs").iterdir())


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
