"""The faults that pass from a copy of a step to what builds on it."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

# Each of ten thousand copies can follow from each of ten thousand others. Listing them all would tell no one more.
ROOTS_OF_A_COPY = 25
ROOTS_PASSED_ON = 100

Roots = Sequence[str]
"""The ids of failed checks."""


class Flow(NamedTuple):
    faults: Roots
    surplus: Roots
    """The roots of extra writes. They explain only a wrong final state."""
    may_halt: bool = False
    """It could be why a later call failed or was never made: no call has yet gone on with its wrong value."""
    blocked: bool = False
    """Whether the earlier work was not done at all, as opposed to done wrongly."""

    def first(self, limit: int) -> "Flow":
        if not self.faults and not self.surplus:
            return CLEAR
        return Flow(self.faults[:limit], self.surplus[:limit], self.may_halt, self.blocked)


CLEAR = Flow([], [])


def union(lists: Iterable[Roots]) -> Roots:
    filled = [roots for roots in lists if roots]
    return filled[0] if len(filled) == 1 else list(dict.fromkeys(chain.from_iterable(filled)))


def merge(flows: Iterable[Flow]) -> Flow:
    live = [flow for flow in flows if flow is not CLEAR]
    if len(live) < 2:
        return live[0] if live else CLEAR
    faults, surplus, may_halt, blocked = zip(*live, strict=True)
    return Flow(union(faults), union(surplus), any(may_halt), any(blocked))
