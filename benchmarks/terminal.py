"""Driving a command on a pseudo-terminal of 200x50."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

_ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[ -/]*[@-~]")
# A terminal that admits to synchronised output is told where each frame ends.
_ASKS_SYNC, _HAS_SYNC, _FRAME_END = b"\x1b[?2026$p", b"\x1b[?2026;2$y", b"\x1b[?2026l"


class Terminal:
    """Runs any command on a pseudo-terminal, and watches what it draws."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self._screen, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 200, 0, 0))
        environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "COLUMNS": "200", "LINES": "50"}
        self.started, self.drawn = time.perf_counter(), b""
        self._process = subprocess.Popen(command, stdin=child, stdout=child, stderr=child, cwd=folder, env=environment)
        self.pid = self._process.pid
        os.close(child)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._screen)

    def read(self, timeout: float) -> bytes:
        if not select.select([self._screen], [], [], timeout)[0]:
            return b""
        piece = os.read(self._screen, 1 << 20)
        if _ASKS_SYNC in piece:
            os.write(self._screen, _HAS_SYNC)
        self.drawn += _ESCAPES.sub(b"", piece)
        return piece

    def wait_for(self, text: str) -> float:
        """Seconds from the start until the text was drawn."""
        while text.encode() not in self.drawn:
            if not self.read(120):
                raise TimeoutError(f"never drawn: {text}")
        return time.perf_counter() - self.started

    def key_to_paint(self, key: bytes, painted: bytes) -> float:
        """Seconds until the end of the frame that holds `painted`, a pattern."""
        sent, output = time.perf_counter(), b""
        os.write(self._screen, key)
        while not any(re.search(painted, _ESCAPES.sub(b"", frame)) for frame in output.split(_FRAME_END)[:-1]):
            if not (piece := self.read(30)):
                raise TimeoutError(f"never drawn: {painted!r}")
            output += piece
        return time.perf_counter() - sent

    def idle(self, seconds: float) -> None:
        until = time.perf_counter() + seconds
        while (left := until - time.perf_counter()) > 0:
            self.read(left)

    def quit(self) -> float:
        sent = time.perf_counter()
        os.write(self._screen, b"q")
        try:
            while self.read(30):
                pass
        except OSError:  # the other end has closed
            pass
        self._process.wait()
        return time.perf_counter() - sent
