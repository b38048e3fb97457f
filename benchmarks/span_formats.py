"""Synthetic runs in each container of spans.

run.py times those that are lines of JSON. Run by itself, this times the other two, in CPU seconds.
"""

import json
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

Json = dict[str, Any]
_RESULT = "row " * 100
_TURNS = 10  # in each run


class Step(NamedTuple):
    """A model's response or a tool's run."""

    trace: str
    id: str
    parent: str | None
    kind: str
    name: str
    start: int
    end: int
    input: Any
    output: Any
    call: str | None = None


def _steps(calls: int) -> Iterator[Step]:
    """Each request repeats the conversation so far, as real ones do."""
    for first in range(0, calls, _TURNS):
        trace, root, history = f"{first + 1:032x}", f"{first * 3 + 3:016x}", [{"role": "user", "content": "Go."}]
        for n in range(first, first + _TURNS):
            args, call, at = json.dumps({"id": f"item-{n}", "month": "2026-11"}), f"call_{n:024}", 1_800_000_000 + 2 * n
            function = {"id": call, "type": "function", "function": {"name": "get", "arguments": args}}
            asked = {"role": "assistant", "tool_calls": [function]}
            yield Step(trace, f"{n * 3 + 1:016x}", root, "model", "chat", at, at + 1, list(history), [asked])
            yield Step(trace, f"{n * 3 + 2:016x}", root, "tool", "get", at + 1, at + 2, args, _RESULT, call)
            history += [asked, {"role": "tool", "tool_call_id": call, "content": _RESULT}]
        yield Step(trace, root, None, "agent", "agent", at + 2 - 2 * _TURNS, at + 2, None, None)


