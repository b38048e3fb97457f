"""A trace as the JSON that `tracelens trace --json` prints."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from msgspec.structs import asdict, replace

from tracelens.jsondata import in_pieces
from tracelens.trace.model import Call, Trace

VERSION = 1


def call_json(call: Call) -> dict[str, Any]:
    fields = asdict(call)
    del fields["text"], fields["unflagged"], fields["data"]
    if not call.saved_apart:
        del fields["saved_apart"]
    fields["result"] = call.result
    return fields


def trace_json(trace: Trace) -> dict[str, Any]:
    return {"tracelens_trace": VERSION, **asdict(trace), "calls": [call_json(call) for call in trace.calls]}


def trace_line(trace: Trace) -> Iterator[bytes]:
    """The same as one line of JSON, in pieces: a large run's parsed results take several times the run's memory."""
    outline = trace_json(replace(trace, calls=[]))
    outline["calls"] = outline.pop("calls")  # which makes it the last field
    return chain(in_pieces(outline, map(call_json, trace.calls)), [b"\n"])
