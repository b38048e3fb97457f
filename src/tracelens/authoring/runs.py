"""Loads the runs that the user names to the authoring commands."""

from collections.abc import Iterator
from pathlib import Path

from tracelens.errors import TracelensError
from tracelens.runs.sources import Run, find_sources, load_runs


def runs_in(paths: list[Path]) -> Iterator[Run]:
    """Raises an error if the paths hold no run."""
    is_empty = True
    for source in find_sources(paths):
        for run in load_runs(source):
            is_empty = False
            yield run
    if is_empty:
        raise TracelensError(f"{', '.join(map(str, paths))}: found no log or run folder")
