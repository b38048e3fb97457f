"""Runs trials in order, a few at a time, until all are done or the study is stopped."""

from collections.abc import Callable, Generator, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Generic, TypeVar

from tracelens.errors import TracelensError

T = TypeVar("T")
R = TypeVar("R")


class Runner(Generic[T, R]):
    def __init__(
        self,
        perform: Callable[[T], R],
        jobs: int,
        shares: Callable[[T], Hashable | None] = lambda trial: None,
        abort: Callable[[], None] = lambda: None,
    ) -> None:
        """Trials for which `shares` gives the same thing, such as a database, never run together.

        `abort` must make the trials that are under way end soon.
        """
        self._perform, self._jobs, self._shares, self._abort = perform, jobs, shares, abort
        self.stopped: str | None = None

    def stop(self, reason: str) -> None:
        """No new trial starts. Those under way have been paid for, so they finish and are still given."""
        self.stopped = self.stopped or reason

    def run(self, trials: Iterable[T]) -> Generator[R, None, None]:
        """What each trial gave, as it finishes. The next starts only after that, so a `stop` always comes in time.

        A TracelensError stops the trials, and is raised once those under way have finished.
        """
        pending, failure = iter(trials), None
        running: dict[Future[R], Hashable | None] = {}
        ended = SimpleQueue[Future[R]]()
        with ThreadPoolExecutor(self._jobs) as threads:
            try:
                trial = next(pending, None)
                while True:
                    while trial is not None and not self.stopped and len(running) < self._jobs:
                        if (shared := self._shares(trial)) is not None and shared in running.values():
                            break
                        running[future := threads.submit(self._perform, trial)] = shared
                        future.add_done_callback(ended.put)
                        trial = next(pending, None)
                    if not running:
                        break
                    del running[future := ended.get()]
                    if isinstance(error := future.exception(), TracelensError):
                        failure = failure or error
                        self.stop(str(error))
                    else:
                        yield future.result()
            except BaseException:
                self._abort()
                raise
        if failure:
            raise failure
