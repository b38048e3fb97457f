"""Describes what an id stands for, from the first record in the run's results that held it."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice
from typing import Any, NamedTuple

from tracelens.trace.model import Call

_ID = re.compile(r"#?(?=[\w-]*\d)\w[\w-]{2,79}(?!\w|\.\d)")
_ID_FIELD = re.compile(r"(?:^|_)(?:id|uuid|sku|key|code|number)$|[a-z]I[dD]$")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NAME_FIELDS = ("name", "title", "label", "subject")
_MOST_RESULTS = 50


class Record(NamedTuple):
    id: str
    call: Call
    """The call whose result held it."""
    name: str
    facts: list[str]


class _Hold(Enum):
    own = auto()
    maybe_own = auto()
    """It is the first id of a nameless part of a result, as a card's is of a payment that was made with it."""
    refers = auto()


def ids_in(text: str) -> list[str]:
    """The words that could be ids, since they have a digit in them, in the order written."""
    return list(dict.fromkeys(_ID.findall(text[:5000])))


def record_of(calls: Iterable[Call], id: str) -> Record | None:
    """The first of the records that are most surely the id's own."""
    best: dict[_Hold, Record] = {}
    for call in islice((call for call in calls if id in call.result_text), _MOST_RESULTS):
        for record, name, hold in _holders(call.result, id):
            found = Record(id, call, name, list(islice(_facts(record, name), 12)))
            if name or (found.facts and hold is not _Hold.refers):
                best.setdefault(hold, found)
            if _Hold.own in best:
                return best[_Hold.own]
    return best.get(_Hold.maybe_own) or best.get(_Hold.refers)


def _holders(result: Any, id: str) -> Iterator[tuple[dict[str, Any], str, _Hold]]:
    """Each object that holds the id, its name, and how it holds it."""
    waiting: list[tuple[Any, str, object]] = [(result, "", None)]
    while waiting:
        value, name_above, filed_under = waiting.pop()
        if isinstance(value, list):
            waiting += ((item, name_above, None) for item in reversed(value))
        elif isinstance(value, dict):
            name = next((value[field] for field in _NAME_FIELDS if type(value.get(field)) is str), "")
            ids = [str(member) for field, member in value.items() if _ID_FIELD.search(str(field))]
            if filed_under == id:
                yield value, name or name_above, _Hold.own  # a variant goes by the name of its product
            elif id in ids:
                first = _Hold.own if name or value is result else _Hold.maybe_own
                yield value, name, first if ids[0] == id else _Hold.refers
            waiting += ((member, name or name_above, field) for field, member in reversed(value.items()))


def _facts(record: dict[str, Any], name: str) -> Iterator[str]:
    """Short fields, and what it lists. The texts of an inner object are given without their names."""
    lists = [(field, items) for field, items in record.items() if isinstance(items, list) and items]
    for field, value in record.items():
        if isinstance(value, dict) and not lists:
            inner = ((part, one) for part, one in value.items() if isinstance(one, str | int | float) and one != "")
            yield from (one if isinstance(one, str) else f"{field}.{part} {one}" for part, one in inner)
        elif isinstance(value, bool):
            yield field if value else f"not {field}"
        elif isinstance(value, str | int | float) and value not in (name, "") and not _ID_FIELD.search(str(field)):
            yield f"{field} {str(value)[:40]}"
    for field, items in lists:
        names = [told for item in items[:6] if isinstance(item, dict) and (told := _name_of(item))]
        if names or len(items) > 1:
            yield f"{field}: {', '.join(names)}" if names else f"{len(items):,} {field}"


def _name_of(item: dict[str, Any]) -> str:
    """Its name. Failing that, its id with its date, which often decides what may be done with it."""
    if type(item.get("name")) is str:
        return str(item["name"])
    if names := [value for field, value in item.items() if type(value) is str and str(field).endswith("_name")]:
        return " ".join(names[:2])
    ids = (str(value)[:40] for field, value in item.items() if _ID_FIELD.search(str(field)))
    dates = (found[0] for value in item.values() if type(value) is str and (found := _DATE.match(value)))
    return next((f"{id} {date}" for id, date in zip(ids, dates, strict=False)), "")
