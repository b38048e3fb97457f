"""The matchers of numbers, texts, lists, objects and moments."""

from contextlib import suppress
from itertools import product
from math import isfinite
from typing import Any

from tracelens.jsondata import KeyPath
from tracelens.suite import regexes
from tracelens.suite.compare import (
    ABSENT,
    Difference,
    any_doubt,
    carries,
    differences,
    field_differences,
    holds_matcher,
    same,
)
from tracelens.suite.index import Among, Clues, Exactly, Literals, Near, Piece, clues, literals, nth, through
from tracelens.suite.literal_parts import literal_parts
from tracelens.suite.matchers.operator import Operator
from tracelens.suite.schema import listed
from tracelens.suite.unordered import in_any_order, unordered_differences, unpaired
from tracelens.text import show
from tracelens.trace.building.content import seconds


class Approx(Operator):
    name, options, takes, phrase = "$approx", ("$tolerance",), (float, list, dict), "{}"

    def validate(self) -> None:
        self._slack = self.tolerance if "$tolerance" in self._options else 1e-6

    def literals(self, path: KeyPath, tolerance: float) -> Literals:
        return literals(self.operand, path, self._slack)

    def matches(self, actual: Any, tolerance: float) -> bool:
        return same(self.operand, actual, self._slack)

    def differences(self, actual: Any, path: KeyPath, tolerance: float) -> list[Difference]:
        if isinstance(self.operand, list | dict):
            return differences(self.operand, actual, path, self._slack)
        return super().differences(actual, path, tolerance)


class Unordered(Operator):
    name, options, takes, phrase = "$unordered", ("$tolerance",), (list,), "{} in any order"

    def literals(self, path: KeyPath, tolerance: float) -> Literals:
        if not holds_matcher(self.operand):
            yield from literals(in_any_order(self.operand), through(path, in_any_order), self.tolerance or tolerance)

    def matches(self, actual: Any, tolerance: float) -> bool:
        is_as_long = type(actual) is list and len(actual) == len(self.operand)
        return is_as_long and not unpaired(self.operand, actual, self.tolerance or tolerance)[0]

    def differences(self, actual: Any, path: KeyPath, tolerance: float) -> list[Difference]:
        if type(actual) is not list:
            return [Difference(path, self, actual)]
        found = unordered_differences(self.operand, actual, path, self.tolerance or tolerance)
        if len(found) > 1 and len(actual) == len(self.operand) and holds_matcher(self.operand):
            # It is undecided if every matcher that is left over may yet match an element that is.
            missing, extra = unpaired(self.operand, actual, self.tolerance or tolerance)
            doubts = (any_doubt((one, actual[n]) for n in extra) for one in missing)
            if missing and (reason := next(doubts)) and all(doubts):
                return [Difference(path, self, actual, undecided=reason)]
        return found


class Anything(Operator):
    name, phrase = "$any", "any value"

    def validate(self) -> None:
        if self.operand is False:
            raise ValueError(f"write {self.name}: true")

    def matches(self, actual: Any, tolerance: float) -> bool:
        return actual is not ABSENT

    def clues(self, path: KeyPath, tolerance: float) -> Clues:
        yield through(path, _is_there), Exactly(True)


class Absent(Anything):
    name, phrase = "$absent", "nothing"

    def clues(self, path: KeyPath, tolerance: float) -> Clues:
        yield through(path, _is_there), Exactly(ABSENT)

    def matches(self, actual: Any, tolerance: float) -> bool:
        return actual is ABSENT


class OneOf(Operator):
    name, takes, phrase = "$one_of", (list,), "one of {}"

    def literals(self, path: KeyPath, tolerance: float) -> Literals:
        if all(type(option) in (str, int) for option in self.operand):
            yield path, Among(tuple(Near(one, tolerance) if type(one) is int else one for one in self.operand))

    def matches(self, actual: Any, tolerance: float) -> bool:
        return any(same(option, actual, tolerance) for option in self.operand)

    def doubt(self, actual: Any, tolerance: float) -> str:
        return any_doubt(product(self.operand, [actual]), tolerance)


