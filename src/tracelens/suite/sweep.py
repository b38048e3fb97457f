"""Pairs many expected values that differ only in a number with a wide tolerance.

Each could match a large share of the actual values, so listing all the matches would take quadratic time. Sorting
avoids that: giving each value, smallest first, to the smallest pattern that accepts it pairs as many as can be paired.
"""

from collections.abc import Sequence
from typing import Any

from tracelens.jsondata import KeyPath, fingerprint
from tracelens.suite.compare import same, written
from tracelens.suite.index import Near, dig, literals

WORTH_SWEEPING = 200


def sweep(patterns: Sequence[Any], values: Sequence[Any], tolerance: float = 0) -> dict[int, int] | None:
    """A best pairing, as each pattern's position with its value's. None where the patterns are not of that kind."""
    if len(patterns) < WORTH_SWEEPING or not (axis := _axis(patterns, tolerance)):
        return None
    texts, number, slack = axis
    wanted = [dict(literals(pattern, (), tolerance)) for pattern in patterns]
    line = sorted(([one[path] for path in texts], one[number][0], n) for n, one in enumerate(wanted))
    given = [([dig(value, path) for path in texts], dig(value, number), n) for n, value in enumerate(values)]
    pairs, at = {}, 0
    for words, amount, n in sorted(one for one in given if _is_comparable(*one[:2])):
        while at < len(line):
            their_words, their_amount, position = line[at]
            if words == their_words and same(their_amount, amount, slack):
                if same(patterns[position], values[n], tolerance):  # if not, its fault is one that no pattern takes
                    pairs[position], at = n, at + 1
                break
            if (their_words, their_amount) > (words, amount):
                break
            at += 1
    return pairs


def _axis(patterns: Sequence[Any], tolerance: float) -> tuple[list[KeyPath], KeyPath, float] | None:
    """The places of the texts and of the one number in which the patterns differ, and that number's tolerance."""
    first = dict(literals(patterns[0], (), tolerance))
    loose = {path: one.tolerance for path, one in first.items() if isinstance(one, Near) and one.tolerance}
    if not loose:
        return None
    texts = [path for path, one in first.items() if isinstance(one, str)]
    varying: set[KeyPath] = set()
    shapes: dict[object, set[bytes]] = {}
    numbers: list[list[float]] = []
    for pattern in patterns:
        own = dict(literals(pattern, (), tolerance))
        if own.keys() != first.keys() or any(type(one) is not type(first[path]) for path, one in own.items()):
            return None
        varying.update(path for path, one in own.items() if not isinstance(one, str) and one != first[path])
        if len(varying) > 1:
            return None
        numbers.append([])
        shape = fingerprint(_without_numbers(written(pattern), numbers[-1]))
        shapes.setdefault(tuple(own[path] for path in texts), set()).add(shape)
    if not varying or not varying <= loose.keys() or any(len(alike) > 1 for alike in shapes.values()):
        return None
    # A number that the literals do not show, such as a tolerance of its own, must not vary either.
    (number,), columns = varying, zip(*numbers, strict=False)
    return (texts, number, loose[number]) if sum(len(set(column)) > 1 for column in columns) == 1 else None


def _without_numbers(value: Any, numbers: list[float]) -> Any:
    """The value with 0 for each number. It adds those to the list."""
    if type(value) is dict:
        return {name: _without_numbers(value[name], numbers) for name in sorted(value)}
    if type(value) is list:
        return [_without_numbers(item, numbers) for item in value]
    if type(value) in (int, float):
        numbers.append(value)
        return 0
    return value


def _is_comparable(words: list[Any], amount: Any) -> bool:
    return all(type(word) is str for word in words) and type(amount) in (int, float) and amount == amount
