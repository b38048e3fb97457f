"""Which copies a call fits, by its tool and their `where`."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from tracelens.engine.materialize import Copy, Plan, active_copies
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
        alike: dict[ToolSet, dict[bytes, list[Copy]]] = defaultdict(lambda: defaultdict(list))
        for copy in copies:
            alike[copy.tools][pattern_key(copy.where) if copy.where else b""].append(copy)
        self._tools = ToolIndex(alike)
        self._targets = {tools: [Target(group) for group in groups.values()] for tools, groups in alike.items()}
        self._indexes = {
            tools: PatternIndex([target.copies[0].where for target in targets])
            for tools, targets in self._targets.items()
            if len(targets) > 1
        }

    def targets(self, call: Call) -> list[Target]:
        fitting = []
        for tools in self._tools.holding(call):
            targets, index = self._targets[tools], self._indexes.get(tools)
            for target in map(targets.__getitem__, index.candidates(call.args)) if index else targets:
                if not (where := target.copies[0].where) or carries(where, call.args):
                    fitting.append(target)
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
        self._fitter = Fitter(self.copies) if self.copies else None

    def claimant(self, call: Call) -> Copy | None:
        """One that the call could belong to."""
        if not self._fitter or not call.args_known:
            return next((copy for copy in self.copies if call in copy.tools), None)
        return next((target.copies[0] for target in self._fitter.targets(call)), None)
