"""The detail of whatever is selected."""

import re
from functools import partial
from itertools import takewhile
from pathlib import Path
from textwrap import dedent

from tracelens.render.styled import Line, joined
from tracelens.results.result import Check, RootGroup
from tracelens.store.tags import Tag
from tracelens.suite.compare import written
from tracelens.suite.loading import BUNDLED
from tracelens.suite.model import Suite
from tracelens.text import plural
from tracelens.trace.model import Call, Gap, Message, Trace
from tracelens.tui.draw.calls import argument_nodes, call_facts, call_line, result_nodes
from tracelens.tui.draw.symbols import STATUS, STATUS_WORDS, TAG, spaced
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import as_text, folded, heading, labelled, paragraph, value_nodes
from tracelens.tui.frame.tagging import Tally
from tracelens.tui.run.checks import check_line, counts_line
from tracelens.tui.run.mismatch import mismatch_nodes
from tracelens.tui.run.view import FLAGGED, Batch, RunView, Section, Subject, is_echo

_MEANINGS = {
    "presence": "The suite requires this call.",
    "arguments": "The call must carry the arguments that the suite expects.",
    "execution": "An attempt at this call must succeed.",
    "order": "The call must wait for the steps that it builds on.",
    "count": "The call must succeed as often as the suite says, and no more.",
    "scope": "Every call to this step's tool must belong to a step.",
}
_SUITE_LINES = 14


def detail(
    trace: Trace, view: RunView | None, subject: Subject | Gap, draft: str, sought: re.Pattern[str] | None, width: int
) -> list[Node]:
    if isinstance(subject, Call):
        return _call(view, subject, sought, width)
    if isinstance(subject, Message):
        return [
            Node([(f"The {subject.role} said", "strong")]),
            Node(),
            *value_nodes(subject.text, width, sought=sought),
        ]
    if isinstance(subject, Gap):
        return paragraph(f"The log is incomplete: {subject.reason}.", width, "warn")
    if isinstance(subject, Batch):
        title = "attempts at one call" if subject.retries else "calls issued together, in no order"
        return [*paragraph(f"{len(subject.calls):,} {title}", width, "strong"), Node(), *_calls(subject.calls)]
    if isinstance(subject, Section):
        return _section(subject, width)
    if isinstance(subject, Tag):
        said = f"This check no longer fails under {subject.flag.suite}, or another suite is in use. The tag is kept."
        nodes = paragraph(subject.flag.check, width, "strong") + _tag(subject, width) + paragraph(said, width, "warn")
        return nodes + heading("It said") + paragraph(subject.flag.message, width)
    if view and isinstance(subject, RootGroup):
        return _check(view, subject.roots[0], subject, draft, width)
    if view and isinstance(subject, Check):
        return _check(view, subject, None, draft, width)
    return _overview(trace, view, width)


def clipboard_text(subject: object) -> str:
    if isinstance(subject, Call):
        return as_text({"tool": subject.name, "args": subject.args, "result": subject.result})
    if isinstance(subject, RootGroup | Check):
        checks = [*subject.roots, *subject.cascades] if isinstance(subject, RootGroup) else [subject]
        return "\n".join(f"{check.id}: {check.message}" for check in checks)
    return subject.text if isinstance(subject, Message) else ""


def _calls(calls: list[Call]) -> list[Node]:
    return folded(lambda call: [Node([(f"{call.index} ", "muted"), *call_line(call)], call)], calls, "call", 20)


def _checks(checks: list[Check], width: int, shown: int = 8) -> list[Node]:
    def rows(check: Check) -> list[Node]:
        symbol, *rest = check_line(check, in_tree=True, terse=is_echo(check))
        return labelled(symbol, rest, width, check)

    return folded(rows, checks, "check", shown)


