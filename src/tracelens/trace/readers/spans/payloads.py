"""Finds the messages in a span's attributes and events. The message reader's tables say what each one holds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tracelens.jsondata import as_text
from tracelens.trace.accounting.shapes import could_hold_action
from tracelens.trace.building.builder import MALFORMED
from tracelens.trace.building.content import text_of
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import DeclaredTool
from tracelens.trace.readers.api.declarations import declared_tools
from tracelens.trace.readers.messages.parsing import instructions_in, parse_message
from tracelens.trace.readers.messages.parts import Parsed, Request, Text, Unread
from tracelens.trace.readers.spans import conventions
from tracelens.trace.readers.spans.span import Event, Span, as_data

# The fields under which requests, responses and frameworks' states keep their messages.
_HOLDERS = (
    *("messages", "contents", "choices", "generations", "candidates", "message"),
    *("output", "outputs", "input", "inputs", "content"),
)
_ROLE_OF_EVENT = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_FLAT_SENT, _FLAT_RECEIVED = ("llm.input_messages.", "gen_ai.prompt."), ("llm.output_messages.", "gen_ai.completion.")
_FLAT_FIELD = re.compile(
    r"\w+\.\w+\.(\d+)\.(?:message\.)?(?:tool_calls\.(\d+)\.(?:tool_call\.)?(?:function\.)?)?(.+)", re.DOTALL
)
_FLAT_TOOL = re.compile(r"llm\.(?:tools|request\.functions)\.(\d+)\.(?:tool\.)?(\w+)")
_PROMPT = re.compile(r"System: (.*?)\nHuman: ", re.DOTALL)  # LangChain's tracer runs a request's messages together
_LIST_OPENING = re.compile(r'(?:\{"messages": ?)?\[+')
_SYSTEM = ("system", "instructions", "system_instruction")


def sent(span: Span) -> Iterator[Any]:
    """Each form in which a span has the conversation so far, the fullest first. `messages_in` takes any of them."""
    yield span.first(conventions.SENT)
    yield [_message(_ROLE_OF_EVENT[name], _body(fields)) for name, fields in _events(span) if name in _ROLE_OF_EVENT]
    yield span.first(conventions.INPUT)
    if span.kind == "model":
        yield _flat_messages(span.attributes, _FLAT_SENT)


def left(span: Span) -> Any:
    """What an agent's span ended with, which may be messages."""
    return span.first(conventions.RECEIVED) or span.first(conventions.OUTPUT)


def addition(earlier: str, payload: Any) -> str | None:
    """If one JSON list of messages only adds to another, the list of what it adds. That saves parsing all of it."""
    if type(payload) is str and (opening := _LIST_OPENING.match(earlier)):
        end = len(earlier) - opening[0].count("[") - opening[0].count("{")
        if payload[end : end + 1] == "," and payload.startswith(earlier[:end]):
            return opening[0] + payload[end + 1 :]
    return None


def messages_in(payload: Any) -> list[Record]:
    """Whatever may be a message in a request, a response or a list."""
    if type(payload) is list:
        if len(payload) == 2 and payload[0] in ("user", "human", "system"):  # LangChain's shorthand
            return [{"role": payload[0], "content": payload[1]}]
        if all(type(item) is dict and "role" in item for item in payload):
            return list(payload)
        return [message for item in payload for message in messages_in(item)]
    if type(payload) is not dict:
        return []
    if "role" in payload or "lc" in payload or "parts" in payload:
        return [payload]
    if "type" not in payload or "Generation" in str(payload["type"]) or payload["type"] == "LLMResult":
        for name in _HOLDERS:
            if type(inner := payload.get(name)) in (list, dict) and (found := messages_in(inner)):
                return found
        if type(prompt := payload.get("prompt") or payload.get("input")) is str:
            return [{"role": "user", "content": prompt}]
    return [payload]


def response(span: Span) -> list[Parsed] | None:
    """What a model said, or None if that was not recorded. Where it is there in several forms, the fullest counts."""
    try:
        forms = [messages for payload, plain in _received(span) if payload and (messages := _parsed(payload, plain))]
    except MALFORMED:
        return [Parsed(None, [Unread("a model's response that breaks the rules of its format")])]
    return forms[0] if len(forms) == 1 else max(forms, key=_fullness, default=None)


def _fullness(messages: list[Parsed]) -> tuple[int, bool]:
    requests = sum(type(part) is Request for message in messages for part in message.parts)
    return requests, all(message.role for message in messages)


def _received(span: Span) -> Iterator[tuple[Any, bool]]:
    """Each form of a model's response, and whether it may be the model's plain words."""
    attributes = span.attributes
    yield span.first(conventions.RECEIVED), False
    yield [_choice(_body(fields).get("message")) for name, fields in _events(span) if name == "gen_ai.choice"], False
    if "ai.operationId" in attributes:
        yield _vercel_response(attributes), False
    flat = _flat_messages(attributes, _FLAT_RECEIVED)
    yield span.first(conventions.OUTPUT), not flat
    yield [{"role": "assistant"} | message for message in flat], False


def _parsed(payload: Any, may_be_words: bool) -> list[Parsed]:
    data = as_data(payload)
    if type(data) is str and re.fullmatch(r"\W*(?i:redacted|scrubbed|omitted)\b.{0,60}|__REDACTED__", data):
        return []
    if type(data) is list and data and all(type(call) is dict and "tool.name" in call for call in data):  # any-agent
        data = {"role": "assistant", "tool_calls": [{"name": c["tool.name"], "args": c.get("tool.args")} for c in data]}
    raws = messages_in(data)
    messages = list(map(parse_message, raws))
    strange = [raw for raw, message in zip(raws, messages, strict=True) if not message.role]
    if any(map(could_hold_action, strange)) or (type(data) is str and data.startswith(('[{"', '{"'))):
        return [*messages, Parsed(None, [Unread("a model's response that is cut short or of an unknown shape")])]
    if (known := [message for message in messages if message.role]) or not may_be_words:
        return known
    match data:
        case {"generations": [[{"text": str(text)}, *_], *_]} | {"choices": [{"text": str(text)}, *_]}:
            payload = text
        case {"output": str(text)} | {"content": str(text)} | str(text):
            payload = text
    return [Parsed("agent", [Text(as_text(payload))])]


