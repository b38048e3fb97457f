"""What a batch does with one source or one run. It can be pickled, so any executor can do it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from tracelens.errors import TracelensError
from tracelens.jsondata import gc_paused
from tracelens.results.result import RunResult
from tracelens.runs.checker import Checker
from tracelens.runs.gather import Answers, Gatherer, NotGathered, Request
from tracelens.runs.sources import Run, Source, load_runs, load_runs_or_results
from tracelens.runs.unchecked import Unchecked

T = TypeVar("T")

Piece = Source | Run | RunResult | Unchecked | None
"""A piece of work: a source that has yet to be read, or something that was read from one. None: it held no run."""


class Waiting(NamedTuple):
    """What a worker returns when it cannot finish a task until the main process fetches some live evidence."""

    requests: list[tuple[str, Request]]
    """Each with the name of the suite that makes it."""
    answers: Answers
    """The evidence that the worker had already been given."""


@dataclass(frozen=True)
class Work(Generic[T]):
    checker: Checker
    keep: Callable[[RunResult], T]
    takes_saved: bool
    judged: bool
    only_saved: bool
    """There is no run that the options could apply to."""

    def read(self, source: Source) -> Iterator[Piece]:
        try:
            yield from load_runs_or_results(source) if self.takes_saved else load_runs(source)
        except TracelensError as error:
            yield Unchecked(str(error))

    def finish(self, piece: Piece, gatherer: Gatherer | None = None) -> Iterator[T | Unchecked]:
        if isinstance(piece, Source):
            for one in self.read(piece):
                yield from self.finish(one, gatherer)
        elif isinstance(piece, Run):
            yield self._check(piece, gatherer)
        elif isinstance(piece, RunResult):
            unused = self.only_saved and self.checker.unused_by(piece)
            cause = (
                f"{unused} cannot apply to results that are already saved; leave it out, or give the runs themselves"
            )
            yield Unchecked(cause) if unused else self.keep(piece)
        elif piece is not None:
            yield piece

    def _check(self, run: Run, gatherer: Gatherer | None) -> T | Unchecked:
        try:
            with gc_paused():
                return self.keep(self.checker.check(run, judged=self.judged, gatherer=gatherer))
        except TracelensError as error:
            return Unchecked(str(error), run.source)

    def in_a_worker(self, pieces: list[Piece], answers: Answers) -> list[list[T | Unchecked]] | Waiting:
        """It fetches nothing, so that every run of the batch is held to the same live evidence."""
        gatherer, requests = Gatherer(self.checker.options.evidence, answers), []
        results: list[list[T | Unchecked]] = []
        for piece in pieces:
            results.append([])
            for one in self.read(piece) if isinstance(piece, Source) else [piece]:
                try:
                    results[-1] += self.finish(one, gatherer)
                except NotGathered as missing:
                    assert isinstance(one, Run)
                    requests += [(one.suite_name(self.checker.options.suite), request) for request in missing.args]
        return Waiting(requests, answers) if requests else results
