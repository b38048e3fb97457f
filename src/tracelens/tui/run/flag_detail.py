"""The detail of a check: what went wrong, what follows from it, and the rule behind it."""

from functools import partial
from itertools import takewhile
from pathlib import Path
from textwrap import dedent
from typing import Any

from tracelens.errors import TracelensError
from tracelens.jsondata import sorted_json
from tracelens.render.styled import spaced, status_in_words
from tracelens.results.check import Check
from tracelens.results.result import RootGroup
from tracelens.store.tags import Tag
from tracelens.suite.compare import field_differences, plainly, written
from tracelens.suite.document import Document
from tracelens.suite.loading import BUNDLED
from tracelens.text import plural
from tracelens.trace.model import Trace
from tracelens.tui.draw.blocks import Block, Blocks, fold, heading, labelled, paragraph, rows_of
from tracelens.tui.draw.calls import arguments_of, call_list, result_of
from tracelens.tui.draw.lines import counted, series
from tracelens.tui.draw.symbols import TAG, flag_symbol, tag_badge
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.draw.values import in_full, inline
from tracelens.tui.frame.tagging import Tally
from tracelens.tui.run.checks import check_list
from tracelens.tui.run.context import records, reference_calls, scenario
from tracelens.tui.run.mismatch import expected_against_actual, what_the_user_said
from tracelens.tui.run.view import FLAGGED, RunView, is_echo

_MEANINGS = {
    "presence": "The suite requires this call.",
    "arguments": "The call must carry the arguments that the suite expects.",
    "execution": "An attempt at this call must succeed.",
    "order": "The call must wait for the steps that it builds on.",
    "count": "The call must succeed as often as the suite says, and no more.",
    "scope": "Every call to this step's tool must belong to a step.",
}
_SUITE_LINES, _BRIEF_LINES = 40, 7


def tag_detail(tag: Tag) -> Blocks:
    yield paragraph([tag_badge(tag.label), (f" by {tag.reviewer}, {tag.at[:16].replace('T', ' ')} UTC", "faint")])
    if tag.comment:
        yield labelled(("✎ ", "muted"), [(tag.comment, "text")])


def tally_detail(own: Tally) -> Blocks:
    if own.stale and own.example:
        said = "Stale: the evidence has changed since this tag. Tag it again to confirm. It then said: "
        yield tag_detail(own.example), paragraph([(said, "warn"), (own.example.flag.message, "muted")])
    elif own.unanimous:
        yield tag_detail(own.unanimous)
    elif own.labels:
        counts = (spaced(TAG[label], f"{count:,} {label}") for label, count in own.labels.items())
        yield paragraph(series(*counts, counted(own.flags - own.labels.total(), "untagged", "muted")))


def unsaved(draft: str) -> Block:
    return labelled(("✎ ", "warn"), [(draft, "text"), (" (not saved until you tag)", "warn")]) if draft else ()


def check_detail(view: RunView, check: Check, group: RootGroup | None, draft: str) -> Blocks:
    copies = group.roots if group and len(group.roots) > 1 else []
    standing = status_in_words(check.status)
    if check.status == "fail":
        standing = spaced(flag_symbol(check), "likely root" if check.is_root else "cascade")
    critical = "critical" * check.origin.critical, "warn"
    yield paragraph(group.label if group else check.id, "strong")
    yield paragraph(series(standing, counted(len(copies), "copies", "muted"), (check.layer, "muted"), critical))
    if check.status in FLAGGED:
        yield tally_detail(own := view.tally(group or check)), unsaved(draft)
        if not own.example and (covering := view.inherited(check)):
            yield paragraph([*covering.badge(), (", as its root is", "faint")])
    yield Node(), paragraph([(f"{check.id}: " if copies else "", "muted"), (check.message, "text")])
    if about := check.origin.description.strip() or (None if check.is_flag else _MEANINGS.get(check.kind)):
        yield paragraph([("The rule: ", "faint"), (about, "aside")])
    if (moved := view.moved_to(check)) and check.place:
        yield paragraph(f"You moved it from {check.place} to {moved}.", "accent")
    yield expected_against_actual(view, check), what_the_user_said(view, check), _call_in_brief(view.trace, check)
    for ruling in check.rulings:
        yield heading("The judge", ruling.answer.by), paragraph(ruling.question.criterion, "aside")
        yield paragraph([(f"{ruling.answer.verdict or 'no verdict'}: ", "strong"), (ruling.answer.reason, "text")])
    relatives, evidence = _relatives(view, check, group), _evidence(view, check)
    if check.is_root and view.trace.scenario:
        yield scenario(view.trace), evidence, relatives
    else:
        yield relatives, evidence
    # A stored result keeps only its suite's name and path, and a path that comes from data is not opened.
    if any(entry.id == check.origin.id for entry in view.result.suite.entries()):
        file, line = Path(check.origin.file or view.result.suite.path), check.origin.line
        yield Node(), fold(f"In the suite, at line {line}", _entry_lines(file, line))


