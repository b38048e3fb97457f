"""Telling the demo's own run folders, which it may make again, from everything else, which it never touches."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from tracelens.errors import TracelensError
from tracelens.files import draft_beside, naming_errors

MARK = "simulated.json"
_LITTER = (".DS_Store", "Thumbs.db")


class _Mark(Struct):
    tracelens_simulated: Literal[1]
    seed: int
    planted: list[str]
    content: str
    """A digest of the log, the truth and the state."""
    files: str
    """A digest of the folder as it was written."""


def mark(folder: Path, content: str, seed: int, planted: list[str]) -> None:
    written = msgspec.json.encode(_Mark(1, seed, planted, content, _files(folder)))
    (folder / MARK).write_bytes(msgspec.json.format(written) + b"\n")


def content_of(folder: Path) -> str | None:
    """None if the place is free. Refuses a place that holds anything but an unchanged simulated run."""
    try:
        if not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir())):
            return None
        found = msgspec.json.decode((folder / MARK).read_bytes(), type=_Mark)
        if not folder.is_symlink() and found.files == _files(folder):
            return found.content
        cause = "has been changed since the demo wrote it"
    except (OSError, msgspec.DecodeError):
        cause = "is not the demo's own"
    raise TracelensError(f"{folder}: {cause}, so it is left alone; move it, or choose another --out")


def discard(folder: Path) -> None:
    """It is hidden first, so that an interruption leaves no half of a run in its place."""
    with naming_errors(folder):
        shutil.rmtree(folder.rename(draft_beside(folder)))


def _files(folder: Path) -> str:
    whole = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path != folder / MARK and path.name not in _LITTER:
            whole.update(os.fsencode(path.relative_to(folder).as_posix()) + b"\0")
            whole.update(path.read_bytes() if path.is_file() else b"")
    return whole.hexdigest()[:24]
