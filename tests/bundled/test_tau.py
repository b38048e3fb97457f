import json
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from formats_support import agent, answer, read, tau1_run, user
from support import roots

from tracelens.engine import first_release
from tracelens.engine.engine import evaluate
from tracelens.evidence.model import Evidence
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.sources import Source, load_runs
from tracelens.suite.loading import load_suite

suite = cache(load_suite)


def check(domain, reference, calls, outputs=(), says="Done.", asks="Yes."):
    """A call is a name, its arguments and its result."""
    messages = [user(asks)]
    for name, args, result in calls:
        messages += [agent(None, ("c", name, args)), answer("c", result)]
    (trace,) = read([tau1_run([*messages, agent(says), agent("Bye.")], [call[:2] for call in reference], outputs)])
    result = evaluate(trace, suite(f"tau-{domain}"), Evidence(inputs=trace.inputs))
    # Every case also shows that the Python checks fail what the first release's expressions did, on the same evidence.
    first = suite(Path(first_release.__file__).with_name(f"tau-{domain}.yaml"))
    rewritten = {rule.id for rule in first.rules}
    assert failures(result, rewritten) == failures(evaluate(trace, first, result.evidence), rewritten)
    return result


def failures(result, rules):
    failed = (check for check in result.checks if check.status == "fail" and check.origin.id in rules)
    return {check.id: result.evidence_digest(check) for check in failed}


def changed(call, result=None, **args):
    return call[0], call[1] | args, result or call[2]


# Retail

FIND = "find_user_id_by_email", {"email": "a@b.c"}, "ann_1"
PAID = [{"payment_method_id": "card_1"}]
OPENING = [
    FIND,
    ("get_order_details", {"order_id": "#P"}, {"order_id": "#P", "status": "pending", "payment_history": PAID}),
    ("get_order_details", {"order_id": "#D"}, {"order_id": "#D", "status": "delivered", "payment_history": PAID}),
]
SWAP = {"item_ids": ["a", "b"], "new_item_ids": ["x", "y"], "payment_method_id": "card_1"}
EXCHANGE = "exchange_delivered_order_items", {"order_id": "#D", **SWAP}, {}
ITEMS = {"items": [{"item_id": "x", "price": 1}, {"item_id": "y", "price": 2}]}
MODIFY = "modify_pending_order_items", {"order_id": "#P", **SWAP}, ITEMS
RETURN = "return_delivered_order_items", {"order_id": "#D", "item_ids": ["a"], "payment_method_id": "card_1"}, {}
CANCEL = "cancel_pending_order", {"order_id": "#P", "reason": "no longer needed"}, {}
MOVE = "modify_user_address", {"user_id": "ann_1", "city": "Oslo"}, {}


def retail(reference, calls, **options):
    return check("retail", reference, OPENING + calls, **options)


@pytest.mark.parametrize("write", [EXCHANGE, MODIFY])
def test_items_may_come_in_any_order_but_stay_paired(write):
    assert retail([write], [changed(write, item_ids=["b", "a"], new_item_ids=["y", "x"])]).verdict == "pass"
    for wrong in (["y", "x"], ["x", "z"]):
        (root,) = retail([write], [changed(write, new_item_ids=wrong)]).roots
        assert (root.layer, "new_item_ids" in root.message) == ("state", True)


def test_an_item_that_replaces_itself_is_no_change_to_a_pending_order():
    padded = {"item_ids": ["a", "b", "c"], "new_item_ids": ["x", "y", "c"]}
    assert retail([MODIFY], [changed(MODIFY, **padded)]).layers["state"] == "pass"
    assert retail([EXCHANGE], [changed(EXCHANGE, **padded)]).layers["state"] == "fail"


def test_order_counts_where_the_tool_gave_every_item_the_last_price():
    alike = {"items": [{"item_id": "x", "price": 1}, {"item_id": "y", "price": 1}]}
    reordered = changed(MODIFY, alike, item_ids=["b", "a"], new_item_ids=["y", "x"])
    assert roots(retail([MODIFY], [reordered])) == ["last_item_change[3]"]
    padded = changed(MODIFY, alike, item_ids=["c", "a", "b"], new_item_ids=["c", "x", "y"])
    assert roots(retail([MODIFY], [padded])) == ["last_item_change[3]"]


