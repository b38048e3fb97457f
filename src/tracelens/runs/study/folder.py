"""Writing a study's folder: its record, and its results as they come."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from tracelens.errors import TracelensError
from tracelens.files import DRAFT_PREFIX, write_file
from tracelens.jsondata import digest
from tracelens.masking import masked
from tracelens.runs.folder.layout import INDEX, RESULTS, RUNS, STUDY_RECORD
from tracelens.runs.study.index import ResultsWriter
from tracelens.runs.study.plan import Study
from tracelens.runs.study.record import REGRESSION, Commit, StudyRecord, finished_trials, read_record
from tracelens.text import some


class StudyFolder:
    def __init__(self, path: Path | None, study: Study, digests: dict[str, str]) -> None:
        """It refuses a folder that holds anything else, and writes nothing yet."""
        self.path = path = path or _default_folder(study, digests)
        self.record = StudyRecord(
            tracelens_study=1,
            name=study.path.stem,
            started_at=datetime.now(UTC),
            commit=_commit(study.path.parent),
            digests=masked(digests),
            matrix=masked(study.matrix),
            trials=study.spec.trials,
            planned=study.planned,
        )
        if (path / STUDY_RECORD).exists():
            self._go_on_from(read_record(path))
        elif path.exists() and (not path.is_dir() or any(not one.name.startswith(".") for one in path.iterdir())):
            raise TracelensError(f"{path}: this is not a study's folder, and it is not empty; name a new one with -o")
        self.finished = finished_trials(path)

    def _go_on_from(self, earlier: StudyRecord) -> None:
        then, now = earlier.digests, self.record.digests
        if changed := [name for name in then | now if then.get(name) != now.get(name)]:
            raise TracelensError(
                f"{self.path}: since these trials were run, the {some(changed)} changed; name a new folder with -o"
            )
        if earlier.trials > self.record.trials:
            raise TracelensError(
                f"{self.path}: it was started with `trials: {earlier.trials}`, which cannot be lowered"
            )
        self.record.started_at, self.record.commit = earlier.started_at, earlier.commit

    @contextmanager
    def writing(self) -> Iterator[ResultsWriter]:
        """The results start afresh, and so always agree with the run folders, wherever an earlier try was killed."""
        self.path.mkdir(parents=True, exist_ok=True)
        with _locked(self.path):
            self._save_record()
            (self.path / RUNS).mkdir(exist_ok=True)
            for draft in (self.path / RUNS).glob(f"{DRAFT_PREFIX}*"):
                shutil.rmtree(draft, ignore_errors=True)
            self.finished = finished_trials(self.path)
            for name in (INDEX, RESULTS):
                (self.path / name).unlink(missing_ok=True)  # and so a link is not written through
            with (self.path / RESULTS).open("wb") as results, (self.path / INDEX).open("wb") as index:
                yield ResultsWriter(results, index)

    def place_of(self, trial_name: str) -> Path:
        return self.path / RUNS / trial_name

    def end(self, stopped: str | None) -> None:
        self.record.ended_at, self.record.stopped = datetime.now(UTC), stopped
        self._save_record()

    def _save_record(self) -> None:
        write_file(
            self.path / STUDY_RECORD, [msgspec.json.format(msgspec.json.encode(self.record)), "\n"], Path.is_file
        )


def _default_folder(study: Study, digests: dict[str, str]) -> Path:
    """The latest folder of this very study if there is more to do in it, and else a new one.

    A model, a service or an installed agent can change with no digest changing, so old results never pass for new.
    """
    first = Path("studies", f"{study.path.stem}-{digest(digests)[:8]}")
    latest, new, number = None, first, 1
    while (new / STUDY_RECORD).exists():
        number += 1
        latest, new = new, first.with_name(f"{first.name}-{number}")
    if latest is None or not (latest / RUNS).is_dir():
        return new
    record = read_record(latest)
    is_done = record.stopped == REGRESSION or (record.ended_at and len(finished_trials(latest)) >= study.planned)
    return new if is_done else latest


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system frees the lock however this program ends."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TracelensError(f"{folder}: another `tracelens run` is at work in this folder") from None
        yield
    finally:
        os.close(descriptor)


def _commit(folder: Path) -> Commit | None:
    def git(*args: str) -> str:
        return subprocess.check_output(["git", *args], cwd=folder, stderr=subprocess.DEVNULL).decode(errors="replace")

    with suppress(OSError, subprocess.CalledProcessError):  # there is no git, no repository or no commit
        commit, _, subject = git("log", "-1", "--no-show-signature", "--format=%H %s").strip().partition(" ")
        return Commit(commit, masked(subject), bool(git("--no-optional-locks", "status", "--porcelain", "-uno")))
    return None
