"""The ways in which spans are saved. Each container gives the same Span, and knows nothing of what it means."""

from collections.abc import Callable, Iterable
from typing import Any

from tracelens.trace.accounting.shapes import could_hold_action
from tracelens.trace.logs.documents import is_list
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.spans.containers import flat, otlp, platforms
from tracelens.trace.readers.spans.span import SpanFile

Container = Callable[[SpanFile, Record], None]

# A record is in a container if it has all of these fields.
_CONTAINERS: list[tuple[set[str], Container]] = [
    ({"resourceSpans"}, otlp.export),
    ({"span_data", "trace_id"}, platforms.openai_agents_span),
    ({"run_type", "id", "name"}, platforms.langsmith_run),
    ({"traceId", "startTime", "type", "id"}, platforms.langfuse_observation),
    ({"trace_id", "start_time", "type", "parent_observation_id"}, platforms.langfuse_observation),
    ({"spanID", "operationName"}, flat.jaeger_span),
    ({"context", "name", "start_time"}, flat.span),
    ({"context.span_id", "name"}, flat.span),
    ({"span_id", "name", "attributes"}, flat.span),
    ({"spanId", "name", "attributes"}, flat.span),
    ({"span_id", "name", "start_time"}, flat.span),
    ({"resourceLogs"}, otlp.export),
    ({"span_id", "body", "severity_number"}, flat.log_record),
    ({"object", "workflow_name"}, lambda file, record: None),  # the OpenAI Agents SDK's heading of a trace
    ({"resourceMetrics"}, lambda file, record: None),
    ({"resource_metrics"}, lambda file, record: None),
    *(({name}, otlp.resource) for name in otlp.SCOPE_LISTS),
]
# The fields in which Tempo, Jaeger, Langfuse, MLflow and others wrap their spans, at any depth.
_ENVELOPES = ("observations", "spans", "batches", "data", "trace", "traces", "runs", "items", "result")
_DEEPEST_ENVELOPE = 4
_SPAN_FIELDS = ("attributes", "tags", "inputs", "input", "traceId", "trace_id")


def add_record(file: SpanFile, record: Record) -> None:
    """Every record is read, or is known to hold no span, or raises a doubt."""
    if container := _container_of(record):
        container(file, record)
    elif (inner := _contents(record)) is not None:
        if record.get("next_cursor") or (type(meta := record.get("meta")) is dict and meta.get("cursor")):
            file.doubt("the log is one page of a longer list of spans")
        for one in inner:
            add_record(file, one)
    elif _has_part_of_a_span(record) or could_hold_action(record):
        file.doubt("the log holds a record that is not a whole span, and may be an action")


def _has_part_of_a_span(record: Record) -> bool:
    pending: list[Any] = [record]
    for node in pending:
        if type(node) is dict:
            if any("span" in name.lower() or name in _SPAN_FIELDS for name in node):
                return True
            pending += node.values()
        elif is_list(node):
            pending += node
    return False


def _container_of(record: Record) -> Container | None:
    fields = record.keys()
    for marks, container in _CONTAINERS:
        if fields >= marks:
            return container
    return None


def _contents(record: Record) -> Iterable[Any] | None:
    """What an envelope holds, or None if the record is no envelope."""
    for name in _ENVELOPES:
        if type(inner := record.get(name)) is dict:
            return [inner]
        if is_list(inner) and (not inner or type(inner[0]) is dict):
            return inner
    return None


def holds_spans(record: Any, depth: int = 0) -> bool:
    if type(record) is not dict or "role" in record or depth > _DEEPEST_ENVELOPE:
        return False
    return bool(_container_of(record)) or holds_spans(next(iter(_contents(record) or ()), None), depth + 1)
