"""The detail of a check: what went wrong, what follows from it, and the rule behind it."""

from functools import partial
from itertools import takewhile
from pathlib import Path
from textwrap import dedent
from typing import Any

from tracelens.render.styled import Line, joined
from tracelens.results.check import Check
from tracelens.results.result import RootGroup
from tracelens.store.tags import Tag
from tracelens.suite.compare import field_differences, plainly, written
from tracelens.suite.loading import BUNDLED
from tracelens.suite.model import Suite
from tracelens.text import plural
from tracelens.trace.model import Call, Trace
from tracelens.tui.draw.calls import argument_nodes, call_line, result_nodes
from tracelens.tui.draw.symbols import STATUS, STATUS_WORDS, TAG, spaced
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.draw.values import as_json, fold, folded, heading, inline, labelled, paragraph, value_nodes
from tracelens.tui.frame.tagging import Tally
from tracelens.tui.run.checks import check_line
from tracelens.tui.run.context import record_nodes, reference_calls, scenario_nodes
from tracelens.tui.run.mismatch import mention_nodes, mismatch_nodes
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


def call_rows(calls: list[Call]) -> list[Node]:
    return folded(lambda call: [Node([(f"{call.index} ", "muted"), *call_line(call)], call)], calls, "call", 20)


def check_rows(checks: list[Check], width: int, shown: int = 8) -> list[Node]:
    def rows(check: Check) -> list[Node]:
        symbol, *rest = check_line(check, in_tree=True, terse=is_echo(check))
        return labelled(symbol, rest, width, check)

    return folded(rows, checks, "check", shown)


def tag_lines(tag: Tag, width: int) -> list[Node]:
    by = f" by {tag.reviewer}, {tag.at[:16].replace('T', ' ')} UTC"
    nodes = paragraph([spaced(TAG[str(tag.label)], str(tag.label)), (by, "faint")], width)
    return nodes + (labelled(("✎ ", "muted"), [(tag.comment, "text")], width) if tag.comment else [])


def tag_nodes(own: Tally, draft: str, width: int) -> list[Node]:
    nodes = []
    if own.stale and own.example:
        said = "Stale: the evidence has changed since this tag. Tag it again to confirm. It then said: "
        nodes += tag_lines(own.example, width) + paragraph([(said, "warn"), (own.example.flag.message, "muted")], width)
    elif own.example and own.done and len(own.labels) == 1:
        nodes += tag_lines(own.example, width)
    elif own.labels:
        counts = [[spaced(TAG[label], f"{count:,} {label}")] for label, count in own.labels.items()]
        untagged = own.flags - own.labels.total()
        nodes += paragraph(joined([*counts, [(f"{untagged:,} untagged", "muted")] if untagged else []]), width)
    return nodes + draft_lines(draft, width)


def draft_lines(draft: str, width: int) -> list[Node]:
    return labelled(("✎ ", "warn"), [(draft, "text"), (" (not saved until you tag)", "warn")], width) if draft else []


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


def check_nodes(view: RunView, check: Check, group: RootGroup | None, draft: str, width: int) -> list[Node]:
    nodes = paragraph(group.label if group else check.id, width, "strong") + paragraph(_standing(check, group), width)
    if check.status in FLAGGED:
        own = view.tally(group or check)
        nodes += tag_nodes(own, draft, width)
        if not own.example and check.roots and not check.is_root and (covering := view.inherited(check)).done:
            nodes += paragraph([*covering.badge(), (", as its root is", "faint")], width)
    several = group is not None and len(group.roots) > 1
    message = [(f"{check.id}: " if several else "", "muted"), (check.message, "text")]
    nodes += [Node(), *paragraph(message, width)]
    if about := check.origin.description.strip() or (None if check.is_flag else _MEANINGS.get(check.kind)):
        nodes += paragraph([("The rule: ", "faint"), (about, "aside")], width)
    if (moved := view.moved_to(check)) and check.place:
        nodes += paragraph(f"You moved it from {check.place} to {moved}.", width, "accent")
    nodes += mismatch_nodes(view, check, width) + mention_nodes(view, check, width)
    arguments = _missing_arguments(view.trace, check)
    if arguments is not None:
        nodes += heading("The missing call", check.expected["call"]) + _in_brief(arguments, width)
    elif check.kind == "scope" and check.calls and view.trace.scenario:  # the scenario comes before the call in full
        stray = view.trace.calls[check.calls[0]]
        nodes += heading("The call", stray.tool) + _in_brief(arguments := stray.args, width)
    if check.is_flag:
        differing = [(written(found.expected), found.actual) for found in check.differences[:5]]
        nodes += record_nodes(view.trace, [check.message, as_json(differing), as_json(arguments)], width)
    for ruling in check.rulings:
        nodes += heading("The judge", ruling.answer.by) + paragraph(ruling.question.criterion, width, "aside")
        nodes += paragraph(
            [(f"{ruling.answer.verdict or 'no verdict'}: ", "strong"), (ruling.answer.reason, "text")], width
        )
    relatives, evidence = _relatives(view, check, group, width), _evidence(view, check, width)
    scenario = scenario_nodes(view.trace, width) if check.is_root else []
    nodes += scenario + evidence + relatives if check.is_root and scenario else relatives + evidence
    return nodes + _suite(view.evaluation.suite, check, width)


