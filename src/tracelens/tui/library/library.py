"""The runs that the app was opened on. Its methods block, and are for background jobs.

Every run keeps a summary. Traces and evaluations are kept only up to a budget, and are made again when asked for.
"""

import os
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock, RLock
from typing import NamedTuple

import msgspec

from tracelens.errors import TracelensError
from tracelens.evaluate.checker import Checker, CheckOptions
from tracelens.evaluate.result import Evaluation, Status
from tracelens.evaluate.waivers import waivers_path
from tracelens.evidence.runs import Run, Source, load_runs
from tracelens.jsondata import digest
from tracelens.review.checking import make_checker
from tracelens.review.tags import Flag, flag_of
from tracelens.review.triage import Triage, default_reviewer
from tracelens.suite.loading import load_suite
from tracelens.suite.model import Suite
from tracelens.suite.schema import Layer
from tracelens.trace.model import Usage
from tracelens.tui.library.live import Stamp, live_until, log_stamp, stamp, unfinished

_BUDGET = 100_000_000  # bytes, roughly


class RootSummary(NamedTuple):
    label: str
    flags: list[Flag]
    cascades: int


class Summary(NamedTuple):
    suite: str
    verdict: Status
    layers: dict[Layer, Status]
    failed: int
    undecided: int
    roots: list[RootSummary]
    needs_judge: bool
    inputs: str
    """A digest of them."""


@dataclass(eq=False)
class Shelf:
    """A log or a run folder, and its runs while they are in memory."""

    source: Source
    title: str = ""
    entries: "list[Entry]" = field(default_factory=list)
    runs: list[Run] | None = None
    stamp: Stamp = ()
    grew_at: float | None = None
    scanned: bool = False
    lock: Lock = field(default_factory=Lock)

    def has_changed(self) -> bool:
        return self.stamp != log_stamp(self.source.path)


@dataclass(eq=False)
class Entry:
    shelf: Shelf
    position: int
    name: str
    labels: dict[str, str] = field(default_factory=dict)
    calls: int | None = None
    duration: float | None = None
    usage: Usage = field(default_factory=Usage)
    asked: str = ""
    error: Exception | None = None
    summary: Summary | None = None
    evaluation: Evaluation | None = None
    live_until: float = 0
    live_by_choice: bool | None = None
    basis: object = None
    """What the summary was made from."""
    judged: bool = False
    lock: Lock = field(default_factory=Lock)

    @property
    def is_bad_input(self) -> bool:
        return isinstance(self.error, TracelensError) and not self.summary

    @property
    def live(self) -> bool:
        return time.time() < self.live_until if self.live_by_choice is None else self.live_by_choice


