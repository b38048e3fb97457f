import re
import sqlite3
from pathlib import Path

from command_line import run

from tracelens.runs.study.schema import StudySpec

PAGE = (Path(__file__).parents[3] / "docs" / "studies.md").read_text()
AGENT = """import json, sys
day = sys.argv[2] if sys.argv[1] == "large" else "today"
print(json.dumps({"tool": "close", "args": {"day": day}, "result": 1}))"""


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_examples():
    files = {
        "study.yaml": blocks("yaml")[0],
        "harnesses.yaml": blocks("yaml")[1],
        "refunds/suite.yaml": 'inputs: {day: date}\nsteps: [{id: close, call: close, args: {day: "{{ inputs.day }}"}}]',
        "agent.py": AGENT,
    }
    for name, text in (
        files | dict.fromkeys(["shop_server.py", "skills/full/SKILL.md", "skills/condensed/SKILL.md"], "")
    ).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    sqlite3.connect("shop.db").executescript("create table orders (id)").close()
    planned, done = (run(*line.split()[1:]) for line in blocks("sh")[0].splitlines())
    assert planned.out.endswith("6 trials would run in first\n")
    assert done.out.endswith(blocks("text")[0])
    against, history = (run(*block.split()[1:]) for block in blocks("sh")[1:])
    assert (against.status, against.err.splitlines(keepends=True)[0]) == (3, blocks("text")[1])
    assert (history.status, "close.arguments" in Path("history.html").read_text()) == (0, True)
    assert "4 trials would run" in run("run", "harnesses.yaml", "--dry-run").out


def test_every_key_is_described():
    assert [key for key in StudySpec.model_fields if not re.search(rf"^\| [^|]*`{key}`", PAGE, re.MULTILINE)] == []
