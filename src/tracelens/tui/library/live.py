"""Telling that a file has changed, and that a log is still being written."""

import time
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from tracelens.files import FileStamp, file_stamp
from tracelens.trace.model import Gap, Trace

Stamp = tuple[FileStamp | None, ...]
OF_A_FOLDER: Stamp = (None,)
WATCH_EVERY = 0.5  # seconds

# Where a log does not mark its end, silence has to. Calls may follow the agent's text, and a tool may just be slow.
_QUIET_AFTER_ANSWER = 5.0  # seconds
_QUIET_IN_MID_TURN = 600.0
_CLOCK_SKEW = 5.0
_QUICK_TO_READ = 500_000  # bytes


def stamp(paths: Iterable[Path]) -> Stamp:
    """Differs once any of the files has been written to, made or removed."""
    return tuple(map(file_stamp, paths))


def log_stamp(log: Path) -> Stamp:
    """A subagent writes to its own file while its parent's log stands still."""
    return stamp([log, *sorted((log.parent / log.stem / "subagents").glob("*.jsonl"))])


def size_of(files: Stamp) -> int:
    return sum(one.size for one in files if one)


def is_worth_following(files: Stamp) -> bool:
    """Whether the log is large, and was written to so lately that more may come."""
    log = files[0]
    return bool(log and log.size > _QUICK_TO_READ and time.time() - log.modified_ns / 1e9 < _QUIET_IN_MID_TURN)


def live_until(trace: Trace, grew_at: float | None) -> float:
    """When silence will mean that the run is over, in Unix seconds. `grew_at` is when the log was seen to grow.

    Until then a log that ends on the agent's answer is finished. For any other, its own clock decides and not the
    file's: a fresh copy of an old log is not live.
    """
    last = next((message for message in reversed(trace.messages) if message.parent is None), None)
    answered = last is not None and last.role == "agent" and last.tick >= _last_tick(trace)
    if trace.ended or (answered and grew_at is None):
        return 0
    if grew_at is None:
        grew_at = (trace.started_at or 0) + (trace.duration or 0)
        if grew_at > time.time() + _CLOCK_SKEW:
            return 0
    return grew_at + (_QUIET_AFTER_ANSWER if answered else _QUIET_IN_MID_TURN)


def _last_tick(trace: Trace) -> int:
    return max((call.issued + 1 if call.returned is None else call.returned for call in trace.calls), default=0)


def unfinished(trace: Trace) -> Trace:
    """With its end marked as missing, so that what is not yet due is undecided."""
    gaps = [gap for gap in trace.gaps if not gap.at_end]
    return replace(trace, gaps=[Gap("it is still being written", _last_tick(trace), at_end=True), *gaps])
