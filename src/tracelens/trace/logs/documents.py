"""A log that is one JSON document. Decoded whole, a large one takes five times its size, so its long lists are not."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeGuard

import msgspec

from tracelens.jsondata import decode
from tracelens.trace.limits import BLOCK
from tracelens.trace.logs.source import zstd_module

# The fields in which the formats keep the bulk of a log. None of them holds a call's arguments or result.
_BULK = frozenset(
    {"messages", "history", "input", "contents", "traj", "steps", "calls", "samples", "events", "simulations"}
    | {"resourceSpans", "scopeSpans", "spans", "batches", "observations"}
)

_decoded = msgspec.json.Decoder().decode_lines
_values = msgspec.json.Decoder(msgspec.Raw).decode_lines
_elements = msgspec.json.Decoder(list[msgspec.Raw]).decode
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class LazyList(Sequence[Any]):
    """A long list that is kept as compressed batches, and decoded again each time that it is iterated.

    Indexing is meant only for the first few elements.
    """

    def __init__(self, elements: list[msgspec.Raw]) -> None:
        self._length = len(elements)
        self._parts: list[bytes | dict[str, Any]] = []
        self.on_first_read: Callable[[list[Any]], None] | None = None
        """Is shown each batch once."""
        self._shown = 0
        for batch in _batches(elements):
            if len(batch[0]) >= BLOCK and _opens_with(batch[0], b"{"):
                self._parts.append(self._record(batch[0]))
            else:
                self._parts.append(zstd_module().compress(msgspec.json.encode(batch), level=1))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return list(islice(self, *place.indices(len(self))))
        return next(islice(self, range(len(self))[place], None))

    def __iter__(self) -> Iterator[Any]:
        for place in range(len(self._parts)):
            yield from self._batch(place)

    def read_the_rest(self) -> None:
        """Shows `on_first_read` the batches that nothing has asked for."""
        for place in range(self._shown, len(self._parts)):
            self._batch(place)

    def _batch(self, place: int) -> list[Any]:
        part = self._parts[place]
        batch: list[Any] = decode(zstd_module().decompress(part)) if isinstance(part, bytes) else [part]
        if self.on_first_read and place == self._shown:
            self._shown += 1
            self.on_first_read(batch)
        return batch

    def __repr__(self) -> str:
        return f"a list of {len(self)}"

    def _record(self, raw: msgspec.Raw) -> dict[str, Any]:
        return {
            name: LazyList(_elements(field))
            if name in _BULK and len(field) >= BLOCK and _opens_with(field, b"[")
            else decode(bytes(field))
            for name, field in _fields(raw).items()
        }


def _batches(elements: list[msgspec.Raw]) -> Iterator[list[msgspec.Raw]]:
    """A large element is a batch by itself."""
    start = size = 0
    for place, length in enumerate(map(len, elements)):
        if size and size + length > BLOCK // 4:
            yield elements[start:place]
            start, size = place, 0
        size += length
    if size:
        yield elements[start:]


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    return type(value) is list or type(value) is LazyList


def values_in(data: bytes) -> Sequence[Any]:
    """The values that follow one another in a file, a list counting as its elements. Raises ValueError."""
    try:
        if len(data) < BLOCK:
            return [part for value in _decoded(data) for part in (value if type(value) is list else [value])]
        return LazyList(
            [part for raw in _values(data) for part in (_elements(raw) if _opens_with(raw, b"[") else [raw])]
        )
    except (msgspec.DecodeError, RecursionError):
        value = decode(data)  # it is more lenient, and says where a fault is
        return value if type(value) is list else [value]


def fault_in(error: ValueError, first_line: int) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "the text is not valid UTF-8"
    cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
    line = error.lineno + first_line - 1
    return f"the JSON is {'cut short' if cut else 'damaged'} at line {line}, column {error.colno}"


def _opens_with(raw: msgspec.Raw, bracket: bytes) -> bool:
    return memoryview(raw)[:1] == bracket
