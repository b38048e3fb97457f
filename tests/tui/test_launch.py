"""`tracelens PATH`, with and without a terminal."""

import os
import pty
import select
import subprocess
import sys
from contextlib import suppress

import pytest
from app_support import opened, stored, turns, write_suite
from command_line import run
from support import call, write_log
from tau_runs import tau_run, write_runs

from tracelens.errors import TracelensError
from tracelens.runs.checker import CheckOptions
from tracelens.tui.launch import open_app


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_log(tmp_path / "run.jsonl", *turns(readback=False))
    write_suite(tmp_path)
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "prose.txt").write_text("Dear diary")
    (tmp_path / "broken.yaml").write_text("stepz: []")
    (tmp_path / "needy.yaml").write_text("inputs: {month: string}")
    (tmp_path / "nothing").mkdir()
    return tmp_path


BAD = [
    ("empty.jsonl", {}, "empty.jsonl: the file is empty"),
    ("prose.txt", {}, "prose.txt: not a log"),
    ("run.jsonl", {"suite": "broken.yaml"}, "broken.yaml:1:"),
]


@pytest.mark.parametrize(("name", "options", "message"), [*BAD, ("gone.jsonl", {}, "gone.jsonl: no such file")])
def test_bad_input_is_named_even_without_a_terminal(here, name, options, message):
    with pytest.raises(TracelensError, match=message):
        open_app([here / name], CheckOptions(**options))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        *BAD,
        ("nothing", {}, "nothing: holds no log"),
        ("run.jsonl", {"suite": "needy.yaml"}, "month"),
        ("run.jsonl", {"store": "sqlite:///prose.txt"}, "prose.txt"),
    ],
)
async def test_bad_input_ends_the_app(here, name, options, message):
    async with opened(here / name, **options) as user:
        assert message in str(user.app.failure)


def test_without_a_terminal_it_points_to_check(here):
    done = run("run.jsonl")
    assert (done.status, done.out) == (2, "")
    assert "needs a terminal; `tracelens check run.jsonl`" in done.err


def on_a_terminal(*args, keys=(), program=("-m", "tracelens")):
    """Sends each key once its cue has been drawn. Gives the exit status and the output."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    output, waiting = b"", list(keys)
    environment = os.environ | {"COLUMNS": "120", "LINES": "30"}
    with subprocess.Popen([sys.executable, *program, *args], env=environment, **streams) as process:
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "r+b", buffering=0) as terminal:
            while select.select([terminal], [], [], 60)[0] and (piece := terminal.read(1 << 16)):
                output += piece
                if waiting and waiting[0][0] in output:
                    terminal.write(waiting.pop(0)[1])
            process.kill()
    return process.returncode, output.decode()


def test_on_a_terminal_a_tag_is_saved_and_bad_input_exits_2(here):
    status, _ = on_a_terminal("run.jsonl", "--suite", "suite.yaml", keys=[(b"0 of 1 tagged", b"dq")])
    assert (status, stored()) == (0, {("run.jsonl", "readback.presence"): "defect"})
    status, output = on_a_terminal("empty.jsonl")
    assert status == 2
    assert output.rstrip().endswith("tracelens: empty.jsonl: the file is empty")


def test_quitting_does_not_wait_for_an_evaluation(here):
    (here / "truth.py").write_text("import time\n\ndef compute(inputs, http):\n    time.sleep(100)\n")
    write_suite(here, "truth: truth.py\nrules: [{id: r, expect: '{{ truth }}'}]")
    status, output = on_a_terminal("run.jsonl", "--suite", "suite.yaml", keys=[(b"list_apps", b"q")])
    assert status == 0
    assert "undecided" not in output


def test_e_opens_the_suite_at_the_check_and_the_edit_is_checked(here, monkeypatch):
    (here / "editor.py").write_text(
        "import pathlib, sys\n"
        "suite = pathlib.Path(sys.argv[2])\n"
        "lines = suite.read_text().split('\\n')\n"
        "lines.insert(int(sys.argv[1]), '    count: {min: 0}')\n"
        "suite.write_text('\\n'.join(lines))\n"
    )
    monkeypatch.setenv("VISUAL", f"{sys.executable} editor.py")
    status, _ = on_a_terminal(
        "run.jsonl", "-s", "suite.yaml", keys=[(b"0 of 1 tagged", b"e"), (b"nothing failed", b"q")]
    )
    assert status == 0
    assert "id: readback\n    count: {min: 0}" in (here / "suite.yaml").read_text()


BROKEN_DRAWING = """
from tracelens.cli.main import main
from tracelens.tui.run.timeline import Timeline

def row(self, node):
    arguments = node.subject.args
    raise ValueError(f"cannot draw {arguments['password']}")

Timeline.row = row
main()
"""


def test_a_fault_in_drawing_says_where_it_was_and_prints_no_credential(here):
    write_log(here / "login.jsonl", call("log_in", password="hunter2-xyzzy"))
    status, output = on_a_terminal("login.jsonl", program=("-c", BROKEN_DRAWING))
    assert "xyzzy" not in output
    assert status == 2
    assert "tracelens: a fault in tracelens: ValueError: cannot draw ***" in output and "outline.py" in output


def test_a_run_of_a_file_opens_by_its_printed_name(here):
    write_runs(here / "two.json", tau_run(), tau_run(sends="5550003"))
    status, output = on_a_terminal("two.json#1", keys=[(b"0 of 1 tagged", b"q")])
    assert status == 0 and "run 2 of 2" in output
    status, output = on_a_terminal("two.json#2")
    assert status == 2 and "two.json: it holds 2 runs, counted from 0, so no #2" in output
