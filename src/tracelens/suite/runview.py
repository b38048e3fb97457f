"""A run as expressions and Python checks see it, and what a Python check gives back."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from msgspec.structs import asdict

from tracelens.jsondata import map_members, parsed
from tracelens.suite.callview import CallView, RunFacts, require_none
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.trace.limits import too_deep
from tracelens.trace.model import Call, Trace

MESSAGE_FIELDS = ("text", "role", "index", "calls")
_FENCED = re.compile(r"```(?:json)?[ \t]*\r?\n(.*?)```", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True, slots=True, repr=False, eq=False)
class MessageView:
    """Something that the user or the agent said."""

    text: str
    role: Literal["user", "agent"]
    index: int
    """Its position in `messages` of `tracelens trace --json`."""
    _run: "RunView"

    @property
    def calls(self) -> list[CallView]:
        """The calls that were made before it."""
        trace, calls = self._run.trace, self._run.calls_seen
        tick = trace.messages[self.index].tick
        require_none(gap for gap in trace.gaps if gap.tick < tick and not gap.at_end)
        return calls[: bisect_left(calls, tick, key=lambda call: trace.calls[call.index].issued)]

    def __getitem__(self, field: str) -> Any:
        if field not in MESSAGE_FIELDS:
            raise KeyError(field)
        return getattr(self, field)

    def __repr__(self) -> str:
        return f"message {self.index}"


class RunView:
    """Gives expressions their names for a run, such as `answer`. One that the log may lack raises Unavailable."""

    call_view = CallView

    def __init__(self, facts: RunFacts) -> None:
        self.facts = facts
        self.trace: Trace = facts.trace

    @cached_property
    def calls_seen(self) -> list[CallView]:
        """Every call in the log but housekeeping, in the order in which they were made."""
        return [self.call_view(call, self.facts) for call in self.trace.calls if not call.is_housekeeping]

    @cached_property
    def messages_seen(self) -> list[MessageView]:
        """The conversation with the user. What an agent and its subagents tell each other is left out."""
        numbered = enumerate(self.trace.messages)
        return [MessageView(one.text, one.role, index, self) for index, one in numbered if one.parent is None]

    @property
    def calls(self) -> Sequence[CallView]:
        require_none(self.trace.gaps)
        return self.calls_seen

    @property
    def messages(self) -> Sequence[MessageView]:
        require_none(self.trace.gaps)
        if not self.trace.messages:
            raise Unavailable("the log does not record what was said")
        return self.messages_seen

    @property
    def said(self) -> list[str]:
        return [message.text for message in self.messages if message.role == "agent"]

    @property
    def answer(self) -> str:
        """The agent's last text."""
        require_none(gap for gap in self.trace.gaps if gap.at_end)
        if not self.trace.answer:
            raise Unavailable("the log holds no answer of the agent's")
        return self.trace.answer

    @cached_property
    def answer_data(self) -> Any:
        """The answer as data, if it is JSON or holds one fenced block of JSON. Otherwise None."""
        return data_in(self.answer)

    @property
    def labels(self) -> dict[str, str]:
        return dict(self.trace.labels)

    @property
    def usage(self) -> dict[str, float | None]:
        """None stands for a figure that the log does not give."""
        require_none(self.trace.gaps)
        used = asdict(self.trace.usage)
        tokens = used["input_tokens"], used["output_tokens"]
        return used | {"total_tokens": None if None in tokens else sum(tokens)}

    @property
    def duration(self) -> float | None:
        """In seconds."""
        require_none(gap for gap in self.trace.gaps if gap.at_end)
        return self.trace.duration


class _CopyingCallView(CallView):
    __slots__ = ()

    def __getattr__(self, field: str) -> Any:
        value = super().__getattr__(field)
        return _own_copy(value) if field in ("args", "result") else value


class Run(RunView):
    """What a Python check is given. Its data are copies, so nothing that the check does can change another's verdict.

    `calls` and `messages` hold what an incomplete log has, and the check can then fail but not pass.
    """

    call_view = _CopyingCallView

    def __init__(self, facts: RunFacts, inputs: Any, truth: Any) -> None:
        super().__init__(facts)
        self._inputs, self._truth = inputs, truth

    @cached_property
    def calls(self) -> Sequence[CallView]:
        return tuple(self.calls_seen)

    @cached_property
    def messages(self) -> Sequence[MessageView]:
        return tuple(self.messages_seen)

    @cached_property
    def inputs(self) -> Mapping[str, Any]:
        inputs: Mapping[str, Any] = _known(_own_copy(self._inputs))
        return inputs

    @cached_property
    def truth(self) -> Any:
        return _known(_own_copy(self._truth))


Subject = CallView | MessageView | Call


@dataclass(frozen=True)
class Failure:
    """A mistake that a Python check has found. The check yields one for each."""

    message: str
    at: Subject | None = None
    """The call or message where the mistake shows. Without one, it is a mistake of the whole run."""
    evidence: Sequence[CallView | Call] = ()
    """Other calls that a reviewer should see with it."""


class Undecided(Unavailable):
    """A Python check raises this when it cannot tell. It can also yield one for a call or a message, and go on."""

    def __init__(self, why: str, at: Subject | None = None) -> None:
        super().__init__(why)
        self.at = at


class _PartlyKnown(Mapping[str, Any]):
    """A mapping in which some values could not be had. Reading one of those leaves the check undecided.

    So does reading it whole, even only its keys or its size, since an unknown value may be one that came or went.
    """

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def __getitem__(self, key: str) -> Any:
        return _known(self._values[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._whole())

    def __len__(self) -> int:
        return len(self._whole())

    def __repr__(self) -> str:
        return repr(self._whole())

    def __bool__(self) -> bool:
        return any(type(value) is not Unknown for value in self._values.values()) or bool(self._whole())

    def _whole(self) -> dict[str, Any]:
        return {key: _known(value) for key, value in self._values.items()}


def data_in(text: str) -> Any:
    """The data in a text that is JSON or holds one fenced block of JSON, within the limit on depth. Else None."""
    blocks = _FENCED.findall(text)
    for candidate in (text, *blocks) if len(blocks) == 1 else (text,):
        if (data := parsed(candidate)) is not None and not too_deep([data]):
            return data
    return None


def _own_copy(value: Any) -> Any:
    copy = map_members(value, _own_copy)
    if type(copy) is dict and Unknown in map(type, copy.values()):
        return _PartlyKnown(copy)
    return next((item for item in copy if type(item) is Unknown), copy) if type(copy) is list else copy


def _known(value: Any) -> Any:
    if type(value) is Unknown:
        raise Unavailable(value.reason)
    return value
