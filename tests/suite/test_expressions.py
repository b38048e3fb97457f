import pytest
from support import call, check, suite_of

from tracelens.errors import SuiteError
from tracelens.suite.expressions.stating import numbers_in, states

TRUTH = {
    "rows": [{"n": 2, "g": "a", "o": 0}, {"n": 1, "g": "b"}, {"n": 3, "g": "a", "o": 1}],
    "d": {"b": 1, "items": 2},
    "s": "Hello, world",
    "l": [1, 2, 3],
    "big": 10**50,
}


def value_of(text):
    return suite_of({"let": {"x": text}}).let["x"].bind({"truth": TRUTH})


def status_of(expect, **args):
    result = check({"rules": [{"id": "r", "each": "pay", "expect": "{{ " + expect + " }}"}]}, call("pay", **args))
    return result.by_id["r[0]"].status


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{{ truth.rows | map(attribute='n') | sum }}", 6),
        ("{{ truth.rows | rejectattr('o', 'eq', 0) | map(attribute='n') }}", [1, 3]),
        ("{{ truth.rows | selectattr('o', 'lt', 1) | length }}", 1),
        ("{{ truth.rows | groupby('g') | map(attribute='list') | map('length') }}", [2, 1]),
        ("{{ truth.rows | map(attribute='o', default=7) | max }}", 7),
        ("{{ truth.l | zip(truth.l[1:]) | map('join', '-') | chain(['x']) }}", ["1-2", "2-3", "x"]),
        ("{{ [truth.d.items, truth.d.items() | first] }}", [2, ["b", 1]]),
        ("{{ truth.s.lower().split(', ') | reverse | unique }}", ["world", "hello"]),
        ("{{ '{:,.2f} %s'.format(1234.5) | format('€') }}", "1,234.50 €"),
        ("{{ [truth.l, [4]] | sum(start=[]) }}", [1, 2, 3, 4]),
        ("{{ 1 < 2 < 1 }}", False),
        ("{% set all = range(5000) %}{% for n in all if (all | list)[n] == 7 %}{{ n }}{% endfor %}", "7"),
        ("{{ truth.big + 1 }}", 10**50 + 1),
        ("{{ truth.nope is defined or truth.nope | default(4) }}", 4),
        ("{{ truth.s is matching('\\bworld\\b') }}", True),
        ('{{ "\\ud83d\\ude00" }}', "😀"),
        ("{{ 'undefined' ~ none }}\r\nend", "undefinedNone\r\nend"),
        ("{% for n in truth.l if n > 1 %}{{ n }}{{ ',' if not loop.last }}{% endfor %}", "2,3"),
        ("{% set a = namespace(t=0) %}{% for n in truth.l %}{% set a.t = a.t + n %}{% endfor %}{{ a.t }}", "6"),
    ],
)
def test_what_an_expression_gives(text, value):
    assert repr(value_of(text)) == repr(value)


@pytest.mark.parametrize(
    ("expect", "cause"),
    [
        ("false and call.text | lowr", "no filter 'lowr'; did you mean 'lower'"),
        ("calls | map('uper')", "no filter 'uper'"),
        ("calls | selectattr('tool', 'matchng', 'a')", "no test 'matchng'"),
        ("call.text.lowr()", "no method 'lowr'"),
        ("answer is stating(1, tolerence=2)", "unexpected keyword argument 'tolerence'"),
        ("call.text is matching(404)", "takes a pattern as text, not 404"),
        ("call.text is matching('(')", "not a regular expression"),
        ("call['status'] != 'success'", "a call's status is never 'success'; it is one of ok, error, denied, pending"),
        ("'failed' == call.status", "never 'failed'"),
        ("call.status in ['ok', 'eror']", "never 'eror'"),
        ("'failure' not in calls | map(attribute='status')", "never 'failure'"),
        ("later | rejectattr('status', 'eq', 'OK')", "never 'OK'"),
        ("(later | last).stauts", "a call has no 'stauts'; did you mean 'status'"),
        ("messages | selectattr('role', 'eq', 'assistant')", "a message's role is never 'assistant'"),
        ("messages[0].calls | sort(attribute='tol')", "a call has no 'tol'"),
        ("usage.cost < 1", "usage has no 'cost'; did you mean 'cost_usd'"),
    ],
)
def test_what_could_never_work_is_refused_when_the_suite_loads(expect, cause):
    rule = {"id": "r", "each": "pay", "expect": "{{ " + expect + " }}"}
    with pytest.raises(SuiteError, match=cause):
        suite_of({"let": {"later": "{{ calls[1:] }}"}, "rules": [rule]})


def test_a_status_in_the_agents_own_data_may_be_anything():
    assert status_of("calls | map(attribute='args') | selectattr('status', 'eq', 'paid')", status="paid") == "pass"


