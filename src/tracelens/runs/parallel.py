"""The executors that run on this machine, and taking any executor's results in order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import redirect_stderr, suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

from tracelens.errors import TracelensError

T = TypeVar("T")

FORKS = sys.platform == "linux"
"""Whether a worker may start as a copy of this process, which is far quicker than starting afresh."""


def in_order(futures: Iterable[Future[T]], ahead: int) -> Generator[T, None, None]:
    """Their results. Unlike Executor.map, it lets only `ahead` wait, so a slow reader holds the work back."""
    waiting = deque[Future[T]]()
    try:
        for future in futures:
            waiting.append(future)
            while waiting and (len(waiting) >= ahead or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


class Threads(ThreadPoolExecutor):
    """A pool of threads. Leaving its `with` block does not wait for the work, so Ctrl-C is answered at once."""

    def __exit__(self, *_: object) -> None:
        self.shutdown(wait=False, cancel_futures=True)


class Processes(Threads):
    """Worker processes that are killed when the `with` block is left.

    ProcessPoolExecutor's workers share one pipe, and it hangs if one is killed while it writes. Here each has its own.
    """

    def __init__(self, workers: int, *, forks: bool = True) -> None:
        """A program that has threads of its own must not fork."""
        super().__init__(workers)
        context: Any = multiprocessing.get_context("fork" if forks and FORKS else "spawn")
        if os.name == "posix" and not (forks and FORKS):
            with redirect_stderr(sys.__stderr__):  # it asks for the descriptor, and the app's stand-in has none
                resource_tracker.ensure_running()
        self._processes, self._idle = [], SimpleQueue[Connection]()
        for _ in range(workers):
            ours, theirs = context.Pipe()
            with theirs:
                self._processes.append(context.Process(target=_serve, args=(theirs,), daemon=True))
                self._processes[-1].start()
            self._idle.put(ours)

    def submit(self, work: Callable[..., T], /, *args: Any, **options: Any) -> Future[T]:
        return super().submit(self._in_a_worker, partial(work, *args, **options))

    def _in_a_worker(self, call: object) -> Any:
        pipe = self._idle.get()
        try:
            pipe.send(call)
            value, error = pipe.recv()
        except (EOFError, ConnectionError):
            raise TracelensError("a worker process died, perhaps for lack of memory; try --jobs 1") from None
        finally:
            self._idle.put(pipe)
        if error:
            raise error
        return value

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
            process.join()
        self.shutdown(cancel_futures=True)


_inherited: list[Callable[[Any], Any]] = []


def in_forks(work: Callable[[Any], T], items: Iterable[object], workers: int) -> Generator[T, None, None]:
    """Like `map`, for work that cannot be pickled: the workers inherit it. Use it only where FORKS is true."""
    _inherited.append(work)
    try:
        with Processes(workers) as processes:
            yield from in_order((processes.submit(_do_inherited, item) for item in items), 4 * workers)
    finally:
        _inherited.pop()


def _do_inherited(item: object) -> Any:
    return _inherited[-1](item)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            call = pipe.recv()
            try:
                pipe.send((call(), None))
            except Exception as error:
                pipe.send((None, error))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
