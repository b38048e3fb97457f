"""Spans, in any container and any convention. Each trace of an agent is a run, or goes on with one."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from tracelens.errors import LogError
from tracelens.trace.building.builder import MALFORMED, TraceBuilder
from tracelens.trace.building.keys import numbered
from tracelens.trace.logs.logfile import LogFile
from tracelens.trace.model import Trace
from tracelens.trace.readers.spans.containers import found_in, holds_spans
from tracelens.trace.readers.spans.span import Doubt, Found, LoggedEvent, Span

FORMAT = "otel"


def recognises(log: LogFile) -> bool:
    return any(map(holds_spans, log.head))


def read(log: LogFile) -> Iterator[Trace]:
    return runs_in(log, _found_in_records(log))


def _found_in_records(log: LogFile) -> Iterator[Found]:
    damage = TraceBuilder(log.name, FORMAT)
    for record in log.records(damage.damaged):
        if "observations" in record:  # Langfuse's trace has a name and an input, as a call does
            log.pass_over(record.get("trace", record))
        try:
            yield from found_in(record)
        except MALFORMED:
            damage.malformed(log)
    yield from (Doubt(gap.reason) for gap in damage.trace.gaps)


def runs_in(log: LogFile, contents: Iterable[Found]) -> Iterator[Trace]:
    from tracelens.trace.readers.spans.conventions import interpret  # logs of other formats do not need it

    file = _File(contents)
    for spans in file.traces.values():
        for span in spans.values():
            interpret(span)
    traces, sequels = _runs(log, file)
    if sequels:
        for sequel, first in sequels.items():
            file.join(sequel, first)
        traces, _ = _runs(log, file)
    if not traces:
        cause = next((f" ({reason})" for reason in file.doubts[None]), "")
        raise LogError(
            f"{log.name}: no span describes a model or a tool in a convention that we read{cause}; instrument the "
            "agent with the OpenTelemetry GenAI conventions, OpenInference or OpenLLMetry"
        )
    return numbered(traces)


def _runs(log: LogFile, file: "_File") -> tuple[list[Trace], dict[str, str]]:
    """A run for each trace. With them, the traces that take up a call which an earlier one left open, as after a pause
    for approval, and for each of those the trace in which its run began."""
    from tracelens.trace.readers.spans.run import Run
    from tracelens.trace.readers.spans.tree import Tree

    traces, sequels, earlier = [], dict[str, str](), set[Hashable]()
    left_open: dict[str, str] = {}
    for trace_id, spans in sorted(file.traces.items(), key=lambda item: _start(item[1])):
        if not (run := Run(Tree(spans), earlier)).is_an_agents:
            continue
        builder = TraceBuilder(log.name, FORMAT)
        # Spans are in no order, so what is missing may come anywhere, even last.
        for reason in dict.fromkeys([*file.doubts[None], *file.doubts[trace_id]]):
            builder.gap(reason, at_end=True)
        run.report(builder)
        traces.append(_timed(builder.finish(FORMAT, trace_id), spans))
        if left_open:
            if begun := [left_open[call] for call in sorted(run.calls_taken_up & left_open.keys())]:
                sequels[trace_id] = begun[0]
            for call in run.answered_calls:
                left_open.pop(call, None)
        left_open |= dict.fromkeys(run.open_calls, sequels.get(trace_id, trace_id))
    return traces, sequels


def _start(spans: dict[str, Span]) -> int:
    return min(span.start for span in spans.values())


def _timed(trace: Trace, spans: dict[str, Span]) -> Trace:
    trace.ended = any(span.parent is None and span.kind != "tool" for span in spans.values())  # a root is written last
    if start := _start(spans):
        trace.started_at = start / 1e9
        trace.duration = max(max(span.end for span in spans.values()) - start, 0) / 1e9
    return trace


class _File:
    """All of a log's spans, by trace and id."""

    def __init__(self, contents: Iterable[Found]) -> None:
        self.traces = defaultdict[str, dict[str, Span]](dict)
        self.doubts = defaultdict[str | None, list[str]](list)
        events = []
        for found in contents:
            if type(found) is Span:
                spans = self.traces[found.trace]
                # None stands for "no parent", so a span with that id would be the parent of every root, and its own.
                found.id = found.id or f"without an id {len(spans)}"
                # An exporter may send a span again. Two spans that only share an id are both kept.
                while (same := spans.get(found.id)) and (same.name, same.start) != (found.name, found.start):
                    found.id += f"+{len(spans)}"
                spans[found.id] = found
            elif type(found) is LoggedEvent:
                events.append(found)
            elif type(found) is Doubt:
                self.doubts[found.trace].append(found.reason)
        for trace, span_id, event in events:
            if owner := self.traces.get(trace, {}).get(span_id):
                owner.events.append(event)
            elif event.name.startswith("gen_ai."):
                self.doubts[None].append("the log holds a model's message whose span is missing")

    def join(self, sequel: str, first: str) -> None:
        """Moves one trace's spans into another. A span's id is unique only in its own trace."""
        for span in self.traces.pop(sequel).values():
            span.id, span.parent = f"{sequel}/{span.id}", span.parent and f"{sequel}/{span.parent}"
            self.traces[first][span.id] = span
        self.doubts[first] += self.doubts[sequel]
