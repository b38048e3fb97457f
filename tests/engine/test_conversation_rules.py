"""Rules about what was said, about the run's totals, and those left to a judge."""

import pytest
from dialogues import agent, checked, does, user
from msgspec.structs import replace
from support import call, check, suite_of

from tracelens.engine.engine import evaluate
from tracelens.errors import SuiteError
from tracelens.evidence.model import Evidence
from tracelens.results.check import Place
from tracelens.results.judging import Answer, Question
from tracelens.trace.model import Gap, Usage

TALK = (user("Refund me."), agent("It is refunded."), does("refund"), agent("It is refunded, I said."))
AGREED = {"id": "r", "each": "cancel", "judge": {"criterion": "the customer agreed", "about": "{{ [call.args.id] }}"}}


def suite(**rule):
    return {"tools": {"allow": "*"}, "rules": [{"id": "r", **rule}]}


def statuses(result):
    return {one.id: one.status for one in result.checks if one.origin.id == "r"}


def test_a_message_sees_the_calls_before_it():
    rule = suite(each_message="agent", when="{{ 'refunded' in message.text }}", expect="{{ message.calls }}")
    result = checked(rule, *TALK)
    assert statuses(result) == {"r[1]": "fail", "r[2]": "pass"}
    assert result.roots[0].place == Place(message=1)


def test_a_forbidden_message_is_quoted_and_is_the_evidence():
    rule = suite(each_message="user", never=True)
    results = [checked(rule, user(text)) for text in ("Hello.", "Goodbye.")]
    assert results[0].roots[0].message == 'the user said "Hello.", which the rule forbids'
    assert len({result.evidence_digest(result.roots[0]) for result in results}) == 2


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ("answer is stating(2 + 3)", 'expected the answer to state the number 5; got answer="Sure, 15."'),
        ("answer is not matching('Sure')", 'expected the answer not to match the pattern "Sure"; got'),
    ],
)
def test_a_test_of_a_text_fails_in_plain_words(expect, message):
    assert checked(suite(expect="{{ " + expect + " }}"), agent("Sure, 15.")).roots[0].message.startswith(message)


def test_what_the_log_does_not_show_was_not_checked():
    rule = suite(each_message="agent", expect="{{ message.text }}")
    assert checked(rule, does("refund")).verdict == "undecided"
    assert checked(rule, *TALK, gaps=[Gap("cut", 9, at_end=True)]).verdict == "undecided"


@pytest.mark.parametrize(
    ("expect", "answer", "status"),
    [
        ("answer_data.total == 5", '{"total": 5}', "pass"),
        ("answer_data.total == 5", 'Here:\n```json\n{"total": 6}\n```', "fail"),
        ("answer_data.total == 5", "Five.", "undecided"),
        ("answer_data is mapping", "Five.", "fail"),
        pytest.param("answer_data is exactly([1])", "[" * 900 + "]" * 900, "fail", id="nested too deeply"),
        ("labels.model == 'small' and duration < 10 and usage.total_tokens == 7", "", "pass"),
        ("labels.variant == 'full'", "", "undecided"),
        ("usage.cost_usd < 1", "", "undecided"),
        ("messages | map(attribute='role') == ['user', 'agent']", "Hi.", "pass"),
    ],
)
def test_the_names_for_the_whole_run(expect, answer, status):
    trace = checked("name: x", user("Go."), agent(answer), labels={"model": "small"}, duration=3.0).trace
    rule = suite_of(suite(expect="{{ " + expect + " }}"))
    assert evaluate(replace(trace, usage=Usage(3, 4)), rule, Evidence()).verdict == status


def test_a_let_may_have_the_name_of_one_of_those():
    assert checked({"let": {"usage": {"cpu": 1}}, **suite(expect="{{ usage.cpu == 1 }}")}, *TALK).verdict == "pass"


@pytest.mark.parametrize(
    ("verdict", "status"), [("equivalent", "pass"), ("different", "fail"), ("unsure", "undecided")]
)
def test_the_judge_sees_only_the_criterion_and_about(verdict, status):
    asked = []

    def judge(questions):
        asked.extend(questions)
        return [Answer(verdict, "its reason", "a stand-in") for _ in questions]

    judged = check({"rules": [AGREED]}, call("cancel", id=4, card="secret"), judge=judge).by_id["r[0]"]
    assert asked == [Question("the customer agreed", None, [4], is_rule=True)]
    assert (judged.status, len(judged.rulings)) == (status, 1)
    assert "its reason" in judged.message


def test_without_a_judge_it_is_undecided_and_what_already_failed_is_not_asked():
    assert "pass --judge MODEL" in check({"rules": [AGREED]}, call("cancel", id=4)).by_id["r[0]"].message
    rule = {**AGREED, "preceded_by": {"call": "get"}}
    assert check({"rules": [rule]}, call("cancel", id=4), judge=pytest.fail).verdict == "fail"


def test_a_judged_message_fails_at_that_message():
    rule = suite(each_message="agent", judge={"criterion": "it is polite", "about": "{{ message.text }}"})
    result = check(rule, answer="No.", judge=lambda asked: [Answer("different", "curt", "a stand-in")])
    assert result.roots[0].place == Place(message=0)
    assert result.roots[0].message.startswith("expected that it is polite, for the agent's message 0; judged not to")


def test_about_must_be_data():
    with pytest.raises(SuiteError, match="about must give data"):
        check(suite(each="cancel", judge={"criterion": "fine", "about": "{{ call }}"}), call("cancel"))


def test_a_selection_from_a_growing_list_of_calls_is_right_for_every_message():
    events = [event for n in range(60) for event in (does("pay" if n % 3 else "look", n=n), agent(str(n - n // 3)))]
    paid = "message.calls | selectattr('tool', 'eq', 'pay') | reject('none')"
    for counted in (paid, f"({paid})[::-1] | selectattr('status', 'eq', 'ok')"):
        rule = suite(each_message="agent", expect=f"{{{{ {counted} | length == message.text | int }}}}")
        assert list(statuses(checked(rule, *events)).values()) == ["pass"] * 60


def test_a_selection_that_depends_on_the_call_is_made_afresh():
    rule = suite(each="pay", expect="{{ calls | selectattr('args.n', 'eq', call.args.n) | length == 1 }}")
    result = checked(rule, *(does("pay", n=n) for n in [*range(30), 7]))
    assert [name for name, status in statuses(result).items() if status == "fail"] == ["r[7]", "r[30]"]
