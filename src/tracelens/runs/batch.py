"""Checks many runs, and gives their results in input order.

Every command and the app use it. The caller passes a function that reduces each result, and only what that returns is
kept.
"""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from tracelens.errors import TracelensError
from tracelens.results.result import RunResult
from tracelens.runs.checker import Checker
from tracelens.runs.folder.layout import RESULTS, STUDY_RECORD
from tracelens.runs.saved import holds_results
from tracelens.runs.sources import Run, Source, find_sources, is_own_output
from tracelens.runs.unchecked import Unchecked
from tracelens.runs.work import TASKS_AHEAD_PER_WORKER, Piece, Work
from tracelens.trace.logs.logfile import LogFile
from tracelens.trace.logs.source import STDIN

T = TypeVar("T")

# Starting workers takes about as long as checking this many bytes of log. Even a tiny run costs something.
_WORTH_FORKING, _WORTH_SPAWNING, _LEAST_COST = 500_000, 6_000_000, 20_000
_RUNS_WORTH_SENDING = 60
_PIECES_IN_A_TASK, _PIECES_IN_A_CLUSTERS_TASK = 8, 100


class Batch(Generic[T]):
    def __init__(
        self,
        places: Iterable[Path | Source],
        checker: Checker,
        keep: Callable[[RunResult], T],
        *,
        takes_saved: bool = False,
        baselines: int = 0,
        judged: bool = True,
        jobs: int | None = None,
        cluster: str | None = None,
        forks: bool = True,
    ) -> None:
        """`keep` runs in the workers, so it must be picklable.

        Without the address of a `cluster` the batch starts its own `jobs` workers, once there is enough work. A program
        that has threads must not let it fork.

        Without `takes_saved`, the saved results of an earlier check are refused. With it, `keep` must be `summarise`,
        and a study's runs are checked only where its results are out of date. Those of a study among the first
        `baselines` places are taken as they were.
        """
        if cluster is not None and checker.judge:
            raise TracelensError("--cluster cannot be used with --judge, whose cap on requests holds for one process")
        if cluster is not None and jobs:
            raise TracelensError("--jobs is of no use with --cluster, which uses every worker; leave one of them out")
        if checker.options.suite:
            checker.suite()  # if it is broken, say so before any log is read
        as_saved = takes_saved and not (checker.options.suite or checker.options.judge)
        self._places = [
            (one, [one] if isinstance(one, Source) else list(find_sources([one], saved=as_saved and n < baselines)))
            for n, one in enumerate(places)
        ]
        sources = [source for _, sources in self._places for source in sources]
        self._known: list[list[Any] | None] = [None] * len(sources)
        if as_saved and not checker.judge and any(source.study for source in sources):
            from tracelens.runs.study.current import SavedResults

            self._known = list(map(SavedResults(checker, takes_judged=True).summaries_of, sources))
        self._sources = [source for source, known in zip(sources, self._known, strict=True) if known is None]
        """Those that are to be read."""
        only_saved = takes_saved and are_saved(sources)
        self.checker, self._work = checker, Work(checker, keep, takes_saved, judged, only_saved)
        self._jobs, self._cluster, self._forks = jobs or cores(), cluster, forks
        self.total, self.done = len(sources), 0
        """How many files and run folders there are, and how many have been dealt with."""
        self.passed_over = 0
        """How many of those plainly held no run."""
        self.place = 0
        """Which of the places the latest result is from. Each gives at least one."""

    def results(self) -> Generator[T | Unchecked, None, None]:
        """Close it to stop the workers."""
        with closing(self.by_source()) as by_source:
            for self.place, (path, sources) in enumerate(self._places):  # noqa: B020
                found = 0
                for source, results in zip(sources, by_source, strict=False):
                    before = found
                    for result in results:
                        found += 1
                        yield result
                    self.done += 1
                    self.passed_over += found == before and source.path.name != STUDY_RECORD
                if not found:
                    kept = [folder / RESULTS for folder in self.studies(self.place)]
                    cure = f"; give `report` or `compare` {kept[0]} for the results as they were" if kept else ""
                    yield Unchecked(f"{path}: no runs were found in it{cure}")

    def studies(self, place: int | None = None) -> list[Path]:
        """The folders of the studies in one of the places, or in all."""
        places = self._places if place is None else [self._places[place]]
        return [one.path.parent for _, sources in places for one in sources if one.path.name == STUDY_RECORD]

    @property
    def is_sure_to_go_on(self) -> bool:
        """Whether another result will follow, as far as that is known without reading any further."""
        return self.place + 1 < len(self._places)

    @cached_property
    def is_worth_workers(self) -> bool:
        return self._jobs > 1 and _cost(self._sources) > (_WORTH_FORKING if self._forks else _WORTH_SPAWNING)

    def by_source(self) -> Generator[Iterator[T | Unchecked], None, None]:
        """The results of each source in turn."""
        with closing(self._stream()) as stream:
            for known in self._known:
                yield iter(stream.__next__, None) if known is None else iter(known)

    def _stream(self) -> Generator[T | Unchecked | None, None, None]:
        """The results of the sources that are to be read, with None after those of each."""
        work, checker, pieces = self._work, self.checker, list[Piece](self._sources)
        if checker.judge and work.judged:
            from tracelens.runs.parallel import Threads

            # The runs wait for the judge together, and in one process, so that its cap holds for the whole command.
            with Threads(checker.threads) as threads:
                try:
                    yield from work.shared_out(work.read(pieces), threads, checker.threads, 1)
                finally:
                    checker.stop()  # or the process could not end until the judge had answered
        elif self._cluster is not None:
            from tracelens.runs.cluster import Cluster

            with Cluster(self._cluster) as cluster:
                pieces = self._pieces(read_here=_is_only_ours)
                size = _task_size(pieces, cluster.workers, _PIECES_IN_A_CLUSTERS_TASK)
                yield from work.shared_out(pieces, cluster, cluster.workers, size, elsewhere=True)
        elif self.is_worth_workers and _are_worth_sending(pieces := self._pieces()):
            from tracelens.runs.parallel import Processes

            with Processes(min(self._jobs, len(pieces)), forks=self._forks) as processes:
                size = _task_size(pieces, self._jobs, _PIECES_IN_A_TASK)
                yield from work.shared_out(pieces, processes, self._jobs, size)
        else:
            yield from map(work.finish, work.read(pieces))

    def _pieces(self, read_here: Callable[[Source], bool] = lambda source: False) -> list[Piece]:
        """What to send to workers. A sole source may hold many runs, so it is read here and they are shared out."""
        pieces: list[Piece] = []
        for source in self._sources:
            pieces += self._work.read([source]) if len(self._sources) == 1 or read_here(source) else [source]
        return pieces


