"""What a truth script returns, as JSON data."""

from collections.abc import Iterator, KeysView, Mapping, Sequence, ValuesView
from dataclasses import asdict, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal, getcontext
from enum import Enum
from numbers import Rational
from typing import Any
from uuid import UUID

from tracelens.evidence.state.cells import FLOAT_HOLDS_CENTS, number, plain

_AS_IS = frozenset({str, int, float, bool, type(None)})


def as_json(value: Any) -> Any:
    """Times and the like are spelt as a database's are, so that the two compare. Raises TypeError for the rest."""
    if type(value) in _AS_IS:
        return value
    if isinstance(value, Mapping):
        return {as_json(name): as_json(item) for name, item in value.items()}
    if isinstance(value, Enum):
        return as_json(value.value)
    if isinstance(value, Decimal):
        return _decimal(value)
    if isinstance(value, Rational):
        return int(value.numerator) if value.denominator == 1 else float(value)
    if isinstance(value, date | time | timedelta | UUID | bytes):
        return plain(value)
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return as_json(value.tolist())
    if is_dataclass(value) and not isinstance(value, type):
        return as_json(asdict(value))
    if isinstance(value, set | frozenset):
        return sorted(map(as_json, value))
    if isinstance(value, str | float):
        return value
    if isinstance(value, Sequence | Iterator | KeysView | ValuesView):  # a DataFrame would iterate as its header
        return [as_json(item) for item in value]
    raise TypeError(f"a value of type {type(value).__name__}")


def _decimal(value: Decimal) -> int | float | str:
    """An amount whose cents a float would lose becomes text, which a state check reads digit for digit."""
    if type(exact := number(value)) is int:
        return exact
    is_quotient = len(value.as_tuple().digits) >= getcontext().prec
    keeps_digits = type(exact) is Decimal and abs(value) >= FLOAT_HOLDS_CENTS and not is_quotient
    return f"{value:f}" if keeps_digits else float(value)
