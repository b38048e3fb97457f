"""Reading a log record by record, in a way that can be taken up again when the log has grown."""

from collections.abc import Callable, Iterator
from typing import ClassVar, Self

from msgspec import Struct

from tracelens.trace.building.builder import MALFORMED, TraceBuilder
from tracelens.trace.building.keys import numbered
from tracelens.trace.logs.logfile import LogFile, OnDamage, Record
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
    """A reader's progress through the runs of a log."""

    def __init__(self, kind: type[RunReader], log: LogFile) -> None:
        self.kind, self.log, self._runs = kind, log, [kind.of(log)]

    def take(self, records: Callable[[OnDamage], Iterator[Record]]) -> None:
        """Each call is given the records that follow the last call's."""
        run = self._runs[-1]
        for record in records(lambda reason, at_end: self._runs[-1].damaged(reason, at_end)):
            try:
                if run.is_ended_by(record):
                    self._runs.append(run := run.of(self.log))
                run.add(record)
            except MALFORMED:
                run.builder.malformed(self.log)

    def finish(self) -> Iterator[Trace]:
        return numbered([run.finish() for run in self._runs])

    def whole(self) -> Iterator[Trace]:
        self.take(self.log.records)
        return self.finish()
