"""Reading and evaluating every run, behind the screen."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tracelens.errors import TracelensError
from tracelens.evidence.runs import Source, find_sources
from tracelens.text import one_line
from tracelens.tui.frame.jobs import checkpoint
from tracelens.tui.frame.shell import describe
from tracelens.tui.library.library import Entry, Library, Shelf

_REPORT_EVERY = 0.25  # seconds


class Report(NamedTuple):
    activity: str
    """Empty once everything is done."""
    open: Entry | None = None
    """The run to show at once."""


def find_shelves(paths: list[Path], first: Path | None) -> list[Shelf]:
    if not paths:
        from tracelens.trace.recent import recent_logs

        return [
            Shelf(
                Source(log.path),
                f"{Path(log.project or '').name or log.harness}: {one_line(log.prompt) or log.path.stem}",
            )
            for log in recent_logs()
        ]
    return [Shelf(source) for source in sorted(find_sources(paths), key=lambda source: source.path != first)]


def scan(
    library: Library, shelves: list[Shelf], first: Path | None = None, *, open_sole: bool = False
) -> Iterator[Report]:
    """Goes on from wherever an earlier scan stopped, and brings up to date what a changed suite has outdated."""
    reported = 0.0

    def report(activity: str) -> Iterator[Report]:
        nonlocal reported
        checkpoint()
        if time.monotonic() - reported > _REPORT_EVERY:
            reported = time.monotonic()
            yield Report(activity)

    for n, shelf in enumerate(shelves):
        activity = f"reading {n + 1:,} of {len(shelves):,}" if len(shelves) > 1 else "evaluating"
        if not shelf.scanned:
            try:
                library.read(shelf)
            except Exception as error:
                library.entry(shelf, 0, str(shelf.source.path)).error = error
            shelf.scanned = True
            sole = open_sole and len(shelves) == len(shelf.entries) == 1
            if (sole or shelf.source.path == first) and shelf.entries and not shelf.entries[0].error:
                yield Report(activity, shelf.entries[0])
        for entry in shelf.entries:
            if entry.calls is not None and entry.basis != library.basis(entry):
                try:
                    library.evaluate(entry)
                except Exception as error:
                    entry.error = error
            yield from report(
                activity if len(shelves) > 1 else f"evaluating {entry.position + 1:,} of {len(shelf.entries):,}"
            )
    if library.options.judge:
        waiting = [entry for entry in library.entries if entry.summary and entry.summary.needs_judge]
        for n, entry in enumerate(waiting):
            reported = reported if n else 0
            yield from report(f"judging {n + 1:,} of {len(waiting):,}")
            try:
                if not entry.judged:
                    library.judge(entry)
            except Exception:
                yield Report("")
                raise
    yield Report("")


def fatal_problem(library: Library, paths: list[Path]) -> TracelensError | None:
    """Why there is nothing to show, once the scan is over."""
    if not library.entries:
        where = ", ".join(map(str, paths))
        nothing = "no recent Claude Code or Codex logs were found; name a log, or try `tracelens demo`"
        return TracelensError(f"{where}: holds no log in any known format" if paths else nothing)
    # A fault of ours in evaluating a run still leaves its timeline to look at.
    if all(entry.calls is None or entry.is_bad_input for entry in library.entries):
        return TracelensError(describe(library.entries[0].error))
    return None
