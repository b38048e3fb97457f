"""A database's values as JSON data, so that rows are the same live and frozen."""

from datetime import date, time, timedelta
from decimal import Decimal
from math import isfinite
from typing import Any

AS_IS = frozenset({str, int, bool, type(None)})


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
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(name): plain(item) for name, item in value.items()}
    return str(value)


def number(value: Decimal) -> int | float | Decimal | str:
    """The plainest type that holds every digit. NaN and the infinities, which JSON lacks, become their names."""
    if not value.is_finite():
        return str(value)
    if value == value.to_integral_value() and value.adjusted() < 300:
        return int(value)
    return float(value) if Decimal(repr(float(value))) == value else value


def parse_fraction(text: str) -> float | Decimal:
    """Reads back a number that was written from a float or from a longer Decimal."""
    nearest = float(text)
    return nearest if len(text) < 16 or Decimal(repr(nearest)) == Decimal(text) else Decimal(text)
