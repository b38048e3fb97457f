"""A study's record, tracelens-study.json: when it ran, what it was made from, and whether it finished."""

import os
from pathlib import Path
from typing import Literal

from msgspec import Struct

from tracelens.errors import TracelensError
from tracelens.files import no_link
from tracelens.runs.folder.layout import RUNS, STUDY_RECORD
from tracelens.runs.folder.manifest import Moment
from tracelens.runs.folder.reading import read_stored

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
    return read_stored(folder / STUDY_RECORD, StudyRecord, "tracelens_study", 1)


def finished_trials(folder: Path) -> set[str]:
    """Their names. A run folder has a hidden name until it is whole."""
    if not no_link(folder / RUNS).is_dir():
        return set()
    with os.scandir(folder / RUNS) as entries:
        return {entry.name for entry in entries if entry.name[0] != "." and entry.is_dir()}


def require_whole(folder: Path) -> None:
    record, finished = read_record(folder), len(finished_trials(folder))
    is_only_results = record.ended_at and not record.stopped and not (folder / RUNS).exists()  # as kept from CI
    if finished < record.planned and not is_only_results:
        why = f" ({record.stopped})" if record.stopped else ""
        raise TracelensError(
            f"{folder}: only {finished:,} of the study's {record.planned:,} trials have run{why}; "
            "`tracelens run` with the same folder goes on from there"
        )
