from itertools import permutations

import pytest
from support import call, check, failed, roots, suite_of

from tracelens.engine.engine import evaluate
from tracelens.results.judging import Answer

SAVE = """
steps:
  - {id: save, call: write, where: {table: hosts}, args: {n: 1}}
  - {id: readback, call: read, where: {table: hosts}, needs: [save]}
"""
write, read = call("write", table="hosts", n=1), call("read", table="hosts")


def statuses(evaluation, prefix):
    return {c.kind: c.status for c in evaluation.checks if c.id.startswith(prefix + ".")}


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([write, read], []),
        ([failed("write", table="hosts", n=7), write, read], []),
        ([call("ToolSearch", query="x"), write, call("TodoWrite"), read], []),
        ([failed("write", table="hosts", n=1), read], ["save.execution"]),
        ([failed("write", table="hosts", n=7), read], ["save.arguments"]),
        ([failed("write", table="hosts", n=1)], ["save.execution"]),
        ([write], ["readback.presence"]),
        ([], ["save.presence"]),
        ([read, write], ["readback.order"]),
        ([[write, read]], ["readback.order"]),
        ([call("write", table="tmp", n=1), read], ["save.presence"]),
        ([write, failed("write", table="tmp", n=1), read], ["save.scope"]),
        ([write, read, call("drop"), call("drop")], ["no_irrelevant_tools"]),
        ([write, write, write, read], ["save.count"]),
        ([call("write", table="hosts", n=2), write, read], ["save.arguments"]),
        ([call("write", table="hosts", n=True), read, call("drop")], ["save.arguments", "no_irrelevant_tools"]),
    ],
)
def test_each_mistake_gives_one_root(turns, expected):
    assert roots(check(SAVE, *turns)) == expected


def test_a_missing_call_fails_its_other_checks_under_presence():
    evaluation = check(SAVE, write)
    assert statuses(evaluation, "readback") == {
        "presence": "fail",
        "execution": "fail",
        "order": "fail",
        "count": "n/a",
        "scope": "pass",
    }
    assert evaluation.by_id["readback.order"].roots == ["readback.presence"]
    assert evaluation.roots[0].message == 'never called read(table="hosts"), which the task asks for'
    assert evaluation.roots[0].missing_at == 1


def test_a_good_retry_is_shown_as_recovered():
    execution = check(SAVE, failed("write", table="hosts", n=1), write, read).by_id["save.execution"]
    assert (execution.status, execution.recovered) == ("pass", True)


@pytest.mark.parametrize(
    ("count", "passing"),
    [
        ("3", {3}),
        ("0", {0}),
        ("{min: 0}", {0, 1}),
        ("{max: 2}", {1, 2}),
        ("{min: 2}", {2}),
        ("{min: 2, max: null}", {2, 3, 4}),
    ],
)
def test_count_bounds(count, passing):
    suite = f"steps: [{{id: poll, call: status, count: {count}}}]"
    assert {made for made in range(5) if check(suite, *[call("status")] * made).verdict == "pass"} == passing


def test_exact_forbids_other_arguments():
    suite = "steps: [{id: w, call: w, where: {a: 1}, args: {b: 2}, exact: true}]"
    assert check(suite, call("w", a=1, b=2)).verdict == "pass"
    assert check(suite, call("w", a=1, b=2, c=3)).roots[0].message == "c: expected nothing, got 3"


def test_failed_strays_can_be_ignored():
    suite = "steps: [{id: w, call: w, where: {a: 1}, failed: ignore}]"
    assert roots(check(suite, failed("w", a=2), call("w", a=1))) == []
    assert roots(check(suite, call("w", a=2), call("w", a=1))) == ["w.scope"]


def test_tools_are_named_by_server_glob_list_or_shell():
    suite = """
    tools: {allow: ["ledger/look_*"]}
    steps:
      - {id: a, call: [other/put, ledger/set]}
      - {id: b, call: shell, args: {command: ls}}
      - {id: c, call: Skill}
    """
    good = [call("set"), call("Bash", command="ls"), call("Skill"), call("look_up")]
    assert roots(check(suite, *good)) == []
    assert roots(check(suite, *good, call("put"))) == ["no_irrelevant_tools"]


