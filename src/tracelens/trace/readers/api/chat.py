"""OpenAI's chat API: a list of messages, requests, responses, or a log of them."""

from collections.abc import Iterator

from tracelens.text import show
from tracelens.trace.builder import TraceBuilder
from tracelens.trace.content import count, parse_arguments, text_of
from tracelens.trace.logfile import LogFile, Record
from tracelens.trace.model import Trace
from tracelens.trace.readers.api.chat_messages import Conversation, answered_id, requested_calls
from tracelens.trace.readers.api.exchanges import Dialect, Exchanges, Mark, bodies

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


def recognises(log: LogFile) -> bool:
    found = (_request(body) or _response(body) or [body] for record in log.head for body in bodies(record))
    return any(_is_message(message) for messages in found for message in messages[:3])


def read(log: LogFile) -> Iterator[Trace]:
    return Exchanges(log, Dialect("openai-chat", _request, _response, _mark, _input_tokens, _listener)).read()


def _is_message(value: object) -> bool:
    return isinstance(value, dict) and value.get("role") in _ROLES and ("content" in value or "tool_calls" in value)


def _request(body: Record) -> list[Record] | None:
    messages = body.get("messages") or body.get("history")  # the second is SWE-agent's
    return messages if isinstance(messages, list) else None


def _response(body: Record) -> list[Record] | None:
    match body.get("choices"):
        case [{"message": dict(message)}, *_]:
            return [{"role": "assistant", **message}]
    return None


def _mark(message: Record) -> Mark | None:
    role, text = message.get("role"), text_of(message.get("content"))
    if role in ("tool", "function"):
        return Mark(role, (str(answered_id(message)),))
    if role == "assistant" and (calls := requested_calls(message)):
        # Some servers give every call the same id.
        asked = show([(name, parse_arguments(arguments)) for _, name, arguments in calls], 200)
        return Mark(role, tuple(str(call_id) for call_id, _, _ in calls), asked)
    said = message.get("content") or message.get("refusal") or message.get("action")
    return Mark(role, text=text) if role in ("user", "assistant") and said else None


def _input_tokens(usage: Record) -> int:
    return count(usage.get("prompt_tokens"))


def _listener(builder: TraceBuilder) -> Conversation:
    return Conversation(builder, lambda message, text: message.get("is_error") is True)
