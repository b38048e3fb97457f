"""The runs that the app was opened on. Its methods block, and are for background jobs.

Every run keeps a summary. Traces and evaluations are kept only up to a budget, and are made again when asked for.
"""

import dataclasses
import os
import time
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from threading import Lock

from msgspec.structs import replace

from tracelens.analysis.sample import as_saved_note
from tracelens.checking import make_checker
from tracelens.errors import TracelensError
from tracelens.results.listed import listed, needs_judge
from tracelens.results.result import RunResult
from tracelens.review.triage import Triage
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.sources import Run, load_runs
from tracelens.suite.loading import load_suite
from tracelens.trace.growing import GrowingLog
from tracelens.tui.library.entries import Checked, Entry, Facts, OpenLog, facts_of, files_of
from tracelens.tui.library.live import Stamp, is_worth_following, log_stamp, size_of, stamp, unfinished
from tracelens.tui.library.studies import FollowedStudies

_BUDGET = 100_000_000  # bytes, roughly
_WEIGHT_OF_A_CALL = 3000  # bytes, with its checks and without its result


class Library:
    def __init__(self, paths: list[Path], options: CheckOptions, reviewer: str | None) -> None:
        self.paths, self.options, self._reviewer, self._base = paths, options, reviewer, _common_folder(paths)
        self.name = " ".join(path.name or str(path) for path in paths) or "your recent logs"
        self.studies = FollowedStudies()
        self.scanning = "looking for runs"
        """What the scan is doing, until it is over."""
        self.logs: list[OpenLog] = []
        self.entries: list[Entry] = []
        self.triage: Triage | None = None
        self.store_error: TracelensError | None = None
        self.suite_problems: list[str] = []
        self._suites_as_saved: set[str] = set()
        """Those whose saved results are listed though nothing tells whether they have changed since."""
        self._suites: set[Path] = set()
        self._watched: dict[Path, Stamp] = {}
        """The files that the verdicts depend on."""
        self._held: dict[OpenLog, int] = {}
        self._weight = 0
        self._lock, self._store_lock = Lock(), Lock()

    @cached_property
    def checker(self) -> Checker:
        """With a judge it opens the store, which the first frame does not wait for."""
        return make_checker(self.options)

    @property
    def activity(self) -> str:
        return self.scanning or self.studies.unfinished

    def problems(self) -> list[str]:
        store = [f"tags cannot be read or saved: {self.store_error}"] if self.store_error else []
        return self.suite_problems + store + ([as_saved_note(self._suites_as_saved)] if self._suites_as_saved else [])

    def suites_in_use(self) -> list[str]:
        return list(dict.fromkeys(entry.summary.suite for entry in self.entries if entry.summary))

    def read(self, log: OpenLog) -> list[Run]:
        """Reads it if it is not in memory or has changed, and gives each of its runs an entry."""
        with log.lock:
            runs, now = log.runs, log_stamp(log.source.path)
            if runs is None or now != log.stamp:
                if log.stamp and size_of(now) > size_of(log.stamp):
                    log.grew_at = time.time()
                log.stamp, log.runs = now, None
                if log.growing is None and is_worth_following(now):
                    log.growing = GrowingLog(log.source.path, in_folder=not log.source.named)
                log.runs = runs = load_runs(log.source, log.growing)
                self._describe(log, [facts_of(run.trace, run.labels, log.grew_at) for run in runs])
                calls = (call for run in runs for call in run.trace.calls)
                self._hold(log, sum(len(call.text or "") + _WEIGHT_OF_A_CALL for call in calls))
            return runs

    def adopt(self, made: list[tuple[OpenLog, list[Checked], Stamp]]) -> None:
        """Takes what a worker or a study made of some logs, unless one is live or has been read here meanwhile."""
        if keys := {one.run.summary.key for _, runs, _ in made for one in runs if one.run.roots}:
            self._load_tags(keys)
        for log, runs, read_at in made:
            with log.lock:
                if log.runs is not None and not log.source.study:
                    continue
                log.stamp = read_at
                self._describe(log, [one.facts for one in runs])
                for entry, one in zip(log.entries, runs, strict=False):
                    self._watch(one.suite_files)
                    if one.run.summary.as_saved:
                        self._suites_as_saved.add(one.run.summary.suite)
                    if not entry.live:
                        entry.checked, entry.basis, entry.judged, entry.error = one.run, self.basis(entry), False, None
                        entry.evaluation = None

    def entry(self, log: OpenLog, position: int, name: str) -> Entry:
        if position == len(log.entries):
            prefix = f"{self._base}{os.sep}" if self._base else ""
            name = Path(name).name if name == str(self._base) else name.removeprefix(prefix)
            log.entries.append(Entry(log, position, log.title or name))
            self.entries.append(log.entries[-1])
        return log.entries[position]

    def _describe(self, log: OpenLog, runs: list[Facts]) -> None:
        may_be_live = len(runs) == 1 and not (log.source.study or log.source.path.is_dir())
        for position, facts in enumerate(runs):
            self.entry(log, position, facts.run).facts = facts if may_be_live else facts._replace(live_until=0)

    def _hold(self, log: OpenLog, weight: int) -> None:
        with self._lock:
            self._weight += weight - self._held.pop(log, 0)
            self._held[log] = weight
            while self._weight > _BUDGET and len(self._held) > 2:
                self._weight -= self._held.pop(oldest := next(iter(self._held)))
                oldest.runs = oldest.growing = None
                for entry in oldest.entries:
                    entry.evaluation = None

    def run(self, entry: Entry, runs: list[Run] | None = None) -> Run:
        """From the log's `runs`, if they have just been read."""
        runs = runs or self.read(entry.log)
        if entry.position >= len(runs):
            raise TracelensError(f"{entry.log.source.path}: this run is no longer in the file")
        run = runs[entry.position]
        return replace(run, trace=unfinished(run.trace)) if entry.live else run

    def basis(self, entry: Entry) -> object:
        return self.checker, entry.log.stamp, entry.live

    def evaluate(self, entry: Entry) -> RunResult:
        """Without asking the judge."""
        with entry.lock:
            runs = self.read(entry.log)
            # The basis is taken first. If the log goes quiet in between, the result is then made again.
            basis, evaluation = self.basis(entry), entry.evaluation
            if evaluation is None or entry.basis != basis:
                evaluation = self.checker.check(self.run(entry, runs), judged=False)
                self._watch(files_of(evaluation.suite))
                self._load_tags([evaluation.trace.key])
                # A judged summary outlives its evaluation, which the stored verdicts will give again.
                if not (entry.judged and entry.basis == basis):
                    entry.checked, entry.judged = listed(evaluation), False
                entry.evaluation, entry.basis, entry.error = evaluation, basis, None
            return evaluation

    def judge(self, entry: Entry) -> RunResult:
        basis = self.basis(entry)
        evaluation = self.checker.check(self.run(entry))
        with entry.lock:
            if entry.basis == basis:
                entry.evaluation, entry.checked, entry.judged = evaluation, listed(evaluation), True
        return evaluation

    def wants_judge(self, evaluation: RunResult) -> bool:
        return bool(self.options.judge) and needs_judge(evaluation)

    def _load_tags(self, run_keys: Collection[str]) -> None:
        from tracelens.store.database import Store

        with self._store_lock:
            try:
                self.triage = self.triage or Triage(Store(self.options.store), self._reviewer)
                self.triage.load(run_keys)
                self.store_error = None
            except TracelensError as error:
                self.store_error = error

    def _watch(self, suite_files: list[Path]) -> None:
        self._suites.update(suite_files[:1])
        for file in (*suite_files, self.options.evidence.truth):
            if isinstance(file, Path) and file not in self._watched:
                self._watched[file] = stamp([file])

    def load_suite(self) -> None:
        """It is watched from now on, so that an edit during the first evaluation is not missed."""
        self._watch(files_of(self.checker.suite()))

    def choose_suite(self, path: Path) -> None:
        """It is in use from the next reload, and is watched meanwhile in case that finds it broken."""
        self.options = dataclasses.replace(self.options, suite=str(path))
        self._watch([path])

    def suites_changed(self) -> bool:
        return any(stamp([file]) != then for file, then in list(self._watched.items()))

    def reload_suites(self) -> None:
        """A broken suite raises, and leaves the last good one in use."""
        self._watched = {file: stamp([file]) for file in list(self._watched)}
        checker = make_checker(self.options)
        checker.suite()
        for path in list(self._suites):
            load_suite(path)
        self.checker = checker


def _common_folder(paths: list[Path]) -> Path | None:
    """The folder that holds all the paths, as they were typed. Runs are named relative to it."""
    folders = [path if path.is_dir() and len(paths) == 1 else path.parent for path in paths]
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:  # none, or some absolute and some not
        return None
