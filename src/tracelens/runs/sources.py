"""Finding the logs and run folders under some paths, and loading their runs."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR, S_ISLNK, S_ISREG, S_ISSOCK
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tracelens.errors import LogError, NotALogError, PartOfAnotherLog, TracelensError
from tracelens.files import DRAFT_PREFIX
from tracelens.jsondata import digest
from tracelens.results.result import RunResult
from tracelens.runs.folder.layout import LOG_FOLDER, MANIFEST, RESULTS, RUNS, STUDY_RECORD
from tracelens.runs.saved import holds_results, read_results
from tracelens.runs.task_suites import suite_for
from tracelens.runs.unchecked import Unchecked
from tracelens.text import plural, printable
from tracelens.trace.logs.logfile import LogFile, UnknownFormat
from tracelens.trace.logs.triage import may_be_a_log
from tracelens.trace.model import Gap, Trace, Usage
from tracelens.trace.readers import read_in_memory, read_traces

if TYPE_CHECKING:
    from tracelens.runs.folder.manifest import HarnessExit
    from tracelens.runs.folder.reading import RunFolder
    from tracelens.trace.growing import GrowingLog

_NEVER_RUNS = ("node_modules", "__pycache__")


class Source(NamedTuple):
    """A log or a run folder. Either may hold many runs."""

    path: Path
    named: bool = True
    """The user named it. A file that was only found in a folder is passed over if it plainly is no log."""
    data: bytes | None = None
    """The log itself, for a run that a program holds in memory. The path is then only its name."""
    study: Path | None = None
    """The study's folder, for one of its trials or its results."""
    position: int | None = None
    """The one run to take from it, if it was named as FILE#N."""


class Run(Struct, kw_only=True):
    path: Path
    trace: Trace
    labels: dict[str, str]
    folder: "RunFolder | None" = None
    source: str = ""
    """The file, and the run's position in it if it holds several."""
    chosen_suite: str | None = None
    """The suite that the user's study file gives for this run."""

    def suite_name(self, asked: str | None) -> str:
        """The suite to check it with, given what the user asked for."""
        if asked := asked or self.chosen_suite:
            return asked
        name = self.folder.bundled_suite() if self.folder else "default"
        return suite_for(self.trace) if name == "default" else name


def file_and_position(name: Path) -> tuple[Path, int | None]:
    """A run of a file that holds several is named FILE#N in all that tracelens prints."""
    file, _, number = str(name).rpartition("#")
    return (Path(file), int(number)) if file and number.isdecimal() and not os.path.lexists(name) else (name, None)


def find_sources(paths: Iterable[Path], *, saved: bool = False) -> Iterator[Source]:
    """In the order given, and by name within a folder. With `saved`, a study stands for its saved results."""
    for path in paths:
        if path.name == MANIFEST:
            yield Source(path.parent)
        elif os.path.isdir(path):
            yield from _search(path, saved)
        else:
            file, position = file_and_position(path)
            yield Source(file, position=position)


def _search(top: Path, saved: bool) -> Iterator[Source]:
    pending = [(top, True)]
    while pending:
        path, is_folder = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(path)} if is_folder else {}
        except OSError:
            yield Source(path, path is top)  # loading it says what is wrong
            continue
        if not is_folder or MANIFEST in entries or LOG_FOLDER in entries:
            yield Source(path, path is top)
        elif STUDY_RECORD in entries:
            yield from _in_study(path, saved)
        else:
            pending += [
                (path / name, entry.is_dir(follow_symlinks=False))
                for name, entry in sorted(entries.items(), reverse=True)
                if not _is_left_alone(entry, top)
            ]


def _in_study(folder: Path, saved: bool) -> Iterator[Source]:
    """Its record comes last, and loading that says whether any trial is missing."""
    from tracelens.runs.study.record import finished_trials

    if saved:
        yield Source(folder / RESULTS, named=False, study=folder)
    else:
        yield from trial_sources(folder, finished_trials(folder))
    yield Source(folder / STUDY_RECORD, named=False)


def trial_sources(study: Path, names: Iterable[str]) -> list[Source]:
    runs = study / RUNS
    return [Source(runs / name, False, None, study) for name in sorted(names)]


def _is_left_alone(entry: os.DirEntry[str], top: Path) -> bool:
    """Whether it is a tool's own file or folder, or a second way to something that the search finds anyway."""
    name = entry.name
    if name.startswith(DRAFT_PREFIX) and entry.is_dir():
        return False  # what a capture that was killed has left behind
    if name in _NEVER_RUNS or (name.startswith(".") and (name.startswith("._") or not name.endswith(".jsonl"))):
        return True
    if entry.is_symlink():
        target, root = Path(os.path.realpath(entry)), top.resolve()
        is_inside = target.is_relative_to(root) and os.path.exists(target)
        return is_inside and not any(
            part.startswith(".") or part in _NEVER_RUNS for part in target.relative_to(root).parts
        )
    return False


