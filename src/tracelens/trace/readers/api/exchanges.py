"""Logs of a model's API: bare messages, requests and responses. Each request repeats its conversation so far."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from tracelens.jsondata import fingerprint
from tracelens.trace.builder import TraceBuilder
from tracelens.trace.content import logged_count, string
from tracelens.trace.documents import is_list
from tracelens.trace.keys import is_unique, numbered
from tracelens.trace.logfile import BARE_LIST, LogFile, Record
from tracelens.trace.model import Trace

_RIVALS = 64  # how many conversations with the same opening may be interleaved
_HOLD_CALLS = frozenset({"tool_calls", "messages", "choices", "input", "output"})


class Mark(Struct, frozen=True, gc=False):
    """What stays the same when a message is sent again."""

    role: str
    id: str | None = None
    """Of the first call that it makes or answers."""
    gist: Hashable = None

    @property
    def is_answer(self) -> bool:
        return self.role == "assistant" and self.id is None


def call_mark(call_id: object, calls: object) -> Mark:
    """Some servers give every call the same id, so the names and arguments count too."""
    return Mark("assistant", str(call_id), hash(fingerprint(calls)))


def result_mark(call_id: object, result: object) -> Mark:
    """An old result may be sent again in shortened form, so it counts only where the id says little."""
    return Mark("tool", str(call_id), None if is_unique(call_id) else hash(fingerprint(result)))


class Listener(Protocol):
    """Reports one conversation's messages to its builder."""

    def hear(self, message: Record) -> None: ...

    def end_response(self) -> None: ...


class Dialect(NamedTuple):
    format: str
    request: Callable[[Record], Sequence[Record] | None]
    """The messages of a request body, or None for any other record."""
    response: Callable[[Record], list[Record] | None]
    mark: Callable[[Record], Mark | None]
    """None for what says nothing, and so is often left out when a conversation is sent again."""
    input_tokens: tuple[str, ...]
    """The fields of `usage` that add up to the input."""
    listener: Callable[[TraceBuilder], Listener]


def bodies(record: Record) -> Iterator[Record]:
    """Proxies and recorders wrap the bodies, often a request and its response in one record."""
    parts = [part for name in ("request", "response") if isinstance(part := record.get(name), dict)]
    for part in parts or [record]:
        yield part["body"] if isinstance(part.get("body"), dict) else part


def clues(records: Iterable[Record]) -> Iterator[Record]:
    """What an API is recognised by: bodies, and the messages of bare lists."""
    for record in records:
        yield from record.get(BARE_LIST) or bodies(record)


def speaks(log: LogFile, verdict: Callable[[Record], bool | None]) -> bool:
    """Text alone looks alike in every API, so this reads on until a record settles it."""
    if not any(body.keys() & {"role", "messages", "input", "output", "call_id"} for body in clues(log.head)):
        return False
    verdicts = map(verdict, clues(log.records(lambda *_: None)))
    return next((found for found in verdicts if found is not None), False)


def _is_foreign(record: Record) -> bool:
    """Of a record in which its log's dialect sees no call: whether another API's would, or could."""
    if str(record.get("type")).endswith("_call"):
        return True
    return any(is_list(record[name]) and record[name] for name in record.keys() & _HOLD_CALLS)


class _Conversation:
    def __init__(self, log: LogFile, dialect: Dialect) -> None:
        self.builder = TraceBuilder(log.name, dialect.format)
        self.listener = dialect.listener(self.builder)
        self.marks: list[Mark] = []
        self.identity: object = None
        """The first of a provider's ids with what led up to it or, if it ends sooner, the first turn with a call."""
        self.has_unique_id = False

    def note(self, mark: Mark) -> None:
        self.marks.append(mark)
        if is_unique(mark.id):
            self.has_unique_id = True
            self.identity = self.identity or (mark.id, [message.text for message in self.builder.trace.messages])
        elif mark.is_answer and self.builder.trace.calls:
            self.identity = self.identity or self.builder.first_turn()

    def is_continued_by(self, marks: list[Mark], is_bare: bool) -> bool:
        """Two trials of a task can run alike. A request that repeats one goes on with it, but a saved copy of a whole
        conversation is a run of its own, unless a provider's id shows otherwise."""
        if marks[: len(self.marks)] != self.marks:
            return False
        is_saved = is_bare or (len(marks) == len(self.marks) and marks[-1].is_answer)
        return not is_saved or self.has_unique_id or all(mark.role == "user" for mark in self.marks)

    def finish(self, is_document: bool) -> Trace:
        self.builder.trace.ended = is_document and len(self.marks) > 1
        return self.builder.finish(self.identity or self.builder.first_turn())


