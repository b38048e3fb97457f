import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from command_line import PROGRAM, json_of, run
from ledger_runs import write_run, write_runs, write_suite
from support import call, check

from tracelens import explain
from tracelens.render.story import Limits, tell, wrapped
from tracelens.render.styled import to_text
from tracelens.results.judging import Answer


def test_cascades_are_folded_under_their_roots(suite, tmp_path):
    log = write_run(tmp_path / "a.json", "month", "skip", "total", "retry", "reworded", text="timed out")
    done = run("check", log.name, "--suite", suite.name)
    assert done.status == 1
    assert done.out.splitlines()[1:] == [
        "  outcome ✗ fail   state ✓ pass   trajectory ✗ fail   24 passed, 7 failed from 2 likely roots, 1 undecided",
        "",
        "  ✗ usage[×3].arguments  at call 1  suite.yaml:3",
        '    usage[search].arguments  month: expected "nov", got "oct"',
        '    usage[billing].arguments  month: expected "nov", got "oct"',
        '    usage[mail].arguments  month: expected "nov", got "oct"',
        "    the rule: Fetch each application's usage for the month.",
        "    └ total (outcome)  expected '42' in answer; got answer=\"It is 41.\"",
        "      follows from usage[×3].arguments because it builds on that step",
        "",
        "  ✗ readback.presence  at call 5  suite.yaml:13",
        "    never called run_query, which the task asks for",
        "    └ readback.{execution,order}  run_query was not called",
        "",
        '  ? undecided  note: needs a judge for "names November"; pass --judge MODEL (1 check: publish.arguments)',
        '  ↻ recovered  call 0, get_usage(app="search", month="oct") failed: timed out',
    ]


@pytest.mark.parametrize(
    ("kinds", "status"),
    [([(2,)], 0), ([(1,), (1, "reworded")], 3), ([(1, "skip"), (1, "reworded")], 1), ([(1, "retry")], 0)],
)
def test_exit_status(suite, tmp_path, kinds, status):
    assert run("check", write_runs(tmp_path / "runs", *kinds), "-s", suite).status == status


def test_a_batch_closes_with_a_tally(suite, tmp_path):
    runs = write_runs(tmp_path / "runs", (2,), (3, "skip"), (1, "total"), labels={"simulated": "true"})
    assert run("check", runs, "-s", suite, "--quiet").out.splitlines() == [
        "6 runs (all simulated)   ✗ 4 failed   ✓ 2 passed",
        "  3 passed the outcome layer, yet failed another check",
        "  commonest likely roots, in runs",
        "    3  readback.presence",
        "    1  total",
    ]
    assert run("check", runs, "-s", suite).out.count("  simulated") == 6