def _overview(trace: Trace, view: RunView | None, width: int) -> list[Node]:
    nodes = []
    if view:
        nodes += paragraph(f"Checked with the {view.evaluation.suite.name} suite", width, "strong")
        nodes += paragraph(counts_line(view.evaluation.checks, words=True), width)
        nodes += paragraph(view.evaluation.suite.description.strip(), width, "aside")
        if undecided := [check for check in view.evaluation.checks if check.status == "undecided"]:
            nodes += heading("Undecided", "which never counts as a pass") + _checks(undecided, width, 3)
    for title, remarks in (("The log is incomplete", [gap.reason for gap in trace.gaps]), ("Notes", trace.notes)):
        if remarks:
            nodes += heading(title) + folded(partial(paragraph, width=width), remarks, "remark", 10)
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
    return [*nodes, Node(), *_checks(open_ones or section.checks, width, 20)]


def _call(view: RunView | None, call: Call, sought: re.Pattern[str] | None, width: int) -> list[Node]:
    blamed = view.flagged.get(call.index, []) if view else []
    wrong = [found.path for check in blamed if check.calls == [call.index] for found in check.differences]
    nodes = paragraph([(f"Call {call.index}  ", "muted"), (call.name, "strong")], width)
    nodes += paragraph(call_facts(call, view.evaluation.owners.get(call.index, "") if view else ""), width)
    if blamed:
        nodes += heading("Flagged") + _checks(blamed, width, 3)
    nodes += heading("Arguments") + argument_nodes(call, width, wrong, sought)
    return nodes + result_nodes(call, width, sought)


def _tag(tag: Tag, width: int) -> list[Node]:
    by = f" by {tag.reviewer}, {tag.at[:16].replace('T', ' ')} UTC"
    nodes = paragraph([spaced(TAG[str(tag.label)], str(tag.label)), (by, "faint")], width)
    return nodes + (labelled(("✎ ", "muted"), [(tag.comment, "text")], width) if tag.comment else [])


def tag_nodes(own: Tally, draft: str, width: int) -> list[Node]:
    nodes = []
    if own.stale and own.example:
        said = "Stale: the evidence has changed since this tag. Tag it again to confirm. It then said: "
        nodes += _tag(own.example, width) + paragraph([(said, "warn"), (own.example.flag.message, "muted")], width)
    elif own.example and own.done and len(own.labels) == 1:
        nodes += _tag(own.example, width)
    elif own.labels:
        counts = [[spaced(TAG[label], f"{count:,} {label}")] for label, count in own.labels.items()]
        untagged = own.flags - own.labels.total()
        nodes += paragraph(joined([*counts, [(f"{untagged:,} untagged", "muted")] if untagged else []]), width)
    if draft:
        nodes += labelled(("✎ ", "warn"), [(draft, "text"), (" (not saved until you tag)", "warn")], width)
    return nodes


def _standing(check: Check, group: RootGroup | None) -> Line:
    if check.status != "fail":
        role = spaced(STATUS[check.status], STATUS_WORDS[check.status])
    else:
        role = ("◆ likely root" if check.is_root else "↳ cascade"), "bad"
    copies = f"{len(group.roots):,} copies" if group and len(group.roots) > 1 else ""
    critical = "critical" if check.origin.critical else ""
    return joined(
        [(text, of)] if text else []
        for text, of in (role, (copies, "muted"), (check.layer, "muted"), (critical, "warn"))
    )


