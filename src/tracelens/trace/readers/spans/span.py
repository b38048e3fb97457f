"""One span, the same whichever container it was saved in."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from tracelens.jsondata import decode

Kind = Literal["tool", "model", "agent", "step", "unknown"]
"""An agent or a step only wraps other work. `unknown` is a span that no convention claims, such as an HTTP request."""

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class Event(NamedTuple):
    name: str
    fields: dict[str, Any]


class Span(Struct, eq=False, gc=False):
    trace: str
    id: str
    parent: str | None
    name: str
    start: int
    """Unix nanoseconds, or 0 where the log has no time."""
    end: int
    attributes: dict[str, Any]
    events: list[Event]
    error: str | None = None
    """What the span's status says, if that is an error. It may be empty."""
    parent_is_remote: bool | None = None
    is_trimmed: bool = False
    """The SDK dropped some of its attributes or events."""
    kind: Kind = "unknown"

    def first(self, names: tuple[str, ...]) -> Any:
        attributes = self.attributes
        for name in names:
            if name in attributes and (value := attributes[name]) is not None:
                return value
        return None


class LoggedEvent(NamedTuple):
    """An event that was exported as a log record, apart from its span."""

    trace: str
    span: str
    event: Event


class Doubt(NamedTuple):
    """A part of the file that could not be read as a span, and may hide an action."""

    reason: str
    trace: str | None = None
    """None if it could belong to any."""


Found = Span | LoggedEvent | Doubt


def nanoseconds(time: Any) -> int:
    """Converts an ISO 8601 time or a number to nanoseconds. A number's size tells which unit it is in."""
    if type(time) is str and not time.isdecimal() and time:
        moment = datetime.fromisoformat(time)
        return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND * 1000
    number = time if type(time) is float else int(time or 0)
    return int(number * (1 if number > 1e17 else 10**3 if number > 1e14 else 10**6 if number > 1e11 else 10**9))


def seconds(time: int) -> float | None:
    return time / 1e9 or None


def as_data(value: Any) -> Any:
    """An attribute can hold only text, so data is written as JSON, and some exports write that as JSON again."""
    if type(value) is str and value.startswith(("{", "[", '"')):
        with suppress(ValueError):
            return as_data(decode(value))
    return value
