"""Messages in the shape of OpenAI's chat API, as the API's own logs and tau-bench both hold them."""

from collections.abc import Callable
from typing import Any

from tracelens.trace.builder import TraceBuilder, seconds
from tracelens.trace.content import Outcome, parse_arguments, result_of, text_of
from tracelens.trace.logfile import Record
from tracelens.trace.readers.api.unanswered import Unanswered


def requested_calls(message: Record) -> list[tuple[Any, str, Any]]:
    """The id, name and raw arguments of each call. A call of the older form has no id, and is answered by name."""
    if older := message.get("function_call"):
        return [(older["name"], older["name"], older.get("arguments"))]
    found = []
    for call in message.get("tool_calls") or ():
        if custom := call.get("custom"):
            found.append((call.get("id"), custom["name"], {"input": custom.get("input")}))
        else:
            function = call.get("function") or call
            found.append((call.get("id"), function["name"], function.get("arguments")))
    return found


def answered_id(message: Record) -> Any:
    if message["role"] == "function":
        return message.get("name")
    return message.get("tool_call_id") or next(iter(message.get("tool_call_ids") or ()), None) or message.get("id")


def _acts_otherwise(message: Record) -> bool:
    """SWE-agent can take its actions from the text, and other APIs have messages that look like these."""
    content = message.get("content")
    parts = [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []
    kinds = " ".join(str(part.get("type") or list(part)) for part in parts)
    return bool(message.get("action")) or "tool" in kinds or "function" in kinds


class Conversation:
    """Reports messages to a builder. `failed` says whether a tool's message is an error."""

    def __init__(self, builder: TraceBuilder, failed: Callable[[Record, str], bool]) -> None:
        self.builder, self._failed = builder, failed
        self._responses = 0
        self._unanswered = Unanswered(builder)

    def hear(self, message: Record) -> None:
        role, at = message["role"], seconds(message.get("timestamp"))
        if role == "assistant":
            self._response(message, at)
        elif role in ("tool", "function"):
            self._result(message, at)
        elif role == "user":
            self.builder.say("user", text_of(message.get("content")), at)

    def end_response(self) -> None:
        """Each assistant message is a whole response, so nothing is left to close."""

    def _response(self, message: Record, at: float | None) -> None:
        self._responses += 1
        self.builder.response(self._responses, at)
        self.builder.say("agent", text_of(message.get("content") or message.get("refusal")), at)
        calls = requested_calls(message)
        if not calls and _acts_otherwise(message) and not self.builder.trace.gaps:
            self.builder.gap("the agent's actions are not in `tool_calls`, so they were not read")
        for call_id, name, arguments in calls:
            self._unanswered.add(call_id, self.builder.request(name, parse_arguments(arguments), self._responses, at))

    def _result(self, message: Record, at: float | None) -> None:
        result = result_of(message.get("content"))
        failed = self._failed(message, text_of(result))
        self._unanswered.answer(answered_id(message), Outcome(result, "error" if failed else "ok"), at)