def load_runs(source: Source, growing: "GrowingLog | None" = None) -> list[Run]:
    """None for a file that was found in a folder and plainly is no log. A plain log is read by `growing`, if given."""
    loaded = _load(source, growing)
    if not isinstance(loaded, LogFile):
        return loaded
    if source.named:
        raise TracelensError(f"{loaded.name}: these are saved results, for `report` or `compare`")
    return []


def load_runs_or_results(source: Source) -> Iterable[Run | RunResult | Unchecked]:
    loaded = _load(source)
    return read_results(loaded) if isinstance(loaded, LogFile) else loaded


def _load(source: Source, growing: "GrowingLog | None" = None) -> list[Run] | LogFile:
    """Its runs, or the file if it holds saved results."""
    loaded, position = _load_whole(source, growing), source.position
    if position is None:
        return loaded
    if isinstance(loaded, LogFile):
        raise TracelensError(f"{source.path}: these are saved results, and #{position} can only name a run of a log")
    if position >= len(loaded):
        raise TracelensError(f"{source.path}: it holds {plural(len(loaded), 'run')}, counted from 0, so no #{position}")
    return [loaded[position]]


def _load_whole(source: Source, growing: "GrowingLog | None") -> list[Run] | LogFile:
    path = source.path
    if source.data is not None:
        return _runs(path, read_in_memory(source.data, str(path)))
    if path.name == STUDY_RECORD:
        from tracelens.runs.study.record import require_whole

        require_whole(path.parent)
        return []
    if not source.named and not _is_safe_to_read(path):
        return []
    if os.path.isdir(path):
        return load_folder(path)
    try:
        traces = growing.read() if growing else read_traces(path, in_folder=not source.named)
    except NotALogError as error:
        if isinstance(error, UnknownFormat) and error.log and holds_results(error.log):
            return error.log  # it is still open, which matters for a pipe
        if source.named or (not isinstance(error, PartOfAnotherLog) and may_be_a_log(path)):
            raise
        return []
    return _runs(path, traces)


def _is_safe_to_read(path: Path) -> bool:
    """Whether something found in a folder may be read. Raises if it may be a log, but is read only when named."""
    try:
        found = path.lstat()
    except OSError:
        return True  # reading it says what is wrong
    if is_own_output(path):
        return False
    if S_ISREG(found.st_mode) or S_ISDIR(found.st_mode):
        return True
    if S_ISSOCK(found.st_mode) or (os.path.isfile(path) and not may_be_a_log(path)):
        return False
    # A link could lead anywhere, and a pipe could keep us waiting for ever.
    kind = "a link, which is followed" if S_ISLNK(found.st_mode) else "a pipe or a device, which is read"
    raise TracelensError(f"{path}: this is {kind} only if you name it")


def is_own_output(path: Path) -> bool:
    """`tracelens check . --json > results.jsonl` finds its own output, which is still empty."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.lstat(), os.fstat(descriptor)):
                return True
    return False


def _runs(path: Path, traces: list[Trace], folder: "RunFolder | None" = None) -> list[Run]:
    name, labels = printable(str(path)), folder.manifest.labels if folder else {}
    return [
        Run(
            path=path,
            trace=trace,
            labels=labels_of(trace) | labels,
            folder=folder,
            source=f"{name}#{position}" if len(traces) > 1 else name,
        )
        for position, trace in enumerate(traces)
    ]


def labels_of(trace: Trace) -> dict[str, str]:
    return {name: value for name, value in (("harness", trace.harness), ("model", trace.model)) if value} | trace.labels


def load_folder(path: Path) -> list[Run]:
    from tracelens.runs.folder.reading import RunFolder  # checking a plain log should not wait for this

    if not os.access(path, os.R_OK | os.X_OK):
        raise TracelensError(f"{path}: Permission denied")
    folder = RunFolder(path)
    harness, name = folder.manifest.harness, str(path if path.name else path.resolve())
    try:
        traces = read_traces(folder.log)
    except LogError as error:
        if not (harness and harness.failure):
            raise LogError(str(error)) from None  # a captured run is never passed over
        # A crash or a timeout is a failed run even if it left no log, or it would drop out of the rates.
        key = digest(harness.program, harness.ended_at.isoformat(), folder.manifest.labels)
        traces = [Trace(run=name, key=key, format="none", usage=Usage())]
        traces[0].gaps.append(Gap(f"{harness.program} left no log that can be read", 0, at_end=True))
    for position, trace in enumerate(traces):
        trace.run = f"{name}#{position}" if len(traces) > 1 else name
    if harness:
        _note_ending(traces[-1], harness)
    return _runs(path, traces, folder)


def _note_ending(trace: Trace, harness: "HarnessExit") -> None:
    trace.failure = trace.failure or harness.failure
    if trace.duration is None:
        trace.duration = harness.seconds
    if trace.usage.cost_usd is None:
        trace.usage = replace(trace.usage, cost_usd=harness.cost_usd)
    was_stopped = harness.interrupted or harness.timeout or harness.status < 0
    if harness.failure and was_stopped and not any(gap.at_end for gap in trace.gaps):  # its log may look whole
        last = max((call.returned or call.issued for call in trace.calls), default=0)
        trace.gaps.append(Gap(harness.failure, last, at_end=True))
