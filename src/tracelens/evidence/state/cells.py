"""A database's values as JSON data, so that rows are the same live and frozen."""

from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal, InvalidOperation
from math import inf, isfinite
from typing import Any

AS_IS = frozenset({str, int, bool, type(None)})
FLOAT_HOLDS_CENTS = 10**13
"""Below this."""


def plain(value: Any) -> Any:
    if type(value) in AS_IS or (type(value) is float and isfinite(value)):
        return value
    if isinstance(value, float | Decimal):
        return number(Decimal(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes | memoryview):
        return value.hex()
    if isinstance(value, list | tuple):
        return [_nested(item) for item in value]
    if isinstance(value, dict):
        return {str(name): _nested(item) for name, item in value.items()}
    return str(value)


def _nested(value: Any) -> Any:
    return float(cell) if type(cell := plain(value)) is Decimal else cell


def number(value: Decimal) -> int | float | Decimal | str:
    """The plainest type that holds every digit. NaN, and what is beyond a float's range, become text."""
    if not value.is_finite() or not _in_range(value):
        return str(value)
    if value == value.to_integral_value():
        return int(value)
    return float(value) if Decimal(repr(float(value))) == value else value


def parse_fraction(text: str) -> float | Decimal:
    """Reads back a number that was written from a float or from a longer Decimal."""
    nearest = float(text)
    if repr(nearest) == text:
        return nearest
    with suppress(InvalidOperation):
        if _in_range(exact := Decimal(text)):
            return nearest if Decimal(repr(nearest)) == exact else exact
    raise ValueError(f"the number {text[:40]} is out of range")


def _in_range(value: Decimal) -> bool:
    return not value or 0 < abs(float(value)) < inf
