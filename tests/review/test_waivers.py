import pytest
from hypothesis import given
from hypothesis import strategies as st
from review_support import checked, lines, run
from support import call, check, failed, roots, suite_of, write_log

from tracelens.engine.engine import evaluate
from tracelens.engine.waivers import Waiver, Waivers, read_waivers, write_waivers

SUITE = """
name: books
steps:
  - {id: read, call: read, args: {month: nov}}
  - {id: stage, call: write, where: {table: staging}, args: {total: 5}, needs: [read]}
  - {id: publish, call: write, where: {table: final}, needs: [stage]}
rules:
  - {id: no_force, each: write, where: {force: true}, never: true}
"""
READ, STAGE, PUBLISH = call("read", month="nov"), call("write", table="staging", total=5), call("write", table="final")


@pytest.fixture
def books(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE)

    class Books:
        def log(self, *turns):
            return write_log(tmp_path / f"run{len(list(tmp_path.glob('*.jsonl')))}.jsonl", *turns)

        def tag(self, log, check, label="benign", *more, reviewer="ana"):
            run("tags", "set", log, check, label, "--suite", tmp_path, "--reviewer", reviewer, *more)

        def waive(self):
            return run("tags", "waive", "--suite", tmp_path)

        def roots(self, *turns):
            return roots(checked(self.log(*turns), tmp_path))

    return Books()


def test_a_waiver_holds_for_that_failure_in_any_run_and_for_no_other(books, tmp_path):
    log = books.log(call("read", month="November"), STAGE, PUBLISH)
    books.tag(log, "read.arguments", "benign", "-m", "the API takes both")
    run("check", log, "--suite", tmp_path, status=1)
    assert "waivers.yaml now holds 1 waiver" in books.waive()
    (result,) = lines("check", log, "--suite", tmp_path)
    (waived,) = (one for one in result["checks"] if one["status"] == "waived")
    assert waived["message"].endswith("(waived by ana: the API takes both)") and result["roots"] == []
    assert books.roots(call("read", month="November"), STAGE, PUBLISH) == []
    assert books.roots(call("read", month="oct"), STAGE, PUBLISH) == ["read.arguments"]
    assert books.roots(call("read", month="November", region="eu"), STAGE, PUBLISH) == ["read.arguments"]
    assert roots(checked(log, tmp_path, waivers=False)) == ["read.arguments"]
    assert "is unchanged" in books.waive()


def test_a_rule_is_waived_wherever_the_call_comes(books):
    forced = call("write", table="final", force=True)
    books.tag(books.log(READ, STAGE, forced), "no_force")
    books.waive()
    assert books.roots(failed("read", month="nov"), READ, STAGE, forced) == []
    assert books.roots(READ, call("write", table="staging", total=5, force=True), forced) == ["no_force[1]"]


def test_a_missing_call_is_waived_only_with_its_alternative(books):
    log = books.log(call("read_all"), STAGE, PUBLISH)
    books.tag(log, "read.presence")
    books.tag(log, "no_irrelevant_tools")
    books.waive()
    assert books.roots(call("read_all"), STAGE, PUBLISH) == []
    assert books.roots(STAGE, PUBLISH) == ["read.presence"]


@pytest.mark.parametrize(("attempts", "root"), [([], "read.presence"), ([failed("read")], "read.execution")])
def test_the_alternative_is_the_call_and_not_just_its_tool(books, tmp_path, attempts, root):
    (tmp_path / "suite.yaml").write_text("{tools: {allow: [sh]}, steps: [{id: read, call: read}]}")
    books.tag(books.log(*attempts, call("sh", line="cat nov.csv")), root)
    books.waive()
    assert books.roots(call("sh", line="ls"), *attempts, call("sh", line="cat nov.csv")) == []
    assert books.roots(*attempts, call("sh", line="echo made up")) == [root]


def test_what_could_not_be_checked_without_the_missing_call_must_be_as_reviewed(books, tmp_path):
    write = "{id: write, call: write, args: {total: '{{ steps.read.result.total }}'}, needs: [read]}"
    (tmp_path / "suite.yaml").write_text(f"steps: [{{id: read, call: read}}, {write}]")
    books.tag(books.log(call("write", total=5)), "read.presence")
    books.waive()
    assert books.roots(call("write", total=5)) == []
    assert books.roots(call("write", total=999)) == ["read.presence"]


A, B = call("a"), call("b")


