"""The exports of LangSmith, Langfuse and the OpenAI Agents SDK, whose fields become the attributes of a convention."""

from typing import Any

from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.api.fields import first
from tracelens.trace.readers.spans.span import Span, SpanFile, as_data, nanoseconds

_OPENAI_FIELDS = {"input": "input.value", "output": "output.value", "model": "llm.model_name", "call_id": "tool.id"}


def langsmith_run(file: SpanFile, run: Record, trace: str | None = None, parent: str | None = None) -> None:
    trace, extra = str(trace or run.get("trace_id") or run["id"]), run.get("extra") or {}
    kind, status = run["run_type"].lower(), str(run.get("status")).lower()
    parent = parent or run.get("parent_run_id") or next(reversed(run.get("parent_run_ids") or ()), None)
    metadata, usage = run.get("metadata") or extra.get("metadata") or {}, _langchain_usage(run.get("outputs"))
    attributes = {
        "langsmith.span.kind": kind,
        "input.value": run.get("inputs"),
        "output.value": run.get("outputs") or None,
    }
    if kind == "tool":
        attributes["tool.id"] = extra.get("tool_call_id")
    elif kind == "llm":
        attributes |= {
            "llm.model_name": metadata.get("ls_model_name"),
            "llm.invocation_parameters": extra.get("invocation_params"),
            "gen_ai.usage.input_tokens": run.get("prompt_tokens") or usage.get("input_tokens"),
            "gen_ai.usage.output_tokens": run.get("completion_tokens") or usage.get("output_tokens"),
        }
    start, end = nanoseconds(run.get("start_time")), nanoseconds(run.get("end_time"))
    error = run.get("error") or ("" if status in ("error", "cancelled") else None)
    file.add(Span(trace, run["id"], parent, run["name"] or "", start, end, attributes, [], error, False))
    if start and not end:
        file.doubt("the log was saved while a part of the run was still going", trace)
    for child in run.get("child_runs") or ():
        langsmith_run(file, child, trace, run["id"])
    for name, value in run.items():
        if name != "child_runs" and type(value) is list and value and type(value[0]) is dict and "run_type" in value[0]:
            file.doubt(f"the log holds runs under '{name[:40]}', which were not read", trace)


def _langchain_usage(outputs: Any) -> Record:
    match outputs:
        case {"generations": [[{"message": {"kwargs": message}}, *_], *_]}:
            return _langchain_usage(message)
        case {"usage_metadata": dict(usage)}:
            return usage
    return {}


def langfuse_observation(file: SpanFile, record: Record) -> None:
    """The API and the UI spell its fields in camel case, and the batch exports with underscores."""
    metadata = as_data(record.get("metadata"))
    original = as_data(metadata.get("attributes")) if type(metadata) is dict else None
    attributes = (original if type(original) is dict else {}) | {
        "langfuse.observation.type": record["type"],
        "langfuse.observation.input": record.get("input"),
        "langfuse.observation.output": record.get("output"),
    }
    if record["type"] == "GENERATION":
        usage = first(record, ("usageDetails", "usage_details")) or record.get("usage")
        attributes["langfuse.observation.usage_details"] = usage
        attributes["langfuse.observation.model.name"] = record.get("model") or record.get("provided_model_name")
    trace = str(first(record, ("traceId", "trace_id")))
    start = nanoseconds(first(record, ("startTime", "start_time")))
    end = nanoseconds(first(record, ("endTime", "end_time")))
    error = str(first(record, ("statusMessage", "status_message")) or "") if record.get("level") == "ERROR" else None
    parent = first(record, ("parentObservationId", "parent_observation_id")) or None
    file.add(Span(trace, record["id"], parent, record.get("name") or "", start, end, attributes, [], error))


def openai_agents_span(file: SpanFile, record: Record) -> None:
    data, problem = record["span_data"], record.get("error")
    kind = (data.get("data") or {}).get("sdk_span_type") or data["type"]
    attributes = {name: data[field] for field, name in _OPENAI_FIELDS.items() if field in data}
    attributes["openai_agents.span.type"] = kind
    if kind in ("generation", "response"):
        usage = data.get("usage") or {}
        attributes["gen_ai.tool.definitions"] = data.get("tools")
        attributes |= {f"gen_ai.usage.{name}": usage.get(name) for name in ("input_tokens", "output_tokens")}
    elif kind == "agent":
        attributes["openai_agents.tools"] = data.get("tools")
    start, end = nanoseconds(record.get("started_at")), nanoseconds(record.get("ended_at"))
    details = (problem or {}).get("data") or {}
    cause = details.get("error") or details.get("tool_name")
    error = problem and f"{problem.get('message')}{f': {cause}' if cause else ''}"
    name, parent = data["name"] if kind == "function" else data.get("name") or kind, record.get("parent_id")
    file.add(Span(record["trace_id"], record["id"], parent, name, start, end, attributes, [], error, False))
