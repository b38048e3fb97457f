"""Finding a Codex thread's rollout: beside another, or on a nearby day of Codex's own `sessions` tree."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tracelens.trace.building.content import string
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.logs.neighbours import log_stem, logs_in

_TIMED_ID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
_DAY = re.compile(r"sessions/\d{4}/\d\d/\d\d")


def created_at(uuid: object) -> float | None:
    """The ids of threads and turns are of version 7, which begin with their time."""
    found = _TIMED_ID.fullmatch(str(uuid))
    return int(found[1] + found[2], 16) / 1000 if found else None


def header_of(log: LogFile) -> Record:
    first = next(log.peek(), {})
    header = first.get("payload") if first.get("type") == "session_meta" else first if "type" not in first else None
    return header if type(header) is dict else {}


def parent_of(header: Record) -> str | None:
    """The thread that spawned this one."""
    if "source" not in header and header.get("thread_source") == "subagent":
        return string(header.get("parent_thread_id"))
    with suppress(LookupError, TypeError):
        return string(header["source"]["subagent"]["thread_spawn"]["parent_thread_id"])
    return None


def _by_name(log: LogFile) -> Iterator[str]:
    yield log_stem(log.path.name)[-36:]


def _by_header(log: LogFile) -> Iterator[str]:
    header = header_of(log)
    if thread := string(header.get("id")):
        yield thread
        if parent := parent_of(header):
            yield f"child of {parent}"


def find_thread(log: LogFile, thread: str) -> LogFile | None:
    root, folders = log.folder, [log.folder]
    if _DAY.fullmatch("/".join(log.folder.parts[-4:])):
        root = log.folder.parents[2]
        if (created := created_at(thread)) is not None and created < 2**33:
            day = datetime.fromtimestamp(created, UTC)  # the folder's date is local
            folders += [root / f"{day + timedelta(shift):%Y/%m/%d}" for shift in (0, -1, 1)]
    for folder, describe in [*((folder, _by_name) for folder in folders), (log.folder, _by_header)]:
        for name in logs_in(folder, describe).get(thread, ()):
            if found := log.side(Path(folder, name), root):
                return found
    return None


def children_beside(log: LogFile, thread: str) -> list[LogFile]:
    return list(filter(None, map(log.side, logs_in(log.folder, _by_header).get(f"child of {thread}", ()))))
