"""Spans of OTLP JSON, and what the GenAI conventions and OpenInference each call the same things."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from sys import intern
from typing import Any, NamedTuple

from msgspec import Struct

from tracelens.jsondata import decode, digest, encode
from tracelens.trace.content import count, parse_arguments, string, text_of
from tracelens.trace.logfile import Record

_FLAT_SIDES = {
    "input": ("llm.input_messages.", "gen_ai.prompt."),
    "output": ("llm.output_messages.", "gen_ai.completion."),
}
_FLAT_MESSAGE = re.compile(r"\w+\.\w+\.(\d+)\.(?:message\.)?(.+)")
_FLAT_CALL = re.compile(r"tool_calls\.(\d+)\.(?:tool_call\.)?(?:function\.)?(\w+)")
# As GenAI, Google's ADK, Pydantic AI, OpenInference, Vercel's AI SDK and OpenLLMetry name them.
_ARGUMENTS, _RESULT = zip(
    ("gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
    ("gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"),
    ("tool_arguments", "tool_response"),
    ("input.value", "output.value"),
    ("ai.toolCall.args", "ai.toolCall.result"),
    ("traceloop.entity.input", "traceloop.entity.output"),
    strict=True,
)
_KNOWS_IF_REMOTE, _IS_REMOTE = 0x100, 0x200
_LONGEST_PYTHON_LITERAL = 100_000


class Request(NamedTuple):
    """A call as a model asked for it."""

    id: str | None
    name: str
    arguments: Any


class Utterance(NamedTuple):
    role: str
    text: str
    requests: list[Request]
    results: dict[str, Any]
    """By the id of the call that each answers."""


class Span(Struct, eq=False, gc=False):
    id: str
    parent: str | None
    name: str
    start: int
    """Unix nanoseconds."""
    end: int
    attributes: dict[str, Any]
    error: str | None
    parent_is_remote: bool | None

    def first(self, *names: str) -> Any:
        for name in names:
            if (value := self.attributes.get(name)) is not None:
                return value
        return None

    @property
    def is_tool(self) -> bool:
        operation, kind = self.first("gen_ai.operation.name"), self.first("openinference.span.kind")
        if operation or kind:
            return bool(operation == "execute_tool" or kind == "TOOL")
        return bool(self._tool_name or self.first("traceloop.span.kind") == "tool")

    @property
    def is_model(self) -> bool:
        operation, kind = self.first("gen_ai.operation.name"), self.first("openinference.span.kind")
        if operation or kind:
            return operation in ("chat", "generate_content", "text_completion") or kind == "LLM"
        return self.model is not None and not self.is_tool

    @property
    def _tool_name(self) -> Any:
        return self.first("gen_ai.tool.name", "tool.name", "ai.toolCall.name")

    @property
    def tool(self) -> str:
        return str(self._tool_name or self.first("traceloop.entity.name") or self.name.removeprefix("execute_tool "))

    @property
    def call_id(self) -> Any:
        return self.first("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")

    @property
    def arguments(self) -> Any:
        return self.first(*_ARGUMENTS)

    @property
    def result(self) -> Any:
        return self.first(*_RESULT)

    @property
    def model(self) -> Any:
        return self.first("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")

    @property
    def tokens(self) -> tuple[int | None, int | None]:
        sent = self.first("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
        got = self.first("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
        return None if sent is None else count(sent), None if got is None else count(got)

    def messages(self, side: str) -> list[Utterance]:
        """`side` is input or output."""
        listed = self.first(f"gen_ai.{side}.messages")
        if listed is None:
            return _flat_messages(self.attributes, side)
        with suppress(ValueError):  # an exporter cuts a long attribute short
            return [_structured(message) for message in (decode(listed) if isinstance(listed, str) else listed)]
        return []


def spans_in(record: Record) -> Iterator[tuple[str, Span]]:
    """Each span, with the id of its trace."""
    for resource in record.get("resourceSpans") or ():
        for scope in resource.get("scopeSpans") or ():
            for span in scope.get("spans") or ():
                yield str(span.get("traceId")), _span(span)


def _span(span: Record) -> Span:
    attributes, status, flags = _mapping(span.get("attributes")), span.get("status") or {}, int(span.get("flags") or 0)
    error = None
    if status.get("code") in (2, "STATUS_CODE_ERROR") or attributes.get("error.type"):
        raised = (_mapping(event.get("attributes")).get("exception.message") for event in span.get("events") or ())
        error = str(status.get("message") or next(filter(None, raised), None) or attributes.get("error.type") or "")
    parent = span.get("parentSpanId") or ""
    return Span(
        id=string(span.get("spanId")) or digest(span),
        parent=parent if parent.strip("0") else None,
        name=span.get("name") or "",
        start=int(span.get("startTimeUnixNano") or 0),
        end=int(span.get("endTimeUnixNano") or 0),
        attributes=attributes,
        error=error,
        parent_is_remote=bool(flags & _IS_REMOTE) if flags & _KNOWS_IF_REMOTE else None,
    )


def _mapping(pairs: list[Record] | None) -> dict[str, Any]:
    return {intern(pair["key"]): _value(pair.get("value") or {}) for pair in pairs or ()}


def _value(typed: Record) -> Any:
    for kind, value in typed.items():
        match kind:
            case "intValue":
                return int(value)
            case "arrayValue":
                return [_value(item) for item in value.get("values") or ()]
            case "kvlistValue":
                return _mapping(value.get("values"))
        return value
    return None


def _structured(message: Record) -> Utterance:
    parts = defaultdict(list)
    for part in message.get("parts") or ():
        parts[part.get("type")].append(part)
    return Utterance(
        message.get("role", ""),
        "\n".join(text_of(part.get("content")) for part in parts["text"]),
        [Request(part.get("id"), part["name"], part.get("arguments")) for part in parts["tool_call"]],
        {part.get("id"): part.get("response", part.get("result")) for part in parts["tool_call_response"]},
    )


def _flat_messages(attributes: dict[str, Any], side: str) -> list[Utterance]:
    """OpenInference, like early versions of GenAI, spells out the path to each field in an attribute's name."""
    messages: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, value in attributes.items():
        if name.startswith(_FLAT_SIDES[side]) and (found := _FLAT_MESSAGE.fullmatch(name)):
            messages[int(found[1])][found[2]] = value
    return [_flat_message(messages[place]) for place in sorted(messages)]


