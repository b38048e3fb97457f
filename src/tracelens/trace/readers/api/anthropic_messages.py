"""Anthropic's Messages API: a list of messages, requests, responses, or a log of them."""

from collections.abc import Iterator, Sequence

from tracelens.trace.builder import TraceBuilder
from tracelens.trace.content import parse_arguments, text_of
from tracelens.trace.documents import is_list
from tracelens.trace.logfile import LogFile, Record
from tracelens.trace.model import Trace
from tracelens.trace.readers.api.anthropic_blocks import CALL_BLOCKS, INPUT_TOKENS, blocks_of, is_result, outcome_of
from tracelens.trace.readers.api.exchanges import Dialect, Exchanges, Mark, call_mark, result_mark, speaks
from tracelens.trace.readers.api.unanswered import Unanswered


def recognises(log: LogFile) -> bool:
    return speaks(log, _is_anthropic)


def read(log: LogFile) -> Iterator[Trace]:
    return Exchanges(log, Dialect("anthropic-messages", _request, _response, _mark, INPUT_TOKENS, _Messages)).read()


def _is_anthropic(body: Record) -> bool | None:
    if _response(body):
        return True
    for message in _request(body) or [body]:
        if "choices" in message or message.get("tool_calls") or message.get("role") == "tool":
            return False
        if "role" in message and type(message.get("content")) is list and _tool_blocks(message):
            return True
    return None


def _request(body: Record) -> Sequence[Record] | None:
    messages = body.get("messages")
    return messages if is_list(messages) else None


def _response(body: Record) -> list[Record] | None:
    is_response = "stop_reason" in body or (body.get("type") == "message" and "usage" in body)
    return [body] if is_response and body.get("role") == "assistant" and "content" in body else None


def _tool_blocks(message: Record) -> list[Record]:
    return [one for one in blocks_of(message) if one.get("type") in CALL_BLOCKS or is_result(one.get("type", ""))]


def _mark(message: Record) -> Mark | None:
    if message.get("role") not in ("user", "assistant"):
        return None
    if not (blocks := _tool_blocks(message)):
        return Mark(message["role"], gist=text_of(message["content"]))
    if blocks[0]["type"] in CALL_BLOCKS:
        return call_mark(blocks[0].get("id"), [(block.get("name"), block.get("input")) for block in blocks])
    return result_mark(blocks[0].get("tool_use_id"), [block.get("content") for block in blocks])


class _Messages:
    def __init__(self, builder: TraceBuilder) -> None:
        self._builder = builder
        self._response = 0
        self._unanswered = Unanswered(builder)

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
                self._unanswered.add(block.get("id"), call)
            elif is_result(kind):
                self._unanswered.answer(block.get("tool_use_id"), outcome_of(block))
                self.end_response()
        # Citations cut an answer into many blocks, in the middle of its sentences.
        self._builder.say("agent" if from_model else "user", ("" if from_model else "\n").join(words))
        if not from_model:
            self.end_response()
