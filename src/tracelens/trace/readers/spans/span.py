"""One span, the same whichever container it was saved in, and all the spans of a file."""

from collections import defaultdict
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
    events: list[Event] = []
    error: str | None = None
    """What the span's status says, if that is an error. It may be empty."""
    parent_is_remote: bool | None = None
    is_trimmed: bool = False
    """The SDK dropped some of its attributes or events."""
    kind: Kind = "unknown"
    scope: str | None = None
    """The id of the nearest tool span around it. What a tool's own agent does is inside that tool."""

    def first(self, names: tuple[str, ...]) -> Any:
        attributes = self.attributes
        for name in names:
            if name in attributes and (value := attributes[name]) is not None:
                return value
        return None


class SpanFile:
    """What the containers have found in a log."""

    def __init__(self) -> None:
        self.traces = defaultdict[str, dict[str, Span]](dict)
        """Each trace's spans by their ids."""
        self.events: list[tuple[str, str, Event]] = []
        """Those that were exported as log records, each with the ids of its trace and its span."""
        self.doubts = defaultdict[str | None, list[str]](list)

    def add(self, span: Span) -> None:
        spans = self.traces[span.trace]
        # None stands for "no parent", so a span with that id would be the parent of every root, and its own.
        span.id = span.id or f"without an id {len(spans)}"
        # An exporter may send a span again. Two spans that only share an id are both kept.
        while (same := spans.get(span.id)) and (same.name, same.start) != (span.name, span.start):
            span.id += f"+{len(spans)}"
        spans[span.id] = span

    def doubt(self, reason: str, trace: str | None = None) -> None:
        """Notes a part of the file that is no whole span, and may hide an action in this trace or in any."""
        self.doubts[trace].append(reason)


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
