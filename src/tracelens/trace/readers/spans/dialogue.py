"""What the model's messages say: what it asked for, what it was told, and what it and the user said.

Every request repeats the conversation so far, and a wrapping span may repeat all of it, so each thing is kept once.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable
from itertools import count
from typing import Any, Literal

from msgspec import Struct

from tracelens.jsondata import fingerprint
from tracelens.trace.building.builder import MALFORMED
from tracelens.trace.building.content import Outcome, string
from tracelens.trace.building.keys import is_unique
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.messages.dialects import pydantic_ai
from tracelens.trace.readers.messages.parsing import parse_message
from tracelens.trace.readers.messages.parts import Parsed, Reply, Request, Text, Unread
from tracelens.trace.readers.spans import payloads
from tracelens.trace.readers.spans.executions import Execution
from tracelens.trace.readers.spans.span import Span, as_data
from tracelens.trace.readers.spans.tree import around


class Ask(Struct, eq=False, gc=False):
    """A call as the model asked for it."""

    request: Request
    id: str | None
    key: tuple[str, bytes]
    """Its name and arguments."""
    scope: str | None
    reply: Outcome | None = None
    replied_at: int = 0
    """When the reply was first seen."""
    reply_place: int = 0
    execution: Execution | None = None

    @classmethod
    def of(cls, request: Request, scope: str | None) -> "Ask":
        return cls(request, string(request.id), (request.name, fingerprint(request.args)), scope)

    @property
    def marks(self) -> list[Hashable]:
        """What it is known by, the surest first. A short id such as "call_1" may be used again."""
        by_id = self.id if is_unique(self.id) else (self.scope, self.id, self.request.name)
        return [by_id, (self.scope, self.key)] if self.id else [(self.scope, self.key)]


class Turn(Struct, eq=False, gc=False):
    """What one side said at one time."""

    role: Literal["user", "agent"]
    scope: str | None
    since: int
    """No tool that it asks for started before this."""
    at: int
    place: int
    """Among all the turns and replies, in the order in which they were seen."""
    texts: list[str] = []
    asks: list[Ask] = []


class _History:
    """How far one conversation has been read, so that the next request costs only what it adds."""

    def __init__(self) -> None:
        self.since, self.text = 0, ""
        self._restart()

    def _restart(self) -> None:
        self._messages: list[Record] = []
        self.seen, self.waiting, self.agent_has_spoken = Counter[Hashable](), deque[Ask](), False

    def added_by(self, payload: Any) -> list[Parsed] | None:
        """None if the payload holds no messages."""
        if added := payloads.messages_in(as_data(payloads.addition(self.text, payload))):
            self._messages += added
        else:
            everything = payloads.messages_in(as_data(payload))
            while everything and payloads.is_declaration(everything[-1]):
                everything.pop()
            if not (self._messages and everything[: len(self._messages)] == self._messages):
                if not any(_parsed(raw).role for raw in everything):
                    return None
                self._restart()
            added, self._messages = everything[len(self._messages) :], everything
        self.text = payload if type(payload) is str else ""
        return list(map(_parsed, added))


def _parsed(raw: Record) -> Parsed:
    try:
        return parse_message(raw)
    except MALFORMED:
        return Parsed(None, [Unread("a message that breaks the rules of its format")])


class Dialogue:
    """The conversation of one run. `earlier` holds the calls of the file's earlier runs, and this run's are added."""

    def __init__(self, spans: list[Span], earlier: set[Hashable]) -> None:
        self.turns: list[Turn] = []
        self.unread: list[str] = []
        self.answered: set[Any] = set()
        """The ids of all results."""
        self.strays: set[str] = set()
        """The ids of the results that answer no request."""
        self.system_prompt: str | None = None
        self.responses: dict[Span, list[Parsed]] = {}
        """Of the model spans that have one, less the `echoes`, which another layer of instrumentation repeats."""
        self.echoes: set[Span] = set()
        self._earlier, self._places = earlier, count()
        self._by_mark = defaultdict[Hashable, list[Ask]](list)
        self._latest: dict[object, Ask] = {}
        self._said = Counter[Hashable]()
        self._histories = defaultdict[str | None, _History](_History)
        self._read_models(spans)
        self._read_wrappers(spans)
        self.asks = [ask for turn in self.turns for ask in turn.asks]
        earlier.update(mark for ask in self.asks for mark in (ask.id, ask.key))

    def _read_models(self, spans: list[Span]) -> None:
        models = sorted((span for span in spans if span.kind == "model"), key=lambda span: span.start)
        said = {span: found for span in models if (found := payloads.response(span))}
        outer, last = around(spans, said, barriers=("tool", "agent")), None
        for span in models:
            history = self._histories[span.scope]
            for payload in payloads.sent(span):
                if payload and (messages := history.added_by(payload)) is not None:
                    self._hear_history(messages, span, span.start, history)
                    break
            history.since = span.start
            if span not in said or span.id in outer:
                continue
            if last and span.start < last.end and span.scope == last.scope and _are_alike(said[last], said[span]):
                self.echoes.add(span)
            else:
                last, self.responses[span] = span, said[span]
                self._hear_response(span)

    def _read_wrappers(self, spans: list[Span]) -> None:
        """An agent's span often ends with the whole conversation, which has results that no request repeats."""
        covered, has_prompt = set[str | None](), any(turn.role == "user" for turn in self.turns)
        for span in spans:
            if span.kind != "tool" and span.parent in covered:
                covered.add(span.id)
            elif span.kind in ("agent", "step") or (span.kind == "unknown" and not span.parent):
                self._hear_wrapper(next(filter(None, payloads.sent(span)), None), span, span.start, has_prompt)
                if self._hear_wrapper(payloads.left(span), span, max(span.start, span.end), has_prompt):
                    covered.add(span.id)

    def _hear_wrapper(self, payload: Any, span: Span, at: int, has_prompt: bool) -> bool:
        """Whether it holds any message."""
        history = self._histories[span.scope]
        history = history if payloads.addition(history.text, payload) else _History()
        messages = (payload and history.added_by(payload)) or []
        self._hear_history((one for one in messages if not (has_prompt and _is_prompt(one))), span, at, history)
        return bool(messages)

    def _hear_response(self, span: Span) -> None:
        turn = self._turn("agent", span, span.start, max(span.start, span.end))
        for message in self.responses[span]:
            for part in message.parts if message.role not in ("user", "system") else ():
                if type(part) is Text:
                    turn.texts.append(part.text)
                elif type(part) is Request and (proposed := self._latest.get(part.approved_as or ())):
                    self._settle(proposed, part.outcome, turn.at)
                elif type(part) is Request and not (is_unique(part.id) and part.id in self._by_mark):
                    if "model_request_parameters" in span.attributes and (answer := pydantic_ai.as_answer(part)):
                        turn.texts.append(answer.text)
                    self._add(Ask.of(part, span.scope), turn)
                elif type(part) is Reply:  # of a tool that the model's service ran
                    self._answer(part, deque(ask for ask in turn.asks if ask.reply is None), turn.at)
                elif type(part) is Unread:
                    self.unread.append(part.what)

    def _hear_history(self, messages: Iterable[Parsed], span: Span, at: int, history: _History) -> None:
        for message in messages:
            turn, role = None, message.role
            history.agent_has_spoken |= role == "agent"
            for part in message.parts:
                if type(part) is Reply:
                    self._answer(part, history.waiting, at)
                    turn = None
                elif type(part) is Request:
                    if not (known := self._known(ask := Ask.of(part, span.scope), history.seen)):
                        is_earlier = (ask.id or ask.key) in self._earlier
                        turn = turn if is_earlier else turn or self._turn("agent", span, history.since, at)
                        self._add(ask, None if is_earlier else turn)
                    history.waiting.append(known or ask)
                elif type(part) is Text and role == "system":
                    self.system_prompt = self.system_prompt or (None if span.scope else part.text)
                elif type(part) is Text and (role == "user" or (role == "agent" and not self.responses)):
                    history.seen[saying := (span.scope, role, part.text)] += 1
                    if history.seen[saying] > self._said[saying]:
                        self._said[saying] += 1
                        said_at = at if history.agent_has_spoken else span.start
                        turn = turn or self._turn(role, span, history.since, said_at)
                        turn.texts.append(part.text)
                elif type(part) is Unread and (not self.responses or (role, span.kind) == ("agent", "model")):
                    self.unread.append(part.what)

    def _turn(self, role: Literal["user", "agent"], span: Span, since: int, at: int) -> Turn:
        self.turns.append(turn := Turn(role, span.scope, since, at, next(self._places)))
        return turn

    def _add(self, ask: Ask, turn: Turn | None) -> None:
        """A call of an earlier run, which only the history repeats, has no turn."""
        if turn:
            turn.asks.append(ask)
            self._settle(ask, ask.request.outcome, turn.at)
        for mark in ask.marks:
            self._by_mark[mark].append(ask)
        self._latest[ask.id] = ask

    def _known(self, ask: Ask, seen: Counter[Hashable]) -> Ask | None:
        """The second such request in a conversation is the second such call. Some frameworks drop or change ids."""
        found = None
        for mark in ask.marks:
            alike, place = self._by_mark.get(mark, ()), 0 if type(mark) is str else seen[mark]
            seen[mark] += 1
            if found is None and place < len(alike):
                other = alike[place]
                found = None if other.id != ask.id and is_unique(ask.id) and is_unique(other.id) else other
        return found

    def _answer(self, reply: Reply, waiting: deque[Ask], at: int) -> None:
        self.answered.add(reply.id)
        if ask := _first_answered(reply, waiting):
            waiting.remove(ask)
        elif type(reply.id) is str:  # the request's history is kept by the service
            ask = self._latest.get(reply.id)
        if ask is None:
            if type(reply.id) is str and reply.id not in self._earlier:
                self.strays.add(reply.id)
        elif ask.reply is None:
            self._settle(ask, reply.outcome, at)
        elif reply.outcome.status and not ask.reply.status:  # one form of a message has the flag that another lacks
            ask.reply = reply.outcome

    def _settle(self, ask: Ask, outcome: Outcome | None, at: int) -> None:
        ask.reply, ask.replied_at, ask.reply_place = outcome, at, next(self._places)


def _first_answered(reply: Reply, waiting: deque[Ask]) -> Ask | None:
    for ask in waiting:
        if type(reply.id) is str and ask.request.id == reply.id:
            return ask
    unnamed = (ask for ask in waiting if not (ask.id and type(reply.id) is str))
    return next((ask for ask in unnamed if reply.name in (None, ask.request.name)), None)


def _is_prompt(message: Parsed) -> bool:
    return message.role == "user" and all(type(part) is Text for part in message.parts)


def _are_alike(one: list[Parsed], other: list[Parsed]) -> bool:
    """Whether two model spans hold one response. Either may lack the ids of its calls."""
    ours, theirs = (
        [p for message in side for p in message.parts if type(p) is Request or (type(p) is Text and p.text)]
        for side in (one, other)
    )
    return len(ours) == len(theirs) and all(map(_is_same, ours, theirs))


def _is_same(one: Any, other: Any) -> bool:
    if type(one) is Request and type(other) is Request:
        is_another = string(one.id) and string(other.id) and one.id != other.id
        return (one.name, one.args) == (other.name, other.args) and not is_another
    return bool(one == other)
