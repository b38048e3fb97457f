"""What the operators do to values, and the budget that bounds one expression's time and memory."""

import operator
from collections.abc import Callable
from math import pow as float_power
from threading import local
from typing import Any

from jinja2 import Undefined

from tracelens.jsondata import as_text
from tracelens.suite import limits
from tracelens.suite.expressions.missing import NotDefined, OverBudget, Unavailable, Unknown
from tracelens.text import show

Function = Callable[..., Any]
UNDEFINED = Undefined()
CHARACTERS_TO_AN_OPERATION = 4
_NUMBERS = (int, float, bool)
_SCALARS = frozenset({str, type(None), *_NUMBERS})


class _Meter(local):
    spent = 0


meter = _Meter()


def spend(operations: int) -> None:
    """Called before a value is built wherever it could be much larger than what it is built from."""
    meter.spent = spent = meter.spent + operations
    if spent > limits.EXPRESSION_OPERATIONS:
        raise OverBudget


def spend_on_text(characters: int) -> None:
    spend(characters // CHARACTERS_TO_AN_OPERATION)


def field(holder: Any, key: Any) -> Any:
    """Both a.b and a['b']. It never reads a Python attribute, so an expression can reach nothing but data."""
    if type(holder) is Undefined:
        raise NotDefined
    try:
        value = holder[key]
    except (LookupError, TypeError):
        is_group = type(holder) is list and key in ("grouper", "list") and list(map(type, holder[1:])) == [list]
        return holder[key == "list"] if is_group else UNDEFINED  # the two names that groupby gives to its pairs
    if type(value) is Unknown:
        raise Unavailable(value.reason)
    return value


def plain(value: Any) -> Any:
    """The value as lists and mappings with text keys, paid for in full however much of it is shared."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, list | tuple):
        spend(2 * len(value) + 4)
        return [plain(item) for item in value]
    if isinstance(value, dict):
        spend(4 * len(value) + 8)
        if type(value) is dict and _SCALARS.issuperset(map(type, value.values())) and {*map(type, value)} == {str}:
            return value
        return {as_text(key): plain(item) for key, item in value.items()}
    if type(value) is Undefined:
        raise NotDefined
    if type(value) is Unknown:
        raise Unavailable(value.reason)
    return value


def size(value: Any) -> int:
    """Roughly what it would cost to write the value out. A part that occurs many times is measured once."""
    known: dict[int, int] = {}

    def measure(part: Any) -> int:
        if type(part) is str:
            return 1 + len(part) // CHARACTERS_TO_AN_OPERATION
        if not isinstance(part, list | dict):
            return 1 + (part.bit_length() // 12 if type(part) is int else 0)  # 12 bits make about four digits
        if id(part) not in known:
            known[id(part)] = 1 + sum(map(measure, [*part, *part.values()] if type(part) is dict else part))
        return known[id(part)]

    return measure(value)


def text(value: Any) -> str:
    if type(value) is str:
        return value
    spend(size(value))
    return str(plain(value))


def items(value: Any, cost: int = 1) -> list[Any]:
    """What a loop or a filter goes through, at that cost for each: elements, a mapping's keys or a text's letters."""
    if type(value) is list:
        spend(cost * len(value))
        return value
    if type(value) not in (str, dict, type(None)):
        raise ValueError(f"{show(value)} is not a list")
    spend((8 + cost) * len(value or ""))
    return list(value or "")


def sequence(value: Any) -> Any:
    """A text or a list as it is, at no cost. Of any other value, its items."""
    return value if type(value) in (str, list) else items(value)


def sliced(whole: Any, *bounds: int | None) -> Any:
    spend(len(part := sequence(whole)[slice(*bounds)]))
    return part


def joined(parts: list[str], separator: str = "") -> str:
    spend_on_text(sum(map(len, parts)) + len(separator) * len(parts))
    return separator.join(parts)


def _ordering(compare: Function) -> Function:
    def ordered(left: Any, right: Any) -> Any:
        try:
            return compare(left, right)
        except TypeError:
            why = "null stands for a value that is missing" if None in (left, right) else "their types have no order"
            raise ValueError(f"cannot tell which of {show(left)} and {show(right)} is larger: {why}") from None

    return ordered


def _is_in(part: Any, whole: Any) -> bool:
    if type(whole) is str:
        return text(part) in whole
    if type(whole) not in (list, dict):
        shown = show(whole) if type(whole) in _SCALARS else repr(whole)
        raise ValueError(f"nothing can be in {shown}, which is not a text, a list or a mapping")
    return part in whole


def _add(left: Any, right: Any) -> Any:
    if type(left) in (str, list):
        spend(size([left, right]) if type(left) is str else len(left) + len(sequence(right)))
    return left + right


def _multiply(left: Any, right: Any) -> Any:
    for repeated, times in ((left, right), (right, left)):
        if type(repeated) in (str, list) and type(times) is int:
            spend(size(repeated) * max(times, 0))
    if type(left) is type(right) is int:
        _limit_digits(left.bit_length() + right.bit_length())
    return left * right


def _power(base: Any, exponent: Any) -> Any:
    if type(base) is type(exponent) is int and exponent >= 0:
        _limit_digits((base.bit_length() - 1) * exponent)
        return base**exponent
    return float_power(base, exponent)


def _limit_digits(bits: int) -> None:
    if bits * 0.3 > limits.INTEGER_DIGITS:
        raise OverflowError(f"an integer grows past the limit of {limits.INTEGER_DIGITS:,} digits")


def _remainder(left: Any, right: Any) -> Any:
    if type(left) not in _NUMBERS:
        raise ValueError("% takes numbers; to fill in a text, use ~ or the format filter")
    return left % right


UNARY: dict[str, Function] = {"not": operator.not_, "-": operator.neg, "+": operator.pos}
ARITHMETIC: dict[str, Function] = {
    "+": _add,
    "-": operator.sub,
    "*": _multiply,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": _remainder,
    "**": _power,
}
COMPARISONS: dict[str, Function] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": _ordering(operator.lt),
    "lteq": _ordering(operator.le),
    "gt": _ordering(operator.gt),
    "gteq": _ordering(operator.ge),
    "in": _is_in,
    "notin": lambda part, whole: not _is_in(part, whole),
}