def _check(view: RunView, check: Check, group: RootGroup | None, draft: str, width: int) -> list[Node]:
    nodes = paragraph(group.label if group else check.id, width, "strong") + paragraph(_standing(check, group), width)
    if check.status in FLAGGED:
        own = view.tally(group or check)
        nodes += tag_nodes(own, draft, width)
        if not own.example and check.roots and not check.is_root and (covering := view.inherited(check)).done:
            nodes += paragraph([*covering.badge(), (", as its root is", "faint")], width)
    several = group is not None and len(group.roots) > 1
    message = [(f"{check.id}: " if several else "", "muted"), (check.message, "text")]
    nodes += [Node(), *paragraph(message, width)]
    if about := check.origin.description.strip() or _MEANINGS.get(check.kind):
        nodes += [Node(), *paragraph(about, width, "aside")]
    nodes += mismatch_nodes(view, check, width)
    for ruling in check.rulings:
        nodes += heading("The judge", ruling.answer.by) + paragraph(ruling.question.criterion, width, "aside")
        nodes += paragraph(
            [(f"{ruling.answer.verdict or 'no verdict'}: ", "strong"), (ruling.answer.reason, "text")], width
        )
    relatives, evidence = _relatives(view, check, group, width), _evidence(view, check, width)
    nodes += evidence + relatives if check.kind == "presence" and check.is_root else relatives + evidence
    return nodes + _suite(view.evaluation.suite, check, width)


def _relatives(view: RunView, check: Check, group: RootGroup | None, width: int) -> list[Node]:
    if check.status != "fail":
        return []
    if not check.is_root:
        return heading("Follows from") + _checks(
            [view.failed[root] for root in check.roots if root in view.failed], width
        )
    nodes = []
    if group and len(group.roots) > 1:
        nodes += heading("The same in") + _checks(group.roots[1:], width, 3)
    cascades = group.cascades if group else [one for one in view.group_of[check.id].cascades if check.id in one.roots]
    if cascades:
        nodes += heading(f"Likely explains {plural(len(cascades), 'more failure')}") + _checks(cascades, width)
    return nodes


def _evidence(view: RunView, check: Check, width: int) -> list[Node]:
    nodes, calls = [], [view.trace.calls[index] for index in check.calls]
    wrong = [found.path for found in check.differences if found.path]
    if isinstance(rows := view.evaluation.evidence.state.get(check.id), list):
        nodes += heading("Rows in the database", f"{len(rows):,}") + value_nodes(rows, width, wrong=wrong)
    elif calls:
        nodes += heading(f"Call {calls[0].index}", calls[0].name)
        nodes[-1].subject = calls[0]
        nodes += argument_nodes(calls[0], width, wrong if len(calls) == 1 else ())
        if calls[0].status != "ok":
            nodes += result_nodes(calls[0], width, title="Its result")
        if calls[1:]:
            nodes += heading("Other calls") + _calls(calls[1:])
    if check.kind == "presence" and check.expected:
        wanted = written(check.expected["where"] | check.expected["args"])
        nodes += heading("The missing call", check.expected["call"]) + (value_nodes(wanted, width) if wanted else [])
    elif check.kind in ("arguments", "state") and check.expected:
        expected = partial(value_nodes, written(check.expected), width - 2)
        nodes += [Node(), Node([("All that was expected", "accent_strong")], children=expected, key="expected")]
    elif check.kind == "rule" and check.expected and check.expected.get("values"):
        nodes += heading("Values") + value_nodes(written(check.expected["values"]), width)
    return nodes


def suite_place(suite: Suite) -> str:
    path = suite.path
    if path.is_relative_to(BUNDLED):
        return path.relative_to(BUNDLED).as_posix()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _suite(suite: Suite, check: Check, width: int) -> list[Node]:
    if check.kind in ("allowlist", "redundancy"):
        return []
    nodes = heading("In the suite") + paragraph(f"{suite_place(suite)}:{check.origin.line}", width, "muted")
    # A stored evaluation keeps only its suite's name and path, and a path that comes from data is not opened.
    if not suite.entries():
        return nodes
    try:
        first, *rest = suite.path.read_text("utf-8-sig").split("\n")[check.origin.line - 1 :][:_SUITE_LINES]
    except (OSError, ValueError):
        return nodes
    inner = " " * (len(first) - len(first.lstrip()) + 1)
    entry = dedent("\n".join([first, *takewhile(lambda line: line.startswith(inner), rest)]))
    return nodes + paragraph(entry, width, "faint")
