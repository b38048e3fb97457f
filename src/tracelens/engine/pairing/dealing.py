"""Shares a pool's calls among its copies. Any of the calls would satisfy any of the copies, so time decides."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from math import inf
from typing import NamedTuple

from tracelens.trace.model import Call


class Demand(NamedTuple):
    """How many calls a copy needs, and how many it can take."""

    need: int
    """Calls to reach its count's minimum."""
    room: float
    """Calls to reach its count's maximum."""
    closes: float
    """When the steps that follow it began."""


def deal(demands: list[Demand], calls: list[Call]) -> Iterator[list[Call]]:
    """Earlier calls go to earlier copies. A shortfall or a surplus goes to the copy in whose time it fell."""
    later_needs = _sums_after([demand.need for demand in demands])
    later_rooms = _sums_after([demand.room for demand in demands])
    dearest = _dearest_affordable([demand.need for demand in demands], len(calls))
    dealt = 0
    for demand, later_need, later_room in zip(demands[:-1], later_needs, later_rooms, strict=False):
        left = len(calls) - dealt
        spare = left - later_need  # what it can have and leave no later copy short
        in_time = bisect_left(calls, demand.closes, lo=dealt, key=lambda call: call.issued) - dealt
        if spare < demand.need:  # some copy must go short: this one, unless a call came in its time
            take = demand.need if in_time and demand.need <= min(left, dearest) else max(spare, 0)
        elif demand.closes == inf:
            take = min(demand.room, spare)
        else:
            too_many = left - later_room  # what would be a surplus in the later copies too
            take = min(spare, max(demand.need, min(demand.room, in_time), min(too_many, max(demand.room, in_time))))
        yield calls[dealt : dealt + int(take)]
        dealt += int(take)
    yield calls[dealt:]


def _sums_after(values: list[float]) -> list[float]:
    return [*accumulate(values[:0:-1], initial=0)][::-1]


def _dearest_affordable(needs: list[int], calls: int) -> float:
    """The largest need that is met when the calls go to the smallest needs first, which satisfies the most."""
    cheapest_first = sorted(needs)
    return max(cheapest_first[: sum(total <= calls for total in accumulate(cheapest_first))], default=0) or inf
