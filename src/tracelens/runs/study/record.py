"""A study's record, tracelens-study.json: when it ran, what it was made from, and whether it finished."""

import os
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from tracelens.errors import TracelensError
from tracelens.evidence.jsonfile import read_json
from tracelens.runs.folder.layout import RUNS, STUDY_RECORD
from tracelens.runs.folder.manifest import Moment

REGRESSION = "a regression was certain"
"""Why a study stopped, if it has its answer although trials are missing."""


class Commit(Struct):
    id: str
    subject: str
    dirty: bool
    """Tracked files differed from the commit."""


class StudyRecord(Struct, kw_only=True, omit_defaults=True):
    tracelens_study: Literal[1]
    name: str
    started_at: Moment
    commit: Commit | None = None
    """The commit that was checked out in the git repository that holds the study file."""
    digests: dict[str, str]
    """Of the `study`, and of each `suite NAME`, `skill PATH`, `file PATH` and `mcp PATH` that it uses."""
    matrix: dict[str, list[str]] = {}
    trials: int
    """How many trials were planned for each task in each cell."""
    planned: int
    ended_at: Moment | None = None
    """None while it runs, and after it was interrupted."""
    stopped: str | None = None
    """Why it ended before all of its trials had run."""


def read_record(folder: Path) -> StudyRecord:
    if (path := _no_link(folder / STUDY_RECORD)).exists() and not path.is_file():
        raise TracelensError(f"{path}: this is not a regular file")  # a pipe could keep us waiting for ever
    try:
        return msgspec.convert(read_json(path), StudyRecord)
    except msgspec.ValidationError as error:
        raise TracelensError(f"{path}: damaged, or from a later tracelens: {error}") from None


def finished_trials(folder: Path) -> set[str]:
    """Their names. A run folder has a hidden name until it is whole."""
    if not _no_link(folder / RUNS).is_dir():
        return set()
    with os.scandir(folder / RUNS) as entries:
        return {entry.name for entry in entries if entry.name[0] != "." and entry.is_dir()}


def _no_link(path: Path) -> Path:
    """The study may be a stranger's, and a link could lead anywhere."""
    if path.is_symlink():
        raise TracelensError(f"{path}: a link is not followed in a study's folder")
    return path


def require_whole(folder: Path) -> None:
    record, finished = read_record(folder), len(finished_trials(folder))
    is_only_results = record.ended_at and not record.stopped and not (folder / RUNS).exists()  # as kept from CI
    if finished < record.planned and not is_only_results:
        why = f" ({record.stopped})" if record.stopped else ""
        raise TracelensError(
            f"{folder}: only {finished:,} of the study's {record.planned:,} trials have run{why}; "
            "`tracelens run` with the same folder goes on from there"
        )
