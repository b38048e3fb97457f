"""One look at a log's raw records that is independent of every reader.

It knows no format. It counts what has the shape of a call or of a result, and if the reader found fewer, the runs get a
gap. So a fault in a reader, or a change in a format, can make a check undecided but cannot make it pass.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from tracelens.text import one_line, plural
from tracelens.trace.accounting.shapes import names_a_tally, names_an_expectation, speaks_of_action
from tracelens.trace.accounting.written_calls import written_call
from tracelens.trace.logs.documents import LazyList
from tracelens.trace.model import Gap, Trace

_NAMES = ("name", "tool", "tool_name", "toolName", "function", "function_name")
_ARGUMENTS = ("arguments", "args", "input", "tool_input", "tool_args", "tool_kwargs", "toolInput")
# Models, metrics and declared tools have these too, so beside a plain `name` they tell nothing.
_PARAMETERS = ("parameters", "params", "kwargs")
# An approved call is logged again under a new id, and names the id of the request for approval.
_CALL_IDS = (
    *("approval_request_id", "call_id", "tool_call_id", "tool_use_id"),
    *("toolCallId", "toolUseId", "callId", "callID", "source_call_id"),
)
_RESULTS = frozenset({"content", "output", "result", "response"})
_HOLDERS = frozenset({dict, list, LazyList})
_OF_A_CALL = frozenset({*_CALL_IDS, "arguments", "type"})
_TOOL_NAME = re.compile(r"[A-Za-z][\w.-]{0,200}").fullmatch
_OF_A_SPAN = frozenset({"traceId", "trace_id", "traceID", "spanId", "span_id", "run_type"})
_SPAN_TOOL_NAMES = frozenset({"gen_ai.tool.name", "tool.name", "ai.toolCall.name"})
# A provider's own tool has no name. Its record has one of these fields, and its type says which tool it is.
_DEEDS = frozenset({"action", "command", "changes", "query"})
_DEED_TYPES = ("_call", "command_execution", "file_change", "web_search")
_OF_A_RUN = frozenset({"messages", "history", "calls", "steps", "traj", "contents", "request"})
# These hold declarations, a tool's own data, or the calls that a benchmark expects.
_DATA = frozenset(
    """usage tools functions toolConfig declared_tools toolUseResult tool_use_result structured_output structuredContent
    functionResponse function_response artifact state stateDelta state_delta store inputs info tasks
    reward_info""".split()  # noqa: SIM905
)


class _Layout:
    """What an object's field names alone tell."""

    def __init__(self, fields: tuple[str, ...]) -> None:
        has = set(fields)
        self.ids = [name for name in _CALL_IDS if name in has]
        self.names = [name for name in _NAMES if name in has]
        spellings = _ARGUMENTS if "name" in has or "description" in has else _ARGUMENTS + _PARAMETERS
        self.arguments = next((name for name in spellings if name in has), None)
        data = _DATA | {"content"} if "part_kind" in has and self.ids else _DATA
        self.inner = [name for name in fields if name not in data and not names_an_expectation(name)]
        """The fields in which there may be calls."""
        counted_singly = "tool_calls" if "role" in has else None  # a message's own calls
        self.tallies = [name for name in self.inner if names_a_tally(name) and name != counted_singly]
        self.is_run = is_run = not _OF_A_RUN.isdisjoint(has)
        self.has_deed = "type" in has and bool(has & _DEEDS)
        self.has_owner = bool(has & {"requestor", "is_copied_context"})
        self.may_call = not is_run and bool((self.names and self.arguments) or self.has_deed or "function" in has)
        # pydantic-ai gives an id even to a prompt that answers no call.
        self.may_answer = not is_run and bool(self.ids and has & _RESULTS) and "part_kind" not in has
        self.is_span = not is_run and bool(has & _OF_A_SPAN) and not has & {"role", "response"}
        self.is_telling = any((self.has_owner, self.may_call, self.may_answer, self.is_span, self.tallies))


_layout = lru_cache(maxsize=1024)(_Layout)  # logs repeat a few layouts


