"""OpenTelemetry traces as OTLP JSON, in the GenAI conventions or OpenInference. Each trace is a run."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from operator import itemgetter

from tracelens.errors import LogError
from tracelens.trace.builder import TraceBuilder
from tracelens.trace.content import Outcome
from tracelens.trace.keys import numbered
from tracelens.trace.logfile import LogFile
from tracelens.trace.model import Call, Gap, Trace
from tracelens.trace.readers.otel.spans import Request, Span, arguments_from, spans_in

_ENDS, _STARTS, _ENDS_AT_ONCE = range(3)  # the order of things that happen in the same nanosecond


def recognises(log: LogFile) -> bool:
    return any("resourceSpans" in record for record in log.head)


def read(log: LogFile) -> Iterator[Trace]:
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    whole_file = TraceBuilder(log.name, "otel")  # a damaged line could have held spans of any trace
    for record in log.records(whole_file.damaged):
        with whole_file.tolerating(log):
            for trace_id, span in spans_in(record):
                traces[trace_id][span.id] = span
    runs = {name: spans for name, spans in traces.items() if any(s.is_tool or s.is_model for s in spans.values())}
    if not runs:
        raise LogError(f"{log.name}: no span describes a model or a tool in the GenAI conventions or OpenInference")
    built = [_trace(log, trace_id, spans, whole_file.trace.gaps) for trace_id, spans in runs.items()]
    return numbered(sorted(built, key=lambda trace: trace.started_at or 0))


def _trace(log: LogFile, trace_id: str, spans: dict[str, Span], damage: list[Gap]) -> Trace:
    builder = TraceBuilder(log.name, "otel")
    for gap in damage:  # spans are in no order, so what is missing may come anywhere, even last
        builder.gap(gap.reason, at_end=True)
    _Run(builder, spans).report()
    trace = builder.finish("otel", trace_id)
    trace.ended = any(span.parent is None and not span.is_tool for span in spans.values())  # the root is written last
    if start := min(span.start for span in spans.values()):
        trace.started_at = start / 1e9
        trace.duration = max(max(span.end for span in spans.values()) - start, 0) / 1e9
    return trace


class _Run:
    def __init__(self, builder: TraceBuilder, spans: dict[str, Span]) -> None:
        self._builder, self._by_id = builder, spans
        self._spans = self._parents_first()
        # The nearest tool span around each span.
        self._inside: dict[Span, Span | None] = {}
        for span in self._spans:
            parent = spans.get(span.parent) if span.parent else None
            self._inside[span] = parent if parent is None or parent.is_tool else self._inside.get(parent)
        self._calls: dict[Span | None, Call] = {}
        self._heard: set[object] = set()
        self._tools = sorted(
            (s for s in self._spans if s.is_tool and not self._is_echo(s)), key=lambda span: span.start
        )
        self._models = self._innermost(lambda span: span.is_model)
        self._askers = self._match_requests()
        self._unanswered: dict[object, Call] = {}
        """The calls that only a model's messages tell of, by id."""

    def _parents_first(self) -> list[Span]:
        children = defaultdict(list)
        for span in self._by_id.values():
            children[span.parent if span.parent in self._by_id else None].append(span)
        ordered = children[None]
        for span in ordered:
            ordered += children[span.id]
        if len(ordered) < len(self._by_id):
            raise ValueError("its spans are each other's parents")
        return ordered

    def _innermost(self, wanted: Callable[[Span], bool]) -> list[Span]:
        """Layers of instrumentation each report the same response."""
        found, outer = [], set()
        for span in reversed(self._spans):
            if span.id in outer or wanted(span):
                found += [] if span.id in outer else [span]
                outer.add(span.parent)
        return sorted(found, key=lambda span: span.end)

    def report(self) -> None:
        self._note_missing_parents()
        for _, _, report, span in sorted(self._events(), key=itemgetter(0, 1)):
            report(self, span)
        self._builder.trace.model = next((span.model for span in [*self._models, *self._spans] if span.model), None)
        for span in self._innermost(lambda span: span.tokens != (None, None)):
            self._builder.count_tokens(*span.tokens)
        if not self._tools and not any(model.messages("output") for model in self._models):
            self._builder.gap("the trace holds neither tool spans nor the model's messages")

    def _events(self) -> Iterator[tuple[int, int, Callable[["_Run", Span], None], Span]]:
        """Each start and end: its time, its rank among those of that time, and how to report it."""
        for model in self._models:
            yield model.start, _STARTS, _Run._prompt, model
            yield model.end, _ENDS if model.end > model.start else _STARTS, _Run._reply, model
        first_starts: dict[Span, int] = {}  # the calls of one response were issued together
        for tool in self._tools:
            start = first_starts.setdefault(self._askers[tool][0], tool.start) if tool in self._askers else tool.start
            yield start, _STARTS, _Run._start, tool
            # Only a span that has ended is exported, whether or not it says when.
            yield max(tool.start, tool.end), _ENDS if tool.end > tool.start else _ENDS_AT_ONCE, _Run._end, tool

    def _note_missing_parents(self) -> None:
        """One missing parent may be the caller's span, in another service."""
        orphans = [s for s in self._spans if s.parent and s.parent not in self._by_id and not s.parent_is_remote]
        if len({span.parent for span in orphans}) > 1 or any(span.parent_is_remote is False for span in orphans):
            self._builder.gap("the file holds only a part of the trace: some spans' parents are missing", at_end=True)

    def _is_echo(self, tool: Span) -> bool:
        """Whether a second layer of instrumentation reports a call again."""
        outer = self._inside[tool]
        return outer is not None and outer.tool == tool.tool and _same_call(outer, tool)

    def _match_requests(self) -> dict[Span, tuple[Span, Request]]:
        """The response that asked for each tool span, where the trace holds the model's messages."""
        asked, unseen = {}, deque(self._models)
        latest: dict[Span | None, tuple[Span, dict[object, deque[Request]]]] = {}
        for tool in self._tools:
            while unseen and unseen[0].end <= tool.start:
                model, requests = unseen.popleft(), defaultdict[object, deque[Request]](deque)
                for request in (request for message in model.messages("output") for request in message.requests):
                    requests[request.name].append(request)
                latest[self._inside[model]] = model, requests
            if (found := latest.get(self._inside[tool])) and (waiting := found[1].get(tool.tool)):
                own = (request for request in waiting if not tool.call_id or request.id in (None, tool.call_id))
                if match := next(own, None):
                    waiting.remove(match)
                    asked[tool] = found[0], match
        return asked

    def _parent(self, span: Span) -> Call | None:
        outer = self._inside[span]
        while outer and outer not in self._calls:
            outer = self._inside[outer]
        return self._calls.get(outer)

    def _prompt(self, model: Span) -> None:
        """Each request repeats the conversation so far, so only what is new is reported."""
        parent, times = self._parent(model), defaultdict[str, int](int)
        for message in model.messages("input"):
            for call_id, result in message.results.items():
                if call := self._unanswered.pop(call_id, None):
                    self._builder.settle(call, Outcome(result), _seconds(model.start))
            if message.role == "user":
                times[message.text] += 1
                if (heard := (self._inside[model], message.text, times[message.text])) not in self._heard:
                    self._heard.add(heard)
                    self._builder.say("user", message.text, _seconds(model.start), parent)

    def _reply(self, model: Span) -> None:
        parent, at = self._parent(model), _seconds(model.end)
        for message in model.messages("output"):
            self._builder.say("agent", message.text, at, parent)
            for request in () if self._tools else message.requests:
                if request.id is None or request.id not in self._heard:
                    self._heard.add(request.id)
                    call = self._builder.request(request.name, arguments_from(request.arguments), model, at)
                    self._unanswered[request.id], call.result_known = call, False

    def _start(self, tool: Span) -> None:
        asker, request = self._askers.get(tool, (None, None))
        logged = request.arguments if tool.arguments is None and request else tool.arguments
        args, at = arguments_from(logged), _seconds(tool.start)
        call = self._builder.request(tool.tool, args, asker or tool, at, self._parent(tool))
        call.args_known = logged is not None
        self._calls[tool] = call

    def _end(self, tool: Span) -> None:
        result = tool.error if tool.result is None else tool.result
        outcome = Outcome(result, "ok" if tool.error is None else "error", whole=result is not None)
        self._builder.settle(self._calls[tool], outcome, _seconds(tool.end))


def _same_call(outer: Span, inner: Span) -> bool:
    if outer.call_id and inner.call_id:
        return bool(outer.call_id == inner.call_id)
    return inner.parent == outer.id


def _seconds(nanoseconds: int) -> float | None:
    return nanoseconds / 1e9 or None