class Exchanges:
    def __init__(self, log: LogFile, dialect: Dialect) -> None:
        self._log, self._dialect = log, dialect
        self._conversations = [_Conversation(log, dialect)]
        self._current = self._conversations[0]
        self._by_opening: dict[Mark, list[_Conversation]] = {}
        self._by_call: dict[Mark, tuple[_Conversation, int]] = {}
        self._by_response: dict[Hashable, _Conversation] = {}
        self._latest_body: Record | None = None

    def read(self) -> Iterator[Trace]:
        for record in self._log.records(lambda reason, at_end: self._current.builder.damaged(reason, at_end)):
            with self._current.builder.tolerating(self._log):
                for body in bodies(record):
                    self._body(body)
        return numbered([conversation.finish(self._log.is_document) for conversation in self._conversations])

    def _body(self, body: Record) -> None:
        sent, received = body.get(BARE_LIST) or self._dialect.request(body), self._dialect.response(body)
        before, self._latest_body = self._latest_body, body
        if sent is None and received is None:
            if body != before or self._dialect.mark(body) not in self._by_call:  # or else a line was written twice
                self._add([body])
            return
        if sent is not None:
            self._request(body, sent)
        if received is not None:
            if self._is_repeat(string(body.get("id")), received):
                return
            self._response(body, received, alone=sent is None)
        builder = self._current.builder
        builder.trace.model = string(body.get("model")) or builder.trace.model
        if usage := body.get("usage"):
            received_tokens = logged_count(usage, "output_tokens" if "output_tokens" in usage else "completion_tokens")
            builder.count_tokens(logged_count(usage, *self._dialect.input_tokens), received_tokens)

    def _is_repeat(self, name: str | None, received: list[Record]) -> bool:
        """A response that was logged twice. A short id may be all that a stand-in server ever gives."""
        if name not in self._by_response or is_unique(name):
            return name in self._by_response
        marks = [mark for message in received if (mark := self._dialect.mark(message))]
        return self._current.marks[-len(marks) :] == marks

    def _request(self, body: Record, messages: Sequence[Record]) -> None:
        if previous := string(body.get("previous_response_id")):
            self._follow(previous)
        elif self._by_opening:
            marked = [(mark, place) for place, message in enumerate(messages) if (mark := self._dialect.mark(message))]
            if known := self._find([mark for mark, _ in marked], BARE_LIST in body):
                messages = messages[marked[known - 1][1] + 1 :]
        self._add(messages)

    def _response(self, body: Record, messages: list[Record], alone: bool) -> None:
        if alone and (previous := string(body.get("previous_response_id"))):
            self._follow(previous)
        if name := string(body.get("id")):
            self._by_response[name] = self._current
        self._current.listener.end_response()
        self._add(messages)
        if is_unique(name):
            self._current.identity = self._current.identity or name

    def _follow(self, previous: str) -> None:
        if previous not in self._by_response:
            self._begin()
            self._current.builder.gap(f"the conversation goes on from response {previous}, which is not in the log")
        self._current = self._by_response.setdefault(previous, self._current)

    def _find(self, marks: list[Mark], is_bare: bool) -> int:
        """Turns to the conversation that a request belongs to, and says how many of its messages are repeats."""
        for conversation in self._by_opening.get(marks[0], [])[: -_RIVALS - 1 : -1] if marks else []:
            if conversation.is_continued_by(marks, is_bare):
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
        earlier = [mark for mark in marks[:position] if mark.id]
        return not earlier or [mark for mark in conversation.marks[:there] if mark.id][-len(earlier) :] == earlier

    def _begin(self) -> None:
        if self._current.marks:
            self._current = _Conversation(self._log, self._dialect)
            self._conversations.append(self._current)

    def _add(self, messages: Iterable[Record]) -> None:
        conversation = self._current
        tolerating = conversation.builder.tolerating(self._log)
        for message in messages:
            with tolerating:
                mark = self._dialect.mark(message)
                if not (mark and mark.id) and _is_foreign(message) and not conversation.builder.trace.gaps:
                    conversation.builder.gap(f"{self._log.place} is not in the log's format, {self._dialect.format}")
                if mark is None:
                    continue
                if not conversation.marks:
                    self._by_opening.setdefault(mark, []).append(conversation)
                if is_unique(mark.id):
                    self._by_call[mark] = conversation, len(conversation.marks)
                try:
                    conversation.listener.hear(message)
                finally:
                    conversation.note(mark)
