"""What an id stands for: the record in a run's results that first held it, in a few words."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from tracelens.trace.model import Call

_ID = re.compile(r"#?(?=[\w-]*\d)\w[\w-]{2,79}(?!\w|\.\d)")
_ID_FIELD = re.compile(r"(?:^|_)(?:id|uuid|sku|key|code|number)$|[a-z]I[dD]$")
_NAME_FIELDS = ("name", "title", "label", "subject")
_MOST_RESULTS = 50


class Record(NamedTuple):
    id: str
    call: Call
    """The call whose result held it."""
    name: str
    facts: list[str]


def ids_in(text: str) -> list[str]:
    """The words that could be ids, since they have a digit in them, in the order written."""
    return list(dict.fromkeys(_ID.findall(text[:5000])))


def record_of(calls: Iterable[Call], id: str) -> Record | None:
    """The first record that is filed under the id or has it as its own. Failing that, one that refers to it."""
    referring = None
    for call in islice((call for call in calls if id in call.result_text), _MOST_RESULTS):
        for record, name, is_its_own in _holders(call.result, id):
            found = Record(id, call, name, list(islice(_facts(record, name), 12)))
            if is_its_own and (found.name or found.facts):
                return found
            referring = referring or (found if name else None)
    return referring


def _holders(result: Any, id: str) -> Iterator[tuple[dict[str, Any], str, bool]]:
    """Each object that holds the id, its name, and whether the id is the object's own."""
    waiting: list[tuple[Any, str, object]] = [(result, "", None)]
    while waiting:
        value, name_above, filed_under = waiting.pop()
        if isinstance(value, list):
            waiting += ((item, name_above, None) for item in reversed(value))
        elif isinstance(value, dict):
            name = next((value[field] for field in _NAME_FIELDS if type(value.get(field)) is str), "")
            ids = [str(member) for field, member in value.items() if _ID_FIELD.search(str(field))]
            if filed_under == id:
                yield value, name or name_above, True  # a variant goes by the name of its product
            elif id in ids:
                yield value, name, ids[0] == id
            waiting += ((member, name or name_above, field) for field, member in reversed(value.items()))


def _facts(record: dict[str, Any], name: str) -> Iterator[str]:
    """Short fields, and the names of what it lists. The fields of an inner object are given without their names."""
    lists = [(field, items) for field, items in record.items() if isinstance(items, list) and items]
    for field, value in record.items():
        if isinstance(value, dict) and not lists:
            yield from (str(inner) for inner in value.values() if isinstance(inner, str | int | float) and inner != "")
        elif isinstance(value, bool):
            yield field if value else f"not {field}"
        elif isinstance(value, str | int | float) and value not in (name, "") and not _ID_FIELD.search(str(field)):
            yield f"{field} {str(value)[:40]}"
    for field, items in lists:
        names = [item["name"] for item in items[:6] if isinstance(item, dict) and type(item.get("name")) is str]
        if names or len(items) > 1:
            yield f"{field}: {', '.join(names)}" if names else f"{len(items):,} {field}"
