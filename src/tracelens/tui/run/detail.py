"""The detail of whatever is selected."""

import re
from functools import partial

from tracelens.jsondata import encode
from tracelens.results.check import Check, Place
from tracelens.results.result import RootGroup
from tracelens.store.tags import Tag
from tracelens.trace.effects.edits import is_edit
from tracelens.trace.model import Call, Gap, Trace
from tracelens.tui.draw.calls import argument_nodes, call_facts, result_nodes
from tracelens.tui.draw.edits import changed_files, file_nodes
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import as_text, folded, heading, paragraph, value_nodes
from tracelens.tui.run.checks import counts_line
from tracelens.tui.run.context import record_nodes, scenario_nodes
from tracelens.tui.run.flag_detail import call_rows, check_nodes, check_rows, draft_lines, tag_lines
from tracelens.tui.run.view import Batch, RunView, Said, Section, Subject


def detail(
    trace: Trace, view: RunView | None, subject: Subject | Gap, draft: str, sought: re.Pattern[str] | None, width: int
) -> list[Node]:
    if view and isinstance(subject, Tag) and view.findings.get(place := subject.flag.place) is subject and place:
        subject = Said(place, trace.messages[place.message or 0]) if place.call is None else trace.calls[place.call]
    if isinstance(subject, Call):
        return _call(trace, view, subject, draft, sought, width)
    if isinstance(subject, Said):
        said = [(f"Message {subject.place.message}  ", "muted"), (f"The {subject.message.role} said", "strong")]
        nodes = paragraph(said, width) + _marks(view, subject.place, draft, width)
        return [*nodes, Node(), *value_nodes(subject.message.text, width, sought=sought)]
    if isinstance(subject, Gap):
        return paragraph(f"The log is incomplete: {subject.reason}.", width, "warn")
    if isinstance(subject, Batch):
        title = "attempts at one call" if subject.retries else "calls issued together, in no order"
        return [*paragraph(f"{len(subject.calls):,} {title}", width, "strong"), Node(), *call_rows(subject.calls)]
    if isinstance(subject, Section):
        return _section(subject, width)
    if isinstance(subject, Tag):
        why = f"This check no longer fails under {subject.flag.suite}, or another suite is in use. The tag is kept."
        nodes = (
            paragraph(subject.flag.check, width, "strong") + tag_lines(subject, width) + paragraph(why, width, "warn")
        )
        return nodes + heading("It said") + paragraph(subject.flag.message, width)
    if view and isinstance(subject, RootGroup):
        return check_nodes(view, subject.roots[0], subject, draft, width)
    if view and isinstance(subject, Check):
        return check_nodes(view, subject, None, draft, width)
    return _overview(trace, view, width)


def clipboard_text(subject: object) -> str:
    if isinstance(subject, Call):
        return as_text({"tool": subject.name, "args": subject.args, "result": subject.result})
    if isinstance(subject, RootGroup | Check):
        checks = [*subject.roots, *subject.cascades] if isinstance(subject, RootGroup) else [subject]
        return "\n".join(f"{check.id}: {check.message}" for check in checks)
    return subject.message.text if isinstance(subject, Said) else ""


def _overview(trace: Trace, view: RunView | None, width: int) -> list[Node]:
    nodes = []
    if view:
        nodes += paragraph(f"Checked with the {view.evaluation.suite.name} suite", width, "strong")
        nodes += paragraph(counts_line(view.evaluation.checks, words=True), width)
        nodes += paragraph(view.evaluation.suite.description.strip(), width, "aside")
        if undecided := [check for check in view.evaluation.checks if check.status == "undecided"]:
            nodes += heading("Undecided", "which never counts as a pass") + check_rows(undecided, width, 3)
    for title, remarks in (("The log is incomplete", [gap.reason for gap in trace.gaps]), ("Notes", trace.notes)):
        if remarks:
            nodes += heading(title) + folded(partial(paragraph, width=width), remarks, "remark", 10)
    nodes += file_nodes(changed_files(trace), width) + scenario_nodes(trace, width)
    asked = next((message.text for message in trace.messages if message.role == "user"), "")
    labels = view.evaluation.labels if view else trace.labels
    for title, value in (("The user asked", asked), ("The agent answered", trace.answer), ("Labels", labels)):
        if value:
            nodes += heading(title) + value_nodes(value, width)
    return nodes


def _section(section: Section, width: int) -> list[Node]:
    nodes = paragraph(section.title, width, "strong") + paragraph(counts_line(section.checks, words=True), width)
    origin = section.checks[0].origin
    if origin.description and section.checks[-1].origin is origin:
        nodes += paragraph(origin.description.strip(), width, "aside")
    open_ones = [check for check in section.checks if check.status in ("fail", "undecided")]
    return [*nodes, Node(), *check_rows(open_ones or section.checks, width, 20)]


def _marks(view: RunView | None, place: Place, draft: str, width: int) -> list[Node]:
    """The reviewer's finding on a call or a message, and the flags that point at it."""
    if not view:
        return []
    nodes = heading("Your finding") + tag_lines(view.findings[place], width) if place in view.findings else []
    if flags := view.flags_at(place):
        return nodes + heading("Flagged") + check_rows(flags, width, 3)
    return nodes + draft_lines(draft, width)


def _call(
    trace: Trace, view: RunView | None, call: Call, draft: str, sought: re.Pattern[str] | None, width: int
) -> list[Node]:
    blamed = view.flagged.get(call.index, []) if view else []
    wrong = [found.path for check in blamed if check.calls == [call.index] for found in check.differences]
    nodes = paragraph([(f"Call {call.index}  ", "muted"), (call.name, "strong")], width)
    nodes += paragraph(call_facts(call, view.evaluation.owners.get(call.index, "") if view else ""), width)
    nodes += _marks(view, Place(call=call.index), draft, width)
    nodes += heading("Arguments") + argument_nodes(call, width, wrong, sought)
    if call.kind == "tool" and not is_edit(call):
        nodes += record_nodes(trace, [encode(call.args)], width, before=call.index)
    return nodes + result_nodes(call, width, sought)
