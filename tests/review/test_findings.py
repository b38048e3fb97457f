import json

import pytest
from review_support import checked, lines, run
from support import call, write_log

from tracelens.results.check import Place
from tracelens.results.flags import flag_of
from tracelens.review.triage import Triage
from tracelens.store.database import Store

SUITE = """
tools: {allow: ["*"]}
steps: [{id: pay, call: pay, args: {amount: 5}}]
rules: [{id: slow, each: wait, never: true, severity: warn}]
"""


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "s.yaml").write_text(SUITE)
    return tmp_path / "s.yaml"


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "a.jsonl", call("wait"), call("pay", amount=5), answer="Paid 6.")


def test_a_finding_goes_through_exports_agreement_gaps_and_reports(log, suite, tmp_path, database_url):
    said = run("tags", "note", log, "--message", 0, "defect", "-m", "it was 5", "--reviewer", "ana")
    assert said == "Noted message 0 as defect: agent: Paid 6.\n"
    run("tags", "note", log, "--message", 0, "defect", "--reviewer", "ben", "-s", suite)
    run("tags", "note", log, "--call", 0, "ambiguous", "-m", "may it wait?")
    first = lines("tags")[0]
    assert (first["kind"], first["place"], first["comment"]) == ("finding", {"message": 0}, "it was 5")
    run("tags", "export", "-o", tmp_path / "t.csv")
    run("tags", "import", tmp_path / "t.csv", "--store", database_url)
    assert lines("tags", "--store", database_url) == lines("tags")
    (agreement,) = lines("review", "agreement")
    assert (agreement["items"], agreement["findings"], agreement["shared_findings"]) == (1, 2, 1)
    assert "may it wait?" in run("tags", "gaps")
    (report,) = lines("report", log, "-s", suite)
    assert (report["findings"]["defect"], report["findings"]["ambiguous"], report["passed_with_defect"]) == (1, 1, 1)


def test_a_finding_or_a_warning_is_never_a_waiver_and_can_be_taken_off(log, suite):
    run("tags", "note", log, "--call", 1, "benign", "-s", suite)
    run("tags", "set", log, "slow", "benign", "-s", suite)
    assert "Nothing to waive" in run("tags", "waive", "-s", suite)
    assert "Took your finding off call 1" in run("tags", "note", log, "--call", 1, "none")
    assert [line["kind"] for line in lines("tags")] == ["warning"]


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        (["--call", 2], "there is no call 2; the run has 2 calls"),
        (["--message", -1], "there is no message -1"),
        ([], "either --call N or --message N"),
        (["--call", 0, "--message", 0], "either --call N or --message N"),
    ],
)
def test_a_place_that_the_run_lacks_is_refused(log, where, cause):
    assert cause in run("tags", "note", log, "defect", *where, status=2) and lines("tags") == []


def test_one_run_of_a_file_is_named_by_its_number(tmp_path):
    talks = [
        {"messages": [{"role": "user", "content": f"{n}?"}, {"role": "assistant", "content": f"{n}!"}]} for n in "ab"
    ]
    (file := tmp_path / "talks.jsonl").write_text("".join(json.dumps(talk) + "\n" for talk in talks))
    assert "talks.jsonl#0" in run("tags", "note", file, "--message", 1, "defect", status=2)
    assert "so no #2" in run("tags", "note", f"{file}#2", "--message", 1, "defect", status=2)
    assert "agent: b!" in run("tags", "note", f"{file}#1", "--message", 1, "defect")


def test_a_moved_root_keeps_its_place_through_retagging_until_that_is_undone(tmp_path, suite):
    log = write_log(tmp_path / "a.jsonl", call("look"), call("pay", amount=6))
    result, triage = checked(log, suite), Triage(Store(), "ana")
    flags = [flag_of(result, result.roots[0])]
    triage.move(flags, Place(call=0))
    assert [(line["tag"], line["moved_to"]) for line in lines("tags")] == [("defect", {"call": 0})]
    triage.tag(flags, "ambiguous")
    assert lines("tags")[0]["moved_to"] == {"call": 0} and lines("report", log, "-s", suite)[0]["moved_roots"] == 1
    triage.undo(), triage.undo()
    assert lines("tags") == []
    run("tags", "set", log, "pay.arguments", "defect", "--message", 0, "-s", suite)
    assert "defect, moved to message 0" in run("tags")
