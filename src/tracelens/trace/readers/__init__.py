"""One reader for each log format, told apart by content."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from tracelens.errors import LogError, NotALogError
from tracelens.jsondata import gc_paused
from tracelens.trace.logfile import LogFile
from tracelens.trace.model import Trace
from tracelens.trace.readers import claude_code


class Reader(Protocol):
    def recognises(self, log: LogFile) -> bool: ...

    def read(self, log: LogFile) -> Iterator[Trace]: ...


READERS: list[Reader] = [claude_code]


def read_traces(path: Path) -> list[Trace]:
    """Every run in a log."""
    log = LogFile(path)
    try:
        with gc_paused():
            for reader in READERS:
                if reader.recognises(log):
                    return list(reader.read(log))
    except OSError as error:
        raise LogError(f"{path}: {error.strerror}") from None
    raise NotALogError(f"{path}: {'not a log in any known format' if path.stat().st_size else 'the file is empty'}")
