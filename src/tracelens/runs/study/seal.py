"""Telling whether anything in a trial's folder has changed, mostly without reading it."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import Self

from msgspec import Struct


class Seal(Struct, array_like=True, gc=False):
    names: tuple[str, ...]
    """The names of the folder itself, which is ".", and of everything in it."""
    stamp: int
    """From their sizes and times. It no longer fits once the folder has been copied, and the content then decides."""
    content: str

    @classmethod
    def of(cls, folder: Path) -> Self:
        names = _names_in(str(folder))
        return cls(names, _stamp(str(folder), names), _content(str(folder), names))

    def fits(self, folder: str) -> bool:
        try:
            if _stay_inside(self.names) and _stamp(folder, self.names) == self.stamp:
                return True
            return _content(folder, _names_in(folder)) == self.content
        except OSError:
            return False


def _names_in(folder: str) -> tuple[str, ...]:
    """No link is followed."""
    names, pending = ["."], [] if os.path.islink(folder) else ["."]  # noqa: PTH114
    for inner in pending:
        with os.scandir(f"{folder}/{inner}") as entries:
            for entry in entries:
                names.append(name := f"{inner}/{entry.name}".removeprefix("./"))
                pending += [name] * entry.is_dir(follow_symlinks=False)
    return tuple(sorted(names))


@lru_cache(maxsize=64)
def _stay_inside(names: tuple[str, ...]) -> bool:
    """The names are read from a file that may be a stranger's."""
    return "." in names and not any(".." in name.split("/") or "\0" in name for name in names)


def _stamp(folder: str, names: tuple[str, ...]) -> int:
    """No program can put a file's time of change back, and a folder's moves on when a file is added to it."""
    found = [os.lstat(f"{folder}/{name}") for name in names]
    return hash(tuple([(one.st_ctime_ns, one.st_mtime_ns, one.st_size) for one in found]))


def _content(folder: str, names: tuple[str, ...]) -> str:
    whole = hashlib.sha256()
    for name in names:
        found = os.lstat(path := f"{folder}/{name}")
        if S_ISREG(found.st_mode):
            whole.update(b"%b\0%d\0" % (os.fsencode(name), found.st_size))
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                while block := file.read(2**16):
                    whole.update(block)
        else:
            whole.update(b"%b\0%b\0" % (os.fsencode(name), b"folder" if S_ISDIR(found.st_mode) else b"other"))
    return whole.hexdigest()[:24]
