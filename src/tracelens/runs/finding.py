"""Finding and loading runs."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from tracelens.errors import LogError, NotALogError, TracelensError
from tracelens.runs.folder.layout import LOG_FOLDER, MANIFEST
from tracelens.text import one_line
from tracelens.trace.model import Gap, Trace
from tracelens.trace.readers import read_traces
from tracelens.trace.source import Progress

if TYPE_CHECKING:
    from tracelens.runs.folder.manifest import HarnessExit
    from tracelens.runs.folder.reading import RunFolder

_NEVER_RUNS = ("node_modules", "__pycache__")


class Source(NamedTuple):
    """A log or a run folder. Either may hold many runs."""

    path: Path
    named: bool = True
    """The user named it. A file that was only found in a folder is passed over if it is no log."""


class Run(Struct, kw_only=True):
    path: Path
    trace: Trace
    labels: dict[str, str]
    folder: "RunFolder | None" = None

    @property
    def suite(self) -> str | None:
        """The bundled suite that a run folder names."""
        return self.folder.bundled_suite if self.folder else None

    def suite_name(self, asked: str | None) -> str:
        """The suite to check it with, given what the user asked for."""
        if self.folder and not asked and not self.suite:
            name = one_line(self.folder.manifest.suite, 60)
            cure = "pass --suite with that suite's file or folder"
            raise TracelensError(f"{self.path}: captured with the suite '{name}', which is not bundled; {cure}")
        return asked or self.suite or "default"


def find_sources(paths: Iterable[Path]) -> Iterator[Source]:
    """In the order given, and by name within a folder."""
    for path in paths:
        if path.name == MANIFEST:
            yield Source(path.parent)
        elif os.path.isdir(path):  # noqa: PTH112  (Path's own raises for a place that cannot be looked at)
            yield from _search(path)
        else:
            yield Source(path)


def _search(top: Path) -> Iterator[Source]:
    pending = [(top, True)]
    while pending:
        path, is_folder = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(path)} if is_folder else {}
        except OSError:
            yield Source(path, path is top)  # loading it says what is wrong
            continue
        if not is_folder or MANIFEST in entries or (LOG_FOLDER in entries and path is top):
            yield Source(path, path is top)
        elif LOG_FOLDER not in entries:  # else a run folder that is still being copied
            # A link could lead anywhere, so only one that the user names is followed.
            pending += [
                (path / name, entry.is_dir())
                for name, entry in sorted(entries.items(), reverse=True)
                if not (name.startswith(".") or name in _NEVER_RUNS or entry.is_symlink())
                and (entry.is_dir() or entry.is_file())
            ]


def load_runs(source: Source, progress: Progress | None = None) -> list[Run]:
    """`progress` hears the fraction that has been read, and may raise to cancel."""
    if os.path.isdir(source.path):  # noqa: PTH112
        return _load_folder(source.path, progress)
    try:
        traces = read_traces(source.path, progress, in_folder=not source.named)
    except NotALogError:
        if source.named:
            raise
        return []
    return [Run(path=source.path, trace=trace, labels=labels_of(trace)) for trace in traces]


def labels_of(trace: Trace) -> dict[str, str]:
    return {name: value for name, value in (("harness", trace.harness), ("model", trace.model)) if value} | trace.labels


def _load_folder(path: Path, progress: Progress | None) -> list[Run]:
    from tracelens.runs.folder.reading import RunFolder  # checking a plain log should not wait for this

    if not os.access(path, os.R_OK | os.X_OK):
        raise TracelensError(f"{path}: Permission denied")
    folder = RunFolder(path)
    try:
        traces = read_traces(folder.log, progress)
    except NotALogError as error:
        raise LogError(str(error)) from None  # a captured run is never passed over
    name = str(path if path.name else path.resolve())
    for position, trace in enumerate(traces):
        trace.run = f"{name}#{position}" if len(traces) > 1 else name
    if harness := folder.manifest.harness:
        _note_ending(traces[-1], harness)
    labels = folder.manifest.labels
    return [Run(path=path, trace=trace, labels=labels_of(trace) | labels, folder=folder) for trace in traces]


def _note_ending(trace: Trace, harness: "HarnessExit") -> None:
    """A harness that was stopped leaves a log that may look whole, and is not."""
    ending = "was interrupted" if harness.interrupted else f"exited with status {harness.status}"
    if (harness.interrupted or harness.status < 0) and not any(gap.at_end for gap in trace.gaps):
        last = max((call.returned or call.issued for call in trace.calls), default=0)
        trace.gaps.append(Gap(f"{harness.program} {ending}", last, at_end=True))
    elif harness.interrupted or harness.status:
        trace.notes.append(f"{harness.program} {ending}")
