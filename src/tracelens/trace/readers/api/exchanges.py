"""Logs of a model's API: bare messages, requests and responses. Each request repeats its conversation so far."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple, Protocol

from tracelens.trace.builder import TraceBuilder, numbered
from tracelens.trace.content import count, string
from tracelens.trace.logfile import LogFile, Record
from tracelens.trace.model import Trace

_RIVALS = 64  # how many conversations with the same opening may be interleaved
_UNIQUE_ID = 20  # a provider's ids are longer than this; "call_1" may recur in any conversation


class Mark(NamedTuple):
    """What stays the same when a message is sent again."""

    role: str
    ids: tuple[str, ...] = ()
    text: str = ""

    @property
    def is_unique(self) -> bool:
        return bool(self.ids) and len(self.ids[0]) >= _UNIQUE_ID


class Listener(Protocol):
    """Reports one conversation's messages to its builder."""

    def hear(self, message: Record) -> None: ...

    def end_response(self) -> None: ...


class Dialect(NamedTuple):
    format: str
    request: Callable[[Record], list[Record] | None]
    """The messages of a request body, or None for any other record."""
    response: Callable[[Record], list[Record] | None]
    mark: Callable[[Record], Mark | None]
    """None for what says nothing, and so is often left out when a conversation is sent again."""
    input_tokens: Callable[[Record], int]
    listener: Callable[[TraceBuilder], Listener]


def bodies(record: Record) -> Iterator[Record]:
    """Proxies and recorders wrap the bodies, often a request and its response in one record."""
    parts = [part for name in ("request", "response") if isinstance(part := record.get(name), dict)]
    for part in parts or [record]:
        yield part["body"] if isinstance(part.get("body"), dict) else part


def speaks(log: LogFile, verdict: Callable[[Record], bool | None]) -> bool:
    """Text alone looks alike in every API, so this reads on until a record settles it."""
    if not any(
        body.keys() & {"role", "messages", "input", "output", "call_id"} for r in log.head for body in bodies(r)
    ):
        return False
    verdicts = (verdict(body) for record in log.records(lambda *_: None) for body in bodies(record))
    return next((found for found in verdicts if found is not None), False)


class _Conversation:
    def __init__(self, log: LogFile, dialect: Dialect) -> None:
        self.builder = TraceBuilder(log.name, dialect.format)
        self.listener = dialect.listener(self.builder)
        self.marks: list[Mark] = []

    def identity(self) -> list[Mark]:
        """Up to the first unique id. Without one, only the whole tells two trials of a task apart."""
        first_call = next((n for n, mark in enumerate(self.marks) if mark.is_unique), len(self.marks))
        return self.marks[: first_call + 1]


class Exchanges:
    def __init__(self, log: LogFile, dialect: Dialect) -> None:
        self._log, self._dialect = log, dialect
        self._conversations = [_Conversation(log, dialect)]
        self._current = self._conversations[0]
        self._by_opening: dict[Mark, list[_Conversation]] = {}
        self._by_call: dict[Mark, tuple[_Conversation, int]] = {}
        self._by_response: dict[Hashable, _Conversation] = {}

    def read(self) -> Iterator[Trace]:
        for record in self._log.records(lambda reason, at_end: self._current.builder.damaged(reason, at_end)):
            with self._current.builder.tolerating(self._log):
                for body in bodies(record):
                    self._body(body)
        return numbered([one.builder.finish(self._dialect.format, one.identity()) for one in self._conversations])

    def _body(self, body: Record) -> None:
        sent, received = self._dialect.request(body), self._dialect.response(body)
        if sent is None and received is None:
            self._add(self._marked([body]))
        if sent is not None:
            self._request(body, self._marked(sent))
        if received is not None and string(body.get("id")) not in self._by_response:
            self._response(body, self._marked(received), alone=sent is None)

    def _marked(self, messages: list[Record]) -> list[tuple[Mark, Record]]:
        return [(mark, message) for message in messages if (mark := self._dialect.mark(message))]

    def _request(self, body: Record, messages: list[tuple[Mark, Record]]) -> None:
        if previous := string(body.get("previous_response_id")):
            self._follow(previous)
            known = 0
        else:
            known = self._find([mark for mark, _ in messages])
        self._add(messages[known:])
        trace = self._current.builder.trace
        trace.model = trace.model or string(body.get("model"))

    def _response(self, body: Record, messages: list[tuple[Mark, Record]], alone: bool) -> None:
        if alone and (previous := string(body.get("previous_response_id"))):
            self._follow(previous)
        if name := string(body.get("id")):
            self._by_response[name] = self._current
        self._current.listener.end_response()
        self._add(messages)
        trace = self._current.builder.trace
        trace.model = string(body.get("model")) or trace.model
        if usage := body.get("usage"):
            trace.usage.input_tokens = (trace.usage.input_tokens or 0) + self._dialect.input_tokens(usage)
            trace.usage.output_tokens = (trace.usage.output_tokens or 0) + count(
                usage.get("output_tokens", usage.get("completion_tokens"))
            )

    def _follow(self, previous: str) -> None:
        if previous not in self._by_response:
            self._begin()
            self._current.builder.gap(f"the conversation goes on from response {previous}, which is not in the log")
        self._current = self._by_response.setdefault(previous, self._current)

    def _find(self, marks: list[Mark]) -> int:
        """Turns to the conversation that a request belongs to, and says how many of its messages are repeats."""
        for conversation in self._by_opening.get(marks[0], [])[: -_RIVALS - 1 : -1] if marks else []:
            if marks[: len(conversation.marks)] == conversation.marks:
                self._current = conversation
                return len(conversation.marks)
        for position in reversed(range(len(marks))):  # its opening may have been trimmed or summarised
            if found := self._by_call.get(marks[position]):
                conversation, there = found
                end = position + len(conversation.marks) - there
                if marks[position:end] == conversation.marks[there:] and self._shares_past(marks, position, found):
                    self._current = conversation
                    return end
                break
        self._begin()
        return 0

    def _shares_past(self, marks: list[Mark], position: int, found: tuple[_Conversation, int]) -> bool:
        """Some providers repeat even long ids. A history that goes on holds no earlier call that is not known."""
        conversation, there = found
        earlier = [mark for mark in marks[:position] if mark.ids]
        return not earlier or [mark for mark in conversation.marks[:there] if mark.ids][-len(earlier) :] == earlier

    def _begin(self) -> None:
        if self._current.marks:
            self._current = _Conversation(self._log, self._dialect)
            self._conversations.append(self._current)

    def _add(self, messages: list[tuple[Mark, Record]]) -> None:
        conversation = self._current
        for mark, message in messages:
            if mark.ids and conversation.marks[-1:] == [mark] and mark in self._by_call:
                continue  # a line that was written twice
            if not conversation.marks:
                self._by_opening.setdefault(mark, []).append(conversation)
            if mark.is_unique:
                self._by_call[mark] = conversation, len(conversation.marks)
            conversation.marks.append(mark)
            with conversation.builder.tolerating(self._log):
                conversation.listener.hear(message)
