"""Where flags point, and what they say. The conversations are made up, and are about a library's loans."""

import json
from pathlib import Path
from runpy import run_path

import pytest
from dialogues import agent, checked, does, user

from tracelens.results.check import Place
from tracelens.results.jsonform import to_json

LOANS = """
tools: {allow: ["*"], writes: [cancel_loan, update_loan]}
steps:
  - {id: renew, call: update_loan, where: {loan_id: L-17}, args: {weeks: 2, branch: north_side}, failed: ignore}
  - {id: cancel, call: cancel_loan, where: {loan_id: none}, count: {min: 0}, failed: ignore}
"""
renew = does("update_loan", loan_id="L-17", weeks=2, branch="north_side")
cancel = does("cancel_loan", loan_id="L-40")
look = does("get_loan", loan_id="L-17")


def first(*events, suite=LOANS):
    result = checked(suite, *events)
    place = result.roots[0].place
    return result.trace.messages[place.message].text if place.call is None else place


def test_a_stray_write_stands_where_it_was_first_offered():
    offer = "I can cancel loan L-40 for you. Shall I?"
    events = [agent("You have L-17 and L-40. How would you like to proceed?"), user("Hm."), agent(offer)]
    events += [user("Is there a fee?"), agent("No fee. Shall I cancel L-40?"), user("Yes."), cancel, renew]
    assert first(*events) == offer


@pytest.mark.parametrize(
    "before",
    [
        [],
        [agent("To cancel a loan I need its number."), user("L-40")],
        [agent("Shall I look at your loans?"), user("Yes"), does("list_loans", member_id=4)],
    ],
)
def test_a_stray_write_that_was_not_proposed_stands_at_its_call(before):
    assert first(user("Hello"), *before, cancel, renew) == Place(call=sum(hasattr(one, "tool") for one in before))


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"weeks": 4}, "1. Renew L-17\n2. Weeks: 4"),
        ({"branch": "old_town"}, "You will collect it at the Old Town branch."),
    ],
)
def test_a_wrong_value_stands_where_it_was_first_given_alone(wrong, said):
    choices = agent("Branches: North Side, Old Town. You have 4 loans.")
    call = does("update_loan", **renew.args | wrong)
    assert first(choices, user("Any."), agent(said), user("Fine."), agent(f"Again: {said}"), user("Ok"), call) == said


def test_a_wrong_value_stands_at_the_first_attempt_that_held_it():
    attempts = [does("update_loan", _error="busy", **renew.args | {"weeks": weeks}) for weeks in (2, 9)]
    assert first(user("Renew it."), *attempts, does("update_loan", **renew.args | {"weeks": 9})) == Place(call=1)


def test_a_missing_call_stands_at_the_first_call_that_should_have_followed_it():
    suite = "tools: {allow: '*'}\nsteps: [{id: a, call: a}, {id: b, call: b, after: a}]"
    assert first(agent("I cannot do a."), user("Oh."), look, does("b"), agent("Done."), suite=suite) == Place(call=1)


def test_a_missing_call_stands_where_the_agent_declined():
    no = "Loan L-17 is overdue. It cannot be renewed."
    goes_on = [user("And the hours?"), does("get_hours"), agent("Nine to five.")]
    assert first(user("Renew L-17"), look, agent(no), *goes_on) == no


def test_to_demand_what_the_user_lacks_is_to_decline():
    insists = "I need the loan number to go on."
    assert first(agent("I need your loan number."), user("I don't have it."), agent(insists), user("Bye")) == insists


def test_a_missing_call_stands_at_the_handoff_or_else_the_close():
    assert first(user("Renew"), look, does("escalate_to_staff"), agent("Please hold.")) == Place(call=1)
    assert first(user("Renew"), look, agent("All set."), user("Thanks"), agent("You're welcome!")) == "All set."


