"""One run, in each container: under an agent's span, `get` succeeds and then `put` fails."""

import gzip
import json
from datetime import UTC, datetime

import pytest
from formats_support import otlp, read, span
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from tracelens.errors import LogError
from tracelens.jsondata import digest
from tracelens.trace.readers import read_traces

TRACE, ROOT, EPOCH = "ab" * 16, "0f" * 8, 1_800_000_000
# Each is an id, a parent, a name, a start, an end and an error.
STEPS = [("01" * 8, ROOT, "get", 1, 2, None), ("02" * 8, ROOT, "put", 3, 5, "full"), (ROOT, None, "agent", 0, 9, None)]
ARGS = {"n": 1}


def attributes(name, error):
    if name == "agent":
        return {"openinference.span.kind": "AGENT"}
    output = {} if error else {"output.value": "A"}
    return {"openinference.span.kind": "TOOL", "tool.name": name, "input.value": json.dumps(ARGS), **output}


def iso(time):
    return datetime.fromtimestamp(EPOCH + time, UTC).isoformat().replace("+00:00", "Z")


def in_otlp(id, parent, name, start, end, error):
    status = {"code": "STATUS_CODE_ERROR", "message": error} if error else {}
    return span(id, start, end, attributes(name, error), parent, TRACE, status=status)


def in_sdk(id, parent, name, start, end, error):
    return {
        "name": name,
        "context": {"trace_id": f"0x{TRACE}", "span_id": f"0x{id}"},
        "parent_id": parent and f"0x{parent}",
        "start_time": iso(start),
        "end_time": iso(end),
        "status": {"status_code": "ERROR" if error else "UNSET", "description": error},
        "attributes": attributes(name, error),
    }


def in_numbers(id, parent, name, start, end, error):
    return in_sdk(id, None, name, start, end, error) | {
        "context": {"trace_id": int(TRACE, 16), "span_id": int(id, 16)},
        "parent_id": parent and int(parent, 16),
        "start_time": (EPOCH + start) * 1000,
        "end_time": (EPOCH + end) * 1000,
        "status": {"status_code": "error" if error else "ok", "description": error},
    }


def in_phoenix(id, parent, name, start, end, error):
    nested = {"input": {"value": json.dumps(ARGS)}, "output": {"value": None if error else "A"}}
    fields = {key: value for key, value in in_sdk(id, parent, name, start, end, error).items() if key != "status"}
    status = {"status_code": "ERROR" if error else "OK", "status_message": error}
    return fields | status | {"span_kind": "TOOL" if parent else "AGENT", "attributes": nested}


def in_jaeger(id, parent, name, start, end, error):
    tags = attributes(name, error) | ({"error": True, "otel.status_description": error} if error else {})
    return {
        "traceID": TRACE,
        "spanID": id,
        "operationName": name,
        "references": [{"refType": "CHILD_OF", "traceID": TRACE, "spanID": parent}] if parent else [],
        "startTime": (EPOCH + start) * 10**6,
        "duration": (end - start) * 10**6,
        "tags": [{"key": key, "value": value} for key, value in tags.items()],
    }


def in_mlflow(id, parent, name, start, end, error):
    facts = {"traceRequestId": "tr-1", "spanType": "TOOL" if parent else "AGENT", "spanInputs": ARGS}
    facts |= {} if error else {"spanOutputs": "A"}
    return {
        "trace_id": TRACE,
        "span_id": id,
        "parent_span_id": parent,
        "name": name,
        "start_time_unix_nano": (EPOCH + start) * 10**9,
        "end_time_unix_nano": (EPOCH + end) * 10**9,
        "status": {"code": "STATUS_CODE_ERROR" if error else "STATUS_CODE_OK", "message": error},
        "attributes": {f"mlflow.{key}": json.dumps(value) for key, value in facts.items()},
    }


def in_langfuse(id, parent, name, start, end, error):
    facts = {"type": "TOOL" if parent else "SPAN", "name": name, "input": ARGS, "output": None if error else "A"}
    facts |= {"level": "ERROR" if error else "DEFAULT", "statusMessage": error}
    return {
        "id": id,
        "traceId": TRACE,
        "parentObservationId": parent,
        "startTime": iso(start),
        "endTime": iso(end),
    } | facts


def in_langsmith(id, parent, name, start, end, error):
    facts = {"run_type": "tool" if parent else "chain", "name": name, "inputs": ARGS, "error": error}
    facts |= {"outputs": None if error else {"output": "A"}}
    return {
        "id": id,
        "trace_id": TRACE,
        "parent_run_id": parent,
        "start_time": iso(start),
        "end_time": iso(end),
    } | facts


def in_langsmiths_second_api(id, parent, *rest):
    run = in_langsmith(id, None, *rest)
    return run | {"run_type": "TOOL" if parent else "CHAIN", "parent_run_ids": [parent] if parent else []}


def in_openai_agents(id, parent, name, start, end, error):
    data = {"type": "function" if parent else "agent", "name": name, "input": json.dumps(ARGS)}
    facts = {"span_data": data | {"output": None if error else "A"}, "error": error and {"message": error}}
    return {"id": id, "trace_id": TRACE, "parent_id": parent, "started_at": iso(start), "ended_at": iso(end)} | facts


def each(spell):
    return [spell(*step) for step in STEPS]


