"""Which run a tag belongs to."""

import json

import pytest
from msgspec.structs import replace
from review_support import checked, lines, run, tag, write_calls

from tracelens.results.flags import flag_of
from tracelens.review.triage import Triage
from tracelens.store.database import Store
from tracelens.store.history import TagIndex

REFUND, DROP, LOOK = ("refund", {"id": 1}), ("drop", {"t": "orders"}), ("look", {})


@pytest.fixture
def suite(tmp_path):
    """Every run here fails it on just the same evidence."""
    (tmp_path / "s.yaml").write_text("tools: {allow: ['*']}\nsteps: [{id: s, call: put}]")
    return tmp_path / "s.yaml"


def give(log, suite, label, *more):
    run("tags", "set", log, "s.presence", label, "-s", suite, "--reviewer", "ana", *more)


def flag_in(log, suite):
    return flag_of(result := checked(log, suite), result.by_id["s.presence"])


def shown(log, suite):
    (triage := Triage(Store(), "ana")).load()
    return triage.label(flag_in(log, suite))


@pytest.mark.parametrize("calls", [[DROP], [DROP, LOOK], [REFUND, LOOK], [("refund", {"id": 2})], []])
def test_runs_that_start_alike_neither_share_nor_replace_tags(tmp_path, suite, calls):
    one, other = write_calls(tmp_path / "a.jsonl", REFUND), write_calls(tmp_path / "b.jsonl", *calls)
    assert flag_in(one, suite).key == flag_in(other, suite).key
    give(one, suite, "benign")
    assert shown(other, suite) is None
    reviews = lines("report", one, other, "-s", suite)[0]["reviews"]
    assert (reviews["benign"], reviews["untagged"]) == (1, 1)
    give(other, suite, "defect")
    assert (shown(one, suite), shown(other, suite)) == ("benign", "defect")
    assert [line["tag"] for line in lines("tags")] == ["benign", "defect"]
    assert "Added 2 of 2" in run("review", "create", "q", one, other, "-s", suite)
    assert {item["tag"] for item in lines("review", "items", "q", "--reviewer", "ana")} == {"benign", "defect"}


def test_a_new_trial_written_over_an_old_one_does_not_get_its_tag(tmp_path, suite):
    give(write_calls(tmp_path / "a.jsonl", REFUND), suite, "benign")
    assert shown(write_calls(tmp_path / "a.jsonl", DROP), suite) is None


@pytest.mark.parametrize(("moves", "grows"), [(True, False), (False, True), (True, True)])
def test_a_tag_follows_its_log(tmp_path, suite, moves, grows):
    give(log := write_calls(tmp_path / "a.jsonl", REFUND), suite, "benign", "-m", "why")
    log = log.rename(tmp_path / "b.jsonl") if moves else log
    write_calls(log, REFUND, *[LOOK] * grows)
    assert shown(log, suite) == "benign" and lines("report", log, "-s", suite)[0]["reviews"]["benign"] == 1
    give(log, suite, "defect")
    assert [(line["tag"], line["comment"]) for line in lines("tags")] == [("defect", "why")]
    give(log, suite, "none")
    assert lines("tags") == [] and shown(log, suite) is None


def test_reviewers_who_saw_a_log_at_different_lengths_tagged_one_flag(tmp_path, suite):
    give(log := write_calls(tmp_path / "a.jsonl", REFUND), suite, "benign")
    give(write_calls(log, REFUND, LOOK), suite, "defect", "--reviewer", "ben")
    assert lines("review", "agreement")[0]["disputed"] == 1


def test_a_tag_with_no_course_attaches_and_a_twins_other_failure_does_not_replace_it(tmp_path, suite):
    log = write_calls(tmp_path / "a.jsonl", REFUND)
    old = replace(flag_in(log, suite), course="", run="elsewhere.jsonl")
    Store().add([tag("benign", on=old), tag("benign", on=replace(old, evidence="other", run="twin.jsonl", check="c"))])
    assert shown(log, suite) == "benign"
    give(log, suite, "defect")
    Triage(Store(), "ana").tag([replace(flag_in(log, suite), check="c")], "ambiguous")
    assert [(line["check"], line["tag"]) for line in lines("tags")] == [
        ("c", "benign"),
        ("s.presence", "defect"),
        ("c", "ambiguous"),
    ]


@pytest.mark.parametrize(
    "ending",
    [
        lambda word: {"tool": "shell", "args": {"command": "ls"}, "result": word, "exit_code": 0},
        lambda word: {"tool": "read", "args": {}, "result": "x" * 30_000 + word},
        lambda word: {"tool": word, "args": {}, "result": "ok", "parent": 0},
        lambda word: {"role": "user", "text": word},
    ],
    ids=["shell output", "a long result", "a subagent", "the user's words"],
)
def test_runs_that_differ_in_anything_keep_their_own_tags(tmp_path, suite, ending):
    def write(name, word):
        start = {"tool": "list", "args": {}, "result": [], "started_at": "2026-03-02T10:00:00Z"}
        (tmp_path / name).write_text(f"{json.dumps(start)}\n{json.dumps(ending(word))}\n")
        return tmp_path / name

    one, other = write("a.jsonl", "yes"), write("b.jsonl", "no")
    give(one, suite, "benign")
    assert shown(other, suite) is None
    give(other, suite, "defect")
    assert [line["tag"] for line in lines("tags")] == ["benign", "defect"]
    assert shown(write("a.jsonl", "yes, and more"), suite) == "benign"  # it was still being written
    give(one, suite, "ambiguous")
    assert [line["tag"] for line in lines("tags")] == ["defect", "ambiguous"]


def test_among_many_twins_each_finds_its_own_tag(tmp_path, suite):
    logs = [write_calls(tmp_path / f"{n}.jsonl", ("refund", {"id": n})) for n in range(40)]
    tags = [tag("benign", on=flag_in(log, suite)) for log in logs]
    logs[0] = write_calls(logs[0].rename(tmp_path / "moved.jsonl"), ("refund", {"id": 0}), LOOK)
    write_calls(logs[1], ("refund", {"id": 1}), LOOK)
    index = TagIndex(tags)
    assert [index.on(flag_in(log, suite)) for log in logs] == [[one] for one in tags]
