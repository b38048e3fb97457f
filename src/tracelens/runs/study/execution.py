"""A study being run: every trial that is missing is performed, and every trial is checked and recorded."""

import tempfile
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tracelens.build import build_digest
from tracelens.errors import LogError, TracelensError
from tracelens.results.result import RunResult
from tracelens.runs.checker import Checker
from tracelens.runs.sources import Source, load_runs
from tracelens.runs.study.current import remember_suite
from tracelens.runs.study.folder import StudyFolder
from tracelens.runs.study.index import Basis, ResultsWriter
from tracelens.runs.study.materials import Materials
from tracelens.runs.study.plan import Study, Trial
from tracelens.runs.study.runner import as_finished
from tracelens.runs.study.seal import Seal
from tracelens.runs.study.trial import Performer
from tracelens.runs.unchecked import Unchecked
from tracelens.suite.loading import bundled_name
from tracelens.suite.model import Suite

_UNREADABLE_IN_A_ROW = 3
_LOG_HINT = "; this is what the agent printed, so if it saves its log to a file, add `log: FILE` to the study"


class Finished(NamedTuple):
    trial: Trial
    results: list[RunResult]
    """One, unless the trial's log holds several runs or could not be checked."""
    unchecked: Unchecked | None
    is_new: bool
    """False for a trial that an earlier command ran."""
    seal: Seal | None = None
    """A record of the trial's folder as it was when checked, by which a later change is noticed."""
    notes: Sequence[str] = ()
    """What `capture` would have said of the credentials in a new trial's folder."""


class Execution:
    def __init__(
        self, study: Study, out: Path | None, checker: Checker, scratch: Path, jobs: int | None = None
    ) -> None:
        """It raises for whatever is wrong with the study or the folder, and runs and writes nothing yet."""
        self.study, self.checker = study, checker
        self.materials = Materials(study, scratch)
        # This loads each suite with its waivers, before anyone can edit them.
        self._bases = {suite.path: _basis(suite, checker) for suite in self.materials.suites}
        self.performer = Performer(study, self.materials, scratch)
        self.folder = StudyFolder(out, study, self.materials.digests)
        self._jobs = jobs or study.spec.jobs
        self._stopped: str | None = None
        self.done, self.cost, self.without_cost = 0, 0.0, 0
        """The trials that have finished, their dollars by the logs' own figures, and how many logs gave no figure."""
        self._is_all_checked, self._unreadable = True, 0

    def stop(self, reason: str) -> None:
        """Call it after any trial. No new trial starts, and those under way finish and are still given."""
        self._stopped = self._stopped or reason

    def missing(self) -> Iterator[Trial]:
        return (trial for trial in self.study.trials() if trial.name not in self.folder.finished)

    def run(self) -> Generator[Finished, None, None]:
        """First the trials that were already there, and then each new one as it ends. Closing it aborts the study."""
        with self.folder.writing() as writer:
            for suite in self.materials.suites:
                remember_suite(self.folder.record, suite, self._bases[suite.path].suite)
            for trial in self.study.trials():
                if trial.name in self.folder.finished:
                    yield self._record(self._check(trial, is_new=False), writer)
            fault = yield from self._run_missing(writer)
            self.folder.end(self._stopped if self.done < self.study.planned else None)
            if fault:
                raise fault

    def _run_missing(self, writer: ResultsWriter) -> Generator[Finished, None, TracelensError | None]:
        """A fault of the study stops it, and is returned once the trials that are under way have finished."""
        trials = ((partial(self._perform, trial), self.performer.shared_database(trial)) for trial in self.missing())
        fault = None
        with ThreadPoolExecutor(self._jobs) as threads:
            try:
                for ended in as_finished(trials, threads, self._jobs, lambda: self._stopped):
                    if isinstance(error := ended.exception(), TracelensError):
                        fault = fault or error
                        self.stop(str(error))
                    else:
                        yield self._record(ended.result(), writer)
            except BaseException:
                self.performer.is_aborted = True
                self.checker.stop()
                raise
        return fault

    def _perform(self, trial: Trial) -> Finished:
        notes = self.performer.perform(trial, self.folder.place_of(trial.name))
        return self._check(trial, is_new=True)._replace(notes=notes)

    def _check(self, trial: Trial, *, is_new: bool) -> Finished:
        place, suite = self.folder.place_of(trial.name), self.materials.suite(trial)
        try:
            seal = Seal.of(str(place))
            runs = [replace(run, chosen_suite=str(suite.path)) for run in load_runs(Source(place, named=False))]
            return Finished(trial, list(map(self.checker.check, runs)), None, is_new, seal)
        except (TracelensError, OSError) as error:
            recipe = self.performer.recipe(trial)
            is_printed_log = isinstance(error, LogError) and recipe.log == "stdout" and not recipe.harness
            return Finished(trial, [], Unchecked(f"{error}{_LOG_HINT * is_printed_log}", str(place)), is_new)

    def _record(self, finished: Finished, writer: ResultsWriter) -> Finished:
        self.done += 1
        self._is_all_checked &= not finished.unchecked
        is_whole = self._is_all_checked and self.done == self.study.planned
        if finished.seal:
            basis = self._bases[self.materials.suite(finished.trial).path]
            writer.add(finished.trial.name, basis, finished.seal, finished.results, last=is_whole)
        for result in finished.results:
            self.cost += result.trace.usage.cost_usd or 0
            self.without_cost += result.trace.usage.cost_usd is None
        if (cap := self.study.spec.max_cost) and round(self.cost, 9) >= cap:
            self.stop(f"the cost reached max_cost, ${cap:g}, which can be raised")
        self._unreadable = self._unreadable + 1 if finished.unchecked and finished.is_new else 0
        if self._unreadable >= _UNREADABLE_IN_A_ROW:
            self.stop(f"{self._unreadable} trials in a row could not be checked")
        return finished


def _basis(suite: Suite, checker: Checker) -> Basis:
    return Basis(build_digest(), checker.digest_of(checker.suite_named(str(suite.path))), bundled_name(suite))


@contextmanager
def prepared(path: Path, out: Path | None, checker: Checker, jobs: int | None = None) -> Iterator[Execution]:
    study = Study(path)
    # Away from the user's project, so that a harness finds none of its instructions or settings in a folder above.
    with tempfile.TemporaryDirectory(prefix="tracelens-study-", ignore_cleanup_errors=True) as scratch:
        yield Execution(study, out, checker, Path(scratch).resolve(), jobs)
