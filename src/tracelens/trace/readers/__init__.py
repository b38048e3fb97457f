"""One reader for each log format, told apart by content.

A reader is a module with `recognises(log)` and `read(log)`, which gives the traces. If it gives them as a Reading,
a log that grows is read on from where it ended. It may also have `belongs_to_another(log)`, which is true of a
subagent's file whose parent is at hand.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from types import ModuleType

import msgspec
from msgspec.structs import replace

from tracelens.errors import LogError, PartOfAnotherLog
from tracelens.jsondata import gc_paused
from tracelens.trace import limits
from tracelens.trace.accounting.second_look import SecondLook
from tracelens.trace.building.builder import MALFORMED
from tracelens.trace.logs.logfile import LogFile, UnknownFormat
from tracelens.trace.model import Trace
from tracelens.trace.readers.reading import Reading

# A format with a mark of its own is asked before the plain message lists, since most logs hold such lists inside them.
# Each is imported only when its turn comes.
_READERS = [
    "spans.raw_files",
    "native",
    "claude.reader",
    "codex.rollout",
    "codex.exec_output",
    "tau",
    "spans.reader",
    "atif.reader",
    "inspect_ai.reader",
    "gemini_cli.session",
    "gemini_cli.stream",
    "opencode",
    "swe_agent.mini",
    "swe_agent.classic",
    "messages.reader",
]
_SHOWN_NOTES = 20
Resume = Callable[[Reading], Reading]
"""Is given a fresh reading, and may give one that has got further in its place."""


def read_traces(path: Path, *, in_folder: bool = False, resume: Resume | None = None) -> list[Trace]:
    """Every run in a log. A file that was only found `in_folder` may be refused as PartOfAnotherLog."""
    return _read(LogFile(path), in_folder, resume)


def read_in_memory(run: object, name: str = "messages") -> list[Trace]:
    """Every run in a list of messages or a document, given as plain data, as a framework's objects or as bytes."""
    from tracelens.trace.logs.in_memory import as_json

    return _read(LogFile.in_memory(as_json(run, name), name))


def _read(log: LogFile, in_folder: bool = False, resume: Resume | None = None) -> list[Trace]:
    """Other packages' readers are asked about whatever ours refuse or cannot read whole."""
    try:
        traces = _by_our_readers(log, in_folder, resume)
    except UnknownFormat:
        if traces := _by_a_plugin(log):
            return traces
        raise
    return (any(trace.gaps for trace in traces) and _by_a_plugin(log)) or traces


def _by_a_plugin(log: LogFile) -> list[Trace]:
    from tracelens.trace.readers.plugins import converted

    if not (found := converted(log)):
        return []
    format, data = found
    return [replace(trace, format=format) for trace in _by_our_readers(LogFile.in_memory(data, log.name))]


def _by_our_readers(log: LogFile, in_folder: bool = False, resume: Resume | None = None) -> list[Trace]:
    try:
        with gc_paused():
            reader, log.second_look = _reader_for(log, in_folder), SecondLook()
            runs = reader.read(log)
            if resume and isinstance(runs, Reading):
                runs = resume(runs)
                log = runs.log
            if not (traces := [_completed(trace, log) for trace in runs]):
                raise LogError(f"{log.name}: the log holds no runs")
            assert log.second_look
            log.second_look.doubt(traces)
            return traces
    except OSError as error:
        raise LogError(f"{error.filename or log.name}: {error.strerror or error}") from None
    except MALFORMED as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise LogError(f"{log.name}: {log.place} does not have the shape that its format promises: {detail}") from error


@cache
def _reader(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


def _reader_for(log: LogFile, in_folder: bool) -> ModuleType:
    if in_folder and log.folder.name == "tool-results":
        raise PartOfAnotherLog(f"{log.name}: a tool's result, which is part of another log")
    for reader in map(_reader, _READERS):
        try:
            if not reader.recognises(log):
                continue
        except MALFORMED:
            continue
        if in_folder and hasattr(reader, "belongs_to_another") and reader.belongs_to_another(log):
            raise PartOfAnotherLog(f"{log.name}: part of another log")
        return reader
    from tracelens.trace.logs.look_alikes import why_refused

    raise UnknownFormat(f"{log.name}: {why_refused(log)}", log)


def _completed(trace: Trace, log: LogFile) -> Trace:
    for part in ("args", "data"):
        if limits.too_deep(map(attrgetter(part), trace.calls)):
            index = next(call.index for call in trace.calls if limits.too_deep([getattr(call, part)]))
            raise LogError(f"{log.name}: call {index} is nested deeper than the limit of {limits.MAX_DEPTH}")
    # Readers copy these fields from the log, and a wrong type must fail here, not wherever it is first used.
    summary = replace(trace, calls=[], messages=[], inputs={}, gaps=[])
    checked = msgspec.convert(msgspec.to_builtins(summary), Trace)
    trace.usage, trace.duration = checked.usage, checked.duration
    notes = list(dict.fromkeys([*log.notes, *trace.notes]))
    more = [f"and {len(notes) - _SHOWN_NOTES:,} more"] if len(notes) > _SHOWN_NOTES + 1 else notes[_SHOWN_NOTES:]
    trace.notes = notes[:_SHOWN_NOTES] + more
    trace.side_files = trace.side_files or list(log.side_files)
    return trace
