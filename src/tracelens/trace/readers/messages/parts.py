"""What a message holds, the same in every dialect."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from tracelens.trace.building.content import Outcome, parse_arguments
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import CallKind
from tracelens.trace.readers.api.fields import first

Role = Literal["system", "user", "agent", "tool"]


class Text(Struct, gc=False):
    text: str


class Request(Struct, gc=False):
    """A call that the model asked for."""

    id: Any
    """What its reply names it by. A dialect that pairs by the tool's name has a tuple here."""
    name: str
    args: dict[str, Any] | None
    """None where the log lacks them."""
    server: str | None = None
    kind: CallKind | None = None
    outcome: Outcome | None = None
    """Where one part holds both the call and its result."""
    parent: Any = None
    """The id of the program that made the call."""
    awaits_approval: bool = False
    """If it is approved, the log holds the same call once more."""
    approved_as: Any = None
    """The id under which the call awaited approval."""


class Reply(Struct, gc=False):
    """A call's result."""

    id: Any
    name: str | None
    outcome: Outcome
    at: float | None = None
    may_repeat: bool = False
    """A long-running tool reports under one id several times, and its last report counts."""


class Unread(Struct, gc=False):
    """A part that no dialect's table knows, and that may be an action. It gives the trace a gap."""

    what: str


class Instructions(Struct, gc=False):
    """A system prompt that is a part of another message."""

    text: str


class Boundary(Struct, gc=False):
    """One model response ends and the next begins, inside a single message."""

    user_text: str = ""
    """What the user said in between."""


class Summary(Struct, gc=False):
    """A summary that replaces earlier messages, which the log may no longer have."""

    only_if_first: bool = False
    """It is on a message that cannot open a conversation."""


Part = Text | Request | Reply | Unread | Instructions | Boundary | Summary
PartReader = Callable[[Record], Part | None]
"""It gives None for a part that holds neither words nor an action."""
PartTable = dict[str, PartReader]


class Parsed(Struct, gc=False):
    role: Role | None
    """None for a record that is no message in any dialect."""
    parts: list[Part] = []
    dialect: str | None = None
    """None where the message would look the same in several."""
    at: float | None = None
    model: str | None = None
    usage: Record | None = None
    stop: str | None = None
    """Why the model stopped, in the dialect's own word."""
    error: str | None = None


def passed_over(kinds: str) -> PartTable:
    """The entries for kinds of part that cannot hold an action, such as reasoning and pictures."""
    return dict.fromkeys(kinds.split(), lambda part: None)


def call_in(id: str, name: str, *arguments: str) -> Callable[[Record], Request]:
    """The reader of a call whose fields have these names."""
    return lambda part: Request(part.get(id), part[name], parse_arguments(first(part, arguments)))


def text_part(text: Any) -> Text:
    if type(text) is not str:
        raise TypeError("a text is not text")
    return Text(text)