class SecondLook:
    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._tools: set[str] = set()
        self._tally: str | None = None
        """The first field that says that calls were made."""
        self._long_lists: list[LazyList] = []
        self._excused: SecondLook | None = None

    def excuse(self, value: object) -> None:
        """The calls in this are not the agent's, wherever else in the log they appear."""
        self._excused = self._excused or SecondLook()
        self._excused.see(list(value) if type(value) is LazyList else value)

    def see(self, value: object) -> None:
        pending: list[Any] = [value]
        for node in pending:
            if type(node) is dict:
                layout = _layout(tuple(node))
                if layout.is_telling and self._is_counted(node, layout):
                    continue
                if layout.is_run:
                    pending += _parts_of_a_run(node, layout)
                else:
                    for name in layout.inner:
                        if type(field := node[name]) in _HOLDERS:
                            pending.append(field)
            elif type(node) is list:
                pending += node
            elif type(node) is LazyList and node.on_first_read is None:
                node.on_first_read = self.see  # so that it is not decoded twice
                self._long_lists.append(node)

    def _is_counted(self, node: dict[str, Any], layout: _Layout) -> bool:
        """Whether this is a call or a result. What is inside one is the tool's own data."""
        if layout.has_owner and (node.get("requestor") == "user" or node.get("is_copied_context")):
            return True
        if layout.is_span:
            # ADK records "(merged tools)" as a tool, beside the calls that it made together.
            self._tools.update(tool for tool in _tools_of_span(node) if not tool.startswith("("))
            return True
        for field in layout.tallies:
            self._note_tally(field, node[field])
        call_id = None
        for field in layout.ids:
            if call_id := node[field]:
                break
        if layout.may_call and (tool := _tool_called(node, layout)):
            self._tools.add(tool)
            call_id = call_id or node.get("id")
        elif not (call_id and layout.may_answer):
            return False
        if call_id and type(call_id) is str:
            self._ids.add(call_id)
        return True

    def _note_tally(self, field: str, value: object) -> None:
        if not value or type(value) is bool or value in ("[]", "{}", "0"):
            return
        self._tally = self._tally or field
        for one in value if type(value) is list else ():
            if type(tool := one.get("name") if type(one) is dict else one) is str and _TOOL_NAME(tool):
                self._tools.add(tool)

    def doubt(self, traces: list[Trace]) -> None:
        """Adds a gap to each run that may lack a call."""
        for trace in traces:
            if not trace.gaps and (gap := written_call(trace)):
                trace.gaps.append(gap)
        # A known gap explains why calls are missing. Nothing else tells which run of a file the missing ones are in.
        if not any(trace.gaps for trace in traces) and (reason := self._shortfall(traces)):
            for trace in traces:
                trace.gaps.append(Gap(reason))

    def _shortfall(self, traces: list[Trace]) -> str | None:
        while self._long_lists:
            self._long_lists.pop().read_the_rest()
        excused = self._excused or SecondLook()
        read = {(call.server, call.tool) for trace in traces for call in trace.calls}
        if self._tally and not read and not excused._tally:
            return f"the log's field {self._tally!r} tells of calls, and none could be read"
        for tool in sorted(self._tools - {name for _, name in read} - excused._tools):
            if not any(_is_spelling(tool, server, name) for server, name in read):
                return f"the log holds what looks like a call of {one_line(tool, 60)}, which was not read"
        shaped, calls = len(self._ids - excused._ids), sum(len(trace.calls) for trace in traces)
        if shaped > calls:
            return f"the log holds the ids of {plural(shaped, 'call')}, and {calls:,} could be read"
        return None


def _parts_of_a_run(run: dict[str, Any], layout: _Layout) -> Iterator[Any]:
    for name in layout.inner:
        field = run[name]
        # What describes the run itself, such as its experiment, may have a name and arguments too.
        is_about = type(field) is dict and "name" in field and not speaks_of_action(name)
        yield list(field.values()) if is_about and field.keys().isdisjoint(_OF_A_CALL) else field
    match run.get("tools"):  # most logs declare their tools here, but Agno lists those that ran
        case [dict(first), *_] as tools if not first.keys().isdisjoint((*_CALL_IDS, *_RESULTS)):
            yield tools


def _is_spelling(logged: str, server: str | None, tool: str) -> bool:
    """A reader drops the prefix of a server or a namespace."""
    return tool in logged if server else logged.endswith((f".{tool}", f"__{tool}", f"/{tool}", f":{tool}"))


def _tool_called(node: dict[str, Any], layout: _Layout) -> str | None:
    if layout.arguments and type(node[layout.arguments]) in (dict, str):
        for name in layout.names:
            if type(tool := node[name]) is str:
                return tool
    if type(inner := node.get("function")) is dict:
        return _tool_called(inner, _layout(tuple(inner)))
    if layout.has_deed and type(kind := node["type"]) is str and kind.endswith(_DEED_TYPES):
        return kind.removesuffix("_call")
    return None


def _tools_of_span(span: dict[str, Any]) -> Iterator[str]:
    """Only its own tool counts, since the messages in a span may go back to before its trace began."""
    for attributes in span.values():
        if type(attributes) is dict and not _SPAN_TOOL_NAMES.isdisjoint(attributes):
            yield from _texts_in([attributes.get(name) for name in _SPAN_TOOL_NAMES])
        elif type(attributes) is list:
            for pair in attributes:
                if type(pair) is dict and type(key := pair.get("key")) is str and key in _SPAN_TOOL_NAMES:
                    yield from _texts_in([value for name, value in pair.items() if name not in ("key", "type")])


def _texts_in(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if type(value) is str:
            yield value
        elif type(value) is dict:
            yield from _texts_in(value.values())
