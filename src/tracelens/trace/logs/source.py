"""A log's bytes: from a file, a pipe or memory, decompressed, as UTF-8."""

import codecs
import io
import json
import os
import sys
import weakref
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from tracelens.errors import LogError
from tracelens.trace import limits

STDIN = Path("-")
_GZIP, _ZSTD, _ZIP = b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"
_FIRST_BLOCK = 2**16  # most callers want only the first lines
_MEASURE_AFTER = 16 * limits.BLOCK


def zstd_module() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


class Source:
    def __init__(self, path: Path, data: bytes | None = None) -> None:
        """With `data`, the path is never opened."""
        self.path, self._data = path, data
        self.name = "stdin" if path == STDIN else os.fsencode(path).decode(errors="replace")
        self.cut_short = False
        """The compressed data stops before its end marker."""

    @cached_property
    def _file(self) -> Path:
        """A pipe can be read only once, and a log is read twice: first for its format."""
        if self.path.is_file() and self.path != STDIN:
            return self.path
        from tempfile import NamedTemporaryFile

        with nullcontext(sys.stdin.buffer) if self.path == STDIN else self.path.open("rb") as pipe:
            copy = NamedTemporaryFile(prefix="tracelens-")  # noqa: SIM115
            weakref.finalize(self, copy.close)
            while block := pipe.read(limits.BLOCK):
                copy.write(block)
                self._check_size(copy.tell())
        copy.flush()
        return Path(copy.name)

    def open(self) -> IO[bytes]:
        """The bytes as they are stored."""
        return self._file.open("rb") if self._data is None else io.BytesIO(self._data)

    @cached_property
    def _magic(self) -> bytes:
        with self.open() as raw:
            return raw.read(4)

    @property
    def is_zip(self) -> bool:
        return self._magic == _ZIP

    @cached_property
    def opening(self) -> bytes:
        """The first part of `content`."""
        return next(self.blocks(), b"")

    def content(self) -> bytes:
        return limits.join_limited(self.blocks(), self.name, "the file")

    def blocks(self) -> Iterator[bytes]:
        """Decompressed, with text in UTF-8 and without its byte-order mark."""
        decoder = None
        for number, block in enumerate(self._decompressed()):
            if number == 0 and (encoding := json.detect_encoding(block)) != "utf-8":
                decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
            try:
                yield decoder.decode(block).encode() if decoder else block
            except UnicodeError as error:
                raise LogError(f"{self.name}: {error}") from None

    def _decompressed(self, measured: bool = False) -> Iterator[bytes]:
        size, done = self._file.stat().st_size if self._data is None else len(self._data), 0
        with self.open() as raw:
            stream, failure = self._decompressor(raw)
            while block := self._read(stream, limits.BLOCK if done else _FIRST_BLOCK, failure):
                done += len(block)
                self._check_size(done)
                if done > _MEASURE_AFTER and not measured:
                    # Refusing a file that is too large must not wait until all that fits has been parsed.
                    measured = True
                    self._check_size(size if stream is raw else sum(map(len, self._decompressed(measured))))
                yield block

    def _decompressor(self, raw: IO[bytes]) -> tuple[Any, tuple[type[Exception], ...]]:
        """A stream of the plain bytes, and what it raises for damaged data."""
        if self._magic.startswith(_GZIP):
            import gzip

            return gzip.GzipFile(fileobj=raw), (gzip.BadGzipFile, zlib.error)
        if self._magic == _ZSTD:
            zstd = zstd_module()
            return zstd.ZstdFile(raw), (zstd.ZstdError,)
        return raw, ()

    def _read(self, stream: Any, size: int, failure: tuple[type[Exception], ...]) -> bytes:
        parts, left = list[bytes](), size
        try:
            # `read` would drop what it had gathered on meeting the end of a file that was cut.
            while left and (part := stream.read1(left)):
                parts.append(part)
                left -= len(part)
        except EOFError:
            self.cut_short = True
        except failure as error:
            raise LogError(f"{self.name}: the compressed data is damaged ({error})") from None
        return b"".join(parts)

    def _check_size(self, size: int) -> None:
        limits.check_size(size, limits.MAX_BYTES, self.name, "the log, uncompressed,")