def _in_brief(arguments: dict[str, Any], width: int) -> list[Node]:
    """Long arguments start folded, so that what follows them is on the screen too."""
    if len(Tree(whole := value_nodes(arguments, width) if arguments else []).rows) <= _BRIEF_LINES:
        return whole
    start = paragraph(inline(arguments, (_BRIEF_LINES - 2) * width), width)[: _BRIEF_LINES - 1]
    return [*start, fold("All its arguments", partial(value_nodes, arguments), width)]


def _missing_arguments(trace: Trace, check: Check) -> dict[str, Any] | None:
    """What the step asks for. Where the task's reference has the call, that may say more than the step checks."""
    if check.kind != "presence" or not check.expected:
        return None
    where, tool = check.expected["where"], check.expected["call"]
    wanted: dict[str, Any] = plainly(where | check.expected["args"])
    alike = [one["args"] for one in reference_calls(trace) if one["tool"] == tool]
    alike = [args for args in alike if not field_differences(where | check.expected["args"], args)]
    return alike[0] if len(alike) == 1 else wanted


def _relatives(view: RunView, check: Check, group: RootGroup | None, width: int) -> list[Node]:
    if check.status != "fail":
        return []
    if not check.is_root:
        roots = check_rows([view.failed[root] for root in check.roots if root in view.failed], width)
        return heading("Follows from") + roots + (paragraph(f"because {check.because}", width) if check.because else [])
    nodes = []
    if group and len(group.roots) > 1:
        nodes += heading("The same in") + check_rows(group.roots[1:], width, 3)
    cascades = group.cascades if group else [one for one in view.group_of[check.id].cascades if check.id in one.roots]
    if cascades:
        nodes += heading(f"Likely explains {plural(len(cascades), 'more failure')}")
        nodes += check_rows(sorted(cascades, key=is_echo), width)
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
            nodes += heading("Other calls") + call_rows(calls[1:])
    if check.kind in ("arguments", "state") and check.expected:
        nodes += [Node(), fold("All that was expected", partial(value_nodes, written(check.expected)), width)]
    elif check.kind == "rule" and check.expected and check.expected.get("values"):
        nodes += [Node(), fold("The rule's values", partial(value_nodes, written(check.expected["values"])), width)]
    return nodes


def _suite(suite: Suite, check: Check, width: int) -> list[Node]:
    # A stored result keeps only its suite's name and path, and a path that comes from data is not opened.
    if not any(entry.id == check.origin.id for entry in suite.entries()):
        return []
    file = Path(check.origin.file or suite.path)
    title = f"In the suite, at line {check.origin.line}"
    return [Node(), fold(title, partial(_entry_lines, file, check.origin.line), width)]


def _entry_lines(file: Path, line: int, width: int) -> list[Node]:
    try:
        first, *rest = file.read_text("utf-8-sig").split("\n")[line - 1 :][:_SUITE_LINES]
    except (OSError, ValueError):
        return paragraph("The file has changed or gone.", width, "aside")
    inner = " " * (len(first) - len(first.lstrip()) + 1)
    entry = dedent("\n".join([first, *takewhile(lambda one: one.startswith(inner), rest)]))
    shown = next((file.relative_to(base) for base in (BUNDLED, Path.cwd()) if file.is_relative_to(base)), file)
    return paragraph(shown.as_posix(), width, "faint") + paragraph(entry, width, "muted")
