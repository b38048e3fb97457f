"""Checking many runs for a command, under a progress bar."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import typer

from tracelens.checking import make_checker
from tracelens.cli.output import Progress, complain, note
from tracelens.render.styled import progress_bar
from tracelens.results.result import RunResult
from tracelens.runs.batch import Batch
from tracelens.runs.checker import CheckOptions
from tracelens.runs.unchecked import Unchecked, UncheckedByCause
from tracelens.text import plural

T = TypeVar("T")


@contextmanager
def watching(batch: Batch[T]) -> Iterator[tuple[Iterator[T | Unchecked], Progress]]:
    """The batch's results under a progress bar. However it ends, the workers stop and the judge's use is told."""

    def counted(results: Iterator[T | Unchecked], progress: Progress) -> Iterator[T | Unchecked]:
        for runs, result in enumerate(results, 1):
            yield result
            part = batch.done / max(batch.total, 1)
            bar = f"{progress_bar(part)} {part:4.0%}  " if batch.total > 1 else ""
            progress.show(f"checking {bar}{plural(runs, 'run')}")

    try:
        with Progress() as progress, closing(batch.results()) as results:
            yield counted(results, progress), progress
    finally:
        if usage := batch.checker.judge_usage():
            note(usage)


class CheckedRuns:
    """The runs under some paths, checked one by one. A file that cannot be read is named, and stops no other."""

    def __init__(self, paths: list[Path], options: CheckOptions) -> None:
        self._batch = Batch(paths, make_checker(options), lambda result: result, jobs=1)
        self._unchecked = UncheckedByCause()

    def __iter__(self) -> Iterator[RunResult]:
        with watching(self._batch) as (results, _):
            for result in results:
                if isinstance(result, Unchecked):
                    self._unchecked.add(result)
                else:
                    yield result
        for line in self._unchecked.lines():
            complain(line)

    def exit_if_any_unchecked(self) -> None:
        if self._unchecked:
            raise typer.Exit(2)