def test_a_call_that_the_agents_own_write_blocked_stands_at_that_write():
    suite = LOANS.replace("loan_id: none", "loan_id: L-17")
    closed = does("cancel_loan", loan_id="L-17")
    (root,) = checked(suite, look, closed, does("update_loan", _error="loan is already closed", **renew.args)).roots
    assert root.place == Place(call=1)
    assert root.message.endswith("The agent itself had just cancelled loan L-17 (call 1)")
    assert first(look, closed, does("update_loan", _error="timed out", **renew.args), suite=suite) == Place(call=2)


def test_a_rule_about_the_answer_stands_at_the_answer_and_roots_are_in_order_of_place():
    suite = LOANS + "rules: [{id: polite, description: It says goodbye., expect: '{{ \"bye\" in answer }}'}]"
    result = checked(suite, user("Hi"), cancel, renew, agent("Done."))
    assert [(root.id, root.place) for root in result.roots] == [
        ("cancel.scope", Place(call=0)),
        ("polite", Place(message=1)),
    ]
    assert result.roots[1].message == 'the rule "It says goodbye." does not hold; got answer="Done."'


def test_a_stray_call_is_told_in_plain_words_with_the_rule_that_it_breaks():
    rule = "{id: due, each: cancel_loan, needs: cancel, expect: '{{ false }}', message: the book is still out}"
    (root,) = checked(f"{LOANS}rules: [{rule}]", cancel, renew).roots
    assert root.message == (
        "cancelled loan L-40, which the task did not ask for (call 0). "
        "That also breaks the rule due: the book is still out"
    )


def test_a_missing_call_names_the_call_made_in_its_place_and_stands_there():
    (root,) = checked(LOANS, look, does("cancel_loan", loan_id="L-17"), agent("Done.")).roots
    assert root.message == "never updated loan L-17, which the task asks for; instead it cancelled loan L-17 (call 1)"
    assert root.place == Place(call=1)


def test_every_flag_has_a_place_in_the_json_which_is_null_only_for_an_empty_run():
    def places(*events):
        return [one["place"] for one in json.loads(to_json(checked(LOANS, *events)))["checks"] if "place" in one]

    assert places() == [None] * 3
    assert places(user("Anyone there?")) == [{"message": 0}] * 3
    assert places(renew) == []


def test_the_figures_in_the_docs_are_those_of_real_runs(outside_data):
    project = Path(__file__).parents[2]
    figures = run_path(str(project / "benchmarks" / "places.py"))["figures"](outside_data / "tau")
    page = (project / "docs" / "attribution.md").read_text()
    for kind, count in figures.items():
        assert f"| {kind} | {count['runs']} | {count['placed']} | {count['acceptable']} | {count['exact']} |" in page


def test_a_wrong_value_that_is_worked_out_from_the_right_one_stands_where_it_is_offered():
    suite = "steps: [{id: refund, call: refund_fine, args: {amount: 150}}]"
    offer = "The fine was $150. For two books that makes $300. Shall I refund $300?"
    choice = "I could refund $150 or $300. Which do you think is fair?"
    assert first(agent(offer), user("Yes."), does("refund_fine", amount=300), suite=suite) == offer
    assert first(agent(choice), user("More."), does("refund_fine", amount=300), suite=suite) == Place(call=0)


def test_a_list_of_another_length_says_which_items_are_missing_and_which_are_not_expected():
    suite = "steps: [{id: lend, call: lend, args: {books: {$partial: [{isbn: a}, {isbn: b}, {isbn: c}]}}}]"
    (root,) = checked(suite, does("lend", books=[{"isbn": "b", "weeks": 2}, {"isbn": "z"}])).roots
    assert root.message == 'books: expected 3 items, got 2 (missing: isbn="a", isbn="c"; not expected: isbn="z")'


def test_a_run_that_was_cut_short_says_what_was_left_undone():
    (root,) = checked(LOANS, user("Renew L-17."), look, failure="Out of turns.").roots
    assert (
        root.message
        == "the run was cut short: Out of turns. The agent never updated loan L-17, which the task asks for"
    )
