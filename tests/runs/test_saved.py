"""A file of results says for itself whether it is whole."""

import json
from pathlib import Path

import pytest
from command_line import run
from ledger_runs import write_runs


@pytest.fixture
def shares(suite):
    """What two commands printed into a pipe."""
    write_runs(Path("a"), (3,))
    write_runs(Path("b"), (2, "skip"))
    Path("b/notes.md").write_text("This comes after the last run.")
    return [run("check", name, "-s", suite, "--json").out.splitlines(keepends=True) for name in "ab"]


def report(lines):
    Path("results.jsonl").write_text("".join(lines))
    return run("report", "results.jsonl")


def test_whole_shares_may_be_joined_in_any_order(shares):
    a, b = shares
    assert (len(a), len(b)) == (3, 2)
    assert [report(lines).status for lines in (a, b + a, sorted(a + b), a + b + a)] == [0] * 4


@pytest.mark.parametrize("lost", range(5))
def test_any_lost_line_is_noticed(shares, lost):
    lines = shares[0] + shares[1]
    del lines[lost]
    done = report(lines)
    assert done.status == 2
    assert "results.jsonl: these results are incomplete" in done.err


@pytest.mark.parametrize("paths", [["a", "missing.json"], ["missing.json", "a"]])
def test_a_pipe_carries_word_of_what_could_not_be_checked(shares, suite, paths):
    lines = run("check", *paths, "-s", suite, "--json").out.splitlines(keepends=True)
    assert len(lines) == 3
    assert report(lines).status == 2


def test_results_of_the_first_release_have_no_sequence_and_are_taken_as_whole(shares):
    old = [
        json.dumps({name: value for name, value in json.loads(line).items() if name != "sequence"})
        for line in shares[0]
    ]
    assert report([line + "\n" for line in old[:2]] + shares[1]).status == 0


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_lines_are_the_same_whether_streamed_or_sent_back_by_workers(monkeypatch, tmp_path, jobs):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tracelens.runs.batch._WORTH_FORKING", -1)
    monkeypatch.setattr("tracelens.runs.batch._RUNS_WORTH_SENDING", 2)
    Path("suite.yaml").write_text("steps: [{id: get, for_each: '{{ truth }}', call: get, where: {n: '{{ item }}'}}]")
    Path("truth.json").write_text(json.dumps(list(range(400))))
    chats = [{"messages": [{"role": "user", "content": ask}, {"role": "assistant", "content": "No."}]} for ask in "abc"]
    Path("logs").mkdir()
    Path("logs/all.jsonl").write_text("".join(json.dumps(chat) + "\n" for chat in chats))
    options = ("-s", "suite.yaml", "--truth", "truth.json", "--json", "--jobs", jobs)
    of_file, of_folder = (run("check", path, *options).out for path in ("logs/all.jsonl", "logs"))
    assert of_file == of_folder
    assert [len(json.loads(line)["checks"]) > 1200 for line in of_file.splitlines()] == [True] * 3
