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
from tracelens.evidence.state.cells import FLOAT_HOLDS_CENTS
from tracelens.jsondata import KeyPath, parsed
from tracelens.suite.compare import MOST_SLACK, RELATIVE_SLACK, Matcher
from tracelens.suite.index import Indexed, Literals, Near
from tracelens.suite.matchers import Approx, OneOf, Partial, Unordered
from tracelens.trace.limits import too_deep

_CLOCK = r"\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_TIME = re.compile(rf"\d{{4}}-\d\d-\d\d([T ]{_CLOCK} ?(Z|[+-]\d\d(:?\d\d)?)?)?|\d\d:\d\d:\d\d(\.\d{{1,6}})?")
_DECIMAL = re.compile(r"-?\d{1,200}\.\d{1,200}")
_FLOAT_DIGITS = 15
_LARGEST = 1e300


class Amount(Indexed):
    """A number whose last digits count: a long decimal as text, or one so large that relative slack hides cents."""

    def __init__(self, given: str | float, indexed: bool) -> None:
        self.given, self._indexed = given, indexed

    def literals(self, path: KeyPath, tolerance: float) -> Literals:
        if self._indexed:
            yield path, Near(float(self.given), tolerance)

    def matches(self, actual: Any, tolerance: float) -> bool:
        if actual == self.given or type(actual) not in (int, float, Decimal):
            return bool(actual == self.given)
        slack = tolerance
        if float in (type(actual), type(self.given)):
            size = abs(float(self.given))
            rounding = 0 if type(self.given) is int else 2 * ulp(size)
            slack = (tolerance or min(size * RELATIVE_SLACK, MOST_SLACK)) + rounding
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
        wanted, found = _Column(expected, name), _Column(actual, name)
        _align_stand_ins(wanted, found)
        _align_numbers(wanted, found, tolerance)
    return expected, actual


class _Column:
    def __init__(self, rows: Rows, name: str) -> None:
        self._rows, self._name = [row for row in rows if name in row], name

    @property
    def cells(self) -> list[Any]:
        return [row[self._name] for row in self._rows]

    def convert(self, reading: Callable[[Any], Any], *kinds: type) -> None:
        for row in self._rows:
            if type(cell := row[self._name]) in kinds:
                row[self._name] = reading(cell)


def _align_stand_ins(expected: _Column, actual: _Column) -> None:
    """SQLite stores a boolean as 0 or 1, and JSON and times as text."""
    samples = [sample for cell in expected.cells for sample in _samples(cell)]
    wanted = set(map(type, samples))
    if bool in wanted:
        for column in (expected, actual):
            column.convert(lambda cell: bool(cell) if cell in (0, 1) else cell, int)
    if wanted & {dict, list} and str not in wanted:
        actual.convert(_as_json, str)
    if any(type(sample) is str and _TIME.fullmatch(sample) for sample in samples):
        for column in (expected, actual):
            column.convert(_as_time, str)
        expected.convert(lambda one: OneOf([_as_time(x) if type(x) is str else x for x in one.operand], {}), OneOf)


def _align_numbers(expected: _Column, actual: _Column, tolerance: float) -> None:
    """Floats are quicker to compare than Amounts, and serve wherever they lose nothing that counts."""
    wanted, found = expected.cells, actual.cells
    kinds = set(map(type, found))
    if not kinds & {int, float, Decimal}:
        return
    has_huge = Decimal in kinds and any(type(cell) is Decimal and abs(cell) >= FLOAT_HOLDS_CENTS for cell in found)
    if any(map(_is_long_decimal, wanted)) or (has_huge and not any(isinstance(cell, Matcher) for cell in wanted)):
        indexed = not kinds & {Decimal, str}
        expected.convert(lambda cell: Amount(cell, indexed) if _is_long_decimal(cell) else cell, str)
        expected.convert(lambda cell: Amount(cell, indexed) if abs(cell) < _LARGEST else cell, int, float)
        return
    if Decimal in kinds:
        actual.convert(float, Decimal)
    if not tolerance and (kinds & {float, Decimal} or float in map(type, wanted)):
        least = MOST_SLACK / RELATIVE_SLACK
        expected.convert(lambda cell: Amount(cell, True) if least < abs(cell) < _LARGEST else cell, int, float)


def _is_long_decimal(cell: Any) -> bool:
    """Text is the only way to write one. Shorter text stays text: the version "1.10" is not the number 1.1."""
    if type(cell) is not str or not _DECIMAL.fullmatch(cell):
        return False
    return len(cell.replace(".", "").lstrip("-0")) > _FLOAT_DIGITS


def _samples(cell: Any) -> list[Any]:
    """Values of the kinds that an expected cell allows."""
    if type(cell) is OneOf:
        return [sample for option in cell.operand for sample in _samples(option)]
    return [cell.operand if type(cell) in (Approx, Partial, Unordered) else cell]


def _as_json(text: str) -> Any:
    """Only a list or an object is read as JSON, since the text "null" is no NULL."""
    return value if type(value := parsed(text)) in (dict, list) and not too_deep([value]) else text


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
