"""Reading and evaluating every run, behind the screen."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import cache
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from tracelens.errors import TracelensError
from tracelens.jsondata import gc_paused
from tracelens.runs.batch import Batch, cores
from tracelens.runs.sources import Source, find_sources
from tracelens.text import one_line
from tracelens.tui.frame.jobs import checkpoint
from tracelens.tui.frame.shell import describe
from tracelens.tui.library.entries import Checked, Entry, OpenLog, checked, files_of
from tracelens.tui.library.library import Library
from tracelens.tui.library.live import OF_A_FOLDER, Stamp, log_stamp

_REPORT_EVERY, _REPORT_PER_RUN = 0.25, 0.0002  # seconds
_SHOWN_FIRST = 8  # logs that fill the screen before any worker is started
_MOST_WORKERS = 8


class Report(NamedTuple):
    activity: str
    """Empty once everything is done."""
    has_read_first: bool = False


def find_logs(paths: list[Path], first: Path | None) -> list[OpenLog]:
    if not paths:
        from tracelens.trace.recent import recent_logs

        projects = ((log, Path(log.project or "").name or log.harness) for log in recent_logs())
        return [OpenLog(Source(log.path), f"{name}: {one_line(log.prompt) or log.path.stem}") for log, name in projects]
    return [OpenLog(source) for source in sorted(find_sources(paths), key=lambda source: source.path != first)]


def scan(library: Library, logs: list[OpenLog], first: OpenLog | None = None) -> Iterator[Report]:
    """Goes on from wherever an earlier scan stopped, and brings up to date what a changed suite has outdated.

    It reports as soon as the `first` log has been read, so that it can be shown before it is checked.
    """
    due = 0.0
    for report in chain(_evaluate(library, take_saved(library, logs, first), first), _judge(library)):
        checkpoint()
        if report.has_read_first or time.monotonic() > due:
            # Each report has the list made again, which takes longer as it grows.
            due = time.monotonic() + _REPORT_EVERY + len(library.entries) * _REPORT_PER_RUN
            yield report
    yield Report("")


def take_saved(library: Library, logs: list[OpenLog], first: OpenLog | None = None) -> list[OpenLog]:
    """Lists the trials whose saved results are current, and gives the logs that are left to check."""
    if not any(log.source.study for log in logs):
        return logs
    from tracelens.runs.study.current import Current, SavedResults

    saved, files, made, left = SavedResults(library.checker, takes_judged=False), cache(files_of), [], []
    with gc_paused():
        for log in logs:
            found = None if log is first else saved.of(log.source)
            if isinstance(found, Current):
                watched = files(found.suite) if found.suite else []
                with suppress(ValueError):  # a damaged part of the index only means that the run is checked again
                    made.append((log, [Checked(run, 0, watched) for run in found.trial.listed()], OF_A_FOLDER))
                    continue
            left.append(log)
        library.adopt(made)
    return left


def _evaluate(library: Library, logs: list[OpenLog], first: OpenLog | None) -> Iterator[Report]:
    with closing(_checked_by_workers(library, logs)) as from_workers:
        for n, (log, made) in enumerate(zip(logs, from_workers, strict=False), 1):
            activity = f"reading {n:,} of {len(logs):,}" if len(logs) > 1 else "evaluating"
            if made:
                library.adopt([(log, *made)])
            elif not log.entries:
                try:
                    library.read(log)
                except Exception as error:
                    library.entry(log, 0, str(log.source.path)).error = error
                if log is first and log.entries and not log.entries[0].error:
                    yield Report(activity, has_read_first=True)
            for entry in log.entries:
                if entry.is_readable and entry.basis != library.basis(entry):
                    try:
                        library.evaluate(entry)
                    except Exception as error:
                        entry.error, entry.checked = error, None
                within = f"evaluating {entry.position + 1:,} of {len(log.entries):,}"
                yield Report(activity if len(logs) > 1 else within)


def _checked_by_workers(
    library: Library, logs: list[OpenLog]
) -> Generator[tuple[list[Checked], Stamp] | None, None, None]:
    """One for each log in turn, and then None for ever. None leaves the log to the library, which shows any error."""
    yield from repeat(None, _SHOWN_FIRST)
    sources = [log.source for log in logs[_SHOWN_FIRST:]]
    batch = Batch(sources, library.checker, checked, judged=False, jobs=min(cores(), _MOST_WORKERS), forks=False)
    if batch.is_worth_workers:
        stamps = [log_stamp(source.path) for source in sources]
        with suppress(Exception), closing(batch.by_source()) as by_source:
            for results, read_at in zip(map(list, by_source), stamps, strict=True):
                runs = [one for one in results if isinstance(one, Checked)]
                yield (runs, read_at) if runs and len(runs) == len(results) else None
    yield from repeat(None)


def _judge(library: Library) -> Iterator[Report]:
    """Several runs at a time, so that their questions wait for the judge together."""
    if not library.options.judge:
        return
    from tracelens.runs.parallel import Threads

    def judge(entry: Entry) -> None:
        try:
            library.judge(entry)
        except Exception as error:
            entry.error = error

    waiting = [entry for entry in library.entries if entry.checked and entry.checked.needs_judge and not entry.judged]
    with Threads(library.checker.threads) as threads:
        for n, _ in enumerate(threads.map(judge, waiting), 1):
            yield Report(f"judging {n:,} of {len(waiting):,}")


def fatal_problem(library: Library) -> TracelensError | None:
    """Why there is nothing to show, once the scan is over."""
    if not library.entries:
        where = ", ".join(map(str, library.paths))
        nothing = "no recent Claude Code or Codex logs were found; name a log, or try `tracelens demo`"
        return TracelensError(f"{where}: holds no log in any known format" if where else nothing)
    # A fault of ours in evaluating a run still leaves its timeline to look at.
    if all(not entry.is_readable or entry.is_bad_input for entry in library.entries):
        return TracelensError(describe(library.entries[0].error))
    return None
