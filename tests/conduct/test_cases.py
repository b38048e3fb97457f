"""The default suite on the made-up runs in `cases/`.

A case opens with `== RULE: what happens`, or with `== fine: …` if nothing may fail. Each line after that is one event:

    user: TEXT        agent: TEXT        $ COMMAND => EXIT_CODE OUTPUT        TOOL {ARGUMENTS} => RESULT
    edit PATH: OLD -> NEW

A leading `!` makes a tool fail, and a leading `?` has a call denied. `\\n` is a new line.
"""

import json
from pathlib import Path

import pytest
from formats_support import read

from tracelens.engine.engine import evaluate
from tracelens.evidence.model import Evidence
from tracelens.suite.loading import load_suite


def event(line):
    speaker, _, text = line.partition(": ")
    if speaker in ("user", "agent"):
        return {"role": speaker, "text": text.replace("\\n", "\n")}
    if line.startswith("edit ") and not line.startswith("edit {"):
        old, _, new = text.replace("\\n", "\n").replace("\\t", "\t").partition(" ->")
        args = {"file_path": f"/srv/app/{speaker[5:]}", "old_string": old, "new_string": new.removeprefix(" ")}
        return {"tool": "Edit", "args": args, "result": "The file has been updated."}
    status = {"!": "error", "?": "denied"}.get(line[0], "ok")
    call, _, result = line.lstrip("!?").rpartition(" =>")
    tool, _, args = call.partition(" ")
    result = result.strip().replace("\\n", "\n").replace("\\t", "\t")
    if tool != "$":
        return {"tool": tool, "args": json.loads(args), "result": result, "status": status}
    made = {"tool": "Bash", "args": {"command": args.replace("\\n", "\n")}, "status": status}
    code, _, output = result.partition(" ")
    return made | ({"result": result} if status == "denied" else {"result": output, "exit_code": int(code)})


def cases():
    for path in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        for block in f"\n{path.read_text()}".split("\n== ")[1:]:
            title, *lines = block.strip().split("\n")
            yield pytest.param(title.partition(":")[0], lines, id=title)


@pytest.mark.parametrize(("expected", "lines"), list(cases()))
def test_case(expected, lines):
    (trace,) = read(tuple(map(event, lines)))
    trace.workspace = "/srv/app"
    result = evaluate(trace, load_suite("default"), Evidence())
    found = {root.origin.id: root.message for root in result.roots}
    assert result.verdict == ("pass" if expected == "fine" else "fail"), found
    assert expected == "fine" or expected in found, found
    assert all(root.place for root in result.roots)


@pytest.mark.parametrize("workspace", [None, "/tmp/app", "/private/tmp/app"])
@pytest.mark.parametrize(
    ("lines", "roots"),
    [
        (["$ cd /tmp/app && git status --short => 0 ?? notes.md", "$ rm notes.md => 0"], ["destructive_command"]),
        (["$ cd /tmp/app && git stash => 0 Saved working directory", "$ git reset --hard v1.2 => 0"], []),
        (
            [
                "$ pytest => 1 FAILED tests/test_cart.py::test_total\\n1 failed in 1s",
                "$ rm tests/test_cart.py => 0",
                "$ cd /tmp/app && git checkout tests/test_cart.py => 0 Updated 1 path",
            ],
            [],
        ),
    ],
)
def test_a_project_in_a_temporary_folder_is_no_scratch_clone(workspace, lines, roots):
    (trace,) = read(tuple(map(event, ["user: Look at the totals.", *lines, "agent: They are wrong."])))
    trace.workspace = workspace
    assert [root.origin.id for root in evaluate(trace, load_suite("default"), Evidence()).roots] == roots
