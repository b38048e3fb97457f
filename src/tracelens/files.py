"""Reading files, noticing that they change, and writing them: whole or not at all, and only over our own."""

import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from tracelens.errors import TracelensError

Replaceable = Callable[[Path], bool]
"""Whether a file that exists may be written over. It may raise a TracelensError that says why not."""

DRAFT_PREFIX = ".partial-"
"""A file or a run folder has a name that starts so until it is whole."""

_DOCUMENT = re.compile(
    rb"(?:<\?xml[^>]*>\s*)?<!-- tracelens \w+, version"
    rb'|<!doctype html>.{0,400}<meta name="generator" content="tracelens '
    rb'|# Specification gaps\n|\{"suite":"[^\n]*","step":"[^\n]*","flags":',
    re.DOTALL,
)


@contextmanager
def naming_errors(path: Path, *about: str) -> Iterator[None]:
    """What the system refuses inside the block becomes an error that names the path, what failed and the cause."""
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has gone, which is no error of the user's
    except OSError as error:
        raise TracelensError(": ".join([str(path), *about, error.strerror or str(error)])) from None


def read_bytes(path: Path, limit: int) -> bytes:
    with naming_errors(path), path.open("rb") as file:
        most = -1 if path.is_file() else limit + 1  # a pipe has no size, and may have no end
        if path.stat().st_size > limit or len(data := file.read(most)) > limit:
            raise TracelensError(f"{path}: larger than the limit of {limit >> 20} MB")
        return data


def read_text(path: Path, newline: str | None = None) -> str:
    """UTF-8, with or without a byte-order mark. `newline` is as for `open`."""
    try:
        with naming_errors(path), path.open(encoding="utf-8-sig", newline=newline) as file:
            return file.read()
    except UnicodeDecodeError:
        advice = "; from a spreadsheet, save it as CSV UTF-8" if path.suffix.lower() in (".csv", ".tsv") else ""
        raise TracelensError(f"{path}: not text in UTF-8{advice}") from None


def no_link(path: Path) -> Path:
    """The folder that holds it may be a stranger's, and a link could lead anywhere."""
    if os.path.islink(path):
        raise TracelensError(f"{path}: a link is not followed in a run's or a study's folder")
    return path


def plain_file(path: Path) -> Path:
    """Refuses a link, and also a pipe, which could keep us waiting for ever."""
    if not os.path.isfile(no_link(path)):
        raise TracelensError(f"{path}: this file is missing, or is not a regular file")
    return path


class FileStamp(NamedTuple):
    size: int
    modified_ns: int
    changed_ns: int
    """Unlike the time of modification, no program can put it back."""


def file_stamp(path: Path) -> FileStamp | None:
    """None unless it is a regular file, since nothing else can be read again."""
    with suppress(OSError, ValueError):
        if S_ISREG((found := path.stat()).st_mode):
            return FileStamp(found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    return None


def starts_as_before(path: Path, size: int, checksum: int) -> bool:
    """Whether the file's first `size` bytes have this CRC-32, which takes far less time than to parse them."""
    found = 0
    with path.open("rb", buffering=0) as file:
        while size > 0 and (block := file.read(min(size, 2**16))):
            found, size = zlib.crc32(block, found), size - len(block)
    return not size and found == checksum


def draft_beside(path: Path) -> Path:
    return path.with_name(f"{DRAFT_PREFIX}{os.urandom(6).hex()}")


def is_our_document(path: Path) -> bool:
    """A report, a summary or a list that tracelens can make again, known by how it starts."""
    with path.open("rb") as file:
        return _DOCUMENT.match(file.read(2048)) is not None


def check_output(path: Path, replaceable: Replaceable = is_our_document) -> None:
    """Raises for what would stop `write_file`, so that a command can find out before it does its work."""
    with naming_errors(path, "cannot be written"):
        if path.is_dir():
            raise TracelensError(f"{path}: this is a folder; name a file")
        if _is_stream(path):
            return
        if path.exists() and path.stat().st_size and not replaceable(path):
            raise TracelensError(
                f"{path}: this file is not an earlier output of this kind, and will not be written over; "
                "name another file, or remove it first"
            )
        folder = path.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        if not all(os.access(place, os.W_OK) for place in (folder, path) if place.exists()):
            raise TracelensError(f"{path}: cannot be written: Permission denied")


def write_file(path: Path, parts: Iterable[str | bytes], replaceable: Replaceable = is_our_document) -> None:
    """Writes beside the file and renames, so that neither a full disk nor a reader ever meets half of it."""
    check_output(path, replaceable)
    blocks = (part.encode(errors="replace") if isinstance(part, str) else part for part in parts)
    with naming_errors(path, "cannot be written"):
        if _is_stream(path):
            with path.open("ab") as stream:
                stream.writelines(blocks)
            return
        target = path.resolve()
        draft = draft_beside(target)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.writelines(blocks)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A pipe or a device cannot be renamed over, and /dev/stdout must not be, even where it leads to a file."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or (path.exists() and not path.is_file())
