"""What a request or response says beside its messages: the tools on offer, the tokens, and why the model stopped."""

from collections.abc import Iterator
from typing import Any

from tracelens.trace.content import logged_count, string
from tracelens.trace.logfile import Record
from tracelens.trace.model import DeclaredTool
from tracelens.trace.readers.api.anthropic_blocks import INPUT_TOKENS

_GROUPS = ("tools", "functionDeclarations", "function_declarations")
_WRAPPERS = ("function", "custom", "toolSpec")
_SCHEMAS = (
    *("parameters", "input_schema", "inputSchema"),
    *("parametersJsonSchema", "parameters_json_schema", "params_json_schema"),
)

# The first field of a row tells the dialect, and the row adds up to the whole count.
_SENT = (
    ("prompt_tokens",),
    INPUT_TOKENS,
    ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
    ("promptTokenCount", "toolUsePromptTokenCount"),
    ("prompt_token_count", "tool_use_prompt_token_count"),
    ("request_tokens",),
)
_RECEIVED = (
    ("output_tokens",),
    ("completion_tokens",),
    ("outputTokens",),
    ("candidatesTokenCount", "thoughtsTokenCount"),
    ("candidates_token_count", "thoughts_token_count"),
    ("response_tokens",),
)

_CUT_SHORT = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), "the model reached its limit of output tokens"),
    "model_context_window_exceeded": "the model's context window was full",
    **dict.fromkeys(
        ("content_filter", "content-filter", "content_filtered", "safety", "recitation", "blocklist", "spii"),
        "the service's content filter stopped the model",
    ),
    "prohibited_content": "the service's content filter stopped the model",
    **dict.fromkeys(
        ("malformed_function_call", "unexpected_tool_call", "malformed_tool_use", "malformed_model_output"),
        "the service could not read the model's output",
    ),
    **dict.fromkeys(("timeout", "timed_out"), "the run timed out"),
    **dict.fromkeys(("max_turns", "max_steps", "max_iterations"), "the agent reached its limit of steps"),
    **dict.fromkeys(("error", "failed"), "the request to the model failed"),
    **dict.fromkeys(
        ("incomplete", "interrupted", "cancelled", "in_progress", "queued", "pause_turn", "max_tool_calls"),
        "the model's last response was not finished",
    ),
}


STOCK_ENDINGS = (
    "Sorry, need more steps to process this request",
    "Agent stopped due to iteration limit",
    "Agent stopped due to max iterations",
    "Model call limits exceeded",
)
"""What LangGraph and LangChain write in the agent's name when it runs out of steps."""


def declared_tools(tools: Any) -> list[DeclaredTool]:
    """From a request's list of tools, in any dialect. What is not understood is left out, since no action is in it."""
    return list(_declarations(tools))


def _declarations(tools: Any) -> Iterator[DeclaredTool]:
    for tool in tools if type(tools) is list else ():
        if type(tool) is not dict:
            continue
        if group := next((tool[name] for name in _GROUPS if tool.get(name)), None):
            yield from _declarations(group)
            continue
        tool = next((tool[name] for name in _WRAPPERS if type(tool.get(name)) is dict), tool)
        if name := string(tool.get("name") or tool.get("type")):
            schema = next((tool[field] for field in _SCHEMAS if type(tool.get(field)) is dict), None)
            schema = schema["json"] if schema and type(schema.get("json")) is dict else schema
            yield DeclaredTool(name, string(tool.get("description")) or "", schema)


def tokens_in(usage: Record) -> tuple[int | None, int | None]:
    """Those sent, with the cache, and those received."""
    return _count(usage, _SENT), _count(usage, _RECEIVED)


def _count(usage: Record, rows: tuple[tuple[str, ...], ...]) -> int | None:
    for names in rows:
        if usage.get(names[0]) is not None:
            return logged_count(usage, *names)
    return None


def failure_of(stop: object) -> str | None:
    """Why a run is cut short if its last response stopped for this reason."""
    reason = _CUT_SHORT.get(stop.lower()) if type(stop) is str else None
    return reason and f"{reason} ({stop})"
