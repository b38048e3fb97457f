"""An option that the user gave is used or refused, and never ignored."""

import json
import sqlite3
from pathlib import Path

import pytest
from command_line import run, save
from ledger_runs import write_run, write_runs

import tracelens

PAYING = """
inputs: {day: date}
steps: [{id: pay, call: pay, args: {amount: "{{ truth.due }}"}}]
state: [{id: paid, query: select n from t, rows: [{n: 1}]}]
"""


@pytest.mark.parametrize("name", ["suite", "db", "judge", "store", "truth"])
def test_an_empty_value_is_refused(suite, name):
    log = write_run(Path("a.json"))
    assert run("check", log, f"--{name}", "").status == 2
    with pytest.raises(tracelens.TracelensError, match="is empty"):
        tracelens.check(log, **{name: ""})


@pytest.mark.parametrize(
    "options",
    ["--db a.db", "--truth a.json", "--input month=nov", "--db a.db -s suite.yaml", "--input month=nov -s suite.yaml"],
)
def test_evidence_that_the_suite_has_no_use_for_is_refused(suite, options):
    done = run("check", write_run(Path("a.json")), *options.split())
    assert (done.status, done.out) == (2, "")
    assert options.split()[0] in done.err


def test_a_named_suite_reads_the_truth_file_even_if_no_check_needs_it(suite):
    log = write_run(Path("a.json"))
    assert [run("check", log, "-s", suite, "--truth", name).status for name in ("a.json", "gone.json")] == [0, 2]


@pytest.fixture
def captured(suite):
    suite.write_text(PAYING)
    Path("log.json").write_text(json.dumps({"calls": [{"tool": "pay", "args": {"amount": 5}, "result": "ok"}]}))
    for name, n in (("same", 1), ("other", 2)):
        Path(f"{name}.json").write_text(json.dumps({"due": 4 + n}))
        sqlite3.connect(f"{name}.db").executescript(f"create table t as select {n} as n").close()
    options = ["-i", "day=2026-03-02", "--truth", "same.json", "--db", "same.db"]
    assert run("capture", "log.json", "-s", suite, *options, "-o", "run").status == 0


@pytest.mark.parametrize(
    ("option", "agreeing", "contradicting"),
    [
        ("--input", "day=2 March 2026", "day=2026-03-03"),
        ("--truth", "same.json", "other.json"),
        ("--db", "same.db", "other.db"),
    ],
)
def test_an_option_must_agree_with_what_the_run_holds(captured, suite, option, agreeing, contradicting):
    assert run("check", "run", "-s", suite, option, agreeing).status == 0
    done = run("check", "run", "-s", suite, option, contradicting)
    assert done.status == 2
    assert option in done.err


def test_saved_results_take_no_other_suite(suite):
    save(Path("saved.jsonl"), write_runs(Path("runs"), (2,)), "-s", suite)
    assert run("report", "saved.jsonl", "-s", suite).status == 0
    assert "--suite cannot apply" in run("report", "saved.jsonl", "-s", "default").err
    assert "--judge cannot apply" in run("compare", "saved.jsonl", "saved.jsonl", "--judge", "stand-in").err
    assert "cannot apply" not in run("compare", "saved.jsonl", "runs", "-s", suite, "--judge", "stand-in").err
