"""What `tracelens trace --json` writes, and the shorter forms of it that any agent can write for itself."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Struct

from tracelens.errors import LogError
from tracelens.trace.accounting.shapes import could_hold_action
from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import Outcome, parse_arguments, seconds
from tracelens.trace.export import VERSION
from tracelens.trace.logs.documents import is_list
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Call, CallKind, CallStatus, DeclaredTool, Gap, Trace, Usage
from tracelens.trace.tools import HARNESSES

_FORMAT = "tracelens"
# To pass over one of these would turn a failure into a success, or lose the arguments.
_MISNOMERS = {
    **dict.fromkeys(("arguments", "input", "kwargs", "params", "parameters"), "args"),
    **dict.fromkeys(("output", "response"), "result"),
    **dict.fromkeys(("error", "is_error", "failed", "success", "ok"), "status"),
}
# A record that has a `type` and none of these is of a kind that this version does not know.
_KNOWN_FIELDS = frozenset({"tool", "args", "result", "role", "calls", "tracelens_trace"})
_Shape = TypeVar("_Shape")


class _ShortCall(Struct):
    tool: str
    args: Any = None
    result: Any = UNSET
    status: CallStatus | None = None
    server: str | None = None
    kind: CallKind | None = None
    index: int | None = None
    turn: int | None = None
    parent: int | None = None
    status_inferred: bool = False
    exit_code: int | None = None
    args_known: bool = True
    result_known: bool = True
    started_at: float | str | None = None
    ended_at: float | str | None = None


class _ShortMessage(Struct):
    role: Literal["user", "agent", "assistant"]
    text: str


class _ShortTrace(Struct):
    run: str | None = None
    format: str = _FORMAT
    harness: str | None = None
    model: str | None = None
    messages: list[Record] = []
    answer: str = ""
    usage: Usage | None = None
    duration: float | None = None
    labels: dict[str, str | int | float | bool] = {}
    inputs: dict[str, Any] = {}
    gaps: list[Gap] = []
    failure: str | None = None
    system_prompt: str | None = None
    scenario: str | None = None
    workspace: str | None = None
    declared_tools: list[DeclaredTool] = []


def recognises(log: LogFile) -> bool:
    return any(map(_is_trace, log.head[:3])) or any(map(_is_call, log.head))


def _is_trace(record: Record) -> bool:
    if "tracelens_trace" in record:
        return True
    calls = record.get("calls")
    if not is_list(calls):
        return False
    if calls:
        return isinstance(calls[0], dict) and "tool" in calls[0]
    return len(record) == 1 or not record.keys().isdisjoint({"run", "answer", "failure"})


def _is_call(record: Record) -> bool:
    """A harness's record that happens to name a tool has a `type` or a `role`."""
    if "tool" not in record:
        return len(record) == 1 and type(record.get("failure")) is str
    return not record.keys().isdisjoint(("args", "result", "status")) and record.keys().isdisjoint(("type", "role"))


def read(log: LogFile) -> Iterator[Trace]:
    damage: list[str] = []
    records = []
    for record in log.records(lambda reason, at_end: damage.append(reason)):
        if "type" not in record or not _KNOWN_FIELDS.isdisjoint(record):
            records.append(record)
        elif could_hold_action(record):
            damage.append(f"{log.place} is a record of an unknown kind, which may hold an action")
    if not any(map(_is_trace, records)):
        events = [record for record in records if record.keys() != {"failure"}]
        ending = next((record for record in reversed(records) if record.keys() == {"failure"}), {})
        short = _convert(ending | {"gaps": list(map(Gap, damage))}, _ShortTrace, log.name)
        trace = _from_events(log.name, short, events)
        trace.ended = log.is_document and len(records) > 1
        yield trace
        return
    for position, record in enumerate(records):
        name = log.name if len(records) == 1 else f"{log.name}#{position}"
        if (version := record.get("tracelens_trace", VERSION)) != VERSION:
            raise LogError(f"{name}: a trace of version {version}, and this tracelens reads version {VERSION}")
        if not is_list(calls := record.get("calls")):
            raise LogError(f"{name}: a run needs `calls`, which is a list")
        messages = {"messages": list(record["messages"])} if is_list(record.get("messages")) else {}
        is_whole = "key" in record and all("issued" in call for call in calls)
        yield (_whole if is_whole else _short)(name, record | {"calls": []} | messages, calls)
    for reason in damage:  # the line held a run of its own
        builder = TraceBuilder(f"{log.name} ({reason})", _FORMAT)
        builder.gap(reason, at_end=True)
        yield builder.finish(_FORMAT, reason, records[0].get("key"), records[0].get("run"))


def _convert(value: Any, shape: type[_Shape], where: str) -> _Shape:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        hint = "; a status is ok, error, denied or pending" if str(error).endswith(".status`") else ""
        raise LogError(f"{where}: {error}{hint}") from None


def _whole(name: str, record: Record, calls: Sequence[Record]) -> Trace:
    """As tracelens wrote it, though calls may since have been taken out."""
    trace = _convert(record, Trace, name)
    trace.calls = [_whole_call(call, f"{name}: call {place}") for place, call in enumerate(calls)]
    trace.side_files = []  # this file holds it all, and a log is not trusted to name other files
    if any(one.issued > later.issued for one, later in pairwise(trace.calls)):
        raise LogError(f"{name}: the calls are not in the order of `issued`; remove `key` to go by their order alone")
    places: dict[int | None, int] = {call.index: place for place, call in enumerate(trace.calls)}
    for place, call in enumerate(trace.calls):
        if call.prompt is not None and not 0 <= call.prompt < len(trace.messages):
            raise LogError(f"{name}: call {place} has the prompt {call.prompt}, and there is no such message")
        parent = places.get(call.parent)
        call.index, call.parent = place, parent if parent is not None and parent < place else None
    for message in trace.messages:
        message.parent = places.get(message.parent)
    return trace


