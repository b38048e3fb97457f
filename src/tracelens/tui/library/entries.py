"""What the app keeps of every run, whether or not its trace is in memory."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from tracelens.engine.waivers import waivers_path
from tracelens.errors import TracelensError
from tracelens.results.listed import ListedRun, RootSummary, listed
from tracelens.results.result import RunResult
from tracelens.results.summary import RunSummary
from tracelens.runs.sources import Run, Source
from tracelens.suite.model import Suite
from tracelens.trace.growing import GrowingLog
from tracelens.trace.model import Trace, Usage
from tracelens.tui.library.live import Stamp, live_until, log_stamp


class Facts(NamedTuple):
    """What the log says of a run."""

    run: str = ""
    labels: dict[str, str] = {}  # noqa: RUF012
    calls: int | None = None
    """None if the log could not be read."""
    duration: float | None = None
    usage: Usage = Usage()
    live_until: float = 0


class Checked(NamedTuple):
    """What the app takes from a run's result. A worker can make it."""

    run: ListedRun
    live_until: float
    suite_files: list[Path]

    @property
    def facts(self) -> Facts:
        run, summary = self.run, self.run.summary
        return Facts(summary.run, summary.labels, run.calls, summary.duration, summary.usage, self.live_until)


@dataclass(eq=False)
class OpenLog:
    """A log or a run folder, and its runs while they are in memory."""

    source: Source
    title: str = ""
    entries: "list[Entry]" = field(default_factory=list)
    runs: list[Run] | None = None
    stamp: Stamp = ()
    """Empty until it has been read."""
    grew_at: float | None = None
    growing: GrowingLog | None = None
    """Where its reading stands, if it is large and may still grow."""
    lock: Lock = field(default_factory=Lock)

    def has_changed(self) -> bool:
        return self.stamp != log_stamp(self.source.path)


@dataclass(eq=False)
class Entry:
    log: OpenLog
    position: int
    name: str
    facts: Facts = field(default_factory=Facts)
    error: Exception | None = None
    checked: ListedRun | None = None
    evaluation: RunResult | None = None
    live_by_choice: bool | None = None
    basis: object = None
    """What the summary was made from."""
    judged: bool = False
    lock: Lock = field(default_factory=Lock)

    @property
    def summary(self) -> RunSummary | None:
        return self.checked.summary if self.checked else None

    @property
    def roots(self) -> list[RootSummary]:
        return self.checked.roots if self.checked else []

    @property
    def is_readable(self) -> bool:
        return self.facts.calls is not None

    @property
    def is_bad_input(self) -> bool:
        return isinstance(self.error, TracelensError) and not self.summary

    @property
    def live(self) -> bool:
        return time.time() < self.facts.live_until if self.live_by_choice is None else self.live_by_choice


def facts_of(trace: Trace, labels: dict[str, str], grew_at: float | None = None) -> Facts:
    return Facts(trace.run, labels, len(trace.calls), trace.duration, trace.usage, live_until(trace, grew_at))


def files_of(suite: Suite) -> list[Path]:
    """The suite's own file, and then the others that a verdict depends on."""
    return [suite.path, *suite.files, waivers_path(suite)]


def checked(result: RunResult) -> Checked:
    return Checked(listed(result), live_until(result.trace, None), files_of(result.suite))
