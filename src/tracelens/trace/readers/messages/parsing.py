"""One message of any dialect, as its role and its parts. Every part is used, known to hold no action, or Unread."""

from collections.abc import Callable, Sequence
from typing import Any

from tracelens.trace.accounting.shapes import could_hold_action
from tracelens.trace.building.content import seconds, string, text_of
from tracelens.trace.logs.logfile import Record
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
    Part,
    Reply,
    Request,
    Role,
    Summary,
    Text,
    Unread,
    either,
    text_part,
)

_Table = dict[str, tuple[str, Callable[[Record], Sequence[Part]]]]
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai"), "agent"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
# Frameworks pass their providers' parts through, so any kind may turn up in any message.
_BY_TYPE = {
    kind: (dialect.NAME, read)
    for dialect in (openai_chat, langchain, genai, vercel, responses, anthropic)
    for kind, read in dialect.PARTS.items()
}
_BY_FIELD = {name: (dialect.NAME, read) for dialect in (bedrock, gemini) for name, read in dialect.FIELDS.items()}
_BY_FIELD_IN_ADK = _BY_FIELD | {name: (gemini.ADK, read) for name, read in gemini.ADK_FIELDS.items()}
_ITEMS: dict[str, Role] = {
    **dict.fromkeys(responses.FROM_THE_MODEL, "agent"),
    **dict.fromkeys(responses.TO_THE_MODEL, "tool"),
}
_SAYINGS = frozenset({"content", "parts", "tool_calls", "function_call", "refusal", "tool_call_id"})
_PLAIN_FIELDS = _SAYINGS | {"role", "type", "id", "name", "status", "timestamp", "annotations", "stop_reason"}
_PLAIN_FIELDS |= {"usage", "model", "reasoning", "reasoning_content", "finish_reason", "response_metadata"}
_OF_AN_EVENT = ("actions", "invocationId", "invocation_id", "longRunningToolIds", "long_running_tool_ids")
_UNRECORDED = {"type": "text"}  # all that a GenAI instrumentation keeps of a text when told not to record content
_NO_MESSAGE = Parsed(None, ())


def parse_message(raw: Record) -> Parsed:
    """Raises one of `builder.MALFORMED` for a message that breaks the rules of its dialect."""
    kind = raw.get("type")
    if kind in _ITEMS:
        return Parsed(_ITEMS[kind], responses.PARTS[kind](raw), responses.NAME)
    if "role" in raw and kind not in langchain.ROLES:
        return _with_role(raw)
    if "parts" in raw:
        return _pydantic_ai(raw) if raw.get("kind") in pydantic_ai.ROLES else _without_role(raw)
    if "author" in raw and not raw.keys().isdisjoint(("invocationId", "invocation_id", "actions")):
        return _adk_event(raw)
    if (fields := langchain.fields_of(raw)) is not None:
        return _langchain(fields) if fields.get("type") in langchain.ROLES else _with_role(fields | {"type": None})
    return _NO_MESSAGE


def _with_role(raw: Record) -> Parsed:
    role = _ROLES.get(raw["role"])
    if role is None or _SAYINGS.isdisjoint(raw):
        return Parsed(role, ()) if role and _PLAIN_FIELDS.issuperset(raw) else _NO_MESSAGE
    content = raw.get("parts") or raw.get("content")
    if "parts" in raw and type(content) is list and _UNRECORDED in content:
        content = [part for part in content if part != _UNRECORDED]
    if role == "system":
        return Parsed(role, (Text(instructions_in(content)),))
    if role == "tool" and ("tool_call_id" in raw or not _holds_replies(content)):
        message = Parsed(role, (openai_chat.reply(raw),), openai_chat.NAME)
    else:
        message = _content(role, content or raw.get("refusal"))
    if role == "agent":
        if "tool_calls" in raw or "function_call" in raw:
            _add_requests(message, openai_chat.requests(raw), openai_chat.NAME)
        if not _PLAIN_FIELDS.issuperset(raw):
            _add_other_fields(message, raw)
        if "type" in raw and raw["type"] not in (None, "message", "text", raw["role"]):
            message.parts = [*message.parts, Unread(f"a message of the type {raw['type']!r}")]
        if raw.get("recipient") not in (None, "all", "user"):
            message.parts = [*message.parts, Unread(f"a message to {raw['recipient']!r}")]
        message.stop = raw.get("stop_reason") or raw.get("finish_reason")
    elif "tool_responses" in raw:  # its roles are as one agent saw them, so who said what cannot be told
        message.parts = [*message.parts, Unread("a message of AutoGen's")]
    if raw.get("summary") is True:  # the AI SDK's mark
        message.parts = [Summary(), *message.parts]
    if "timestamp" in raw:
        message.at = seconds(raw["timestamp"])
    return message


