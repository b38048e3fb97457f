"""Assigns the calls that satisfy no copy, because they failed, had wrong arguments or were one too many."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache, cached_property
from math import inf
from typing import Any

from tracelens.engine.materialize import Copy, is_upstream
from tracelens.engine.pairing.fitting import Contender, Target
from tracelens.engine.pairing.timing import Window
from tracelens.suite.compare import field_differences
from tracelens.suite.index import literals
from tracelens.trace.model import Call

_COMPARE_ALL_UP_TO = 24


class _Shortlist:
    """Among very many copies, the few that a call could be nearest to."""

    def __init__(self, target: Target) -> None:
        self.copies = target.copies
        self._empty = deque(copy for copy in self.copies if not copy.calls)

    @cached_property
    def _by_literal(self) -> dict[Any, list[Copy]]:
        holders = defaultdict(list)
        for copy in self.copies:
            for literal in literals(copy.args):
                holders[literal].append(copy)
        return holders

    @cached_property
    def _by_time(self) -> list[tuple[int, int, Copy]]:
        return sorted({(call.issued, copy.rank, copy) for copy in self.copies for call in copy.calls})

    def near(self, call: Call) -> list[Copy]:
        if len(self.copies) <= _COMPARE_ALL_UP_TO:
            return self.copies
        while self._empty and self._empty[0].calls:
            self._empty.popleft()
        shared = [found for literal in literals(call.args) if (found := self._by_literal.get(literal))]
        alike = [copy for found in shared if len(found) <= 3 for copy in found] or min(shared, key=len, default=[])[:3]
        now = bisect_left(self._by_time, (call.issued,))
        timely = [copy for _, _, copy in self._by_time[max(now - 1, 0) : now + 2]]
        return list(dict.fromkeys([*alike, *timely, self._empty[0] if self._empty else self.copies[0]]))


class Leftovers:
    def __init__(self, windows: dict[Copy, Window]) -> None:
        self._windows = windows
        self._shortlist = cache(_Shortlist)

    def _near(self, contender: Contender) -> list[Copy]:
        return [copy for target in contender.targets for copy in self._shortlist(target).near(contender.call)]

    def fill_empty(self, waiting: list[Contender], spare: set[Contender]) -> Iterator[tuple[Contender, Copy]]:
        """Each call goes to the nearest empty copy. `spare` calls are right for another copy, and go last."""
        placed = set()
        # All bids compete first. A call that was outbid for its whole shortlist then takes what is left.
        for batch in (waiting, *([contender] for contender in waiting)):
            bids = [
                (bid, n, copy.rank, contender, copy)
                for n, contender in enumerate(batch)
                if contender not in placed
                for bid, copy in self._bids(contender, contender in spare)
            ]
            for *_, contender, copy in sorted(bids, key=lambda bid: bid[:3]):
                if contender not in placed and not copy.calls:
                    placed.add(contender)
                    copy.calls.append(contender.call)
                    yield contender, copy

    def _bids(self, contender: Contender, is_spare: bool) -> Iterator[tuple[tuple[int, ...], Copy]]:
        call, near = contender.call, self._near(contender)
        empty = [copy for copy in near if not copy.calls and copy.step.most and (copy.step.least or not is_spare)]
        retried = [copy for copy in near if empty and call.status != "ok" and _next_success(copy, call) < inf]
        retry_distance = min((_distance(copy, call) for copy in retried), default=(inf, inf))
        for copy in empty:
            distance, timely = _distance(copy, call), self._windows[copy].holds(call)
            # A failed call stays with its own retry.
            if distance < retry_distance or (distance == retry_distance and (distance[0] or timely)):
                yield (is_spare, *distance, not copy.step.least, not timely), copy

    def place(self, waiting: list[Contender]) -> None:
        """Each call goes to the nearest copy that it fits, so that it upsets no order that was kept."""
        for contender in waiting:
            call = contender.call
            ranked = {
                copy: (_distance(copy, call), not self._windows[copy].holds(call), _next_success(copy, call), copy.rank)
                for copy in self._near(contender)
            }
            min(ranked, key=ranked.__getitem__).calls.append(call)


def _distance(copy: Copy, call: Call) -> tuple[int, int]:
    """The fields that differ, and those of them that no upstream fault could have changed."""
    differing = [found.path[0] for found in field_differences(copy.args, call.args) if not found.undecided]
    return len(differing), sum(not is_upstream(copy.step, name) for name in differing)


def _next_success(copy: Copy, call: Call) -> float:
    # Successes are dealt first, so they lead the list. The bound keeps a copy with thousands of calls cheap.
    later = [one.issued for one in copy.calls[:50] if one.status == "ok" and one.issued > call.issued]
    return min(later, default=inf)
