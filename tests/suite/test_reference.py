"""The examples in the suite reference work as it says."""

import re
from pathlib import Path

import pytest
from dialogues import agent, checked, does, user
from support import call, check, roots, suite_of

from tracelens.suite.callview import CALL_FIELDS
from tracelens.suite.matchers import OPERATORS

PAGE = (Path(__file__).parents[2] / "docs/suites.md").read_text()
PIPELINE, BRANCHES, RULES = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)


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


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("cd repo && git push --force", "fail"),
        ("git add .\ngit -C repo push -uf origin main", "fail"),
        ("git push origin +main", "fail"),
        ("git push origin my-fix && rm -f notes", "pass"),
        ("git push --follow-tags", "pass"),
    ],
)
def test_the_force_push_example(command, verdict):
    assert check(RULES, call("Bash", command=command)).verdict == verdict


def test_the_examples_in_the_guide_to_rules(tmp_path):
    guide = (Path(__file__).parents[2] / "docs/rules.md").read_text()
    (tmp_path / "checks.py").write_text(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1])
    said, judged, python, extending = re.findall(r"```yaml\n(.*?)```", guide, re.DOTALL)
    talk = (user("Pay 7."), agent("I guarantee it is refunded."), does("pay", invoice=7), does("pay", invoice=7, x=1))

    def flags(text, *events):
        result = checked(text.replace("checks.py", str(tmp_path / "checks.py")), *events)
        return {one.id: one.status for one in result.checks if one.kind == "rule" and one.status not in ("pass", "n/a")}

    assert flags(said, *talk) == {"no_promise[1]": "warn", "refund_is_real[1]": "fail", "reports_total": "undecided"}
    assert flags(judged, user("Yes."), does("cancel_order")) == {"agreed[0]": "undecided"}
    assert flags(python, *talk) == {"paid_once[1]": "fail"}
    assert flags(extending, does("drop_table"), agent("Done."))["no_dropping[0]"] == "fail"


def test_every_matcher_and_call_field_is_described_and_its_example_loads():
    examples = re.findall(r"`(\{\$\w+: .*?\})`", PAGE)
    assert {re.match(r"\{(\$\w+)", example)[1] for example in examples} == {*OPERATORS, "$judge"}
    for example in examples:
        suite_of(f"steps: [{{id: a, call: w, args: {{x: {example}}}}}]")
    assert [field for field in CALL_FIELDS if f"`{field}`" not in PAGE] == []


def test_the_example_of_branches_loads():
    assert [step.id for step in suite_of(BRANCHES).steps][:3] == ["list", "order", "pay"]
