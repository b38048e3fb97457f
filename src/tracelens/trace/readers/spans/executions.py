"""Reads tool spans. It gives each run of a tool once, with its arguments and result unwrapped."""

import json
import re
from collections import defaultdict, deque
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from tracelens.jsondata import fingerprint
from tracelens.trace.building.content import Outcome, parse_arguments, string
from tracelens.trace.building.envelopes import unwrapped
from tracelens.trace.building.keys import is_unique
from tracelens.trace.model import literal
from tracelens.trace.readers.spans import conventions
from tracelens.trace.readers.spans.span import Span, as_data

_AT_ONCE = 16  # so many runs of one tool are remembered, to be compared with the next
# Every wrapper that `_result` takes off has one of these fields, in itself or, if it is a list, in its first item.
_WRAPPER_FIELDS = {"content", "type", "lc", "text", "json", "tool_call_id"}
_WRAPPER_FIELDS |= {"output", "raw_output", "response", "result"}
_OPENS_AN_OBJECT = re.compile(r'(\[\s*)?\{\s*"').match
_fields_of, _value_at = Decoder(dict[str, Raw]).decode, json.JSONDecoder().raw_decode


class Execution(Struct, eq=False, gc=False):
    span: Span
    name: str
    id: str | None
    args: dict[str, Any] | None
    outcome: Outcome
    is_paused: bool = False
    """It stopped to ask for a person's approval."""
    was_asked: bool = False
    """The model's request for it was found."""

    @property
    def lacks_only_its_result(self) -> bool:
        """This is all that some frameworks show of a pause, but a tool that returned None looks the same."""
        return self.args is not None and not self.outcome.whole and self.outcome.status is None


def executions(spans: list[Span], has_requests: bool) -> list[Execution]:
    """In the order in which they started. `has_requests` says that the model's messages show every call as well."""
    found: dict[str | None, Execution] = {}
    waiting: dict[object, Execution] = {}
    running = defaultdict[str, deque[Execution]](lambda: deque(maxlen=_AT_ONCE))
    for span in sorted((span for span in spans if span.kind == "tool"), key=lambda span: span.start):
        run, outer = _execution(span), found.get(span.scope)
        twins = (other for other in running[run.name] if span.start < other.span.end and _is_twin(run, other))
        if same := outer if outer and _repeats(outer, run) else next(twins, None):
            same.id, same.args = same.id or run.id, run.args if same.args is None else same.args
            kept = same.outcome if same.outcome.whole else run.outcome
            same.outcome = kept.but(status=same.outcome.status or run.outcome.status)
            continue
        # A call that waits for approval has a span when it stops and another when it goes on.
        may_wait = run.is_paused or (has_requests and run.lacks_only_its_result)
        if waiting or may_wait:
            key = (run.name, fingerprint(run.args))
            if (stopped := waiting.pop(key, None)) and _resumes(run, stopped):
                del found[stopped.span.id]
            if may_wait:
                waiting[key] = run
        found[span.id] = run
        running[run.name].append(run)
    return list(found.values())


def _resumes(run: Execution, stopped: Execution) -> bool:
    if run.id and stopped.id:
        return run.id == stopped.id
    return stopped.span.end <= run.span.start and (stopped.is_paused or run.outcome.whole)


def _repeats(outer: Execution, inner: Execution) -> bool:
    """Whether a second layer of instrumentation, or an MCP server, reports the call that it is inside."""
    if outer.id and inner.id:
        return outer.id == inner.id and outer.name.endswith(inner.name)
    if outer.args is None or inner.args in (None, outer.args):
        is_served = "mcp.method.name" in inner.span.attributes
        return outer.name.endswith(inner.name) if is_served else outer.name == inner.name
    return outer.name == inner.name and inner.span.parent == outer.span.id and _differ_in_convention(outer, inner)


def _is_twin(run: Execution, other: Execution) -> bool:
    """Whether two spans that overlap are one call, as two instrumentations saw it."""
    if run.id and other.id:
        return run.id == other.id and (run.args is None or other.args in (None, run.args) or is_unique(run.id))
    return run.args == other.args and _differ_in_convention(run, other)