def _vercel_response(attributes: dict[str, Any]) -> list[Record] | str:
    text = attributes.get("ai.response.text") or attributes.get("ai.response.object")
    calls = as_data(attributes.get("ai.response.toolCalls") or attributes.get("ai.result.toolCalls")) or []
    if type(calls) is str:
        return calls
    parts = [{"type": "text", "text": text}] if text else []
    parts += [call | {"type": "tool-call"} for call in calls]
    return [{"role": "assistant", "content": parts}] if parts else []


def _events(span: Span) -> list[Event]:
    """Early versions of Pydantic AI keep them in an attribute."""
    if "events" in span.attributes and type(listed := as_data(span.attributes["events"])) is list:
        return [Event(fields.get("event.name"), fields) for fields in listed]
    return span.events


def _choice(message: Any) -> Record:
    is_whole = type(data := as_data(message)) is dict and not data.keys().isdisjoint(("role", "content", "tool_calls"))
    return _message("assistant", data if is_whole else {"content": message})


def _body(fields: Record) -> Any:
    return as_data(fields.get("gen_ai.event.content")) or fields


def _message(role: str, fields: Record) -> Record:
    content = fields.get("content")
    if role == "tool" and "id" in fields:
        return {"role": role, "tool_call_id": fields["id"], "content": content}
    if type(blocks := as_data(content)) is list and all(type(block) is dict for block in blocks):  # Strands
        content = blocks
    elif type(blocks) is str and blocks.startswith('[{"'):
        content = [{"type": "text that is cut short"}]
    elif type(content) is dict:  # Google's SDK puts a whole message here
        content = content.get("parts", content)
    return {"role": role, "content": content, "tool_calls": as_data(fields.get("tool_calls"))}


def _flat_messages(attributes: dict[str, Any], prefixes: tuple[str, ...]) -> list[Record]:
    """OpenInference, like early versions of GenAI, spells out the path to each field in an attribute's name."""
    messages: dict[int, Record] = defaultdict(dict)
    for name, value in attributes.items():
        if name.startswith(prefixes) and (path := _path(name)):
            place, call, field = path
            message = messages[place]
            if call is not None:
                message.setdefault("tool_calls", {}).setdefault(call, {})[field] = value
            elif field.startswith("function_call"):
                message.setdefault("function_call", {})["name" if field.endswith("name") else "arguments"] = value
            elif field.endswith("message_content.text"):
                message["content"] = f"{message['content']}\n{value}" if "content" in message else value
            else:
                message[field] = value
    for message in messages.values():
        if calls := message.get("tool_calls"):
            message["tool_calls"] = [calls[n] for n in sorted(calls)] if type(calls) is dict else as_data(calls)
        elif "tool_call_id" in message:
            message["role"] = "tool"
    return [messages[place] for place in sorted(messages)]


@lru_cache(maxsize=2**16)
def _path(name: str) -> tuple[int, int | None, str] | None:
    """The place of a message, the place of a call in it, and a field."""
    found = _FLAT_FIELD.fullmatch(name)
    return (int(found[1]), None if found[2] is None else int(found[2]), found[3]) if found else None


def context(span: Span) -> tuple[str | None, list[DeclaredTool]]:
    """A system prompt that is kept apart from the messages, and the tools on offer."""
    request: Record = {}
    for names in (conventions.PARAMETERS, conventions.SENT, conventions.INPUT):
        written = span.first(names)
        if not (type(written) is str and written.startswith("[")) and type(part := as_data(written)) is dict:
            request |= part | (config if type(config := part.get("config")) is dict else {})
    return _instructions(span, request), _tools(span, request)


def _instructions(span: Span, request: Record) -> str | None:
    written = span.attributes.get("gen_ai.system_instructions") or span.attributes.get("system_prompt")
    written = as_data(written) or next(filter(None, map(request.get, _SYSTEM)), None)
    if not written and span.attributes.get("llm.input_messages.0.message.role") == "system":
        written = _flat_messages(span.attributes, ("llm.input_messages.0.",))[0].get("content")
    if not written and (found := _PROMPT.match(text_of(request.get("prompts")))):
        written = found[1]
    return instructions_in(written) or None


def _tools(span: Span, request: Record) -> list[DeclaredTool]:
    listed = as_data(span.first(conventions.DECLARED_TOOLS))
    flat: dict[str, Record] = defaultdict(dict)
    for found in filter(None, map(_FLAT_TOOL.fullmatch, span.attributes)):
        flat[found[1]][found[2]] = as_data(span.attributes[found[0]])
    among_messages = messages_in(as_data(span.attributes.get("langfuse.observation.input")))
    forms = [
        list(map(as_data, listed)) if type(listed) is list else None,
        [tool.get("json_schema", tool) for tool in flat.values()],
        request.get("tools"),
        [message["content"] for message in among_messages if is_declaration(message)],
    ]
    found_in_each = map(declared_tools, filter(None, forms))
    return max(found_in_each, key=lambda tools: (sum(bool(tool.schema) for tool in tools), len(tools)), default=[])


def is_declaration(message: Record) -> bool:
    """Langfuse puts the tools on offer after the messages."""
    return len(message) == 2 and message.get("role") == "tool" and type(message.get("content")) is dict
