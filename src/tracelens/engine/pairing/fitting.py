"""Which copies a call fits, by its tool and their `where`."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from tracelens.engine.materialize import Copy, Plan, active_copies
from tracelens.groups import grouped
from tracelens.suite.compare import carries, pattern_key
from tracelens.suite.index import PatternIndex
from tracelens.suite.toolset import ToolIndex, ToolSet
from tracelens.trace.model import Call


class Target(Struct, eq=False):
    """The copies that have the same tools and the same `where`, and so fit the same calls."""

    copies: list[Copy]


class Contender(Struct, eq=False):
    """A call that fits more than one copy."""

    call: Call
    targets: list[Target]
    signature: bytes = b""
    """Equal for identical calls."""


class Fitter:
    def __init__(self, copies: Iterable[Copy]) -> None:
        self._targets: dict[ToolSet, tuple[list[Target], PatternIndex]] = {}
        for tools, of_tools in grouped(copies, lambda copy: copy.tools).items():
            groups = grouped(of_tools, lambda copy: pattern_key(copy.where) if copy.where else None).values()
            self._targets[tools] = list(map(Target, groups)), PatternIndex([group[0].where for group in groups])
        self._tools = ToolIndex(self._targets)

    def targets(self, call: Call) -> list[Target]:
        fitting = []
        for tools in self._tools.holding(call):
            targets, index = self._targets[tools]
            for n in index.candidates(call.args):
                if carries(targets[n].copies[0].where, call.args):
                    fitting.append(targets[n])
        return fitting if len(fitting) < 2 else [one for one in fitting if _forbids(one, fitting)] or fitting


def _forbids(target: Target, fitting: list[Target]) -> bool:
    """Whether it has `count: 0` and is the narrowest. A wider step that would take the call must not excuse it."""
    if any(copy.step.most or copy.args for copy in target.copies):
        return False
    return all(other is target or other.copies[0].where.keys() < target.copies[0].where.keys() for other in fitting)


class UnknownCopies:
    """The copies whose `where` could not be filled in, because the truth or an earlier result is missing.

    Any call that might fit one of them is in doubt.
    """

    def __init__(self, plan: Plan) -> None:
        # One copy speaks for its step. Those of a for_each differ in `where`, so there the tool alone counts.
        one_a_step = {copy.step: copy for copy in active_copies(plan) if copy.unknown}.values()
        self.copies = [replace(copy, where=copy.where if copy.key is None else {}) for copy in one_a_step]
        self._fitter = Fitter(self.copies)

    def claimant(self, call: Call) -> Copy | None:
        """One that the call could belong to."""
        if not call.args_known:
            return next((copy for copy in self.copies if call in copy.tools), None)
        return next((target.copies[0] for target in self._fitter.targets(call)), None)
