"""A reading that can be taken up again when its log has grown."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from tracelens.trace.logfile import LogFile
from tracelens.trace.model import Trace


class Reading(ABC):
    """Between two calls it keeps all that it knows in its attributes, so that it can be copied."""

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
