"""Copies of a trace with one call taken out, changed or added. The original is never touched."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from tracelens.trace.model import Call, Trace

NEW = -1
"""The index of an added call, until the trace is renumbered."""
_TICKS = 8


class Edited(NamedTuple):
    trace: Trace
    original: list[int]
    """For each call, its index in the run before the edit, or NEW."""


def with_room(trace: Trace) -> Trace:
    """The same run on a finer clock, so that a call fits between any two events."""
    calls = [
        replace(call, issued=call.issued * _TICKS, returned=None if call.returned is None else call.returned * _TICKS)
        for call in trace.calls
    ]
    return replace(trace, calls=calls, messages=[replace(m, tick=m.tick * _TICKS) for m in trace.messages])


def just_before(call: Call, other: Call, **changes: Any) -> Call:
    return replace(call, issued=other.issued - 2, returned=other.issued - 1, prompt=other.prompt, **changes)


def just_after(call: Call, other: Call, **changes: Any) -> Call:
    end = other.issued if other.returned is None else other.returned
    return replace(call, issued=end + 1, returned=end + 2, prompt=other.prompt, **changes)


def as_failed(call: Call, **changes: Any) -> Call:
    return replace(call, status="error", text="Error: the request timed out", data=None, result_known=True, **changes)


def edit(trace: Trace, changed: Call, add: Call | None) -> Edited:
    """A NEW call is added beside the changed one. Any other takes its place, and with none it is dropped."""
    calls = [call for call in trace.calls if call.index != changed.index or (add and add.index == NEW)]
    calls = sorted([*calls, add] if add else calls, key=lambda call: (call.issued, call.index))
    index: dict[int | None, int] = {call.index: n for n, call in enumerate(calls)}
    renumbered = [replace(call, index=n, parent=index.get(call.parent)) for n, call in enumerate(calls)]
    messages = [m if m.parent is None else replace(m, parent=index.get(m.parent, 0)) for m in trace.messages]
    return Edited(replace(trace, calls=renumbered, messages=messages), [call.index for call in calls])
