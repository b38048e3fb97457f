"""Reading a log that is still being written, each time from where the last reading ended.

A reader takes each whole line once. To give runs it has to be finished, which closes what is still open, so a copy of
it is finished instead. Only the copy sees a last line that is half written.
"""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from tracelens.files import FileStamp, file_stamp, starts_as_before
from tracelens.trace import limits
from tracelens.trace.growing.copying import independent_copy
from tracelens.trace.logs.lines import numbered_lines
from tracelens.trace.model import Trace
from tracelens.trace.readers import read_traces
from tracelens.trace.readers.reading import Reading


class GrowingLog:
    def __init__(self, path: Path, *, in_folder: bool = False) -> None:
        self._path, self._in_folder = path, in_folder
        self._taken: _Taken | None = None

    def read(self) -> list[Trace]:
        """What `read_traces` would give now."""
        return read_traces(self._path, in_folder=self._in_folder, resume=self._resume)

    def _resume(self, fresh: Reading) -> Reading:
        taken, self._taken = self._taken, None  # if anything interrupts it, it is not used again
        with fresh.log.open() as file:
            is_plain = file.read(2) in (b'{"', b"{ ")  # and so neither compressed nor in another encoding
        if not is_plain or fresh.log.is_document or not self._path.is_file():
            return fresh
        if not (taken and taken.reading.kind is fresh.kind and taken.is_unchanged()):
            taken = _Taken(fresh)
        ending, self._taken = taken.read_on(), taken
        return ending


class _Taken:
    """The whole lines at the start of a log, and what its reader has made of them."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self._log = reading, reading.log
        self._size = self._checksum = self._lines = 0
        self._rest = b""
        self._side_files: dict[Path, FileStamp | None] = {}

    def is_unchanged(self) -> bool:
        """A log may be rewritten anywhere."""
        is_same = starts_as_before(self._log.path, self._size, self._checksum)
        return is_same and all(file_stamp(path) == then for path, then in self._side_files.items())

    def read_on(self) -> Reading:
        """Takes the new lines, and gives a copy that is left to be finished."""
        self.reading.take(numbered_lines(self._new_lines(), self._log.name, self._lines + 1))
        self._side_files |= {path: file_stamp(path) for path in self._log.sought - self._side_files.keys()}
        ending = independent_copy(self.reading)
        ending.rest = numbered_lines([self._rest], self._log.name, self._lines + 1)
        return ending

    def _new_lines(self) -> Iterator[bytes]:
        self._rest = b""
        with self._log.open() as file:
            end = os.fstat(file.fileno()).st_size
            limits.check_size(end, limits.MAX_BYTES, self._log.name, "the log")
            file.seek(self._size)
            while file.tell() < end and (block := file.read(limits.BLOCK) + file.readline(limits.MAX_LINE + 1)):
                if not block.endswith(b"\n"):
                    whole = block.rfind(b"\n") + 1
                    block, self._rest, end = block[:whole], block[whole:], 0
                self._size, self._lines = self._size + len(block), self._lines + block.count(b"\n")
                self._checksum = zlib.crc32(block, self._checksum)
                yield block
