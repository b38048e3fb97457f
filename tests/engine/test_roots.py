from pathlib import Path

import pytest
from support import call, check, failed, roots

from tracelens import explain
from tracelens.engine.roots.folds import BECAUSE

PIPELINE = """
tools: {writes: [save, publish]}
steps:
  - {id: usage, for_each: "{{ truth.apps }}", key: "{{ item.id }}", call: usage,
     where: {app: "{{ item.id }}"}, args: {month: 11}}
  - {id: save, for_each: "{{ truth.apps }}", key: "{{ item.id }}", call: save,
     where: {app: "{{ item.id }}"}, args: {cpu: "{{ item.cpu }}", unit: core}, needs: [usage]}
  - {id: readback, call: read, needs: [save]}
  - {id: total, call: publish, args: {total: "{{ truth.total }}"}, needs: [readback]}
rules:
  - {id: said, layer: outcome, expect: "{{ truth.total | string in answer }}", needs: [total]}
"""
TRUTH = {"apps": [{"id": "a", "cpu": 1}, {"id": "b", "cpu": 2}], "total": 3}
CLEAN = {
    "usage_a": call("usage", app="a", month=11),
    "usage_b": call("usage", app="b", month=11),
    "save_a": call("save", app="a", cpu=1, unit="core"),
    "save_b": call("save", app="b", cpu=2, unit="core"),
    "read": call("read"),
    "publish": call("publish", total=3),
}
wrong_month = call("usage", app="a", month=10)


def run(answer="3", **changes):
    return check(PIPELINE, *filter(None, (CLEAN | changes).values()), truth=TRUTH, answer=answer)


def test_a_clean_run_passes_every_layer_that_it_has():
    assert run().layers == {"outcome": "pass", "state": "n/a", "trajectory": "pass"}


def test_a_skipped_application_cascades_to_the_answer():
    evaluation = run("1", usage_b=None, save_b=None, publish=call("publish", total=1))
    assert roots(evaluation) == ["usage[b].presence"]
    assert evaluation.by_id["said"].roots == ["usage[b].presence"]


def test_a_cascade_names_the_rule_that_folded_it_and_says_why():
    result = run("1", usage_b=None, save_b=None, publish=call("publish", total=1))
    folds = {check.id: check.fold for check in result.checks if check.status == "fail"}
    assert folds["usage[b].presence"] == ""
    assert folds["usage[b].execution"] == "never_made"
    assert folds["save[b].presence"] == folds["said"] == "builds_on"
    assert folds["total.arguments"] == "wrong_data"
    assert "follows from usage[b].presence because the value that is wrong here comes from that step" in explain(result)


def test_the_reference_names_every_fold_rule():
    reference = (Path(__file__).parents[2] / "docs" / "suites.md").read_text()
    assert [name for name in BECAUSE if f"`{name}`" not in reference] == []


def test_one_applications_fault_does_not_explain_anothers():
    evaluation = run(
        usage_a=wrong_month,
        save_a=call("save", app="a", cpu=5, unit="core"),
        save_b=call("save", app="b", cpu=9, unit="core"),
        publish=call("publish", total=14),
    )
    assert roots(evaluation) == ["usage[a].arguments", "save[b].arguments"]
    assert set(evaluation.by_id["total.arguments"].roots) == set(roots(evaluation))


def test_a_fault_that_did_not_travel_explains_nothing_further_on():
    assert roots(run(usage_a=wrong_month, publish=call("publish", total=30))) == [
        "usage[a].arguments",
        "total.arguments",
    ]


def test_a_failure_only_in_other_arguments_is_a_root():
    evaluation = run(usage_a=wrong_month, save_a=call("save", app="a", cpu=1, unit="ms"))
    assert roots(evaluation) == ["usage[a].arguments", "save[a].arguments"]


def test_being_out_of_order_explains_nothing():
    evaluation = run(
        usage_a=CLEAN["save_a"] | {"args": {"app": "a", "cpu": 5, "unit": "core"}}, save_a=CLEAN["usage_a"]
    )
    assert set(roots(evaluation)) == {"save[a].order", "save[a].arguments"}


def test_a_step_skipped_by_an_agent_that_carried_on_is_its_own_mistake():
    evaluation = run(save_a=call("save", app="a", cpu=5, unit="core"), read=None, publish=call("publish", total=7))
    assert roots(evaluation) == ["save[a].arguments", "readback.presence"]


