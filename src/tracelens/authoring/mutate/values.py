"""Makes plausible wrong values to plant in place of right ones."""

import re
from contextlib import suppress
from datetime import date, timedelta
from math import isfinite
from random import Random
from typing import Any

from tracelens.authoring.subjects import sql_tables
from tracelens.jsondata import KeyPath

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def spoil(value: Any, random: Random) -> tuple[Any, KeyPath]:
    """The value with one part of it wrong, and the place of that part."""
    if type(value) not in (dict, list) or not value:
        return _wrong(value), ()
    place, spoilt = random.choice(sorted(value) if type(value) is dict else range(len(value))), value.copy()
    spoilt[place], path = spoil(value[place], random)
    return spoilt, (place, *path)


def _wrong(value: Any) -> Any:
    if type(value) is bool:
        return not value
    if type(value) in (int, float):
        # Far beyond any sensible tolerance.
        return round(value + abs(value) // 2 + 1, 6) if type(value) is int or isfinite(value) else 0
    if type(value) is not str:
        return [0] if type(value) is list else {"extra": 0} if type(value) is dict else 0
    if found := _DATE.search(value):
        with suppress(ValueError, OverflowError):
            return value.replace(found[0], str(date.fromisoformat(found[0]) - timedelta(days=31)), 1)
    if sql_tables(value):
        return _wrong_sql(value)
    return other_name(value)


def _wrong_sql(text: str) -> str:
    """A statement that touches the same tables, but other rows."""
    changed, count = re.subn(r"'([^']*)'", lambda found: f"'{other_name(found[1])}'", text, count=1)
    if not count:
        changed, count = re.subn(r"(?i)\bwhere\b", "where 1 = 0 and", text, count=1)
    return changed if count else re.sub(r"(?i)(\s+limit\s+\d+)?[\s;]*$", " limit 0", text, count=1)


def other_name(name: str) -> str:
    return f"{name}_other"


def aimed_elsewhere(value: Any) -> Any:
    """A name, an id or a statement for another thing of the same kind."""
    if found := sql_tables(value):
        table = min(found.writes or found.reads)
        return re.sub(rf"(?i)\b{re.escape(table)}\b", other_name(table), value)
    return other_name(value) if type(value) is str else value + 1_000_003
