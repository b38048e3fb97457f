"""One message of any dialect, as its role and its parts. Every part is used, known to hold no action, or Unread."""

from typing import Any

from tracelens.trace.accounting.shapes import could_hold_action
from tracelens.trace.building.content import seconds, string, text_of
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.api.fields import first
from tracelens.trace.readers.messages.dialects import (
    anthropic,
    bedrock,
    gemini,
    genai,
    langchain,
    openai_chat,
    pydantic_ai,
    responses,
    vercel,
)
from tracelens.trace.readers.messages.parts import (
    Instructions,
    Parsed,
    PartReader,
    Reply,
    Request,
    Role,
    Summary,
    Text,
    Unread,
    text_part,
)

# Most dialects say what a part is in its `type`, and two by the name of its one field.
_WITH_TYPES = (openai_chat, langchain, genai, vercel, responses, anthropic)
_WITH_FIELDS = (bedrock, gemini)
FORMATS = {gemini.ADK, *(dialect.NAME for dialect in (*_WITH_TYPES, *_WITH_FIELDS, pydantic_ai))}
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai"), "agent"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
# Frameworks pass their providers' parts through, so any kind may turn up in any message.
_BY_TYPE = {kind: (dialect.NAME, read) for dialect in _WITH_TYPES for kind, read in dialect.PARTS.items()}
_BY_FIELD = {name: (dialect.NAME, read) for dialect in _WITH_FIELDS for name, read in dialect.FIELDS.items()}
_BY_FIELD_IN_ADK = _BY_FIELD | {name: (gemini.ADK, read) for name, read in gemini.ADK_FIELDS.items()}
_ITEMS: dict[str, Role] = dict.fromkeys(responses.FROM_THE_MODEL, "agent")
_ITEMS |= dict.fromkeys(responses.TO_THE_MODEL, "tool")
_SAYINGS = frozenset({"content", "parts", "tool_calls", "function_call", "refusal", "tool_call_id"})
_PLAIN_FIELDS = _SAYINGS | {"role", "type", "id", "name", "status", "timestamp", "annotations", "stop_reason"}
_PLAIN_FIELDS |= {"usage", "model", "reasoning", "reasoning_content", "finish_reason", "response_metadata"}
_REPLY_TYPES = ("tool-result", "tool-error", "tool-approval-response", "tool_call_response", "tool_result")
_REPLY_FIELDS = ("functionResponse", "function_response", "toolResult")
_OF_AN_EVENT = ("actions", "invocationId", "invocation_id", "longRunningToolIds", "long_running_tool_ids")
_UNRECORDED = {"type": "text"}  # all that a GenAI instrumentation keeps of a text when told not to record content


def parse_message(raw: Record) -> Parsed:
    """Raises one of `builder.MALFORMED` for a message that breaks the rules of its dialect."""
    kind = raw.get("type")
    if kind in _ITEMS:
        return Parsed(_ITEMS[kind], [part] if (part := responses.PARTS[kind](raw)) else [], responses.NAME)
    if "role" in raw and kind not in langchain.ROLES:
        return _with_role(raw)
    if "parts" in raw:
        return _pydantic_ai(raw) if raw.get("kind") in pydantic_ai.ROLES else _without_role(raw)
    if "author" in raw and not raw.keys().isdisjoint(("invocationId", "invocation_id", "actions")):
        return _adk_event(raw)
    if (fields := langchain.fields_of(raw)) is not None:
        return _langchain(fields) if fields.get("type") in langchain.ROLES else _with_role(fields | {"type": None})
    return Parsed(None)


def instructions_in(content: Any) -> str:
    """A system prompt, which may be text, parts, or a whole message."""
    if type(content) is dict and ("parts" in content or "content" in content):
        return instructions_in(first(content, ("parts", "content")))
    return "\n".join(filter(None, map(instructions_in, content))) if type(content) is list else text_of(content)


# Content


def _content(role: Role, content: Any, dialect: str | None = None) -> Parsed:
    if type(content) is str:
        return Parsed(role, [Text(content)], dialect)
    message = Parsed(role, [], dialect)
    for part in content if type(content) is list else [content] if content else ():
        if type(part) is str:
            message.parts.append(Text(part))
        elif (kind := part.get("type")) is None:
            _add_by_field(message, part)
        else:
            _add_by_type(message, kind, part)
    return message


