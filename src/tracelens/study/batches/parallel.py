"""Mapping a function over many items, in order, with only a few results waiting at a time."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any, TypeVar

from tracelens.errors import TracelensError

A = TypeVar("A")
B = TypeVar("B")

_WAITING_PER_WORKER = 4
_work: Any = None
"""In a worker process: its own copy of the function, which keeps what it has loaded from one item to the next."""


def in_threads(work: Callable[[A], B], items: Iterable[A], workers: int) -> Iterator[B]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield from _in_order(pool, work, items, workers)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_processes(work: Callable[[A], B], items: Iterable[A], workers: int) -> Iterator[B]:
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(work,)) as pool:
        try:
            yield from _in_order(pool, _do, items, workers)
        except BrokenExecutor:
            raise TracelensError("a worker process died, perhaps for lack of memory; try --jobs 1") from None
        except BaseException:
            # Whoever stops reading is not kept waiting. A worker killed half-way through sending a result would leave
            # the pool waiting for the rest, unless our own end of that pipe is closed too.
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            pool._result_queue._writer.close()  # type: ignore[attr-defined]
            raise


def _in_order(pool: Executor, work: Callable[[A], B], items: Iterable[A], workers: int) -> Iterator[B]:
    """Executor.map would take every item at once, and hold every result that a slow reader has not asked for."""
    waiting = deque[Future[B]]()
    for item in items:
        waiting.append(pool.submit(work, item))
        if len(waiting) >= workers * _WAITING_PER_WORKER:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _start_worker(work: object) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(item: Any) -> Any:
    return _work(item)
