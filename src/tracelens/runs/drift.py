"""Drift: how a run's frozen truth differs from the truth as it is now, and which checks that touches."""

from msgspec import Struct

from tracelens.credentials import is_credential
from tracelens.engine.engine import evaluate
from tracelens.engine.waivers import Waivers
from tracelens.errors import TracelensError
from tracelens.evidence.model import Evidence
from tracelens.evidence.moves import Move, moves
from tracelens.evidence.stand_ins import restored_evidence
from tracelens.jsondata import fingerprint
from tracelens.masking import MASK, Masker
from tracelens.results.check import Check, Status
from tracelens.results.result import RunResult
from tracelens.runs.checker import Checker
from tracelens.runs.gather import EvidenceOptions, Gatherer
from tracelens.runs.sources import Run
from tracelens.suite.compare import written
from tracelens.suite.expressions import Unknown, followed
from tracelens.suite.templates import paths_read


class NoFreshTruth(TracelensError):
    """The truth script could not give today's truth."""


class Touch(Struct):
    id: str
    was: Status | None
    now: Status | None
    """None on either side for a check that exists only with the other truth."""


class Drift(Struct):
    frozen: Evidence
    fresh: Evidence
    moves: list[Move]
    touches: list[Touch]
    verdicts: tuple[Status, Status] | None
    """With the frozen truth and with the fresh. None if nothing has moved."""


def drift_of(run: Run, checker: Checker) -> Drift:
    """The run folder is not changed. The checker takes the truth once for each distinct set of inputs."""
    if run.folder is None:
        raise TracelensError(f"{run.path}: a log has no frozen truth; `tracelens capture` makes a run folder")
    suite = checker.suite(run)
    frozen = Gatherer(EvidenceOptions(checker.options.evidence.inputs)).gather(run, suite)
    if latest := run.folder.truth(suite.truth_at or "after"):
        frozen = frozen.with_truth(latest)
    if isinstance(frozen.truth, Unknown):
        raise TracelensError(f"{run.path}: this run folder holds no truth to compare with")
    truth = checker.gatherer.live_truth(suite, frozen.inputs)
    if truth is None:
        raise TracelensError(f"{run.path}: the suite '{suite.name}' has no truth script; pass --truth FILE")
    if isinstance(truth.value, Unknown):
        raise NoFreshTruth(f"{run.path}: {truth.value.reason}")
    frozen = restored_evidence(frozen, suite, run.trace, truth.value)
    if isinstance(frozen.truth, Unknown):
        raise TracelensError(f"{run.path}: {frozen.truth.reason}")
    fresh = restored_evidence(frozen.with_truth(truth), suite, run.trace)
    if not (moved := list(moves(frozen.truth, fresh.truth))):
        return Drift(frozen, fresh, [], [], None)
    masker = Masker.knowing(frozen.truth, fresh.truth)
    moved = [_masked(move, masker) for move in moved]
    before, after = (evaluate(run.trace, suite, one, None, Waivers.of(suite).apply) for one in (frozen, fresh))
    return Drift(frozen, fresh, moved, _touches(before, after), (before.verdict, after.verdict))


def _masked(move: Move, masker: Masker) -> Move:
    """A value that is shown apart from its name is still a credential. A row may be named by one, too."""
    was, now = (
        MASK if is_credential(move.where, value) or str(value) in masker.secrets else masker.data(value)
        for value in (move.was, move.now)
    )
    return Move(masker.text(move.where), was, now)


def _touches(before: RunResult, after: RunResult) -> list[Touch]:
    """The checks that expect something else now, or end otherwise. Those that end otherwise come first."""
    rules = {
        rule.id
        for rule in before.suite.rules
        for path in paths_read(rule.templates(), before.suite.let)
        if path[0] == "truth" and any(moves(*(followed(one.evidence.truth, path[1:])[0] for one in (before, after))))
    }
    touches = []
    for check_id, either in (before.by_id | after.by_id).items():
        old, new = before.by_id.get(check_id), after.by_id.get(check_id)
        if not (old and new) or old.status != new.status or either.origin.id in rules or _expects_other(old, new):
            touches.append(Touch(check_id, old.status if old else None, new.status if new else None))
    return sorted(touches, key=lambda touch: touch.was == touch.now)


def _expects_other(old: Check, new: Check) -> bool:
    was, now = written(old.expected), written(new.expected)
    return fingerprint(was) != fingerprint(now) and any(moves(was, now))
