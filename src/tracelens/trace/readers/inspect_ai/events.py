"""One sample of an Inspect log. Its events say what happened, and its messages fill in what they leave out."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from tracelens.text import one_line
from tracelens.trace.builder import TraceBuilder, seconds
from tracelens.trace.content import Outcome, parse_arguments, result_of, text_of
from tracelens.trace.logfile import Record
from tracelens.trace.model import Call, CallStatus

_ATTACHMENT = "attachment://"


class _Turn(Struct):
    """A model's message, and the tool events that followed it, each with the turns that were taken inside it."""

    message: Record
    at: float | None
    tools: "list[tuple[Record, list[_Turn]]]" = []


def report_sample(builder: TraceBuilder, sample: Record) -> None:
    _Sample(builder, sample).report()


def _turns(events: list[Record]) -> list[_Turn]:
    top: list[_Turn] = []
    # The turns that each span's events belong to. A scorer's belong to a list that is thrown away.
    owners: dict[str | None, list[_Turn]] = {None: top}
    unclaimed: dict[str, list[str]] = defaultdict(list)
    for event in events:
        kind, turns = event.get("event"), owners.get(event.get("span_id"), top)
        if kind == "span_begin":
            scoring = event.get("type") in ("scorers", "scorer")
            owners[event["id"]] = [] if scoring else owners.get(event.get("parent_id"), top)
            if event.get("type") == "tool":
                unclaimed[event["name"]].append(event["id"])
        elif kind == "step" and event.get("type") == "scorer":  # before there were spans
            owners[None] = [] if event.get("action") == "begin" else top
        elif kind == "model" and (choices := (event.get("output") or {}).get("choices")) and not event.get("error"):
            turns.append(_Turn(choices[0]["message"], seconds(event.get("completed") or event.get("timestamp"))))
        elif kind == "tool":
            inner = _turns(event.get("events") or [])
            if spans := unclaimed.get(event["function"]):
                owners[spans.pop()] = inner
            # A call that the latest message did not ask for was made by the solver's own code.
            if not turns or all(event["id"] != asked["id"] for asked in turns[-1].message.get("tool_calls") or ()):
                turns.append(_Turn({}, seconds(event.get("timestamp"))))
            turns[-1].tools.append((event, inner))
    return top


