"""OpenAI's Responses API: a list of items, requests, responses, or a log of them."""

from collections.abc import Iterator, Sequence
from itertools import chain

from tracelens.trace.builder import TraceBuilder
from tracelens.trace.content import parse_arguments
from tracelens.trace.documents import is_list
from tracelens.trace.logfile import LogFile, Record
from tracelens.trace.model import Trace
from tracelens.trace.readers.api.exchanges import Dialect, Exchanges, Mark, call_mark, result_mark, speaks
from tracelens.trace.readers.api.response_items import Items, is_call, is_output, message_text, outcome_of
from tracelens.trace.readers.api.unanswered import Unanswered


def recognises(log: LogFile) -> bool:
    return speaks(log, _is_responses)


def read(log: LogFile) -> Iterator[Trace]:
    dialect = Dialect("openai-responses", _request, _response, _mark, ("input_tokens",), _Conversation)
    return Exchanges(log, dialect).read()


def _is_responses(body: Record) -> bool | None:
    if body.get("object") == "response":
        return True
    if body.keys() & {"messages", "choices", "stop_reason", "tool_calls"}:
        return False
    sent, received = _request(body) or [], _response(body) or []
    if is_list(body.get("input")) and any("role" in item for item in sent):
        return True
    for item in chain(sent, received) if sent or received else [body]:
        kind, content = item.get("type") or "", item.get("content")
        if (is_call(kind) or is_output(kind)) and ("call_id" in item or item.keys() >= {"id", "status"}):
            return True
        if type(content) is list and any(part.get("type") in ("input_text", "output_text") for part in content):
            return True
    return None


def _request(body: Record) -> Sequence[Record] | None:
    sent = None if "call_id" in body else body.get("input")
    return [{"role": "user", "content": sent}] if type(sent) is str else sent if is_list(sent) else None


def _response(body: Record) -> list[Record] | None:
    return body["output"] if type(body.get("output")) is list and "call_id" not in body else None


def _call_id(item: Record) -> object:
    return item.get("call_id") or item.get("id")


def _mark(item: Record) -> Mark | None:
    kind = item.get("type") or "message"
    if is_call(kind):
        return call_mark(_call_id(item), (item.get("name"), parse_arguments(item.get("arguments", item.get("input")))))
    if is_output(kind) and _call_id(item):
        return result_mark(_call_id(item), item.get("output"))
    if item.get("role") in ("user", "assistant") and (text := message_text(item)):
        return Mark(item["role"], gist=text)
    return None


class _Conversation(Items):
    def __init__(self, builder: TraceBuilder) -> None:
        super().__init__(builder)
        self._unanswered = Unanswered(builder)

    def hear(self, item: Record) -> None:
        kind = item.get("type") or "message"
        if is_call(kind):
            if (call := self.request(item)).returned is None:
                self._unanswered.add(_call_id(item), call)
        elif is_output(kind):
            self._unanswered.answer(_call_id(item), outcome_of(item))
            self.end_response()
        elif item["role"] == "assistant":
            self.builder.response(self.response)
            self.builder.say("agent", message_text(item))
        else:
            self.builder.say("user", message_text(item))
            self.end_response()
