"""What the app keeps of every run, whether or not its trace is in memory."""

import time
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

from tracelens.errors import TracelensError
from tracelens.jsondata import digest
from tracelens.results.result import Evaluation, Status
from tracelens.runs.finding import Run, Source
from tracelens.store.tags import Flag, flag_of
from tracelens.suite.schema import Layer
from tracelens.trace.model import Usage
from tracelens.tui.library.live import Stamp, live_until, log_stamp

_LONGEST_PROMPT = 400  # characters


class Facts(NamedTuple):
    """What the log says of a run."""

    run: str = ""
    labels: dict[str, str] = {}  # noqa: RUF012
    calls: int | None = None
    """None if the log could not be read."""
    duration: float | None = None
    usage: Usage = Usage()
    asked: str = ""
    live_until: float = 0


class RootSummary(NamedTuple):
    label: str
    flags: list[Flag]
    cascades: int


class Summary(NamedTuple):
    """What the suite says of a run."""

    suite: str
    verdict: Status
    layers: dict[Layer, Status]
    failed: int
    roots: list[RootSummary]
    doubt: str
    """Why the first undecided check is."""
    needs_judge: bool
    inputs: str
    """A digest of them."""


@dataclass(eq=False)
class Shelf:
    """A log or a run folder, and its runs while they are in memory."""

    source: Source
    title: str = ""
    entries: "list[Entry]" = field(default_factory=list)
    runs: list[Run] | None = None
    stamp: Stamp = ()
    """Empty until it has been read."""
    grew_at: float | None = None
    lock: Lock = field(default_factory=Lock)

    def has_changed(self) -> bool:
        return self.stamp != log_stamp(self.source.path)


@dataclass(eq=False)
class Entry:
    shelf: Shelf
    position: int
    name: str
    facts: Facts = field(default_factory=Facts)
    error: Exception | None = None
    summary: Summary | None = None
    evaluation: Evaluation | None = None
    live_by_choice: bool | None = None
    basis: object = None
    """What the summary was made from."""
    judged: bool = False
    lock: Lock = field(default_factory=Lock)

    @property
    def is_readable(self) -> bool:
        return self.facts.calls is not None

    @property
    def is_bad_input(self) -> bool:
        return isinstance(self.error, TracelensError) and not self.summary

    @property
    def live(self) -> bool:
        return time.time() < self.facts.live_until if self.live_by_choice is None else self.live_by_choice


def facts_of(runs: list[Run], grew_at: float | None = None) -> list[Facts]:
    """Of one shelf's runs. Only a log of one run can be live."""

    def facts(run: Run) -> Facts:
        trace = run.trace
        asked = next((message.text[:_LONGEST_PROMPT] for message in trace.messages if message.role == "user"), "")
        live = live_until(trace, grew_at) if len(runs) == 1 and not run.folder else 0
        return Facts(trace.run, run.labels, len(trace.calls), trace.duration, trace.usage, asked, live)

    return list(map(facts, runs))


def needs_judge(evaluation: Evaluation) -> bool:
    undecided = (check for check in evaluation.checks if check.status == "undecided" and not check.rulings)
    return any(found.criterion for check in undecided for found in check.differences)


def summarise(evaluation: Evaluation) -> Summary:
    roots = [
        RootSummary(group.label, [flag_of(evaluation, root) for root in group.roots], len(group.cascades))
        for group in evaluation.groups
    ]
    return Summary(
        evaluation.suite.name,
        evaluation.verdict,
        evaluation.layers,
        evaluation.counts["fail"],
        roots,
        next((f"{check.id}: {check.message}" for check in evaluation.checks if check.status == "undecided"), ""),
        needs_judge(evaluation),
        digest(evaluation.evidence.inputs),
    )