def test_an_unreadable_file_is_named_and_stops_no_other(suite, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    first, last = write_run(tmp_path / "a.json"), write_run(tmp_path / "b.json", "skip")
    done = run("check", first, "empty.jsonl", last, "missing.jsonl", "-s", suite, "--json")
    assert done.status == 2
    assert [json.loads(line)["verdict"] for line in done.out.splitlines()] == ["pass", "fail"]
    assert [line.split(":")[1].strip() for line in done.err.splitlines()] == ["empty.jsonl", "missing.jsonl"]


def test_a_folder_with_no_runs_is_never_a_pass(suite, tmp_path):
    (tmp_path / "nothing").mkdir()
    (tmp_path / "nothing" / "notes.txt").write_text("hello")
    for paths in (["nothing"], [write_run(tmp_path / "a.json"), "nothing"]):
        done = run("check", *paths, "-s", suite)
        assert (done.status, done.err) == (2, "tracelens: nothing: no runs were found in it\n")


@pytest.mark.parametrize(
    ("text", "cause"), [("stepz: []", "stepz"), ("inputs: {month: string}\ntools: {allow: '*'}", "month")]
)
def test_a_broken_suite_or_a_missing_input_is_said_once(suite, tmp_path, text, cause):
    done = run("check", write_runs(tmp_path / "runs", (5,)), "-s", write_suite(tmp_path, text))
    assert done.status == 2
    assert sum(cause in line for line in done.err.splitlines()) == 1
    assert len(done.err.splitlines()) <= 2


def test_a_stray_call_under_a_missing_one_keeps_its_own_message():
    evaluation = check({"steps": [{"id": "a", "call": "get", "where": {"id": 1}}]}, call("get", id=2))
    assert explain(evaluation).splitlines()[-3:] == [
        "    ├ a.execution  get(id=1) was not called",
        f"    └ a.scope  {evaluation.by_id['a.scope'].message}",
        "      follows from a.presence because this call was made in place of that one",
    ]


def test_a_cause_of_doubt_is_said_once():
    steps = [{"id": f"s{n}", "call": f"t{n}"} for n in range(30)]
    told = explain(check({"steps": steps}, call("t0"), call("t1", _result=None), finished=False))
    assert told.count("the log is incomplete") == 1


def test_a_huge_run_is_told_briefly_unless_all_is_asked_for():
    suite = {
        "steps": [
            {"id": "first", "call": "first"},
            {"id": "each", "call": "get", "for_each": list(range(500)), "where": {"n": "{{ item }}"}, "needs": "first"},
        ],
        "rules": [{"id": "no_junk", "each": "junk", "never": True}],
    }
    evaluation = check(suite, [call("junk", n=n) for n in range(300)])
    assert len(explain(evaluation).splitlines()) < 60
    assert "more likely roots (--all lists them)" in explain(evaluation)
    whole = explain(evaluation, everything=True)
    assert all(one.id in whole for one in evaluation.checks if one.status == "fail")


def test_long_lines_wrap_under_their_own_text():
    evaluation = check(
        {"steps": [{"id": "a", "call": "a", "args": {"x": "some words " * 6}}]}, call("a", x="other " * 9)
    )
    lines = tell(evaluation, Limits())[3:]
    narrow = to_text(wrapped(lines, 50))
    assert narrow.split() == to_text(lines).split()
    assert all(len(line) <= 50 and line.startswith("    ") for line in narrow.splitlines()[1:])


def test_colour_only_where_it_is_wanted(suite, tmp_path):
    args = "check", write_run(tmp_path / "a.json"), "-s", suite
    assert "\x1b" not in run(*args).out
    assert "\x1b[32m✓ PASS" in run(*args, env={"FORCE_COLOR": "1"}).out
    assert "\x1b" not in run(*args, env={"FORCE_COLOR": "1", "NO_COLOR": "1"}).out


def test_junit_has_roots_as_failures_and_cascades_in_their_text(suite, tmp_path):
    runs = write_runs(tmp_path / "runs", (1,), (1, "skip", "foreign"), (1, "reworded"))
    assert run("check", runs, "missing.jsonl", "-s", suite, "--junit", "out/junit.xml").status == 2
    top = ElementTree.parse(tmp_path / "out/junit.xml").getroot()
    failures = {case.get("name"): case.find("failure").text for case in top.findall(".//testcase[failure]")}
    assert list(failures) == ["readback.presence", "no_irrelevant_tools"]
    assert "readback.execution" in failures["readback.presence"]
    assert [case.get("name") for case in top.findall(".//testcase[skipped]")] == ["publish.arguments"]
    assert "missing.jsonl" in top.find(".//error").get("message")
    assert [top.get(name) for name in ("failures", "skipped", "errors")] == ["2", "1", "1"]
    assert int(top.get("tests")) == len(top.findall(".//testcase")) == sum(int(one.get("tests")) for one in top)


def test_markdown_summary(suite, tmp_path):
    done = run("check", write_runs(tmp_path / "runs", (1,), (2, "skip")), "-s", suite, "--markdown", "-")
    assert done.status == 1
    assert "**✗ 2 failed, 1 passed**" in done.out
    assert "| readback.presence | 2 | never called run_query, which the task asks for<br>001 |" in done.out


def test_an_output_never_replaces_a_log(suite, tmp_path):
    first, second = write_run(tmp_path / "a.json"), write_run(tmp_path / "b.json")
    before = first.read_text()
    assert run("check", "--junit", first, second).status == 2
    assert first.read_text() == before
    assert "cannot be written" in run("check", second, "--junit", first / "junit.xml").err
    assert "stdout" in run("check", second, "--json", "--junit", "-").err


def packages_imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "tracelens", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "msgspec" in imported
    return imported


def test_one_small_log_imports_nothing_heavy(tmp_path):
    suite = tmp_path / "without_links.yaml"
    suite.write_text("tools: {allow: '*'}\nrules: [{id: r, each: drop, never: true}]")
    imported = packages_imported_by("check", write_run(tmp_path / "a.json"), "-s", suite)
    heavy = {"rich", "textual", "numpy", "sqlalchemy", "httpx", "anthropic", "multiprocessing", "networkx", "jinja2"}
    assert not imported & {*heavy, "xml", "html", "statistics"}


def test_review_commands_import_no_library_that_they_have_no_use_for(suite, tmp_path):
    assert "sqlalchemy" not in packages_imported_by("tags")
    run("review", "create", "q", write_run(tmp_path / "a.json", "drop"), "-s", suite)
    assert "textual" not in packages_imported_by("review", "overview", "q", "--json")


def test_a_closed_pipe_ends_quietly_and_is_no_verdict(suite, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*PROGRAM, "check", write_runs(tmp_path / "runs", (40,)), "-s", suite, "-j", "2"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")


def test_a_check_that_the_judge_passed_is_marked():
    suite = {"steps": [{"id": "a", "call": "a", "args": {"x": {"$judge": "is polite"}}}]}
    evaluation = check(suite, call("a", x="hi"), judge=lambda asked: [Answer("equivalent", "it is", "stand-in")])
    assert "≈ passed by the judge  a.arguments: x: judged equivalent by stand-in: it is" in explain(evaluation)


def test_a_waived_failure_is_shown_and_counts_as_passed(suite, tmp_path):
    log = write_run(tmp_path / "a.json", "foreign")
    run("tags", "set", log, "no_irrelevant_tools", "benign", "-s", suite, "-m", "only looking")
    run("tags", "waive", "-s", suite)
    done = run("check", log, "-s", suite)
    assert done.status == 0
    assert "~ waived  no_irrelevant_tools: " in done.out
    assert "only looking" in done.out
    assert run("check", log, "-s", suite, "--quiet").out.splitlines()[1] == "  1 had failures that are waived"
    report = json_of("report", log, "-s", suite)
    assert (report["waived_checks"], report["cells"][0]["score"]["mean"]) == (1, 1)


def test_the_notes_of_a_log_and_the_age_of_the_truth_are_told():
    suite = {"steps": [{"id": "a", "call": "a"}]}
    evaluation = check(suite, call("a"), truth={}, truth_at=1800, run_ended_at=1200)
    evaluation.trace.notes = ["line 3 was passed over"]
    assert explain(evaluation).splitlines()[2:] == [
        "  · note  line 3 was passed over",
        "  · truth taken 10 min after the run",
    ]
