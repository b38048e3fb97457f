"""Sharing out the calls that fit more than one copy, so that as many copies as possible are satisfied."""

from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate
from math import inf

from tracelens.evaluate.materialize import Copy
from tracelens.evaluate.pairing.fitting import Contender, Target
from tracelens.evaluate.pairing.leftovers import Leftovers
from tracelens.evaluate.pairing.timing import Window, windows
from tracelens.jsondata import fingerprint
from tracelens.suite.assignment import Assignment
from tracelens.suite.index import PatternIndex
from tracelens.suite.model import Step
from tracelens.trace.model import Call


def settle(contenders: list[Contender], certain: dict[Copy, list[Call]]) -> None:
    """`certain` has every copy, in rank order, with the calls that fit it alone."""
    _Contest(contenders, certain).settle()


def _pools(contenders: list[Contender]) -> tuple[list[list[Copy]], dict[bytes, list[int]]]:
    """Copies that the same calls carry are interchangeable and form a pool. Also gives the pools of each signature."""
    variants: dict[Target, tuple[list[list[Copy]], PatternIndex]] = {}
    carried_by: dict[Copy, tuple[list[Copy], list[bytes]]] = {}
    for signature, contender in {contender.signature: contender for contender in contenders}.items():
        for target in contender.targets:
            if target not in variants:
                alike: dict[bytes, list[Copy]] = defaultdict(list)
                for copy in target.copies:
                    alike[fingerprint((copy.args, copy.step.spec.exact))].append(copy)
                variants[target] = list(alike.values()), PatternIndex([group[0].args for group in alike.values()])
            groups, index = variants[target]
            call = contender.call
            for group in (groups[n] for n in index.candidates(call.args)) if call.args_known else groups:
                if group[0].is_carried_by(call):
                    carried_by.setdefault(group[0], (group, []))[1].append(signature)
    merged: dict[tuple[bytes, ...], list[Copy]] = defaultdict(list)
    for group, signatures in carried_by.values():
        merged[tuple(signatures)] += group
    pools, options = [], defaultdict(list)
    for n, (carriers, copies) in enumerate(sorted(merged.items(), key=lambda pool: min(c.rank for c in pool[1]))):
        pools.append(copies)
        for signature in carriers:
            options[signature].append(n)
    return pools, options


class _Contest:
    def __init__(self, contenders: list[Contender], certain: dict[Copy, list[Call]]) -> None:
        self.contenders = contenders
        self.fixed = {copy: list(calls) for copy, calls in certain.items()}
        self.pools, options = _pools(contenders)
        self.options = [options[c.signature] if c.call.status == "ok" else [] for c in contenders]
        targets = {target for contender in contenders for target in contender.targets}
        self.rivals = {copy: frozenset[Step]() for target in targets for copy in target.copies}
        for pool in self.pools:
            self.rivals.update(dict.fromkeys(pool, frozenset(copy.step for copy in pool)))
        self.windows = dict.fromkeys(self.rivals, Window())
        self.is_linked = any(copy.needs or copy.after for copy in certain)

    def settle(self) -> None:
        assignment = self._meet_minimums()
        self._deal_all(assignment)
        waiting = {self.contenders[n]: n for n, pool in enumerate(assignment.bin_of) if pool is None}
        if waiting:
            spare = {contender for contender, n in waiting.items() if self.options[n]}
            for contender, copy in Leftovers(self.windows).fill_empty(list(waiting), spare):
                self.fixed[copy].append(contender.call)
                del waiting[contender]
            assignment.fill(waiting.values(), [sum(map(self._room, pool)) for pool in self.pools])
            assignment.fill(waiting.values(), [inf] * len(self.pools))
            self._deal_all(assignment)
            Leftovers(self.windows).place([c for c, n in waiting.items() if assignment.bin_of[n] is None])
        for copy in self.rivals:
            copy.calls.sort(key=lambda call: call.index)

    def _held(self, copy: Copy) -> int:
        return sum(call.status == "ok" for call in self.fixed[copy]) if self.fixed[copy] else 0

    def _need(self, copy: Copy) -> int:
        return max(copy.step.least - self._held(copy), 0)

    def _room(self, copy: Copy) -> float:
        return max(copy.step.most - self._held(copy), 0)

    def _meet_minimums(self) -> Assignment:
        needs = [[self._need(copy) for copy in pool] for pool in self.pools]
        everyone = range(len(self.contenders))
        assignment = Assignment(self.options, len(self.pools))
        assignment.fill(everyone, [sum(pool) for pool in needs])
        sizes = sorted({need for pool in needs for need in pool if need})
        if len(sizes) > 1 and sum(map(len, assignment.members)) < sum(map(sum, needs)):
            # There are too few calls, and the copies that need fewest are the cheapest to satisfy.
            assignment = Assignment(self.options, len(self.pools))
            for size in sizes:
                assignment.fill(everyone, [sum(need for need in pool if need <= size) for pool in needs])
        return assignment

    def _deal_all(self, assignment: Assignment) -> None:
        """The first deal shows roughly when each copy was due; the second deals by that."""
        for by_time in (False, True) if self.is_linked else (False,):
            if by_time:
                self.windows = windows(self.fixed, self.rivals)
            for copy, calls in self.fixed.items():
                copy.calls = list(calls)
            for pool, members in zip(self.pools, assignment.members, strict=True):
                calls = [self.contenders[n].call for n in sorted(members)]
                if len(pool) == 1:
                    pool[0].calls += calls
                else:
                    self._deal(sorted(pool, key=lambda copy: (self.windows[copy].opens, copy.rank)), calls)

    def _deal(self, copies: list[Copy], calls: list[Call]) -> None:
        """Earlier calls go to earlier copies. A shortfall or a surplus goes to the copy in whose time it fell."""
        needs, rooms = list(map(self._need, copies)), list(map(self._room, copies))
        later_needs, later_rooms = ([*accumulate(values[:0:-1], initial=0)][::-1] for values in (needs, rooms))
        cheapest_first = sorted(needs)
        affordable = cheapest_first[: sum(total <= len(calls) for total in accumulate(cheapest_first))]
        dearest = max(affordable, default=0) or inf
        dealt = 0
        take: float
        for copy, need, room, later_need, later_room in zip(
            copies, needs, rooms, later_needs, later_rooms, strict=True
        ):
            left, closes = len(calls) - dealt, self.windows[copy].closes
            free = left - later_need
            if copy is copies[-1]:
                take = left
            elif free < need:
                in_time = left > 0 and calls[dealt].issued < closes
                take = need if in_time and need <= min(left, dearest) else max(free, 0)
            elif closes == inf:
                take = min(room, free)
            else:
                due = bisect_left(calls, closes, lo=dealt, key=lambda call: call.issued) - dealt
                overflow = left - later_room
                take = min(free, max(need, min(room, due), min(overflow, max(room, due))))
            copy.calls += calls[dealt : dealt + int(take)]
            dealt += int(take)
