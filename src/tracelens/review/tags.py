"""Flags, and what reviewers say of them."""

from typing import Literal

from msgspec import Struct

from tracelens.evaluate.result import Check, Evaluation

Label = Literal["defect", "benign", "ambiguous"]


class Flag(Struct, frozen=True, kw_only=True):
    """A failed check in one run, with enough about it to be tagged and listed without the run."""

    run_key: str
    run: str
    suite: str
    check: str
    pattern: str
    message: str
    evidence: str
    """Evaluation.evidence_digest at the time."""

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.run_key, self.suite, self.check


class Tag(Struct, frozen=True, kw_only=True):
    """One act of tagging. The latest by a reviewer on a flag is current; the rest are its history."""

    flag: Flag
    label: Label | None
    """None takes the tag off."""
    reviewer: str
    comment: str = ""
    at: str
    """ISO 8601, in UTC."""


def flag_of(evaluation: Evaluation, check: Check) -> Flag:
    return Flag(
        run_key=evaluation.trace.key,
        run=evaluation.trace.run,
        suite=evaluation.suite.name,
        check=check.id,
        pattern=check.pattern,
        message=check.message,
        evidence=evaluation.evidence_digest(check),
    )
