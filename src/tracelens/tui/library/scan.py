"""Reading and evaluating every run, behind the screen."""

import time
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tracelens.errors import TracelensError
from tracelens.runs.finding import Source, find_sources
from tracelens.text import one_line
from tracelens.tui.frame.jobs import checkpoint
from tracelens.tui.frame.shell import describe
from tracelens.tui.library.entries import Entry, Shelf
from tracelens.tui.library.library import Library
from tracelens.tui.library.surveys import surveys

_REPORT_EVERY, _REPORT_PER_RUN = 0.25, 0.0002  # seconds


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
    due = 0.0
    for report in chain(_evaluate(library, shelves, first, open_sole), _judge(library)):
        checkpoint()
        if report.open or time.monotonic() > due:
            # Each report has the list made again, which takes longer as it grows.
            due = time.monotonic() + _REPORT_EVERY + len(library.entries) * _REPORT_PER_RUN
            yield report
    yield Report("")


def _evaluate(library: Library, shelves: list[Shelf], first: Path | None, open_sole: bool) -> Iterator[Report]:
    with closing(surveys([shelf.source for shelf in shelves], library.checker)) as made_elsewhere:
        for n, (shelf, survey) in enumerate(zip(shelves, made_elsewhere, strict=False), 1):
            activity = f"reading {n:,} of {len(shelves):,}" if len(shelves) > 1 else "evaluating"
            if survey:
                library.adopt(shelf, survey)
            elif not shelf.entries:
                try:
                    library.read(shelf)
                except Exception as error:
                    library.entry(shelf, 0, str(shelf.source.path)).error = error
                sole = open_sole and len(shelves) == len(shelf.entries) == 1
                if (sole or shelf.source.path == first) and shelf.entries and not shelf.entries[0].error:
                    yield Report(activity, shelf.entries[0])
            for entry in shelf.entries:
                if entry.is_readable and entry.basis != library.basis(entry):
                    try:
                        library.evaluate(entry)
                    except Exception as error:
                        entry.error = error
                within = f"evaluating {entry.position + 1:,} of {len(shelf.entries):,}"
                yield Report(activity if len(shelves) > 1 else within)


def _judge(library: Library) -> Iterator[Report]:
    """Several runs at a time, so that their questions wait for the judge together."""
    if not library.options.judge:
        return
    from tracelens.runs.parallel import in_threads

    def judge(entry: Entry) -> None:
        try:
            library.judge(entry)
        except Exception as error:
            entry.error = error

    waiting = [entry for entry in library.entries if entry.summary and entry.summary.needs_judge and not entry.judged]
    for n, _ in enumerate(in_threads(judge, waiting, library.checker.threads), 1):
        yield Report(f"judging {n:,} of {len(waiting):,}")


def fatal_problem(library: Library, paths: list[Path]) -> TracelensError | None:
    """Why there is nothing to show, once the scan is over."""
    if not library.entries:
        where = ", ".join(map(str, paths))
        nothing = "no recent Claude Code or Codex logs were found; name a log, or try `tracelens demo`"
        return TracelensError(f"{where}: holds no log in any known format" if paths else nothing)
    # A fault of ours in evaluating a run still leaves its timeline to look at.
    if all(not entry.is_readable or entry.is_bad_input for entry in library.entries):
        return TracelensError(describe(library.entries[0].error))
    return None
