"""Expected against actual for a flag, and where each wrong value came from."""

import re
from typing import Any, NamedTuple

from tracelens.analysis.mentions import mention_of
from tracelens.analysis.provenance import first_appearance, first_use, is_traceable, saw_everything, values_in
from tracelens.analysis.records import ids_in
from tracelens.jsondata import encode, path_text, sorted_json
from tracelens.results.check import Check, Place
from tracelens.suite.compare import ABSENT, Difference, field_differences, plainly, written
from tracelens.suite.index import dig
from tracelens.text import one_line
from tracelens.trace.model import Call, Trace
from tracelens.tui.draw.blocks import Blocks, first_few, heading, labelled, paragraph
from tracelens.tui.draw.contrast import both_sides
from tracelens.tui.draw.tree import Node
from tracelens.tui.frame.jobs import checkpoint
from tracelens.tui.run.view import RunView

_TRACED = 5  # each takes a pass over the run's results
_LEADS_TO = "⤷ ", "faint"
_GOT = re.compile(r"\bgot\b(?! it wrong)")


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
    carriers = (call for call in calls if found.actual is not ABSENT and dig(call.args, found.path) is found.actual)
    return next(carriers, calls[0] if calls else None)


def wrong_values(view: RunView, check: Check) -> list[tuple[Any, Call | None]]:
    """Each value that the flag says is wrong, with the call that carried it.

    Where no field differs, as with a rule, the message tells: the ids and numbers that follow "got" in it, or else
    those that its call also holds.
    """
    found = [(part, one.call) for one in mismatches(view, check)[:_TRACED] for part in _wrong_parts(one.difference)]
    if found:  # an object that appears nowhere whole may still hold an id that does
        wholes = [(part, call) for part, call in found if isinstance(part, dict | list)]
        return found + [(id, call) for part, call in wholes for id in ids_in(encode(part))]
    call = view.trace.calls[check.calls[0]] if check.calls else None
    *expected, got = _GOT.split(check.message, maxsplit=1)
    carried = values_in(encode(call.args)) if call else []
    if expected:
        wrong = [value for value in values_in(got) if value not in values_in(expected[0])] or values_in(got)
    else:
        wrong = [value for value in values_in(got) if value in carried]
    return [(value, call) for value in wrong]


def _wrong_parts(found: Difference) -> list[Any]:
    """The wrong values to trace. For a list these are the unexpected items, which may each have another source."""
    parts, expected = [found.actual], plainly(found.expected)
    if isinstance(expected, dict) and len(expected) == 1:  # a matcher around a list, such as $unordered
        (expected,) = expected.values()
    if isinstance(found.actual, list) and isinstance(expected, list):
        parts = [item for item in found.actual[:200] if item not in expected] or parts
    return [part for part in parts[:_TRACED] if is_traceable(part)]


def origin(trace: Trace, values: list[tuple[Any, Call | None]]) -> Place | None:
    """Where the first of these wrong values that appears anywhere does so."""
    sightings = (first_appearance(trace, value, call) for value, call in values[:20])
    return next((seen.place for seen in sightings if seen), None)


def expected_against_actual(view: RunView, check: Check) -> Blocks:
    def described(number: int) -> Blocks:
        difference = found[number].difference
        place = difference.where if check.kind != "state" else ""
        note = difference.undecided or (difference.note if len(found) > 1 or not place else "")
        # A note that names the missing item has said it all.
        is_said = difference.actual is ABSENT and sorted_json(written(difference.expected)) in note
        if number and not is_said:
            yield Node()
        if place or note:
            yield paragraph([(place and f"{place} ", "key"), (note, "muted")])
        if not (is_said or (difference.undecided and difference.expected is None)):
            yield both_sides(difference)
        if number < _TRACED and not difference.undecided and difference.actual is not ABSENT:
            checkpoint()
            yield _provenance(view, found[number])

    if found := mismatches(view, check):
        stray = found[0].call if check.kind == "presence" else None
        yield heading(f"Call {stray.index} was aimed elsewhere" if stray else "Expected against actual")
        yield first_few(range(len(found)), described, "difference", _TRACED)


def what_the_user_said(view: RunView, check: Check) -> Blocks:
    """What the user said of a wrong value, since it decides whether the agent is to blame."""
    if not check.calls or check.kind == "state":
        return
    expected, *got = _GOT.split(check.message, maxsplit=1)
    sides = [(_names_in(one.actual), _names_in(plainly(one.expected))) for one in check.differences[:_TRACED]]
    if not sides and got:
        wrong, right = ids_in(got[0]), ids_in(expected.rpartition("expected")[2])
        sides = [([id for id in wrong if id not in right], [id for id in right if id not in wrong])]
    checkpoint()
    mentions = (mention_of(view.trace, *pair, view.trace.calls[check.calls[0]]) for pair in sides)
    if found := next(filter(None, mentions), None):
        line = [("The user had said: ", "accent"), (f"“{one_line(found.sentence, 160)}”", "text")]
        yield labelled(_LEADS_TO, line, view.at(Place(message=found.message)))


def _names_in(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else [] if value is ABSENT else ids_in(encode(value))


def _is_digit(value: Any) -> bool:
    """Most results hold a 0 or a 1 somewhere, so naming one of them would mislead."""
    return type(value) is int and 0 <= value < 10


def _provenance(view: RunView, one: Mismatch) -> Blocks:
    value, trace = next(iter(_wrong_parts(one.difference)), None), view.trace
    if value is None or _is_digit(value):
        return
    if (seen := first_appearance(trace, value, one.call)) is None:
        if isinstance(value, dict | list):  # the agent put it together, so nobody expects to find it whole
            return
        whole = saw_everything(trace, one.call)
        line = [(f"It appears in no earlier result{'' if whole else ' that the log holds'}.", "warn")]
        if (first := first_use(trace, value)) and first is not one.call:
            line.append((f" The agent first used it in call {first.index}, {first.tool}.", "muted"))
        yield labelled(_LEADS_TO, line, first)
    elif isinstance(source := view.at(seen.place), Call):
        at = f" at {path_text(seen.path)}" if seen.path and seen.path[-1] != value else ""
        line = [("It first appears in the result of ", "muted"), (f"call {source.index}, {source.tool}", "accent")]
        yield labelled(_LEADS_TO, [*line, (f"{at}.", "muted")], source)
    else:
        line = [("It first appears in ", "muted"), ("the user's message", "accent"), (".", "muted")]
        yield labelled(_LEADS_TO, line, source)
    right = first_appearance(trace, one.difference.expected, one.call)
    if right and right.place.call is not None and not _is_digit(one.difference.expected):
        line = [("The expected one was returned by ", "muted"), (f"call {right.place.call}", "accent"), (".", "muted")]
        yield labelled(_LEADS_TO, line, view.at(right.place))
