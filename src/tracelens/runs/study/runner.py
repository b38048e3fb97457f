"""Runs trials in order, a few at a time."""

from collections.abc import Callable, Generator, Hashable, Iterable
from concurrent.futures import Executor, Future
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")


def as_finished(
    trials: Iterable[tuple[Callable[[], T], Hashable | None]],
    threads: Executor,
    jobs: int,
    is_stopped: Callable[[], object] = bool,
) -> Generator[Future[T], None, None]:
    """Each trial comes with what it shares, such as a database. Those that share the same never run together.

    The next trial starts only after the caller has seen the last that finished, so a stop always comes in time. Those
    that are under way then have been paid for, so they finish and are still given.
    """
    running: dict[Future[T], Hashable | None] = {}
    ended = SimpleQueue[Future[T]]()

    def next_to_end() -> Future[T]:
        del running[future := ended.get()]
        return future

    for perform, shared in trials:
        while len(running) >= jobs or (shared is not None and shared in running.values()):
            yield next_to_end()
        if is_stopped():
            break
        running[future := threads.submit(perform)] = shared
        future.add_done_callback(ended.put)
    while running:
        yield next_to_end()
