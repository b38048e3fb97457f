"""Explaining a number that the agent worked out from an item: in other units, as text, or by simple arithmetic."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from math import isfinite
from typing import Any

from tracelens.authoring.draft.recordings import Sample
from tracelens.authoring.draft.references import Given, Reference, constant
from tracelens.authoring.draft.spelling import placeholder
from tracelens.authoring.subjects import names_a_thing
from tracelens.suite.compare import ABSENT, same

_WRITTEN = re.compile(r"([$€£¥]|[A-Z]{3} )?(-?\d{1,15}(?:,\d{3}){0,4}(?:\.(\d{1,8}))?)( ?(?:[€%]|[A-Z]{3}))?")
_MOST_OPERANDS = 12
_HALF_A_CENT = 0.005
_DIGITS_OF_A_RATE = 3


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
        values = [value for value in map(reference.value, samples) if value not in (ABSENT, None)]
        if values and all(map(is_number, values)):
            found.append(reference)
        elif values and all(type(value) is str and _WRITTEN.fullmatch(value) for value in values):
            marks = {mark for value in values for mark in _WRITTEN.findall(value)[0][::3] if mark}
            removed = "".join(f" | replace('{mark}', '')" for mark in (*sorted(marks), ","))
            found.append(reference.then(f"({{}}{removed} | float)"))
    return found[:_MOST_OPERANDS]


def formula(references: Sequence[Reference], given: Given) -> Any:
    """The simplest one that gives every value to the cent, as a suite writes it. None if there is none."""
    numbers = [number for number in map(number_in, given.values) if number is not None]
    if len(numbers) < len(given.values) or given.kinds > {str}:
        return None
    for one in _expressions(numeric(references, given.samples), given.samples[0], numbers):
        if one.by_item and given.is_explained_by(one, lambda found, value: same(number_in(value), found, _HALF_A_CENT)):
            if given.kinds == {str}:
                return _as_text(one, given)
            if given.kinds == {int} == {type(one.value(sample)) for sample in given.samples}:
                return placeholder(one.code)
            return {"$approx": placeholder(one.code), "$tolerance": _HALF_A_CENT}
    return None


def _expressions(operands: list[Reference], first: Sample, numbers: list[float]) -> Iterator[Reference]:
    pairs = [
        *(a.then("{} * {}", b) for a, b in combinations(operands, 2)),
        *(a.then("{} - {}", b) for a, b in permutations(operands, 2)),
        *(a.then("{} + {}", b) for a, b in combinations(operands, 2)),
        *(a.then("[{}, {}] | min", b) for a, b in combinations(operands, 2)),
    ]
    for level, around in ((operands, "{}"), (pairs, "({})")):
        yield from level
        yield from (one.then(f"({around} * 100) | round") for one in level)
        yield from (one.then(f"{around} / 100") for one in level)
    # Any one number is some multiple of another, so a rate must be seen in two.
    for one in operands if len(set(numbers)) > 1 else ():
        if is_number(base := one.value(first)) and base:
            rate = float(f"{numbers[0] / base:.{_DIGITS_OF_A_RATE}g}")
            yield one.then(f"{{}} * {rate:g}")


def _as_text(number: Reference, given: Given) -> Any:
    """Every way of writing the number that gives these texts. Small amounts cannot show whether commas are used."""
    before, _, decimals, after = _WRITTEN.findall(given.values[0])[0]
    forms = [f"{before}{{{digits}}}{after}" for digits in (f":.{len(decimals)}f", f":,.{len(decimals)}f", "")]
    ways = [constant(f"'{form}'", form).then("{}.format({})", number) for form in forms]
    fitting = [placeholder(way.code) for way in ways if given.is_explained_by(way)]
    return {"$one_of": fitting} if fitting[1:] else next(iter(fitting), None)