def protobuf(steps=STEPS):
    request = TracesData()
    spans = request.resource_spans.add().scope_spans.add().spans
    for id, parent, name, start, end, error in steps:
        spans.add(
            trace_id=bytes.fromhex(TRACE),
            span_id=bytes.fromhex(id),
            parent_span_id=bytes.fromhex(parent or ""),
            start_time_unix_nano=(EPOCH + start) * 10**9,
            end_time_unix_nano=(EPOCH + end) * 10**9,
            status={"code": 2 if error else 0, "message": error},
            attributes=[{"key": key, "value": {"string_value": text}} for key, text in attributes(name, error).items()],
        )
    return request.SerializeToString()


def console(between="\n"):
    return between.join(json.dumps(one, indent=4) for one in each(in_sdk))


*_CHILDREN, _TOP = each(in_langsmith)
CONTAINERS = {
    "OTLP JSON": otlp(*each(in_otlp)),
    "OTLP protobuf": protobuf(),
    "OTLP protobuf, compressed": gzip.compress(protobuf()),
    "OTLP protobuf, joined with cat": protobuf(STEPS[:1]) + protobuf(STEPS[1:]),
    "the Collector's file": b"".join(len(one).to_bytes(4) + one for one in (protobuf(STEPS[:1]), protobuf(STEPS[1:]))),
    "Tempo": {"batches": [{"instrumentationLibrarySpans": [{"spans": each(in_otlp)}]}]},
    "Tempo's second API": {"trace": otlp(*each(in_otlp))},
    "to_json": tuple(each(in_sdk)),
    "console": console().encode(),
    "console among the program's own output": ("Hi {you}\n" + console("\n{'a': 1}\nthinking...") + "\nBye").encode(),
    "console on Windows": console().replace("\n", "\r\n").encode("utf-16"),
    "a flat list": {"spans": each(in_numbers)},
    "a list of OTLP spans": each(in_otlp),
    "Phoenix": {"data": each(in_phoenix)},
    "Jaeger": {"data": [{"traceID": TRACE, "spans": each(in_jaeger)}]},
    "MLflow": {"info": {}, "data": {"spans": each(in_mlflow)}},
    "Langfuse's download": {"trace": {"id": TRACE, "name": "chat", "input": "go"}, "observations": each(in_langfuse)},
    "Langfuse's API": {"id": TRACE, "name": "chat", "input": "go", "observations": each(in_langfuse)},
    "LangSmith's list": tuple(each(in_langsmith)),
    "LangSmith's second API": {"items": each(in_langsmiths_second_api), "next_cursor": None},
    "Langfuse's second API": {"data": each(in_langfuse), "meta": {"cursor": None}},
    "LangSmith's tree": _TOP | {"child_runs": _CHILDREN},
    "OpenAI Agents SDK": ({"object": "trace", "id": TRACE, "workflow_name": "w"}, *each(in_openai_agents)),
}


@pytest.fixture
def read_any(tmp_path):
    def reading(content):
        if not isinstance(content, bytes):
            return read(content)
        (tmp_path / "log").write_bytes(content)
        return read_traces(tmp_path / "log")

    return reading


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_run_under_the_same_key(name, read_any):
    (trace,) = read_any(CONTAINERS[name])
    calls = [(call.tool, call.args, call.status, call.result, call.duration) for call in trace.calls]
    assert calls == [("get", ARGS, "ok", "A", 1), ("put", ARGS, "error", "full", 2)]
    assert (trace.gaps, trace.failure, trace.started_at, trace.duration) == ([], None, EPOCH, 9)
    assert trace.key == digest("otel", TRACE)


def test_a_file_that_is_cut_short_never_reads_as_whole(read_any):
    assert read_any(console().encode()[:-20])[0].gaps
    with pytest.raises(LogError, match="damaged or cut short"):
        read_any(protobuf()[:-20])


@pytest.mark.parametrize(
    "strange",
    [
        {"resourceSpans": [{"scopeSpans": [{"items": [in_otlp(*STEPS[1])]}]}]},
        {"moved": [{"scopeSpans": [{"spans": [in_otlp(*STEPS[1])]}]}]},
        {"name": "put", "attributes": attributes("put", None)},
        {"data": each(in_langfuse), "meta": {"cursor": "next"}},
        {"resourceSpans": [], "tracelens_lost": "an export could not be read"},
    ],
)
def test_a_record_that_may_hide_a_span_is_a_gap(strange):
    assert len(read((CONTAINERS["OTLP JSON"], {"resourceMetrics": []}, strange))[0].gaps) == 1


@pytest.mark.parametrize("no_id", [None, ""])
@pytest.mark.parametrize(
    "record",
    [
        lambda args: {"traceId": TRACE, "type": "TOOL", "name": "get", "startTime": EPOCH, "input": args},
        lambda args: {"trace_id": TRACE, "span_data": {"type": "function", "name": "get", "input": args}},
    ],
)
def test_spans_that_have_no_id_are_each_a_call(tmp_path, record, no_id):
    path = tmp_path / "spans.json"
    path.write_text(json.dumps([record({"n": n}) | {"id": no_id} for n in (1, 2)]))
    (trace,) = read_traces(path)
    assert [(call.tool, call.args) for call in trace.calls] == [("get", {"n": 1}), ("get", {"n": 2})]