def _flat_message(fields: dict[str, Any]) -> Utterance:
    calls: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, value in fields.items():
        if found := _FLAT_CALL.fullmatch(name):
            calls[int(found[1])][found[2]] = value
    parts = [str(value) for name, value in fields.items() if name.endswith("message_content.text")]
    text = str(fields.get("content") or "\n".join(parts))
    requests = [
        Request(call.get("id"), call["name"], call.get("arguments")) for call in calls.values() if "name" in call
    ]
    results = {fields["tool_call_id"]: text} if "tool_call_id" in fields else {}
    return Utterance(fields.get("role", ""), "" if results else text, requests, results)


def arguments_from(logged: Any) -> dict[str, Any]:
    """Instrumented Python often logs a dict's repr, or a function's `args` and `kwargs`."""
    args = parse_arguments(logged) or {}
    if isinstance(logged, str) and logged.startswith("{'") and len(logged) < _LONGEST_PYTHON_LITERAL:
        from ast import literal_eval

        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            args = parse_arguments(encode(literal_eval(logged))) or {}
    if args.get("args") == [] and isinstance(args.get("kwargs"), dict):
        return dict(args["kwargs"])
    if args.keys() >= {"inputs", "kwargs", "metadata"} and isinstance(args["inputs"], dict):  # LangChain's callback
        return dict(args["inputs"])
    return args
