"""Describes calls in the messages of checks."""

from typing import Any

from tracelens.engine.actions import signature
from tracelens.suite.compare import describe
from tracelens.suite.toolset import ToolSet
from tracelens.text import clip, some
from tracelens.trace.model import Call

_ENDINGS = {"ok": "succeeded", "error": "failed", "denied": "was denied", "pending": "has no result"}


def arguments(expected: dict[str, Any]) -> str:
    return some([f"{name}={describe(value)}" for name, value in expected.items()])


def wanted_call(tools: ToolSet, where: dict[str, Any]) -> str:
    return f"{tools}({arguments(where)})" if where else str(tools)


def no_result(call: Call) -> str:
    return f"the log has no result for call {call.index}"


def brief(call: Call) -> str:
    """call 7, get_usage(app="search")"""
    return f"call {call.index}, {signature(call)}"


def numbered(calls: list[Call]) -> str:
    return f"call{'s' if len(calls) > 1 else ''} {some([call.index for call in calls], 5)}"


def ending(call: Call) -> str:
    """failed: upstream timed out"""
    said = " ".join(call.result_text[:600].split("\n\n")[0].split())
    code = f" with exit code {call.exit_code}" if call.exit_code and call.status == "error" else ""
    return _ENDINGS[call.status] + code + (f": {clip(said, 140)}" if said and call.status != "ok" else "")
