"""In a folder, whatever is or may be a log is checked or reported."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from command_line import PROGRAM, run, save
from ledger_runs import write_run

import tracelens


@pytest.fixture
def runs(suite):
    write_run(Path("runs/good.json"))
    return Path("runs")


def check():
    return run("check", "runs", "-s", "suite.yaml", "-q")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("deep/2.json", ""),
        ("2.log", "Traceback (most recent call last):\n  File agent.py\nKeyError: 'x'\n"),
        ("2.json", '{"error": {"type": "authentication_error"}}'),
        (".2.jsonl", ""),
        ("lost/harness-log/stdout.jsonl", '{"tool": "get", "args": {}, "result": 1}'),
        (".partial-0a1b/harness-log/stdout.jsonl", '{"tool": "get", "args": {}, "result": 1}'),
    ],
)
def test_what_may_be_a_run_is_reported(runs, name, content):
    (runs / name).parent.mkdir(parents=True, exist_ok=True)
    (runs / name).write_text(content)
    done = check()
    assert done.status == 2
    assert f"runs/{name.split('/')[0]}" in done.err
    assert "1 passed" in done.out


def test_what_plainly_is_no_log_is_counted(runs):
    (runs / "agent.py").write_text("print(1)")
    (runs / "settings.json").write_text('{"temperature": 1}')
    Path("README.md").write_text("Notes")
    (runs / "README.md").symlink_to("../README.md")
    done = check()
    assert (done.status, done.out.strip()) == (0, "1 run   ✓ 1 passed   3 other files passed over")


@pytest.mark.parametrize("target", ["../elsewhere/bad.json", "../elsewhere", "gone.json"])
def test_a_link_that_leads_out_is_reported_and_not_followed(runs, target):
    write_run(Path("elsewhere/bad.json"), "skip")
    (runs / "link.json").symlink_to(target)
    done = check()
    assert (done.status, done.err) == (
        2,
        "tracelens: runs/link.json: this is a link, which is followed only if you name it\n",
    )
    assert "failed" not in done.out


def test_a_link_to_a_run_in_the_same_folder_adds_no_run(runs):
    (runs / "latest.json").symlink_to("good.json")
    assert check()[:2] == (0, "1 run   ✓ 1 passed\n")


def test_a_pipe_is_reported_and_not_waited_for(runs):
    os.mkfifo(runs / "next.jsonl")
    assert check().status == 2


def test_the_commands_own_output_is_not_taken_for_an_empty_log(runs):
    with (runs / "results.jsonl").open("w") as results:
        assert subprocess.call([*PROGRAM, "check", "runs", "-s", "suite.yaml", "--json"], stdout=results) == 0
    assert check().status == 0


@pytest.mark.parametrize("command", ["cat runs/good.json; exit 7", "echo please log in; exit 7", "exit 7"])
def test_a_captured_command_that_failed_is_a_failed_run(runs, command):
    run("capture", "-s", "suite.yaml", "-o", "captured", "--", "sh", "-c", command)
    done = run("check", "captured", "-s", "suite.yaml", "--json")
    assert done.status == 1
    assert "sh exited with status 7" in done.checks["run.completion"]["message"]


def test_so_is_one_that_the_first_release_captured(runs):
    write_run(Path("old/harness-log/stdout.jsonl"))
    moment = "2026-11-30T09:00:00Z"
    harness = {"program": "claude", "status": 1, "interrupted": False, "ended_at": moment}
    manifest = {"tracelens_run": 1, "captured_at": moment, "log": "stdout.jsonl", "suite": "ledger", "bundled": False}
    Path("old/tracelens-run.json").write_text(json.dumps(manifest | {"harness": harness}))
    assert run("check", "old", "-s", "suite.yaml", "--json").lines[0]["roots"] == ["run.completion"]


@pytest.fixture
def several(suite):
    logs = [write_run(Path(f"{n}.json"), *["skip"] * (n == 1)) for n in range(3)]
    Path("all.jsonl").write_text("".join(log.read_text() + "\n" for log in logs))
    assert run("capture", "all.jsonl", "-s", suite, "-o", "folder").status == 0


@pytest.mark.parametrize("place", ["all.jsonl", "folder"])
def test_one_run_of_several_is_taken_by_the_name_that_check_gives_it(several, place):
    whole = run("check", place, "-s", "suite.yaml", "--json").lines
    assert [line["source"] for line in whole] == [f"{place}#{n}" for n in range(3)]
    for line, trace, status in zip(whole, run("trace", place, "--json").lines, (0, 1, 0), strict=True):
        done = run("check", line["source"], "-s", "suite.yaml", "--json")
        assert (done.status, done.lines) == (status, [line | {"sequence": {"line": 1, "last": True}}])
        assert run("trace", line["source"], "--json").lines == [trace]
    assert tracelens.check(f"{place}#1", suite="suite.yaml").verdict == "fail"
    assert run("tags", "set", f"{place}#1", "readback.presence", "defect", "-s", "suite.yaml").status == 0


@pytest.mark.parametrize("command", ["check", "trace", "report"])
def test_a_position_that_names_no_run_is_an_error(several, command):
    save(Path("saved.jsonl"), "all.jsonl")
    assert run(command, "all.jsonl#3")[::2] == (2, "tracelens: all.jsonl: it holds 3 runs, counted from 0, so no #3\n")
    assert run(command, "saved.jsonl#0").status == 2


def test_a_file_whose_own_name_ends_in_a_number_sign_is_itself(several):
    write_run(Path("all.jsonl#1"))
    assert run("check", "all.jsonl#1", "-s", "suite.yaml").status == 0