def test_an_agent_that_stopped_at_an_error_made_one_mistake():
    assert roots(run("", save_b=failed("save", app="b", cpu=2, unit="core"), read=None, publish=None)) == [
        "save[b].execution"
    ]


def test_the_same_root_in_many_copies_is_one_group():
    (group,) = run(usage_a=wrong_month, usage_b=call("usage", app="b", month=10)).groups
    assert (group.label, len(group.roots)) == ("usage[×2].arguments", 2)


def test_a_surplus_write_explains_a_wrong_outcome_and_a_surplus_read_does_not():
    assert roots(run("6", again=CLEAN["publish"])) == ["total.count"]
    assert roots(run("6", read=[CLEAN["read"]] * 2)) == ["readback.count", "said"]


def test_a_stray_call_is_one_mistake_when_steps_share_its_tool():
    suite = "steps: [{id: a, call: w, where: {t: 1}}, {id: b, call: w, where: {t: 2}, needs: [a]}]"
    assert roots(check(suite, call("w", t=9), call("w", t=2))) == ["a.presence"]
    assert roots(check(suite, call("w", t=1), call("w", t=9))) == ["b.presence"]
    assert roots(check(suite, call("w", t=1), call("w", t=2), call("w", t=9))) == ["a.scope"]


def test_which_repeats_are_needless():
    suite = "tools: {allow: ['*'], writes: [put]}\nrules: [{id: r, expect: '{{ true }}'}]"
    get, put = call("get"), call("put")
    assert roots(check(suite, get, call("other"), get)) == ["redundancy"]
    assert roots(check(suite, [get, get])) == ["redundancy"]
    assert roots(check(suite, put, get, call("put", _result="receipt 2"))) == ["redundancy"]
    assert roots(check(suite, get, put, get)) == []
    assert roots(check(suite, [get, put], get)) == []
    assert roots(check(suite, failed("get"), get)) == []
    assert roots(check(suite, get, call("get", _result="changed"))) == []


def test_evidence_is_the_same_in_another_run_that_fails_the_same_way():
    def evidence(**changes):
        evaluation = run(**changes)
        return evaluation.evidence_digest(evaluation.by_id["usage[a].arguments"])

    assert evidence(usage_a=wrong_month) == evidence(usage_a=CLEAN["usage_b"], usage_b=wrong_month)
    assert evidence(usage_a=wrong_month) != evidence(usage_a=call("usage", app="a", month=9))


TABLES = """
steps:
  - {id: fetch, call: get, args: {month: 11}}
  - {id: hosts, call: w, where: {t: hosts}, args: {rows: "{{ truth.hosts }}"}, needs: [fetch]}
  - {id: apps, call: w, where: {t: apps}, args: {rows: "{{ truth.apps }}"}, needs: [hosts]}
"""


def test_a_call_aimed_at_another_steps_table_is_one_mistake():
    turns = call("get", month=11), call("w", t="hosts", rows=1), call("w", t="hosts", rows=2)
    assert roots(check(TABLES, *turns, truth={"hosts": 1, "apps": 2})) == ["apps.presence"]


def test_a_wrong_value_upstream_does_not_explain_a_wrong_table():
    turns = call("get", month=10), call("w", t="hosts", rows=5), call("w", t="tmp", rows=6)
    assert roots(check(TABLES, *turns, truth={"hosts": 1, "apps": 2})) == ["fetch.arguments", "apps.presence"]


def test_a_stray_folds_under_a_short_count():
    suite = "steps: [{id: read, call: read, where: {f: x}, count: 2}]"
    assert roots(check(suite, call("read", f="x"), call("read", f="y"))) == ["read.count"]


