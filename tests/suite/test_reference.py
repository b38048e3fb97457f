"""The examples in the suite reference work as it says."""

import re
from pathlib import Path

from support import call, check, roots, suite_of

from tracelens.suite.callview import CALL_FIELDS
from tracelens.suite.matchers import OPERATORS

PAGE = (Path(__file__).parents[2] / "docs/suites.md").read_text()
PIPELINE, RULES = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)


def test_the_first_example_passes_a_good_run():
    usage = [{"app": "a", "cpu": 0.5}]
    evaluation = check(
        PIPELINE,
        call("list_applications"),
        call("get_utilization", app="a", start="2026-11-01", end="2026-12-01"),
        call("write_rows", table="staging", rows=usage),
        call("run_query", sql="SELECT * FROM staging;"),
        call("write_rows", table="app_revenue"),
        answer="In all, $5.",
        inputs={"start": "2026-11-01", "end": "2026-12-01", "total": 5},
        truth={"apps": [{"id": "a"}], "usage": usage, "total_text": "$5", "revenue": []},
    )
    assert [one.id for one in evaluation.checks if one.status != "pass"] == ["revenue_by_app"]


def test_the_rules_example_catches_what_it_describes():
    evaluation = check(RULES, call("cancel_order", order_id=4), call("Bash", command="git push --force"))
    assert roots(evaluation) == ["read_before_cancel[0]", "confirmed[0]", "no_force_push[1]"]


def test_every_matcher_and_call_field_is_described_and_its_example_loads():
    examples = re.findall(r"`(\{\$\w+: .*?\})`", PAGE)
    assert {re.match(r"\{(\$\w+)", example)[1] for example in examples} == {*OPERATORS, "$judge"}
    for example in examples:
        suite_of(f"steps: [{{id: a, call: w, args: {{x: {example}}}}}]")
    assert [field for field in CALL_FIELDS if f"`{field}`" not in PAGE] == []