def _are_worth_sending(pieces: list[Piece]) -> bool:
    return isinstance(pieces[0], Source) or sum(isinstance(piece, Run) for piece in pieces) >= _RUNS_WORTH_SENDING


def _task_size(pieces: list[Piece], workers: int, largest: int) -> int:
    return max(1, min(largest, len(pieces) // (2 * workers * TASKS_AHEAD_PER_WORKER)))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _is_pipe(source: Source) -> bool:
    return source.named and (source.path == STDIN or source.path.is_fifo())


def _is_only_ours(source: Source) -> bool:
    """Whether another process would find something else under this name."""
    is_stream = source.path.parts[:2] in (("/", "dev"), ("/", "proc"))
    return is_stream or _is_pipe(source) or is_own_output(source.path)


def are_saved(sources: Iterable[Source]) -> bool:
    """Whether they hold only saved results, as far as can be told without reading from a pipe."""
    return all(source.path.name == STUDY_RECORD or _may_be_saved(source) for source in sources)


def _may_be_saved(source: Source) -> bool:
    with suppress(OSError):
        return _is_pipe(source) or (source.path.is_file() and holds_results(LogFile(source.path)))
    return False


def _cost(sources: list[Source]) -> int:
    """In bytes of log. It is nothing if there is a pipe among them, since only this process can read that."""
    cost = 0
    for source in sources:
        with suppress(OSError):
            if _is_pipe(source):
                return 0
            cost += max(source.path.stat().st_size, _LEAST_COST)
    return cost
