"""Work that runs behind the screen.

Textual's thread workers are joined on exit, and quitting must not wait for an evaluation. So these are daemon threads.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Generator
from contextlib import suppress
from inspect import isawaitable
from typing import Any

from textual.message import Message


class Cancelled(BaseException):
    """Ends a job that a newer one has replaced."""


class _Job(threading.Thread):
    def __init__(self, target: Callable[["_Job"], None]) -> None:
        super().__init__(target=target, args=(self,), daemon=True)
        self.cancelled = threading.Event()


def now() -> float:
    """On the clock that keys are stamped with."""
    return Message().time


def checkpoint() -> None:
    """Long work calls this now and then, so that it stops when it is no longer wanted."""
    job = threading.current_thread()
    if isinstance(job, _Job) and job.cancelled.is_set():
        raise Cancelled


class Jobs:
    def __init__(
        self,
        deliver: Callable[..., object],
        on_error: Callable[[Exception], None],
        on_end: Callable[[], Awaitable[None]],
    ) -> None:
        """`deliver(function, *args)` has the app's loop make the call."""
        self._deliver, self._on_error, self._on_end = deliver, on_error, on_end
        self._wanted: dict[object, _Job] = {}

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

        def hand_over(*call: object) -> None:
            with suppress(RuntimeError):  # the app has closed
                loop.call_soon_threadsafe(self._deliver, *call)

        def run(job: _Job) -> None:
            try:
                if not job.cancelled.wait(delay):
                    result = work()
                    for value in result if isinstance(result, Generator) else [result]:
                        checkpoint()
                        hand_over(self._receive, name, job, then, value)
            except Cancelled:
                pass
            except Exception as error:
                hand_over(self._receive, name, job, self._on_error, error)
            hand_over(self._end, name, job)

        self.cancel(name)
        self._wanted[name] = job = _Job(run)
        job.start()

    async def _receive(self, name: object, job: _Job, function: Callable[[Any], object], value: object) -> None:
        if self._wanted.get(name) is job:
            try:
                if isawaitable(result := function(value)):
                    await result
            except Exception as error:
                self._on_error(error)

    async def _end(self, name: object, job: _Job) -> None:
        if self._wanted.get(name) is job:
            del self._wanted[name]
        await self._on_end()

    def cancel(self, name: object) -> None:
        if job := self._wanted.pop(name, None):
            job.cancelled.set()

    def cancel_all(self) -> None:
        for name in list(self._wanted):
            self.cancel(name)
