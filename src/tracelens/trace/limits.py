"""Bounds on a log, far above real use. docs/formats.md states them."""

from collections.abc import Iterable
from typing import IO, Any

from tracelens.errors import LogError

MAX_BYTES = 2 * 2**30
"""A log, after decompression."""
MAX_LINE = 256 * 2**20
"""What is decoded in one piece: a line, a file that is one document, or a side file that holds one result."""
MAX_VALUES = 20_000_000
"""Of lists, objects and their elements in one such piece. Each takes far more memory than its few bytes."""
MAX_LINES = 10_000_000
MAX_SKIPPED_LINES = 10_000
MAX_DEPTH = 100
"""Of a call's arguments or result."""

BLOCK = 2**20
_CONTAINERS = frozenset({dict, list})


def check_size(size: int, limit: int, name: str, what: str) -> None:
    if size > limit:
        raise LogError(f"{name}: {what} is over the limit of {limit / 2**20:,.0f} MB")


def join_limited(blocks: Iterable[bytes], name: str, what: str) -> bytes:
    kept, size = [], 0
    for block in blocks:
        kept.append(block)
        check_size(size := size + len(block), MAX_LINE, name, what)
    return b"".join(kept)


def read_limited(stream: IO[bytes], name: str) -> bytes:
    """All of a stream that holds one document."""
    return join_limited(iter(lambda: stream.read(BLOCK), b""), name, "a JSON document")


def check_values(data: bytes, name: str, what: str) -> None:
    """Refuses JSON that has more values than could be held, by counting what stands before each."""
    if len(data) <= MAX_VALUES or _separators(data) <= MAX_VALUES:
        return
    values, in_string = 0, False
    data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    for start in range(0, len(data), BLOCK):
        pieces = data[start : start + BLOCK].split(b'"')
        outside = b"".join(pieces[in_string::2])
        in_string ^= len(pieces) % 2 == 0
        if (values := values + _separators(outside)) > MAX_VALUES:
            raise LogError(f"{name}: {what} is over the limit of {MAX_VALUES:,} values")


def _separators(data: bytes) -> int:
    return data.count(b",") + data.count(b"[") + data.count(b"{")


def too_deep(values: Iterable[Any]) -> bool:
    """Whether any of these nests deeper than the code that compares and prints values can follow."""
    level = [value for value in values if type(value) in _CONTAINERS]
    for _ in range(MAX_DEPTH):
        if not level:
            break
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) in _CONTAINERS
        ]
    return bool(level)
