"""Checking many runs for a command, under a progress bar."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self, TypeVar

import typer

from tracelens.checking import make_checker
from tracelens.cli.output import complain, note
from tracelens.render.document import drawn_bar
from tracelens.results.result import RunResult
from tracelens.runs.batch import Batch
from tracelens.runs.checker import CheckOptions
from tracelens.runs.unchecked import Unchecked, UncheckedByCause
from tracelens.text import clip, plural

T = TypeVar("T")


_QUIET_SECONDS, _REDRAW_SECONDS, _BAR_WIDTH = 0.5, 0.1, 24


class Progress:
    """One line on stderr, if that is a terminal. Unless it is wanted `at_once`, only once the work turns out long."""

    def __init__(self, text: Callable[[], str], *, at_once: bool = False) -> None:
        self._text, self._on_screen = text, False
        self._due = time.monotonic() + _QUIET_SECONDS * (not at_once) if sys.stderr.isatty() else float("inf")

    def __enter__(self) -> Self:
        self.show()
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def show(self) -> None:
        if time.monotonic() >= self._due:
            self._due, self._on_screen = time.monotonic() + _REDRAW_SECONDS, True
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            print(f"\r\x1b[K{clip(self._text(), width - 1)}", end="", file=sys.stderr, flush=True)

    def clear(self, *, for_stdout: bool = False) -> None:
        """Makes way for other output, until the next `show`."""
        if self._on_screen and (not for_stdout or sys.stdout.isatty()):
            self._due, self._on_screen = 0, False
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def watching(batch: Batch[T]) -> Iterator[tuple[Iterator[T | Unchecked], Progress]]:
    """The batch's results under a progress bar. However it ends, the workers stop and the judge's use is told."""
    runs = 0

    def text() -> str:
        part = batch.done / max(batch.total, 1)
        bar = f"▕{drawn_bar(part, _BAR_WIDTH):<{_BAR_WIDTH}}▏ {part:4.0%}  " if batch.total > 1 else ""
        return f"checking {bar}{plural(runs, 'run')}"

    def counted(results: Iterator[T | Unchecked], progress: Progress) -> Iterator[T | Unchecked]:
        nonlocal runs
        for result in results:
            yield result
            runs += 1
            progress.show()

    try:
        with Progress(text) as progress, closing(batch.results()) as results:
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
