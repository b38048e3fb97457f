"""A child process that cannot outlive this program, even if the program is killed or leaves by os._exit."""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import Any

# The guard is told whom to stop and whom to forget. Its input is closed when this program ends, however that ends.
_GUARD = """
while read -r sign target; do
  if [ "$sign" = + ]; then all="$all $target "; else all="${all%% $target *}${all#* $target }"; fi
done
[ -n "$all" ] && { kill -s TERM -- $all; sleep 2; kill -s KILL -- $all; }
"""
_POSIX = os.name == "posix"


class Child:
    """A child process that is stopped when this program ends.

    With `apart` it gets a session of its own, so it loses the terminal, and whatever it starts is stopped with it.
    """

    def __init__(self, command: Sequence[str], *, apart: bool, **options: Any) -> None:
        self._guard = _guard(os.getpid()) if _POSIX else None
        self._mark = f"TRACELENS_CHILD_{os.urandom(6).hex().upper()}"
        """Its descendants inherit this variable. It finds a daemon, which has left its session and its parent."""
        options["env"] = {**options.get("env", os.environ), self._mark: "1"}
        self.process: Any = Popen(command, start_new_session=apart, **options)
        self._target = -self.process.pid if apart and _POSIX else self.process.pid
        self._tell_guard("+")

    def stop(self) -> None:
        self._signal(signal.SIGKILL if _POSIX else signal.SIGTERM)

    def end_tree(self, grace: float) -> None:
        """Asks it to end, and after `grace` seconds kills what is left, even daemons that it started."""
        import psutil

        descendants = []
        with suppress(psutil.Error):
            descendants = psutil.Process(self.process.pid).children(recursive=True)
        self._signal(signal.SIGTERM)
        with suppress(TimeoutExpired):
            self.process.wait(grace)
        self.stop()
        descendants += [one for one in psutil.process_iter(["environ"]) if self._mark in (one.info["environ"] or ())]
        for descendant in descendants:
            with suppress(psutil.Error):
                descendant.kill()

    def _signal(self, number: int) -> None:
        if self._guard and self._target < 0:
            with suppress(ProcessLookupError, PermissionError):  # nothing is left of the group
                os.kill(self._target, number)
        else:
            self.process.send_signal(number)

    def wait(self) -> int:
        """Gives its exit status."""
        status: int = self.process.wait()
        self._tell_guard("-")  # its number may soon be another process's
        self._guard = None
        return status

    def _tell_guard(self, sign: str) -> None:
        if self._guard:
            with suppress(BrokenPipeError):
                self._guard.stdin.write(f"{sign} {self._target}\n".encode())


@cache
def _guard(owner: int) -> Any:
    """One for each process, so that a forked copy of this program gets its own."""
    command, env = ["/bin/sh", "-c", _GUARD], {"PATH": os.defpath}
    return Popen(
        command, bufsize=0, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, cwd="/", env=env, start_new_session=True
    )
