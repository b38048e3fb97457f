"""Readers that other packages add through the entry point group `tracelens.readers`.

Each is a function from a file's bytes to the run in any form that tracelens reads, or to None for another's file.
"""

from collections.abc import Callable
from functools import cache

from tracelens.build import reader_plugins
from tracelens.errors import LogError
from tracelens.trace.logs.in_memory import as_json
from tracelens.trace.logs.logfile import LogFile


@cache
def _installed() -> list[tuple[str, Callable[[], Callable[[bytes], object]]]]:
    return [(entry.name, entry.load) for entry in reader_plugins()]


def converted(log: LogFile) -> tuple[str, bytes] | None:
    """The name of the first reader that takes this log, and the JSON that it makes of it."""
    data = log.content() if _installed() else b""
    for name, load in _installed():
        try:
            run = load()(data)
        except Exception as error:
            raise LogError(f"{log.name}: the reader '{name}' failed with {type(error).__name__}: {error}") from error
        if run is not None:
            return name, as_json(run, f"{log.name}, as the reader '{name}' gave it")
    return None
