"""OpenAI's chat API: a list of messages, requests, responses, or a log of them."""

from collections.abc import Iterator, Sequence

from tracelens.trace.builder import TraceBuilder
from tracelens.trace.content import parse_arguments, text_of
from tracelens.trace.documents import is_list
from tracelens.trace.logfile import LogFile, Record
from tracelens.trace.model import Trace
from tracelens.trace.readers.api.chat_messages import Conversation, answered_id, requested_calls
from tracelens.trace.readers.api.exchanges import Dialect, Exchanges, Mark, call_mark, clues, result_mark

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_SAYINGS = frozenset({"content", "tool_calls", "function_call"})


def recognises(log: LogFile) -> bool:
    found = (_request(body) or _response(body) or [body] for body in clues(log.head))
    return any(_is_message(message) for messages in found for message in messages[:3])


def read(log: LogFile) -> Iterator[Trace]:
    return Exchanges(log, Dialect("openai-chat", _request, _response, _mark, ("prompt_tokens",), _listener)).read()


def _is_message(value: object) -> bool:
    return isinstance(value, dict) and value.get("role") in _ROLES and not _SAYINGS.isdisjoint(value)


def _request(body: Record) -> Sequence[Record] | None:
    messages = body.get("messages") or body.get("history")  # the second is SWE-agent's
    return messages if is_list(messages) else None


def _response(body: Record) -> list[Record] | None:
    match body.get("choices"):
        case [{"message": dict(message)}, *_]:
            return [{"role": "assistant", **message}]
    return None


def _mark(message: Record) -> Mark | None:
    role, text = message.get("role"), text_of(message.get("content"))
    if role in ("tool", "function"):
        return result_mark(answered_id(message), text)
    if role == "assistant" and (calls := requested_calls(message)):
        return call_mark(calls[0][0], [(name, parse_arguments(arguments)) for _, name, arguments in calls])
    said = message.get("content") or message.get("refusal") or message.get("action")
    return Mark(role, gist=text) if role in ("user", "assistant") and said else None


def _listener(builder: TraceBuilder) -> Conversation:
    return Conversation(builder, lambda message, text: message.get("is_error") is True)
