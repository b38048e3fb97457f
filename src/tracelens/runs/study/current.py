"""Decides which of a study's saved results are up to date, and which runs must be checked again."""

import os
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from tracelens.build import build_digest
from tracelens.errors import TracelensError
from tracelens.files import write_file
from tracelens.jsondata import digest
from tracelens.results.summary import RunSummary
from tracelens.runs.checker import Checker
from tracelens.runs.folder.layout import RESULTS
from tracelens.runs.sources import Source
from tracelens.runs.study.index import Basis, IndexedTrial, as_saved, read_index
from tracelens.runs.study.record import StudyRecord, read_record
from tracelens.runs.unchecked import Unchecked
from tracelens.suite.loading import bundled_suites
from tracelens.suite.model import Suite
from tracelens.text import printable


class Current(NamedTuple):
    trial: IndexedTrial
    suite: Suite | None
    """None if it is neither named nor known on this machine. The trial's summaries are then marked `as_saved`."""


class _Standing(NamedTuple):
    suite: Suite | None
    path: str | None
    """Where the suite is, if the user has not named it and it is not bundled."""
    change: str | None


class SavedResults:
    """The studies' results as they stand when it is first asked about each."""

    def __init__(self, checker: Checker, *, takes_judged: bool) -> None:
        """Without `takes_judged`, a result in which a judge had a say is not used."""
        self.checker, self._takes_judged = checker, takes_judged
        self._is_usable = not checker.options.evidence
        self._index_of, self._standing_of = cache(read_index), cache(partial(_standing, checker))

    def summaries_of(self, source: Source) -> list[RunSummary] | list[Unchecked] | None:
        """For a trial as `of` does, and for a study's results file as they were. None if the source is to be read."""
        if source.study and source.path.name == RESULTS and self._is_usable:
            return as_saved(source.study, only_whole=True)
        found = self.of(source)
        if isinstance(found, Current):
            return found.trial.summaries()
        return [found] if found else None

    def of(self, source: Source) -> Current | Unchecked | None:
        """None if the run is to be checked. Unchecked if it would have to be, and its suite was not named."""
        if (study := source.study) is None or not self._is_usable:
            return None
        trial, folder = self._index_of(study).get(source.path.name), str(source.path)
        if trial is None or (not self._takes_judged and any(run.was_judged for run in trial.runs)):
            return None
        standing = self._standing_of(study, trial.basis)
        if change := standing.change or (not trial.seal.fits(folder) and "the run's folder has"):
            if self.checker.options.suite or trial.basis.bundled:
                return None
            return Unchecked(
                f"{study}: {change} changed since the results were saved; pass --suite {standing.path or 'SUITE'} to "
                f"check the runs again, or give `report` or `compare` {study / RESULTS} for the results as they were",
                folder,
            )
        # The study may have been moved since, or be named in another way.
        for position, summary in enumerate(summaries := trial.summaries()):
            summary.run = f"{folder}#{position}" if len(summaries) > 1 else folder
            summary.source, summary.as_saved = printable(summary.run), standing.suite is None
        return Current(trial, standing.suite)


def _standing(checker: Checker, study: Path, basis: Basis) -> _Standing:
    """Loading a suite runs none of its code, and no path is taken from the study's folder."""
    name = checker.options.suite or (basis.bundled if basis.bundled in bundled_suites() else None)
    path = None if name else _recall_suite(study, basis.suite)
    if basis.build != build_digest():
        return _Standing(None, path, "tracelens or a reader plugin has")
    if not (name := name or path):
        return _Standing(None, None, None)
    with suppress(TracelensError):
        if checker.digest_of(suite := checker.suite_named(name)) == basis.suite:
            return _Standing(suite, path, None)
    return _Standing(None, path, "the suite or its waivers have")


def remember_suite(record: StudyRecord, suite: Suite, suite_digest: str) -> None:
    """Notes where the suite is, in the user's own cache. The study's folder cannot be trusted to say."""
    with suppress(TracelensError):
        write_file(_note_of(record, suite_digest), [os.fsencode(suite.path.absolute())], Path.is_file)


def _recall_suite(study: Path, suite_digest: str) -> str | None:
    with suppress(TracelensError, OSError):
        path = os.fsdecode(_note_of(read_record(study), suite_digest).read_bytes())
        return path if Path(path).is_file() else None
    return None


def _note_of(record: StudyRecord, suite_digest: str) -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("tracelens") / "study-suites" / digest(record.started_at.isoformat(), suite_digest)
