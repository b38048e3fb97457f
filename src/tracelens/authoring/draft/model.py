"""The runs that a draft is made from, and its steps while they take shape."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tracelens.authoring.flow import Flow
from tracelens.trace.model import Call, Trace


@dataclass(eq=False)
class Recording:
    trace: Trace
    inputs: dict[str, Any]
    step_of: "dict[int, DraftStep]" = field(default_factory=dict)
    _results: dict[int, Any] = field(default_factory=dict)

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.trace, self.inputs)

    def result(self, call: Call) -> Any:
        if call.index not in self._results:
            self._results[call.index] = call.result
        return self._results[call.index]


class Sample(NamedTuple):
    """A successful call."""

    run: Recording
    call: Call
    item: Any = None
    """The entity that it is about, in a step with for_each."""

    @property
    def is_write(self) -> bool:
        return self.run.flow.effects[self.call.index] == "write"


class Reference(NamedTuple):
    """An expression, and the same in Python, to try on the samples."""

    code: str
    value: Callable[[Sample], Any]
    """May raise LookupError or TypeError."""
    step: "DraftStep | None" = None
    by_item: bool = False
    """Its value differs from copy to copy."""
    is_guess: bool = False
    """It takes the first of several, which only runs with different values can confirm."""


class Argument(NamedTuple):
    raw: Any
    """As the suite writes it, or ABSENT to leave it out."""
    note: str = ""


@dataclass(eq=False)
class DraftStep:
    tool: str
    samples: list[Sample]
    where: dict[str, Any]
    label: str = ""
    """What tells it from the other steps of its tool."""
    id: str = ""
    for_each: Any = None
    twin: "DraftStep | None" = None
    """The step before it with the same `where`."""
    takes_the_rest: bool = False
    """It stands for calls with nothing in common but their tool."""
    least: int = 1
    most: int | None = 1
    is_exact: bool = False
    ignores_failures: bool = False
    description: str = ""
    args: dict[str, Argument] = field(default_factory=dict)
    uses: "set[DraftStep]" = field(default_factory=set)
    """The steps whose results its expressions name."""
    result_parts: dict[tuple[Recording, Any], list[Reference]] = field(default_factory=dict)
    needs: "list[DraftStep]" = field(default_factory=list)
    after: "list[DraftStep]" = field(default_factory=list)

    @property
    def is_vague(self) -> bool:
        """Too little is known of it to link it."""
        return self.takes_the_rest and not self.least

    @property
    def is_write(self) -> bool:
        return self.samples[0].is_write

    @cached_property
    def copies(self) -> dict[Recording, dict[Any, list[Call]]]:
        found: dict[Recording, dict[Any, list[Call]]] = {}
        for run, call, item in self.samples:
            found.setdefault(run, {}).setdefault(item, []).append(call)
        return found

    @cached_property
    def _back(self) -> dict[Recording, int]:
        return {run: max(_end(calls) for calls in copies.values()) for run, copies in self.copies.items()}

    def is_back_before(self, sample: Sample) -> bool:
        """Whether the copies that a link would name had all come back when the sample was issued."""
        own = self.copies.get(sample.run, {}).get(sample.item) if sample.item is not None else None
        return (_end(own) if own else self._back.get(sample.run, -1)) < sample.call.issued

    def precedes(self, other: "DraftStep") -> bool:
        return all(map(self.is_back_before, other.samples))


def _end(calls: list[Call]) -> int:
    return max(call.returned or call.issued for call in calls)


@dataclass
class Concessions:
    """Where an earlier attempt at the draft failed one of its own runs."""

    loose_tools: set[str] = field(default_factory=set)
    repeated_tools: set[str] = field(default_factory=set)
    failing_tools: set[str] = field(default_factory=set)
    open_arguments: set[tuple[str, object]] = field(default_factory=set)
    unordered_steps: set[str] = field(default_factory=set)

    def __len__(self) -> int:
        return sum(map(len, vars(self).values()))


@dataclass
class Draft:
    name: str
    runs: list[Recording]
    steps: list[DraftStep]
    allow: list[str]
    writes: list[str]
    routes: list[list[list[str]]]


def by_run(samples: Iterable[Sample]) -> dict[Recording, list[Sample]]:
    found = defaultdict(list)
    for sample in samples:
        found[sample.run].append(sample)
    return dict(found)
