"""A trace as the JSON that `tracelens trace --json` prints."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from tracelens.trace.model import Call, Trace

VERSION = 1
_BATCH = 1000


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
    del outline["calls"]
    yield msgspec.json.encode(outline).removesuffix(b"}") + b',"calls":['
    for start in range(0, len(trace.calls), _BATCH):
        batch = msgspec.json.encode([call_json(call) for call in trace.calls[start : start + _BATCH]])
        yield b"," * (start > 0) + batch[1:-1]
    yield b"]}\n"
