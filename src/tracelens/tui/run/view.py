"""A run and its result, indexed for the panes."""

from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from tracelens.analysis.alignment import comparable_arguments
from tracelens.evidence.model import Evidence
from tracelens.jsondata import fingerprint
from tracelens.results.check import Check, CheckId, Place
from tracelens.results.flags import Flag, flag_of, has_place
from tracelens.results.result import RootGroup, RunResult
from tracelens.review.triage import Triage
from tracelens.store.tags import Tag
from tracelens.suite.model import Suite
from tracelens.trace.model import Call, Gap, Message, Trace, Usage
from tracelens.tui.draw.edits import changed_files
from tracelens.tui.frame.panes import ring
from tracelens.tui.frame.tagging import Tally, tally
from tracelens.tui.run.secrets import learn_secrets

FLAGGED = ("fail", "warn", "waived")
"""What takes a tag. Tagging a waived check anew is how a waiver is taken back."""


class Section(NamedTuple):
    """A layer, or a step, of the checks."""

    title: str
    checks: list[Check]


class Batch(Struct):
    """Calls that were issued together, or the attempts at one call."""

    calls: list[Call]
    retries: bool

    @property
    def issued(self) -> int:
        return self.calls[0].issued


class Said(NamedTuple):
    """A message, with its index among the run's messages."""

    place: Place
    message: Message


Subject = RootGroup | Check | Call | Said | Section | Batch | Tag | Gap | None


class RunView:
    def __init__(self, run: RunResult | Trace, triage: Triage | None, earlier: Trace | None = None) -> None:
        """A run that has yet to be checked is shown as one that has no checks and no tags.

        `earlier` is the trace that was shown before it. Whatever has a view has its credentials masked on screen.
        """
        self.is_checked = isinstance(run, RunResult)
        if isinstance(run, Trace):
            run, triage = RunResult(run, Suite(name="", path=Path()), Evidence(), [], labels=run.labels), None
        learn_secrets(run, earlier)
        self.result, self.trace, self.triage = run, run.trace, triage
        self.retries, self.files = _retries(run), changed_files(run.trace)
        self.groups = run.groups
        self.group_of = {root.id: group for group in self.groups for root in group.roots}
        self.failed = {check.id: check for check in run.checks if check.status == "fail"}
        self.judged = sum(map(is_judged, run.checks))
        self.flagged: dict[int, list[Check]] = defaultdict(list)
        """The checks that blame each call: roots, then cascades, then warnings."""
        for check in [*sorted(self.failed.values(), key=lambda check: not check.is_root), *run.warnings]:
            # The other calls of these kinds are only what the first is measured against.
            for index in check.calls[:1] if check.kind in ("order", "rule") else check.calls:
                self.flagged[index].append(check)
        self.calls_of_step: dict[str, list[int]] = defaultdict(list)
        for index in sorted(run.owners):
            self.calls_of_step[step_of(run.owners[index])].append(index)
        self.flag = cache(partial(flag_of, run))
        self.recount()

    def flags_of(self, subject: RootGroup | Check) -> list[Flag]:
        return list(map(self.flag, subject.roots if isinstance(subject, RootGroup) else [subject]))

    def recount(self) -> None:
        """After the tags have changed."""
        self._tallies = {group.roots[0]: tally(self.triage, self.flags_of(group)) for group in self.groups}
        self.open_groups = [group for group in self.groups if not self.tally(group).done]
        """Those that still need a tag."""
        self.findings = {tag.flag.place: tag for tag in self.triage.findings(self.result)} if self.triage else {}
        """The reviewer's own, in the order of the run."""
        self._placed: dict[Place | None, list[Check]] = defaultdict(list)
        for check in (*self.result.roots, *self.result.warnings):
            self._placed[self.place_of(check)].append(check)

    def moved_to(self, check: Check) -> Place | None:
        """Where the reviewer says that the run really went wrong."""
        standing = self.triage.standing(self.flag(check)) if self.triage and check.is_root else None
        place = standing.tag.moved_to if standing and not standing.stale else None
        return place if place and has_place(self.trace, place) else None

    def place_of(self, check: Check) -> Place | None:
        return self.moved_to(check) or check.place

    def flags_at(self, place: Place) -> list[Check]:
        """What marks a row. A missing call has a row of its own, and does not mark the call that came after it."""
        placed = self._placed.get(place, [])
        if place.call is None:
            return placed
        own = [check for check in placed if check.calls or self.moved_to(check)]
        return sorted(dict.fromkeys([*self.flagged.get(place.call, ()), *own]), key=lambda check: not check.is_root)

    def tally(self, subject: RootGroup | Check) -> Tally:
        if isinstance(subject, RootGroup):
            return self._tallies[subject.roots[0]]
        return tally(self.triage, [self.flag(subject)])

    def untagged_from(self, subject: Subject, step: int) -> RootGroup:
        """The next or the previous, round the ring. From a cascade or one copy, its own root comes first."""
        groups, check = self.groups, self.check_of(subject)
        own = self.group_of.get(check.roots[0]) if check and check.roots else None
        at = groups.index(own) if own else -1 if step > 0 else 0
        first = [own] if own and own is not subject else []
        return next(group for group in first + ring(groups, at, step) if not self.tally(group).done)

    def roots_of(self, check: Check) -> list[Check]:
        return [self.failed[root] for root in check.roots if root in self.failed]

    def inherited(self, check: Check) -> Tally | None:
        """The tags of a cascade's roots, once they all have one. They cover it unless it has its own."""
        roots = [] if check.is_root else self.roots_of(check)
        covering = tally(self.triage, list(map(self.flag, roots)))
        return covering if roots and covering.done else None

    def leftover_tags(self) -> list[Tag]:
        """Tags on checks that no longer fail, or that the suite no longer has."""
        if not (self.triage and (tags := self.triage.on_run(self.result))):
            return []
        named = {tag.flag.check for tag in tags}
        flagged = (check for check in self.result.checks if check.id in named and check.status in FLAGGED)
        shown = {standing.tag for check in flagged if (standing := self.triage.standing(self.flag(check)))}
        return [tag for tag in tags if tag not in shown]

    def at(self, place: Place) -> Call | Said:
        if place.message is None:
            return self.trace.calls[place.call or 0]
        return Said(place, self.trace.messages[place.message])

    def check_of(self, subject: Subject) -> Check | None:
        """The check that stands for whatever is selected."""
        if isinstance(subject, Call | Said) and (place := place_of_row(subject)):
            return next(iter(self.flags_at(place)), None)
        if isinstance(subject, Batch):
            return next((self.flagged[c.index][0] for c in subject.calls if c.index in self.flagged), None)
        return subject.roots[0] if isinstance(subject, RootGroup) else subject if isinstance(subject, Check) else None


