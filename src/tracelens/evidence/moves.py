"""Finds the values that changed between two readings of the ground truth. The others can still decide a check."""

from collections.abc import Iterator
from functools import partial
from math import isclose
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tracelens.credentials import is_credential, named_parts
from tracelens.evidence.model import Truth
from tracelens.suite.compare import ABSENT
from tracelens.suite.expressions import Unknown
from tracelens.suite.model import Suite
from tracelens.suite.unordered import naming_field

# Only the noise of adding floats in another order. A check's slack would hide a cent in a large total.
_NOISE = 1e-14
_CHOOSE = "add `truth_at: before` or `truth_at: after` to the suite to say which truth counts"


class Move(Struct):
    where: str
    """truth.revenue[app-3].amount"""
    was: Any
    now: Any
    """ABSENT on either side for a value that has come or gone."""


def truth_that_counts(suite: Suite, before: Truth, after: Truth) -> Truth:
    """Picks the truth from before or after the run, as the suite asks. If it does not, keeps the values in both."""
    if suite.truth_at:
        return before if suite.truth_at == "before" else after
    if isinstance(after.value, Unknown):
        return after
    if isinstance(before.value, Unknown):
        return Truth(Unknown(f"the truth may have moved during the run; {_CHOOSE}. Before it: {before.value.reason}"))
    if not any(moves(before.value, after.value)):
        return after
    return replace(after, value=_shared(before.value, after.value, ("truth",), suite.paths))


def _shared(was: Any, now: Any, path: tuple[str, ...], read: set[tuple[str, ...]]) -> Any:
    """An object is taken apart only if no expression reads it whole, since that would not notice an Unknown in it."""
    if not (move := next(moves(was, now, ".".join(path)), None)):
        return now
    if type(was) is dict and type(now) is dict:
        names = was | now
        if not any(one[: len(path)] == path and next(iter(one[len(path) :]), None) not in names for one in read):
            return {name: _shared(was.get(name, ABSENT), now.get(name, ABSENT), (*path, name), read) for name in names}
    return Unknown(f"{move.where} moved during the run; {_CHOOSE}")


def moves(was: Any, now: Any, where: str = "truth") -> Iterator[Move]:
    if type(was) is dict and type(now) is dict:
        for name in was | now:
            yield from moves(was.get(name, ABSENT), now.get(name, ABSENT), f"{where}.{name}")
    elif type(was) is list and type(now) is list:
        old, new = _by_name(was, now)
        for name in old | new:
            yield from moves(old.get(name, ABSENT), new.get(name, ABSENT), f"{where}[{name}]")
        kept = [[name for name in one if name in other] for one, other in ((old, new), (new, old))]
        if kept[0] != kept[1]:
            yield Move(f"{where} (order)", *kept)
    elif not _unmoved(was, now):
        yield Move(where, was, now)


def _unmoved(was: Any, now: Any) -> bool:
    if {type(was), type(now)} in ({float}, {int, float}) and max(abs(was), abs(now)) < 1e308:
        return isclose(was, now, rel_tol=_NOISE)
    return type(was) is type(now) and bool(was == now)


def _by_name(was: list[Any], now: list[Any]) -> list[dict[Any, Any]]:
    """Elements go by what names them, where something does, so that one new row does not move all that follow it."""
    field = naming_field(max(was, now, key=len))
    lists_a_credential = any(is_secret for items in (was, now) for _, is_secret in named_parts(items))
    for naming in () if lists_a_credential else (partial(_field, field), _texts):
        old, new = ({naming(item): item for item in items} for items in (was, now))
        tells_apart = (len(old), len(new)) == (len(was), len(now)) and None not in old | new
        # A whole number that changes in place is more likely a measurement than a name.
        measured = len(was) == len(now) and any(type(name) is int for name in old.keys() ^ new.keys())
        if tells_apart and not measured:
            return [old, new]
    return [dict(enumerate(was)), dict(enumerate(now))]


def _field(field: str | None, item: Any) -> Any:
    name = item.get(field) if type(item) is dict else None
    return name if type(name) in (str, int) and not is_credential(str(field), name) else None


def _texts(item: Any) -> str | None:
    """Names a text by itself, and a row by its texts, such as an application and a host. A credential is left out."""
    cells = [cell for cell, is_secret in named_parts(item) if not is_secret] if type(item) is dict else [item]
    return ", ".join(cell for cell in cells if type(cell) is str) or None