class _Sample:
    def __init__(self, builder: TraceBuilder, sample: Record) -> None:
        self._builder, self._sample = builder, sample
        self._attachments: dict[str, str] = sample.get("attachments") or {}
        self._messages: list[Record] = list(sample.get("messages") or ())
        self._answers: dict[str, deque[Record]] | None = None
        self._places: dict[object, deque[int]] = defaultdict(deque)
        for place, message in enumerate(self._messages):
            if message["role"] == "assistant":
                self._places[self._gist(message)].append(place)
        self._heard = 0

    def report(self) -> None:
        replies = (_Turn(message, None) for message in self._messages if message["role"] == "assistant")
        turns = _turns(self._sample.get("events") or []) or list(replies)
        self._hear_user(0)
        self._report(turns, None)
        self._hear_user(len(self._messages))
        # An agent that ends by calling `submit` has its answer only here.
        completion = self._resolved((self._sample.get("output") or {}).get("completion"))
        if completion and completion.strip() != (self._builder.trace.answer or "").strip():
            self._builder.say("agent", completion)
        if error := self._sample.get("error"):
            self._builder.gap(f"the sample stopped with an error: {one_line(error.get('message', ''))}", at_end=True)
        elif not turns and not self._messages:
            self._builder.gap("the sample has neither events nor messages", at_end=True)

    def _gist(self, message: Record) -> object:
        return message.get("id") or (self._text(message), *(call["id"] for call in message.get("tool_calls") or ()))

    def _hear_user(self, place: int) -> None:
        """No event holds the user's words. Reports them up to the first agent's message at that place or later."""
        while self._heard < len(self._messages):
            message = self._messages[self._heard]
            if message["role"] == "assistant" and self._heard >= place:
                return
            if message["role"] == "user":
                self._builder.say("user", self._text(message))
            self._heard += 1

    def _report(self, turns: list[_Turn], parent: Call | None) -> None:
        builder = self._builder
        for turn in turns:
            places = self._places.get(self._gist(turn.message)) if parent is None else None
            place = places.popleft() if places else -1
            self._hear_user(place)
            self._provider_tools(turn, parent)
            builder.response(id(turn), turn.at)
            builder.say("agent", self._text(turn.message), turn.at, parent)
            ran = {event["id"] for event, _ in turn.tools}
            # An agent that runs its own tools leaves no tool events, and neither does a call that never ran.
            asked = turn.message.get("tool_calls") or ()
            only_asked = [(request, list[_Turn]()) for request in asked if request["id"] not in ran]
            made = []
            for event, inner in turn.tools + only_asked:
                args, at = parse_arguments(self._resolved(event.get("arguments"))), seconds(event.get("timestamp"))
                call = builder.request(event["function"], args, id(turn), at, parent)
                made.append((event, inner, call))
            for _, inner, call in made:
                self._report(inner, call)
            for event, _, call in made:
                self._result(event, call)
            self._hear_user(place + 1)

    def _result(self, event: Record, call: Call) -> None:
        outcome = event if "event" in event else self._answer_to(event["id"])
        if outcome is None or outcome.get("pending"):
            return
        result = self._resolved(outcome.get("result", outcome.get("content")))
        result = result_of([result] if isinstance(result, dict) else result)
        status: CallStatus = "error" if outcome.get("failed") else "ok"
        if error := outcome.get("error"):
            status, result = (
                "denied" if error.get("type") == "approval" else "error",
                self._resolved(error.get("message")),
            )
        ended = seconds(outcome.get("completed"))
        self._builder.settle(call, Outcome(result, status, whole=not outcome.get("truncated")), ended)

    def _answer_to(self, call_id: str) -> Record | None:
        if self._answers is None:
            self._answers = defaultdict(deque)
            for message in self._messages:
                if message["role"] == "tool":
                    self._answers[message.get("tool_call_id", "")].append(message)
            for message in self._sent_to_models():
                if message["role"] == "tool" and message.get("tool_call_id") not in self._answers:
                    self._answers[message.get("tool_call_id", "")].append(message)
        return answers.popleft() if (answers := self._answers.get(call_id)) else None

    def _sent_to_models(self) -> Iterator[Record]:
        yield from self._sample.get("message_pool") or (self._sample.get("events_data") or {}).get("messages") or ()
        for event in self._sample.get("events") or ():
            if event.get("event") == "model":
                yield from event.get("input") or ()

    def _provider_tools(self, turn: _Turn, parent: Call | None) -> None:
        """Tools that the model's provider ran while it wrote the message."""
        content = turn.message.get("content")
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                use = self._resolved(block)
                args = parse_arguments(use.get("arguments"))
                server = use.get("context") if use.get("tool_type") == "mcp_call" else None
                call = self._builder.request(use["name"], args, id(block), turn.at, parent, server)
                error = use.get("error")
                self._builder.settle(call, Outcome(error or use.get("result"), "error" if error else "ok"))

    def _text(self, message: Record) -> str:
        content = message.get("content")
        said = [part for part in content if part.get("type") == "text"] if isinstance(content, list) else content
        return text_of(self._resolved(said))

    def _resolved(self, value: Any) -> Any:
        """Long strings are kept once, and referred to."""
        if isinstance(value, str):
            return self._attachments.get(value[len(_ATTACHMENT) :], value) if value.startswith(_ATTACHMENT) else value
        if isinstance(value, dict):
            return {name: self._resolved(item) for name, item in value.items()}
        return [self._resolved(item) for item in value] if isinstance(value, list) else value
