"""Summaries of many runs, made in other processes so that the list fills on every core."""

import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import redirect_stderr, suppress
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from tracelens.engine.waivers import waivers_path
from tracelens.errors import TracelensError
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.finding import Source, load_runs
from tracelens.suite.model import Suite
from tracelens.tui.library.entries import Facts, Summary, facts_of, summarise
from tracelens.tui.library.live import Stamp, log_stamp, size_of, stamp

# Starting the workers takes about as long as checking this many bytes of log. Even a tiny run costs something.
_WORTH_WORKERS, _LEAST_COST = 15_000_000, 100_000
_AT_ONCE = 8  # sources that fill the screen before the workers are up, and that a worker is given at a time
_MOST_WORKERS = 8


class Survey(NamedTuple):
    """Of one log or run folder."""

    stamp: Stamp
    runs: list[tuple[Facts, Summary]]
    suites: dict[Path, list[Path]]
    """The suites that checked it, each with the files that it depends on."""


def suite_files(suite: Suite, options: CheckOptions) -> list[Path]:
    return [suite.path, waivers_path(suite), *filter(None, (suite.truth_script, options.evidence.truth_file))]


class _Surveyor:
    def __init__(self, options: CheckOptions) -> None:
        self._options = replace(options, judge=None)

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self._options)

    def __call__(self, sources: Sequence[Source]) -> list[Survey | None]:
        return list(map(self._survey, sources))

    def _survey(self, source: Source) -> Survey | None:
        with suppress(Exception):  # the app then checks it itself, and shows the error
            then, runs = log_stamp(source.path), load_runs(source)
            summaries = [summarise(self._checker.check(run)) for run in runs]
            suites = {suite.path: suite_files(suite, self._options) for suite in map(self._checker.suite, runs)}
            return Survey(then, list(zip(facts_of(runs), summaries, strict=True)), suites)
        return None


def surveys(sources: Sequence[Source], checker: Checker) -> Generator[Survey | None, None, None]:
    """One for each source, in order, and then None for ever. None leaves the source to the caller."""
    yield from repeat(None, _AT_ONCE)
    if _suits_workers(rest := sources[_AT_ONCE:], checker):
        with suppress(TracelensError, OSError):  # a worker has died, or none can be started
            yield from _in_workers(rest, checker.options)
    yield from repeat(None)


def _suits_workers(sources: Sequence[Source], checker: Checker) -> bool:
    """Live evidence is fetched once, so that every run is held to the same truth. A pipe can be read only here."""
    evidence, stamps = checker.options.evidence, stamp(source.path for source in sources)
    is_folder = [source.path.is_dir() for source in sources]
    fetches = evidence.database or (checker.suite().truth_script and not evidence.truth_file and not all(is_folder))
    has_pipe = not all(folder or file for folder, file in zip(is_folder, stamps, strict=True))
    return not (fetches or has_pipe) and sum(max(size_of((one,)), _LEAST_COST) for one in stamps) > _WORTH_WORKERS


def _in_workers(sources: Sequence[Source], options: CheckOptions) -> Iterator[Survey | None]:
    from multiprocessing import resource_tracker

    from tracelens.runs.batch import cores
    from tracelens.runs.parallel import in_processes

    if (workers := min(cores(), _MOST_WORKERS, len(sources))) < 2:
        return
    if sys.platform != "win32":
        with redirect_stderr(sys.__stderr__):  # it asks for the descriptor, and Textual's stand-in has none
            resource_tracker.ensure_running()
    size = max(1, min(_AT_ONCE, len(sources) // (4 * workers)))
    shares = (sources[at : at + size] for at in range(0, len(sources), size))
    for results in in_processes(_Surveyor(options), shares, workers, forks=False):
        yield from results
