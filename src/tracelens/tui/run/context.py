"""What a reviewer needs beside the transcript: the task, the reference, the agent's instructions and its tools."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from tracelens.analysis.records import ids_in, record_of
from tracelens.render.styled import joined
from tracelens.trace.model import Call, DeclaredTool, Trace
from tracelens.tui.draw.calls import argument_summary
from tracelens.tui.draw.edits import changed_files, file_nodes
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import heading, labelled, paragraph, value_nodes
from tracelens.tui.frame.jobs import checkpoint

_MOST_IDS, _MOST_TRIED = 6, 16
_LINES_OF_A_RECORD, _LINES_OF_ALL_RECORDS = 3, 8  # a record may have more lines where there are few


def context_nodes(trace: Trace, width: int) -> list[Node]:
    nodes = scenario_nodes(trace, width)
    for name, value in trace.inputs.items():
        if value and _are_calls(value):
            nodes += heading(f"The reference {name}")
            for call in value:
                line = [(call["tool"], "text"), *argument_summary(call["args"], whole=True)]
                nodes += labelled(("• ", "faint"), line, width)
        elif value:
            nodes += heading(f"The task's {name}") + value_nodes(value, width)
    nodes += file_nodes(changed_files(trace), width)
    if tools := trace.declared_tools:
        title = [(f"The {len(tools):,} tools that it was offered", "accent_strong")]
        nodes += [Node(), Node(title, children=partial(_tool_nodes, tools, width - 2), key="tools")]
    if trace.system_prompt:
        nodes += heading("The agent's instructions") + value_nodes(trace.system_prompt, width)
    return nodes[1:] or paragraph("The log holds no task, system prompt or list of tools.", width, "aside")


def scenario_nodes(trace: Trace, width: int) -> list[Node]:
    if not trace.scenario:
        return []
    return heading("The task", "hidden from the agent") + value_nodes(trace.scenario.strip(), width)


def reference_calls(trace: Trace) -> list[dict[str, Any]]:
    """The calls that the log gives as the right ones, each with its `tool` and `args`."""
    return [call for value in trace.inputs.values() if _are_calls(value) for call in value]


def _are_calls(value: Any) -> bool:
    return type(value) is list and all(
        type(one) is dict and type(one.get("tool")) is str and type(one.get("args")) is dict for one in value
    )


def _tool_nodes(tools: list[DeclaredTool], width: int) -> list[Node]:
    lines = ([(tool.name, "strong"), (f"  {tool.description.strip()[:400]}", "muted")] for tool in tools)
    return [node for line in lines for node in paragraph(line, width)]


def record_nodes(trace: Trace, texts: Iterable[str], width: int, before: int | None = None) -> list[Node]:
    """What the ids in these texts stand for, by the calls before that one. Enter on an id goes to its record's call."""

    def calls() -> Iterator[Call]:
        for call in islice(trace.calls, before):
            checkpoint()
            yield call

    ids = islice(dict.fromkeys(id for text in texts for id in ids_in(text)), _MOST_TRIED)
    nodes = []
    records = list(islice(filter(None, (record_of(calls(), id) for id in ids)), _MOST_IDS))
    most = max(_LINES_OF_ALL_RECORDS // (len(records) or 1), _LINES_OF_A_RECORD)
    for record in records:
        told = joined([[(record.name, "text")] if record.name else [], [(", ".join(record.facts), "muted")]], ": ")
        seen_in = f"(call {record.call.index}) ", "faint"
        rows = labelled(("  ", "text"), [(f"{record.id} ", "key"), seen_in, *told], width, record.call)
        rows[0].line = rows[0].line[1:]
        if rows[most:]:
            rows[most - 1].line = [*rows[most - 1].line, (" …", "faint")]
        nodes += rows[:most]
    return heading("What the ids stand for") + nodes if nodes else []
