"""A call as a line, and in full."""

import re
from collections.abc import Collection
from itertools import islice

from tracelens.analysis.figures import amount
from tracelens.jsondata import KeyPath
from tracelens.render.styled import STATUS, Line, plain, spaced
from tracelens.suite.compare import Matcher, describe, plainly, written
from tracelens.text import one_line, plural
from tracelens.trace.effects.edits import edits_of, is_edit
from tracelens.trace.model import Call
from tracelens.tui.draw.blocks import Block, Blocks, first_few, fold, heading, paragraph
from tracelens.tui.draw.edits import diffs, file_summary, short_path
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import in_full, inline, shown

# These say by themselves what a call is about, and are shown without their names.
_TELLING = ("command", "file_path", "path", "pattern", "query", "sql", "url", "description")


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


def call_list(calls: list[Call]) -> Block:
    return first_few(calls, lambda call: Node([(f"{call.index} ", "muted"), *call_line(call)], call), "call", 20)


def arguments_of(call: Call, wrong: Collection[KeyPath] = (), sought: re.Pattern[str] | None = None) -> Block:
    if not call.args:
        return paragraph("none" if call.args_known else "The log does not hold them.", "aside")
    args = {"command": call.args["command"]} | call.args if "command" in call.args else call.args
    whole, edits = in_full(args, wrong, sought, shell=call.kind == "shell"), edits_of(call)
    if is_edit(call) and not (wrong or sought):  # the diff says it better
        return diffs(edits), fold("As the call has them", whole)
    return (whole, Node(), diffs(edits)) if edits else whole


def result_of(call: Call, title: str = "Result", sought: re.Pattern[str] | None = None) -> Blocks:
    size = len(call.result_text)
    yield heading(title, f"{amount(size)} characters" if size >= 1000 else "")
    if call.status == "pending":
        yield paragraph("The log has no result for this call.", "aside")
        return
    if not call.result_known:
        yield paragraph(f"The log holds {'only a part' if size else 'none'} of it.", "warn")
    if size or call.result_known:
        yield in_full(call.result, sought=sought)
