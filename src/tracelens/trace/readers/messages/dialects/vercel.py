"""Vercel's AI SDK: model messages, and UI messages, in which one part holds a call and its result."""

from collections.abc import Callable, Sequence
from typing import Any

from tracelens.trace.building.content import Outcome, parse_arguments, text_of
from tracelens.trace.building.envelopes import unwrapped, unwrapped_data
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.messages.parts import (
    Boundary,
    Part,
    PartTable,
    Reply,
    Request,
    Unread,
    either,
    passed_over,
)

NAME = "vercel-ai"
_WAITING = ("input-available", "approval-requested", "approval-responded", "call")
_STREAMING = ("input-streaming", "partial-call")


def _request(part: Record) -> Sequence[Part]:
    return (Request(part.get("toolCallId"), part["toolName"], parse_arguments(either(part, "input", "args"))),)


def _result(part: Record, unwrap: Callable[[Any, bool], Outcome] = unwrapped) -> Outcome:
    """Up to version 4 the fields were `args`, `result` and `isError`."""
    outcome = unwrap(either(part, "output", "result"), bool(part.get("isError")))
    is_whole = ("output" in part or "result" in part) and not part.get("preliminary")
    return outcome if is_whole else outcome.but(whole=False)


def _failure(part: Record) -> Sequence[Part]:
    return (Reply(part.get("toolCallId"), part.get("toolName"), Outcome(part.get("error"), "error")),)


def ui_call(part: Record) -> Sequence[Part]:
    """Its type is `tool-` and the tool's name, or `dynamic-tool`."""
    state, approval = part.get("state"), part.get("approval") or {}
    name = (
        part["toolName"] if part.get("type", "dynamic-tool") == "dynamic-tool" else part["type"].removeprefix("tool-")
    )
    args = None if state in _STREAMING else parse_arguments(part.get("input", either(part, "args", "rawInput")))
    request = Request(part.get("toolCallId"), name, args)
    if state == "output-denied" or approval.get("approved") is False:
        request.outcome = Outcome(approval.get("reason"), "denied")
    elif state == "output-error":
        request.outcome = Outcome(part.get("errorText"), "error")
    elif state in ("output-available", "result"):
        request.outcome = _result(part, unwrapped_data)  # the tool's own value, with no envelope
    elif state not in _WAITING and state not in _STREAMING:
        return request, Unread(f"a tool's part in the state {state!r}")
    return (request,)


PARTS: PartTable = {
    "tool-call": _request,
    "tool-result": lambda part: (Reply(part.get("toolCallId"), part.get("toolName"), _result(part)),),
    "tool-error": _failure,
    "dynamic-tool": ui_call,
    "tool-invocation": lambda part: ui_call(part["toolInvocation"]),
    "step-start": lambda part: (Boundary(),),
    "steering-message": lambda part: (Boundary(text_of(part["parts"])),),
    # A refused approval comes back as a result as well.
    **passed_over("tool-approval-request tool-approval-response"),
    **passed_over("redacted-reasoning reasoning-file source source-url source-document"),
}
