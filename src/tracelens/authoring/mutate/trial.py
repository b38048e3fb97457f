"""Trying changes on a suite, and grading what it says about each."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from random import Random
from typing import Literal

from msgspec import Struct, structs

from tracelens.authoring.mutate.changes import FAULTS, HARMLESS, STRUCTURAL, Change, Changes, Kind
from tracelens.authoring.mutate.edits import NEW, Edited, edit
from tracelens.authoring.subjects import essence
from tracelens.engine.checks.wording import brief
from tracelens.engine.engine import evaluate
from tracelens.errors import TracelensError
from tracelens.groups import grouped
from tracelens.jsondata import gc_paused
from tracelens.results.check import Check
from tracelens.results.result import RunResult
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.parallel import FORKS, in_forks
from tracelens.runs.sources import Run

Outcome = Literal["caught", "wrong_root", "undecided", "missed", "ignored", "flagged"]
_Places = list[list[list[Change]]]
"""For each kind of change, for each step and argument that it can be made to, the changes in a random order."""
_Progress = Callable[[int, int], None]

CAVEAT = (
    "A planted fault changes one call in the log. It does not propagate: later calls, the answer and the frozen "
    "database state stay as they were, so state checks and cascades are not tested."
)
MOST_CHANGES = 500
# Each change costs an evaluation of the whole run, so a long run gets fewer.
_CHECKS_IN_ALL = 75_000
_CHECKS_FOR_EVERY_PLACE = 1_000_000
_FEWEST_CHANGES = 20
_QUICK_CHANGES_OF_A_PLACE = 2
_FEWEST_QUICK_CHANGES = 5
_CHECKS_WORTH_WORKERS = 20_000


class Trial(Struct):
    kind: Kind
    call: int
    step: str | None
    """The copy of a step that the call belongs to."""
    argument: str | None
    change: str
    outcome: Outcome
    roots: list[str]
    message: str
    """What the first root, or the first newly undecided check, says."""


class Report(Struct):
    run: str
    suite: str
    seed: int
    possible: int
    """How many changes could have been tried."""
    trials: list[Trial]
    no_faults: dict[str, int]

    def tally(self, kinds: Iterable[Kind]) -> Counter[Outcome]:
        wanted = set(kinds)
        return Counter(trial.outcome for trial in self.trials if trial.kind in wanted)

    def caught(self, kinds: Iterable[Kind] = STRUCTURAL) -> tuple[int, int]:
        """How many faults failed a check, under the right root or not, and how many were planted."""
        tally = self.tally(kinds)
        return tally["caught"] + tally["wrong_root"], tally.total()

    @property
    def is_clean(self) -> bool:
        """An undecided fault is not held against the suite: it does not pass, and a judge would settle it."""
        return not any(trial.outcome in ("missed", "wrong_root", "flagged") for trial in self.trials)


def unfitness(evaluation: RunResult) -> str:
    """Why no faults can be planted in a run, if none can."""
    if evaluation.roots:
        return f"it fails {evaluation.roots[0].id}: {evaluation.roots[0].message}"
    if evaluation.trace.gaps:
        return f"its log is incomplete: {evaluation.trace.gaps[0].reason}"
    if not any(call.status == "ok" and not call.is_housekeeping for call in evaluation.trace.calls):
        return "it has no successful tool call"
    doubt = next(
        (check for check in evaluation.checks if check.kind == "presence" and check.status == "undecided"), None
    )
    return f"{doubt.id} is undecided: {doubt.message}" if doubt else ""


def passing_runs(runs: Iterable[Run], options: CheckOptions) -> Iterator[RunResult]:
    """The results of the runs that pass, or an error if none does. Waivers would hide what the suite says."""
    checker, refusals, found = Checker(replace(options, waivers=False)), [], False
    for run in runs:
        evaluation = checker.check(run)
        if reason := unfitness(evaluation):
            refusals.append(f"{run.trace.run}: mutate needs a run that passes the suite, but {reason}")
        else:
            found = True
            yield evaluation
    if not found:
        others = "other run" if len(refusals) == 2 else f"{len(refusals) - 1:,} other runs"
        raise TracelensError(refusals[0] + (f" (the {others} will not do either)" if refusals[1:] else ""))


def mutate(
    passing: RunResult, seed: int = 0, limit: int | None = None, progress: _Progress | None = None, jobs: int = 1
) -> Report:
    """Makes changes to a run that fails nothing, one at a time, and grades what the suite says of each."""
    size = _size(passing)
    with gc_paused():
        changes = Changes(passing, seed)
        places = _by_place(changes, FAULTS + HARMLESS)
    if limit is None:
        # Copies of a step are checked alike, so a second change of one place tells less than a first of another.
        one_of_each = min(sum(map(len, places)), _CHECKS_FOR_EVERY_PLACE // size)
        limit = min(MOST_CHANGES, max(_FEWEST_CHANGES, one_of_each, _CHECKS_IN_ALL // size))
    return _report(changes, places, _spread(places)[:limit], progress, jobs)


def plant_quickly(passing: RunResult) -> Report | None:
    """Tries a few faults of each kind on each step, in a fraction of a second. None if the run is too long for that."""
    if (limit := _CHECKS_IN_ALL // _size(passing)) < _FEWEST_QUICK_CHANGES:
        return None
    changes = Changes(passing, 0)
    places = _by_place(changes, FAULTS)
    few = [[place[:_QUICK_CHANGES_OF_A_PLACE] for place in kind] for kind in places]
    return _report(changes, places, _spread(few)[:limit])


def _size(passing: RunResult) -> int:
    return len(passing.checks) + len(passing.trace.calls)


def _report(
    changes: Changes, places: _Places, chosen: list[Change], progress: _Progress | None = None, jobs: int = 1
) -> Report:
    chosen.sort(key=lambda change: ((FAULTS + HARMLESS).index(change.kind), change.call.index))

    def trial_of(number: int) -> Trial:
        return _try(changes.with_value(chosen[number]), changes)

    passing, numbers, trials = changes.passing, range(len(chosen)), []
    is_shared = FORKS and jobs > 1 and _size(passing) * len(chosen) > _CHECKS_WORTH_WORKERS
    for trial in in_forks(trial_of, numbers, min(jobs, len(chosen))) if is_shared else map(trial_of, numbers):
        trials.append(trial)
        if progress:
            progress(len(trials), len(chosen))
    possible = sum(len(place) for kind in places for place in kind)
    return Report(passing.trace.run, passing.suite.name, changes.seed, possible, trials, dict(changes.no_faults))


def _by_place(changes: Changes, kinds: tuple[Kind, ...]) -> _Places:
    def place(change: Change) -> object:
        owner = changes.owners.get(change.call.index)
        return owner.step.id if owner else change.call.name, change.argument

    possible = [change for change in changes if change.kind in kinds]
    shuffled = Random(changes.seed).sample(possible, len(possible))
    return [list(grouped(own, place).values()) for own in grouped(shuffled, lambda change: change.kind).values()]


def _spread(places: _Places) -> list[Change]:
    """In an order that has one change of every place before a second of any, with the kinds taking turns."""
    rounds = zip_longest(*(zip_longest(*kind) for kind in places), fillvalue=())
    turns = (turn for kinds in rounds for turn in zip_longest(*(filter(None, kind) for kind in kinds)))
    return [change for turn in turns for change in turn if change]


def _try(change: Change, changes: Changes) -> Trial:
    passing, edited = changes.passing, edit(changes.trace, change.call, change.add)
    result = evaluate(edited.trace, passing.suite, passing.evidence)
    newly_undecided = result.counts["undecided"] > passing.counts["undecided"]
    outcome: Outcome
    if change.kind in HARMLESS:
        outcome = "flagged" if result.roots else "ignored"
    elif not result.roots:
        outcome = "undecided" if newly_undecided else "missed"
    else:
        # A call that is moved across a message from the user may break a second promise, such as asking first.
        is_one = len(result.groups) == 1 or (change.add is not None and change.add.prompt != change.call.prompt)
        is_right = is_one and all(_blames(root, change, edited, changes) for root in result.roots)
        outcome = "caught" if is_right else "wrong_root"
    telling = result.roots or [
        check
        for check in (result.checks if newly_undecided else ())
        if check.status == "undecided" and getattr(passing.by_id.get(check.id), "status", None) != "undecided"
    ]
    how, message = change.how, telling[0].message if telling else ""
    shown = structs.replace(change.call, args=passing.masker.data(change.call.args))
    if change.argument and shown.args.get(change.argument) != change.call.args.get(change.argument):
        how, message = f"{change.argument} changed", ""  # the planted value is nearly the credential
    return Trial(
        kind=change.kind,
        call=change.call.index,
        step=passing.owners.get(change.call.index),
        argument=change.argument,
        change=f"{brief(shown)}: {how}",
        outcome=outcome,
        roots=[group.label for group in result.groups],
        message=message,
    )


def _blames(root: Check, change: Change, edited: Edited, changes: Changes) -> bool:
    """Whether a root leads a reader to the changed call, or to the place where it is missing."""
    passing, index = changes.passing, change.call.index
    about = {edited.original[call] for call in root.calls}
    if NEW in about or (index in about and change.kind != "foreign"):
        return True
    if root.kind == "rule":
        # A rule about the whole run names no call. One about a neighbour names the call that has lost it.
        relied = (set(c.calls) for c in passing.checks if c.origin.id == root.origin.id and index in c.calls)
        return not about or any(about & calls for calls in relied)
    owner = changes.owners.get(index)
    if owner is None or change.kind == "foreign":
        return False
    # Of two identical calls, nothing can tell which one went.
    twins = (
        passing.owners.get(c.index)
        for c in passing.trace.calls
        if c.name == change.call.name and essence(c) == essence(change.call)
    )
    return root.parts.copy in {owner.id, *twins}
