"""One trace as a run: its calls and messages in order, what it lacks, and how it ended."""

from collections.abc import Callable, Hashable
from operator import itemgetter
from typing import Any

from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import Outcome, string
from tracelens.trace.building.keys import is_unique
from tracelens.trace.model import Call, DeclaredTool
from tracelens.trace.readers.api.stop_reasons import failure_of
from tracelens.trace.readers.spans import conventions, joining, payloads
from tracelens.trace.readers.spans.dialogue import Ask, Dialogue, Turn
from tracelens.trace.readers.spans.executions import Execution, executions, of_missing_tools
from tracelens.trace.readers.spans.span import Span, seconds
from tracelens.trace.readers.spans.tree import Tree

_ENDS, _STARTS, _ENDS_AT_ONCE = range(3)  # the order of things that happen in the same nanosecond
_LAST = 2**62
_ASKS_FOR_TOOLS = ("tool_calls", "tool_call", "tool_use", "function_call")


class Run:
    def __init__(self, tree: Tree, earlier: set[Hashable]) -> None:
        self._tree, self._dialogue = tree, Dialogue(tree, earlier)
        self._executions = executions(tree, has_requests=bool(self._dialogue.responses))
        self._joined = joining.join(self._dialogue.turns, self._executions, tree)
        if not self._dialogue.responses:
            self._executions += of_missing_tools(tree)
        self._models = sorted((span for span in tree.spans if span.kind == "model"), key=lambda span: span.end)
        self._unclaimed = self._possible_calls()
        self._calls: dict[object, Call] = {}
        self._find_pauses()

    def _find_pauses(self) -> None:
        """A call that the model was told about is over. One with no result, after which nothing came, is not."""
        for ask, joined in self._joined.items():
            run = joined.execution
            if ask.reply and run.is_paused:
                run.is_paused, run.outcome = False, ask.reply
            elif not ask.reply and run.lacks_only_its_result and self._models:
                run.is_paused = run.is_paused or self._models[-1].start <= run.span.start

    @property
    def open_calls(self) -> list[str]:
        """The ids of the calls that have no result when the trace ends."""
        asks = (ask for turn in self._dialogue.turns for ask in turn.asks if not ask.reply)
        open = (ask for ask in asks if ask not in self._joined or self._joined[ask].execution.is_paused)
        paused = (run.id for run in self._executions if run.is_paused)
        return [name for name in (*(ask.request.id for ask in open), *paused) if name and is_unique(name)]

    @property
    def answered_calls(self) -> set[Any]:
        """The ids of the calls whose results the model was told."""
        return self._dialogue.answered

    @property
    def calls_taken_up(self) -> set[Any]:
        """The ids of the calls that this trace runs or answers, and did not itself ask for."""
        own = {ask.request.id for turn in self._dialogue.turns for ask in turn.asks}
        return (self.answered_calls | {run.id for run in self._executions}) - own

    @property
    def is_an_agents(self) -> bool:
        """A file may also hold traces of plain web requests."""
        spoke = any(turn.role == "agent" for turn in self._dialogue.turns)
        return bool(self._executions or self._models or self._unclaimed or spoke)

    def report(self, builder: TraceBuilder) -> None:
        self._builder = builder
        self._note_gaps()
        for *_, report, subject in sorted(self._events(), key=itemgetter(0, 1, 2)):
            report(subject)
        self._note_context()
        builder.fail(self._failure())
        if any(run.is_paused for run in self._executions):
            builder.unfinished("the run stopped to wait for a person's approval")

    # Calls and messages

    def _events(self) -> list[tuple[int, int, int, Callable[[Any], None], Any]]:
        """Each thing's time, its rank and place among those of that time, and how to report it."""
        events: list[tuple[int, int, int, Callable[[Any], None], Any]] = []
        for turn in self._dialogue.turns:
            # A model's span may stay open while the tools that it asked for run.
            at = min([turn.at, *map(self._first_sign, turn.asks)])
            events.append((at, _STARTS, turn.place, self._say, (turn, at)))
            for ask in turn.asks:
                if ask.reply and ask not in self._joined:
                    events.append((max(at, ask.replied[0]), _STARTS, ask.replied[1], self._reply, ask))
        asks = {joined.execution: ask for ask, joined in self._joined.items()}
        for run in self._executions:
            span, own = run.span, asks.get(run)
            if own is None:
                events.append((span.start, _STARTS, _LAST, self._start, run))
            if not run.is_paused:  # only a span that has ended is exported, whether or not it says when
                outcome = joining.outcome(own, self._joined[own]) if own else run.outcome
                rank = _ENDS if span.end > span.start else _ENDS_AT_ONCE
                events.append((max(span.start, span.end), rank, _LAST, self._end, (span, outcome)))
        return events

    def _first_sign(self, ask: Ask) -> int:
        return self._joined[ask].execution.span.start if ask in self._joined else ask.replied[0] if ask.reply else _LAST

    def _say(self, timed: tuple[Turn, int]) -> None:
        turn, at = timed[0], seconds(timed[1])
        parent = self._parent(turn.scope)
        self._builder.say(turn.role, "\n".join(filter(None, turn.texts)), at, parent)
        for ask in turn.asks:
            request, joined = ask.request, self._joined.get(ask)
            args = joining.arguments(ask, joined)
            call = self._builder.request(request.name, args, turn, at, parent, request.server, request.kind)
            self._calls[joined.execution.span if joined else ask], call.result_known = call, False
            if joined:
                call.started_at = seconds(joined.execution.span.start)

    def _reply(self, ask: Ask) -> None:
        if ask.reply:
            self._builder.settle(self._calls[ask], ask.reply, seconds(ask.replied[0]))

    def _start(self, run: Execution) -> None:
        span = run.span
        if not run.name:
            self._builder.unread("a tool's span that does not name the tool")
        parent = self._parent(self._tree.inside[span])
        self._calls[span] = self._builder.request(run.name or span.name, run.args, span, seconds(span.start), parent)

    def _end(self, ended: tuple[Span, Outcome]) -> None:
        span, outcome = ended
        self._builder.settle(call := self._calls[span], outcome, seconds(span.end))
        # An agent of smolagents gives its answer through a tool.
        if call.tool == "final_answer" and call.status == "ok" and call.result_known:
            self._builder.say("agent", call.result_text, seconds(span.end), self._parent(self._tree.inside[span]))

    def _parent(self, scope: Span | None) -> Call | None:
        while scope and scope not in self._calls:
            scope = self._tree.inside[scope]
        return self._calls.get(scope)

    # What is missing

    def _possible_calls(self) -> list[Span]:
        """Spans that no convention claims, yet speak of a tool, and neither wrap a tool's span nor are inside one."""
        tree = self._tree
        found = [s for s in tree.spans if s.kind == "unknown" and not tree.inside[s] and conventions.could_be_a_call(s)]
        wrappers = tree.around(lambda span: span.kind in ("tool", "model")) if found else set()
        return [span for span in found if span.id not in wrappers]

    def _note_gaps(self) -> None:
        builder, dialogue, tree = self._builder, self._dialogue, self._tree
        if self._lacks_parents():
            builder.gap("the file holds only a part of the trace: some spans' parents are missing", at_end=True)
        for what in [*dialogue.unread, *(f"a span named '{span.name}'" for span in self._unclaimed[:5])]:
            builder.unread(what)
        if {reply.id for reply in dialogue.strays} - {run.id for run in self._executions}:
            builder.orphan()
        if any(span.is_trimmed and span not in dialogue.responses for span in self._models):
            builder.gap("the exporter dropped a part of a model's span; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT")
        if dialogue.responses or any(turn.role == "agent" for turn in dialogue.turns):
            return
        # Without the model's messages, a call that has no span leaves at most a hint.
        if not self._executions and not self._failure():
            builder.gap("the trace holds neither tool spans nor the model's messages")
        elif hint := next(filter(None, map(conventions.hint_of_unseen_calls, tree.spans)), None):
            builder.gap(f"{hint}, and the trace lacks the model's messages, which would show those calls")
        elif sum(conventions.finish_reason(s) in _ASKS_FOR_TOOLS for s in self._innermost_models()) > len(
            self._executions
        ):
            builder.gap("the model asked for a tool that has no span, and the trace lacks the model's messages")

    def _innermost_models(self) -> list[Span]:
        outer = self._tree.around(lambda span: span.kind == "model", barriers=("tool", "agent"))
        return [span for span in self._models if span.id not in outer]

    def _lacks_parents(self) -> bool:
        """One span's missing parent may be the caller's span, in another service. The root is exported last."""
        orphans = [span for span in self._tree.tops if span.parent and not span.parent_is_remote]
        if self._dialogue.responses:  # they show every call, so a web request's lost parent hides none
            orphans = [span for span in orphans if span.kind != "unknown" or span.parent_is_remote is False]
        return len(orphans) > 1 or any(span.parent_is_remote is False or span.kind == "model" for span in orphans)

    # The run as a whole

    def _note_context(self) -> None:
        builder, tree, dialogue = self._builder, self._tree, self._dialogue
        names = (string(span.first(conventions.MODEL)) for span in [*self._models, *tree.spans] if span.kind != "tool")
        builder.trace.model = next((name for name in names if name and name != "unknown"), None)
        # Layers of instrumentation each report the same tokens.
        counts = {span: tokens for span in tree.spans if (tokens := conventions.tokens(span))}
        outer = tree.around(counts.__contains__) if counts else set()
        for span, tokens in counts.items():
            if span.id not in outer and span not in dialogue.echoes:
                builder.count_tokens(*tokens)
        # The first and last requests stand for all, since reading each one's settings would parse every history.
        own = [span for span in self._models if not tree.inside[span]]
        agents = [span for span in tree.spans if span.kind == "agent" and not tree.inside[span]]
        trace, declared = builder.trace, dict[str, DeclaredTool]()
        trace.system_prompt = dialogue.system_prompt
        for span in dict.fromkeys([*own[:1], *list(dialogue.responses)[:1], *own[-1:], *agents[:1]]):
            instructions, tools = payloads.context(span)
            trace.system_prompt = trace.system_prompt or instructions
            declared |= {tool.name: tool for tool in tools if tool.schema or tool.name not in declared}
        trace.declared_tools = list(declared.values())

    def _failure(self) -> str | None:
        """An error after which the agent's model or tools went on is one that it recovered from."""
        own = [span for span in self._tree.spans if not self._tree.inside[span]]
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
        last = next((span for span in reversed(self._models) if not self._tree.inside[span]), None)
        if last is None or last.end < went_on:
            return None
        stops = [conventions.finish_reason(last), *(m.stop for m in self._dialogue.responses.get(last, ()))]
        return next(filter(None, map(failure_of, stops)), None)
