"""Turning benign tags into waivers."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from tracelens.evaluate.waivers import Waiver, lasting_id
from tracelens.review.outcomes import Outcome, outcomes
from tracelens.review.tags import Flag, Tag

_Failure = tuple[str, str]


class Withheld(Struct):
    check: str
    why: str


class WaiverChanges(Struct):
    waivers: list[Waiver]
    """What the file should now hold."""
    added: list[Waiver]
    withdrawn: list[Waiver]
    withheld: list[Withheld]


def plan_waivers(suite: str, history: Sequence[Tag], existing: Sequence[Waiver]) -> WaiverChanges:
    """A failure is waived when everyone who looked at it, in any run, found it benign, or it was settled so.

    A waiver already in the file stays unless the store contradicts it: it may come from a store that this one is not.
    """
    history = [tag for tag in history if tag.flag.suite == suite]
    reviewed: dict[_Failure, list[Outcome]] = defaultdict(list)
    for outcome in outcomes(history).values():
        reviewed[_failure(outcome.flag)].append(outcome)
    ever_benign = {(_failure(tag.flag), tag.flag.instead, tag.reviewer) for tag in history if tag.label == "benign"}

    def objection(waiver: Waiver) -> Outcome | None:
        alike = reviewed.get((waiver.check, waiver.evidence), [])
        return next((o for o in alike if o.label != "benign" and set(waiver.instead) <= set(o.flag.instead)), None)

    wanted, withheld = {}, []
    for waiver in (waiver for alike in reviewed.values() for waiver in _candidates(alike)):
        if against := objection(waiver):
            said = ", ".join(f"{tag.label} by {tag.reviewer}" for tag in against.deciding)
            withheld.append(Withheld(waiver.check, f"{said} in {against.flag.run}"))
        else:
            wanted[_scope(waiver)] = waiver

    def is_taken_back(waiver: Waiver) -> bool:
        tagged_here = (((waiver.check, waiver.evidence), waiver.instead, name) in ever_benign for name in waiver.by)
        return bool(waiver.by) and all(tagged_here) and _scope(waiver) not in wanted

    kept, withdrawn = {}, []
    for waiver in existing:
        if objection(waiver) or is_taken_back(waiver):
            withdrawn.append(waiver)
        else:
            kept[_scope(waiver)] = waiver
    added = [waiver for scope, waiver in wanted.items() if scope not in kept]
    return WaiverChanges([*kept.values(), *added], added, withdrawn, withheld)


def _failure(flag: Flag) -> _Failure:
    return lasting_id(flag.check, flag.pattern), flag.evidence


def _scope(waiver: Waiver) -> tuple[object, ...]:
    return waiver.check, waiver.evidence, waiver.instead


def _candidates(alike: list[Outcome]) -> list[Waiver]:
    """One for each alternative that somebody found benign."""
    benign: dict[tuple[str, ...], list[Tag]] = defaultdict(list)
    for tag in (tag for outcome in alike for tag in outcome.deciding if tag.label == "benign"):
        benign[tag.flag.instead].append(tag)
    check, evidence = _failure(alike[0].flag)
    return [
        Waiver(
            check=check,
            evidence=evidence,
            instead=instead,
            failure=tags[0].flag.message,
            reason="; ".join(dict.fromkeys(tag.comment for tag in tags if tag.comment)),
            by=tuple(sorted({tag.reviewer for tag in tags})),
            seen_in=tags[0].flag.run,
        )
        for instead, tags in benign.items()
    ]
