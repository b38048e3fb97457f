"""One look at a log's raw records that is independent of every reader.

It knows no format. It counts what has the shape of a call or of a result, and if the reader found fewer, the runs get a
gap. So a fault in a reader, or a change in a format, can make a check undecided but cannot make it pass.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from tracelens.text import one_line, plural
from tracelens.trace.documents import LazyList
from tracelens.trace.model import Gap, Trace
from tracelens.trace.written_calls import written_call

_NAMES = ("name", "tool", "tool_name", "toolName", "function", "function_name")
_ARGUMENTS = ("arguments", "args", "input", "tool_input", "tool_args", "toolInput")
# An approved call is logged again under a new id, and names the id of the request for approval.
_CALL_IDS = (
    *("approval_request_id", "call_id", "tool_call_id", "tool_use_id"),
    *("toolCallId", "toolUseId", "callId", "callID", "source_call_id"),
)
_RESULTS = frozenset({"content", "output", "result", "response"})
_OF_A_SPAN = frozenset({"traceId", "trace_id", "traceID", "spanId", "span_id", "run_type"})
_SPAN_TOOL_NAMES = frozenset({"gen_ai.tool.name", "tool.name", "ai.toolCall.name"})
# A provider's own tool has no name. Its record has one of these fields, and its type says which tool it is.
_DEEDS = frozenset({"action", "command", "changes", "query"})
_DEED_TYPES = ("_call", "command_execution", "file_change", "web_search")
_TELLING = frozenset({*_DEEDS, *_OF_A_SPAN, *_ARGUMENTS, *_CALL_IDS, "function", "requestor", "is_copied_context"})
# These hold declarations, a tool's own data, or the calls that a benchmark expects.
_DATA = frozenset(
    """usage tools functions toolConfig declared_tools toolUseResult tool_use_result structured_output structuredContent
    artifact state stateDelta state_delta store inputs info tasks reward_info""".split()  # noqa: SIM905
)


class SecondLook:
    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._tools: set[str] = set()
        self._long_lists: list[LazyList] = []
        self._excused: SecondLook | None = None

    def watching(self, records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for record in records:
            self.see(record)
            yield record

    def excuse(self, value: object) -> None:
        """The calls in this are not the agent's, wherever else in the log they appear."""
        self._excused = self._excused or SecondLook()
        self._excused.see(list(value) if type(value) is LazyList else value)

    def see(self, value: object) -> None:
        pending: list[Any] = [value]
        for node in pending:
            if type(node) is dict:
                if _TELLING.isdisjoint(node) or not self._is_counted(node):
                    for name, field in node.items():
                        if type(field) is not str and name not in _DATA:
                            pending.append(field)
            elif type(node) is list:
                pending += node
            elif type(node) is LazyList and node.on_first_read is None:
                node.on_first_read = self.see  # so that it is not decoded twice
                self._long_lists.append(node)

    def _is_counted(self, node: dict[str, Any]) -> bool:
        """Whether this is a call or a result. What is inside one is the tool's own data."""
        if node.get("requestor") == "user" or node.get("is_copied_context"):
            return True
        if not _OF_A_SPAN.isdisjoint(node) and node.keys().isdisjoint(("role", "messages", "request", "response")):
            # ADK records "(merged tools)" as a tool, beside the calls that it made together.
            self._tools.update(tool for tool in _tools_of_span(node) if not tool.startswith("("))
            return True
        call_id = None
        for field in _CALL_IDS:
            if field in node and (call_id := node[field]):
                break
        inner = node.get("function")
        tool = _tool_called(inner if isinstance(inner, dict) else node)
        if tool:
            self._tools.add(tool)
            call_id = call_id or node.get("id")
        elif not call_id or _RESULTS.isdisjoint(node):
            return False
        # pydantic-ai gives an id even to a prompt that answers no call.
        if call_id and type(call_id) is str and (tool or "part_kind" not in node):
            self._ids.add(call_id)
        return True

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
        read = {call.tool for trace in traces for call in trace.calls}
        for tool in sorted(self._tools - read - excused._tools):
            if not any(name in tool for name in read):  # a reader drops a server's prefix
                return f"the log holds what looks like a call of {one_line(tool, 60)}, which was not read"
        shaped, calls = len(self._ids - excused._ids), sum(len(trace.calls) for trace in traces)
        if shaped > calls:
            return f"the log holds the ids of {plural(shaped, 'call')}, and {calls:,} could be read"
        return None


def _tool_called(node: dict[str, Any]) -> str | None:
    for field in _ARGUMENTS:
        if field in node and type(node[field]) in (dict, str):
            for name in _NAMES:
                if type(tool := node.get(name)) is str:
                    return tool
    if not _DEEDS.isdisjoint(node) and type(kind := node.get("type")) is str and kind.endswith(_DEED_TYPES):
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
