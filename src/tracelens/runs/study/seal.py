"""Telling whether anything in a trial's folder has changed, mostly without reading it."""

import hashlib
import os
from contextlib import suppress
from stat import S_IFMT, S_ISDIR, S_ISREG
from typing import Self

from msgspec import Struct


class Seal(Struct, array_like=True, gc=False):
    names: list[str]
    """Of the folder, which is ".", and all in it. To list them again would double the time that `fits` takes."""
    stamp: int
    """From sizes and times. It no longer fits once the folder has been copied, and the content then decides."""
    content: str

    @classmethod
    def of(cls, folder: str) -> Self:
        names = _names_in(folder)
        return cls(names, _stamp(folder, names), _content(folder, names))

    def fits(self, folder: str) -> bool:
        stays_inside = "." in self.names and ".." not in "/".join(self.names)  # they may be a stranger's
        with suppress(OSError, ValueError):
            if stays_inside and _stamp(folder, self.names) == self.stamp:
                return True
        with suppress(OSError):
            return _content(folder, _names_in(folder)) == self.content
        return False


def _names_in(folder: str) -> list[str]:
    """No link is followed."""
    names = ["."]
    for name in [] if os.path.islink(folder) else names:
        if S_ISDIR(os.lstat(f"{folder}/{name}").st_mode):
            names += [f"{name}/{inner}" for inner in sorted(os.listdir(f"{folder}/{name}"))]  # noqa: PTH208
    return names


def _stamp(folder: str, names: list[str]) -> int:
    """No program can put a file's time of change back, and a folder's moves on when a file is added to it."""
    found = [os.lstat(f"{folder}/{name}") for name in names]
    return hash(tuple([(one.st_ctime_ns, one.st_mtime_ns, one.st_size) for one in found]))


def _content(folder: str, names: list[str]) -> str:
    whole = hashlib.sha256()
    for name in names:
        found = os.lstat(path := f"{folder}/{name}")
        whole.update(b"%b\0%d\0" % (os.fsencode(name), S_IFMT(found.st_mode)))
        if S_ISREG(found.st_mode):
            whole.update(b"%d\0" % found.st_size)
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                while block := file.read(2**16):
                    whole.update(block)
    return whole.hexdigest()[:24]
