"""A trace as lines for a person to read."""

from collections import Counter
from collections.abc import Iterator
from textwrap import indent

from tracelens.analysis.figures import dollars, duration
from tracelens.jsondata import encode
from tracelens.render.styled import STATUS, Line, spaced
from tracelens.text import clip, one_line, plural, printable, show
from tracelens.trace.model import Call, Message, Trace

_DEEPEST_INDENT = 8


def listing(trace: Trace, width: int, *, full: bool = False) -> Iterator[Line]:
    """A line for each call and message, with a subagent's and a script's set in. `full` cuts nothing short."""
    yield [(one_line(trace.run, 1000), "strong")]
    yield [(one_line(" · ".join(_summary(trace)), 1000), "muted")]
    if trace.failure:
        yield [(f"cut short: {one_line(trace.failure, 1000)}", "bad")]
    for reason, times in Counter(gap.reason for gap in trace.gaps).items():
        yield [(f"incomplete: {one_line(reason, 1000)}{f' ({times:,} times)' * (times > 1)}", "warn")]
    for note in trace.notes:
        yield [(f"note: {one_line(note, 1000)}", "muted")]
    depths: list[int] = []
    for call in trace.calls:
        depths.append(depths[call.parent] + 1 if call.parent is not None and call.parent < len(depths) else 0)
    digits = len(str(max(len(trace.calls) - 1, 0)))
    if trace.calls or trace.messages:
        yield []
    for event in _timeline(trace):
        inset = "│ " * (0 if event.parent is None else min(depths[event.parent] + 1, _DEEPEST_INDENT))
        room = max(width - digits - 12 - len(inset), 30)
        if isinstance(event, Call):
            status = spaced(STATUS[event.status], f"{event.status:<8}")
            lead: Line = [(f"{event.index:>{digits}}  ", "muted"), status, (inset, "muted")]
            yield lead + _call(event, room, full)
            for label, text in [("args", encode(event.args)), ("result", event.result_text)] if full else []:
                yield [(f"{'':{digits}}  {label:>8}  {inset}", "muted"), (_block(text, digits + 12, inset), "text")]
        else:
            text = _block(event.text, digits + 12, inset) if full else one_line(event.text, room)
            yield [(f"{'':{digits}}  {event.role:<10}{inset}", "muted"), (text, _message_role(event))]


def _timeline(trace: Trace) -> list[Call | Message]:
    """A response's tick is its start, so what the agent said in it has later ticks than its calls, yet came first."""
    places = {call.issued: call.issued - 0.5 for call in trace.calls}
    events: list[tuple[float, Call | Message]] = []
    for message in trace.messages:
        if message.role == "agent" and message.tick - 1 in places:
            places[message.tick] = places[message.tick - 1]
        events.append((places.get(message.tick, message.tick), message))
    events += [(call.issued, call) for call in trace.calls]
    return [event for _, event in sorted(events, key=lambda pair: pair[0])]


def _message_role(message: Message) -> str:
    return "strong" if message.role == "user" and message.parent is None else "muted"


def _block(text: str, margin: int, inset: str) -> str:
    prefix = " " * margin + inset
    return indent(printable(text.strip("\n")), prefix, lambda _: True).removeprefix(prefix)


def _summary(trace: Trace) -> Iterator[str]:
    yield from filter(None, (trace.format, trace.model))
    statuses = Counter(call.status for call in trace.calls)
    words = {"error": "failed", "denied": "denied", "pending": "with no result"}
    troubles = [f"{count:,} {words[status]}" for status, count in sorted(statuses.items()) if status != "ok"]
    yield ", ".join([plural(len(trace.calls), "call"), *troubles]) if trace.calls or not trace.gaps else "calls unknown"
    usage = trace.usage
    if usage.input_tokens is not None and usage.output_tokens is not None:
        yield f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    yield from filter(None, (dollars(usage.cost_usd), duration(trace.duration or None)))


def _call(call: Call, room: int, full: bool) -> Line:
    name: Line = [(one_line(call.name, 80), "muted" if call.is_housekeeping else "strong")]
    result = one_line(call.result_text, room)
    remarks = [f"exit {call.exit_code}"] if call.exit_code else []
    remarks += ["result not whole in the log"] if result and not call.result_known else []
    if full:
        return name + [(f"  ({', '.join(remarks)})", "muted")] * bool(remarks)
    result = f"({', '.join(remarks)}) {result}".rstrip() if remarks else result
    room = max(room - len(name[0][0]) - 1, 20)
    arguments = _arguments(call, max(room * 3 // 5, room - len(result) - 3) if result else room)
    shown = clip(f" → {result}", room - len(arguments) + 1 - bool(arguments)) if result else ""
    return [*name, (f" {arguments}".rstrip(), "text"), (shown, "muted")]


def _arguments(call: Call, room: int) -> str:
    if not call.args_known:
        return clip("(arguments not in the log)", room)
    if call.kind == "shell" and isinstance(command := call.args.get("command"), str):
        return one_line(command, room)
    if len(call.args) == 1 and isinstance(text := call.args.get("input"), str):
        return one_line(text, room)
    return one_line(" ".join(f"{name}={show(value, room)}" for name, value in call.args.items()), room)
