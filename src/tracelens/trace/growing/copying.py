"""Copying all that a reader has gathered, many times faster than copy.deepcopy would."""

from copy import copy
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from tracelens.trace.building.content import Outcome
from tracelens.trace.model import Call, Message

T = TypeVar("T")

_UNCHANGING = frozenset({str, bytes, int, float, bool, type(None), object, type(Struct), frozenset, type(Path())})
_FLAT = frozenset({Call, Message, Outcome})  # a reader replaces their fields, and never changes what those hold


def independent_copy(value: T) -> T:
    """A deep copy of plain data, Structs and simple objects. Parts that were shared stay shared within the copy."""
    copies: dict[int, Any] = {}

    def all_copied(values: Any) -> Any:
        kinds = set(map(type, values))
        if kinds == {tuple}:
            kinds = set(map(type, chain.from_iterable(values)))
        return values if kinds <= _UNCHANGING else map(copied, values)

    def copied(old: Any) -> Any:
        if (kind := type(old)) in _UNCHANGING:
            return old
        if (new := copies.get(id(old))) is not None:
            return new
        if kind in _FLAT:
            new = copies[id(old)] = old.__copy__()
        elif isinstance(old, tuple):
            new = tuple.__new__(kind, all_copied(old))
        else:
            new = copies[id(old)] = copy(old)
            if isinstance(old, list):
                new[:] = all_copied(old)
            elif isinstance(old, dict):
                if (fresh := all_copied(values := old.values())) is not values:
                    new.update(zip(old, fresh, strict=True))
            elif kind is not set:
                for name in old.__struct_fields__ if isinstance(old, Struct) else vars(old):
                    setattr(new, name, copied(getattr(old, name)))
        return new

    result: T = copied(value)
    copies.clear()  # the two functions refer to each other, and would keep it until a collection
    return result
