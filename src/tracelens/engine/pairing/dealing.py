"""Sharing a pool's calls among its copies, which the calls satisfy equally."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from math import inf
from typing import NamedTuple

from tracelens.trace.model import Call


class Hand(NamedTuple):
    """What a copy can take."""

    need: int
    """Calls to reach its count's minimum."""
    room: float
    """Calls to reach its count's maximum."""
    closes: float
    """When the steps that follow it began."""


def deal(hands: list[Hand], calls: list[Call]) -> Iterator[list[Call]]:
    """Earlier calls go to earlier hands. A shortfall or a surplus goes to the hand in whose time it fell."""
    later_needs, later_rooms = _sums_after([hand.need for hand in hands]), _sums_after([hand.room for hand in hands])
    dearest = _dearest_affordable([hand.need for hand in hands], len(calls))
    dealt = 0
    for hand, later_need, later_room in zip(hands[:-1], later_needs, later_rooms, strict=False):
        left = len(calls) - dealt
        spare = left - later_need  # what it can have and leave no later hand short
        in_time = bisect_left(calls, hand.closes, lo=dealt, key=lambda call: call.issued) - dealt
        if spare < hand.need:  # some hand must go short: this one, unless a call came in its time
            take = hand.need if in_time and hand.need <= min(left, dearest) else max(spare, 0)
        elif hand.closes == inf:
            take = min(hand.room, spare)
        else:
            too_many = left - later_room  # what would be a surplus in the later hands too
            take = min(spare, max(hand.need, min(hand.room, in_time), min(too_many, max(hand.room, in_time))))
        yield calls[dealt : dealt + int(take)]
        dealt += int(take)
    yield calls[dealt:]


def _sums_after(values: list[float]) -> list[float]:
    return [*accumulate(values[:0:-1], initial=0)][::-1]


def _dearest_affordable(needs: list[int], calls: int) -> float:
    """The largest need that is met when the calls go to the smallest needs first, which satisfies the most."""
    cheapest_first = sorted(needs)
    return max(cheapest_first[: sum(total <= calls for total in accumulate(cheapest_first))], default=0) or inf
