import pytest
from support import call, check

from tracelens.errors import SuiteError

TRUTH = {"kind": "sale", "limits": {"daily": 5}, "q1": 1}


def verdict(**rule):
    suite = {"tools": {"allow": "*"}, "rules": [{"id": "r", "each": "refund", **rule}]}
    return check(suite, call("pay"), truth=TRUTH).verdict


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"expect": "{{ call.args.n < truth.limits['dayly'] }}"}, "truth.limits.dayly is not defined; did you mean"),
        ({"expect": "{{ call.args.n < truth.ceiling }}"}, "truth.ceiling is not defined"),
        ({"expect": "{{ true or truth.knd.lower() }}"}, "did you mean 'kind'"),
        ({"never": True, "message": "over {{ truth.limit }}"}, "did you mean 'limits'"),
        ({"when": "{{ truth.kind == 'refund' }}", "expect": "{{ truth.limts }}"}, "did you mean 'limits'"),
    ],
)
def test_a_misspelt_truth_is_an_error_though_no_call_reaches_it(rule, cause):
    with pytest.raises(SuiteError, match=cause):
        verdict(**rule)


@pytest.mark.parametrize(
    "rule",
    [
        {"when": "{{ truth.kind == 'refund' }}", "expect": "{{ call.args.n == truth.refund.amount + truth.q2 }}"},
        {"when": "{{ truth.limit is defined }}", "expect": "{{ call.args.n < truth.limit.daily }}"},
        {"when": "{{ 'limit' in truth }}", "expect": "{{ call.args.n < truth.limit }}"},
        {"expect": "{{ call.args.n < truth.limit | default(5) + truth.limits.values() | sum }}"},
    ],
)
def test_a_field_that_only_some_tasks_have_is_no_typo(rule):
    assert verdict(**rule) == "pass"
