"""An evaluation, indexed for the panes."""

from collections import defaultdict
from typing import NamedTuple

from tracelens.results.check import Check, CheckId, Place
from tracelens.results.flags import Flag, flag_of, has_place
from tracelens.results.result import RootGroup, RunResult
from tracelens.review.triage import Triage
from tracelens.store.tags import Tag
from tracelens.trace.model import Call, Message
from tracelens.tui.frame.tagging import Tally, tally

FLAGGED = ("fail", "warn", "waived")
"""What takes a tag. Tagging a waived check anew is how a waiver is taken back."""


class Section(NamedTuple):
    """A layer, or a step, of the checks."""

    title: str
    checks: list[Check]


class Batch(NamedTuple):
    """Calls that were issued together, or the attempts at one call."""

    calls: list[Call]
    retries: bool


class Said(NamedTuple):
    """A message, with its index among the run's messages."""

    place: Place
    message: Message


Subject = RootGroup | Check | Call | Said | Section | Batch | Tag | None


class RunView:
    def __init__(self, evaluation: RunResult, triage: Triage | None) -> None:
        self.evaluation, self.trace, self.triage = evaluation, evaluation.trace, triage
        self.groups = evaluation.groups
        self.group_of = {root.id: group for group in self.groups for root in group.roots}
        self.failed = {check.id: check for check in evaluation.checks if check.status == "fail"}
        self.judged = sum(map(is_judged, evaluation.checks))
        self.flagged: dict[int, list[Check]] = defaultdict(list)
        """The checks that blame each call: roots, then cascades, then warnings."""
        self._placed: dict[Place | None, list[Check]] = {}
        self.findings: dict[Place | None, Tag] = {}
        """The reviewer's own, in the order of the run."""
        for check in [*sorted(self.failed.values(), key=lambda check: not check.is_root), *evaluation.warnings]:
            # The other calls of these kinds are only what the first is measured against.
            for index in check.calls[:1] if check.kind in ("order", "rule") else check.calls:
                self.flagged[index].append(check)
        self.calls_of_step: dict[str, list[int]] = defaultdict(list)
        for index in sorted(evaluation.owners):
            self.calls_of_step[step_of(evaluation.owners[index])].append(index)
        self._flags: dict[str, Flag] = {}
        self._group_flags = {group.roots[0].id: [self.flag(root) for root in group.roots] for group in self.groups}
        self._tallies: dict[str, Tally] = {}
        self.open_groups: list[RootGroup] = []
        """Those that still need a tag."""
        self.recount()

    def flag(self, check: Check) -> Flag:
        if check.id not in self._flags:
            self._flags[check.id] = flag_of(self.evaluation, check)
        return self._flags[check.id]

    def flags_of(self, group: RootGroup) -> list[Flag]:
        return self._group_flags[group.roots[0].id]

    def recount(self) -> None:
        """After the tags have changed."""
        self._tallies = {first: tally(self.triage, flags) for first, flags in self._group_flags.items()}
        self.open_groups = [group for group in self.groups if not self.tally(group).done]
        self.findings = {tag.flag.place: tag for tag in self.triage.findings(self.evaluation)} if self.triage else {}
        self._placed = defaultdict(list)
        for check in (*self.evaluation.roots, *self.evaluation.warnings):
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
            return self._tallies[subject.roots[0].id]
        return tally(self.triage, [self.flag(subject)])

    def untagged_from(self, subject: Subject, step: int) -> RootGroup:
        """The next or the previous, round the ring. From a cascade or one copy, its own root comes first."""
        groups, check = self.groups, self.check_of(subject)
        own = self.group_of.get(check.roots[0]) if check and check.roots else None
        at = next((n for n, group in enumerate(groups) if group is own), -1 if step > 0 else 0)
        ring = (groups[(at + step * n) % len(groups)] for n in range(own is None or own is subject, len(groups) + 1))
        return next(group for group in ring if not self.tally(group).done)

    def inherited(self, cascade: Check) -> Tally:
        """The tags of a cascade's roots, which cover it unless it has its own."""
        return tally(self.triage, [self.flag(self.failed[root]) for root in cascade.roots if root in self.failed])

    def leftover_tags(self) -> list[Tag]:
        """Tags on checks that no longer fail, or that the suite no longer has."""
        tags = self.triage.on_run(self.evaluation) if self.triage else []
        if not self.triage or not tags:
            return []
        named = {tag.flag.check for tag in tags}
        flagged = (check for check in self.evaluation.checks if check.id in named and check.status in FLAGGED)
        shown = {standing.tag for check in flagged if (standing := self.triage.standing(self.flag(check)))}
        return [tag for tag in tags if tag not in shown]

    def check_of(self, subject: Subject) -> Check | None:
        """The check that stands for whatever is selected."""
        if isinstance(subject, Call | Said) and (place := place_of_row(subject)):
            return next(iter(self.flags_at(place)), None)
        if isinstance(subject, Batch):
            return next((self.flagged[c.index][0] for c in subject.calls if c.index in self.flagged), None)
        return subject.roots[0] if isinstance(subject, RootGroup) else subject if isinstance(subject, Check) else None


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