def _add_by_field(message: Parsed, part: Record) -> None:
    table = _BY_FIELD_IN_ADK if message.dialect == gemini.ADK else _BY_FIELD
    for name, value in part.items():
        if value is None:
            continue
        if name == "text":
            message.parts += [] if part.get("thought") else [text_part(value)]
        elif name in table:
            _add(message, value, *table[name])
        else:
            _add_unknown(message, f"a part with the field {name!r}", {name: value})


def _add_by_type(message: Parsed, kind: str, part: Record) -> None:
    if kind == "text":
        message.parts.append(text_part(part["text"] if "text" in part else part["content"]))
    elif kind == "refusal":
        message.parts.append(text_part(first(part, ("refusal", "text"))))
    elif kind in _BY_TYPE:
        _add(message, part, *_BY_TYPE[kind])
    elif kind in ("dynamic-tool", "tool-invocation") or (kind.startswith("tool-") and "state" in part):
        message.parts += vercel.ui_call(part)
        message.dialect = message.dialect or vercel.NAME
    elif kind.endswith("_tool_result") and "tool_use_id" in part:
        _add(message, part, anthropic.NAME, anthropic.reply)
    elif kind == "non_standard":  # LangChain's wrapper for a provider's own part
        message.parts += _content("agent", [part["value"]]).parts
    elif not (kind.startswith("data-") and "data" in part):  # what an application shows beside a UI message
        _add_unknown(message, f"a part of the type {kind!r}", part)


def _add(message: Parsed, raw: Record, dialect: str, read: PartReader) -> None:
    if part := read(raw):
        message.parts.append(part)
        message.dialect = message.dialect or dialect


def _add_unknown(message: Parsed, what: str, part: Record) -> None:
    """Whatever the model wrote may be an action. What it was sent may be one's result."""
    if message.role == "agent" or could_hold_action(part):
        message.parts.append(Unread(what))


# Messages


def _with_role(raw: Record) -> Parsed:
    role = _ROLES.get(raw["role"])
    if role is None or _SAYINGS.isdisjoint(raw):
        return Parsed(role if _PLAIN_FIELDS.issuperset(raw) else None)
    content = raw.get("parts") or raw.get("content")
    if "parts" in raw and type(content) is list and _UNRECORDED in content:
        content = [part for part in content if part != _UNRECORDED]
    if role == "system":
        return Parsed(role, [Text(instructions_in(content))])
    if role == "tool" and ("tool_call_id" in raw or not _holds_replies(content)):
        message = Parsed(role, [openai_chat.reply(raw)], openai_chat.NAME)
    else:
        message = _content(role, content or raw.get("refusal"))
    if role == "agent":
        if requests := openai_chat.requests(raw):
            _add_requests(message, requests)
            message.dialect = openai_chat.NAME
        if not _PLAIN_FIELDS.issuperset(raw):
            _add_other_fields(message, raw)
        if raw.get("type") not in (None, "message", "text", raw["role"]):
            message.parts.append(Unread(f"a message of the type {raw['type']!r}"))
        if raw.get("recipient") not in (None, "all", "user"):
            message.parts.append(Unread(f"a message to {raw['recipient']!r}"))
        message.stop = raw.get("stop_reason") or raw.get("finish_reason")
    elif "tool_responses" in raw:  # its roles are as one agent saw them, so who said what cannot be told
        message.parts.append(Unread("a message of AutoGen's"))
    if raw.get("summary") is True:  # the AI SDK's mark
        message.parts.insert(0, Summary())
    if "timestamp" in raw:
        message.at = seconds(raw["timestamp"])
    return message


def _holds_replies(content: Any) -> bool:
    """Whether a tool's message has results as its parts, and is not itself one result."""
    return type(content) is list and any(
        part.get("type") in _REPLY_TYPES or first(part, _REPLY_FIELDS) for part in content if type(part) is dict
    )


def _add_requests(message: Parsed, requests: list[Request]) -> None:
    """A call that is both a field of the message and a part of its content is one call."""
    if message.parts:
        ids = [request.id for request in requests]
        message.parts = [part for part in message.parts if type(part) is not Request or part.id not in ids]
    message.parts += requests


def _has_requests(message: Parsed) -> bool:
    return Request in map(type, message.parts)