def _retries(result: RunResult) -> dict[int, int]:
    """The failed call that each retry repeats: the same call again, or another for the same step."""
    retries, failed = {}, dict[str, dict[object, Call]]()
    for call in result.trace.calls:
        if call.status in ("error", "denied") or failed.get(call.name):
            waiting = failed.setdefault(call.name, {})
            key = call.parent, result.owners.get(call.index) or fingerprint(comparable_arguments(call))
            if (earlier := waiting.get(key)) and earlier.issued < call.issued:
                retries[call.index] = waiting.pop(key).index
            if call.status in ("error", "denied") and call.args_known:
                waiting[key] = call
    return retries


def place_of_row(subject: object) -> Place | None:
    """The call or the message that a row stands for. A finding stands for the one that it is on."""
    if isinstance(subject, Call):
        return Place(call=subject.index)
    if isinstance(subject, Tag):
        return subject.flag.place if subject.flag.is_finding else None
    return subject.place if isinstance(subject, Said) else None


def presence_of(check: Check) -> str:
    """The id of the presence check of the same copy."""
    return str(check.parts._replace(kind="presence"))


def is_echo(check: Check) -> bool:
    """It failed only because its call is missing."""
    return check.status == "fail" and check.restates_missing_call


def is_judged(check: Check) -> bool:
    return check.status == "pass" and bool(check.rulings)


def step_of(copy: str) -> str:
    return CheckId.parse(copy).entry


NO_RUN = RunView(Trace(run="", key="", format="", usage=Usage()), None)
"""What the panes show until a log has been read."""
