"""Containers with one record for each span: the Python SDK's `to_json`, MLflow, Phoenix, Jaeger and home-made lists."""

from collections.abc import Iterable, Iterator
from typing import Any

from tracelens.jsondata import decode, digest, parsed
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.api.fields import first
from tracelens.trace.readers.spans.containers.otlp import error_in, logged, mapping
from tracelens.trace.readers.spans.span import Event, Span, SpanFile, nanoseconds

_TRACE_DIGITS, _SPAN_DIGITS = 32, 16
_COLUMN = "attributes."
_PARENT = ("parent_id", "parent_span_id", "parentSpanId", "parentId", "parent")
_START = ("start_time", "start_time_unix_nano", "startTimeUnixNano", "startTime", "start_time_ns", "start")
_END = ("end_time", "end_time_unix_nano", "endTimeUnixNano", "endTime", "end_time_ns", "end")
# Phoenix and a few others nest an attribute's name at its dots. Below these, the nesting is the value's own.
_NAMESPACES = frozenset({"gen_ai", "llm", "tool", "tool_call", "input", "output", "openinference", "ai", "traceloop"})
_VALUES = (".value", ".arguments", ".args", ".result", ".messages", ".definitions", "parameters", "schema")


def span(file: SpanFile, record: Record) -> None:
    context: Record = record.get("context") or record
    trace = str(_id(context.get("trace_id") or first(record, ("traceId", "context.trace_id")), _TRACE_DIGITS))
    own = _id(context.get("span_id") or first(record, ("spanId", "context.span_id"))) or digest(record)
    attributes, parent, is_remote = _attributes(record), first(record, _PARENT), None
    if isinstance(parent, dict):
        is_remote = parent.get("is_remote")
        parent = parent.get("span_id")
    if not attributes and (strange := next(filter(_has_dotted_names, record.values()), None)):
        file.doubt(f"a span holds {next(iter(strange))[:60]} outside its attributes", trace)
    if "mlflow.traceRequestId" in attributes:  # MLflow writes every value as JSON, and saves only whole traces
        attributes, is_remote = {name: _decoded(value) for name, value in attributes.items()}, False
    start, end = nanoseconds(first(record, _START)), nanoseconds(first(record, _END))
    listed = record.get("events") or record.get("span_events") or ()
    events = [Event(first(event, ("name", "event_name")), _attributes(event)) for event in listed]
    name, error = record["name"] or "", _error(record)
    file.add(Span(trace, own, _id(parent), name, start, end, attributes, events, error, is_remote))


def log_record(file: SpanFile, record: Record) -> None:
    event = logged(record.get("event_name"), record.get("attributes") or {}, record["body"])
    file.events.append((str(_id(record.get("trace_id"), _TRACE_DIGITS)), str(_id(record["span_id"])), event))


def jaeger_span(file: SpanFile, record: Record) -> None:
    trace, tags, start = record["traceID"], _tags(record["tags"]), int(record["startTime"]) * 1000
    parents = (one["spanID"] for one in record.get("references") or () if one["traceID"] == trace)
    parent, end = next(parents, None) or _id(record.get("parentSpanID")), start + int(record["duration"]) * 1000
    logs = (_tags(log["fields"]) for log in record.get("logs") or ())
    events = [Event(fields.get("event", ""), fields) for fields in logs]
    code = "error" if tags.get("error") in (True, "true") else tags.get("otel.status_code")
    error = error_in(code, tags.get("otel.status_description"))
    file.add(Span(trace, record["spanID"], parent, record["operationName"], start, end, tags, events, error))


def _tags(pairs: list[Record] | None) -> dict[str, Any]:
    return {pair["key"]: pair["value"] for pair in pairs or ()}


def _id(written: Any, digits: int = _SPAN_DIGITS) -> str | None:
    """In hex, as OTLP has it, so that a run has one key whichever way it was saved."""
    if not written:
        return None
    text: str = f"{written:0{digits}x}" if type(written) is int else written.removeprefix("0x")
    return text if text.strip("0") else None


def _error(record: Record) -> str | None:
    status = record.get("status")
    if type(status) is dict:
        return error_in(status.get("status_code") or status.get("code"), first(status, ("description", "message")))
    return error_in(status or record.get("status_code"), record.get("status_message"))


def _attributes(record: Record) -> dict[str, Any]:
    written = record.get("attributes")
    if written is None:  # a table has a column for each
        columns = ((name.removeprefix(_COLUMN), one) for name, one in record.items() if name.startswith(_COLUMN))
        written = dict(_flattened(columns))
    elif type(written) is list:
        written = mapping(written)
    elif type(written) is str:
        written = decode(written)
    if not _NAMESPACES.isdisjoint(written):
        written = dict(_flattened(written.items()))
    if "span_kind" in record and str(record["span_kind"]).upper() in ("TOOL", "LLM", "AGENT", "CHAIN"):
        return {"openinference.span.kind": record["span_kind"], **written}
    attributes: dict[str, Any] = written
    return attributes


def _flattened(fields: Iterable[tuple[object, Any]], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields:
        path = f"{prefix}{name}"
        is_nested = path.partition(".")[0] in _NAMESPACES and not path.endswith(_VALUES)
        if is_nested and type(value) is dict:
            yield from _flattened(value.items(), f"{path}.")
        elif is_nested and type(value) is list and value and type(value[0]) is dict:
            yield from _flattened(enumerate(value), f"{path}.")
        else:
            yield path, value


def _has_dotted_names(value: Any) -> bool:
    return type(value) is dict and any("." in name for name in value)


def _decoded(value: Any) -> Any:
    """Lists and objects stay as text, since most are never looked at."""
    return value if type(value) is not str or value[:1] in "{[" else parsed(value, otherwise=value)
