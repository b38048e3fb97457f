"""Work that runs behind the screen, on Textual's workers."""

import asyncio
from collections.abc import Callable, Generator, Hashable
from concurrent.futures import Future
from contextvars import copy_context
from inspect import isawaitable
from threading import Thread
from typing import Any

from textual.app import App
from textual.message import Message
from textual.worker import Worker, active_worker, get_current_worker


class Cancelled(BaseException):
    """Ends a job that a newer one has replaced."""


async def _in_a_thread(work: Callable[[], object]) -> None:
    """Python waits for a pool's threads on exit, and quitting must not wait for a job, so each gets a daemon thread."""

    def run() -> None:
        try:
            done.set_result(work())
        except BaseException as error:
            done.set_exception(error)

    done = Future[object]()
    done.set_running_or_notify_cancel()
    Thread(target=copy_context().run, args=[run], daemon=True).start()
    await asyncio.wrap_future(done)


def now() -> float:
    """The time on the clock that keys are stamped with."""
    return Message().time


def checkpoint() -> None:
    """Long work calls this now and then, so that it stops when it is no longer wanted."""
    if (worker := active_worker.get(None)) and worker.is_cancelled:
        raise Cancelled


class Jobs:
    """Workers by name. A job counts as running until the app has taken its last result."""

    def __init__(self, app: App[None], on_error: Callable[[Exception], None]) -> None:
        self._app, self._on_error = app, on_error
        self._workers: dict[Hashable, Worker[None]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._workers)

    def running(self, name: Hashable) -> bool:
        return name in self._workers

    def start(self, name: Hashable, work: Callable[[], Any], then: Callable[[Any], object], delay: float = 0) -> None:
        """Runs `work` in a thread, and `then` in the app with its result, or with each value that it yields.

        It replaces any job of the same name, whose results are dropped.
        """

        def run() -> None:
            result = work()
            for value in result if isinstance(result, Generator) else [result]:
                checkpoint()
                self._app.call_later(self._receive, get_current_worker(), then, value)

        async def run_later() -> None:
            await asyncio.sleep(delay)  # with no thread yet, since starting one holds up the next frame
            await _in_a_thread(run)

        self.cancel(name)
        self._workers[name] = self._app.run_worker(run_later, exit_on_error=False)

    async def _receive(self, worker: Worker[None], then: Callable[[Any], object], value: object) -> None:
        try:
            if not worker.is_cancelled and isawaitable(result := then(value)):
                await result
        except Exception as error:
            self._on_error(error)

    def ended(self, worker: Worker[None]) -> None:
        self._workers = {name: other for name, other in self._workers.items() if other is not worker}
        if isinstance(worker.error, Exception) and not worker.is_cancelled:
            self._on_error(worker.error)

    def cancel(self, name: Hashable) -> None:
        if worker := self._workers.pop(name, None):
            worker.cancel()

    def cancel_all(self, owner: object) -> None:
        """Those that are named after it, by itself or first in a pair."""
        for name in list(self._workers):
            if owner is (name[0] if isinstance(name, tuple) else name):
                self.cancel(name)