def _attributes(step: Step) -> Json:
    if step.kind == "tool":
        facts = {"name": step.name, "call.id": step.call, "call.arguments": step.input, "call.result": step.output}
        return {"gen_ai.operation.name": "execute_tool"} | {f"gen_ai.tool.{key}": value for key, value in facts.items()}
    if step.kind == "agent":
        return {"gen_ai.operation.name": "invoke_agent"}
    messages = {"gen_ai.input.messages": json.dumps(step.input), "gen_ai.output.messages": json.dumps(step.output)}
    return {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", **messages}


def _iso(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _otlp(step: Step) -> Json:
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in _attributes(step).items()]
    times = {"startTimeUnixNano": str(step.start * 10**9), "endTimeUnixNano": str(step.end * 10**9)}
    ids = {"traceId": step.trace, "spanId": step.id, "parentSpanId": step.parent or ""}
    return {**ids, "name": step.name, **times, "attributes": pairs, "status": {}}


def _sdk(step: Step) -> Json:
    return {
        "name": step.name,
        "context": {"trace_id": f"0x{step.trace}", "span_id": f"0x{step.id}", "trace_state": "[]"},
        "kind": "SpanKind.INTERNAL",
        "parent_id": step.parent and f"0x{step.parent}",
        "start_time": _iso(step.start),
        "end_time": _iso(step.end),
        "status": {"status_code": "UNSET"},
        "attributes": _attributes(step),
        "events": [],
        "links": [],
        "resource": {"attributes": {"telemetry.sdk.language": "python", "service.name": "agent"}, "schema_url": ""},
    }


def _jaeger(step: Step) -> Json:
    parents = [{"refType": "CHILD_OF", "traceID": step.trace, "spanID": step.parent}] if step.parent else []
    tags = [{"key": key, "type": "string", "value": value} for key, value in _attributes(step).items()]
    times = {"startTime": step.start * 10**6, "duration": (step.end - step.start) * 10**6}
    ids = {"traceID": step.trace, "spanID": step.id, "references": parents}
    return {**ids, "operationName": step.name, **times, "tags": tags, "logs": []}


def _mlflow(step: Step) -> Json:
    kind = {"model": "CHAT_MODEL"}.get(step.kind, step.kind.upper())
    sent = json.loads(step.input) if step.call else {"messages": step.input}
    facts = {"traceRequestId": step.trace, "spanType": kind, "spanInputs": sent, "spanOutputs": step.output}
    ids = {"trace_id": step.trace, "span_id": step.id, "parent_span_id": step.parent}
    times = {"start_time_unix_nano": step.start * 10**9, "end_time_unix_nano": step.end * 10**9}
    attributes = {f"mlflow.{key}": json.dumps(value) for key, value in facts.items()}
    return {**ids, "name": step.name, **times, "status": {"code": "STATUS_CODE_OK"}, "attributes": attributes}


def _mlflow_traces(spans: list[Json]) -> list[Json]:
    """MLflow exports one trace at a time."""
    return [{"info": {}, "data": {"spans": list(same)}} for _, same in groupby(spans, itemgetter("trace_id"))]


def _langfuse(step: Step) -> Json:
    kind = {"model": "GENERATION"}.get(step.kind, step.kind.upper())
    ids = {"id": step.id, "traceId": step.trace, "parentObservationId": step.parent}
    times = {"startTime": _iso(step.start), "endTime": _iso(step.end)}
    return {**ids, "type": kind, "name": step.name, **times, "input": step.input, "output": step.output}


def _langsmith(step: Step) -> Json:
    kind = {"model": "llm", "agent": "chain"}.get(step.kind, step.kind)
    ids = {"id": step.id, "trace_id": step.trace, "parent_run_id": step.parent}
    times = {"start_time": _iso(step.start), "end_time": _iso(step.end)}
    sent = json.loads(step.input) if step.call else {"messages": step.input}
    return {**ids, "run_type": kind, "name": step.name, **times, "inputs": sent, "outputs": {"output": step.output}}


def _openai_agents(step: Step) -> Json:
    kind = {"model": "generation", "tool": "function"}.get(step.kind, step.kind)
    ids = {"object": "trace.span", "id": step.id, "trace_id": step.trace, "parent_id": step.parent}
    data = {"type": kind, "name": step.name, "input": step.input, "output": step.output}
    return {**ids, "started_at": _iso(step.start), "ended_at": _iso(step.end), "span_data": data, "error": None}


def _each(spell: Callable[[Step], Json], wrap: Callable[[list[Json]], list[Json]] = list) -> Callable[[int], list[Any]]:
    return lambda calls: wrap([spell(step) for step in _steps(calls)])


RECORDS = {
    "OTLP, with messages": _each(_otlp, lambda spans: [{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}]),
    "Tempo": _each(_otlp, lambda spans: [{"batches": [{"scopeSpans": [{"spans": spans}]}]}]),
    "SDK `to_json`": _each(_sdk),
    "Jaeger": _each(_jaeger, lambda spans: [{"data": [{"traceID": "1", "spans": spans}]}]),
    "MLflow": _each(_mlflow, _mlflow_traces),
    "Langfuse": _each(_langfuse, lambda spans: [{"observations": spans}]),
    "LangSmith": _each(_langsmith),
    "OpenAI Agents SDK": _each(_openai_agents),
}


def lines(name: str) -> Callable[[int], bytes]:
    return lambda calls: "".join(json.dumps(record) + "\n" for record in RECORDS[name](calls)).encode()


def _protobuf(calls: int) -> bytes:
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    request = TracesData()
    spans = request.resource_spans.add().scope_spans.add().spans
    for step in _steps(calls):
        ids = {"trace_id": step.trace, "span_id": step.id, "parent_span_id": step.parent or ""}
        spans.add(
            **{field: bytes.fromhex(value) for field, value in ids.items()},
            name=step.name,
            start_time_unix_nano=step.start * 10**9,
            end_time_unix_nano=step.end * 10**9,
            attributes=[{"key": key, "value": {"string_value": value}} for key, value in _attributes(step).items()],
        )
    return request.SerializeToString()


def _protobuf_as_data(data: bytes) -> object:
    """The library makes no Python object until it is asked for one, so its parse alone is not comparable."""
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    return MessageToDict(TracesData.FromString(data))


def _seconds(job: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    job(*arguments)
    return time.process_time() - began


def fill(log: Path, write: Callable[[int], bytes]) -> int:
    """Writes a log of 100 MB, and gives its number of calls."""
    calls = 10**8 // len(write(100)) * 100
    log.write_bytes(write(calls))
    return calls


def _console(calls: int) -> bytes:
    return "\n".join(json.dumps(_sdk(step), indent=4) for step in _steps(calls)).encode()


def main() -> None:
    import msgspec

    from tracelens.trace.readers import read_traces

    logs = {"SDK console": (_console, msgspec.json.Decoder().decode_lines), "protobuf": (_protobuf, _protobuf_as_data)}
    with TemporaryDirectory() as folder:
        for name, (write, parse) in logs.items():
            calls = fill(log := Path(folder, "log"), write)
            ours, bare = _seconds(read_traces, log), _seconds(parse, log.read_bytes())
            print(f"{name}, {calls:,} calls: read in {ours:.2f} s, parsed in {bare:.2f} s, ratio {ours / bare:.1f}")


if __name__ == "__main__":
    main()
