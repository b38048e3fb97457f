"""The matchers that say what a value must not be, or between which limits it must lie."""

from typing import Any

from tracelens.suite.compare import ABSENT, describe, doubt, same
from tracelens.suite.matchers.operator import Operator
from tracelens.suite.matchers.values import moment
from tracelens.text import show

_WORDS = {"$gt": "above", "$gte": "at least", "$lt": "below", "$lte": "at most"}
_SIDES = {"$gt": (1,), "$gte": (0, 1), "$lt": (-1,), "$lte": (-1, 0)}
_NUMBERS = (int, float)


class Not(Operator):
    name, phrase, may_doubt = "$not", "anything but {}", True

    def matches(self, actual: Any, tolerance: float) -> bool:
        return not same(self.operand, actual, tolerance) and not self.doubt(actual, tolerance)

    def doubt(self, actual: Any, tolerance: float) -> str:
        if actual is ABSENT and not same(self.operand, actual):
            # Otherwise a misspelt name would pass in every run.
            return f"expected {self}, but there is no such field; to accept that, put it in $one_of with $absent"
        if type(self.operand) is list and self.operand and type(actual) in (str, int, float):
            return f"expected {self}, which is true of any single value; to forbid each of them, put them in $one_of"
        return doubt(self.operand, actual, tolerance)


class Above(Operator):
    """The matcher $gt, and the base of the other three bounds.

    Any of the four may be combined. A bound is a number, or a date or time written as text.
    """

    name, options, takes, may_doubt = "$gt", tuple(_WORDS), (float, str), True

    def validate(self) -> None:
        self._bounds: dict[str, Any] = self.written()
        for name, bound in self._bounds.items():
            if _side(bound, bound) is None:
                raise ValueError(f"{name} takes a number, or a date or time, not {describe(bound)}")
        for lower in self._bounds.keys() & {"$gt", "$gte"}:
            for upper in self._bounds.keys() & {"$lt", "$lte"}:
                side = _side(self._bounds[upper], self._bounds[lower])
                if side not in _SIDES["$gte" if (lower, upper) == ("$gte", "$lte") else "$gt"]:
                    raise ValueError(f"no value is {self}")

    def matches(self, actual: Any, tolerance: float) -> bool:
        return all(_side(actual, bound) in _SIDES[name] for name, bound in self._bounds.items())

    def doubt(self, actual: Any, tolerance: float) -> str:
        if actual is ABSENT or _side(actual, self.operand) is not None:
            return ""
        kind = "number" if type(self.operand) in _NUMBERS else "date or time"
        return f"cannot tell whether {show(actual)} is {self}, since it is not a {kind}"

    def __str__(self) -> str:
        return " and ".join(f"{_WORDS[name]} {describe(bound)}" for name, bound in self._bounds.items())


class AtLeast(Above):
    name = "$gte"


class Below(Above):
    name = "$lt"


class AtMost(Above):
    name = "$lte"


def _side(value: Any, bound: Any) -> int | None:
    """-1, 0 or 1 as the value is below, at or above the bound. None if the two have no order."""
    if type(bound) is str:
        if type(value) is not str or _is_number(bound) or _is_number(value):
            return None
        value, bound = moment(value), moment(bound)
    elif type(value) in _NUMBERS and same(bound, value):  # 0.1 + 0.2 is at most 0.3
        return 0
    if type(value) not in _NUMBERS or type(bound) not in _NUMBERS or value != value or bound != bound:
        return None
    return int(value > bound) - int(value < bound)


def _is_number(text: str) -> bool:
    """A number in quotes would otherwise be read as a moment in 1970."""
    return text.strip().lstrip("+-").replace(".", "", 1).isdigit()