def _add_other_fields(message: Parsed, raw: Record) -> None:
    """Beside calls that were read, such fields are a harness's notes on those calls."""
    if type(about := raw.get("metadata")) is dict and type(about.get("usage")) is dict:  # Strands
        message.usage = about["usage"]
    if "tracking_id" in raw:  # Strands drops the oldest messages of a long run
        message.parts.insert(0, Summary(only_if_first=True))
    if _has_requests(message):
        return
    if invocations := raw.get("toolInvocations"):  # the AI SDK up to version 4
        message.parts[:0] = [part for call in invocations for part in vercel.ui_call(call)]
        message.dialect = vercel.NAME
        return
    for name, value in raw.items():
        if name not in _PLAIN_FIELDS and could_hold_action({name: value}):
            message.parts.append(Unread(f"a message with the field {name!r}"))


def _without_role(raw: Record) -> Parsed:
    """Gemini lets a user's content go without one."""
    if raw.keys() != {"parts"}:
        return Parsed(None)
    message = _content("user", raw["parts"])
    message.role = "agent" if _has_requests(message) else "user"
    return message


def _langchain(fields: Record) -> Parsed:
    role = langchain.ROLES[fields["type"]]
    if role == "tool":
        return Parsed(role, [openai_chat.reply(fields)], langchain.NAME)
    if role == "system":
        return Parsed(role, [Text(instructions_in(fields["content"]))], langchain.NAME)
    extras, about = fields.get("additional_kwargs") or {}, fields.get("response_metadata") or {}
    stop = string(first(about, ("finish_reason", "stop_reason", "stopReason", "status")))
    # A chunk's calls may go on in the next. Chunks that were added up have an end.
    if fields["type"] == "AIMessageChunk" and not stop and fields.get("chunk_position") != "last":
        return Parsed(role, [Unread("a piece of a streamed message")], langchain.NAME)
    message = _content(role, fields["content"], langchain.NAME)
    if role == "agent":
        if "tool_outputs" in extras:
            message.parts[:0] = _content(role, extras["tool_outputs"]).parts
        if requests := langchain.requests(fields):
            _add_requests(message, requests)
        else:
            _add_other_fields(message, fields)
        message.model = string(about.get("model_name") or about.get("model"))
        message.usage, message.stop = fields.get("usage_metadata"), stop
    elif extras.get("lc_source") == "summarization":
        message.parts.insert(0, Summary())
    return message


def _pydantic_ai(raw: Record) -> Parsed:
    message = Parsed(pydantic_ai.ROLES[raw["kind"]], [], pydantic_ai.NAME, seconds(raw.get("timestamp")))
    if instructions := raw.get("instructions"):
        message.parts.append(Instructions(instructions))
    for written in raw["parts"]:
        if (kind := written.get("part_kind")) not in pydantic_ai.PARTS:
            _add_unknown(message, f"a part of the kind {kind!r}", written)
        elif part := pydantic_ai.PARTS[kind](written):
            answer = type(part) is Request and pydantic_ai.as_answer(part)
            message.parts += [answer, part] if answer else [part]
    message.model, message.usage = string(raw.get("model_name")), raw.get("usage")
    message.stop = raw["state"] if raw.get("state") in ("incomplete", "interrupted") else raw.get("finish_reason")
    return message


def parse_candidate(raw: Record, role: Role = "agent", dialect: str = gemini.NAME) -> Parsed:
    """A Gemini response's candidate, whose fields an ADK event has too."""
    content = raw.get("content") or {}
    message = _content(role, content.get("parts"), dialect)
    if search := gemini.search(raw):
        message.parts.insert(0, search)
    if "parts" not in content and could_hold_action(content):
        message.parts.append(Unread("a content with no `parts`"))
    message.stop = first(raw, ("finishReason", "finish_reason"))
    return message


def _adk_event(raw: Record) -> Parsed:
    if raw.get("partial"):  # the pieces of a streamed reply are followed by the whole of it
        return Parsed("agent", [], gemini.ADK)
    from_user = raw["author"] == "user" or (raw.get("content") or {}).get("role") == "user"
    message = parse_candidate(raw, "user" if from_user else "agent", gemini.ADK)
    if "content" not in raw:
        _add_other_fields(message, {name: value for name, value in raw.items() if name not in _OF_AN_EVENT})
    if set(map(type, message.parts)) == {Reply}:
        message.role = "tool"
    message.at = at if type(at := raw.get("timestamp")) is float else None
    message.model = string(first(raw, ("modelVersion", "model_version")))
    message.usage = first(raw, ("usageMetadata", "usage_metadata"))
    if code := first(raw, ("errorCode", "error_code")):
        message.error = f"{code}: {first(raw, ('errorMessage', 'error_message')) or 'no message'}"
    return message
