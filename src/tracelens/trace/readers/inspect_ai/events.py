"""One sample of an Inspect log. Its events say what happened, and its messages fill in what they leave out."""

from collections import defaultdict, deque
from functools import cached_property
from itertools import chain
from typing import Any

from tracelens.jsondata import map_members
from tracelens.text import one_line
from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import Outcome, parse_arguments, result_of, seconds, text_of
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import Call, CallStatus
from tracelens.trace.readers.api.declarations import declared_tools
from tracelens.trace.readers.api.stop_reasons import failure_of
from tracelens.trace.readers.inspect_ai.turns import Turn, ids_asked_by, turns_in

_ATTACHMENT = "attachment://"


class Sample:
    def __init__(self, builder: TraceBuilder, sample: Record) -> None:
        self._builder, self._sample = builder, sample
        self._attachments: dict[str, str] = sample.get("attachments") or {}
        self._messages: list[Record] = list(sample.get("messages") or ())
        self._places = defaultdict[object, deque[int]](deque)
        """Of the agent's messages, by their gist."""
        self._prompts = deque[tuple[int, Record]]()
        """The user's messages, which no event holds, each with the place of the agent's message before it."""
        self._unasked: list[Record] = []
        """The tools' messages that no earlier message asked for."""
        self._reported: set[object] = set()
        latest, asked = -1, set[object]()
        for place, message in enumerate(self._messages):
            if message["role"] == "assistant":
                self._places[self._gist(message)].append(latest := place)
                asked.update(ids_asked_by(message))
            elif message["role"] == "user":
                self._prompts.append((latest, message))
            elif message["role"] == "tool" and message.get("tool_call_id") not in asked:
                self._unasked.append(message)

    def report(self) -> None:
        builder, sample, trace = self._builder, self._sample, self._builder.trace
        replies = [Turn(message) for message in self._messages if message["role"] == "assistant"]
        turns = turns_in(sample.get("events") or [], builder) or replies
        self._hear_user(before=0)
        self._report(turns, None)
        self._hear_user(before=len(self._messages))
        # A tool's message that answers no request still shows that the tool was called, but not with what.
        for message in (one for one in self._unasked if one.get("tool_call_id") not in self._reported):
            if message.get("function"):
                self._settle(builder.request(message["function"], None, object()), message)
            else:
                builder.orphan()
        trace.system_prompt = "\n\n".join(self._text(one) for one in self._messages if one["role"] == "system") or None
        offered = {tool.get("name"): tool for turn in turns for tool in turn.event.get("tools") or ()}
        trace.declared_tools = declared_tools(self._resolved(list(offered.values())))
        # An agent that ends by calling `submit` has its answer only here.
        completion = self._resolved((sample.get("output") or {}).get("completion"))
        if completion and completion.strip() != (trace.answer or "").strip():
            builder.say("agent", completion)
        builder.fail(failure := self._failure(turns))
        if failure and sample.get("error"):
            builder.gap(one_line(failure), at_end=True)
        elif not turns and not self._messages:
            builder.gap("the sample has neither events nor messages", at_end=True)

    def _failure(self, turns: list[Turn]) -> str | None:
        if error := self._sample.get("error"):
            return f"the sample stopped with an error: {error.get('message', '')}"
        if limit := self._sample.get("limit"):
            return limit.get("reason") or f"the sample reached its {limit.get('type')} limit ({limit.get('limit')})"
        output = turns[-1].event.get("output") if turns else None
        choices = (output or self._sample.get("output") or {}).get("choices") or [{}]
        stop = choices[0].get("stop_reason")
        return "the model's context window was full" if stop == "model_length" else failure_of(stop)

    def _gist(self, message: Record) -> object:
        return message.get("id") or (self._text(message), *ids_asked_by(message))

    def _hear_user(self, before: int) -> None:
        """Reports the user's words up to the first of the agent's messages at that place or later."""
        while self._prompts and self._prompts[0][0] < before:
            self._builder.say("user", self._text(self._prompts.popleft()[1]))

    def _report(self, turns: list[Turn], parent: Call | None) -> None:
        builder = self._builder
        for turn in turns:
            place = self._speak(turn, parent) if turn.event or turn.message else -1
            made = []
            for event, inner in turn.tools:
                args, at = parse_arguments(self._resolved(event.get("arguments"))), seconds(event.get("timestamp"))
                made.append((builder.request(event["function"], args, id(turn), at, parent), event, inner))
                self._reported.add(event["id"])
            for call, _, inner in made:
                self._report(inner, call)
            for call, event, _ in made:
                outcome = event if "event" in event else self._answer_to(event["id"])
                if outcome and not outcome.get("pending"):
                    self._settle(call, outcome)
            self._hear_user(before=place + 1)

    def _speak(self, turn: Turn, parent: Call | None) -> int:
        """Reports what came before a turn's calls, and gives its message's place, or -1 if the list lacks it."""
        builder, message = self._builder, turn.message
        places = None if parent else self._places.get(self._gist(message))
        self._hear_user(before=(place := places.popleft() if places else -1))
        for block in _blocks(message, "tool_use"):  # the model's provider ran these while it wrote the message
            use = self._resolved(block)
            server, error = use.get("context") if use.get("tool_type") == "mcp_call" else None, use.get("error")
            args = parse_arguments(use.get("arguments"))
            call = builder.request(use["name"], args, id(block), turn.at, parent, server)
            builder.settle(call, Outcome(error or use.get("result"), "error" if error else "ok"))
        builder.response(id(turn), turn.at)
        builder.say("agent", self._text(message), turn.at, parent)
        # An agent that runs its own tools leaves no tool events, and neither does a call that never ran.
        ran = {event["id"] for event, _ in turn.tools}
        turn.tools += [(asked, []) for asked in message.get("tool_calls") or () if asked["id"] not in ran]
        return place

    def _settle(self, call: Call, outcome: Record) -> None:
        result = self._resolved(outcome.get("result", outcome.get("content")))
        result = result_of([result] if isinstance(result, dict) else result)
        status: CallStatus = "error" if outcome.get("failed") else "ok"
        if error := outcome.get("error"):
            result = self._resolved(error.get("message"))
            status = "denied" if error.get("type") == "approval" else "error"
        ended = seconds(outcome.get("completed"))
        self._builder.settle(call, Outcome(result, status, whole=not outcome.get("truncated")), ended)

    def _answer_to(self, call_id: str) -> Record | None:
        return answers.popleft() if (answers := self._answers.get(call_id)) else None

    @cached_property
    def _answers(self) -> dict[object, deque[Record]]:
        """The tools' messages by their calls' ids. One that the sample's list has dropped was still sent to a model."""
        sample, answers = self._sample, defaultdict[object, deque[Record]](deque)
        for message in self._messages:
            if message["role"] == "tool":
                answers[message.get("tool_call_id")].append(message)
        pool = sample.get("message_pool") or (sample.get("events_data") or {}).get("messages") or ()
        inputs = (event.get("input") or () for event in sample.get("events") or () if event.get("event") == "model")
        for message in chain(pool, chain.from_iterable(inputs)):
            if message["role"] == "tool":
                answers.setdefault(message.get("tool_call_id"), deque([message]))
        return answers

    def _text(self, message: Record) -> str:
        content = message.get("content")
        return text_of(self._resolved(_blocks(message, "text") if isinstance(content, list) else content))

    def _resolved(self, value: Any) -> Any:
        """Long strings are kept once, and referred to."""
        if isinstance(value, str) and value.startswith(_ATTACHMENT):
            return self._attachments.get(value.removeprefix(_ATTACHMENT), value)
        return map_members(value, self._resolved) if self._attachments else value


def _blocks(message: Record, kind: str) -> list[Record]:
    content = message.get("content")
    return [block for block in content if block.get("type") == kind] if isinstance(content, list) else []
