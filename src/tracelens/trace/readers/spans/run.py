"""One trace as a run: its calls and messages in order, what it lacks, and how it ended."""

from collections.abc import Callable, Hashable
from math import inf
from operator import itemgetter
from typing import Any

from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import Outcome, string
from tracelens.trace.building.keys import is_unique
from tracelens.trace.model import Call, DeclaredTool
from tracelens.trace.readers.api.stop_reasons import failure_of
from tracelens.trace.readers.spans import conventions, payloads
from tracelens.trace.readers.spans.dialogue import Ask, Dialogue, Turn
from tracelens.trace.readers.spans.executions import Execution, executions
from tracelens.trace.readers.spans.joining import join
from tracelens.trace.readers.spans.span import Span, seconds
from tracelens.trace.readers.spans.tree import around, nested

_ENDS, _STARTS, _ENDS_AT_ONCE = range(3)  # the order of things that happen in the same nanosecond
_ASKS_FOR_TOOLS = ("tool_calls", "tool_call", "tool_use", "function_call")


class Run:
    def __init__(self, builder: TraceBuilder, by_id: dict[str, Span], earlier: set[Hashable]) -> None:
        self._builder, self._by_id, self._spans = builder, by_id, nested(by_id)
        self._models = sorted((span for span in self._spans if span.kind == "model"), key=lambda span: span.end)
        self.dialogue = Dialogue(self._spans, earlier)
        self._executions = executions(self._spans, has_requests=bool(self.dialogue.responses))
        join(self.dialogue.turns, self._executions, self._models[-1].start if self._models else inf)
        if not self.dialogue.responses:
            self._executions += [
                Execution(span, name, None, None, Outcome(span.error, "error"))
                for span in self._spans
                if (name := conventions.missing_tool(span))
            ]
        self._has_spoken = any(turn.role == "agent" for turn in self.dialogue.turns)
        self._unclaimed = self._possible_calls()
        self._calls: dict[str | Ask, Call] = {}
        """By the id of a call's span or, if it has none, by its request."""

    @property
    def open_calls(self) -> list[str]:
        """The ids of the calls that have no result when the trace ends."""
        asked = [ask.id for ask in self.dialogue.asks if (ask.execution.is_paused if ask.execution else not ask.reply)]
        paused = [run.id for run in self._executions if run.is_paused]
        return [name for name in asked + paused if name and is_unique(name)]

    @property
    def calls_taken_up(self) -> set[Any]:
        """The ids of the calls that this trace runs or answers, and did not itself ask for."""
        return (self.dialogue.answered | {run.id for run in self._executions}) - {ask.id for ask in self.dialogue.asks}

    @property
    def is_an_agents(self) -> bool:
        """A file may also hold traces of plain web requests."""
        return bool(self._executions or self._models or self._unclaimed or self._has_spoken)

    def report(self) -> None:
        builder = self._builder
        builder.fail(self._failure())
        self._note_gaps()
        for *_, report, subject in sorted(self._events(), key=itemgetter(0, 1, 2)):
            report(subject)
        self._note_context()
        if any(run.is_paused for run in self._executions):
            builder.unfinished("the run stopped to wait for a person's approval")
        # A root is written last.
        builder.trace.ended = any(span.parent is None and span.kind != "tool" for span in self._spans)

    # Calls and messages

    def _events(self) -> list[tuple[int, int, float, Callable[[Any], None], Any]]:
        """Each thing's time, its rank and place among those of that time, and how to report it."""
        events: list[tuple[int, int, float, Callable[[Any], None], Any]] = []
        for turn in self.dialogue.turns:
            for ask in turn.asks:  # a model's span may stay open while the tools that it asked for run
                if ask.execution or ask.reply:
                    turn.at = min(turn.at, ask.execution.span.start if ask.execution else ask.replied_at)
            events.append((turn.at, _STARTS, turn.place, self._say, turn))
            for ask in turn.asks:
                if ask.reply and not ask.execution:
                    events.append((ask.replied_at, _STARTS, ask.reply_place, self._reply, ask))
        for run in self._executions:
            start, end = run.span.start, run.span.end
            if not run.was_asked:
                events.append((start, _STARTS, inf, self._start, run))
            if not run.is_paused:  # only a span that has ended is exported, whether or not it says when
                events.append((max(start, end), _ENDS if end > start else _ENDS_AT_ONCE, inf, self._end, run))
        return events

    def _say(self, turn: Turn) -> None:
        at, parent = seconds(turn.at), self._parent(turn.scope)
        self._builder.say(turn.role, "\n".join(filter(None, turn.texts)), at, parent)
        for ask in turn.asks:
            request, run = ask.request, ask.execution
            call = self._builder.request(request.name, request.args, turn, at, parent, request.server, request.kind)
            self._calls[run.span.id if run else ask], call.result_known = call, False
            if run:
                call.started_at = seconds(run.span.start)

    def _reply(self, ask: Ask) -> None:
        assert ask.reply
        self._builder.settle(self._calls[ask], ask.reply, seconds(ask.replied_at))

    def _start(self, run: Execution) -> None:
        span, parent = run.span, self._parent(run.span.scope)
        if not run.name:
            self._builder.unread("a tool's span that does not name the tool")
        self._calls[span.id] = self._builder.request(run.name or span.name, run.args, span, seconds(span.start), parent)

    def _end(self, run: Execution) -> None:
        call, at = self._calls[run.span.id], seconds(run.span.end)
        self._builder.settle(call, run.outcome, at)
        # An agent of smolagents gives its answer through a tool.
        if call.tool == "final_answer" and call.status == "ok" and call.result_known:
            self._builder.say("agent", call.result_text, at, self._parent(run.span.scope))

    def _parent(self, scope: str | None) -> Call | None:
        """A tool's span that only repeats another has no call of its own."""
        while scope and scope not in self._calls:
            scope = self._by_id[scope].scope
        return self._calls[scope] if scope else None

    # What is missing

    def _possible_calls(self) -> list[Span]:
        """Spans that no convention claims and that may be a tool's, but neither wrap a tool's span nor are inside one.

        Any function's span may be, in an agent's trace in which the model's responses do not show its calls.
        """
        spans, dialogue = self._spans, self.dialogue
        may_hide = (self._executions or self._models or self._has_spoken) and not (dialogue.responses and dialogue.asks)
        found = [
            span
            for span in spans
            if span.kind == "unknown" and not span.scope
            if conventions.could_be_a_call(span) or (may_hide and span.parent and conventions.records_a_function(span))
        ]
        wrappers = around(spans, {span for span in spans if span.kind in ("tool", "model")}) if found else ()
        return [span for span in found if span.id not in wrappers]

    def _note_gaps(self) -> None:
        builder, dialogue = self._builder, self.dialogue
        if self._lacks_parents():
            builder.gap("the file holds only a part of the trace: some spans' parents are missing", at_end=True)
        for what in [*dialogue.unread, *(f"a span named '{span.name}'" for span in self._unclaimed[:5])]:
            builder.unread(what)
        if dialogue.strays - {run.id for run in self._executions}:
            builder.orphan()
        if any(span.is_trimmed and span not in dialogue.responses for span in self._models):
            builder.gap("the exporter dropped a part of a model's span; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT")
        if self._has_spoken:
            return
        # Without the model's messages, a call that has no span leaves at most a hint.
        outer = around(self._spans, set(self._models), barriers=("tool", "agent"))
        asking = [s for s in self._models if s.id not in outer and conventions.finish_reason(s) in _ASKS_FOR_TOOLS]
        if not self._executions and not builder.trace.failure:
            builder.gap("the trace holds neither tool spans nor the model's messages")
        elif hint := next(filter(None, map(conventions.hint_of_unseen_calls, self._spans)), None):
            builder.gap(f"{hint}, and the trace lacks the model's messages, which would show those calls")
        elif len(asking) > len(self._executions):
            builder.gap("the model asked for a tool that has no span, and the trace lacks the model's messages")

    def _lacks_parents(self) -> bool:
        """One span's missing parent may be the caller's span, in another service. The root is exported last."""
        orphans = [s for s in self._spans if s.parent and s.parent not in self._by_id and not s.parent_is_remote]
        if self.dialogue.responses:  # they show every call, so a web request's lost parent hides none
            orphans = [span for span in orphans if span.kind != "unknown" or span.parent_is_remote is False]
        return len(orphans) > 1 or any(span.parent_is_remote is False or span.kind == "model" for span in orphans)

    # The run as a whole

    def _note_context(self) -> None:
        trace, spans, dialogue = self._builder.trace, self._spans, self.dialogue
        names = (string(span.first(conventions.MODEL)) for span in self._models + spans if span.kind != "tool")
        trace.model = next((name for name in names if name and name != "unknown"), None)
        # Layers of instrumentation each report the same tokens.
        counts = {span: tokens for span in spans if (tokens := conventions.tokens(span))}
        outer = around(spans, counts)
        for span, tokens in counts.items():
            if span.id not in outer and span not in dialogue.echoes:
                self._builder.count_tokens(*tokens)
        # The first and last requests stand for all, since reading each one's settings would parse every history.
        own = [span for span in self._models if not span.scope]
        agents = [span for span in spans if span.kind == "agent" and not span.scope]
        trace.system_prompt, declared = dialogue.system_prompt, dict[str, DeclaredTool]()
        for span in dict.fromkeys([*own[:1], *list(dialogue.responses)[:1], *own[-1:], *agents[:1]]):
            instructions, tools = payloads.context(span)
            trace.system_prompt = trace.system_prompt or instructions
            declared |= {tool.name: tool for tool in tools if tool.schema or tool.name not in declared}
        trace.declared_tools = list(declared.values())

    def _failure(self) -> str | None:
        """An error after which the agent's model or tools went on is one that it recovered from."""
        own = [span for span in self._spans if not span.scope]
        went_on = max((s.end for s in own if s.kind == "tool" or (s.kind == "model" and s.error is None)), default=0)
        failed = [
            span
            for span in own
            if span.error is not None and span.kind != "tool" and not conventions.is_paused(span)
            if not span.parent or (span.kind in ("model", "agent") and span.end >= went_on)
        ]
        if failed:
            span = min(failed, key=lambda span: (not span.error, span.end))
            error = (span.error or "").partition("Traceback (most")[0] or span.error
            return f"'{span.name}' ended with an error{f': {error}' if error else ''}"
        last = next((span for span in reversed(self._models) if not span.scope), None)
        if last is None or last.end < went_on:
            return None
        stops = [conventions.finish_reason(last), *(message.stop for message in self.dialogue.responses.get(last, ()))]
        return next(filter(None, map(failure_of, stops)), None)