@pytest.mark.parametrize(
    ("suite", "reviewed", "other"),
    [
        ("steps: [{id: a, call: a}, {id: b, call: b, after: [a]}]", [[A, B]], [B, A]),
        ("rules: [{id: r, each: b, preceded_by: {call: a}}]", [[A, B]], [B]),
        ("rules: [{id: r, each: b, preceded_by: {call: a}}]", [[A, B]], [B, A]),
        (
            "rules: [{id: r, each: a, when: \"{{ 'key' in call.result }}\", never: true}]",
            [call("a", _result="no key found")],
            [call("a", _result="key: 1234")],
        ),
    ],
)
def test_the_same_calls_in_another_order_or_with_another_result_are_another_failure(
    books, tmp_path, suite, reviewed, other
):
    (tmp_path / "suite.yaml").write_text(suite)
    books.tag(books.log(*reviewed), "*")
    books.waive()
    assert books.roots(*reviewed) == [] and len(books.roots(*other)) == 1


def test_what_restates_a_missing_call_gets_no_waiver_of_its_own(books, tmp_path):
    books.tag(books.log(STAGE, PUBLISH), "read.arguments")
    assert "tag the step's presence check" in books.waive() and not (tmp_path / "waivers.yaml").exists()


def test_a_renamed_suite_takes_its_tags_along(books, tmp_path):
    turns = call("read", month="11"), STAGE, PUBLISH
    books.tag(log := books.log(*turns), "read.arguments")
    (tmp_path / "suite.yaml").write_text(SUITE.replace("books", "ledger"))
    run("tags", "waive", "--suite", tmp_path, "--was", "books")
    assert books.roots(*turns) == []
    books.tag(log, "read.arguments", "defect")
    assert "withdrawn" in books.waive() and len(lines("tags")) == 1


def test_a_roots_tag_covers_its_cascades_unless_one_is_tagged_otherwise(books):
    assert books.roots() == ["read.presence"]
    books.tag(log := books.log(), "read.presence")
    assert "read.presence and 2 cascades" in books.waive() and books.roots() == []
    assert books.roots(READ) == ["stage.presence"]  # the same failures, but not from the waived root
    books.tag(log, "read.presence", "benign", "-m", "a dry run")
    assert "read.presence and 2 cascades" in books.waive() and "is unchanged" in books.waive()
    books.tag(log, "publish.presence", "defect")
    assert "changed" in books.waive() and books.roots() == ["publish.presence"]


def test_a_cascade_of_two_roots_needs_both_to_be_benign(books, tmp_path):
    steps = "[{id: a, call: a}, {id: b, call: b}, {id: both, call: c, needs: [a, b]}]"
    (tmp_path / "suite.yaml").write_text(f"steps: {steps}")
    books.tag(log := books.log(), "a.presence")
    books.waive()
    assert checked(log, tmp_path).by_id["both.presence"].roots == ["b.presence"]
    books.tag(log, "b.presence")
    books.waive()
    assert books.roots() == []


def test_a_cascade_that_nobody_saw_still_fails_under_one_root(books, tmp_path):
    books.tag(books.log(STAGE, PUBLISH), "read.presence")
    books.waive()
    result = checked(books.log(), tmp_path)
    assert roots(result) == ["stage.presence"] and result.by_id["publish.presence"].roots == ["stage.presence"]
    assert result.by_id["read.execution"].status == "waived"


@pytest.mark.parametrize(("extra", "root"), [(PUBLISH, "publish.count"), (call("write", table="log"), "stage.scope")])
def test_other_complaints_about_the_same_extra_call_go_with_it(books, extra, root):
    assert books.roots(READ, STAGE, PUBLISH, extra) == [root]
    books.tag(books.log(READ, STAGE, PUBLISH, extra), root)
    books.waive()
    assert books.roots(READ, STAGE, PUBLISH, extra) == []
    assert books.roots(READ, STAGE, PUBLISH, extra, extra) == [root]


def test_a_disagreement_withholds_and_withdraws_until_it_is_settled(books):
    turns = call("read", month="11"), STAGE, PUBLISH
    first, second = books.log(*turns), books.log(*turns)
    books.tag(first, "read.arguments")
    books.waive()
    books.tag(second, "read.arguments", "defect", reviewer="ben")
    said = books.waive()
    assert "withdrawn" in said and "defect by ben" in said and books.roots(*turns) == ["read.arguments"]
    books.tag(second, "read.arguments", "benign", "--settle", reviewer="cy")
    books.waive()
    assert books.roots(*turns) == []