def _whole_call(written: Record, where: str) -> Call:
    call, result = _convert(written, Call, where), written.get("result")
    call.text, call.data = result if isinstance(result, str) else None, None
    if call.text is None or call.result != result:  # text that looks like JSON must not be parsed a second time
        call.text, call.data = None, result
    if call.exit_code and call.status == "ok":
        call.status = "error"
    return call


def _short(name: str, record: Record, calls: Sequence[Record]) -> Trace:
    short = _convert(record, _ShortTrace, name)
    if record.get("error") and "failure" not in record:
        raise LogError(f"{name}: the run has the unknown field 'error'; did you mean 'failure'?")
    asked = max((n + 1 for n, message in enumerate(short.messages) if message.get("role") == "user"), default=0)
    answer = {"role": "agent", "text": short.answer}
    trace = _from_events(name, short, chain(short.messages[:asked], calls, short.messages[asked:], [answer]))
    trace.ended = True
    return trace


def _from_events(name: str, short: _ShortTrace, records: Iterable[Record]) -> Trace:
    harness = short.harness or next((known for known in HARNESSES if short.format.startswith(known)), None)
    builder = TraceBuilder(short.run or name, short.format, harness)
    events = list(_events(name, records))
    calls = [event for event in events if isinstance(event, _ShortCall)]
    _report(builder, events, calls)
    trace = builder.trace
    trace.model, trace.usage, trace.duration = short.model, short.usage or Usage(), short.duration
    trace.system_prompt, trace.scenario = short.system_prompt, short.scenario
    trace.declared_tools, trace.workspace = short.declared_tools, short.workspace
    builder.fail(short.failure or None)
    trace.labels = {label: str(value) for label, value in short.labels.items()}
    # These forms have no clock to place a gap by, so it may hide anything up to the end.
    trace.inputs, trace.gaps = short.inputs, [Gap(gap.reason, at_end=True) for gap in short.gaps]
    first = calls[0] if calls and calls[0].started_at else None
    opening = (first.started_at, first.tool, trace.calls[0].args) if first else builder.first_turn()
    return builder.finish(_FORMAT, short.run, short.labels, opening)


def _events(name: str, records: Iterable[Record]) -> Iterator[_ShortCall | _ShortMessage]:
    """A call's `parent` becomes that call's place."""
    places, count = dict[int, int](), 0
    for record in records:
        if type(record) is dict and "role" in record:
            yield _convert(record, _ShortMessage, f"{name}: a message")
            continue
        call = _convert(record, _ShortCall, where := f"{name}: call {count}")
        for field in sorted(record.keys() & _MISNOMERS.keys()):
            if _MISNOMERS[field] not in record:
                raise LogError(f"{where} has the unknown field '{field}'; did you mean '{_MISNOMERS[field]}'?")
        if call.parent is not None:
            if call.parent not in places:
                raise LogError(f"{where} has the parent {call.parent}, which is not an earlier call")
            call.parent = places[call.parent]
        places[count if call.index is None else call.index] = count
        count += 1
        yield call


def _report(builder: TraceBuilder, events: list[_ShortCall | _ShortMessage], calls: list[_ShortCall]) -> None:
    """Neighbours with one `turn` and `parent` were issued together. A call comes back after all that it started."""
    last_descendant = list(range(len(calls)))
    for place in reversed(range(len(calls))):
        if (parent := calls[place].parent) is not None:
            last_descendant[parent] = max(last_descendant[parent], last_descendant[place])
    due: dict[int, list[tuple[Call, _ShortCall]]] = {}
    made = builder.trace.calls
    for _, together in groupby(events, key=_occasion):
        first = len(made)
        for event in together:
            if isinstance(event, _ShortMessage):
                builder.say("user" if event.role == "user" else "agent", event.text)
                if made and event.role != "user":
                    builder.first_turn()
                continue
            args, spawn = parse_arguments(event.args), None if event.parent is None else made[event.parent]
            call = builder.request(event.tool, args, first, _time(event.started_at), spawn, event.server, event.kind)
            call.args_known = event.args_known and args is not None
            due.setdefault(last_descendant[call.index], []).insert(0, (call, event))
        for place in range(first, len(made)):
            for call, event in due.pop(place, ()):
                _answer(builder, call, event)


def _occasion(event: _ShortCall | _ShortMessage) -> object:
    return (event.turn, event.parent) if isinstance(event, _ShortCall) and event.turn is not None else id(event)


def _answer(builder: TraceBuilder, call: Call, event: _ShortCall) -> None:
    has_result = event.result is not UNSET
    if event.status != "pending" and (event.status or has_result or event.exit_code is not None):
        result, whole = event.result if has_result else None, has_result and event.result_known
        builder.settle(call, Outcome(result, event.status, event.exit_code, whole), _time(event.ended_at))
        call.status_inferred = event.status_inferred


def _time(moment: float | str | None) -> float | None:
    return seconds(moment) if isinstance(moment, str) else moment
