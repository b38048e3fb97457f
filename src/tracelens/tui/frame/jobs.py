"""Work that runs behind the screen.

Textual's thread workers are joined on exit, and quitting must not wait for an evaluation. So these are daemon threads.
"""

import asyncio
import gc
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from inspect import isawaitable
from typing import Any

# Making this many objects in one step means bulk data, and a collection that scanned it would stall the keys.
_BULK = 50_000


class Cancelled(BaseException):
    """Ends a job that a newer one has replaced."""


class _Job(threading.Thread):
    def __init__(self, target: Callable[["_Job"], None]) -> None:
        super().__init__(target=target, args=(self,), daemon=True)
        self.cancelled = threading.Event()


def checkpoint() -> None:
    """Long work calls this now and then, so that it stops when it is no longer wanted."""
    job = threading.current_thread()
    if isinstance(job, _Job) and job.cancelled.is_set():
        raise Cancelled


class Jobs:
    def __init__(self, deliver: Callable[..., object], on_error: Callable[[Exception], None]) -> None:
        """`deliver(function, *args)` has the app's loop make the call."""
        self._deliver, self._on_error = deliver, on_error
        self._wanted: dict[object, _Job] = {}
        self._frozen = False

    @property
    def busy(self) -> bool:
        return bool(self._wanted)

    def running(self, name: object) -> bool:
        return name in self._wanted

    def start(self, name: object, work: Callable[[], Any], then: Callable[[Any], object], *, delay: float = 0) -> None:
        """Runs `work` in a thread, and `then` in the app with its result, or with each value that it yields.

        It replaces any job of the same name, whose results are dropped.
        """
        loop = asyncio.get_running_loop()

        def hand_over(job: _Job, function: Callable[..., object], *args: object) -> None:
            with suppress(RuntimeError):  # the app has closed
                loop.call_soon_threadsafe(self._deliver, self._receive, name, job, function, args)

        def run(job: _Job) -> None:
            try:
                if not job.cancelled.wait(delay):
                    result = work()
                    for value in result if isinstance(result, Generator) else [result]:
                        checkpoint()
                        hand_over(job, then, value)
            except Cancelled:
                pass
            except Exception as error:
                hand_over(job, self._on_error, error)
            hand_over(job, self._wanted.pop, name)

        self.cancel(name)
        self._wanted[name] = job = _Job(run)
        job.start()

    async def _receive(
        self, name: object, job: _Job, function: Callable[..., object], args: tuple[object, ...]
    ) -> None:
        if self._wanted.get(name) is job:
            try:
                if isawaitable(result := function(*args)):
                    await result
            except Exception as error:
                self._on_error(error)

    def cancel(self, name: object) -> None:
        if job := self._wanted.pop(name, None):
            job.cancelled.set()

    def cancel_all(self) -> None:
        for name in list(self._wanted):
            self.cancel(name)

    def shield(self, phase: str, info: dict[str, int]) -> None:
        """A callback of the garbage collector, which puts bulk data out of its sight before it looks."""
        if phase == "start" and (gc.get_count()[0] > _BULK or info["generation"] == 2):
            gc.freeze()
            self._frozen = True

    def tidy(self) -> None:
        """Collects what was shielded. It takes a while, so it is for when nobody is typing."""
        if self._frozen and self.shield in gc.callbacks:
            gc.callbacks.remove(self.shield)
            gc.unfreeze()
            gc.collect()
            gc.freeze()
            gc.callbacks.append(self.shield)
            self._frozen = False