def instructions_in(content: Any) -> str:
    """A system prompt, which may be text, parts, or a whole message."""
    if type(content) is dict and ("parts" in content or "content" in content):
        return instructions_in(either(content, "parts", "content"))
    return "\n".join(filter(None, map(instructions_in, content))) if type(content) is list else text_of(content)


def _holds_replies(content: Any) -> bool:
    """Whether a tool's message has results as its parts, and is not itself one result."""
    return type(content) is list and any(
        type(part) is dict
        and (
            part.get("type") in ("tool-result", "tool-approval-response", "tool_call_response", "tool_result")
            or any(part.get(name) for name in ("functionResponse", "function_response", "toolResult"))
        )
        for part in content
    )


def _content(role: Role, content: Any, by_field: _Table = _BY_FIELD) -> Parsed:
    if type(content) is str:
        return Parsed(role, (Text(content),))
    parts: list[Part] = []
    message = Parsed(role, parts)
    for part in content if type(content) is list else [content] if content else ():
        if type(part) is str:
            parts.append(Text(part))
        elif (kind := part.get("type")) is None:
            parts += _by_field(part, message, by_field)
        elif kind == "text":
            parts += text_part(part["text"] if "text" in part else part["content"])
        elif known := _BY_TYPE.get(kind):
            parts += (found := known[1](part))
            if found and kind != "refusal":
                message.dialect = message.dialect or known[0]
        else:
            parts += _by_pattern(kind, part, message)
    return message


def _by_field(part: Record, message: Parsed, table: _Table) -> Sequence[Part]:
    found: list[Part] = []
    for name, value in part.items():
        if value is None:
            continue
        if name == "text":
            found += () if part.get("thought") else text_part(value)
        elif known := table.get(name):
            found += (read := known[1](value))
            message.dialect = known[0] if read else message.dialect
        else:
            found += _unknown(f"a part with the field {name!r}", {name: value}, message)
    return found


def _by_pattern(kind: str, part: Record, message: Parsed) -> Sequence[Part]:
    """The kinds that no table can list, because they are made from a name."""
    if kind.startswith("tool-") and "state" in part:
        message.dialect = vercel.NAME
        return vercel.ui_call(part)
    if kind.endswith("_tool_result") and "tool_use_id" in part:
        return anthropic.reply(part)
    if kind == "non_standard":  # LangChain's wrapper for a provider's own part
        return _content("agent", [part["value"]]).parts
    if kind.startswith("data-") and "data" in part:  # what an application shows beside a UI message
        return ()
    return _unknown(f"a part of the type {kind!r}", part, message)


def _unknown(what: str, part: Record, message: Parsed) -> Sequence[Part]:
    """Whatever the model wrote may be an action. What it was sent may be one's result."""
    return (Unread(what),) if message.role == "agent" or could_hold_action(part) else ()


def _add_requests(message: Parsed, requests: list[Request], dialect: str) -> None:
    """A call that is both a field of the message and a part of its content is one call."""
    if not requests:
        return
    if message.parts:
        ids = [request.id for request in requests]
        others = (part for part in message.parts if type(part) is not Request or part.id not in ids)
        message.parts = [*others, *requests]
    else:
        message.parts = requests
    message.dialect = dialect


def _add_other_fields(message: Parsed, raw: Record) -> None:
    """Beside calls that were read, such fields are a harness's notes on those calls."""
    if type(about := raw.get("metadata")) is dict and type(about.get("usage")) is dict:  # Strands
        message.usage = about["usage"]
    if "tracking_id" in raw:  # Strands drops the oldest messages of a long run
        message.parts = [Summary(only_if_first=True), *message.parts]
    if any(type(part) is Request for part in message.parts):
        return
    if invocations := raw.get("toolInvocations"):  # the AI SDK up to version 4
        _add_parts(message, [part for call in invocations for part in vercel.ui_call(call)], vercel.NAME)
        return
    for name, value in raw.items():
        if name not in _PLAIN_FIELDS and could_hold_action({name: value}):
            message.parts = [*message.parts, Unread(f"a message with the field {name!r}")]


