"""Sorts a log's requests and responses into conversations. Each request repeats its conversation so far."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from tracelens.trace.accounting.shapes import could_hold_action, could_hold_words
from tracelens.trace.building.builder import MALFORMED, TraceBuilder
from tracelens.trace.building.content import string
from tracelens.trace.building.keys import is_unique, numbered
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.logs.records import BARE_LIST
from tracelens.trace.model import Trace
from tracelens.trace.readers.api.declarations import declared_tools
from tracelens.trace.readers.api.stop_reasons import STOCK_ENDINGS, failure_of
from tracelens.trace.readers.api.tokens import tokens_in
from tracelens.trace.readers.messages.bodies import Body, bodies, suspect_field
from tracelens.trace.readers.messages.conversation import Conversation
from tracelens.trace.readers.messages.parsing import parse_message
from tracelens.trace.readers.messages.parts import Parsed, Reply, Request, Text, Unread
from tracelens.trace.readers.messages.streams import whole_responses

_RIVALS = 64  # how many conversations with the same opening may be interleaved


class _Mark(Struct, gc=False):
    """The parts of a message that stay the same when it is sent again, by which a repeat is recognised."""

    role: str
    id: str | None
    """The id of the first call that the message makes or answers."""
    gist: Any

    @property
    def is_answer(self) -> bool:
        return self.role == "agent" and self.id is None

    @property
    def key(self) -> tuple[str, str]:
        return self.role, self.id or self.gist


def _mark(message: Parsed) -> _Mark | None:
    """None for what says nothing, and so is often left out when a conversation is sent again."""
    texts: list[str] = []
    for part in message.parts:
        if type(part) is Request:
            if part.awaits_approval:
                return _Mark("proposal", None, str(part.id))
            # Some servers give every call the same id, so the names and arguments count too.
            calls = [(one.name, one.args) for one in message.parts if type(one) is Request]
            return _Mark("agent", part.id if part.id and type(part.id) is str else "-", calls)
        if type(part) is Reply:
            # An old result may be sent again in shortened form, so it counts only where the id says little.
            if is_unique(part.id):
                return _Mark("tool", part.id, None)
            results = [one.outcome.output for one in message.parts if type(one) is Reply]
            return _Mark("tool", str(part.id)[:19] or "-", results)
        if type(part) is Text:
            texts.append(part.text)
    text = "".join(texts)
    return _Mark(message.role, None, text) if text and message.role in ("user", "agent") else None


class _Run(Conversation):
    def __init__(self, log: LogFile, format: str) -> None:
        super().__init__(TraceBuilder(log.name, format))
        self.marks: list[_Mark] = []
        self.identity: object = None
        """The first of a provider's ids with what led up to it or, if it ends sooner, the first turn with a call."""
        self.has_unique_id = False
        self.has_responses = self.awaits_response = False
        self.is_kept = False
        """The server keeps it under a conversation's id."""
        self.suspect_field: str | None = None
        self._tools: object = None

    def note(self, mark: _Mark, has_unique_id: bool) -> None:
        self.marks.append(mark)
        if has_unique_id:
            self.has_unique_id = True
            self.identity = self.identity or (mark.id, [message.text for message in self.builder.trace.messages])
        elif mark.is_answer and self.builder.trace.calls:
            self.identity = self.identity or self.builder.first_turn()

    def is_continued_by(self, marks: list[_Mark], is_bare: bool) -> bool:
        """Two trials of a task can run alike. A request that repeats one goes on with it, but a saved copy of a whole
        conversation is a run of its own, unless a provider's id shows otherwise."""
        if marks[: len(self.marks)] != self.marks:
            return False
        is_saved = is_bare or (len(marks) == len(self.marks) and marks[-1].is_answer)
        return not is_saved or self.has_unique_id or all(mark.role == "user" for mark in self.marks)

    def describe(self, body: Body) -> None:
        trace = self.builder.trace
        trace.model = body.model or trace.model
        if usage := body.usage:
            self.builder.count_tokens(*tokens_in(usage))
        if not trace.system_prompt:
            self.instruct(body.instructions)
        if (tools := body.tools) and tools != self._tools:
            self._tools = tools
            self.builder.declare(declared_tools(tools))
        self.has_responses = self.has_responses or body.received is not None
        self.awaits_response = body.received is None
        if failure := body.error or failure_of(body.stop):
            self.builder.fail(failure)

    def finish(self, is_document: bool) -> Trace:
        trace = self.builder.trace
        if self.suspect_field and not trace.calls:
            self.builder.unread(f"the field {self.suspect_field!r} beside its messages")
        if (trace.answer or "").startswith(STOCK_ENDINGS):
            self.builder.fail(trace.answer)
        is_waiting = self.has_responses and self.awaits_response and self.marks and self.marks[-1].role != "agent"
        if is_waiting and not trace.failure:
            self.builder.unfinished("the log stops at a request, before its response")
        if is_document and self.has_responses and all(message.role == "agent" for message in trace.messages):
            for call in (call for call in trace.calls if call.status == "pending"):
                call.result_known = False  # a response has no room for results, which go in the next request
        trace.ended = is_document and len(self.marks) > 1
        return self.builder.finish(self.identity or self.builder.first_turn())


