"""Expected values at the edges of the language."""

import pytest
from support import call, check

from tracelens.errors import SuiteError

HUGE = 10**45 + 1


def expecting(value):
    return f"steps: [{{id: w, call: w, args: {{x: {value}}}}}]"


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
