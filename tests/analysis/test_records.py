"""What an id stands for, and where a value came from."""

import pytest

from tracelens.analysis.mentions import mention_of
from tracelens.analysis.provenance import first_appearance, values_in
from tracelens.analysis.records import ids_in, record_of
from tracelens.trace.model import Call, Message, Trace, Usage


def run_with(*results, said=""):
    calls = [Call(index=n, tool="t", data=one, issued=2 * n + 1, returned=2 * n + 2) for n, one in enumerate(results)]
    return Trace(run="r", key="k", format="f", usage=Usage(), calls=calls, messages=[Message(role="user", text=said)])


def test_an_id_is_explained_by_its_own_record_and_not_by_one_that_only_mentions_it():
    trace = run_with(
        {"userId": "u-17", "tickets": ["T-204"]},
        {"id": 9, "ticket_id": "T-204", "text": "a comment"},
        {"data": [{"id": "T-2040", "title": "Other"}, {"id": "T-204", "title": "Printer jams", "open": False}]},
    )
    assert record_of(trace.calls, "T-204")[1:] == (trace.calls[2], "Printer jams", ["not open"])
    assert record_of(trace.calls, "T-20") is None


def test_a_numeric_id_has_a_record_and_an_amount_has_none():
    trace = run_with({"id": 48213, "name": "Ada", "balance": 1500})
    assert record_of(trace.calls, "48213").name == "Ada"
    assert record_of(trace.calls, "1500") is None


def test_the_values_that_a_message_names():
    assert ids_in('expected "#W12" → gift_card_7, got 12.50 or ABC123.') == ["#W12", "gift_card_7", "ABC123"]
    assert values_in('the agent\'s total: "basic economy", 12.5 and #W12') == ["basic economy", 12.5, "#W12"]


@pytest.mark.parametrize("value", [2, "2"])
@pytest.mark.parametrize(
    ("said", "found"),
    [
        ("Two things:\n1. Change the seat\n2. Add a bag", False),
        ("Two things: 1) Change the seat. 2) Add a bag", False),
        ("**1.** seat\n**2.** bag", False),
        ("1. Add 2 bags", True),
        ("How many? Make it 2. Thanks.", True),
        ("2.", True),
    ],
)
def test_a_list_marker_is_no_source_of_a_value(value, said, found):
    assert bool(first_appearance(run_with(said=said), value)) == found


def test_a_card_is_explained_by_the_wallet_and_not_by_a_payment_made_with_it():
    stay = {"stay_id": "S-100", "payments": [{"card_id": "card_7", "amount": 498}]}
    assert record_of(run_with(stay, {"cards": {"card_7": {"brand": "visa"}}}).calls, "card_7").facts == ["brand visa"]
    assert record_of(run_with(stay).calls, "card_7").facts == ["amount 498"]


def test_a_record_lists_its_nameless_parts_by_id_and_date():
    nights = [{"room_number": "12A", "from": "2026-03-01T15:00", "rate": 90}, {"room_number": "14"}]
    found = record_of(run_with({"stay_id": "S-100", "nights": nights}).calls, "S-100")
    assert found.facts == ["nights: 12A 2026-03-01"]
    guests = [{"given_name": "Ada", "family_name": "King", "born": "1815-12-10"}]
    assert record_of(run_with({"stay_id": "S-100", "guests": guests}).calls, "S-100").facts == ["guests: Ada King"]


def test_a_number_in_an_inner_object_keeps_its_name():
    room = {"id": "R-101", "options": {"view": "sea"}, "prices": {"weekend": 120}}
    assert record_of(run_with(room).calls, "R-101").facts == ["sea", "prices.weekend 120"]


@pytest.mark.parametrize(
    ("wrong", "right", "said", "quoted"),
    [
        (
            "R-101",
            "R-202",
            "A room, please. One by the garden would be nice! Thanks.",
            "One by the garden would be nice!",
        ),
        ("R-101", "R-202", "Garden or sea, I do not mind.", None),
        ("R-101", "R-202", "A room, please.", None),
        ("R-101", "R-999", "I'll take R-101.", "I'll take R-101."),
        ("half_board", "full_board", "Half board will do.", "Half board will do."),
        ("Ada", "Grace", "My login is ada_1815.", None),
    ],
)
def test_what_the_user_said_of_a_wrong_value(wrong, right, said, quoted):
    rooms = [{"id": "R-101", "name": "Room", "view": "garden"}, {"id": "R-202", "name": "Room", "view": "sea"}]
    trace = run_with(rooms, "booked", said=said)
    found = mention_of(trace, [wrong], [right], trace.calls[1])
    assert (found and found.sentence) == quoted
