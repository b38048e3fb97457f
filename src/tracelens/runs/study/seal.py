"""Telling whether anything in a trial's folder has changed, mostly without reading it."""

import hashlib
import os
from contextlib import suppress
from stat import S_IFMT, S_ISDIR, S_ISREG
from typing import Self

from msgspec import Struct

_Listing = list[tuple[str, os.stat_result]]


class Seal(Struct, array_like=True, gc=False):
    stamp: int
    """From sizes and times. It no longer fits once the folder has been copied, and the content then decides."""
    content: str

    @classmethod
    def of(cls, folder: str) -> Self:
        listing = _listing(folder)
        return cls(_stamp(listing), _content(folder, listing))

    def fits(self, folder: str) -> bool:
        with suppress(OSError):
            listing = _listing(folder)
            return _stamp(listing) == self.stamp or _content(folder, listing) == self.content
        return False


def _listing(folder: str) -> _Listing:
    """The folder and all that is in it. No link is followed."""
    listing = [(folder, os.lstat(folder))]
    for path, found in listing:
        if S_ISDIR(found.st_mode):
            listing += [(inner := f"{path}/{name}", os.lstat(inner)) for name in sorted(os.listdir(path))]  # noqa: PTH208
    return listing


def _stamp(listing: _Listing) -> int:
    """No program can put a file's time of change back."""
    return hash(tuple([(found.st_ctime_ns, found.st_mtime_ns, found.st_size) for _, found in listing]))


def _content(folder: str, listing: _Listing) -> str:
    whole = hashlib.sha256()
    for path, found in listing:
        whole.update(b"%b\0%d\0" % (os.fsencode(path.removeprefix(folder)), S_IFMT(found.st_mode)))
        if S_ISREG(found.st_mode):
            whole.update(b"%d\0" % found.st_size)
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                while block := file.read(2**16):
                    whole.update(block)
    return whole.hexdigest()[:24]
