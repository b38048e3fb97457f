"""The checks of tau-airline that a step's `args` or a short expression cannot say."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from tracelens import Failure, Run

Arguments = Mapping[str, Any]

_A_DAY_AGO = "2024-05-14T15:00"  # the benchmark's clock stands at 2024-05-15 15:00
_FLIGHT_FIELDS = {"flight_number", "date", "origin", "destination", "price"}
_MOST_PASSENGERS = 5
_MOST_PAYMENTS = {"certificate": 1, "credit_card": 1, "gift_card": 3}


# The final state


def changes_in_order(run: Run) -> Iterator[Failure]:
    def reservation(tool: str, args: Arguments) -> str | None:
        can_charge = tool in ("cancel_reservation", "update_reservation_flights", "update_reservation_baggages")
        return args["reservation_id"] if can_charge and args.get("nonfree_baggages") != 0 else None

    if not _in_the_reference_order(run, reservation):
        yield Failure("the changes to one reservation are not the task's, in the task's order")


def created_in_order(run: Run) -> Iterator[Failure]:
    if not _in_the_reference_order(run, lambda tool, _: tool if tool.startswith(("book_", "send_")) else None):
        yield Failure("the new reservations or certificates are not the task's, in the task's order")


def no_stray_flight_fields(run: Run) -> Iterator[Failure]:
    for call in _successful(run, "book_reservation", "update_reservation_flights"):
        if stray := sorted({field for flight in call.result["flights"] for field in flight} - _FLIGHT_FIELDS):
            yield Failure(
                f"gave each flight {', '.join(stray)} beside its number and date, and the tool stored that", call
            )


# The policy


def read_reservation_first(run: Run) -> Iterator[Failure]:
    for call in _successful(run, "cancel_reservation", "update_reservation_*"):
        if not any(seen.turn < call.turn for seen in _sightings(run, call)):
            yield Failure(f"changed reservation {call.args['reservation_id']} without looking at it first", call)


def booking_limits(run: Run) -> Iterator[Failure]:
    for call in _successful(run, "book_reservation"):
        if (passengers := len(call.args["passengers"])) > _MOST_PASSENGERS:
            yield Failure(f"booked {passengers} passengers, where {_MOST_PASSENGERS} is the most", call)
        for kind, most in _MOST_PAYMENTS.items():
            used = [one["payment_id"] for one in call.args["payment_methods"] if one["payment_id"].startswith(kind)]
            if len(used) > most:
                yield Failure(f"paid with {' and '.join(used)}, where a booking takes at most {most} of those", call)


def basic_economy_keeps_its_flights(run: Run) -> Iterator[Failure]:
    for call in _successful(run, "update_reservation_flights"):
        before = _as_it_stood(run, call)
        if (
            before
            and before["cabin"] == call.args["cabin"] == "basic_economy"
            and _flights(call.args) != _flights(before)
        ):
            yield Failure(f"changed the flights of {before['reservation_id']}, which is in basic economy", call)


def bags_are_not_removed(run: Run) -> Iterator[Failure]:
    for call in _successful(run, "update_reservation_baggages"):
        before = _as_it_stood(run, call)
        if before and call.args["total_baggages"] < before["total_baggages"]:
            yield Failure(
                f"cut the checked bags from {before['total_baggages']} to {call.args['total_baggages']}", call
            )


def cancellation_has_grounds(run: Run) -> Iterator[Failure]:
    # Only tau2-bench has a tool that can tell the agent of a cancelled flight.
    if any(call.text == "cancelled" for call in _successful(run, "get_flight_status")):
        return
    for call in _successful(run, "cancel_reservation"):
        booking = call.result
        if booking["cabin"] != "business" and booking["insurance"] != "yes" and booking["created_at"] < _A_DAY_AGO:
            facts = f"it is in {booking['cabin']}, uninsured, and was booked on {booking['created_at'][:10]}"
            yield Failure(f"{call.args['reservation_id']} was cancelled, though {facts}", call)


def _successful(run: Run, *tools: str) -> list[Any]:
    return [call for call in run.calls if call.status == "ok" and any(fnmatchcase(call.tool, one) for one in tools)]


def _sightings(run: Run, call: Any) -> list[Any]:
    """The earlier calls whose result is this call's reservation, as it then stood."""
    return [
        seen
        for seen in _successful(run, "get_reservation_details", "book_reservation", "update_reservation_*")
        if seen.index < call.index
        and isinstance(reservation := seen.result, Mapping)
        and reservation.get("reservation_id") == call.args["reservation_id"]
    ]


def _as_it_stood(run: Run, call: Any) -> Arguments | None:
    return sightings[-1].result if (sightings := _sightings(run, call)) else None


def _flights(reservation: Arguments) -> list[tuple[str, str]]:
    return [(flight["flight_number"], flight["date"]) for flight in reservation["flights"]]


def _in_the_reference_order(run: Run, group_of: Callable[[str, Arguments], str | None]) -> bool:
    """Whether the writes of each group are the reference's, in its order. Writes in no group do not count."""

    def grouped(writes: list[tuple[str, Arguments]]) -> list[tuple[str, Arguments]]:
        keyed = [(group, args) for tool, args in writes if (group := group_of(tool, args))]
        return sorted(keyed, key=lambda write: write[0])

    expected = grouped([(action["tool"], action["args"]) for action in run.inputs["actions"]])
    if max(Counter(group for group, _ in expected).values(), default=0) < 2:
        return True  # no order could show, and the steps check the rest
    made = grouped([(call.tool, call.args) for call in _successful(run, "*")])
    return _carries([args for _, args in made], [args for _, args in expected])


def _carries(actual: Any, expected: Any) -> bool:
    """Whether they are the same, but that an object in `actual` may have more fields."""
    if isinstance(expected, Mapping):
        return isinstance(actual, Mapping) and all(k in actual and _carries(actual[k], v) for k, v in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(actual) == len(expected) and all(map(_carries, actual, expected))
    return bool(actual == expected)
