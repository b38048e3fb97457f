"""Works out which rows in the other panes are related to the selected one."""

from collections.abc import Hashable

from tracelens.results.check import Check
from tracelens.results.result import RootGroup
from tracelens.trace.model import Call
from tracelens.tui.frame.outline import Outline
from tracelens.tui.run.roots import group_key
from tracelens.tui.run.timeline import Timeline
from tracelens.tui.run.transcript import row_key
from tracelens.tui.run.view import Batch, RunView, Said, Section, Subject, place_of_row, presence_of, step_of

_MOST = 500  # of related rows to mark; a key must not wait for a root with ten thousand cascades


def link(view: RunView, subject: Subject, source: Outline, roots: Outline, timeline: Timeline, checks: Outline) -> None:
    calls = [subject] if isinstance(subject, Call) else subject.calls[:_MOST] if isinstance(subject, Batch) else []
    related = view.flags_at(subject.place) if isinstance(subject, Said) else _checks(view, subject, calls)
    failed = [check for check in related if check.is_flag]
    finding = view.findings.get(place := place_of_row(subject))
    steps = [check.origin.id for check in related[:1]]
    steps += [step_of(view.result.owners[call.index]) for call in calls[:1] if call.index in view.result.owners]

    in_timeline: list[Hashable] = [key for check in related for key in _places(view, check)]
    if finding and place:
        in_timeline = [row_key(place)]
    if isinstance(subject, Section):
        in_timeline += view.calls_of_step.get(steps[0], [])[:_MOST] if steps else []
    groups = [view.group_of[root] for check in failed for root in check.roots[:25] if root in view.group_of]
    in_roots: list[Hashable] = [*(check.id for check in failed), *map(group_key, groups)]
    in_roots[:0] = [finding.flag.check] if finding else []
    in_checks: list[Hashable] = [*(check.id for check in failed), *(("step", step) for step in steps)]
    for pane, keys in ((roots, in_roots), (timeline, in_timeline), (checks, in_checks)):
        # A pane's passes, and a root's cascades, stay folded unless the user opens them.
        unfold = pane is timeline or (pane is checks and bool(failed))
        found = pane is source or any(pane.reveal(key, unfold=unfold) for key in keys[:20] + keys[-1:])
        pane.relate(set() if pane is source else set(keys), rests=found)
    if source is not timeline and in_timeline:
        timeline.show_lead_up()


def _checks(view: RunView, subject: Subject, calls: list[Call]) -> list[Check]:
    if isinstance(subject, RootGroup):
        return subject.roots[:_MOST] + subject.cascades[:_MOST]
    if isinstance(subject, Section):
        return [check for check in subject.checks[: _MOST * 10] if check.status == "fail"] or subject.checks[:_MOST]
    if isinstance(subject, Check):
        return [subject]
    return [check for call in calls for check in view.flagged.get(call.index, ())[:_MOST]]


def _places(view: RunView, check: Check) -> list[Hashable]:
    """The timeline's rows for a check: its place, then its calls or the row of the call that it misses."""
    missing = None if check.calls else view.failed.get(presence_of(check))
    rows: list[Hashable] = [missing.id] if missing else [*check.calls[:_MOST]]
    if not rows and not check.is_root:  # a wrong final state has no call of its own, but its roots have
        rows = [key for root in view.roots_of(check)[:25] for key in _places(view, root)]
    place = view.place_of(check)
    if place and (view.moved_to(check) or not rows or (place.call is None and check.is_root) or check.calls):
        rows.insert(0, row_key(place))
    return rows
