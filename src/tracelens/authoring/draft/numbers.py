"""Explaining a number that the agent worked out from an item: in other units, as text, or by simple arithmetic."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from math import isfinite
from operator import add, mul, sub
from typing import Any, NamedTuple

from tracelens.authoring.draft.model import Reference, Sample
from tracelens.authoring.draft.spelling import explains, placeholder, value_of
from tracelens.authoring.subjects import names_a_thing
from tracelens.suite.compare import ABSENT, same

_WRITTEN = re.compile(r"([$€£¥]|[A-Z]{3} )?(-?\d{1,15}(?:,\d{3}){0,4}(?:\.(\d{1,8}))?)( ?(?:[€%]|[A-Z]{3}))?")
_MOST_OPERANDS = 12
_HALF_A_CENT = 0.005
_DIGITS_OF_A_RATE = 3


class Formula(NamedTuple):
    raw: Any
    reference: Reference


def is_number(value: Any) -> bool:
    return (type(value) is int and abs(value) < 2**63) or (type(value) is float and isfinite(value))


def number_in(value: Any) -> float | None:
    """The number that a value is, or that a text such as $1,824.19 stands for."""
    if type(value) is str and (found := _WRITTEN.fullmatch(value)):
        return float(found[2].replace(",", ""))
    return value if is_number(value) else None


def numeric(references: Sequence[Reference], samples: list[Sample]) -> list[Reference]:
    """Those that hold a quantity wherever they hold anything. Text is turned into its number."""
    found = []
    for reference in (one for one in references if not one.is_guess and not names_a_thing(one.name)):
        values = [value for sample in samples if (value := value_of(reference, sample)) not in (ABSENT, None)]
        if values and all(map(is_number, values)):
            found.append(reference)
        elif values and all(type(value) is str and _WRITTEN.fullmatch(value) for value in values):
            marks = {mark for value in values for mark in _WRITTEN.findall(value)[0][::3] if mark}
            removed = "".join(f" | replace('{mark}', '')" for mark in (*sorted(marks), ","))
            found.append(reference.then(f"({{}}{removed} | float)", number_in))
    return found[:_MOST_OPERANDS]


def formula(references: Sequence[Reference], samples: list[Sample], values: list[Any]) -> Formula | None:
    """The simplest one that gives every value, to the cent."""
    numbers = [number for value in values if (number := number_in(value)) is not None]
    if len(numbers) < len(values) or len({type(value) is str for value in values}) > 1:
        return None
    are_whole = all(type(value) is int for value in values)
    for one in _expressions(numeric(references, samples), samples[0], numbers):
        if one.by_item and all(same(n, value_of(one, s), _HALF_A_CENT) for s, n in zip(samples, numbers, strict=True)):
            if type(values[0]) is str:
                return _as_text(one, samples, values)
            if are_whole and all(type(value_of(one, sample)) is int for sample in samples):
                return Formula(placeholder(one.code), one)
            return Formula({"$approx": placeholder(one.code), "$tolerance": _HALF_A_CENT}, one)
    return None


def _expressions(operands: list[Reference], first: Sample, numbers: list[float]) -> Iterator[Reference]:
    pairs = [
        *(a.joined("{} * {}", b, mul) for a, b in combinations(operands, 2)),
        *(a.joined("{} - {}", b, sub) for a, b in permutations(operands, 2)),
        *(a.joined("{} + {}", b, add) for a, b in combinations(operands, 2)),
        *(a.joined("[{}, {}] | min", b, min) for a, b in combinations(operands, 2)),
    ]
    for level, around in ((operands, "{}"), (pairs, "({})")):
        yield from level
        yield from (one.then(f"({around} * 100) | round", lambda amount: round(amount * 100)) for one in level)
        yield from (one.then(f"{around} / 100", lambda cents: cents / 100) for one in level)
    # Any one number is some multiple of another, so a rate must be seen in two.
    for one in operands if len(set(numbers)) > 1 else ():
        if is_number(base := value_of(one, first)) and base:
            yield _times(one, float(f"{numbers[0] / base:.{_DIGITS_OF_A_RATE}g}"))


def _times(reference: Reference, rate: float) -> Reference:
    return reference.then(f"{{}} * {rate:g}", lambda amount: amount * rate)


def _as_text(number: Reference, samples: list[Sample], texts: list[str]) -> Formula | None:
    """Every way of writing the number that gives these texts. Small amounts cannot show whether commas are used."""
    before, _, decimals, after = _WRITTEN.findall(texts[0])[0]
    forms = [f"{before}{{:{comma}.{len(decimals)}f}}{after}" for comma in ("", ",")]
    ways = [_written(number, form) for form in (*forms, f"{before}{{}}{after}")]
    fitting = [placeholder(way.code) for way in ways if explains(way, samples, texts)]
    return Formula({"$one_of": fitting} if fitting[1:] else fitting[0], number) if fitting else None


def _written(number: Reference, form: str) -> Reference:
    return number._replace(code=f"'{form}'.format({number.code})", value=lambda one: form.format(number.value(one)))
