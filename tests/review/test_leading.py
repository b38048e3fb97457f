"""What whoever runs a queue sees and can change, and what its reviewers may not see."""

import csv

import pytest
from review_support import lines, run
from support import call, write_log

from tracelens.review.queues.standing import open_queue
from tracelens.review.triage import Triage

SUITE = """
tools: {allow: ["*"]}
steps: [{id: pay, call: pay, args: {amount: 5}}]
rules: [{id: slow, each: wait, never: true, severity: warn}]
"""


@pytest.fixture
def runs(tmp_path):
    """Four that pay the wrong amount, and one that passes with a warning."""
    (tmp_path / "suite.yaml").write_text(SUITE)
    (runs := tmp_path / "runs").mkdir()
    for amount in range(1, 5):
        write_log(runs / f"{amount}.jsonl", call("pay", amount=amount))
    write_log(runs / "5.jsonl", call("wait"), call("pay", amount=5))
    return runs, "--suite", tmp_path


def vote(reviewer, *labels, store=None, settles=False):
    standing = open_queue(store, "q")
    for item, label in zip(standing.queue.items, labels, strict=False):
        Triage(standing.store, reviewer, settles=settles).tag(item.flags, label, f"={reviewer}'s reason")
    return standing.queue.items


def progress(*store):
    return {one["reviewer"]: (one["done"], one["total"]) for one in lines("review", *store)[0]["progress"]}


def test_the_overview_has_votes_comments_and_final_labels_with_disputes_first(runs, tmp_path):
    run("review", "create", "q", *runs, "-r", "ana,ben")
    vote("ana", "defect", "defect", "benign", "benign")
    items = vote("ben", "benign", "defect", "defect")
    vote("lead", "ambiguous", settles=True)
    run("tags", "note", items[1].flag.run, "--message", 0, "defect", "-m", "rude", "--reviewer", "ben")
    found = lines("review", "overview", "q")
    assert [(one["state"], one["final"]) for one in found] == [
        ("disputed", None),
        ("settled", "ambiguous"),
        ("open", None),
        ("agreed", "defect"),
        ("tagged", "defect"),
    ]
    assert found[2]["waiting_for"] == ["ben"] and found[4]["votes"][0]["comment"] == "rude"
    assert "settled by lead  ambiguous" in run("review", "overview", "q")
    run("review", "overview", "q", "-o", out := tmp_path / "o.csv")
    first = next(csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines()))
    assert (first["ana: tag"], first["ben: tag"], first["ben: comment"]) == ("benign", "defect", "'=ben's reason")


@pytest.mark.parametrize("name", ["o.csv", "o.jsonl"])
def test_an_overview_replaces_only_one_that_nobody_has_touched(runs, tmp_path, name):
    run("review", "create", "q", *runs)
    for labels in (["defect"], ["benign"]):
        vote("ana", *labels)
        run("review", "overview", "q", "-o", out := tmp_path / name)
    original = out.read_text()
    for edited in (original.replace("benign", "mine"), original.replace('"\n', '","x"\n').replace("}\n", ',"x":1}\n')):
        out.write_text(edited)
        assert "someone has edited it" in run("review", "overview", "q", "-o", out, status=2)
    assert "will not be written over" in run("review", "overview", "q", "-o", runs[0] / "1.jsonl", status=2)


def test_a_reviewer_is_shown_no_other_tag_on_an_open_item(runs, monkeypatch):
    run("review", "create", "q", *runs, "-r", "ana,ben")
    items = vote("ben", "benign", "ambiguous")
    vote("lead", "ambiguous", "ambiguous", settles=True)
    run("tags", "note", items[1].flag.run, "--call", 0, "ambiguous", "--reviewer", "ben")
    vote("ana", "defect")
    assert len(lines("tags")) == 6
    monkeypatch.setenv("TRACELENS_REVIEWER", "ana")
    for command in (["tags"], ["tags", "--history"], ["tags", "export"], ["tags", "gaps"], ["review", "overview", "q"]):
        said = run(*command)
        assert items[0].flag.run in said and items[1].flag.run not in said
    assert len(lines("tags", "--reviewer", "ben")) == 1
    lines("tags", "score", *runs, status=3)
    assert "finish your queue items" in run("tags", "waive", *runs[1:], status=2)
    run("review", "archive", "q")
    assert len(lines("tags")) == 6


def test_open_items_are_handed_on_and_finished_ones_stay(runs, database_url):
    store = "--store", database_url
    run("review", "create", "q", *runs, "-r", "ana,ben", *store)
    vote("ben", "defect", store=database_url)
    run("review", "reassign", "q", "ben", "cy", "--items", 1, *store)
    assert progress(*store) == {"ana": (0, 4), "ben": (1, 3), "cy": (0, 1)}
    run("review", "reassign", "q", "ben", "cy", "dee", "ana", *store)
    assert progress(*store) == {"ana": (0, 4), "ben": (1, 1), "cy": (0, 2), "dee": (0, 1)}
    run("review", "add", "q", *runs, "--passing", *store)
    assert progress(*store)["ben"] == (1, 1)
    assert "did you mean 'ben'" in run("review", "reassign", "q", "bem", "cy", *store, status=2)
    assert "someone other than cy" in run("review", "reassign", "q", "cy", "cy", *store, status=2)


def test_guidelines_and_archiving(runs, tmp_path):
    (file := tmp_path / "g.md").write_text("Be strict.\n", encoding="utf-8-sig")
    run("review", "create", "q", *runs, "--guidelines", file)
    assert run("review", "guidelines", "q") == "Be strict.\n"
    file.write_text("Be kind.")
    run("review", "guidelines", "q", file)
    run("review", "archive", "q")
    assert lines("review") == [] and lines("review", "--all")[0]["archived"]
    assert "is archived" in run("review", "work", "q", status=2) and len(lines("review", "overview", "q")) == 4
    assert "is archived" in run("review", "add", "q", *runs, status=2)
    run("review", "archive", "q", "--undo")
    assert len(lines("review")) == 1 and run("review", "guidelines", "q") == "Be kind.\n"


def test_passing_runs_warnings_and_findings_can_be_queued(runs):
    assert "no finding that fits" in run("review", "create", "q", *runs, "--findings", status=2)
    assert "take no check's flags" in run("review", "create", "q", *runs, "--passing", "--check", "pay", status=2)
    run("tags", "note", runs[0] / "5.jsonl", "--message", 0, "defect", "--reviewer", "cy")
    run("review", "create", "q", *runs, "--passing")
    run("review", "add", "q", *runs, "--findings")
    run("review", "add", "q", *runs, "--warnings", "--check", "slow")
    assert "Added 0 " in run("review", "add", "q", *runs, "--passing", "--findings")
    queued = [item["checks"] for item in lines("review", "items", "q")]
    assert queued == [["whole run"], ["finding[message 0]"], ["slow[0]"]]
    vote("ana", "benign", "defect", "benign")
    assert lines("review", "agreement", "q")[0]["raw"] == 1
    (found,) = lines("tags", "score")
    assert (found["passing_runs"], found["passing_with_defect"], found["noisiest"][0]["check"]) == (1, 1, "slow")


def test_an_objection_to_a_settlement_is_a_disagreement_with_or_without_a_queue(runs):
    run("review", "create", "q", *runs)
    vote("ana", "defect")
    vote("lead", "benign", settles=True)
    vote("ben", "defect")
    for queue in (["q"], []):
        (found,) = lines("review", "agreement", *queue)
        assert (found["raw"], found["disputed"], found["settled"]) == (1, 1, 0)
        assert "1 disagreement, 0 settled." in run("review", "agreement", *queue)
