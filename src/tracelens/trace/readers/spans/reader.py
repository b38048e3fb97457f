"""Spans, in any container and any convention. Each trace of an agent is a run."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from tracelens.errors import LogError
from tracelens.trace.builder import TraceBuilder
from tracelens.trace.keys import numbered
from tracelens.trace.logfile import LogFile
from tracelens.trace.model import Gap, Trace
from tracelens.trace.readers.spans.containers import found_in, holds_spans
from tracelens.trace.readers.spans.span import Doubt, Found, LoggedEvent, Span

FORMAT = "otel"
_ONE_TRACE = "; put one span around the whole run, so that it is one trace"


def recognises(log: LogFile) -> bool:
    return any(map(holds_spans, log.head))


def read(log: LogFile) -> Iterator[Trace]:
    return runs_in(log, _found_in_records(log))


def _found_in_records(log: LogFile) -> Iterator[Found]:
    damage = TraceBuilder(log.name, FORMAT)
    for record in log.records(damage.damaged):
        if "observations" in record:  # Langfuse's trace has a name and an input, as a call does
            log.pass_over(record.get("trace", record))
        with damage.tolerating(log):
            yield from found_in(record)
    yield from (Doubt(gap.reason) for gap in damage.trace.gaps)


def runs_in(log: LogFile, contents: Iterable[Found]) -> Iterator[Trace]:
    # This module is also asked about logs of other formats, which need none of these.
    from tracelens.trace.readers.spans.conventions import interpret
    from tracelens.trace.readers.spans.run import Run
    from tracelens.trace.readers.spans.tree import Tree

    file, traces, earlier = _File(contents), [], set[Hashable]()
    left_open: dict[str | None, Trace] = {}
    for trace_id, spans in sorted(file.traces.items(), key=lambda item: _start(item[1])):
        for span in spans.values():
            interpret(span)
        if (run := Run(Tree(spans), earlier)).is_an_agents:
            builder = TraceBuilder(log.name, FORMAT)
            # Spans are in no order, so what is missing may come anywhere, even last.
            for reason in dict.fromkeys([*file.doubts[None], *file.doubts[trace_id]]):
                builder.gap(reason, at_end=True)
            for begun in [left_open.pop(call) for call in run.calls_taken_up if call in left_open][:1]:
                begun.gaps.append(Gap(f"the run goes on in another trace{_ONE_TRACE}", _last_tick(begun), at_end=True))
                builder.gap(f"the run began in another trace{_ONE_TRACE}")
            run.report(builder)
            traces.append(_timed(builder.finish(FORMAT, trace_id), spans))
            left_open |= dict.fromkeys(run.open_calls, traces[-1])
    if not traces:
        cause = next((f" ({reason})" for reason in file.doubts[None]), "")
        raise LogError(
            f"{log.name}: no span describes a model or a tool in a convention that we read{cause}; instrument the "
            "agent with the OpenTelemetry GenAI conventions, OpenInference or OpenLLMetry"
        )
    return numbered(traces)


def _last_tick(trace: Trace) -> int:
    return max(call.issued for call in trace.calls)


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
