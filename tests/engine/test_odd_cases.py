"""Odd suites and data, and evidence that is partly missing."""

import pytest
from msgspec.structs import replace
from support import call, check, failed, roots, suite_of

from tracelens.engine.engine import evaluate
from tracelens.errors import SuiteError

HUGE = 10**45 + 1


def pending(tool, **args):
    return call(tool, _result=None, **args)


def expecting(value):
    return f"steps: [{{id: w, call: w, args: {{x: {value}}}}}]"


@pytest.mark.parametrize(
    ("suite", "turns"),
    [
        ("steps: [{id: w, call: w, args: {n: 1}, count: {max: null}}]", [call("w", n=1), pending("w", n=2)]),
        ("rules: [{id: r, each: c, status: ok, never: true}]", [pending("c")]),
        ("rules: [{id: r, each: c, preceded_by: {call: g}}]", [pending("g"), call("c")]),
        ("rules: [{id: r, each: c, followed_by: {call: g}}]", [call("c"), pending("g")]),
    ],
)
def test_a_call_with_no_result_may_have_succeeded(suite, turns):
    assert check(suite, *turns).verdict == "undecided"


def test_a_call_with_no_result_on_the_wrong_side_excuses_nothing():
    assert roots(check("rules: [{id: r, each: c, preceded_by: {call: g}}]", call("c"), pending("g"))) == ["r[0]"]


FROM_RESULT = """
steps:
  - {id: a, call: a, count: {max: 2}}
  - {id: b, call: b, needs: a, layer: outcome, args: {id: "{{ steps.a.result }}"}}
"""


def test_what_builds_on_a_result_that_the_log_lacks_is_undecided():
    assert check(FROM_RESULT, pending("a"), call("b", id=1)).by_id["b.arguments"].status == "undecided"


def test_a_filter_does_not_pass_over_arguments_that_the_log_lacks():
    suite = """
    tools: {allow: "*"}
    rules: [{id: r, expect: "{{ not calls | selectattr('args.table', 'eq', 'secret') | list }}"}]
    """
    seen = check(suite, call("read", table="open"))
    blind = replace(seen.trace, calls=[replace(seen.trace.calls[0], args={}, args_known=False)])
    assert seen.by_id["r"].status == "pass"
    assert evaluate(blind, seen.suite, seen.evidence).by_id["r"].status == "undecided"


def test_the_last_of_calls_issued_together_does_not_depend_on_their_listing():
    attempts, answers = [failed("w", x=2), failed("w", x=1)], [call("a", n=n, _result=str(n)) for n in (4, 5)]
    for step in (1, -1):
        assert roots(check(expecting(1), attempts[::step])) == ["w.execution"]
        assert roots(check(FROM_RESULT, answers[::step], call("b", id=5))) == []


@pytest.mark.parametrize(
    ("value", "actual", "verdict"),
    [
        ("\"{{ truth['big'] }}\"", HUGE, "pass"),
        ("\"{{ truth['big'] }}\"", HUGE + 1, "fail"),
        ('"{{ [truth.big] }}"', [HUGE + 1], "fail"),
        ("\"{{ {1: 2, 'a': 3} }}\"", {"1": 2, "a": 3}, "pass"),
        ("{$instant: 2026-11-01}", "Mon, 1 Nov 99999999999999999999 00:00:00 GMT", "fail"),
    ],
)
def test_odd_values(value, actual, verdict):
    assert check(expecting(value), call("w", x=actual), truth={"big": HUGE}).verdict == verdict


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("{$approx: true}", "takes a number"),
        (f"{{$approx: 1, $tolerance: {10**400}}}", "finite"),
        ("{$instant: nan}", "a date or a time"),
        ("\"{{ truth.rows['pop']() }}\"", "cannot change data"),
        ("{$reads: []}", "names no table"),
        ('"{{ truth.rows[0].keys }}"', "is not defined"),
        ("\"{{ truth.rows | sum(attribute='cost') }}\"", "did you mean 'costs'"),
        ("\"{{ answer is matching('(') }}\"", "not a regular expression"),
        ("\"{{ calls | selectattr('status', 'eq', 'ok') | rejectattr('tol') | length }}\"", "did you mean 'tool'"),
    ],
)
def test_a_value_that_makes_no_sense_is_refused(value, message):
    with pytest.raises(SuiteError, match=message):
        check(expecting(value), call("w", x=0), truth={"rows": [{"costs": 1}]})


def test_a_let_sees_the_names_that_are_merged_into_it():
    suite = """
    rules:
      - {id: a, let: &shared {one: 1}, expect: "{{ one == 1 }}"}
      - {id: b, let: {<<: *shared, two: "{{ one + 1 }}"}, expect: "{{ two == 2 }}"}
    """
    assert check(suite).verdict == "pass"


def test_a_repeat_may_spell_a_number_another_way():
    assert roots(check("tools: {allow: '*'}", call("get", n=[1]), call("get", n=[1.0]))) == ["redundancy"]
    assert roots(check("tools: {allow: '*'}", call("get", n=[1]), call("get", n=[True]))) == []


def test_a_false_comparison_shows_what_it_found():
    suite = "tools: {allow: '*'}\nrules: [{id: r, expect: '{{ calls | length < 2 }}'}]"
    assert check(suite, call("a"), call("b")).by_id["r"].message == "expected calls | length < 2; got calls | length=2"


def test_hundreds_of_copies_that_only_a_loose_number_tells_apart():
    suite = suite_of(
        "steps: [{id: w, for_each: '{{ truth }}', call: w, args: {x: {$approx: '{{ item }}', $tolerance: 90}}}]"
    )
    seen = check("tools: {allow: '*'}", *(call("w", x=x) for x in [*range(299, 0, -1), -5000]), truth=[*range(300)])
    (root,) = evaluate(seen.trace, suite, seen.evidence).roots
    assert (root.kind, root.calls) == ("arguments", [299])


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
