"""The interface that every kind of check implements, and the run that it is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar

from tracelens.engine.facts import Facts
from tracelens.engine.materialize import Copy, Plan, active_copies
from tracelens.engine.pairing.fitting import UnknownCopies
from tracelens.evidence.model import Evidence
from tracelens.results.check import Check
from tracelens.suite.model import Suite
from tracelens.trace.model import Call, Trace

T = TypeVar("T")


@dataclass
class Context:
    """One run, with its calls paired to the suite's steps."""

    suite: Suite
    evidence: Evidence
    facts: Facts
    scope: dict[str, Any]
    """The names that expressions can use."""
    plan: Plan
    strays: list[Call]
    """The calls that fit no copy of a step."""
    checks: list[Check] = field(default_factory=list)
    """Those that have been decided so far."""
    _shared: dict[object, Any] = field(default_factory=dict)

    @property
    def trace(self) -> Trace:
        return self.facts.trace

    @cached_property
    def gap(self) -> str:
        """Why the log is incomplete, if it is. A check that the missing part could change is undecided."""
        return f"the log is incomplete: {self.trace.gaps[0].reason}" if self.trace.gaps else ""

    @cached_property
    def owners(self) -> dict[int, Copy]:
        """The copy that each paired call belongs to, by call index."""
        return {call.index: copy for copy in active_copies(self.plan) for call in copy.calls}

    @cached_property
    def unknown_copies(self) -> UnknownCopies:
        return UnknownCopies(self.plan)

    def shared(self, make: Callable[["Context"], T]) -> T:
        """What `make` gives for this run. It is made once, so that many checks can use one index of the calls."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return self._shared[make]  # type: ignore[no-any-return]

    def release(self) -> None:
        """What is shared refers back to the run, which would keep a large plan in memory until a garbage collection."""
        self._shared.clear()


class CheckKind(Protocol):
    """One kind of check, as a small value whose fields are its settings. kinds.py makes them from a suite.

    A kind only decides whether its checks pass. The engine then asks the judge, turns failures into warnings where the
    suite says so, applies waivers, folds failures under roots, and gives a place to each failure that has none.
    """

    def evaluate(self, run: Context) -> list[Check]: ...
