"""Spans, in any container and any convention. Each trace of an agent is a run, or goes on with one."""

from collections.abc import Hashable, Iterator

from tracelens.errors import LogError
from tracelens.trace.building.builder import MALFORMED, TraceBuilder
from tracelens.trace.building.keys import numbered
from tracelens.trace.logs.logfile import LogFile
from tracelens.trace.model import Trace
from tracelens.trace.readers.spans.containers import add_record, holds_spans
from tracelens.trace.readers.spans.span import SpanFile

FORMAT = "otel"


def recognises(log: LogFile) -> bool:
    return any(map(holds_spans, log.head))


def read(log: LogFile) -> Iterator[Trace]:
    file = SpanFile()
    for record in log.records(lambda reason, at_end: file.doubt(reason)):
        if "observations" in record:  # Langfuse's trace has a name and an input, as a call does
            log.pass_over(record.get("trace", record))
        try:
            add_record(file, record)
        except MALFORMED:
            file.doubt(f"{log.place} is not a record of the expected shape")
    return runs_in(log, file)


def runs_in(log: LogFile, file: SpanFile) -> Iterator[Trace]:
    from tracelens.trace.readers.spans.conventions import interpret  # logs of other formats do not need it

    for trace, span_id, event in file.events:
        if owner := file.traces.get(trace, {}).get(span_id):
            owner.events.append(event)
        elif event.name.startswith("gen_ai."):
            file.doubt("the log holds a model's message whose span is missing")
    for spans in file.traces.values():
        for span in spans.values():
            interpret(span)
    traces, sequels = _runs(log, file)
    for sequel, first in sequels.items():
        for span in file.traces.pop(sequel).values():  # a span's id is unique only in its own trace
            span.id, span.parent = f"{sequel}/{span.id}", span.parent and f"{sequel}/{span.parent}"
            file.traces[first][span.id] = span
        file.doubts[first] += file.doubts[sequel]
    if sequels:
        traces, _ = _runs(log, file)
    if not traces:
        cause = next((f" ({reason})" for reason in file.doubts[None]), "")
        raise LogError(
            f"{log.name}: no span describes a model or a tool in a convention that we read{cause}; instrument the "
            "agent with the OpenTelemetry GenAI conventions, OpenInference or OpenLLMetry"
        )
    return numbered(traces)


def _runs(log: LogFile, file: SpanFile) -> tuple[list[Trace], dict[str, str]]:
    """A run for each trace. With them, the traces that take up a call which an earlier one left open, as after a pause
    for approval, and for each of those the trace in which its run began."""
    from tracelens.trace.readers.spans.run import Run

    traces, sequels, earlier = [], dict[str, str](), set[Hashable]()
    left_open: dict[str, str] = {}
    starts = {trace_id: min(span.start for span in spans.values()) for trace_id, spans in file.traces.items()}
    for trace_id in sorted(starts, key=starts.__getitem__):
        builder, spans = TraceBuilder(log.name, FORMAT), file.traces[trace_id]
        if not (run := Run(builder, spans, earlier)).is_an_agents:
            continue
        # Spans are in no order, so what is missing may come anywhere, even last.
        for reason in dict.fromkeys([*file.doubts[None], *file.doubts[trace_id]]):
            builder.gap(reason, at_end=True)
        run.report()
        traces.append(trace := builder.finish(FORMAT, trace_id))
        if start := starts[trace_id]:
            end = max(start, *(span.end for span in spans.values()))
            trace.started_at, trace.duration = start / 1e9, (end - start) / 1e9
        if left_open and (taken_up := left_open.keys() & run.calls_taken_up):
            sequels[trace_id] = left_open[min(taken_up)]
        for call in run.dialogue.answered:
            left_open.pop(call, None)
        left_open |= dict.fromkeys(run.open_calls, sequels.get(trace_id, trace_id))
    return traces, sequels
