"""Calls whose result or arguments the log lacks, and what builds on a result."""

import pytest
from msgspec.structs import replace
from support import call, check, failed, roots

from tracelens.engine.engine import evaluate


def pending(tool, **args):
    return call(tool, _result=None, **args)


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
        assert roots(check("steps: [{id: w, call: w, args: {x: 1}}]", attempts[::step])) == ["w.execution"]
        assert roots(check(FROM_RESULT, answers[::step], call("b", id=5))) == []


def test_a_copy_in_doubt_still_lists_and_owns_its_calls():
    suite = "steps: [{id: any, call: get}, {id: named, call: get, where: {id: '{{ truth.id }}'}}]"
    result = check(suite, call("get", id=1))
    presence = result.by_id["any.presence"]
    assert (presence.status, presence.calls, result.owners) == ("undecided", [0], {0: "any"})
