"""Reading a log record by record, in a way that can be taken up again when the log has grown."""

from collections.abc import Iterable, Iterator
from typing import ClassVar, Self

from msgspec import Struct

from tracelens.trace.building.builder import MALFORMED, TraceBuilder
from tracelens.trace.building.keys import numbered
from tracelens.trace.logs.lines import Line
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Trace


class RunReader(Struct):
    """Reads one agent's records. A subclass keeps all its state in fields, so that it can be copied."""

    format: ClassVar[str]
    harness: ClassVar[str]
    log: LogFile
    builder: TraceBuilder

    @classmethod
    def of(cls, log: LogFile) -> Self:
        return cls(log, TraceBuilder(log.name, cls.format, cls.harness))

    def is_ended_by(self, record: Record) -> bool:
        """Whether the record is the first of another run, in logs that were joined end to end."""
        return False

    def add(self, record: Record) -> None:
        raise NotImplementedError

    def damaged(self, reason: str, at_end: bool) -> None:
        self.builder.gap(reason, at_end)

    def finish(self) -> Trace:
        """It is called once, and not for a subagent."""
        raise NotImplementedError

    def read_subagent(self, log: LogFile) -> Self:
        """Another reader of this kind, which has reported all of a subagent's own log to the same builder."""
        child = type(self)(log, self.builder)
        self.builder.take_each(log.records(child.damaged), child.add, log)
        return child


class Reading:
    """A reader's progress through a log. Iterating it reads the rest of the log, and gives the runs."""

    def __init__(self, kind: type[RunReader], log: LogFile) -> None:
        self.kind, self.log, self._runs = kind, log, [kind.of(log)]
        self.rest: Iterable[Line] | None = None
        """What is left to read, if `take` has been given the lines before it."""

    def take(self, lines: Iterable[Line] | None, *, ends: bool = False) -> None:
        log, run = self.log, self._runs[-1]
        for record in log.records(lambda reason, at_end: self._runs[-1].damaged(reason, at_end), lines, ends):
            try:
                if run.is_ended_by(record):
                    self._runs.append(run := run.of(log))
                run.add(record)
            except MALFORMED:
                run.builder.malformed(log)

    def __iter__(self) -> Iterator[Trace]:
        self.take(self.rest, ends=True)
        return numbered([run.finish() for run in self._runs])
