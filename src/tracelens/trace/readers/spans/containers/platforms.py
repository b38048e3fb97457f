"""The exports of LangSmith, Langfuse and the OpenAI Agents SDK, whose fields become the attributes of a convention."""

from collections.abc import Iterator
from typing import Any

from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.spans.span import Doubt, Found, Span, as_data, nanoseconds


def langsmith_run(run: Record, trace: str | None = None, parent: str | None = None) -> Iterator[Found]:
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
    yield Span(trace, run["id"], parent, run["name"] or "", start, end, attributes, [], error, False)
    if start and not end:
        yield Doubt("the log was saved while a part of the run was still going", trace)
    for child in run.get("child_runs") or ():
        yield from langsmith_run(child, trace, run["id"])
    for name, value in run.items():
        if name != "child_runs" and type(value) is list and value and type(value[0]) is dict and "run_type" in value[0]:
            yield Doubt(f"the log holds runs under '{name[:40]}', which were not read", trace)


def _langchain_usage(outputs: Any) -> Record:
    match outputs:
        case {"generations": [[{"message": {"kwargs": {"usage_metadata": dict(usage)}}}, *_], *_]}:
            return usage
        case {"usage_metadata": dict(usage)}:
            return usage
    return {}


def langfuse_observation(record: Record) -> Iterator[Found]:
    """The API and the UI spell its fields in camel case, and the batch exports with underscores."""

    def field(camel: str, snake: str) -> Any:
        return record.get(camel) or record.get(snake)

    metadata, usage = (
        as_data(record.get("metadata")),
        field("usageDetails", "usage_details") or record.get("usage") or {},
    )
    original = as_data(metadata.get("attributes")) if type(metadata) is dict else None
    attributes = (original if type(original) is dict else {}) | {
        "langfuse.observation.type": record["type"],
        "langfuse.observation.input": record.get("input"),
        "langfuse.observation.output": record.get("output"),
    }
    if record["type"] == "GENERATION":
        attributes["langfuse.observation.model.name"] = record.get("model") or record.get("provided_model_name")
        attributes["langfuse.observation.usage_details"] = usage
    trace = str(field("traceId", "trace_id"))
    start, end = nanoseconds(field("startTime", "start_time")), nanoseconds(field("endTime", "end_time"))
    error = str(field("statusMessage", "status_message") or "") if record.get("level") == "ERROR" else None
    parent = field("parentObservationId", "parent_observation_id")
    yield Span(trace, record["id"], parent, record.get("name") or "", start, end, attributes, [], error)


_FIELDS = {"input": "input.value", "output": "output.value", "model": "llm.model_name", "call_id": "tool.id"}


def openai_agents_span(record: Record) -> Iterator[Found]:
    data, problem = record["span_data"], record.get("error")
    attributes = {name: data[field] for field, name in _FIELDS.items() if field in data}
    attributes["openai_agents.span.type"] = kind = (data.get("data") or {}).get("sdk_span_type") or data["type"]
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
    name = data["name"] if kind == "function" else data.get("name") or kind
    yield Span(
        record["trace_id"], record["id"], record.get("parent_id"), name, start, end, attributes, [], error, False
    )
