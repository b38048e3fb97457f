"""OpenAI's chat API: a list of messages, request and response bodies, or a log of several of those."""

from collections.abc import Iterator
from itertools import takewhile

from tracelens.trace.builder import TraceBuilder
from tracelens.trace.content import text_of
from tracelens.trace.logfile import LogFile, Record
from tracelens.trace.model import Trace
from tracelens.trace.readers.chat_messages import Conversation, requested_calls

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_RANDOM_ID_LENGTH = 16


def recognises(log: LogFile) -> bool:
    return any(_is_message(body) or _history(body) or _reply(body) for record in log.head for body in _bodies(record))


def _bodies(record: Record) -> list[Record]:
    """A proxy logs a request beside its response, and the batch API wraps each in `body`."""
    found = [body for name in ("request", "response") if isinstance(body := record.get(name), dict)] or [record]
    return [body["body"] if isinstance(body.get("body"), dict) else body for body in found]


def _is_message(value: object) -> bool:
    return isinstance(value, dict) and value.get("role") in _ROLES and ("content" in value or "tool_calls" in value)


def _history(body: Record) -> list[Record]:
    messages = body.get("messages") or body.get("history")
    return messages if isinstance(messages, list) and any(map(_is_message, messages[:3])) else []


def _reply(body: Record) -> Record | None:
    match body.get("choices"):
        case [{"message": {"role": "assistant"} as message}, *_]:
            return dict(message)
    return None


def read(log: LogFile) -> Iterator[Trace]:
    runs = [run := _Run()]
    by_opening: dict[object, _Run] = {}
    for record in log.records(lambda reason, at_end: run.builder.damaged(reason, at_end)):
        with run.builder.tolerating(log):
            for body in _bodies(record):
                if history := _history(body):
                    said = [_gist(message) for message in history]
                    opening = (*takewhile(lambda gist: gist[0] in ("system", "developer"), said), _first_user(said))
                    known = by_opening.get(opening)
                    if known and known.is_continued_by(said):
                        run = known
                    elif run.said:
                        runs.append(run := _Run())
                    by_opening[opening] = run
                    run.extend(history[len(run.said) :])
                elif body.get("role") in _ROLES:
                    run.extend([body])
                run.add_response(body)
    for position, run in enumerate(runs):
        yield run.finish(log.name if len(runs) == 1 else f"{log.name}#{position}")


_Gist = tuple[str, str, tuple[tuple[object, str], ...]]


def _gist(message: Record) -> _Gist:
    """What stays the same when a message is sent again as part of a later request."""
    calls = tuple((call_id, name) for call_id, name, _ in requested_calls(message))
    return message["role"], text_of(message.get("content")), calls


def _first_user(said: list[_Gist]) -> _Gist | None:
    return next((gist for gist in said if gist[0] == "user"), None)


class _Run:
    def __init__(self) -> None:
        self.builder = TraceBuilder("", "openai-chat")
        self._conversation = Conversation(self.builder, lambda message, text: message.get("is_error") is True)
        self._messages: list[Record] = []
        self.said: list[_Gist] = []

    def is_continued_by(self, said: list[_Gist]) -> bool:
        """A request repeats all that went before. One that adds nothing is a retry, unless the run was over."""
        grows = len(said) > len(self.said) or said[-1][0] != "assistant"
        return grows and said[: len(self.said)] == self.said

    def extend(self, messages: list[Record]) -> None:
        for message in messages:
            self.said.append(_gist(message))
            self._messages.append(message)
            self._conversation.add(message)

    def add_response(self, body: Record) -> None:
        trace = self.builder.trace
        trace.model = body.get("model") or trace.model
        if reply := _reply(body):
            self.extend([reply])
        if (usage := body.get("usage")) and "prompt_tokens" in usage:
            trace.usage.input_tokens = (trace.usage.input_tokens or 0) + usage["prompt_tokens"]
            trace.usage.output_tokens = (trace.usage.output_tokens or 0) + (usage.get("completion_tokens") or 0)

    def finish(self, name: str) -> Trace:
        self.builder.trace.run = name
        # Many runs open with the same words. The first id that a server made up tells them apart for good.
        told = (n for n, gist in enumerate(self.said, 1) if any(len(str(i)) >= _RANDOM_ID_LENGTH for i, _ in gist[2]))
        return self.builder.finish("openai-chat", self._messages[: next(told, None)])