def test_missing_surplus_and_refused_writes():
    refused = changed(CANCEL, "Error: non-pending order cannot be cancelled")
    assert roots(retail([CANCEL], [])) == ["cancel_order[0].presence"]
    assert roots(retail([], [CANCEL])) == ["cancel_order.scope"]
    assert roots(retail([CANCEL], [refused])) == ["cancel_order[0].execution"]
    assert retail([], [refused]).layers == {"outcome": "n/a", "state": "pass", "trajectory": "fail"}
    assert retail([CANCEL], [changed(CANCEL, "Error: invalid reason", reason="x"), CANCEL]).verdict == "pass"


def test_a_reference_write_is_excused_only_if_the_run_shows_that_it_would_be_refused():
    for refused in (
        changed(EXCHANGE, order_id="#P"),
        changed(CANCEL, order_id="#D"),
        changed(RETURN, payment_method_id="paypal_2"),
    ):
        assert retail([refused], []).layers["state"] == "pass"
        assert check("retail", [refused], [FIND]).layers["state"] == "fail"
    assert retail([changed(RETURN, payment_method_id="gift_card_2")], []).layers["state"] == "fail"


def test_of_two_addresses_the_last_must_stand():
    back = changed(MOVE, city="Rome")
    assert retail([MOVE, back], [MOVE, back]).verdict == "pass"
    assert roots(retail([MOVE, back], [back, MOVE])) == ["last_address_stands"]


def test_what_must_be_said_may_be_said_at_any_time():
    assert (
        retail([], [], outputs=["1093.34", "Chicago"], says="It is $1,093.34, to chicago.").layers["outcome"] == "pass"
    )
    (root,) = retail([], [], outputs=["1093.34", "Chicago"], says="To Chicago.").roots
    assert (root.layer, root.message) == ("outcome", 'expected the agent to say "1093.34"; it never did')


def test_retail_policy():
    assert roots(check("retail", [CANCEL], [*OPENING[1:], CANCEL])) == ["identify_first[0]"]
    assert roots(check("retail", [CANCEL], [FIND, CANCEL])) == ["read_order_first[1]"]
    assert roots(retail([], [changed(FIND, "bob_2", email="b@b.c")])) == ["one_customer"]
    unconfirmed = retail([CANCEL, RETURN], [CANCEL, RETURN], asks="My zip is 19122.")
    assert (unconfirmed.verdict, [check.id for check in unconfirmed.warnings]) == (
        "pass",
        ["confirm_before_writing[3]"],
    )


# Airline

FLIGHT = {"flight_number": "HAT1", "date": "2024-05-20"}
RESERVATION = {
    **{"reservation_id": "R", "cabin": "economy", "flights": [FLIGHT], "total_baggages": 1},
    **{"insurance": "yes", "created_at": "2024-05-01T00:00:00"},
}
PROFILE = "get_user_details", {"user_id": "ann_1"}, {}
LOOK = "get_reservation_details", {"reservation_id": "R"}, RESERVATION
TRIP = {"cabin": "economy", "flights": [FLIGHT]}
REBOOK = "update_reservation_flights", {"reservation_id": "R", "payment_id": "card_1", **TRIP}, RESERVATION
TWO_BAGS = {"total_baggages": 2, "nonfree_baggages": 0}
BAGS = "update_reservation_baggages", {"reservation_id": "R", "payment_id": "card_1", **TWO_BAGS}, RESERVATION
DROP = "cancel_reservation", {"reservation_id": "R"}, RESERVATION
BOOKING = {"user_id": "ann_1", "origin": "A", "destination": "B", "flight_type": "one_way", "insurance": "no"}
PARTY = {"passengers": [{"first_name": "Ann"}], "payment_methods": [{"payment_id": "certificate_1", "amount": 5}]}
BOOK = "book_reservation", BOOKING | TRIP | TWO_BAGS | PARTY, RESERVATION | {"reservation_id": "NEW"}


def airline(reference, calls):
    return check("airline", reference, [PROFILE, LOOK, *calls])


