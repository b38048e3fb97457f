"""Finds which of many expected values an actual value could match, without trying each."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tracelens.suite.compare import ABSENT, RELATIVE_SLACK, Matcher, Path

_TRY_ALL_UP_TO = 4


class Near(NamedTuple):
    number: float
    tolerance: float


class Shaped(Matcher):
    """A matcher that keeps its operand's shape, so that the literals in it can be indexed."""

    def shape(self) -> tuple[Any, float]:
        """A value whose literals every match has, and the tolerance of its numbers."""
        raise NotImplementedError


def literals(value: Any, path: Path = (), tolerance: float = 0) -> Iterator[tuple[Path, str | Near]]:
    """The texts and numbers that any match must have, each with its place."""
    kind = type(value)
    if kind is str:
        yield path, value
    elif kind is int or kind is float:
        if value == value:  # NaN cannot be sorted
            yield path, Near(value, tolerance)
    elif kind is dict or kind is list:
        for part, item in value.items() if kind is dict else enumerate(value):
            yield from literals(item, (*path, part), tolerance)
    elif isinstance(value, Shaped):
        inner, own_tolerance = value.shape()
        yield from literals(inner, path, own_tolerance or tolerance)


def dig(value: Any, path: Path) -> Any:
    try:
        for part in path:
            value = value[part]
    except (LookupError, TypeError):
        return ABSENT
    return value


class PatternIndex:
    """A decision tree. Each node splits on the literal that best tells its patterns apart."""

    def __init__(self, patterns: Sequence[Any], tolerance: float = 0) -> None:
        few = len(patterns) <= _TRY_ALL_UP_TO
        known = [] if few else [dict(literals(pattern, (), tolerance)) for pattern in patterns]
        self._root = _node(list(range(len(patterns))), known)

    def candidates(self, actual: Any) -> list[int]:
        """The positions of all patterns that match, and of some that do not."""
        return self._root if isinstance(self._root, list) else self._root.candidates(actual)


def _node(members: list[int], known: list[dict[Path, str | Near]]) -> "list[int] | _Split":
    if len(members) <= _TRY_ALL_UP_TO:
        return members
    seen: dict[Path, set[str | Near]] = defaultdict(set)
    for member in members:
        for path, literal in known[member].items():
            seen[path].add(literal)
    best = max(seen, key=lambda path: len(seen[path]), default=())
    return _Split(best, members, known) if len(seen.get(best, ())) > 1 else members


class _Split:
    def __init__(self, path: Path, members: list[int], known: list[dict[Path, str | Near]]) -> None:
        self._path, self._tolerance = path, 0.0
        groups: dict[Any, list[int]] = defaultdict(list)
        for member in members:
            literal = known[member].pop(path, None)
            if isinstance(literal, Near):
                self._tolerance = max(self._tolerance, literal.tolerance)
            groups[literal.number if isinstance(literal, Near) else literal].append(member)
        self._rest = _node(groups.pop(None, []), known)
        self._branches = {literal: _node(group, known) for literal, group in groups.items()}
        self._numbers = sorted(literal for literal in groups if not isinstance(literal, str))
        self._all_integers = all(type(number) is int for number in self._numbers)

    def candidates(self, actual: Any) -> list[int]:
        value = dig(actual, self._path)
        nodes = [self._rest]
        if type(value) is str or (type(value) is int and self._all_integers and not self._tolerance):
            nodes.append(self._branches.get(value, []))
        elif type(value) in (int, float):
            slack = 2 * (self._tolerance + abs(value) * RELATIVE_SLACK) if abs(value) < 1e300 else 0
            near = self._numbers[bisect_left(self._numbers, value - slack) : bisect_right(self._numbers, value + slack)]
            nodes += [self._branches[number] for number in near]
        return [found for node in nodes for found in (node if isinstance(node, list) else node.candidates(actual))]
