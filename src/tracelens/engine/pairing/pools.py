"""Groups into a pool the copies that the same calls would satisfy.

Matching calls with pools, and not with single copies, keeps the matching small.
"""

from collections import defaultdict
from functools import cache

from tracelens.engine.materialize import Copy
from tracelens.engine.pairing.fitting import Contender, Target
from tracelens.groups import grouped
from tracelens.suite.compare import pattern_key
from tracelens.suite.index import PatternIndex
from tracelens.trace.model import Call


class _Variants:
    """A target's copies, grouped by what they ask of a call."""

    def __init__(self, target: Target) -> None:
        alike = grouped(target.copies, lambda copy: pattern_key((copy.args, copy.step.spec.exact)))
        self._groups = list(alike.values())
        self._index = PatternIndex([group[0].args for group in self._groups])

    def carried_by(self, call: Call) -> list[list[Copy]]:
        likely = [self._groups[n] for n in self._index.candidates(call.args)] if call.args_known else self._groups
        return [group for group in likely if group[0].is_carried_by(call)]


def pools_for(contenders: list[Contender]) -> tuple[list[list[Copy]], dict[bytes, list[int]]]:
    """The pools, in the order of their earliest copies, and by each signature the positions of those that it suits."""
    variants = cache(_Variants)
    carriers: dict[Copy, tuple[list[Copy], list[bytes]]] = {}  # a group goes by its first copy
    for signature, contender in {contender.signature: contender for contender in contenders}.items():
        for target in contender.targets:
            for group in variants(target).carried_by(contender.call):
                carriers.setdefault(group[0], (group, []))[1].append(signature)
    merged: dict[tuple[bytes, ...], list[Copy]] = defaultdict(list)
    for group, carried_by in carriers.values():
        merged[tuple(carried_by)] += group
    pools, open_to = list[list[Copy]](), defaultdict(list)
    for signatures, copies in sorted(merged.items(), key=lambda pool: min(copy.rank for copy in pool[1])):
        for signature in signatures:
            open_to[signature].append(len(pools))
        pools.append(copies)
    return pools, open_to
