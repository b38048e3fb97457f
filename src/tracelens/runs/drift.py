"""Drift: how a run's frozen truth differs from the truth as it is now, and which checks that touches."""

from collections.abc import Iterable, Iterator
from functools import partial
from math import isclose
from typing import Any

from msgspec import Struct

from tracelens.engine.engine import evaluate
from tracelens.engine.waivers import Waivers, read_waivers, waivers_path
from tracelens.errors import TracelensError
from tracelens.evidence.model import Evidence
from tracelens.jsondata import fingerprint
from tracelens.results.result import Check, Evaluation, Status
from tracelens.runs.checker import Checker
from tracelens.runs.finding import Run
from tracelens.runs.gather import EvidenceOptions, Gatherer
from tracelens.suite.compare import ABSENT, written
from tracelens.suite.expressions import Unknown
from tracelens.suite.templates import Template
from tracelens.suite.unordered import naming_field

# Only the noise of adding floats in another order. A check's slack would hide a cent in a large total.
_NOISE = 1e-14
NEEDS_STAND_INS = "; a simulated run's truth comes from the demo's stand-in services"


class Move(Struct):
    where: str
    """truth.revenue[app-3].amount"""
    was: Any
    now: Any
    """ABSENT on either side for a value that has come or gone."""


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


class DriftFinder:
    """Serves any number of run folders, changes none, and takes the truth once for each distinct set of inputs."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._live = Gatherer(checker.options.evidence)
        self._frozen = Gatherer(EvidenceOptions(checker.options.evidence.inputs))

    def find(self, run: Run) -> Drift:
        if run.folder is None:
            raise TracelensError(f"{run.path}: a log has no frozen truth; `tracelens capture` makes a run folder")
        suite = self._checker.suite(run)
        frozen = self._frozen.gather(run, suite)
        if isinstance(frozen.truth, Unknown):
            raise TracelensError(f"{run.path}: this run folder holds no truth to compare with")
        truth = self._live.live_truth(suite, frozen.inputs)
        if truth is None:
            raise TracelensError(f"{run.path}: the suite '{suite.name}' has no truth script; pass --truth FILE")
        if isinstance(truth.value, Unknown):
            simulated = run.labels.get("simulated") == "true" and run.suite
            raise TracelensError(f"{run.path}: {truth.value.reason}{NEEDS_STAND_INS if simulated else ''}")
        fresh = frozen.with_truth(truth)
        if not (moved := list(moves(frozen.truth, fresh.truth))):
            return Drift(frozen, fresh, [], [], None)
        waive = Waivers(read_waivers(waivers_path(suite))).apply
        before, after = (evaluate(run.trace, suite, evidence, None, waive) for evidence in (frozen, fresh))
        return Drift(frozen, fresh, moved, _touches(before, after), (before.verdict, after.verdict))


def moves(was: Any, now: Any, where: str = "truth") -> Iterator[Move]:
    if type(was) is dict and type(now) is dict:
        for name in was | now:
            yield from moves(was.get(name, ABSENT), now.get(name, ABSENT), f"{where}.{name}")
    elif type(was) is list and type(now) is list:
        old, new = _by_name(was, now)
        for name in old | new:
            yield from moves(old.get(name, ABSENT), new.get(name, ABSENT), f"{where}[{name}]")
        kept = [[name for name in one if name in other] for one, other in ((old, new), (new, old))]
        if kept[0] != kept[1]:
            yield Move(f"{where} (order)", *kept)
    elif not _unmoved(was, now):
        yield Move(where, was, now)


def _unmoved(was: Any, now: Any) -> bool:
    if {type(was), type(now)} in ({float}, {int, float}) and max(abs(was), abs(now)) < 1e308:
        return isclose(was, now, rel_tol=_NOISE)
    return type(was) is type(now) and bool(was == now)


def _by_name(was: list[Any], now: list[Any]) -> list[dict[Any, Any]]:
    """Elements go by what names them, where something does, so that one new row does not move all that follow it."""
    field = naming_field(max(was, now, key=len))
    for naming in (partial(_field, field), _texts):
        old, new = ({naming(item): item for item in items} for items in (was, now))
        tells_apart = (len(old), len(new)) == (len(was), len(now)) and None not in old | new
        # A whole number that changes in place is more likely a measurement than a name.
        measured = len(was) == len(now) and any(type(name) is int for name in old.keys() ^ new.keys())
        if tells_apart and not measured:
            return [old, new]
    return [dict(enumerate(was)), dict(enumerate(now))]


def _field(field: str | None, item: Any) -> Any:
    return item[field] if type(item) is dict and type(item.get(field)) in (str, int) else None


def _texts(item: Any) -> str | None:
    """Names a text by itself, and a row by its texts, such as an application and a host."""
    cells = item.values() if type(item) is dict else [item]
    return ", ".join(cell for cell in cells if type(cell) is str) or None


def _touches(before: Evaluation, after: Evaluation) -> list[Touch]:
    """The checks that expect something else now, or end otherwise. Those that end otherwise come first."""
    rules = {
        rule.id
        for rule in before.suite.rules
        for path in _truth_paths(rule.templates(), before.suite.let)
        if any(moves(_at(before.evidence.truth, path), _at(after.evidence.truth, path)))
    }
    touches = []
    for check_id, either in (before.by_id | after.by_id).items():
        old, new = before.by_id.get(check_id), after.by_id.get(check_id)
        if not (old and new) or old.status != new.status or either.origin.id in rules or _expects_other(old, new):
            touches.append(Touch(check_id, old.status if old else None, new.status if new else None))
    return sorted(touches, key=lambda touch: touch.was == touch.now)


def _truth_paths(templates: Iterable[Template], let: dict[str, Template]) -> Iterator[list[str]]:
    """The parts of the truth that they read, also by way of the suite's `let`."""
    for template in templates:
        for top, *rest in (path for expression in template.expressions for path in expression.paths):
            if top == "truth":
                yield rest
            elif top in let:
                yield from _truth_paths([let[top]], let)


def _expects_other(old: Check, new: Check) -> bool:
    was, now = written(old.expected), written(new.expected)
    return fingerprint(was) != fingerprint(now) and any(moves(was, now))


def _at(value: Any, path: list[str]) -> Any:
    """As far down the path as the data goes, since its end may be a method's name."""
    for name in path:
        if type(value) is not dict or name not in value:
            break
        value = value[name]
    return value
