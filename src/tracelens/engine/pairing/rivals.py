"""Sharing out the calls that fit more than one copy, so that as many copies as possible are satisfied."""

from math import inf
from operator import attrgetter

from tracelens.engine.materialize import Copy
from tracelens.engine.pairing.dealing import Demand, deal
from tracelens.engine.pairing.fitting import Contender
from tracelens.engine.pairing.leftovers import Leftovers
from tracelens.engine.pairing.pools import pools_for
from tracelens.engine.pairing.timing import Window, windows
from tracelens.suite.assignment import Assignment
from tracelens.suite.model import Step
from tracelens.trace.model import Call


class Contest:
    def __init__(self, contenders: list[Contender], certain: dict[Copy, list[Call]]) -> None:
        """`certain` has every copy, in rank order, with the calls that fit it alone."""
        self._contenders = contenders
        self._fixed = {copy: list(calls) for copy, calls in certain.items()}
        self._pools, open_to = pools_for(contenders)
        self._options = [open_to[one.signature] if one.call.status == "ok" else [] for one in contenders]
        """For each contender, the pools that it could help to satisfy."""
        targets = {target for contender in contenders for target in contender.targets}
        self._rivals = {copy: frozenset[Step]() for target in targets for copy in target.copies}
        """For each copy in the contest, the steps of its pool."""
        for pool in self._pools:
            self._rivals.update(dict.fromkeys(pool, frozenset(copy.step for copy in pool)))
        self._windows = dict.fromkeys(self._rivals, Window())
        self._is_linked = any(copy.needs or copy.after for copy in certain)

    def settle(self) -> None:
        """Sets each copy's calls."""
        assignment = self._meet_minimums()
        self._deal(assignment)
        if waiting := {self._contenders[n]: n for n, pool in enumerate(assignment.bin_of) if pool is None}:
            self._place_the_rest(waiting, assignment)
        for copy in self._rivals:
            copy.calls.sort(key=attrgetter("index"))

    def _meet_minimums(self) -> Assignment:
        needs = [[self._need(copy) for copy in pool] for pool in self._pools]
        everyone = range(len(self._contenders))
        assignment = Assignment(self._options, len(self._pools))
        assignment.fill(everyone, [sum(pool) for pool in needs])
        sizes = sorted({need for pool in needs for need in pool if need})
        if len(sizes) > 1 and sum(map(len, assignment.members)) < sum(map(sum, needs)):
            # There are too few calls, and the copies that need fewest are the cheapest to satisfy.
            assignment = Assignment(self._options, len(self._pools))
            for size in sizes:
                assignment.fill(everyone, [sum(need for need in pool if need <= size) for pool in needs])
        return assignment

    def _place_the_rest(self, waiting: dict[Contender, int], assignment: Assignment) -> None:
        # First the copies that have no call at all take the nearest, as a wrong or a failed attempt.
        spare = {contender for contender, n in waiting.items() if self._options[n]}
        for contender, copy in Leftovers(self._windows).fill_empty(list(waiting), spare):
            self._fixed[copy].append(contender.call)
            del waiting[contender]
        # Then a call that is right for some copy goes where a count has room, or else beyond one.
        assignment.fill(waiting.values(), [sum(map(self._room, pool)) for pool in self._pools])
        assignment.fill(waiting.values(), [inf] * len(self._pools))
        self._deal(assignment)
        # What is left is wrong for every copy, or failed.
        Leftovers(self._windows).place([one for one, n in waiting.items() if assignment.bin_of[n] is None])

    def _deal(self, assignment: Assignment) -> None:
        """A first deal shows roughly when each copy was due, and a second deals by that."""
        self._deal_by_windows(assignment)
        if self._is_linked:
            self._windows = windows(self._fixed, self._rivals)
            self._deal_by_windows(assignment)

    def _deal_by_windows(self, assignment: Assignment) -> None:
        for copy, calls in self._fixed.items():
            copy.calls = list(calls)
        for pool, members in zip(self._pools, assignment.members, strict=True):
            calls = [self._contenders[n].call for n in sorted(members)]
            if len(pool) == 1:
                pool[0].calls += calls
                continue
            copies = sorted(pool, key=lambda copy: (self._windows[copy].opens, copy.rank))
            demands = [Demand(self._need(copy), self._room(copy), self._windows[copy].closes) for copy in copies]
            for copy, share in zip(copies, deal(demands, calls), strict=True):
                copy.calls += share

    def _held(self, copy: Copy) -> int:
        return sum(call.status == "ok" for call in self._fixed[copy])

    def _need(self, copy: Copy) -> int:
        return max(copy.step.least - self._held(copy), 0)

    def _room(self, copy: Copy) -> float:
        return max(copy.step.most - self._held(copy), 0)
