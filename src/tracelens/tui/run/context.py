"""What a reviewer needs beside the transcript: the task, the reference, the agent's instructions and its tools."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from tracelens.analysis.records import Record, ids_in, record_of
from tracelens.trace.model import Call, Trace
from tracelens.tui.draw.blocks import Block, Blocks, fold, heading, labelled, paragraph, rows_of
from tracelens.tui.draw.calls import argument_summary
from tracelens.tui.draw.edits import file_list
from tracelens.tui.draw.lines import series
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import in_full
from tracelens.tui.frame.jobs import checkpoint
from tracelens.tui.run.view import RunView

_NO_CONTEXT = "The log holds no task, system prompt or list of tools."
_MOST_IDS, _MOST_TRIED = 6, 16
_LINES_OF_A_RECORD, _LINES_OF_ALL_RECORDS = 3, 8  # a record may have more lines where there are few


def context(view: RunView, width: int) -> Block:
    return rows_of(_context(view), width) or paragraph(_NO_CONTEXT, "aside")


def _context(view: RunView) -> Blocks:
    yield scenario(trace := view.trace)
    for name, value in trace.inputs.items():
        if value and _are_calls(value):
            yield heading(f"The reference {name}")
            for call in value:
                yield labelled(("• ", "faint"), [(call["tool"], "text"), *argument_summary(call["args"], whole=True)])
        elif value:
            yield heading(f"The task's {name}"), in_full(value)
    yield file_list(view.files)
    if tools := trace.declared_tools:
        lines = ([(tool.name, "strong"), (f"  {tool.description.strip()[:400]}", "muted")] for tool in tools)
        yield Node(), fold(f"The {len(tools):,} tools that it was offered", map(paragraph, lines), "accent_strong")
    if trace.system_prompt:
        yield heading("The agent's instructions"), in_full(trace.system_prompt)


def scenario(trace: Trace) -> Block:
    return (heading("The task", "hidden from the agent"), in_full(trace.scenario.strip())) if trace.scenario else ()


def reference_calls(trace: Trace) -> list[dict[str, Any]]:
    """The calls that the log gives as the right ones, each with its `tool` and `args`."""
    return [call for value in trace.inputs.values() if _are_calls(value) for call in value]


def _are_calls(value: Any) -> bool:
    return type(value) is list and all(
        type(one) is dict and type(one.get("tool")) is str and type(one.get("args")) is dict for one in value
    )


def records(trace: Trace, texts: Iterable[str], before: int | None = None) -> Blocks:
    """What the ids in these texts stand for, by the calls before that one. Enter on an id goes to its record's call."""

    def calls() -> Iterator[Call]:
        for call in islice(trace.calls, before):
            checkpoint()
            yield call

    ids = islice(dict.fromkeys(id for text in texts for id in ids_in(text)), _MOST_TRIED)
    if found := list(islice(filter(None, (record_of(calls(), id) for id in ids)), _MOST_IDS)):
        most = max(_LINES_OF_ALL_RECORDS // len(found), _LINES_OF_A_RECORD)
        yield heading("What the ids stand for"), [partial(_record, record, most) for record in found]


def _record(record: Record, most_lines: int, width: int) -> Block:
    told = series((record.name, "text"), (", ".join(record.facts), "muted"), separator=": ")
    line = [(f"{record.id} ", "key"), (f"(call {record.call.index}) ", "faint"), *told]
    rows = rows_of(labelled(("  ", "text"), line, record.call), width)
    rows[0].line = rows[0].line[1:]
    if rows[most_lines:]:
        rows[most_lines - 1].line = [*rows[most_lines - 1].line, (" …", "faint")]
    return rows[:most_lines]
