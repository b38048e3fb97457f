"""Mapping a function over many items, in order, with only a few results waiting at a time."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count, islice
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from tracelens.errors import TracelensError

A = TypeVar("A")
B = TypeVar("B")

FORKS = sys.platform == "linux"
"""Whether a worker starts as a copy of this process. Elsewhere that is unsafe, and its work has to be pickled."""
_WAITING_PER_WORKER = 4


def in_threads(work: Callable[[A], B], items: Iterable[A], workers: int) -> Iterator[B]:
    """Executor.map would take every item at once, and hold every result that a slow reader has not asked for."""
    pool, waiting = ThreadPoolExecutor(workers), deque[Future[B]]()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) >= workers * _WAITING_PER_WORKER:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_processes(work: Callable[[A], B], items: Iterable[A], workers: int, *, forks: bool = True) -> Iterator[B]:
    """The library's pools share one pipe for results, so that killing a worker can hang them. These have one each.

    A program that has threads must not fork.
    """
    context: Any = multiprocessing.get_context("fork" if forks and FORKS else "spawn")
    processes, pipes = [], []
    try:
        for _ in range(workers):
            ours, theirs = context.Pipe()
            with theirs:
                process = context.Process(target=_serve, args=(work, theirs), daemon=True)
                process.start()
            processes.append(process)
            pipes.append(ours)
        yield from _shared_out(items, pipes)
    except (EOFError, ConnectionError):
        raise TracelensError("a worker process died, perhaps for lack of memory; try --jobs 1") from None
    finally:
        for process in processes:
            process.kill()
            process.join()


def _shared_out(items: Iterable[object], pipes: list[Connection]) -> Iterator[Any]:
    numbered, busy, finished = enumerate(items), dict[Connection, int](), dict[int, Any]()
    for due in count():
        while True:
            idle = [pipe for pipe in pipes if pipe not in busy]
            room = len(pipes) * _WAITING_PER_WORKER - len(busy) - len(finished)
            for pipe, (number, item) in zip(idle, islice(numbered, room), strict=False):
                pipe.send(item)
                busy[pipe] = number
            if due in finished:
                break
            if not busy:
                return
            ready = wait(list(busy))
            finished |= {busy.pop(pipe): pipe.recv() for pipe in pipes if pipe in ready}
        yield finished.pop(due)


def _serve(work: Callable[[Any], object], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(work(pipe.recv()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