def _add_parts(message: Parsed, earlier: Sequence[Part], dialect: str) -> None:
    message.parts, message.dialect = [*earlier, *message.parts], dialect


def _without_role(raw: Record) -> Parsed:
    """Gemini lets a user's content go without one."""
    if raw.keys() != {"parts"}:
        return _NO_MESSAGE
    message = _content("user", raw["parts"])
    message.role = "agent" if any(type(part) is Request for part in message.parts) else "user"
    return message


def _langchain(fields: Record) -> Parsed:
    role = langchain.ROLES[fields["type"]]
    if role == "tool":
        return Parsed(role, (openai_chat.reply(fields),), langchain.NAME)
    if role == "system":
        return Parsed(role, (Text(instructions_in(fields["content"])),), langchain.NAME)
    if langchain.is_a_piece(fields):
        return Parsed(role, (Unread("a piece of a streamed message"),), langchain.NAME)
    message = _content(role, fields["content"])
    if role == "agent":
        extras = fields.get("additional_kwargs") or {}
        if "tool_outputs" in extras:
            _add_parts(message, _content(role, extras["tool_outputs"]).parts, langchain.NAME)
        if requests := langchain.requests(fields):
            _add_requests(message, requests, langchain.NAME)
        else:
            _add_other_fields(message, fields)
        about = fields.get("response_metadata") or {}
        message.model = string(about.get("model_name") or about.get("model"))
        message.usage, message.stop = fields.get("usage_metadata"), langchain.stop_reason(fields)
    elif (fields.get("additional_kwargs") or {}).get("lc_source") == "summarization":
        message.parts = [Summary(), *message.parts]
    message.dialect = langchain.NAME
    return message


def _pydantic_ai(raw: Record) -> Parsed:
    parts: list[Part] = [Instructions(raw["instructions"])] if raw.get("instructions") else []
    message = Parsed(pydantic_ai.ROLES[raw["kind"]], parts, pydantic_ai.NAME, seconds(raw.get("timestamp")))
    for part in raw["parts"]:
        read = pydantic_ai.PARTS.get(kind := part.get("part_kind"))
        parts += read(part) if read else _unknown(f"a part of the kind {kind!r}", part, message)
    message.model, message.usage = string(raw.get("model_name")), raw.get("usage")
    message.stop = raw["state"] if raw.get("state") in ("incomplete", "interrupted") else raw.get("finish_reason")
    return message


def parse_candidate(raw: Record, role: Role = "agent", dialect: str | None = None) -> Parsed:
    """A Gemini response's candidate, whose fields an ADK event has too."""
    content = raw.get("content") or {}
    message = _content(role, content.get("parts"), _BY_FIELD_IN_ADK if dialect == gemini.ADK else _BY_FIELD)
    if "parts" not in content and could_hold_action(content):
        message.parts = (Unread("a content with no `parts`"),)
    _add_parts(message, gemini.searches(raw), gemini.NAME)
    message.stop = either(raw, "finishReason", "finish_reason")
    return message


def _adk_event(raw: Record) -> Parsed:
    if raw.get("partial"):  # the pieces of a streamed reply are followed by the whole of it
        return Parsed("agent", (), gemini.ADK)
    from_user = raw["author"] == "user" or (raw.get("content") or {}).get("role") == "user"
    message = parse_candidate(raw, "user" if from_user else "agent", gemini.ADK)
    if "content" not in raw:
        _add_other_fields(message, {name: value for name, value in raw.items() if name not in _OF_AN_EVENT})
    if all(type(part) is Reply for part in message.parts) and message.parts:
        message.role = "tool"
    message.dialect, message.at = gemini.ADK, at if type(at := raw.get("timestamp")) is float else None
    message.model = string(either(raw, "modelVersion", "model_version"))
    message.usage = either(raw, "usageMetadata", "usage_metadata")
    if code := either(raw, "errorCode", "error_code"):
        message.error = f"{code}: {either(raw, 'errorMessage', 'error_message') or 'no message'}"
    return message
