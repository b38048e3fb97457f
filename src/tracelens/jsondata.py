"""JSON in and out, with integers exact at any size, and going through its lists and objects."""

import gc
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from tracelens.errors import TracelensError

KeyPath = tuple[str | int, ...]
"""The names and positions that lead to a part of a value."""

_BULK = 50_000  # new objects
_BATCH = 1000
_LONGEST_SHARED = 100  # characters
_decode = msgspec.json.Decoder().decode
_canonical = msgspec.json.Encoder(order="sorted", enc_hook=repr).encode


def decode(data: bytes | str) -> Any:
    """Raises ValueError for what is not JSON."""
    try:
        try:
            return _decode(data)
        except msgspec.DecodeError:
            # Harnesses write two things that strict JSON lacks: NaN, and half of an emoji where they cut a text.
            return json.loads(json.dumps(json.loads(data), ensure_ascii=False).encode(errors="replace"))
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None


def parsed(text: str | bytes, otherwise: Any = None) -> Any:
    """The data in a text, or `otherwise` if it is not JSON."""
    try:
        return decode(text)
    except ValueError:
        return otherwise


def json_lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """The value on each line that is not blank, with the line's number."""
    for number, line in enumerate(StringIO(text, newline=None), 1):
        try:
            if line.strip():
                yield number, decode(line)
        except ValueError as error:
            raise TracelensError(f"{path}:{number}: not a line of JSON: {error}") from None


def encode(value: object) -> str:
    return msgspec.json.encode(value).decode()


def in_pieces(outline: object, items: Iterable[object]) -> Iterator[bytes]:
    """The JSON of `outline`, with `items` in the empty list that is its last field. They are never all held at once."""
    yield msgspec.json.encode(outline).removesuffix(b"]}")
    remaining, separator = iter(items), b""
    while batch := list(islice(remaining, _BATCH)):
        yield separator + msgspec.json.encode(batch)[1:-1]
        separator = b","
    yield b"]}"


def as_text(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else encode(value)


def shared(text: str) -> str:
    """An equal text. Short ones such as a status or a date recur all through a large file, and are then held once."""
    return _first_seen(text) if len(text) <= _LONGEST_SHARED else text


@lru_cache(maxsize=1024)
def _first_seen(text: str) -> str:
    return text


def fingerprint(value: object) -> bytes:
    """Equal for equal data, whatever the order of its keys."""
    return _canonical(value)


def sorted_json(value: object) -> str:
    """With its keys in order, and with the repr of any part that is not data."""
    return _canonical(value).decode(errors="replace")


def digest(*parts: object) -> str:
    """A short, stable name for some data. Stores keep these, so its result must never change."""
    return hashlib.sha256(fingerprint(parts)).hexdigest()[:24]


def members(value: Any) -> Iterable[tuple[Any, Any]]:
    """The fields of an object with their names, or the items of a list with their positions. A scalar has none."""
    return value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()


def map_members(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of an object or a list, with each of its own members changed. A scalar is given back as it is."""
    if type(value) is dict:
        return {name: change(member) for name, member in value.items()}
    return [change(member) for member in value] if type(value) is list else value


def all_parts(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """The value and everything in it, at any depth, in the order written."""
    yield path, value
    for key, member in members(value):
        yield from all_parts(member, (*path, key))


def path_text(path: KeyPath) -> str:
    """rows[2].amount"""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")


@contextmanager
def gc_paused() -> Iterator[None]:
    """Bulk data has no cycles, and scanning it for them doubles the time to build it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            if gc.get_count()[0] > _BULK and not gc.get_freeze_count():
                gc.freeze()  # this pair ages what was built, or each generation would scan it in turn
                gc.unfreeze()
            gc.enable()
