"""OTLP JSON, which Tempo also uses, under the name `batches`."""

from sys import intern
from typing import Any

from tracelens.jsondata import digest
from tracelens.trace.building.content import string
from tracelens.trace.logs.documents import is_list
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.spans.span import Event, Span, SpanFile

SCOPE_LISTS = ("scopeSpans", "instrumentationLibrarySpans", "scopeLogs")
_KNOWS_IF_REMOTE, _IS_REMOTE = 0x100, 0x200


def export(file: SpanFile, record: Record) -> None:
    if lost := record.get("tracelens_lost"):  # written by `capture --otlp`
        file.doubt(str(lost))
    for name in ("resourceSpans", "resourceLogs"):
        for one in record.get(name) or ():
            resource(file, one)


def resource(file: SpanFile, record: Record) -> None:
    _doubt_other_lists(file, record, SCOPE_LISTS)
    for scope in (scope for name in SCOPE_LISTS for scope in record.get(name) or ()):
        _doubt_other_lists(file, scope, ("spans", "logRecords"))
        for span in scope.get("spans") or ():
            if "attributes" not in span:
                _doubt_other_lists(file, span, ("events", "links"))
            file.add(_span(span))
        for log in scope.get("logRecords") or ():
            event = logged(log.get("eventName"), mapping(log.get("attributes")), _value(log.get("body") or {}))
            file.events.append((str(log.get("traceId")), str(log.get("spanId")), event))


def _doubt_other_lists(file: SpanFile, record: Record, known: tuple[str, ...]) -> None:
    for name, value in record.items():
        if name not in known and is_list(value) and value:
            file.doubt(f"the log holds a list named '{name[:40]}', which OTLP does not have")


def _span(span: Record) -> Span:
    status, parent, events = span.get("status") or {}, span.get("parentSpanId") or "", span.get("events")
    return Span(
        str(span.get("traceId")),
        string(span.get("spanId")) or digest(span),
        parent if parent.strip("0") else None,
        span.get("name") or "",
        int(span.get("startTimeUnixNano") or 0),
        int(span.get("endTimeUnixNano") or 0),
        mapping(span.get("attributes")),
        [Event(event.get("name", ""), mapping(event.get("attributes"))) for event in events] if events else [],
        error_in(status.get("code"), status.get("message")),
        parent_is_remote(int(span.get("flags") or 0)),
        bool(span.get("droppedAttributesCount") or span.get("droppedEventsCount")),
    )


def error_in(code: Any, message: Any) -> str | None:
    """A status is a number, or a word such as ERROR, STATUS_CODE_ERROR or StatusCode.ERROR."""
    failed = code == 2 or (type(code) is str and code.lower().endswith(("error", "failed", "2")))
    return str(message or "") if failed else None


def parent_is_remote(flags: int) -> bool | None:
    return bool(flags & _IS_REMOTE) if flags & _KNOWS_IF_REMOTE else None


def logged(name: Any, attributes: dict[str, Any], body: Any) -> Event:
    return Event(str(name or attributes.get("event.name")), attributes | body if type(body) is dict else attributes)


def mapping(pairs: list[Record] | None) -> dict[str, Any]:
    """An attribute with only a key has no value, and is left out."""
    return {
        intern(pair["key"]): _value(pair["value"] or {}) for pair in pairs or () if len(pair) > 1 or not pair["key"]
    }


def _value(typed: Record) -> Any:
    if "stringValue" in typed:
        return typed["stringValue"]
    for kind, value in typed.items():
        match kind:
            case "intValue":
                return int(value)
            case "arrayValue":
                return [_value(item) for item in value.get("values") or ()]
            case "kvlistValue":
                return mapping(value.get("values"))
        return value
    return None
