"""Checking many runs: in input order, on all cores, keeping of each only what the caller makes of it."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import Struct

from tracelens.errors import TracelensError
from tracelens.jsondata import gc_paused
from tracelens.judge.checking import make_checker
from tracelens.results.result import RunResult
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.finding import Run, Source, find_sources, load_runs
from tracelens.runs.saved import holds_results, is_lost_share, read_results
from tracelens.text import plural, printable
from tracelens.trace.logfile import LogFile, UnknownFormat
from tracelens.trace.source import STDIN

T = TypeVar("T")

# Starting processes takes about as long as checking this many bytes of log. Even a tiny run costs something.
_WORTH_A_POOL, _LEAST_COST = 500_000, 20_000
_RUNS_WORTH_A_POOL = 60
_AT_A_TIME = 8


class Unchecked(Struct, frozen=True):
    """A file that could not be read, or a run that could not be checked."""

    cause: str
    run: str = ""

    def __str__(self) -> str:
        return self.cause if self.run in self.cause else f"{self.cause} (checking {self.run})"


_Loaded = tuple[Run, str] | RunResult | Unchecked


class Troubles:
    """What went unchecked, by cause. A broken suite or a missing input is one cause however many runs it stops."""

    def __init__(self) -> None:
        self._runs: dict[str, tuple[str, int]] = {}

    def __len__(self) -> int:
        return len(self._runs)

    def add(self, unchecked: Unchecked) -> bool:
        """Whether the cause is new."""
        first, count = self._runs.get(unchecked.cause, (unchecked.run, 0))
        self._runs[unchecked.cause] = first, count + 1
        return not count

    @property
    def count(self) -> int:
        return sum(count for _, count in self._runs.values())

    def lines(self) -> list[str]:
        lines = []
        for cause, (run, count) in self._runs.items():
            runs = f"{run} and {plural(count - 1, 'more run')}" if run and count > 1 else run
            lines.append(printable(str(Unchecked(cause, runs))))
        return lines

    def repeats(self) -> int:
        """How many runs were stopped by a cause that had already stopped another."""
        return sum(count - 1 for run, count in self._runs.values() if run)


class Batch(Generic[T]):
    def __init__(
        self,
        paths: Iterable[Path],
        options: CheckOptions,
        of_run: Callable[[RunResult], T],
        takes_saved: bool = False,
        jobs: int | None = None,
    ) -> None:
        """`of_run` may be called in another process. Without `takes_saved`, saved results are refused."""
        self._work = _Work(options, of_run, takes_saved)
        if options.suite:
            self._work.checker.suite()  # if it is broken, say so before any log is read
        self._places = [(path, list(find_sources([path]))) for path in paths]
        self._jobs = jobs or cores()
        self.total = sum(len(sources) for _, sources in self._places)
        self.done = 0
        """Of `total` files and run folders."""
        self.place = 0
        """Which of the paths the latest result is from. Each gives at least one."""

    def judge_usage(self) -> str | None:
        return self._work.checker.judge_usage() if self._work.options.judge else None

    def results(self) -> Generator[T | Unchecked, None, None]:
        """Close it to stop the workers."""
        by_source = self._by_source([source for _, sources in self._places for source in sources])
        try:
            for place, (path, sources) in enumerate(self._places):
                self.place, empty = place, True
                for _ in sources:
                    for result in next(by_source):
                        empty = False
                        yield result
                    self.done += 1
                if empty:
                    yield Unchecked(f"{path}: no runs were found in it")
            next(by_source, None)  # lets the workers end in good order
        finally:
            by_source.close()

    def _by_source(self, sources: list[Source]) -> Generator[Iterable[T | Unchecked], None, None]:
        work, workers = self._work, min(self._jobs, len(sources))
        if work.options.judge:
            # One process, so that the cap on calls and the token count are the whole command's.
            yield from work.in_threads(sources)
        elif workers > 1 and _worth_a_pool(sources):
            from tracelens.runs.parallel import in_processes

            size = max(1, min(_AT_A_TIME, len(sources) // (8 * workers)))
            for results in in_processes(work, (sources[n : n + size] for n in range(0, len(sources), size)), workers):
                yield from results
        else:
            yield from (work.one_source(source, self._jobs) for source in sources)


class _Work(Generic[T]):
    def __init__(self, options: CheckOptions, of_run: Callable[[RunResult], T], takes_saved: bool) -> None:
        self.options, self._of_run, self._takes_saved = options, of_run, takes_saved

    def __reduce__(self) -> tuple[Any, ...]:
        return _Work, (
            self.options,
            self._of_run,
            self._takes_saved,
        )  # a process that is not forked makes its own checker

    def __call__(self, sources: list[Source]) -> list[list[T | Unchecked]]:
        return [list(map(self.finish, self.load(source))) for source in sources]

    @cached_property
    def checker(self) -> Checker:
        return make_checker(self.options)

    def load(self, source: Source) -> Iterator[_Loaded]:
        try:
            try:
                runs, log = load_runs(source), LogFile(source.path)
            except UnknownFormat as error:  # its file is still open, which matters for a pipe
                if not (error.log and holds_results(error.log)):
                    raise
                if not self._takes_saved:
                    raise TracelensError(
                        f"{error.log.name}: these are saved results, for `report` or `compare`"
                    ) from None
                runs, log = [], error.log
            name = printable(str(source.path))
            yield from ((run, f"{name}#{n}" if len(runs) > 1 else name) for n, run in enumerate(runs))
            if not runs and self._takes_saved:
                yield from _saved_in(log)
        except TracelensError as error:
            yield Unchecked(str(error))

    def finish(self, loaded: _Loaded) -> T | Unchecked:
        if isinstance(loaded, Unchecked):
            return loaded
        if isinstance(loaded, RunResult):
            return self._of_run(loaded)
        run, source = loaded
        try:
            with gc_paused():
                result = self.checker.check(run)
                result.source = source
                return self._of_run(result)
        except TracelensError as error:
            return Unchecked(str(error), source)

    def one_source(self, source: Source, workers: int) -> Iterator[T | Unchecked]:
        """A log with many runs is read once, here, and its runs are shared out."""
        loaded = self.load(source)
        first = list(islice(loaded, _RUNS_WORTH_A_POOL))
        if workers == 1 or len(first) < _RUNS_WORTH_A_POOL or not isinstance(first[0], tuple):
            yield from map(self.finish, chain(first, loaded))
            return
        from tracelens.runs.parallel import in_processes

        runs = [*first, *loaded]
        starts = range(0, len(runs), _AT_A_TIME)
        for results in in_processes(partial(self._finish_some, runs), starts, min(workers, len(starts))):
            yield from results

    def _finish_some(self, runs: list[_Loaded], start: int) -> list[T | Unchecked]:
        return list(map(self.finish, runs[start : start + _AT_A_TIME]))

    def in_threads(self, sources: list[Source]) -> Iterator[Iterable[T | Unchecked]]:
        """Lets the questions of different runs wait for the judge together. None marks the end of a source."""
        from tracelens.runs.parallel import in_threads

        loaded = (one for source in sources for part in (self.load(source), [None]) for one in part)
        results = in_threads(lambda one: None if one is None else self.finish(one), loaded, self.checker.threads)
        try:
            yield from (iter(results.__next__, None) for _ in sources)
        except BaseException:
            self.checker.stop()  # or the process could not end until the judge had answered
            raise


def _saved_in(log: LogFile) -> Iterator[RunResult | Unchecked]:
    if is_lost_share(log.path):
        yield Unchecked(f"{log.name}: the file is empty")
    for record in read_results(log) if holds_results(log) else ():
        yield record if isinstance(record, RunResult) else Unchecked(str(record))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _worth_a_pool(sources: list[Source]) -> bool:
    cost = 0
    for source in sources:
        if source.path == STDIN or source.path.is_fifo():  # only this process can read those
            return False
        with suppress(OSError):
            cost += max(source.path.stat().st_size, _LEAST_COST)
    return cost > _WORTH_A_POOL
