"""What each convention calls the same things: GenAI, OpenInference, OpenLLMetry, Vercel's `ai.*`, MLflow and others.

Spans often follow several at once, so each fact is looked for under all of its names, in order.
"""

import re
from functools import lru_cache
from typing import Any

from tracelens.trace.building.content import count
from tracelens.trace.readers.spans.span import Kind, Span, as_data


def _kinds(**names: str) -> dict[str, Any]:
    return {name: kind for kind, listed in names.items() for name in listed.split()}


# The attribute in which a convention says what a span is, and the values that we know, in lower case.
KINDS: dict[str, dict[str, Kind]] = {
    "gen_ai.operation.name": _kinds(
        tool="execute_tool",
        model="chat generate_content text_completion call_llm",
        agent="invoke_agent invoke_workflow invoke_graph invoke_swarm",
        step="create_agent embeddings retrieval execute_task agent_step execute_event_loop_cycle chain",
    ),
    "openinference.span.kind": _kinds(
        tool="tool", model="llm", agent="agent", step="chain retriever embedding reranker guardrail evaluator prompt"
    ),
    "traceloop.span.kind": _kinds(tool="tool", agent="agent workflow", step="task"),
    "llm.request.type": _kinds(model="chat completion", step="embedding rerank"),
    "ai.operationId": _kinds(
        tool="ai.toolcall",
        model="""ai.generatetext.dogenerate ai.streamtext.dostream
            ai.generateobject.dogenerate ai.streamobject.dostream""",
        agent="ai.generatetext ai.streamtext ai.generateobject ai.streamobject",
        step="ai.embed ai.embed.doembed ai.embedmany ai.embedmany.doembed",
    ),
    "mlflow.spanType": _kinds(
        tool="tool",
        model="llm chat_model",
        agent="agent workflow",
        step="chain task retriever embedding reranker parser memory guardrail evaluator",
    ),
    "langsmith.span.kind": _kinds(tool="tool", model="llm", step="chain retriever embedding prompt parser"),
    "langfuse.observation.type": _kinds(
        tool="tool", model="generation", agent="agent", step="chain retriever embedding guardrail evaluator"
    ),
    "openai_agents.span.type": _kinds(
        tool="function",
        model="generation response",
        agent="agent task",
        step="turn handoff guardrail mcp_tools transcription speech speech_group",
    ),
    "mcp.method.name": _kinds(tool="tools/call", step="tools/list initialize"),
}

TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
CALL_ID = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id", "tool_call_id")
# These hold a tool's arguments and result, or a model's request and response, according to the kind of span.
INPUT, OUTPUT = zip(
    ("input.value", "output.value"),
    ("traceloop.entity.input", "traceloop.entity.output"),
    ("mlflow.spanInputs", "mlflow.spanOutputs"),
    ("langfuse.observation.input", "langfuse.observation.output"),
    ("gen_ai.prompt", "gen_ai.completion"),
    ("gen_ai.input", "gen_ai.output"),
    strict=True,
)
ARGUMENTS, RESULT = zip(
    ("gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
    ("gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"),
    ("tool_arguments", "tool_response"),
    ("ai.toolCall.args", "ai.toolCall.result"),
    ("ai.toolCall.input", "ai.toolCall.output"),
    ("gen_ai.tool.args", "gen_ai.tool.output"),
    *zip(INPUT, OUTPUT, strict=True),
    strict=True,
)
# These hold nothing but messages.
SENT = ("gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request", "ai.prompt")
RECEIVED = ("gen_ai.output.messages", "gcp.vertex.agent.llm_response", "pydantic_ai.all_messages")
MODEL = (
    *("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
    *("ai.model.id", "mlflow.llm.model", "langfuse.observation.model.name"),
)
DECLARED_TOOLS = ("gen_ai.tool.definitions", "ai.prompt.tools", "mlflow.chat.tools")
PARAMETERS = ("llm.invocation_parameters", "invocation_params")
_FINISH = (
    *("gen_ai.response.finish_reasons", "llm.finish_reason"),
    *("ai.response.finishReason", "gen_ai.completion.0.finish_reason"),
)
_TOKENS_SENT, _TOKENS_RECEIVED = zip(
    ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"),
    ("gen_ai.usage.prompt_tokens", "gen_ai.usage.completion_tokens"),
    ("llm.token_count.prompt", "llm.token_count.completion"),
    ("ai.usage.inputTokens", "ai.usage.outputTokens"),
    ("ai.usage.promptTokens", "ai.usage.completionTokens"),
    strict=True,
)
_USAGE = ("mlflow.chat.tokenUsage", "langfuse.observation.usage_details")
_COUNTS = frozenset({*_TOKENS_SENT, *_TOKENS_RECEIVED, *_USAGE})
# These events carry attributes that other producers put on the span itself.
_DETAILS = ("gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion")
_FLAGS = frozenset({"error.type", "gen_ai.tool.status", "tool.status", "langfuse.observation.level"})
# A framework raises these to stop for a person's approval, or to hand control over. They are not failures.
_PAUSE = re.compile(r"(?:\w+\.)*(GraphInterrupt|NodeInterrupt|InterruptException|ApprovalRequired|CallDeferred)\b")
_HANDOVER = re.compile(r"(?:\w+\.)*ParentCommand\b")
_NO_SUCH_TOOL = re.compile(r"Tool not found: (?:\{'tool_name': ')?([^']+)")
_HOSTED_TOOLS = ("web_search", "file_search", "code_interpreter", "image_generation", "hosted_mcp", "tool_search")
# An attribute for what a function was given or gave back. A web request and a query are no functions.
_NAMES_A_VALUE = re.compile(
    r"(?i)(?!http\.|db\.).*((in|out)puts?|args|arguments|params|parameters|result|response|return)([._](value|json))?"
).fullmatch
_NAMES_A_KIND = re.compile(r"(?i)(type|kind)$").search
_ACTION = re.compile(r"(?<![a-z])(tool|tools/call|function[ _.]?call|action)(?![a-z])|[a-z]Tool(?![a-z])|Tool[A-Z]")


def interpret(span: Span) -> None:
    """Sets the span's kind, and its error where an attribute, and not its status, reports one."""
    attributes = span.attributes
    for event in span.events:
        if event.name in _DETAILS:
            attributes.update(event.fields)
    span.kind = _kind(span)
    if span.error is None and not _FLAGS.isdisjoint(attributes):
        flags = {str(attributes.get(flag)).lower() for flag in _FLAGS}
        if attributes.get("error.type") or flags & {"error", "failed"}:
            span.error = str(attributes.get("langfuse.observation.status_message") or "")
    if span.error == "":
        span.error = str(_event_field(span, "exception.message") or attributes.get("error.type") or "")
    if _stopped_with(span, _HANDOVER):
        span.error = None


def _kind(span: Span) -> Kind:
    attributes, found = span.attributes, None
    for name in filter(attributes.__contains__, KINDS):
        if kind := KINDS[name].get(str(attributes[name]).lower()):
            if kind == "tool":
                # ADK sums up parallel calls in a span, and OpenInference marks a handoff, whose call the model made.
                return "step" if "(merged" in span.name or span.name.startswith("handoff to ") else "tool"
            found = "model" if kind == "model" else found or kind
    if found:  # LlamaIndex marks the making of a request as a model's span too
        return "step" if span.name.endswith("._prepare_chat_with_tools") else found
    if span.first(TOOL_NAME) or span.name.startswith("execute_tool "):
        return "tool"
    if "pydantic_ai.all_messages" in attributes:
        return "agent"
    return "model" if span.first(MODEL[:3]) or span.first(RECEIVED) else "unknown"


def tool_name(span: Span) -> str:
    """Empty if the span does not say."""
    name = span.first(TOOL_NAME) or span.attributes.get("traceloop.entity.name")
    name = name or span.name.removeprefix("execute_tool ").removeprefix("tools/call ")
    return "" if name in ("execute_tool", "tools/call", "ai.toolCall") else str(name)


def could_be_a_call(span: Span) -> bool:
    """Whether a span in no known convention mentions a tool in its name, its kind or an attribute."""
    kinds = [str(kind).lower() for name, kind in span.attributes.items() if name in KINDS or _NAMES_A_KIND(name)]
    names = [span.name, *span.attributes, *kinds, *(str(event.name) for event in span.events)]
    return span.is_trimmed or "function" in kinds or any(map(_speaks_of_a_tool, names))


def records_a_function(span: Span) -> bool:
    """Whether a span holds what some function was given or gave back, as that of a tool would."""
    return any(value is not None and _NAMES_A_VALUE(name) for name, value in span.attributes.items())


@lru_cache(maxsize=4096)
def _speaks_of_a_tool(name: str) -> bool:
    return bool(_ACTION.search(name) or _ACTION.search(name.lower()))


def is_paused(span: Span) -> bool:
    return "pydantic_ai.tool.deferral.name" in span.attributes or _stopped_with(span, _PAUSE)


def _stopped_with(span: Span, exception: re.Pattern[str]) -> bool:
    if span.error is None:
        return False
    clues = (span.error, _event_field(span, "exception.type"), span.attributes.get("error.type"))
    return any(type(clue) is str and exception.match(clue) for clue in clues)


def _event_field(span: Span, field: str) -> Any:
    return next((event.fields[field] for event in span.events if event.fields.get(field)), None)


def finish_reason(span: Span) -> str:
    return str(span.first(_FINISH) or "").lower().strip("[]'\"").replace("-", "_")


def tokens(span: Span) -> tuple[int | None, int | None] | None:
    if _COUNTS.isdisjoint(span.attributes):
        return None
    sent, received = span.first(_TOKENS_SENT), span.first(_TOKENS_RECEIVED)
    if sent is None and received is None and type(usage := as_data(span.first(_USAGE))) is dict:
        sent, received = (usage.get(f"{side}_tokens", usage.get(side)) for side in ("input", "output"))
        if "input" in usage:  # Langfuse keeps the cached tokens apart
            sent = sum(count(value) for name, value in usage.items() if "input" in name)
    if sent is None and received is None:
        return None
    return None if sent is None else count(sent), None if received is None else count(received)


def missing_tool(span: Span) -> str | None:
    """The OpenAI Agents SDK reports a request for a tool that does not exist as an error of the turn."""
    found = span.error and span.kind != "tool" and _NO_SUCH_TOOL.match(span.error)
    return found[1] if found else None


def hint_of_unseen_calls(span: Span) -> str | None:
    """What the OpenAI Agents SDK's spans say about calls that get no span of their own."""
    attributes = span.attributes
    if missing_tool(span):
        return "the model asked for a tool that does not exist"
    if attributes.get("openai_agents.span.type") == "handoff":
        return "the agent handed off to another"
    if any(str(name).startswith(_HOSTED_TOOLS) for name in attributes.get("openai_agents.tools") or ()):
        return "the agent has tools that the model's service runs"
    return None
