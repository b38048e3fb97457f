"""What a batch does with its sources and runs, and how that is shared out over any executor."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from tracelens.errors import TracelensError
from tracelens.evidence.model import Taken
from tracelens.jsondata import gc_paused
from tracelens.results.result import RunResult
from tracelens.runs.checker import Checker
from tracelens.runs.gather import Answers, Gatherer, Request
from tracelens.runs.sources import Run, Source, load_runs, load_runs_or_results
from tracelens.runs.unchecked import Unchecked
from tracelens.runs.unused_options import refuse_unused_by_saved
from tracelens.suite.model import Suite

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")

TASKS_AHEAD_PER_WORKER = 4

Read = Run | RunResult | Unchecked | None
"""What reading a source gives. None marks its end, among the results as well."""
Piece = Source | Read


class _Waiting(NamedTuple):
    """A task that a worker hands back, with all the live evidence that it needs."""

    pieces: list[Piece]
    requests: dict[bytes, Request]


class _SuppliedGatherer(Gatherer):
    """A worker's. It fetches nothing, so that every run of the batch is held to the same live evidence."""

    class Lacks(Exception):
        pass

    def __init__(self, checker: Checker, answers: Answers) -> None:
        super().__init__(checker.options.evidence)
        self._answers, self.asked = answers, dict[bytes, Request]()

    def live(self, suite: Suite, requests: list[Request]) -> Taken:
        self.asked |= (asked := {request.key: request for request in requests})
        if asked.keys() - self._answers.keys():
            raise self.Lacks
        return super().live(suite, requests)


@dataclass(frozen=True)
class Work(Generic[T]):
    """It can be pickled, so any executor can do it."""

    checker: Checker
    keep: Callable[[RunResult], T]
    takes_saved: bool
    judged: bool
    only_saved: bool
    """There is no run that the options could apply to."""

    def read(self, pieces: Iterable[Piece]) -> Iterator[Read]:
        for piece in pieces:
            if not isinstance(piece, Source):
                yield piece
                continue
            try:
                yield from load_runs_or_results(piece) if self.takes_saved else load_runs(piece)
            except TracelensError as error:
                yield Unchecked(str(error))
            yield None

    def finish(self, read: Read, gatherer: Gatherer | None = None) -> T | Unchecked | None:
        try:
            if isinstance(read, Run):
                with gc_paused():
                    return self.keep(self.checker.check(read, judged=self.judged, gatherer=gatherer))
            if isinstance(read, RunResult):
                if self.only_saved:
                    asked = self.checker.options
                    suite = self.checker.suite() if asked.suite else None
                    refuse_unused_by_saved(read, asked.evidence, asked.judge, suite)
                return self.keep(read)
        except TracelensError as error:
            return Unchecked(str(error), read.source if isinstance(read, Run) else "")
        return read

    def in_a_worker(self, pieces: list[Piece], answers: Answers) -> list[T | Unchecked | None] | _Waiting:
        gatherer, results = _SuppliedGatherer(self.checker, answers), []
        for read in self.read(pieces):
            with suppress(gatherer.Lacks):
                results.append(self.finish(read, gatherer))
        return _Waiting(pieces, gatherer.asked) if gatherer.asked.keys() - answers.keys() else results

    def shared_out(
        self, pieces: Iterable[Piece], executor: "Executor", workers: int, size: int, *, elsewhere: bool = False
    ) -> Iterator[T | Unchecked | None]:
        """The results, in order, from tasks of `size` pieces. One that lacks live evidence is sent again with it."""
        from concurrent.futures import Future

        from tracelens.runs.parallel import in_order

        here = self.checker
        work = replace(self, checker=here.for_other_machines()) if elsewhere else self

        def answer(request: Request) -> Any:
            return here.gatherer.answer(request, here.suite_named(here.options.suite or request.suite or "default"))

        def settled(outcome: list[T | Unchecked | None] | _Waiting) -> Future[Any]:
            if isinstance(outcome, _Waiting):
                answers = {key: answer(request) for key, request in outcome.requests.items()}
                return executor.submit(work.in_a_worker, outcome.pieces, answers)
            (future := Future[Any]()).set_result(outcome)
            return future

        pending, ahead = iter(pieces), workers * TASKS_AHEAD_PER_WORKER
        tasks = iter(lambda: list(islice(pending, size)), [])
        sent = (executor.submit(work.in_a_worker, task, here.gatherer.latest_answers()) for task in tasks)
        with closing(in_order(sent, ahead)) as tries, closing(in_order(map(settled, tries), ahead)) as outcomes:
            yield from chain.from_iterable(outcomes)
