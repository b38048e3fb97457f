"""Expected against actual for a flag, and where each wrong value came from."""

from typing import NamedTuple

from tracelens.analysis.provenance import Sighting, first_appearance, first_use, is_traceable, saw_everything
from tracelens.render.styled import Line
from tracelens.results.result import Check
from tracelens.suite.compare import ABSENT, Difference, field_differences
from tracelens.trace.model import Call, Trace
from tracelens.tui.draw.contrast import pair
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import folded, heading, labelled, paragraph
from tracelens.tui.frame.jobs import checkpoint
from tracelens.tui.run.view import RunView

_TRACED = 5  # each takes a pass over the run's results


class Mismatch(NamedTuple):
    difference: Difference
    call: Call | None
    """The call that carried the wrong value. None for the final state."""


def mismatches(view: RunView, check: Check) -> list[Mismatch]:
    if stray := _aimed_wrong(view, check):
        return [Mismatch(found, stray) for found in field_differences(check.expected["where"], stray.args)]
    calls = [] if check.kind == "state" else [view.trace.calls[index] for index in check.calls[:50]]
    return [Mismatch(found, _carrier(found, calls)) for found in check.differences]


def _aimed_wrong(view: RunView, check: Check) -> Call | None:
    """For a missing call, the stray call to the same tool that was most likely meant for it."""
    scope = view.failed.get(f"{check.origin.id}.scope")
    if check.kind != "presence" or not check.is_root or not scope or check.id not in scope.roots:
        return None
    strays = (view.trace.calls[index] for index in scope.calls[:200])
    return min(strays, key=lambda call: len(field_differences(check.expected["where"], call.args)), default=None)


def _carrier(found: Difference, calls: list[Call]) -> Call | None:
    for call in calls:
        value: object = call.args
        try:
            for part in found.path:
                value = value[part]  # type: ignore[index]
        except (LookupError, TypeError):
            continue
        if value is found.actual:
            return call
    return calls[0] if calls else None


def origin(view: RunView, check: Check) -> Sighting | None:
    """Of the flag's first wrong value that appears anywhere."""
    wrong = [one for one in mismatches(view, check)[:_TRACED] if is_traceable(one.difference.actual)]
    return next(filter(None, (first_appearance(view.trace, one.difference.actual, one.call) for one in wrong)), None)


def mismatch_nodes(view: RunView, check: Check, width: int) -> list[Node]:
    found = mismatches(view, check)
    traced = {id(one) for one in found[:_TRACED]}

    def rows(one: Mismatch) -> list[Node]:
        difference = one.difference
        place = difference.where if check.kind != "state" else ""
        note = difference.undecided or (difference.note if len(found) > 1 or not place else "")
        nodes = [] if one is found[0] else [Node()]
        if caption := [span for span in ((place and f"{place} ", "key"), (note, "muted")) if span[0]]:
            nodes += paragraph(caption, width)
        if not (difference.undecided and difference.expected is None):
            nodes += pair(difference.expected, difference.actual, width)
        if id(one) in traced and not difference.undecided and difference.actual is not ABSENT:
            checkpoint()
            nodes += _provenance(view.trace, one, width)
        return nodes

    if not found:
        return []
    stray = found[0].call if check.kind == "presence" else None
    title = f"Call {stray.index} was aimed elsewhere" if stray else "Expected against actual"
    return heading(title) + folded(rows, found, "difference", _TRACED)


def _provenance(trace: Trace, one: Mismatch, width: int) -> list[Node]:
    value = one.difference.actual
    if not is_traceable(value):
        return []
    line: Line
    if (seen := first_appearance(trace, value, one.call)) is None:
        whole = saw_everything(trace, one.call)
        line = [(f"It appears in no earlier result{'' if whole else ' that the log holds'}.", "warn")]
        if (seen := first_use(trace, value)) and isinstance(seen.source, Call) and seen.source is not one.call:
            line.append((f" The agent first used it in call {seen.source.index}, {seen.source.tool}.", "muted"))
    elif isinstance(seen.source, Call):
        at = f" at {Difference(seen.path, None, None).where}" if seen.path else ""
        call = f"call {seen.source.index}, {seen.source.tool}"
        line = [("It first appears in the result of ", "muted"), (call, "accent"), (f"{at}.", "muted")]
    else:
        line = [("It first appears in ", "muted"), ("the user's message", "accent"), (".", "muted")]
    nodes = labelled(("⤷ ", "faint"), line, width, seen.source if seen and isinstance(seen.source, Call) else None)
    right = first_appearance(trace, one.difference.expected, one.call)
    if right and isinstance(right.source, Call):
        line = [("The expected one was returned by ", "muted"), (f"call {right.source.index}", "accent")]
        nodes += labelled(("⤷ ", "faint"), [*line, (".", "muted")], width, right.source)
    return nodes