def test_a_tag_taken_off_takes_its_waiver_and_leaves_other_peoples(books, tmp_path):
    theirs = Waiver(check="stage.count", evidence="12e34", by=("dee",), reason='007: "x"\n🙂 \0')
    write_waivers(tmp_path / "waivers.yaml", [theirs])
    books.tag(log := books.log(call("read", month="11"), STAGE, PUBLISH), "read.arguments")
    books.waive()
    books.tag(log, "read.arguments", "none")
    books.waive()
    assert read_waivers(tmp_path / "waivers.yaml") == [theirs]


def test_a_stale_tag_waives_nothing_new(books, tmp_path):
    books.tag(log := books.log(call("read", month="11"), STAGE, PUBLISH), "read.arguments")
    (tmp_path / "suite.yaml").write_text(SUITE.replace("nov", "dec"))
    books.waive()
    assert roots(checked(log, tmp_path)) == ["read.arguments"]


def test_a_bundled_suite_keeps_its_waivers_in_a_folder_of_the_users(tmp_path, monkeypatch, scratch_home):
    log = write_log(tmp_path / "a.jsonl", call("ping", _result=None))
    run("tags", "set", log, "no_result", "benign")
    assert str(scratch_home) in run("tags", "waive")
    assert f"waived on this machine only, in {scratch_home}" in run("check", log)
    run("check", write_log(tmp_path / "b.jsonl", call("ping", _result=None, host="b")), status=1)
    monkeypatch.setenv("TRACELENS_WAIVERS", str(tmp_path / "ci"))
    run("check", log, status=1)
    run("tags", "waive")
    assert len(read_waivers(tmp_path / "ci/default.waivers.yaml")) == 1
    assert "this machine" not in run("check", log)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("waivers: []", "waivers.yaml:1: missing the key 'tracelens_waivers'"),
        ("tracelens_waivers: 3", "newer tracelens"),
        (
            "tracelens_waivers: 1\nwaivers:\n- check: read.arguments",
            "waivers.yaml:3: waivers: missing the key 'evidence'",
        ),
    ],
)
def test_a_bad_waivers_file_is_an_error_and_is_not_overwritten(books, tmp_path, text, cause):
    (tmp_path / "waivers.yaml").write_text(text)
    assert cause in run("check", books.log(READ), "--suite", tmp_path, status=2)
    assert cause in run("tags", "waive", "--suite", tmp_path, status=2)
    assert (tmp_path / "waivers.yaml").read_text() == text


CALLS = [READ, STAGE, PUBLISH, call("read"), failed("read"), call("write", table="x", force=True), call("other")]


@given(st.lists(st.sampled_from(CALLS), max_size=6), st.randoms(use_true_random=False))
def test_whatever_is_waived_each_failure_keeps_a_failed_root(turns, random):
    before = check(SUITE, *turns)
    failures = [one for one in before.checks if one.status == "fail" and not one.restates_missing_call]
    chosen = [one for one in failures if random.random() < 0.4]
    waivers = [Waiver(check=c.parts.lasting, evidence=before.evidence_digest(c)) for c in chosen]
    after = evaluate(before.trace, suite_of(SUITE), before.evidence, None, Waivers(waivers).apply)
    assert all(after.by_id[one.id].status == "waived" for one in chosen)
    for old, new in zip(before.checks, after.checks, strict=True):
        assert new.status == old.status or (old.status, new.status, new.roots) == ("fail", "waived", [])
        if new.status == "fail":
            assert new.roots and all(after.by_id[root].is_root for root in new.roots)
        if new.status == "waived" and old in failures and old.kind != "rule":
            assert old in chosen


def test_a_run_that_was_cut_short_is_never_waived(books, tmp_path):
    log = tmp_path / "cut.jsonl"
    log.write_text('{"tool": "read", "args": {"month": "nov"}, "result": 1}\n{"failure": "timed out"}\n')
    books.tag(log, "run.completion")
    assert "never passes" in books.waive()
    result = checked(log, tmp_path)
    by_hand = Waiver(check="run.completion", evidence=result.evidence_digest(result.by_id["run.completion"]))
    write_waivers(tmp_path / "waivers.yaml", [by_hand])
    assert roots(checked(log, tmp_path)) == ["run.completion"]