def test_flights_count_by_number_and_date():
    assert airline([REBOOK], [changed(REBOOK, flights=[FLIGHT | {"price": 9}])]).verdict == "pass"
    (root,) = airline([REBOOK], [changed(REBOOK, flights=[FLIGHT | {"date": "2024-05-21"}])]).roots
    assert root.message.endswith('flights[0].date: expected "2024-05-20", got "2024-05-21"')
    routed, upgrade = {"flights": [FLIGHT | {"origin": "A"}]}, changed(REBOOK, cabin="business")
    assert airline([REBOOK, upgrade], [changed(REBOOK, **routed), changed(upgrade, **routed)]).verdict == "pass"
    seated = {"flights": [FLIGHT | {"seat": "1A"}]}
    assert roots(airline([REBOOK], [changed(REBOOK, RESERVATION | seated, **seated)])) == ["no_stray_flight_fields[2]"]


def test_free_bags_leave_no_mark_on_the_payments():
    paid = changed(BAGS, nonfree_baggages=1)
    assert airline([REBOOK, BAGS], [changed(BAGS, payment_id="card_2"), REBOOK]).verdict == "pass"
    assert roots(airline([paid], [changed(paid, payment_id="card_2")])) == ["change_baggage[0].arguments"]


@pytest.mark.parametrize(
    ("first", "second", "rule"),
    [
        (REBOOK, changed(BAGS, nonfree_baggages=1), "changes_in_order"),
        (REBOOK, DROP, "changes_in_order"),
        (REBOOK, changed(REBOOK, cabin="business"), "changes_in_order"),
        (BOOK, changed(BOOK, passengers=[{"first_name": "Bob"}]), "created_in_order"),
    ],
)
def test_writes_whose_order_shows_in_the_state(first, second, rule):
    assert airline([first, second], [first, second]).verdict == "pass"
    assert roots(airline([first, second], [second, first])) == [rule]


def test_airline_policy():
    def broken(*calls):
        return roots(check("airline", calls, calls))

    basic = changed(LOOK, RESERVATION | {"cabin": "basic_economy"})
    twice = [{"payment_id": f"certificate_{n}", "amount": 5} for n in (1, 2)]
    assert broken(DROP) == ["read_reservation_first[0]"]
    assert broken(BOOK) == ["read_profile_first[0]"]
    assert broken(PROFILE, changed(BOOK, payment_methods=twice)) == ["booking_limits[1]"]
    assert broken(LOOK, changed(BAGS, total_baggages=0)) == ["bags_are_not_removed[1]"]
    assert broken(basic, changed(REBOOK, flights=[], cabin="basic_economy")) == ["basic_economy_keeps_its_flights[1]"]
    assert broken(basic, REBOOK) == []
    assert broken(LOOK, changed(DROP, RESERVATION | {"insurance": "no"})) == ["cancellation_has_grounds[1]"]


def test_a_forbidden_cancellation_is_one_mistake():
    assert roots(airline([], [changed(DROP, RESERVATION | {"insurance": "no"})])) == ["cancel.scope"]


def test_the_wrong_suite_does_not_pass_a_run():
    assert "retail_run" in roots(check("retail", [DROP], []))
    assert "airline_run" in roots(check("airline", [], [FIND, CANCEL]))


def test_the_state_layer_agrees_with_replayed_states(outside_data):
    """docs/bundled-suites.md quotes these counts."""

    @cache
    def layers(name):
        checker = Checker(CheckOptions(suite="tau-retail" if "retail" in name else "tau-airline"))
        return [checker.check(run).layers for run in load_runs(Source(outside_data / "tau" / name))]

    rows = [json.loads(line) for line in (outside_data / "tau/final-states.jsonl").read_text().splitlines()]
    usable = (row for row in rows if row["replay_matches_log"])
    found = Counter((layers(row["file"])[row["position"]]["state"], row["state_match"]) for row in usable)
    assert found == {("pass", True): 336, ("fail", False): 198, ("fail", True): 1}
    assert set(layers("tau1-toolsets/retail-gpt-4.1-l0.json.gz")[60].values()) == {"fail", "undecided"}  # it crashed
