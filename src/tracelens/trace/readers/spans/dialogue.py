"""What the model's messages say: what it asked for, what it was told, and what it and the user said.

Every request repeats the conversation so far, and a wrapping span may repeat all of it, so each thing is kept once.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator
from itertools import count
from typing import Any, Literal

from msgspec import Struct

from tracelens.jsondata import encode, fingerprint
from tracelens.trace.building.builder import MALFORMED
from tracelens.trace.building.content import Outcome
from tracelens.trace.building.keys import is_unique
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.messages.dialects import pydantic_ai
from tracelens.trace.readers.messages.parsing import parse_message
from tracelens.trace.readers.messages.parts import Parsed, Reply, Request, Text, Unread
from tracelens.trace.readers.spans import payloads
from tracelens.trace.readers.spans.span import Span, as_data
from tracelens.trace.readers.spans.tree import Tree


class Ask(Struct, eq=False, gc=False):
    """A call as the model asked for it."""

    request: Request
    key: tuple[str, bytes]
    """Its name and arguments."""
    scope: Span | None
    """The tool inside which the model ran."""
    turn: "Turn | None"
    """None for a call of an earlier run, which only the history repeats."""
    reply: Outcome | None = None
    replied: tuple[int, int] = (0, 0)
    """When the reply was first seen, and its place among all that was seen."""


class Turn(Struct, eq=False, gc=False):
    """What one side said at one time."""

    role: Literal["user", "agent"]
    scope: Span | None
    since: int
    """No tool that it asks for started before this."""
    at: int
    place: int
    texts: list[str] = []
    asks: list[Ask] = []


class _History:
    """How far one conversation has been read, so that the next request costs only what it adds."""

    def __init__(self) -> None:
        self.since, self.text = 0, ""
        self.restart()

    def restart(self) -> None:
        self.messages: list[Record] = []
        self.seen = Counter[Hashable]()
        self.waiting = deque[Ask]()
        self.has_begun = False
        """The agent has spoken."""


class Dialogue:
    """The conversation of one run. `earlier` holds the calls of the file's earlier runs, and this run's are added."""

    def __init__(self, tree: Tree, earlier: set[Hashable]) -> None:
        self.turns: list[Turn] = []
        self.unread: list[str] = []
        self.strays: list[Reply] = []
        """Results that answer no request."""
        self.answered: set[Any] = set()
        """The ids of all results."""
        self.system_prompt: str | None = None
        self.responses: dict[Span, list[Parsed]] = {}
        """Of the model spans that have one, less those that another layer of instrumentation repeats."""
        self.echoes: set[Span] = set()
        self._tree, self._earlier, self._places = tree, earlier, count()
        self._asks = defaultdict[Hashable, list[Ask]](list)
        self._latest: dict[object, Ask] = {}
        self._said = Counter[Hashable]()
        self._histories = defaultdict[Span | None, _History](_History)
        self._read_models()
        self._read_wrappers()
        earlier.update(mark for turn in self.turns for ask in turn.asks for mark in (_id(ask.request), ask.key))

    def _read_models(self) -> None:
        models = sorted((span for span in self._tree.spans if span.kind == "model"), key=lambda span: span.start)
        said = {span: found for span in models if (found := self._response(span))}
        outer = self._tree.around(said.__contains__, barriers=("tool", "agent")) if said else set()
        last = None
        for span in models:
            scope = self._tree.inside[span]
            self._read_request(span, self._histories[scope])
            if span not in said or span.id in outer:
                continue
            if last and span.start < last.end and scope is self._tree.inside[last] and _echoes(said[last], said[span]):
                self.echoes.add(span)
                continue
            last, self.responses[span] = span, said[span]
            self._hear_response(span, scope)

    def _response(self, span: Span) -> list[Parsed] | None:
        try:
            return payloads.response(span)
        except MALFORMED:
            return [Parsed(None, [Unread("a model's response that breaks the rules of its format")])]

    def _hear_response(self, span: Span, scope: Span | None) -> None:
        turn = self._turn("agent", scope, span.start, max(span.start, span.end))
        for message in self.responses[span]:
            for part in message.parts if message.role not in ("user", "system") else ():
                if type(part) is Text:
                    turn.texts.append(part.text)
                elif type(part) is Request and (proposed := self._latest.get(part.approved_as or ())):
                    proposed.reply, proposed.replied = part.outcome, (turn.at, next(self._places))
                elif type(part) is Request and not (is_unique(part.id) and part.id in self._asks):
                    if "model_request_parameters" in span.attributes and pydantic_ai.is_output_tool(part.name):
                        part.kind = "housekeeping"
                        turn.texts.append(encode(part.args) if part.args else "")
                    self._ask(part, _key(part), scope, turn)
                elif type(part) is Reply:  # of a tool that the model's service ran
                    self._answer(part, deque(ask for ask in turn.asks if ask.reply is None), turn.at)
                elif type(part) is Unread:
                    self.unread.append(part.what)

    def _read_request(self, span: Span, history: _History) -> None:
        for payload in payloads.sent(span):
            if payload and (new := self._new_messages(payload, history)) is not None:
                self._hear_history(new, span, span.start, history)
                break
        history.since = span.start

    def _new_messages(self, payload: Any, history: _History) -> list[Parsed] | None:
        """None if the payload holds no messages."""
        messages = payloads.messages_in(as_data(payloads.addition(history.text, payload)))
        if messages:
            history.messages += messages
        else:
            everything = payloads.messages_in(as_data(payload))
            while everything and payloads.is_declaration(everything[-1]):
                everything.pop()
            if not (history.messages and everything[: len(history.messages)] == history.messages):
                if not any(self._parse(raw).role for raw in everything):
                    return None
                history.restart()
            messages, history.messages = everything[len(history.messages) :], everything
        history.text = payload if type(payload) is str else ""
        return list(map(self._parse, messages))

    def _parse(self, raw: Record) -> Parsed:
        try:
            return parse_message(raw)
        except MALFORMED:
            return Parsed(None, [Unread("a message that breaks the rules of its format")])

    def _read_wrappers(self) -> None:
        """An agent's span often ends with the whole conversation, which has results that no request repeats."""
        covered, has_prompt = set[str | None](), any(turn.role == "user" for turn in self.turns)
        for span in self._tree.spans:
            if span.kind != "tool" and span.parent in covered:
                covered.add(span.id)
            elif span.kind in ("agent", "step") or (span.kind == "unknown" and not span.parent):
                sides = {"input": next(filter(None, payloads.sent(span)), None), "output": payloads.left(span)}
                for side, payload in sides.items():
                    history = self._histories[self._tree.inside[span]]
                    history = history if payloads.addition(history.text, payload) else _History()
                    if payload and (messages := self._new_messages(payload, history)):
                        at = span.start if side == "input" else max(span.start, span.end)
                        self._hear_history(
                            [m for m in messages if not has_prompt or _is_no_prompt(m)], span, at, history
                        )
                        covered.update([span.id] if side == "output" else [])

    def _hear_history(self, messages: list[Parsed], span: Span, at: int, history: _History) -> None:
        scope = self._tree.inside[span]
        for message in messages:
            turn = None
            history.has_begun = history.has_begun or message.role == "agent"
            for part in message.parts:
                if type(part) is Reply:
                    self._answer(part, history.waiting, at)
                    turn = None
                elif type(part) is Request:
                    if (ask := self._known(part, key := _key(part), scope, history.seen)) is None:
                        is_earlier = (_id(part) or key) in self._earlier
                        turn = turn if is_earlier else turn or self._turn("agent", scope, history.since, at)
                        ask = self._ask(part, key, scope, None if is_earlier else turn)
                    history.waiting.append(ask)
                elif type(part) is Text and message.role == "system":
                    self.system_prompt = self.system_prompt or (None if scope else part.text)
                elif type(part) is Text and (
                    message.role == "user" or (message.role == "agent" and not self.responses)
                ):
                    history.seen[saying := (scope, message.role, part.text)] += 1
                    if history.seen[saying] > self._said[saying]:
                        self._said[saying] += 1
                        role: Any = message.role
                        turn = turn or self._turn(role, scope, history.since, at if history.has_begun else span.start)
                        turn.texts.append(part.text)
                elif type(part) is Unread and (not self.responses or (message.role, span.kind) == ("agent", "model")):
                    self.unread.append(part.what)

    def _turn(self, role: Literal["user", "agent"], scope: Span | None, since: int, at: int) -> Turn:
        self.turns.append(turn := Turn(role, scope, since, at, next(self._places)))
        return turn

    def _ask(self, request: Request, key: tuple[str, bytes], scope: Span | None, turn: Turn | None) -> Ask:
        ask = Ask(request, key, scope, turn)
        if turn:
            turn.asks.append(ask)
            ask.reply, ask.replied = request.outcome, (turn.at, next(self._places))
        for mark in _marks(request, key, scope):
            self._asks[mark].append(ask)
        self._latest[_id(request)] = ask
        return ask

    def _known(self, request: Request, key: Hashable, scope: Span | None, seen: Counter[Hashable]) -> Ask | None:
        """The second such request in a conversation is the second such call. Some frameworks drop or change ids."""
        found = None
        for mark in _marks(request, key, scope):
            asks, place = self._asks.get(mark, ()), 0 if type(mark) is str else seen[mark]
            seen[mark] += 1
            if found is None and place < len(asks):
                is_another = (
                    is_unique(request.id) and is_unique(other := asks[place].request.id) and other != request.id
                )
                found = None if is_another else asks[place]
        return found

    def _answer(self, reply: Reply, waiting: deque[Ask], at: int) -> None:
        self.answered.add(reply.id)
        if ask := _first_answered(reply, waiting):
            waiting.remove(ask)
        elif type(reply.id) is str:  # the request's history is kept by the service
            ask = self._latest.get(reply.id)
        if ask is None:
            self.strays += [reply] if type(reply.id) is str and reply.id not in self._earlier else []
        elif ask.reply is None:
            ask.reply, ask.replied = reply.outcome, (at, next(self._places))
        elif reply.outcome.status and not ask.reply.status:  # one form of a message has the flag that another lacks
            ask.reply = reply.outcome


