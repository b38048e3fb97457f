"""The commands in the tutorial and the authoring page are run, and must print the lines shown, in that order."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from command_line import run

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(console|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def follow(page):
    """Gives each command's name and exit status."""
    done = []
    for language, text in BLOCK.findall((DOCS / page).read_text()):
        draft = Path("refunds/suite.yaml")
        if language == "yaml" and text.startswith("# "):
            Path(text.split()[1]).write_text(text)
        elif language == "yaml" and text.startswith("rules:"):
            draft.write_text(draft.read_text() + text)
        elif language == "yaml":
            assert text in draft.read_text()
        for command, *shown in (part.splitlines() for part in re.split(r"(?m)^\$ ", text)[1:]):
            program, *args = shlex.split(command)
            if program != "tracelens":
                subprocess.run(["sh", "-c", command], check=True)
                continue
            result = run(*args)
            printed = iter(result.out.splitlines())
            assert all(line in printed for line in shown), f"{command}\n{result.out}"
            done.append((args[0], result.status))
    return done


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DOCS / "tutorial", tmp_path / "tutorial"))


def test_the_tutorial():
    suite = [("trace", 0), ("init", 0), ("check", 1), ("lint", 0), ("check", 1), ("mutate", 0)]
    assert follow("tutorial.md") == [*suite, ("run", 0), ("run", 1), ("history", 0)]
    args = ["check", "tuesday.jsonl", "--suite", "refunds", "--input", "day=2026-03-03"]
    assert "2 failed from 1 likely root" in run(*args).out


def test_the_authoring_page():
    assert follow("authoring.md") == [("init", 0), ("lint", 1), ("expand", 0), ("mutate", 0)]


OWN_AGENT = """import json, sys
request = {"name": "list_late_orders", "args": {"day": sys.argv[1]}, "id": "c1"}
messages = [
    {"type": "human", "content": "Which orders were late?"},
    {"type": "ai", "content": "", "tool_calls": [request]},
    {"type": "tool", "content": "[]", "tool_call_id": "c1"},
    {"type": "ai", "content": "None."},
]
open("run.json", "w").write(json.dumps(messages))
"""


def test_the_tutorial_with_an_agent_of_ones_own():
    """The agent is a stand-in, which saves its messages as LangChain does."""
    section = (DOCS / "tutorial.md").read_text().partition("## 8.")[2]
    Path("my_agent.py").write_text(OWN_AGENT)
    Path("my-study.yaml").write_text(re.search(r"```yaml\n(.*?)```", section, re.DOTALL)[1])
    statuses = []
    for line in "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)).splitlines():
        program, *args = shlex.split(line, comments=True)
        if program == "tracelens":
            if "--against" in args:
                Path("my_agent.py").write_text(OWN_AGENT.replace("sys.argv[1]", '"yesterday"'))
            statuses.append((args[0], run(*args).status))
        else:
            subprocess.run([program, *args], check=True)
    assert statuses == [("capture", 0), ("capture", 0), ("init", 0), ("run", 0), ("run", 1)]