def _call_in_brief(trace: Trace, check: Check) -> Blocks:
    """The call that is missing, or a stray whose scenario will stand before it. Then what the flag's ids stand for."""
    arguments = None
    if check.kind == "presence" and check.expected:
        arguments = _missing_arguments(trace, check)
        yield heading("The missing call", check.expected["call"])
    elif check.kind == "scope" and check.calls and trace.scenario:
        arguments = (stray := trace.calls[check.calls[0]]).args
        yield heading("The call", stray.tool)
    if arguments:
        yield partial(_in_brief, arguments)
    if check.is_flag:
        differing = [(written(found.expected), found.actual) for found in check.differences[:5]]
        yield records(trace, [check.message, sorted_json(differing), sorted_json(arguments)])


def _in_brief(arguments: dict[str, Any], width: int) -> Block:
    """Long arguments start folded, so that what follows them is on the screen too."""
    if len(Tree(whole := rows_of(in_full(arguments), width)).rows) <= _BRIEF_LINES:
        return whole
    start = rows_of(paragraph(inline(arguments, (_BRIEF_LINES - 2) * width)), width)
    return start[: _BRIEF_LINES - 1], fold("All its arguments", in_full(arguments))


def _missing_arguments(trace: Trace, check: Check) -> Any:
    """What the step asks for. Where the task's reference has the call, that may say more than the step checks."""
    wanted = check.expected["where"] | check.expected["args"]
    given = (one["args"] for one in reference_calls(trace) if one["tool"] == check.expected["call"])
    alike = [args for args in given if not field_differences(wanted, args)]
    return alike[0] if len(alike) == 1 else plainly(wanted)


def _relatives(view: RunView, check: Check, group: RootGroup | None) -> Blocks:
    if check.is_root:
        if group and group.roots[1:]:
            yield heading("The same in"), check_list(group.roots[1:], 3)
        cascades = view.group_of[check.id].cascades
        if cascades := cascades if group else [one for one in cascades if check.id in one.roots]:
            yield heading(f"Likely explains {plural(len(cascades), 'more failure')}")
            yield check_list(sorted(cascades, key=is_echo))
    elif check.status == "fail":
        yield heading("Follows from"), check_list(view.roots_of(check))
        if check.because:
            yield paragraph(f"because {check.because}")


def _evidence(view: RunView, check: Check) -> Blocks:
    wrong = [found.path for found in check.differences if found.path]
    if isinstance(rows := view.result.evidence.state.get(check.id), list):
        yield heading("Rows in the database", f"{len(rows):,}"), in_full(rows, wrong)
    elif check.calls:
        call, *others = (view.trace.calls[index] for index in check.calls)
        yield heading(f"Call {call.index}", call.name, call), arguments_of(call, () if others else wrong)
        if call.status != "ok":
            yield result_of(call, "Its result")
        if others:
            yield heading("Other calls"), call_list(others)
    if check.kind in ("arguments", "state") and check.expected:
        yield Node(), fold("All that was expected", in_full(written(check.expected)))
    elif check.kind == "rule" and check.expected and check.expected.get("values"):
        yield Node(), fold("The rule's values", in_full(written(check.expected["values"])))


def _entry_lines(file: Path, line: int) -> Blocks:
    try:
        first, *rest = Document(file).text.replace("\r\n", "\n").split("\n")[line - 1 :][:_SUITE_LINES]
    except (TracelensError, ValueError):
        yield paragraph("The file has changed or gone.", "aside")
        return
    inner = " " * (len(first) - len(first.lstrip()) + 1)
    entry = dedent("\n".join([first, *takewhile(lambda one: one.startswith(inner), rest)]))
    shown = next((file.relative_to(base) for base in (BUNDLED, Path.cwd()) if file.is_relative_to(base)), file)
    yield paragraph(shown.as_posix(), "faint"), paragraph(entry, "muted")
