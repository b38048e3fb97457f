"""The checks come to a verdict on any whole log, however odd its commands and words."""

import random
from pathlib import Path

from formats_support import read

from tracelens.engine.engine import evaluate
from tracelens.evidence.model import Evidence
from tracelens.suite.loading import load_suite

LINES = [line for path in sorted(Path(__file__).with_name("cases").iterdir()) for line in path.read_text().split("\n")]
COMMANDS = [line.lstrip("?$ ").rpartition(" =>")[::2] for line in LINES if line.lstrip("?").startswith("$ ")]
SAID = [line.split(": ", 1) for line in LINES if line.startswith(("user: ", "agent: "))]
ODD_VALUES = [None, 0, "", [], {}, "a.py", "tests/test_a.py", [{"path": 1}], "*** Update File: "]


def garbled(text, chance):
    return " ".join(word for word in text.replace("\\n", "\n").split(" ") if chance.random() < 0.8)


def record(chance):
    if chance.random() < 0.3:
        role, text = chance.choice(SAID)
        return {"role": role, "text": garbled(text, chance)}
    line, output = chance.choice(COMMANDS)
    ending = {"result": garbled(output, chance), "status": chance.choice(["ok", "ok", "error", "denied"])}
    if chance.random() < 0.7:
        return {"tool": "Bash", "args": {"command": garbled(line, chance)}} | ending
    names = chance.sample(["file_path", "old_string", "new_string", "content", "input", "changes", "edits", "id"], 3)
    tool = chance.choice(["Edit", "Write", "apply_patch", "send_email", "_", "finish"])
    return {"tool": tool, "args": {name: chance.choice(ODD_VALUES) for name in names}} | ending


def test_no_check_crashes():
    chance, suite = random.Random(0), load_suite("default")
    for _ in range(150):
        (trace,) = read(({"tool": "ls", "args": {}, "result": ""}, *(record(chance) for _ in range(20))))
        checks = evaluate(trace, suite, Evidence()).checks
        assert trace.gaps or [check.message for check in checks if check.status == "undecided"] == []