@pytest.mark.parametrize(
    "expect",
    [
        "call.args.text < 100",
        "call.args.null < 100",
        "0 < call.args.null",
        "call.args.text is ge(100)",
        "not calls | selectattr('args.null', 'gt', 100)",
        "[call.args.text, 7] | max == 7",
        "call.args.null | int < 100",
        "call.args.absent | length == 0",
        "call.args.absent is not matching('rm')",
        "call.args | dictsort(by='size')",
        "[call.args.text] is not matching('5')",
    ],
)
def test_what_has_no_answer_is_undecided(expect):
    assert status_of(expect, text="5", null=None) == "undecided"


@pytest.mark.parametrize(
    "text",
    [
        "{{ [[0] * 10000] * 10000 }}",
        "{{ 10000 * [{'a': 'x' * 100000}] }}",
        "{{ range(10**9) }}",
        "{{ '%999999999s' | format(1) }}",
        "{{ '{:>999999999}'.format(1) }}",
        "{{ range(100000) | join('x' * 100000) }}",
        "{{ ('a\\n' * 10000) | indent(10**6) }}",
        "{{ [1] | batch(10**9, 0) }}",
        "{{ [[1]] | tojson(indent=10**9) }}",
        "{{ (['a' * 1000] * 1000) | map('replace', 'a', 'b' * 1000) }}",
        "{{ 9 ** (9 ** 9) }}",
        "{% set a = namespace(v=[1]) %}{% for n in range(99) %}{% set a.v = [a.v, a.v] %}{% endfor %}{{ a.v }}",
        "{% set a = namespace(v='x') %}{% for n in range(99) %}{% set a.v = a.v ~ a.v %}{% endfor %}",
    ],
)
def test_no_expression_can_fill_the_memory(text):
    with pytest.raises(SuiteError, match="past the limit"):
        value_of(text)


@pytest.mark.parametrize(
    "text", ["{{ truth.s.__class__ }}", "{{ '{0.__class__}'.format(1) }}", "{{ 1 | attr('real') }}"]
)
def test_an_expression_reaches_only_data(text):
    with pytest.raises(SuiteError, match="not defined"):
        value_of(text)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *((f"I paid {amount}.", 1824.19) for amount in ("$1,824.19", "1824.190", "1.824,19 €", "1\u202f824,19")),
        *((f"Total: {amount}", 1824.19) for amount in ("**USD1824.19**", "CHF 1'824.19", "(1824.19USD)", "_1824.19_")),
        ("合計は1824.19円です", 1824.19),
        ("₹1,82,419", 182419),
        ("It is 42.", 42),
        ("42.00, as asked", 42),
        ("down -$5.50", -5.5),
        ("at −3", -3),
        ("- 5 left", 5),
        ("about 1.2 million", 1_200_000),
        ("$15k", 15000),
        ("a rise of 12.5%", 0.125),
        ("a rise of 12.5%", 12.5),
        ("only .5", 0.5),
        ("0.3", 0.1 + 0.2),
        ("ids 3, 4 and 5", 4),
        ('{"total":7,"n":2}', 7),
        ("12345678901234567891", "12345678901234567891"),
    ],
)
def test_a_number_as_people_write_it(text, number):
    assert states(text, number)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *((amount, 1824.19) for amount in ("$11824.19", "$21,824.19", "1824.195", "-1824.19", "$-1,824.19")),
        *((amount, 824.19) for amount in ("1,824.19", "11 824.19")),
        *((name, 12) for name in ("#12", "W12", "app-12", "2026-12-01", "12:30", "v1.12", "12.5", "12/3", "the 12th")),
        ("1,824", 1.824),
        ("1,824", 1),
        ("1.2.3", 1.2),
        ("1.2 million", 1.2),
        ("1. First\n2. Second", 2),
        ("12345678901234567891", 12345678901234567890),
    ],
)
def test_a_number_that_does_not_stand_by_itself(text, number):
    assert not states(text, number)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("[10,20,30]", [10, 20, 30]),
        ("[1,824]", [1824]),
        ("Rs.500", [500]),
        (r"\$1{,}824.19", [1824.19]),
        ("On March 5, 2026 and on 7 Apr we sold 9.", [9]),
        ("By May 12.", []),
        ("In March 5 orders came, and for April 1,824.19 is due", [5, 1824.19]),
    ],
)
def test_lists_and_dates_in_words(text, numbers):
    assert list(map(float, numbers_in(text))) == numbers


def test_stating_takes_a_tolerance():
    assert value_of("{{ ['1824.2' is stating(1824.19, tolerance=0.01), '1824.21' is stating(1824.19, 0.01)] }}") == [
        True,
        False,
    ]
