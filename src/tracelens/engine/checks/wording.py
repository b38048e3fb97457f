"""Describes calls for messages, where it can in the words that a person would use: "cancelled order #W12"."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from tracelens.suite.compare import describe
from tracelens.suite.toolset import ToolSet
from tracelens.text import clip, show, some
from tracelens.trace.effects import words
from tracelens.trace.model import Call

_REGULAR = """add apply approve archive assign book change charge clear close copy create delete deploy disable dispute
    edit enable exchange insert invite issue mark merge modify move notify open order post publish push refund register
    reject remove rename replace reply reserve return revoke save schedule share start update upload"""
_PAST = {verb: re.sub("(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed" for verb in _REGULAR.split()} | {
    "buy": "bought",
    "cancel": "cancelled",
    "drop": "dropped",
    "pay": "paid",
    "sell": "sold",
    "send": "sent",
    "set": "set",
    "stop": "stopped",
    "submit": "submitted",
    "transfer": "transferred",
    "write": "wrote",
}
_ENDINGS = {"ok": "succeeded", "error": "failed", "denied": "was denied", "pending": "has no result"}
_ID_WORDS = ("id", "number", "ref", "reference")
_LONGEST_NAME = 48  # characters; a longer argument is content, and does not say which record is meant


class Record(NamedTuple):
    """The argument that says what a call is aimed at, such as order_id="#W12"."""

    argument: str
    value: str | int

    @property
    def is_id(self) -> bool:
        return _is_id(self.argument)


def record_of(tool: str, args: dict[str, Any]) -> Record | None:
    """An id of something that the tool is named after, else any id, else the first short text."""
    named = [
        Record(name, value)
        for name, value in args.items()
        if (type(value) is str and 0 < len(value) <= _LONGEST_NAME) or (type(value) is int and _is_id(name))
    ]
    in_name = set(words(tool))
    return min(named, key=lambda one: (not one.is_id, in_name.isdisjoint(words(one.argument))), default=None)


@lru_cache(maxsize=4096)
def _is_id(argument: str) -> bool:
    return any(word in _ID_WORDS for word in words(argument)[-1:])


def did(call: Call) -> str:
    """What a call did, or tried to do if it did not succeed."""
    if call.kind == "shell":
        return f"ran {show(call.args.get('command'), 100)}"
    phrase = in_words(call.tool, call.args, past=call.status == "ok")
    if phrase is None:
        return f"called {_signature(call)}"
    return phrase if call.status == "ok" else f"tried to {phrase}"


def in_words(tool: str, args: dict[str, Any], *, past: bool = True) -> str | None:
    """None unless the tool's name is a known verb with an object, and the arguments say which record is meant."""
    verb, *rest = words(tool) or [""]
    if verb not in _PAST or not rest or not re.fullmatch(r"[\w-]+", tool) or not (record := record_of(tool, args)):
        return None
    noun = [word for word in words(record.argument) if word not in _ID_WORDS]
    if not noun or noun[-1] not in rest:
        rest += ["for", *noun] if noun else []
    elif part := rest[rest.index(noun[-1]) + 1 :]:  # modify_order_items: "modified items of order #W12"
        rest = [*part, "of", *rest[: -len(part)]]
    value = record.value if record.is_id and " " not in str(record.value) else show(record.value)
    return " ".join([_PAST[verb] if past else verb, *rest, str(value)])


def _signature(call: Call) -> str:
    """get_usage(app="search")"""
    args = {"command": call.args.get("command")} if call.kind == "shell" else call.args
    shown = ", ".join(f"{name}={show(value, 60)}" for name, value in list(args.items())[:4])
    return f"{call.tool}({clip(shown, 100)})"


def arguments(expected: dict[str, Any]) -> str:
    return some([f"{name}={describe(value)}" for name, value in expected.items()])


def wanted_call(tools: ToolSet, where: dict[str, Any]) -> str:
    return f"{tools}({arguments(where)})" if where else str(tools)


def no_result(call: Call) -> str:
    return f"the log has no result for call {call.index}"


def brief(call: Call) -> str:
    """call 7, get_usage(app="search")"""
    return f"call {call.index}, {_signature(call)}"


def numbered(calls: list[Call]) -> str:
    return f"call{'s' if len(calls) > 1 else ''} {some([call.index for call in calls], 5)}"


def ending(call: Call) -> str:
    """failed: upstream timed out"""
    said = " ".join(call.result_text[:600].split("\n\n")[0].split())
    code = f" with exit code {call.exit_code}" if call.exit_code and call.status == "error" else ""
    return _ENDINGS[call.status] + code + (f": {clip(said, 140)}" if said and call.status != "ok" else "")
