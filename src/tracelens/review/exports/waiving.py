"""Turning benign tags into waivers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct

from tracelens.engine.checks.completion import COMPLETION_ID
from tracelens.engine.waivers import Waiver
from tracelens.engine.waivers.file import failure_key
from tracelens.masking import mask
from tracelens.results.check import CheckId
from tracelens.results.flags import NO_EVIDENCE, Cascade, Flag
from tracelens.store.outcomes import Outcome, outcomes
from tracelens.store.tags import Tag

_Failure = tuple[str, ...]
"""A check, its evidence, and its details unless it is from version 1."""
_Scope = tuple[_Failure, tuple[str, ...]]
"""With the calls that were made instead."""


class Withheld(Struct):
    check: str
    why: str


class WaiverChanges(Struct):
    waivers: list[Waiver]
    """What the file should now hold."""
    added: list[Waiver] = []
    changed: list[Waiver] = []
    withdrawn: list[Waiver] = []
    withheld: list[Withheld] = []


def plan_waivers(names: Collection[str], history: Sequence[Tag], existing: Sequence[Waiver]) -> WaiverChanges:
    """A failure is waived when everyone who looked at it, in any run, found it benign, or it was settled so.

    `names` are the suite's, present and past.
    A waiver already in the file stays unless the store contradicts it: it may come from a store that this one is not.
    """
    ours = {tag.flag.key for tag in history if tag.flag.suite in names and tag.flag.kind == "failure"}
    reviews = _Reviews([tag for tag in history if tag.flag.key in ours])
    changes, wanted = WaiverChanges([]), {}
    for scope, tags in reviews.benign.items():
        check, evidence, *_ = scope[0]
        if evidence == NO_EVIDENCE:
            changes.withheld.append(Withheld(check, "it goes with the missing call: tag the step's presence check"))
        elif check == COMPLETION_ID:
            changes.withheld.append(Withheld(check, "a run that was cut short never passes"))
        elif against := reviews.objection(*scope):
            said = ", ".join(f"{tag.label} by {tag.reviewer}" for tag in against.deciding)
            changes.withheld.append(Withheld(check, f"{said} in {against.flag.run}"))
        else:
            wanted[scope] = reviews.waiver(scope, tags)
    for old in existing:
        scope = old.failure_key, old.instead
        new, is_ours = wanted.pop(scope, None), reviews.made(old)
        if reviews.objection(*scope) or (is_ours and not new):
            changes.withdrawn.append(old)
            continue
        theirs = [] if is_ours else [one for one in old.cascades if not reviews.objection(one)]
        cascades = sorted({*theirs, *(new.cascades if new else ())})
        comments = new.reason if new and is_ours else ""
        if not comments:  # a reason that was written by hand, or by another store's reviewers, stays
            comments = "; ".join(filter(None, [old.reason, new.reason if new and new.reason not in old.reason else ""]))
        kept = old.model_copy(update={"cascades": cascades, "reason": comments})
        changes.waivers.append(kept)
        changes.changed += [kept] if (set(cascades), comments) != (set(old.cascades), old.reason) else []
    changes.added = list(wanted.values())
    changes.waivers += changes.added
    return changes


class _Reviews:
    """One suite's tags, by the failure that they are about, whichever run it was in."""

    def __init__(self, history: list[Tag]) -> None:
        self._ever_benign = {(_scope(tag.flag), tag.reviewer) for tag in history if tag.label == "benign"}
        self._objections: dict[_Failure, list[Outcome]] = defaultdict(list)
        self.benign: dict[_Scope, list[Tag]] = defaultdict(list)
        self._benign_roots: Counter[tuple[str, str, _Failure]] = Counter()
        for outcome in outcomes(history):
            tags = [tag for tag in outcome.deciding if tag.label == "benign"]
            for tag in tags:
                self.benign[_scope(tag.flag)].append(tag)
            if outcome.label == "benign":
                self._benign_roots.update(
                    {(t.flag.run_key, t.flag.course, _cascade(one)) for t in tags for one in t.flag.cascades}
                )
            else:
                self._objections[_scope(outcome.flag)[0][:2]].append(outcome)

    def objection(self, failure: _Failure, instead: tuple[str, ...] = ()) -> Outcome | None:
        """A flag that is not benign, and that such a waiver would or might hide."""
        alike = self._objections.get(failure[:2], [])
        alike = [one for one in alike if not (failure[2:] and one.flag.details) or one.flag.details == failure[2]]
        return next((outcome for outcome in alike if set(instead) <= set(outcome.flag.instead)), None)

    def made(self, waiver: Waiver) -> bool:
        """Whether all the tags behind it were given here, so that this store has the last word on it."""
        scope = waiver.failure_key, waiver.instead
        return bool(waiver.by) and all((scope, name) in self._ever_benign for name in waiver.by)

    def waiver(self, scope: _Scope, tags: list[Tag]) -> Waiver:
        """It covers a cascade that has no other tag of its own, and no root that is not benign."""
        cascades = {
            _cascade(one)
            for tag in tags
            for one in tag.flag.cascades
            if self._benign_roots[tag.flag.run_key, tag.flag.course, _cascade(one)] >= one.roots
            and not self.objection(_cascade(one))
        }
        return Waiver(
            check=scope[0][0],
            evidence=tags[0].flag.evidence,
            details=tags[0].flag.details,
            instead=scope[1],
            cascades=sorted(cascades),
            failure=mask(tags[0].flag.message),
            reason="; ".join(dict.fromkeys(mask(tag.comment) for tag in tags if tag.comment)),
            by=tuple(sorted({tag.reviewer for tag in tags})),
            seen_in=tags[0].flag.run,
        )


def _scope(flag: Flag) -> _Scope:
    return failure_key(CheckId.parse(flag.check).lasting, flag.evidence, flag.details), flag.instead


def _cascade(cascade: Cascade) -> _Failure:
    return failure_key(cascade.check, cascade.evidence, cascade.details)