class Exchanges:
    def __init__(self, log: LogFile, format: str) -> None:
        self._log, self._format = log, format
        self._runs = [_Run(log, format)]
        self._current = self._runs[0]
        self._by_opening: dict[tuple[str, str], list[_Run]] = {}
        self._by_call: dict[tuple[str, str], tuple[_Run, int]] = {}
        self._by_response: dict[str | None, _Run] = {}
        self._answered: set[str] = set()
        self._by_conversation: dict[str, _Run] = {}

    def read(self) -> Iterator[Trace]:
        records = self._log.records(lambda reason, at_end: self._current.builder.gap(reason, at_end))
        before = None
        for record in whole_responses(records, lambda reason: self._current.builder.unfinished(reason)):
            try:
                if found := bodies(record):
                    for body in found:
                        self._body(body)
                    if not (self._current.builder.trace.calls or self._current.suspect_field):
                        self._current.suspect_field = suspect_field(record, found)
                else:
                    self._single(record, is_repeat=record == before)
            except MALFORMED:
                self._current.builder.malformed(self._log)
            before = record
        return numbered([run.finish(self._log.is_document) for run in self._runs])

    def _single(self, record: Record, is_repeat: bool) -> None:
        """A record that is no request and no response."""
        message = parse_message(record)
        if message.role is None:
            if could_hold_action(record) or could_hold_words(record):
                self._current.builder.unread("a record that is no message in any dialect that is known")
        elif not (is_repeat and (mark := _mark(message)) and is_unique(mark.id)):  # a line that was written twice
            self._add(message)

    def _parsed(self, messages: Iterable[Any]) -> Iterator[Parsed]:
        """Whatever is in a list of messages is a part of the conversation."""
        for raw in messages:
            try:
                message = raw if type(raw) is Parsed else parse_message(raw)
            except MALFORMED:
                message = Parsed(None, [Unread(f"a message of an unexpected shape in {self._log.place}")])
            if message.role is None and not message.parts:
                name = next((f" ({field} {raw[field]!r})" for field in ("role", "type") if field in raw), "")
                message.parts.append(Unread(f"a message of an unknown kind{name}"))
            yield message

    def _body(self, body: Body) -> None:
        if body.sent is not None:
            self._request(body, self._parsed(body.sent))
        if body.received is not None:
            received = list(self._parsed(body.received))
            if self._is_repeat(name := string(body.fields.get("id")), received):
                return
            self._response(body, name, received)
        elif body.sent is None and not body.error:
            self._current.builder.unread("a response of an unknown shape")
        self._current.describe(body)

    def _is_repeat(self, name: str | None, received: list[Parsed]) -> bool:
        """A response that was logged twice. A short id may be all that a stand-in server ever gives."""
        if name not in self._answered or is_unique(name):
            return name in self._answered
        marks = [mark for message in received if (mark := _mark(message))]
        return self._current.marks[-len(marks) :] == marks

    def _request(self, body: Body, messages: Iterable[Parsed]) -> None:
        if not self._follow(body) and self._by_opening:
            messages = list(messages)
            marked = [(mark, place) for place, message in enumerate(messages) if (mark := _mark(message))]
            if known := self._find([mark for mark, _ in marked], BARE_LIST in body.fields):
                start = marked[known - 1][1] + 1
                repeated = (part for message in messages[:start] for part in message.parts)
                messages[:start] = [Parsed(None, [part for part in repeated if type(part) is Unread])]
        for message in messages:
            self._add(message)

    def _response(self, body: Body, name: str | None, messages: Sequence[Parsed]) -> None:
        if body.sent is None:
            self._follow(body)
        if name:
            self._by_response[name] = self._current
            if messages:  # a response that runs in the background is first logged with nothing in it
                self._answered.add(name)
        self._current.end_response()
        self._current.builder.fail(None)
        for message in messages:
            self._add(message)
        if is_unique(name):
            self._current.identity = self._current.identity or name

    def _follow(self, body: Body) -> bool:
        """Turns to the conversation that the server keeps for this body, if it names one."""
        if previous := string(body.fields.get("previous_response_id")):
            if previous not in self._by_response:
                self._begin()
                self._current.builder.gap(f"the conversation goes on from response {previous}, which is not in the log")
            self._current = self._by_response.setdefault(previous, self._current)
        elif kept := body.conversation:
            if kept not in self._by_conversation and (body.sent is not None or self._current.is_kept):
                self._begin()
            self._current = self._by_conversation.setdefault(kept, self._current)
            self._current.is_kept = True
        return bool(previous or kept)

    def _find(self, marks: list[_Mark], is_bare: bool) -> int:
        """Turns to the conversation that a request belongs to, and says how many of its messages are repeats."""
        for run in self._by_opening.get(marks[0].key, [])[: -_RIVALS - 1 : -1] if marks else []:
            if run.is_continued_by(marks, is_bare):
                self._current = run
                return len(run.marks)
        for position in reversed(range(len(marks))):  # its opening may have been trimmed or summarised
            if (found := self._by_call.get(marks[position].key)) and found[0].marks[found[1]] == marks[position]:
                run, there = found
                end = position + len(run.marks) - there
                if marks[position:end] == run.marks[there:] and _shares_past(marks[:position], run.marks[:there]):
                    self._current = run
                    return end
                break
        self._begin()
        return 0

    def _begin(self) -> None:
        if self._current.marks:
            self._current = _Run(self._log, self._format)
            self._runs.append(self._current)

    def _add(self, message: Parsed) -> None:
        run = self._current
        try:
            run.hear(message)
        except MALFORMED:
            run.builder.malformed(self._log)
        if mark := _mark(message):
            if not run.marks:
                self._by_opening.setdefault(mark.key, []).append(run)
            if has_unique_id := is_unique(mark.id):
                self._by_call[mark.key] = run, len(run.marks)
            run.note(mark, has_unique_id)


def _shares_past(sent: list[_Mark], known: list[_Mark]) -> bool:
    """Some providers repeat even long ids. A history that goes on holds no earlier call that is not known."""
    earlier = [mark for mark in sent if mark.id]
    return not earlier or [mark for mark in known if mark.id][-len(earlier) :] == earlier