def test_a_step_left_out_passes_its_links_on_and_forbids_its_call():
    suite = """
    steps:
      - {id: a, call: a}
      - {id: b, call: b, needs: [a], when: "{{ inputs.full }}"}
      - {id: c, call: c, needs: [b]}
    """
    quick = {"inputs": {"full": False}}
    assert statuses(check(suite, call("a"), call("c"), **quick), "b") == {}
    assert roots(check(suite, call("c"), call("a"), **quick)) == ["c.order"]
    assert roots(check(suite, call("a"), call("b"), call("c"), **quick)) == ["b.scope"]


def test_arguments_can_use_an_earlier_result():
    suite = """
    steps:
      - {id: make, call: make}
      - {id: use, call: use, args: {id: "{{ steps.make.result.id }}"}, needs: [make]}
    """
    made = call("make", _result={"id": 7})
    assert check(suite, made, call("use", id=7)).by_id["use.arguments"].status == "pass"
    assert roots(check(suite, made, call("use", id=8))) == ["use.arguments"]
    assert check(suite, failed("make"), call("use", id=8)).by_id["use.arguments"].status == "n/a"
    assert check(suite, call("make", _result={}), call("use", id=8)).verdict == "undecided"


ROUTES = """
steps:
  - {id: batch, call: get_all}
  - {id: one, for_each: [a, b, c], key: "{{ item }}", call: get, where: {app: "{{ item }}"}, args: {m: 1}}
  - {id: total, call: total, needs: [batch, one]}
routes: [[[batch], [one]]]
"""


def test_the_route_taken_is_checked_and_the_other_is_not():
    by_batch = check(ROUTES, call("get_all"), call("total"))
    assert (by_batch.verdict, by_batch.by_id["one[a].presence"].status) == ("pass", "n/a")
    assert check(ROUTES, *(call("get", app=app, m=1) for app in "abc"), call("total")).verdict == "pass"
    botched = check(ROUTES, call("get", app="a", m=1), call("get", app="b", m=2), call("total"))
    assert set(roots(botched)) == {"one[b].arguments", "one[c].presence"}
    assert len(check(ROUTES, call("total")).roots) == 1


def test_a_log_cut_short_leaves_open_what_the_rest_could_change():
    cut = check(SAVE, write, finished=False)
    assert cut.verdict == "undecided"
    assert [c.id for c in cut.checks if c.status != "undecided"] == ["save.presence", "save.execution"]
    assert roots(check(SAVE, call("write", table="hosts", n=2), finished=False)) == ["save.arguments"]
    assert roots(check(SAVE, failed("write", table="hosts", n=2), finished=False)) == []


def test_a_call_with_no_result_is_no_pass():
    evaluation = check(SAVE, call("write", _result=None, table="hosts", n=1), read)
    assert [evaluation.by_id[name].status for name in ("save.execution", "readback.order")] == ["undecided"] * 2


def test_without_truth_the_checks_that_do_not_need_it_still_run():
    suite = """
    steps:
      - {id: usage, for_each: "{{ truth.apps }}", call: get, where: {app: "{{ item }}"}}
      - {id: total, call: total, args: {sum: "{{ truth.sum }}", month: 11}, needs: [usage]}
    """
    evaluation = check(suite, call("get", app="a"), call("total", sum=1, month=11))
    assert evaluation.verdict == "undecided"
    assert set(statuses(evaluation, "usage").values()) == {"undecided"}
    assert statuses(evaluation, "total")["presence"] == "pass"
    assert roots(check(suite, call("get", app="a"), call("total", sum=1, month=10))) == ["total.arguments"]


def test_a_suite_can_say_what_an_error_looks_like():
    suite = "tools: {error_when: \"{{ call.text is matching('^Error') }}\"}\nsteps: [{id: w, call: w}]"
    assert roots(check(suite, call("w", _result="Error: no"))) == ["w.execution"]
    assert roots(check(suite, call("w", _result="Error: no"), call("w"))) == []


