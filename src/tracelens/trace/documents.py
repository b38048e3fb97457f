"""A log that is one JSON document. Its long lists are decoded as they are walked, not all held at once."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, TypeGuard

import msgspec

from tracelens.jsondata import decode
from tracelens.trace.limits import BLOCK
from tracelens.trace.source import Progress

# The fields in which a format keeps the bulk of a log, and those that hold such fields in their turn.
_BULK = frozenset({"messages", "history", "input", "steps", "calls", "samples", "simulations", "spans"})
_HOLD_BULK = frozenset({"resourceSpans", "scopeSpans"})

_values = msgspec.json.Decoder(msgspec.Raw).decode_lines
_elements = msgspec.json.Decoder(list[msgspec.Raw]).decode
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class LazyList(Sequence[Any]):
    """Each walk decodes the elements afresh."""

    def __init__(self, elements: list[Any], progress: Progress | None, *, of_records: bool) -> None:
        self._elements, self._progress, self._of_records = elements, progress, of_records

    def __len__(self) -> int:
        return len(self._elements)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[one] for one in range(len(self))[place]]
        element = self._elements[place]
        if self._of_records and len(element) >= BLOCK and _opens_with(element, b"{"):
            return self._record(element, place)
        return decode(bytes(element))

    def __iter__(self) -> Iterator[Any]:
        step = len(self) // 100 + 1
        for place in range(len(self)):
            if self._progress and place % step == 0:
                self._progress(place / len(self))
            yield self[place]

    def _record(self, raw: msgspec.Raw, place: int) -> dict[str, Any]:
        outer, length = self._progress, len(self)
        progress = (lambda share: outer((place + share) / length)) if outer else None
        return {
            name: LazyList(_elements(field), progress, of_records=name in _HOLD_BULK)
            if (name in _BULK or name in _HOLD_BULK) and _opens_with(field, b"[")
            else decode(bytes(field))
            for name, field in _fields(raw).items()
        }


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    return type(value) is list or type(value) is LazyList


def values_in(data: bytes, progress: Progress | None) -> Sequence[Any]:
    """The values that follow one another in a file, a list counting as its elements. Raises ValueError."""
    try:
        parts = [part for raw in _values(data) for part in (_elements(raw) if _opens_with(raw, b"[") else [raw])]
    except (msgspec.DecodeError, RecursionError):
        value = decode(data)  # it is more lenient, and says where a fault is
        return value if type(value) is list else [value]
    return LazyList(parts, progress, of_records=True)


def fault_in(error: ValueError, first_line: int) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "the text is not valid UTF-8"
    cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
    line = error.lineno + first_line - 1
    return f"the JSON is {'cut short' if cut else 'damaged'} at line {line}, column {error.colno}"


def _opens_with(raw: msgspec.Raw, bracket: bytes) -> bool:
    return memoryview(raw)[:1] == bracket
