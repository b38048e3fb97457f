"""The runs that a draft is made from, and their calls."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from tracelens.authoring.flow import Flow
from tracelens.authoring.subjects import essence
from tracelens.groups import grouped
from tracelens.trace.model import Call, Trace

if TYPE_CHECKING:
    from tracelens.authoring.draft.model import DraftStep


@dataclass(eq=False)
class Recording:
    trace: Trace
    inputs: dict[str, Any]
    step_of: "dict[int, DraftStep]" = field(default_factory=dict)
    """The step of each call, by the call's index."""
    _outcomes: dict[int, dict[str, Any]] = field(default_factory=dict)

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.trace, self.inputs)

    @cached_property
    def is_a_conversation(self) -> bool:
        """Whether the user spoke again, and so may have told the agent which items to act on."""
        return sum(message.role == "user" and message.parent is None for message in self.trace.messages) > 1

    def outcome(self, call: Call) -> dict[str, Any]:
        """The parts of a call that a draft's expressions may name."""
        if call.index not in self._outcomes:
            self._outcomes[call.index] = {"result": call.result, "args": call.args}
        return self._outcomes[call.index]


class Sample(NamedTuple):
    """One successful call in one of the runs. Without a call, it stands for a run or for a row of a list."""

    run: Recording
    call: Call = Call(index=-1, tool="")
    item: Any = None
    """The key of the entity that it is about, in a step with for_each."""
    row: Any = None
    """That entity as its list gives it, which is what `item` means in an expression."""

    @property
    def effect(self) -> str:
        return self.run.flow.effects[self.call.index]

    def learnt(self, value: Any) -> bool:
        """Whether the agent of its run had this value from a result."""
        return self.run.flow.is_learnt(str(value))


def by_run(samples: Iterable[Sample]) -> dict[Recording, list[Sample]]:
    return grouped(samples, attrgetter("run"))


def are_alike_but_for(name: str, samples: list[Sample]) -> bool:
    """Whether the calls differ in nothing that matters but that argument."""
    return len({essence(sample.call, {name: None}) for sample in samples}) == 1
