"""One sample of an Inspect log. Its events say what happened, and its messages fill in what they leave out."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from tracelens.text import one_line
from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import Outcome, parse_arguments, result_of, seconds, text_of
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import Call, CallStatus
from tracelens.trace.readers.api.declarations import declared_tools
from tracelens.trace.readers.api.stop_reasons import failure_of
from tracelens.trace.readers.inspect_ai.turns import Turn, turns_in

_ATTACHMENT = "attachment://"


def report_sample(builder: TraceBuilder, sample: Record) -> None:
    _Sample(builder, sample).report()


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
        self._requested: set[object] = set()

    def report(self) -> None:
        replies = (Turn(message, None) for message in self._messages if message["role"] == "assistant")
        turns = turns_in(self._sample.get("events") or [], self._builder) or list(replies)
        self._hear_user(0)
        self._report(turns, None)
        self._hear_user(len(self._messages))
        self._report_unrequested()
        self._describe(turns)
        # An agent that ends by calling `submit` has its answer only here.
        completion = self._resolved((self._sample.get("output") or {}).get("completion"))
        if completion and completion.strip() != (self._builder.trace.answer or "").strip():
            self._builder.say("agent", completion)
        self._builder.fail(self._failure(turns))
        if error := self._sample.get("error"):
            self._builder.gap(f"the sample stopped with an error: {one_line(error.get('message', ''))}", at_end=True)
        elif not turns and not self._messages:
            self._builder.gap("the sample has neither events nor messages", at_end=True)

    def _failure(self, turns: list[Turn]) -> str | None:
        if error := self._sample.get("error"):
            return f"the sample stopped with an error: {error.get('message', '')}"
        if limit := self._sample.get("limit"):
            return limit.get("reason") or f"the sample reached its {limit.get('type')} limit ({limit.get('limit')})"
        output = turns[-1].event.get("output") if turns else None
        choices = (output or self._sample.get("output") or {}).get("choices") or [{}]
        stop = choices[0].get("stop_reason")
        return "the model's context window was full" if stop == "model_length" else failure_of(stop)

    def _describe(self, turns: list[Turn]) -> None:
        trace = self._builder.trace
        trace.system_prompt = "\n\n".join(self._text(one) for one in self._messages if one["role"] == "system") or None
        offered = {tool.get("name"): tool for turn in turns for tool in turn.event.get("tools") or ()}
        trace.declared_tools = declared_tools(self._resolved(list(offered.values())))

    def _report_unrequested(self) -> None:
        """A tool's message that answers no request still shows that the tool was called, but not with what."""
        for message in self._messages:
            if message["role"] == "assistant":
                self._requested.update(call["id"] for call in message.get("tool_calls") or ())
            elif message["role"] == "tool" and message.get("tool_call_id") not in self._requested:
                if message.get("function"):
                    self._settle(self._builder.request(message["function"], None, object()), message)
                else:
                    self._builder.orphan()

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

    def _report(self, turns: list[Turn], parent: Call | None) -> None:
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
            only_asked = [(request, list[Turn]()) for request in asked if request["id"] not in ran]
            made = []
            for event, inner in turn.tools + only_asked:
                args, at = parse_arguments(self._resolved(event.get("arguments"))), seconds(event.get("timestamp"))
                call = builder.request(event["function"], args, id(turn), at, parent)
                made.append((event, inner, call))
                self._requested.add(event["id"])
            for _, inner, call in made:
                self._report(inner, call)
            for event, _, call in made:
                self._result(event, call)
            self._hear_user(place + 1)

    def _result(self, event: Record, call: Call) -> None:
        outcome = event if "event" in event else self._answer_to(event["id"])
        if outcome is not None and not outcome.get("pending"):
            self._settle(call, outcome)

    def _settle(self, call: Call, outcome: Record) -> None:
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

    def _provider_tools(self, turn: Turn, parent: Call | None) -> None:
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
