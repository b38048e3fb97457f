"""Flags, and what reviewers say of them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from itertools import islice
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from tracelens.jsondata import digest
from tracelens.results.result import Check, Evaluation

Label = Literal["defect", "benign", "ambiguous"]
LABELS: tuple[Label, ...] = get_args(Label)
Identity = tuple[str, str, str]
FlagKey = tuple[str, str, str]

NO_EVIDENCE = "none"
"""The evidence of a check that only restates that its step's call is missing."""
# More than anyone reads, and few enough for a spreadsheet's cell. A waiver covers no cascade beyond these.
CASCADES_OF_A_FLAG = 200


class Cascade(NamedTuple):
    check: str
    evidence: str
    roots: int
    """How many roots it follows from. It is benign only if they all are."""


class Flag(Struct, frozen=True, kw_only=True, gc=False):
    """A failed check in one run, with enough about it to be tagged and listed without the run."""

    run_key: str
    run: str
    suite: str
    check: str
    pattern: str
    message: str
    evidence: str
    """Evaluation.evidence_digest at the time."""
    instead: tuple[str, ...] = ()
    """For a missing or failed call, the calls that no step vouches for. They may be why it is benign."""
    cascades: tuple[Cascade, ...] = ()
    """For a root, what stood under it. Its tag covers those, and no other."""

    @property
    def identity(self) -> Identity:
        """Outlasts a change in the evidence, which makes a tag stale."""
        return self.run_key, self.suite, self.check

    @property
    def key(self) -> FlagKey:
        """The very failure. It outlasts a change of the suite's name, and a tag with another key is about another."""
        return self.run_key, self.check, self.evidence


class Tag(Struct, frozen=True, kw_only=True, gc=False):
    """One act of tagging. The latest by a reviewer on a flag is current; the rest are its history."""

    flag: Flag
    label: Label | None
    """None takes the tag off."""
    reviewer: str
    comment: str = ""
    at: str
    """As `timestamp` writes it, so that it sorts as text."""
    settles: bool = False
    """It decides a disagreement. It stands beside the reviewers' own tags, and replaces only an earlier settlement."""

    @property
    def act(self) -> str:
        """The same for a tag and its copy from an export. The store keeps it, so it must never change."""
        flag = self.flag
        # The comment counts by its words, since a spreadsheet changes line endings.
        said = [flag.suite, *flag.key, self.reviewer, self.at, self.label or "", *self.comment.split()]
        return digest([text.encode(errors="replace").decode() for text in said], self.settles)


def timestamp(moment: datetime | None = None) -> str:
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


def latest(history: Sequence[Tag]) -> list[Tag]:
    """Of a history in order: each reviewer's last act on each flag, and each flag's last settlement."""
    kept, replaced = [], set[tuple[str | None, Identity | FlagKey]]()
    for tag in reversed(history):
        whose = None if tag.settles else tag.reviewer
        slots = (whose, tag.flag.identity), (whose, tag.flag.key)
        if replaced.isdisjoint(slots):
            kept.append(tag)
        replaced.update(slots)
    return kept[::-1]


def is_named(check: Check, glob: str) -> bool:
    """By its id, its pattern or its step. Brackets are part of an id, not of the glob."""
    return any(fnmatchcase(name, glob.replace("[", "[[]")) for name in (check.id, check.pattern, check.origin.id))


def flag_of(evaluation: Evaluation, check: Check) -> Flag:
    restates = check.restates_missing_call
    return Flag(
        run_key=evaluation.trace.key,
        run=evaluation.trace.run,
        suite=evaluation.suite.name,
        check=check.id,
        pattern=check.pattern,
        message=check.message,
        evidence=NO_EVIDENCE if restates else evaluation.evidence_digest(check),
        instead=evaluation.spare_calls if check.kind in ("presence", "execution") and not restates else (),
        cascades=_cascades(evaluation, check) if check.is_root else (),
    )


def _cascades(evaluation: Evaluation, root: Check) -> tuple[Cascade, ...]:
    own = (check for check in evaluation.cascades.get(root.id, ()) if not check.restates_missing_call)
    return tuple(
        Cascade(check.parts.lasting, evaluation.evidence_digest(check), len(check.roots))
        for check in islice(own, CASCADES_OF_A_FLAG)
    )