class Regex(Operator):
    name, takes, phrase = "$regex", (str,), "text matching {}"

    def validate(self) -> None:
        self._compiled = regexes.compiled(self.operand)

    def clues(self, path: KeyPath, tolerance: float) -> Clues:
        return ((nth(path, n), Piece(part)) for n, part in enumerate(literal_parts(self.operand)))

    def matches(self, actual: Any, tolerance: float) -> bool:
        return regexes.matches(actual, self._compiled, whole=True)


class Contains(Operator):
    name, phrase = "$contains", "a value that contains {}"

    def clues(self, path: KeyPath, tolerance: float) -> Clues:
        return ((nth(path, n), Piece(part)) for n, part in enumerate(listed(self.operand)) if type(part) is str)

    def doubt(self, actual: Any, tolerance: float) -> str:
        matchers = filter(holds_matcher, listed(self.operand))
        return any_doubt(product(matchers, actual), tolerance) if type(actual) is list else ""

    def matches(self, actual: Any, tolerance: float) -> bool:
        if type(actual) is str:
            return all(type(part) is str and part in actual for part in listed(self.operand) or [None])
        if type(actual) is not list:
            return False
        if any(same(self.operand, element, tolerance) for element in actual):
            return True
        return type(self.operand) is list and not unpaired(self.operand, actual, tolerance)[0]


class Partial(Operator):
    name, takes, phrase = "$partial", (dict, list), "at least {}"

    def validate(self) -> None:
        if isinstance(self.operand, list):
            self._elements = [Partial(item, {}) if type(item) is dict else item for item in self.operand]

    def literals(self, path: KeyPath, tolerance: float) -> Literals:
        return literals(self.operand, path, tolerance)

    def clues(self, path: KeyPath, tolerance: float) -> Clues:
        return clues(self.operand, path, tolerance)

    def matches(self, actual: Any, tolerance: float) -> bool:
        if isinstance(self.operand, list):
            return same(self._elements, actual, tolerance)
        return type(actual) is dict and carries(self.operand, actual, tolerance)

    def differences(self, actual: Any, path: KeyPath, tolerance: float) -> list[Difference]:
        if isinstance(self.operand, list):
            return differences(self._elements, actual, path, tolerance)
        if type(actual) is not dict:
            return [Difference(path, self, actual)]
        return field_differences(self.operand, actual, path, tolerance)


class Instant(Operator):
    name, takes, phrase = "$instant", (str, float), "the moment {}"

    def validate(self) -> None:
        self._moment = moment(self.operand)
        if self._moment is None:
            raise ValueError(f"$instant takes a date or a time, not {show(self.operand)}")

    def matches(self, actual: Any, tolerance: float) -> bool:
        return moment(actual) == self._moment

    def literals(self, path: KeyPath, tolerance: float) -> Literals:
        yield through(path, _moment_as_text), _moment_as_text(self.operand)


def _is_there(value: Any) -> bool:
    return True


def _moment_as_text(value: Any) -> str:
    instant = moment(value)
    return "" if instant is None else str(instant + 0.0)  # the sum makes -0.0 and 0 the same text as 0.0


def moment(value: Any) -> float | None:
    """Unix seconds, from ISO 8601, RFC 2822, or a Unix time in seconds or milliseconds. No zone means UTC."""
    from email.utils import parsedate_to_datetime

    if type(value) not in (str, int, float):
        return None
    text = str(value).strip()
    if type(value) is str and not (text.isdigit() and len(text) > 8):
        if (found := seconds(text.upper().removesuffix("UTC").rstrip().replace("/", "-"))) is not None:
            return round(found, 6)
        with suppress(ValueError, OverflowError):
            return seconds(parsedate_to_datetime(text).isoformat())
    with suppress(ValueError):
        if isfinite(number := float(text)):
            return round(number / (1000 if abs(number) >= 1e11 else 1), 6)
    return None