class Library:
    def __init__(self, options: CheckOptions, reviewer: str | None, base: Path | None) -> None:
        """Runs are named relative to `base`."""
        self.options, self._reviewer, self._base = options, reviewer, base
        self.entries: list[Entry] = []
        self.triage: Triage | None = None
        self.store_error: TracelensError | None = None
        self.checker = make_checker(replace(options, judge=None))
        self.judging: Checker | None = None
        self._suites: dict[Path, tuple[list[Path], Stamp]] = {}
        self._held: dict[Shelf, int] = {}
        self._weight = 0
        self._lock, self._store_lock, self._judge_lock = RLock(), Lock(), Lock()

    def read(self, shelf: Shelf) -> list[Run]:
        """Reads it if it is not in memory or has changed, and gives each of its runs an entry."""
        with shelf.lock:
            runs, now = shelf.runs, log_stamp(shelf.source.path)
            if runs is None or now != shelf.stamp:
                grew, shelf.stamp, shelf.runs = shelf.stamp not in ((), now), now, None
                shelf.grew_at = time.time() if grew else shelf.grew_at
                shelf.runs = runs = load_runs(shelf.source)
                for position, run in enumerate(runs):
                    self._describe(shelf, position, run, alone=len(runs) == 1)
                self._hold(shelf, sum(len(call.text or "") + 3000 for run in runs for call in run.trace.calls))
            return runs

    def entry(self, shelf: Shelf, position: int, name: str) -> Entry:
        if position == len(shelf.entries):
            prefix = f"{self._base}{os.sep}" if self._base else ""
            name = Path(name).name if name == str(self._base) else name.removeprefix(prefix)
            shelf.entries.append(Entry(shelf, position, shelf.title or name))
            self.entries.append(shelf.entries[-1])
        return shelf.entries[position]

    def _describe(self, shelf: Shelf, position: int, run: Run, *, alone: bool) -> None:
        entry, trace = self.entry(shelf, position, run.trace.run), run.trace
        entry.labels, entry.calls, entry.duration, entry.usage = (
            run.labels,
            len(trace.calls),
            trace.duration,
            trace.usage,
        )
        entry.asked = next((message.text[:400] for message in trace.messages if message.role == "user"), "")
        entry.live_until = live_until(trace, shelf.grew_at) if alone and not run.folder else 0

    def _hold(self, shelf: Shelf, weight: int) -> None:
        with self._lock:
            self._weight += weight - self._held.pop(shelf, 0)
            self._held[shelf] = weight
            while self._weight > _BUDGET and len(self._held) > 2:
                self._weight -= self._held.pop(oldest := next(iter(self._held)))
                oldest.runs = None
                for entry in oldest.entries:
                    entry.evaluation = None

    def run(self, entry: Entry) -> Run:
        runs = self.read(entry.shelf)
        if entry.position >= len(runs):
            raise TracelensError(f"{entry.shelf.source.path}: this run is no longer in the file")
        run = runs[entry.position]
        return msgspec.structs.replace(run, trace=unfinished(run.trace)) if entry.live else run

    def basis(self, entry: Entry) -> object:
        return self.checker, entry.shelf.stamp, entry.live

    def evaluate(self, entry: Entry) -> Evaluation:
        """Without asking the judge."""
        with entry.lock:
            run, evaluation = self.run(entry), entry.evaluation
            if evaluation is None or entry.basis != self.basis(entry):
                basis = self.basis(entry)
                evaluation = self.checker.check(run)
                self._watch(evaluation.suite)
                self._load_tags(evaluation)
                # A judged summary outlives its evaluation, which the stored verdicts will give again.
                if not (entry.judged and entry.basis == basis):
                    entry.summary, entry.judged = _summarise(evaluation), False
                entry.evaluation, entry.basis, entry.error = evaluation, basis, None
            return evaluation

    def judge(self, entry: Entry) -> Evaluation:
        with self._judge_lock:
            checker = self.judging = self.judging or make_checker(self.options)
        run, basis = self.run(entry), self.basis(entry)
        evaluation = checker.check(run)
        with entry.lock:
            if entry.basis == basis:
                entry.evaluation, entry.summary, entry.judged = evaluation, _summarise(evaluation), True
        return evaluation

    def wants_judge(self, evaluation: Evaluation) -> bool:
        return bool(self.options.judge) and _needs_judge(evaluation)

    def _load_tags(self, evaluation: Evaluation) -> None:
        from tracelens.review.store import Store

        with self._store_lock:
            try:
                self.triage = self.triage or Triage(Store(self.options.store), self._reviewer or default_reviewer())
                self.triage.load([evaluation.trace.key])
                self.store_error = None
            except TracelensError as error:
                self.store_error = error

    def _watch(self, suite: Suite) -> None:
        optional = suite.truth_script, self.options.evidence.truth_file
        files = [suite.path, waivers_path(suite), *filter(None, optional)]
        if suite.path not in self._suites or self._suites[suite.path][0] != files:
            self._suites[suite.path] = files, stamp(files)

    def suites_changed(self) -> bool:
        return any(stamp(files) != then for files, then in list(self._suites.values()))

    def reload_suites(self) -> None:
        """A broken suite raises, and leaves the last good one in use."""
        self._suites = {path: (files, stamp(files)) for path, (files, _) in list(self._suites.items())}
        checker = make_checker(replace(self.options, judge=None))
        checker.suite()
        for path in self._suites:
            load_suite(path)
        self.checker, self.judging = checker, None


def _needs_judge(evaluation: Evaluation) -> bool:
    undecided = (check for check in evaluation.checks if check.status == "undecided" and not check.rulings)
    return any(found.criterion for check in undecided for found in check.differences)


def _summarise(evaluation: Evaluation) -> Summary:
    roots = [
        RootSummary(group.label, [flag_of(evaluation, root) for root in group.roots], len(group.cascades))
        for group in evaluation.groups
    ]
    counts = evaluation.counts
    return Summary(
        evaluation.suite.name,
        evaluation.verdict,
        evaluation.layers,
        counts["fail"],
        counts["undecided"],
        roots,
        _needs_judge(evaluation),
        digest(evaluation.evidence.inputs),
    )
