"""A reading that can be taken up again when its log has grown."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Protocol

from tracelens.trace.building.builder import MALFORMED, TraceBuilder
from tracelens.trace.building.keys import numbered
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Trace


class Reading(ABC):
    """A reader's progress through a log. It keeps all its state in attributes, so that it can be copied."""

    def __init__(self, log: LogFile) -> None:
        self.log = log

    @abstractmethod
    def take(self) -> None:
        """Goes through the log's records. Each call is given those that follow the last call's."""

    @abstractmethod
    def finish(self) -> Iterator[Trace]:
        """It is called once."""

    def whole(self) -> Iterator[Trace]:
        self.take()
        return self.finish()


class RunReader(Protocol):
    """Reads one run, record by record."""

    builder: TraceBuilder

    def __init__(self, log: LogFile) -> None: ...

    def is_ended_by(self, record: Record) -> bool:
        """Whether the record is the first of another run."""

    def add(self, record: Record) -> None: ...

    def finish(self) -> Trace: ...


class RunAfterRun(Reading):
    """Of a format whose logs may have been joined end to end."""

    def __init__(self, log: LogFile, kind: type[RunReader]) -> None:
        super().__init__(log)
        self._runs = [kind(log)]

    def take(self) -> None:
        log, run = self.log, self._runs[-1]
        for record in log.records(lambda reason, at_end: self._runs[-1].builder.damaged(reason, at_end)):
            try:
                if run.is_ended_by(record):
                    self._runs.append(run := type(run)(log))
                run.add(record)
            except MALFORMED:
                run.builder.malformed(log)

    def finish(self) -> Iterator[Trace]:
        return numbered([run.finish() for run in self._runs])
