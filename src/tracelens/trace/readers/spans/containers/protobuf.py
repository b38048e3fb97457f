"""OTLP as protobuf: one export request, several run together, or the Collector's file with a length before each."""

from collections.abc import Iterator
from typing import Any

from tracelens.errors import LogError
from tracelens.trace.readers.spans.containers.otlp import error_in, parent_is_remote
from tracelens.trace.readers.spans.span import Event, Span, SpanFile


def spans_in(data: bytes, name: str) -> SpanFile:
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    file = SpanFile()
    try:
        for request in _requests(data):
            for resource in TracesData.FromString(request).resource_spans:
                for span in (span for scope in resource.scope_spans for span in scope.spans):
                    file.add(_span(span))
    except (DecodeError, EOFError):
        raise LogError(f"{name}: the OTLP protobuf is damaged or cut short") from None
    return file


def _requests(data: bytes) -> Iterator[bytes]:
    if data.startswith(b"\n"):
        yield data
        return
    end = 0
    while end < len(data):
        start = end + 4
        if (end := start + int.from_bytes(data[end:start])) > len(data):
            raise EOFError
        yield data[start:end]


def _span(span: Any) -> Span:
    parent, status = span.parent_span_id, span.status
    return Span(
        span.trace_id.hex(),
        span.span_id.hex(),
        parent.hex() if any(parent) else None,
        span.name,
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        _mapping(span.attributes),
        [Event(event.name, _mapping(event.attributes)) for event in span.events],
        error_in(status.code, status.message),
        parent_is_remote(span.flags),
        bool(span.dropped_attributes_count or span.dropped_events_count),
    )


def _mapping(pairs: Any) -> dict[str, Any]:
    return {pair.key: pair.value.string_value or _value(pair.value) for pair in pairs}


def _value(typed: Any) -> Any:
    match kind := typed.WhichOneof("value"):
        case "array_value":
            return [_value(item) for item in typed.array_value.values]
        case "kvlist_value":
            return _mapping(typed.kvlist_value.values)
        case "bytes_value" | None:
            return None
    return getattr(typed, kind)
