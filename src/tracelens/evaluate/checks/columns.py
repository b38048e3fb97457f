"""Reading each column as the kind of value that the suite expects in it.

SQLite has no booleans, times, decimals or JSON, and JSON has no times or decimals. After this step the same data
compares the same, whichever database it came from.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, time
from decimal import Decimal
from fractions import Fraction
from math import isfinite, ulp
from typing import Any

from tracelens.evidence.model import Rows
from tracelens.jsondata import decode
from tracelens.suite.compare import RELATIVE_SLACK
from tracelens.suite.index import Shaped
from tracelens.suite.matchers import Approx, OneOf, Partial, Unordered
from tracelens.trace.limits import too_deep

_CLOCK = r"\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_TIME = re.compile(rf"\d{{4}}-\d\d-\d\d([T ]{_CLOCK} ?(Z|[+-]\d\d(:?\d\d)?)?)?|\d\d:\d\d:\d\d(\.\d{{1,6}})?")
_DECIMAL = re.compile(r"-?\d{1,200}\.\d{1,200}")
_MOST_SLACK = 0.001


class Amount(Shaped):
    """A number whose last digits count: a decimal written as text, or one so large that relative slack hides cents."""

    def __init__(self, given: str | float, indexed: bool) -> None:
        self.given, self._indexed = given, indexed

    def shape(self) -> tuple[Any, float]:
        return (float(self.given) if self._indexed else None), 0

    def matches(self, actual: Any, tolerance: float) -> bool:
        if actual == self.given or type(actual) not in (int, float, Decimal):
            return bool(actual == self.given)
        slack = tolerance
        if float in (type(actual), type(self.given)):
            size = abs(float(self.given))
            rounding = 0 if type(self.given) is int else 2 * ulp(size)
            slack = (tolerance or min(size * RELATIVE_SLACK, _MOST_SLACK)) + rounding
        return not isfinite(slack) or abs(Fraction(str(self.given)) - Fraction(str(actual))) <= Fraction(str(slack))

    def written(self) -> Any:
        return self.given

    def __str__(self) -> str:
        return str(self.given)


def aligned(expected: Rows, actual: Rows, tolerance: float) -> tuple[Rows, Rows]:
    """Copies of both, in the same order, fit to compare."""
    columns = list(dict.fromkeys(name for row in expected for name in row))
    # PostgreSQL folds a column's name to lower case, and SQLite does not.
    given = actual[0] if actual else {}
    spelling = {name.lower(): name for name in columns if name not in given}
    renamed = {name: spelling[name.lower()] for name in given if name not in columns and name.lower() in spelling}
    actual = [{renamed.get(name, name): cell for name, cell in row.items()} if renamed else dict(row) for row in actual]
    expected = [dict(row) for row in expected]
    for name in columns:
        _align([row for row in expected if name in row], [row for row in actual if name in row], name, tolerance)
    return expected, actual


def _align(expected: Rows, actual: Rows, name: str, tolerance: float) -> None:
    def convert(rows: Rows, kinds: tuple[type, ...], reading: Callable[[Any], Any]) -> None:
        for row in rows:
            if type(row[name]) in kinds:
                row[name] = reading(row[name])

    samples = [sample for row in expected for sample in _samples(row[name])]
    wanted, found = set(map(type, samples)), {type(row[name]) for row in actual}
    texts = [sample for sample in samples if type(sample) is str]
    if wanted & {int, float}:
        if bool in wanted | found:
            convert(expected + actual, (bool,), int)
    elif bool in wanted:
        convert(actual, (int,), lambda cell: bool(cell) if cell in (0, 1) else cell)
    if wanted & {dict, list} and str not in wanted:
        convert(actual, (str,), _as_json)
    if any(map(_TIME.fullmatch, texts)):
        convert(expected + actual, (str,), _as_time)
        convert(expected, (OneOf,), lambda one: OneOf([_as_time(x) if type(x) is str else x for x in one.operand], {}))
    if not found & {int, float, Decimal}:
        return
    if any(type(row[name]) is str and _DECIMAL.fullmatch(row[name]) for row in expected):
        indexed = not found & {Decimal, str}
        convert(expected, (str,), lambda cell: Amount(cell, indexed) if _DECIMAL.fullmatch(cell) else cell)
        convert(expected, (int, float), lambda cell: Amount(cell, indexed) if abs(cell) < 1e300 else cell)
        return
    if Decimal in found:
        convert(actual, (Decimal,), float)
    if not tolerance and (float in wanted or found & {float, Decimal}):
        least = _MOST_SLACK / RELATIVE_SLACK
        convert(expected, (int, float), lambda cell: Amount(cell, True) if least < abs(cell) < 1e300 else cell)


def _samples(cell: Any) -> list[Any]:
    """Values of the kinds that an expected cell allows."""
    if type(cell) is OneOf:
        return [sample for option in cell.operand for sample in _samples(option)]
    return [cell.operand if type(cell) in (Approx, Partial, Unordered) else cell]


def _as_json(text: str) -> Any:
    with suppress(ValueError):
        if not too_deep([value := decode(text)]):
            return value
    return text


def _as_time(text: str) -> str:
    """One spelling for each moment. No zone means UTC, and a date is its midnight."""
    if _TIME.fullmatch(text):
        with suppress(ValueError, OverflowError):
            if text[2] == ":":
                return time.fromisoformat(text).isoformat()
            moment = datetime.fromisoformat(text[:11] + text[11:].replace(" ", ""))
            moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            return moment.isoformat().removesuffix("T00:00:00")
    return text
