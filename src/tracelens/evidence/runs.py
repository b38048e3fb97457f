"""Finding and loading runs."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from tracelens.errors import NotALogError
from tracelens.trace.model import Trace
from tracelens.trace.readers import read_traces


class Source(NamedTuple):
    """A log or a run folder. A log may hold many runs."""

    path: Path
    named: bool = True
    """The user named it. A file that was only found in a folder is passed over if it is no log."""


class Run(Struct, kw_only=True):
    path: Path
    trace: Trace
    labels: dict[str, str]
    suite: str | None = None
    """The bundled suite that a run folder names."""


def find_sources(paths: Iterable[Path]) -> Iterator[Source]:
    for path in paths:
        if path.is_dir():
            yield from (Source(found, named=False) for found in sorted(path.rglob("*")) if found.is_file())
        else:
            yield Source(path)


def load_runs(source: Source) -> list[Run]:
    try:
        traces = read_traces(source.path)
    except NotALogError:
        if source.named:
            raise
        return []
    return [Run(path=source.path, trace=trace, labels=trace.labels) for trace in traces]
