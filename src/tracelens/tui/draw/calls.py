"""A call as a line, and in full."""

import re
from collections.abc import Collection
from functools import partial
from itertools import islice

from tracelens.render.styled import Line, joined, plain
from tracelens.suite.compare import Matcher, Path, describe, plainly, written
from tracelens.text import one_line, plural
from tracelens.trace.effects.edits import edits_of, is_edit
from tracelens.trace.model import Call
from tracelens.tui.draw.edits import edit_nodes, file_summary, short_path
from tracelens.tui.draw.symbols import STATUS, amount, duration, spaced
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import fold, heading, inline, paragraph, shown, value_nodes

# These say by themselves what a call is about, and are shown without their names.
_TELLING = ("command", "file_path", "path", "pattern", "query", "sql", "url", "description")
_STATUS_WORDS = {"ok": "succeeded", "error": "failed", "denied": "denied", "pending": "no result"}


def argument_summary(args: dict[str, object], *, shell: bool = False, terse: bool = False, whole: bool = False) -> Line:
    """Short values first, since the line is cut where the pane ends. `whole` spells out lists and objects too."""
    telling = [name for name in _TELLING if isinstance(args.get(name), str)]
    line: Line = [(f" {_brief(args[name], name, whole)}", "muted") for name in telling[: 1 if shell else 2]]
    if not (shell and line):
        others = [(name, _brief(value, name, whole)) for name, value in islice(args.items(), 12) if name not in telling]
        for name, text in sorted(others, key=lambda other: len(other[1]) > 24):
            line += [(" " if terse and not line else f" {name}=", "faint"), (text, "muted")]
    return line


def _brief(value: object, name: str, whole: bool) -> str:
    if isinstance(value := shown(name, value), str):
        return one_line(short_path(value) if name.endswith("path") else value, 400 if whole else 160) or '""'
    if isinstance(value, Matcher):
        if not isinstance(plainly(value), list):
            return describe(value)
        value = plainly(value)
    text = plain(inline(written(value) if whole else value, 400 if whole else 41))
    if isinstance(value, list | dict) and not whole and (len(value) > 4 or len(text) > 40):
        return f"[{plural(len(value), 'item')}]" if isinstance(value, list) else f"{{{plural(len(value), 'field')}}}"
    return text


def call_line(call: Call, role: str = "text", *, terse: bool = False, whole: bool = False) -> Line:
    """Where room is short, `terse` leaves out the name of the first argument."""
    name = (call.tool, "muted" if call.is_housekeeping and role == "text" else role)
    if is_edit(call):
        known = file_summary(edits_of(call))
    else:
        known = argument_summary(call.args, shell=call.kind == "shell", terse=terse, whole=whole)
    return [spaced(STATUS[call.status]), name, *(known if call.args_known else [(" arguments not logged", "aside")])]


def call_facts(call: Call, step: str = "") -> Line:
    return joined(
        [(text, role)] if text else []
        for text, role in (
            spaced(STATUS[call.status], _STATUS_WORDS[call.status]),
            (f"turn {call.turn}", "muted"),
            (duration(call.duration), "muted"),
            (step and f"step {step}", "muted"),
            ("" if call.parent is None else f"made by call {call.parent}", "muted"),
        )
    )


def argument_nodes(
    call: Call, width: int, wrong: Collection[Path] = (), sought: re.Pattern[str] | None = None
) -> list[Node]:
    if not call.args:
        return paragraph("none" if call.args_known else "The log does not hold them.", width, "aside")
    args = {"command": call.args["command"]} | call.args if "command" in call.args else call.args
    nodes = partial(value_nodes, args, wrong=wrong, sought=sought, shell=call.kind == "shell")
    if is_edit(call) and not (wrong or sought):  # the diff says it better
        return [*edit_nodes(edits_of(call), width)[1:], fold("As the call has them", nodes, width)]
    return nodes(width) + edit_nodes(edits_of(call), width)


def result_nodes(call: Call, width: int, sought: re.Pattern[str] | None = None, title: str = "Result") -> list[Node]:
    size = len(call.result_text)
    nodes = heading(title, f"{amount(size)} characters" if size >= 1000 else "")
    if call.status == "pending":
        return nodes + paragraph("The log has no result for this call.", width, "aside")
    if not call.result_known:
        nodes += paragraph(f"The log holds {'only a part' if size else 'none'} of it.", width, "warn")
    return nodes + (value_nodes(call.result, width, sought=sought) if size or call.result_known else [])
