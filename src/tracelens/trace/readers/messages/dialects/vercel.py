"""Vercel's AI SDK: model messages, and UI messages, in which one part holds a call and its result."""

from collections.abc import Callable
from typing import Any

from tracelens.trace.building.content import Outcome, parse_arguments, text_of
from tracelens.trace.building.envelopes import unwrapped, unwrapped_data
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.api.fields import first
from tracelens.trace.readers.messages.parts import (
    Boundary,
    Part,
    PartTable,
    Reply,
    Request,
    Unread,
    call_in,
    passed_over,
)

NAME = "vercel-ai"
_WAITING = ("input-available", "approval-requested", "approval-responded", "call")
_STREAMING = ("input-streaming", "partial-call")


def _result(part: Record, unwrap: Callable[[Any, bool], Outcome] = unwrapped) -> Outcome:
    """Up to version 4 the fields were `args`, `result` and `isError`."""
    outcome = unwrap(first(part, ("output", "result")), bool(part.get("isError")))
    is_whole = ("output" in part or "result" in part) and not part.get("preliminary")
    return outcome if is_whole else outcome.but(whole=False)


def _reply(part: Record) -> Reply:
    outcome = Outcome(part.get("error"), "error") if part["type"] == "tool-error" else _result(part)
    return Reply(part.get("toolCallId"), part.get("toolName"), outcome)


def ui_call(part: Record) -> list[Part]:
    """Its type is `tool-` and the tool's name, or `dynamic-tool`. Version 4 wrapped it in a `tool-invocation`."""
    part = part["toolInvocation"] if part.get("type") == "tool-invocation" else part
    kind, state, approval = part.get("type", "dynamic-tool"), part.get("state"), part.get("approval") or {}
    name = part["toolName"] if kind == "dynamic-tool" else kind.removeprefix("tool-")
    args = None if state in _STREAMING else parse_arguments(part.get("input", first(part, ("args", "rawInput"))))
    request = Request(part.get("toolCallId"), name, args)
    if state == "output-denied" or approval.get("approved") is False:
        request.outcome = Outcome(approval.get("reason"), "denied")
    elif state == "output-error":
        request.outcome = Outcome(part.get("errorText"), "error")
    elif state in ("output-available", "result"):
        request.outcome = _result(part, unwrapped_data)  # the tool's own value, with no envelope
    elif state not in _WAITING + _STREAMING:
        return [request, Unread(f"a tool's part in the state {state!r}")]
    return [request]


PARTS: PartTable = {
    "tool-call": call_in("toolCallId", "toolName", "input", "args"),
    "tool-result": _reply,
    "tool-error": _reply,
    "step-start": lambda part: Boundary(),
    "steering-message": lambda part: Boundary(text_of(part["parts"])),
    # A refused approval comes back as a result as well.
    **passed_over("tool-approval-request tool-approval-response"),
    **passed_over("redacted-reasoning reasoning-file source source-url source-document"),
}
