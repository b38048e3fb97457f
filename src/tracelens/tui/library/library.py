"""The runs that the app was opened on. Its methods block, and are for background jobs.

Every run keeps a summary. Traces and evaluations are kept only up to a budget, and are made again when asked for.
"""

import os
import time
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from threading import Lock

from msgspec.structs import replace

from tracelens.errors import TracelensError
from tracelens.judge.checking import make_checker
from tracelens.results.result import Evaluation
from tracelens.review.triage import Triage, default_reviewer
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.finding import Run, load_runs
from tracelens.suite.loading import load_suite
from tracelens.tui.library.entries import Entry, Facts, Shelf, facts_of, needs_judge, summarise
from tracelens.tui.library.live import Stamp, log_stamp, size_of, stamp, unfinished
from tracelens.tui.library.surveys import Survey, suite_files

_BUDGET = 100_000_000  # bytes, roughly
_WEIGHT_OF_A_CALL = 3000  # bytes, with its checks and without its result


class Library:
    def __init__(self, options: CheckOptions, reviewer: str | None, base: Path | None) -> None:
        """Runs are named relative to `base`."""
        self.options, self._reviewer, self._base = options, reviewer, base
        self.entries: list[Entry] = []
        self.triage: Triage | None = None
        self.store_error: TracelensError | None = None
        self._suites: dict[Path, tuple[list[Path], Stamp]] = {}
        self._held: dict[Shelf, int] = {}
        self._weight = 0
        self._lock, self._store_lock = Lock(), Lock()

    @cached_property
    def checker(self) -> Checker:
        """With a judge it opens the store, which the first frame does not wait for."""
        return make_checker(self.options)

    def read(self, shelf: Shelf) -> list[Run]:
        """Reads it if it is not in memory or has changed, and gives each of its runs an entry."""
        with shelf.lock:
            runs, now = shelf.runs, log_stamp(shelf.source.path)
            if runs is None or now != shelf.stamp:
                if shelf.stamp and size_of(now) > size_of(shelf.stamp):
                    shelf.grew_at = time.time()
                shelf.stamp, shelf.runs = now, None
                shelf.runs = runs = load_runs(shelf.source)
                self._describe(shelf, facts_of(runs, shelf.grew_at))
                calls = (call for run in runs for call in run.trace.calls)
                self._hold(shelf, sum(len(call.text or "") + _WEIGHT_OF_A_CALL for call in calls))
            return runs

    def adopt(self, shelf: Shelf, survey: Survey) -> None:
        """Takes the summaries that another process made, unless the log is live or has been read here meanwhile."""
        if roots := [root for _, summary in survey.runs for root in summary.roots]:
            self._load_tags({root.flags[0].run_key for root in roots})
        for suite, files in survey.suites.items():
            self._watch(suite, files)
        with shelf.lock:
            if shelf.runs is None:
                shelf.stamp = survey.stamp
                self._describe(shelf, [facts for facts, _ in survey.runs])
                for entry, (_, summary) in zip(shelf.entries, survey.runs, strict=False):
                    if not entry.live:
                        entry.summary, entry.basis, entry.judged, entry.error = summary, self.basis(entry), False, None

    def entry(self, shelf: Shelf, position: int, name: str) -> Entry:
        if position == len(shelf.entries):
            prefix = f"{self._base}{os.sep}" if self._base else ""
            name = Path(name).name if name == str(self._base) else name.removeprefix(prefix)
            shelf.entries.append(Entry(shelf, position, shelf.title or name))
            self.entries.append(shelf.entries[-1])
        return shelf.entries[position]

    def _describe(self, shelf: Shelf, runs: list[Facts]) -> None:
        for position, facts in enumerate(runs):
            self.entry(shelf, position, facts.run).facts = facts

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
        return replace(run, trace=unfinished(run.trace)) if entry.live else run

    def basis(self, entry: Entry) -> object:
        return self.checker, entry.shelf.stamp, entry.live

    def evaluate(self, entry: Entry) -> Evaluation:
        """Without asking the judge."""
        with entry.lock:
            self.read(entry.shelf)
            # The basis is taken first. If the log grows or goes quiet in between, the result is then made again.
            basis, evaluation = self.basis(entry), entry.evaluation
            if evaluation is None or entry.basis != basis:
                evaluation = self.checker.check(self.run(entry), judged=False)
                self._watch(evaluation.suite.path, suite_files(evaluation.suite, self.options))
                self._load_tags([evaluation.trace.key])
                # A judged summary outlives its evaluation, which the stored verdicts will give again.
                if not (entry.judged and entry.basis == basis):
                    entry.summary, entry.judged = summarise(evaluation), False
                entry.evaluation, entry.basis, entry.error = evaluation, basis, None
            return evaluation

    def judge(self, entry: Entry) -> Evaluation:
        basis = self.basis(entry)
        evaluation = self.checker.check(self.run(entry))
        with entry.lock:
            if entry.basis == basis:
                entry.evaluation, entry.summary, entry.judged = evaluation, summarise(evaluation), True
        return evaluation

    def wants_judge(self, evaluation: Evaluation) -> bool:
        return bool(self.options.judge) and needs_judge(evaluation)

    def _load_tags(self, run_keys: Collection[str]) -> None:
        from tracelens.store.database import Store

        with self._store_lock:
            try:
                self.triage = self.triage or Triage(Store(self.options.store), self._reviewer or default_reviewer())
                self.triage.load(run_keys)
                self.store_error = None
            except TracelensError as error:
                self.store_error = error

    def _watch(self, suite: Path, files: list[Path]) -> None:
        if suite not in self._suites or self._suites[suite][0] != files:
            self._suites[suite] = files, stamp(files)

    def suites_changed(self) -> bool:
        return any(stamp(files) != then for files, then in list(self._suites.values()))

    def reload_suites(self) -> None:
        """A broken suite raises, and leaves the last good one in use."""
        self._suites = {path: (files, stamp(files)) for path, (files, _) in list(self._suites.items())}
        checker = make_checker(self.options)
        checker.suite()
        for path in self._suites:
            load_suite(path)
        self.checker = checker
