"""A child process that cannot outlive this program, even if the program is killed or leaves by os._exit."""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

# The system closes the guard's input when this program ends, however it ends.
_GUARD = 'read _; kill -s TERM -- "$0" && sleep 2 && kill -s KILL -- "$0"'


class Child:
    """`apart` gives it a session of its own: it loses the terminal, and whatever it starts is stopped with it."""

    def __init__(self, command: Sequence[str], *, apart: bool, **options: Any) -> None:
        self.process: Any = Popen(command, start_new_session=apart, **options)
        self._target = -self.process.pid if apart else self.process.pid
        self._guard = _guard(self._target) if os.name == "posix" else None

    def stop(self, *, gently: bool = False) -> None:
        if self._guard and self._target < 0:
            with suppress(ProcessLookupError, PermissionError):  # nothing is left of the group
                os.kill(self._target, signal.SIGTERM if gently else signal.SIGKILL)
        elif gently:
            self.process.terminate()
        else:
            self.process.kill()

    def wait(self) -> int:
        """Gives its exit status. The guard goes too, since the number that it holds may soon be another process's."""
        status: int = self.process.wait()
        if self._guard:
            with self._guard as guard:
                self._guard = None
                guard.kill()
        return status


def _guard(target: int) -> Popen[bytes]:
    command = ["/bin/sh", "-c", _GUARD, str(target)]
    return Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env={"PATH": os.defpath}, start_new_session=True)