def _differ_in_convention(run: Execution, other: Execution) -> bool:
    return not (run.span.attributes.keys() ^ other.span.attributes.keys()).isdisjoint(conventions.KINDS)


def _execution(span: Span) -> Execution:
    arguments, result = span.first(conventions.ARGUMENTS), span.first(conventions.RESULT)
    for event in span.events:  # Strands
        if event.name == "gen_ai.tool.message" and arguments is None:
            arguments = event.fields.get("content")
        elif event.name == "gen_ai.choice" and result is None:
            result = event.fields.get("message")
    call_id, outcome = _result(span, result)
    is_paused = conventions.is_paused(span) or (type(result) is str and "call requires confirmation" in result[:200])
    call_id = string(span.first(conventions.CALL_ID)) or call_id
    return Execution(span, conventions.tool_name(span), call_id, _arguments(span, arguments), outcome, is_paused)


def _arguments(span: Span, logged: Any) -> dict[str, Any] | None:
    """Instrumented Python often logs a dict's repr, or a function's `args` and `kwargs`."""
    if type(logged) is str and logged.startswith(("{'", '"')):
        logged = as_data(logged) if logged[0] == '"' else literal(logged)
    args = parse_arguments(logged)
    if args is None or (type(logged) is str and logged.startswith('{"') and args.get("input") is logged):
        return None  # an exporter cuts a long attribute short
    if "kwargs" in args:
        if (args.get("args") == [] or len(args) == 1) and type(args["kwargs"]) is dict:
            return dict(args["kwargs"])
        if "metadata" in args and ("inputs" in args or "input_str" in args):  # LangChain's callback
            return _arguments(span, args.get("input_str") if args.get("inputs") is None else args["inputs"])
    if "langsmith.span.kind" in span.attributes and args.keys() == {"input"} and args["input"] is not logged:
        return _arguments(span, args["input"])
    return None if not args and "gcp.vertex.agent.tool_call_args" in span.attributes and _hides_content(span) else args


def _hides_content(span: Span) -> bool:
    """Told not to record content, Google's ADK writes an empty object in its place."""
    return span.attributes.get("gcp.vertex.agent.tool_response") == "{}"


def _result(span: Span, logged: Any) -> tuple[str | None, Outcome]:
    """The call's id too, since LangChain has that only in the result."""
    attributes, failed = span.attributes, span.error is not None
    if logged is None or logged == "__REDACTED__" or _hides_content(span):
        return None, unwrapped(span.error or None, failed).but(whole=bool(span.error))
    if type(logged) is str and not _may_be_wrapped(logged):
        return None, unwrapped(logged, failed)
    value = data = as_data(logged)
    is_adk = "gcp.vertex.agent.event_id" in attributes or "gcp.vertex.agent.tool_response" in attributes
    match value:
        case {"output": inner, "kwargs": _} if len(value) == 2:  # OpenLLMetry
            value = inner
        case {"output": inner} if len(value) == 1 and "langsmith.span.kind" in attributes:
            value = inner
        case {"id": _, "name": _, "response": inner} if len(value) == 3 and is_adk:
            value = inner
        case {"raw_output": inner, "raw_input": _, "tool_name": _}:  # LlamaIndex
            value, failed = inner, failed or bool(value.get("is_error"))
    match value:
        case {"type": "tool", "data": {"tool_call_id": _} as inner} | {"lc": 1, "kwargs": {"tool_call_id": _} as inner}:
            value = inner
        case {"result": inner} if len(value) == 1 and is_adk:
            value = inner
    call_id = string(value.get("tool_call_id")) if type(value) is dict else None
    outcome = unwrapped(value, failed)
    return call_id, outcome.but(output=logged) if outcome.output is data and type(data) is not str else outcome


def _may_be_wrapped(text: str) -> bool:
    """Most results are not, and to read only the names of their fields is several times faster than to parse them."""
    if not (opening := _OPENS_AN_OBJECT(text)):
        return text.startswith('"')
    try:
        return not _WRAPPER_FIELDS.isdisjoint(_value_at(text, opening.end(1))[0] if opening[1] else _fields_of(text))
    except (ValueError, RecursionError):  # `as_data` takes some text that strict JSON does not allow
        return True
