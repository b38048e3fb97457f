"""OpenAI's Responses API: a list of items, requests, responses, or a log of them."""

from collections.abc import Iterator

from tracelens.trace.builder import TraceBuilder
from tracelens.trace.content import count
from tracelens.trace.logfile import LogFile, Record
from tracelens.trace.model import Call, Trace
from tracelens.trace.readers.api.exchanges import Dialect, Exchanges, Mark, speaks
from tracelens.trace.readers.api.response_items import Items, is_call, is_output, message_text, outcome_of


def recognises(log: LogFile) -> bool:
    return speaks(log, _is_responses)


def read(log: LogFile) -> Iterator[Trace]:
    dialect = Dialect(
        "openai-responses", _request, _response, _mark, lambda usage: count(usage.get("input_tokens")), _Conversation
    )
    return Exchanges(log, dialect).read()


def _is_responses(body: Record) -> bool | None:
    if body.get("object") == "response":
        return True
    if body.keys() & {"messages", "choices", "stop_reason", "tool_calls"}:
        return False
    items = [*(_request(body) or []), *(_response(body) or [])]
    if type(body.get("input")) is list and any("role" in item for item in items):
        return True
    for item in items or [body]:
        kind, content = item.get("type") or "", item.get("content")
        if (is_call(kind) or is_output(kind)) and ("call_id" in item or item.keys() >= {"id", "status"}):
            return True
        if type(content) is list and any(part.get("type") in ("input_text", "output_text") for part in content):
            return True
    return None


def _request(body: Record) -> list[Record] | None:
    sent = None if "call_id" in body else body.get("input")
    return [{"role": "user", "content": sent}] if type(sent) is str else sent if type(sent) is list else None


def _response(body: Record) -> list[Record] | None:
    return body["output"] if type(body.get("output")) is list and "call_id" not in body else None


def _call_id(item: Record) -> str:
    return str(item.get("call_id") or item.get("id"))


def _mark(item: Record) -> Mark | None:
    kind = item.get("type") or "message"
    if is_call(kind) or is_output(kind):
        return Mark(kind, (_call_id(item),))
    if item.get("role") in ("user", "assistant") and (text := message_text(item)):
        return Mark(item["role"], text=text)
    return None


class _Conversation(Items):
    def __init__(self, builder: TraceBuilder) -> None:
        super().__init__(builder)
        self._unanswered: dict[str, list[Call]] = {}

    def hear(self, item: Record) -> None:
        kind = item.get("type") or "message"
        if is_call(kind):
            self._unanswered.setdefault(_call_id(item), []).append(self.request(item))
        elif is_output(kind):
            if waiting := self._unanswered.get(_call_id(item)):
                self.builder.settle(waiting.pop(), outcome_of(item))
            else:
                self.builder.orphan()
            self.end_response()
        elif item["role"] == "assistant":
            self.builder.response(self.response)
            self.builder.say("agent", message_text(item))
        else:
            self.builder.say("user", message_text(item))
            self.end_response()