LONG = """
steps:
  - {id: apps, call: apps, args: {status: live}}
  - {id: usage, for_each: [a, b], key: "{{ item }}", call: usage, where: {app: "{{ item }}"}, needs: [apps]}
  - {id: stage, call: stage, args: {rows: {$unordered: "{{ truth }}"}}, needs: [usage]}
  - {id: log, call: log, needs: [stage]}
  - {id: notify, call: notify}
"""
live, everything = call("apps", status="live"), call("apps", _result=["a", "b", "old"], status="all")
a, b, old = (call("usage", app=app) for app in ("a", "b", "old"))
staged, too_much = call("stage", rows=["a", "b"]), call("stage", rows=["a", "b", "old"])
log, notify = call("log"), call("notify")


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([live, a, failed("usage", app="b"), failed("usage", app="b")], ["usage[b].execution"]),
        ([live, a, failed("usage", app="b")], ["usage[b].execution", "notify.presence"]),
        ([live, a, b, staged, failed("log")], ["log.execution", "notify.presence"]),
        ([live, a, b, old, too_much, log, notify], ["usage.scope"]),
        ([live, a, b, old, call("stage", rows=["a"]), log, notify], ["usage.scope", "stage.arguments"]),
        ([everything, a, b, old, too_much, log, notify], ["apps.arguments"]),
        ([everything, a, b, old, too_much, notify], ["apps.arguments", "log.presence"]),
        ([everything, a, b, old, too_much, failed("log"), notify], ["apps.arguments", "log.execution"]),
        ([everything, a, failed("usage", app="b"), staged, log, notify], ["apps.arguments"]),
        ([live, a, b, too_much, failed("log"), notify], ["stage.arguments"]),
    ],
)
def test_what_the_calls_show_beyond_the_links(turns, expected):
    assert roots(check(LONG, *turns, truth=["a", "b"])) == expected


CHAIN = """
steps:
  - {id: a, call: a, args: {month: 11}}
  - {id: b, call: b, needs: a}
  - {id: c, call: c, needs: b}
"""


@pytest.mark.parametrize(
    ("first", "root"),
    [([], "a.presence"), ([failed("a", month=11)], "a.execution"), ([call("a", month=10)], "a.arguments")],
)
@pytest.mark.parametrize("last", [[], [failed("c")]])
def test_a_fault_explains_a_missing_or_failed_call_however_many_steps_on(first, root, last):
    assert roots(check(CHAIN, *first, call("b"), *last)) == [root]


def test_a_wrong_value_explains_a_missing_call_that_would_have_carried_it():
    evaluation = run(usage_a=wrong_month, save_a=None, publish=call("publish", total=2))
    assert roots(evaluation) == ["usage[a].arguments"]


def test_one_error_does_not_explain_what_only_comes_after_it():
    suite = "steps: [{id: a, call: a}, {id: b, call: b, after: a}, {id: c, call: c}]"
    assert sorted(roots(check(suite, failed("a")))) == ["a.execution", "b.presence", "c.presence"]


def test_a_missing_predecessor_fails_no_order():
    suite = "steps: [{id: a, call: w, where: {t: 1}, args: {n: 1}}, {id: b, call: b, needs: a}]"
    assert roots(check(suite, call("b"), call("w", t=2, n=2))) == ["a.presence"]


def test_a_spoiled_call_is_not_taken_for_the_missing_call_that_spoiled_it():
    suite = """
    steps:
      - {id: a, call: w, args: {t: a}}
      - {id: b, call: w, args: {t: b, n: "{{ truth }}"}, needs: a}
    """
    assert roots(check(suite, call("w", t="b", n=2), truth=1)) == ["a.presence"]


WRITES = """
tools: {writes: [cancel, change]}
steps:
  - {id: cancel, call: cancel, where: {id: 1}}
  - {id: change, call: change, where: {id: 2}}
"""


def test_the_wrong_write_to_the_right_record_is_one_mistake():
    assert roots(check(WRITES, call("cancel", id=1), call("cancel", id=2))) == ["change.presence"]
    assert roots(check(WRITES, call("cancel", id=1), call("cancel", id=3))) == ["cancel.scope", "change.presence"]


def test_a_rule_about_a_call_folds_under_that_calls_fault_and_no_others():
    suite = (
        WRITES + "rules: [{id: r, each: [cancel, change], expect: '{{ call.args.id > 1 }}', needs: [cancel, change]}]"
    )
    assert roots(check(suite, call("cancel", id=0), call("change", id=2))) == ["cancel.presence"]
    assert roots(check(suite, call("cancel", id=1))) == ["r[0]", "change.presence"]


def test_a_missing_call_with_nothing_before_it_stands_before_its_follower_or_last():
    suite = "steps: [{id: a, call: a}, {id: b, call: b, after: a}, {id: c, call: c}, {id: d, call: d}]"
    checks = check(suite, call("d"), call("b")).by_id
    assert (checks["a.presence"].missing_at, checks["c.presence"].missing_at) == (1, 2)
