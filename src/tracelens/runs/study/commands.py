"""Running the commands of trials, from any thread, each under a timeout."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from subprocess import DEVNULL
from threading import Lock, Thread, Timer
from typing import Any

from tracelens.evidence.child import Child
from tracelens.runs.folder.harness import program_of, start
from tracelens.runs.folder.manifest import HarnessExit

_GRACE_SECONDS = 2


class Aborted(Exception):
    """The study was interrupted, so this trial says nothing about the agent."""


class Commands:
    def __init__(self, timeout: float) -> None:
        self._timeout, self._is_aborted = timeout, False
        self._running: set[Child] = set()
        self._lock = Lock()

    def run(self, command: Sequence[str], **options: Any) -> HarnessExit:
        """Whatever the command started ends with it. The options are Popen's."""
        program, started, timed_out = program_of(command), time.monotonic(), False

        def time_out() -> None:
            nonlocal timed_out
            timed_out = True
            child.end_tree(_GRACE_SECONDS)

        child = start(command, apart=True, stdin=DEVNULL, **options)
        (timer := Timer(self._timeout, time_out)).start()
        with self._lock:
            self._running.add(child)
            if self._is_aborted:
                child.stop()
        child.process.wait()
        seconds = round(time.monotonic() - started, 3)
        timer.cancel()
        if timed_out:
            timer.join()
        with self._lock:
            self._running.remove(child)
        child.stop()
        status = child.wait()
        if self._is_aborted:
            raise Aborted
        return HarnessExit(program, status, False, datetime.now(UTC), seconds, self._timeout if timed_out else None)

    def abort(self) -> None:
        with self._lock:
            self._is_aborted = True
            for child in self._running:
                Thread(target=child.end_tree, args=[_GRACE_SECONDS]).start()
