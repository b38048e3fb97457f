"""A trace as the JSON that `tracelens trace --json` prints."""

from typing import Any

from msgspec.structs import asdict

from tracelens.trace.model import Call, Trace

VERSION = 1


def call_json(call: Call) -> dict[str, Any]:
    return {name: value for name, value in asdict(call).items() if name not in ("text", "data")} | {
        "result": call.result
    }


def trace_json(trace: Trace) -> dict[str, Any]:
    return {"tracelens_trace": VERSION, **asdict(trace), "calls": [call_json(call) for call in trace.calls]}