@pytest.mark.parametrize(
    ("verdict", "status"), [("equivalent", "pass"), ("different", "fail"), ("unsure", "undecided"), (None, "undecided")]
)
def test_the_judge_is_asked_only_what_the_matcher_did_not_pass(verdict, status):
    suite = "steps: [{id: w, call: w, args: {note: {$regex: closed, $judge: says closed}, n: 1}}]"
    asked = []

    def judge(questions):
        asked.extend(question.actual for question in questions)
        return [Answer(verdict, "because", "a test") for _ in questions]

    assert check(suite, call("w", note="closed", n=1), judge=judge).verdict == "pass"
    assert check(suite, call("w", note="other", n=2), judge=judge).verdict == "fail"
    assert check(suite, call("w", note="final", n=1), judge=judge).verdict == status
    assert asked == ["final"]


def test_items_can_come_from_an_earlier_result():
    suite = """
    steps:
      - {id: apps, call: apps}
      - {id: hosts, for_each: "{{ steps.apps.result }}", key: "{{ item.id }}", call: hosts,
         where: {app: "{{ item.id }}"}, needs: [apps]}
      - {id: ping, for_each: "{{ steps.hosts.result }}", call: ping, where: {host: "{{ item }}"}, needs: [hosts]}
    """
    apps = call("apps", _result=[{"id": "a"}, {"id": "b"}])
    a, b = call("hosts", _result="h1", app="a"), call("hosts", _result="h2", app="b")
    assert check(suite, apps, a, b, call("ping", host="h2"), call("ping", host="h1")).verdict == "pass"
    assert roots(check(suite, apps, a, b, call("ping", host="h2"))) == ["ping[0].presence"]
    assert roots(check(suite, apps, a, call("ping", host="h1"))) == ["hosts[b].presence"]
    assert roots(check(suite, failed("apps"), a)) == ["apps.execution"]
    assert check(suite, call("apps", _result=[1]), a).verdict == "undecided"


def test_an_optional_step_may_ignore_its_failures():
    suite = "steps: [{id: look, call: look, count: {min: 0}, failed: FAILED}]"
    assert roots(check(suite.replace("FAILED", "ignore"), failed("look"))) == []
    assert roots(check(suite.replace("FAILED", "count"), failed("look"))) == ["look.execution"]


def test_a_tool_name_that_comes_from_data_is_no_glob():
    suite = 'steps: [{id: w, call: "{{ truth }}"}]'
    assert check(suite, call("drop"), truth="drop").verdict == "pass"
    assert check(suite, call("drop"), truth="*").by_id["w.presence"].status == "fail"


def test_steps_are_ordered_by_depth_however_they_are_written():
    steps = [{"id": "z"}, {"id": "b", "needs": "z"}, {"id": "y"}, {"id": "a", "needs": "y", "after": "b"}]
    for written in permutations(steps):
        suite = suite_of({"steps": [step | {"call": "q"} for step in written]})
        assert [step.id for step in suite.steps] == ["y", "z", "b", "a"]


def test_a_repeat_may_spell_a_number_another_way():
    assert roots(check("tools: {allow: '*'}", call("get", n=[1]), call("get", n=[1.0]))) == ["redundancy"]
    assert roots(check("tools: {allow: '*'}", call("get", n=[1]), call("get", n=[True]))) == []


def test_an_evaluation_leaves_nothing_behind_for_the_next():
    text = """
    let: {wanted: "{{ truth.rows }}"}
    steps:
      - {id: a, call: a, args: {rows: {$unordered: "{{ wanted }}"}, fixed: {$unordered: [1, 2]}}}
      - {id: b, for_each: [1, 2], call: b, args: {id: "{{ steps.a.result }}"}, needs: a}
    rules: [{id: r, each: b, preceded_by: {call: a}, expect: "{{ call.args.id == 4 }}"}]
    """
    truth = {"rows": [2, 1]}
    good = check(text, call("a", _result="4", rows=[1, 2], fixed=[2, 1]), call("b", id=4), call("b", id=4), truth=truth)
    bad = check(text, call("b", id=5), failed("a", rows=[3], fixed=[]), truth=truth)
    for fresh in (bad, good, bad):
        again = evaluate(fresh.trace, good.suite, good.evidence)
        assert [(c.id, c.status, c.message, c.roots) for c in again.checks] == [
            (c.id, c.status, c.message, c.roots) for c in fresh.checks
        ]
    assert (good.verdict, bad.verdict, truth) == ("pass", "fail", {"rows": [2, 1]})
