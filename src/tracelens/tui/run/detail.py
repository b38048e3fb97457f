"""The detail of whatever is selected."""

import re

from tracelens.analysis.figures import duration
from tracelens.jsondata import encode
from tracelens.render.styled import joined, status_in_words
from tracelens.results.check import Check, Place
from tracelens.results.result import RootGroup
from tracelens.store.tags import Tag
from tracelens.trace.effects.edits import is_edit
from tracelens.trace.model import Call, Gap
from tracelens.tui.draw.blocks import Blocks, first_few, heading, paragraph
from tracelens.tui.draw.calls import arguments_of, call_list, result_of
from tracelens.tui.draw.edits import file_list
from tracelens.tui.draw.lines import muted
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import as_text, in_full
from tracelens.tui.run.checks import check_list, counts_in_words
from tracelens.tui.run.context import records, scenario
from tracelens.tui.run.flag_detail import check_detail, tag_detail, unsaved
from tracelens.tui.run.view import Batch, RunView, Said, Section, Subject


def detail(view: RunView, subject: Subject, draft: str, sought: re.Pattern[str] | None) -> Blocks:
    if isinstance(subject, Tag) and view.findings.get(place := subject.flag.place) is subject and place:
        subject = view.at(place)
    match subject:
        case Call():
            yield _call(view, subject, draft, sought)
        case Said(place, message):
            yield paragraph([(f"Message {place.message}  ", "muted"), (f"The {message.role} said", "strong")])
            yield _marks(view, place, draft), Node(), in_full(message.text, sought=sought)
        case Gap():
            yield paragraph(f"The log is incomplete: {subject.reason}.", "warn")
        case Batch(calls, retries):
            title = "attempts at one call" if retries else "calls issued together, in no order"
            yield paragraph(f"{len(calls):,} {title}", "strong"), Node(), call_list(calls)
        case Section():
            yield _section(subject)
        case Tag(flag=flag):
            why = f"This check no longer fails under {flag.suite}, or another suite is in use. The tag is kept."
            yield paragraph(flag.check, "strong"), tag_detail(subject), paragraph(why, "warn")
            yield heading("It said"), paragraph(flag.message)
        case RootGroup():
            yield check_detail(view, subject.roots[0], subject, draft)
        case Check():
            yield check_detail(view, subject, None, draft)
        case None:
            yield _overview(view)


def clipboard_text(subject: object) -> str:
    if isinstance(subject, Call):
        return as_text({"tool": subject.name, "args": subject.args, "result": subject.result})
    if isinstance(subject, RootGroup | Check):
        checks = [*subject.roots, *subject.cascades] if isinstance(subject, RootGroup) else [subject]
        return "\n".join(f"{check.id}: {check.message}" for check in checks)
    return subject.message.text if isinstance(subject, Said) else ""


def _overview(view: RunView) -> Blocks:
    trace, result = view.trace, view.result
    if view.is_checked:
        yield paragraph(f"Checked with the {result.suite.name} suite", "strong")
        yield counts_in_words(result.checks), paragraph(result.suite.description.strip(), "aside")
    if undecided := [check for check in result.checks if check.status == "undecided"]:
        yield heading("Undecided", "which never counts as a pass"), check_list(undecided, 3)
    for title, remarks in (("The log is incomplete", [gap.reason for gap in trace.gaps]), ("Notes", trace.notes)):
        if remarks:
            yield heading(title), first_few(remarks, paragraph, "remark", 10)
    yield file_list(view.files), scenario(trace)
    asked = next((message.text for message in trace.messages if message.role == "user"), "")
    for title, value in (("The user asked", asked), ("The agent answered", trace.answer), ("Labels", result.labels)):
        if value:
            yield heading(title), in_full(value)


def _section(section: Section) -> Blocks:
    yield paragraph(section.title, "strong"), counts_in_words(section.checks)
    origin = section.checks[0].origin
    if origin.description and section.checks[-1].origin is origin:
        yield paragraph(origin.description.strip(), "aside")
    open_ones = [check for check in section.checks if check.status in ("fail", "undecided")]
    yield Node(), check_list(open_ones or section.checks, 20)


def _marks(view: RunView, place: Place, draft: str) -> Blocks:
    """The reviewer's finding on a call or a message, and the flags that point at it."""
    if place in view.findings:
        yield heading("Your finding"), tag_detail(view.findings[place])
    yield (heading("Flagged"), check_list(flags, 3)) if (flags := view.flags_at(place)) else unsaved(draft)


def _call(view: RunView, call: Call, draft: str, sought: re.Pattern[str] | None) -> Blocks:
    step = view.result.owners.get(call.index, "")
    parent = "" if call.parent is None else f"made by call {call.parent}"
    facts = muted(f"turn {call.turn}", duration(call.duration), step and f"step {step}", parent)
    yield paragraph([(f"Call {call.index}  ", "muted"), (call.name, "strong")])
    yield paragraph(joined([[status_in_words(call.status)], facts]))
    yield _marks(view, Place(call=call.index), draft)
    blaming = (check for check in view.flagged.get(call.index, []) if check.calls == [call.index])
    yield heading("Arguments"), arguments_of(call, [one.path for check in blaming for one in check.differences], sought)
    if call.kind == "tool" and not is_edit(call):
        yield records(view.trace, [encode(call.args)], before=call.index)
    yield result_of(call, sought=sought)
