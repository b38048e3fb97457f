"""Containers with one record for each span: the Python SDK's `to_json`, MLflow, Phoenix, Jaeger and home-made lists."""

from collections.abc import Iterator
from typing import Any

from tracelens.jsondata import decode, digest
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.spans.containers.otlp import error_in, logged, mapping
from tracelens.trace.readers.spans.span import Doubt, Event, Found, LoggedEvent, Span, nanoseconds

_TRACE_DIGITS, _SPAN_DIGITS = 32, 16
_PARENT = ("parent_id", "parent_span_id", "parentSpanId", "parentId", "parent")
_START = ("start_time", "start_time_unix_nano", "startTimeUnixNano", "startTime", "start_time_ns", "start")
_END = ("end_time", "end_time_unix_nano", "endTimeUnixNano", "endTime", "end_time_ns", "end")
# Phoenix and a few others nest an attribute's name at its dots. Below these, the nesting is the value's own.
_NAMESPACES = frozenset({"gen_ai", "llm", "tool", "tool_call", "input", "output", "openinference", "ai", "traceloop"})
_VALUES = (".value", ".arguments", ".args", ".result", ".messages", ".definitions", "parameters", "schema")


def span(record: Record) -> Iterator[Found]:
    context: Record = record.get("context") or record
    trace = _id(context.get("trace_id") or _first(record, ("traceId", "context.trace_id")), _TRACE_DIGITS)
    own = _id(context.get("span_id") or _first(record, ("spanId", "context.span_id")), _SPAN_DIGITS)
    parent: Any = _first(record, _PARENT)
    is_remote: bool | None = None
    if isinstance(parent, dict):
        parent, is_remote = parent.get("span_id"), parent.get("is_remote")
    attributes = _attributes(record)
    if not attributes and (strange := next(filter(_has_dotted_names, record.values()), None)):
        yield Doubt(f"a span holds {next(iter(strange))[:60]} outside its attributes", str(trace))
    if "mlflow.traceRequestId" in attributes:  # MLflow writes every value as JSON, and saves only whole traces
        attributes, is_remote = {name: _decoded(value) for name, value in attributes.items()}, False
    events = record.get("events") or record.get("span_events")
    yield Span(
        str(trace),
        own or digest(record),
        _id(parent, _SPAN_DIGITS),
        record["name"] or "",
        nanoseconds(_first(record, _START)),
        nanoseconds(_first(record, _END)),
        attributes,
        [Event(event.get("name") or event.get("event_name"), _attributes(event)) for event in events] if events else [],
        _error(record),
        is_remote,
    )


def log_record(record: Record) -> Iterator[Found]:
    event = logged(record.get("event_name"), record.get("attributes") or {}, record["body"])
    yield LoggedEvent(str(_id(record.get("trace_id"), _TRACE_DIGITS)), str(_id(record["span_id"], _SPAN_DIGITS)), event)


def jaeger_span(record: Record) -> Iterator[Found]:
    tags, start = _tags(record["tags"]), int(record["startTime"]) * 1000
    parents = (one["spanID"] for one in record.get("references") or () if one["traceID"] == record["traceID"])
    logs = [_tags(log["fields"]) for log in record.get("logs") or ()]
    code = "error" if tags.get("error") in (True, "true") else tags.get("otel.status_code")
    yield Span(
        record["traceID"],
        record["spanID"],
        next(parents, None) or _id(record.get("parentSpanID"), _SPAN_DIGITS),
        record["operationName"],
        start,
        start + int(record["duration"]) * 1000,
        tags,
        [Event(fields.get("event", ""), fields) for fields in logs],
        error_in(code, tags.get("otel.status_description")),
    )


def _tags(pairs: list[Record] | None) -> dict[str, Any]:
    return {pair["key"]: pair["value"] for pair in pairs or ()}


def _first(record: Record, names: tuple[str, ...]) -> Any:
    for name in names:
        if name in record:
            return record[name]
    return None


def _id(written: Any, digits: int) -> str | None:
    """In hex, as OTLP has it, so that a run has one key whichever way it was saved."""
    if not written:
        return None
    text: str = f"{written:0{digits}x}" if type(written) is int else written.removeprefix("0x")
    return text if text.strip("0") else None


def _error(record: Record) -> str | None:
    status = record.get("status")
    if type(status) is dict:
        return error_in(status.get("status_code") or status.get("code"), _first(status, ("description", "message")))
    return error_in(status or record.get("status_code"), record.get("status_message"))


def _attributes(record: Record) -> dict[str, Any]:
    written = record.get("attributes")
    if written is None:  # a table has a column for each
        written = {name[11:]: value for name, value in record.items() if name.startswith("attributes.")}
        written = dict(_flattened(written, ""))
    elif type(written) is list:
        written = mapping(written)
    elif type(written) is str:
        written = decode(written)
    if not _NAMESPACES.isdisjoint(written):
        written = dict(_flattened(written, ""))
    if "span_kind" in record and str(record["span_kind"]).upper() in ("TOOL", "LLM", "AGENT", "CHAIN"):
        return {"openinference.span.kind": record["span_kind"], **written}
    attributes: dict[str, Any] = written
    return attributes


def _flattened(nested: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in nested.items():
        path = prefix + name
        if path.partition(".")[0] not in _NAMESPACES or path.endswith(_VALUES):
            yield path, value
        elif type(value) is dict:
            yield from _flattened(value, f"{path}.")
        elif type(value) is list and value and type(value[0]) is dict:
            yield from _flattened({str(place): item for place, item in enumerate(value)}, f"{path}.")
        else:
            yield path, value


def _has_dotted_names(value: Any) -> bool:
    return type(value) is dict and any("." in name for name in value)


def _decoded(value: Any) -> Any:
    """Lists and objects stay as text, since most are never looked at."""
    if type(value) is not str or value[:1] in "{[":
        return value
    try:
        return decode(value)
    except ValueError:
        return value
