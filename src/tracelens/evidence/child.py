"""A child process that cannot outlive this program, even if the program is killed or leaves by os._exit."""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

# The guard is told whom to stop. The system closes its input when this program ends, however it ends.
_GUARD = 'read target || exit; read _; kill -s TERM -- "$target" && sleep 2 && kill -s KILL -- "$target"'


class Child:
    """`apart` gives it a session of its own: it loses the terminal, and whatever it starts is stopped with it."""

    def __init__(self, command: Sequence[str], *, apart: bool, **options: Any) -> None:
        self._guard: Any = _start_guard() if os.name == "posix" else None
        sign = -1 if apart else 1
        if self._guard:
            # The child reports to the guard before it runs, so there is no moment at which it is unguarded.
            guard_input = self._guard.stdin.fileno()
            options["preexec_fn"] = lambda: os.write(guard_input, b"%d\n" % (sign * os.getpid()))
        try:
            self.process: Any = Popen(command, start_new_session=apart, **options)
        except BaseException:
            self._dismiss_guard()
            raise
        self._target = sign * self.process.pid

    def stop(self, *, gently: bool = False) -> None:
        if self._guard and self._target < 0:
            with suppress(ProcessLookupError, PermissionError):  # nothing is left of the group
                os.kill(self._target, signal.SIGTERM if gently else signal.SIGKILL)
        elif gently:
            self.process.terminate()
        else:
            self.process.kill()

    def wait(self) -> int:
        """Gives its exit status."""
        status: int = self.process.wait()
        self._dismiss_guard()
        return status

    def _dismiss_guard(self) -> None:
        """The number that it holds may soon be another process's."""
        if self._guard:
            with self._guard as guard:
                self._guard = None
                guard.kill()


def _start_guard() -> Any:
    command = ["/bin/sh", "-c", _GUARD]
    return Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env={"PATH": os.defpath}, start_new_session=True)
