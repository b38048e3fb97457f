"""Timing whole processes, with a scratch home folder and the peers' telemetry off."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from terminal import Terminal

HERE = Path(__file__).resolve().parent
TRACELENS = Path(sys.executable).with_name("tracelens")
PEERS = Path(os.environ.get("TRACELENS_PEERS") or HERE.parent / ".venv-peers").absolute()
PEER_PYTHON = PEERS / "bin/python"

Command = list[str | Path]
Table = Iterator[tuple[object, ...]]
"""Its first row is its header."""
_QUIET = {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "LANGSMITH_TRACING": "false", "LANG": "C.UTF-8"}
# A child's peak memory starts at its parent's, so a small go-between starts the command and reports on it.
_GO_BETWEEN = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - began, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


class Bench:
    def __init__(self, scratch: Path, repeats: int) -> None:
        self.scratch, self.repeats = scratch, repeats
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=str(scratch), **_QUIET)

    def once(self, command: Command, status: int = 0, *, times_itself: bool = False) -> Cost:
        """A run that ends with another status measured the wrong thing, and stops the benchmark.

        A command that `times_itself` prints its seconds last on its standard error, so that start-up does not count.
        """
        wrapped = [sys.executable, "-S", "-c", _GO_BETWEEN, *command]
        done = subprocess.run(wrapped, cwd=self.scratch, capture_output=True, text=True)
        seconds, peak, ended = done.stdout.split()
        if int(ended) != status:
            raise SystemExit(f"{command} ended with {ended}, not {status}:\n{done.stderr}")
        seconds = done.stderr.split()[-1] if times_itself else seconds
        return Cost(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))

    def side_by_side(self, *commands: Command, status: int = 0, times_itself: bool = False) -> list[Cost]:
        """The medians, with the commands taking turns so that a busy moment falls on all of them."""
        rounds = [
            [self.once(command, status, times_itself=times_itself) for command in commands] for _ in range(self.repeats)
        ]
        return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]

    def until_shown(self, command: Command, *texts: str) -> list[float]:
        """The median seconds until each text in turn is on the terminal."""
        rounds = []
        for _ in range(self.repeats):
            with Terminal(list(map(str, command)), self.scratch) as terminal:
                rounds.append([terminal.wait_for(text) for text in texts])
        return [median(times) for times in zip(*rounds, strict=True)]