def _first_answered(reply: Reply, waiting: deque[Ask]) -> Ask | None:
    for ask in waiting:
        if type(reply.id) is str and ask.request.id == reply.id:
            return ask
    unnamed = (ask for ask in waiting if not (_id(ask.request) and type(reply.id) is str))
    return next((ask for ask in unnamed if reply.name in (None, ask.request.name)), None)


def _id(request: Request) -> str | None:
    return request.id or None if type(request.id) is str else None


def _key(request: Request) -> tuple[str, bytes]:
    return request.name, fingerprint(request.args)


def _marks(request: Request, key: Hashable, scope: Span | None) -> Iterator[Hashable]:
    """What a request is known by, the surest first. A short id such as "call_1" may be used again."""
    if is_unique(request.id):
        yield request.id
    elif _id(request):
        yield scope, request.id, request.name
    yield scope, key


def _is_no_prompt(message: Parsed) -> bool:
    return message.role != "user" or any(type(part) is not Text for part in message.parts)


def _echoes(one: list[Parsed], other: list[Parsed]) -> bool:
    """Whether two model spans that overlap hold one response."""
    parts = (
        [p for m in side for p in m.parts if type(p) is Request or (type(p) is Text and p.text)]
        for side in (one, other)
    )
    ours, theirs = parts
    return len(ours) == len(theirs) and all(map(_is_same, ours, theirs))


def _is_same(one: Any, other: Any) -> bool:
    if type(one) is Request and type(other) is Request:
        return _key(one) == _key(other) and not (_id(one) and _id(other) and one.id != other.id)
    return bool(one == other)
