"""Anthropic's Messages API: a list of messages, requests, responses, or a log of them."""

from collections.abc import Iterator

from tracelens.trace.builder import TraceBuilder
from tracelens.trace.content import parse_arguments, text_of
from tracelens.trace.logfile import LogFile, Record
from tracelens.trace.model import Call, Trace
from tracelens.trace.readers.api.anthropic_blocks import CALL_BLOCKS, blocks_of, input_tokens, is_result, outcome_of
from tracelens.trace.readers.api.exchanges import Dialect, Exchanges, Mark, speaks


def recognises(log: LogFile) -> bool:
    return speaks(log, _is_anthropic)


def read(log: LogFile) -> Iterator[Trace]:
    return Exchanges(log, Dialect("anthropic-messages", _request, _response, _mark, input_tokens, _Messages)).read()


def _is_anthropic(body: Record) -> bool | None:
    if _response(body):
        return True
    for message in _request(body) or [body]:
        if "choices" in message or message.get("tool_calls") or message.get("role") == "tool":
            return False
        if "role" in message and type(message.get("content")) is list and _ids(message):
            return True
    return None


def _request(body: Record) -> list[Record] | None:
    return body["messages"] if type(body.get("messages")) is list else None


def _response(body: Record) -> list[Record] | None:
    return [body] if body.get("role") == "assistant" and "stop_reason" in body and "content" in body else None


def _ids(message: Record) -> tuple[str, ...]:
    return tuple(
        str(block.get("id") or block.get("tool_use_id"))
        for block in blocks_of(message)
        if block.get("type") in CALL_BLOCKS or is_result(block.get("type", ""))
    )


def _mark(message: Record) -> Mark | None:
    if message.get("role") not in ("user", "assistant"):
        return None
    ids = _ids(message)
    return Mark(message["role"], ids, "" if ids else text_of(message["content"]))


class _Messages:
    def __init__(self, builder: TraceBuilder) -> None:
        self._builder = builder
        self._response = 0
        self._unanswered: dict[str, list[Call]] = {}

    def end_response(self) -> None:
        self._response += 1

    def hear(self, message: Record) -> None:
        from_model, words = message["role"] == "assistant", list[str]()
        if from_model:
            self._builder.response(self._response)
        for block in blocks_of(message):
            kind = block["type"]
            if kind == "text":
                words.append(block["text"])
            elif kind in CALL_BLOCKS:
                self._builder.say("agent", "".join(words))
                words.clear()
                args, server = parse_arguments(block.get("input")), block.get("server_name")
                call = self._builder.request(block["name"], args, self._response, server=server)
                self._unanswered.setdefault(block["id"], []).append(call)
            elif is_result(kind):
                if waiting := self._unanswered.get(block["tool_use_id"]):
                    self._builder.settle(waiting.pop(), outcome_of(block))
                else:
                    self._builder.orphan()
                self.end_response()
        # Citations cut an answer into many blocks, in the middle of its sentences.
        self._builder.say("agent" if from_model else "user", ("" if from_model else "\n").join(words))
        if not from_model:
            self.end_response()
