"""The tests that may follow `is` in an expression, such as `matching` and `stating`."""

from typing import Any

from jinja2 import Undefined

from tracelens.suite import regexes
from tracelens.suite.compare import same
from tracelens.suite.expressions.stating import states
from tracelens.suite.expressions.values import COMPARISONS, Function, plain, text
from tracelens.suite.matchers import Partial
from tracelens.text import show


def _of_type(*kinds: type) -> Function:
    return lambda value: type(value) in kinds


def _partial(value: Any) -> Any:
    """Lets every object in it have more fields."""
    if isinstance(value, dict):
        return Partial({name: _partial(item) for name, item in value.items()}, {})
    return [_partial(item) for item in value] if isinstance(value, list) else value


def _matching(value: Any, pattern: Any) -> bool:
    if type(value) in (list, dict):
        raise ValueError(f"{show(value)} is not text; match call.text, or write | tojson before `is matching`")
    if type(pattern) is not str:
        raise ValueError(f"matching takes a pattern as text, not {show(pattern)}")
    # Between quotes \b is a backspace, and nobody who writes a pattern means that.
    return regexes.matches(value, regexes.compiled(pattern.replace("\b", r"\b")))


TESTS_OF_TYPE: dict[str, Function] = {
    "defined": lambda value: type(value) is not Undefined,
    "undefined": _of_type(Undefined),
    "none": lambda value: value is None,
    "true": lambda value: value is True,
    "false": lambda value: value is False,
    "boolean": _of_type(bool),
    "number": _of_type(int, float, bool),
    "integer": _of_type(int),
    "int": _of_type(int),
    "float": _of_type(float),
    "string": _of_type(str),
    "sequence": _of_type(list),
    "mapping": _of_type(dict),
    "iterable": _of_type(list, dict, str),
}
"""The tests that have an answer for a value that is not defined."""

_SPELLINGS = {
    "eq": ("eq", "equalto", "=="),
    "ne": ("ne", "!="),
    "lt": ("lt", "lessthan", "<"),
    "lteq": ("le", "<="),
    "gt": ("gt", "greaterthan", ">"),
    "gteq": ("ge", ">="),
    "in": ("in",),
}
TESTS: dict[str, Function] = {
    **TESTS_OF_TYPE,
    **{name: COMPARISONS[comparison] for comparison, names in _SPELLINGS.items() for name in names},
    "odd": lambda value: type(value) is int and value % 2 == 1,
    "even": lambda value: type(value) is int and value % 2 == 0,
    "divisibleby": lambda value, divisor: type(value) in (int, float) and value % divisor == 0,
    "lower": lambda value: text(value).islower(),
    "upper": lambda value: text(value).isupper(),
    "startingwith": lambda value, start: text(value).startswith(start),
    "endingwith": lambda value, end: text(value).endswith(end),
    "sameas": lambda value, other: type(value) is type(other) and value == other,
    "matching": _matching,
    "exactly": lambda value, expected: same(plain(expected), plain(value)),
    "carrying": lambda value, expected: same(_partial(plain(expected)), plain(value)),
    "stating": lambda value, number, tolerance=0: states(text(value), number, tolerance),
}
