"""Finds which of many expected values an actual value could match, without trying each."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, cast

from tracelens.suite.compare import ABSENT, RELATIVE_SLACK, Matcher, Path

_TRY_ALL_UP_TO = 4
_WORTH_A_SPLIT = 0.9  # the most that a split may leave to be tried, as a share of its patterns


class Near(NamedTuple):
    number: float
    tolerance: float


class Among(NamedTuple):
    options: tuple[str | Near, ...]


Literal = str | Near | Among
Literals = Iterator[tuple[Path, Literal]]


class Indexed(Matcher):
    """A matcher that can say something literal about every value that it matches."""

    def literals(self, path: Path, tolerance: float) -> Literals:
        raise NotImplementedError


def literals(value: Any, path: Path = (), tolerance: float = 0) -> Literals:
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
    elif isinstance(value, Indexed):
        yield from value.literals(path, tolerance)


def through(path: Path, normalise: Callable[[Any], Any]) -> Path:
    """The place of what the function makes of the value at that path. Only `dig` can follow it."""
    return cast(Path, (*path, normalise))


def dig(value: Any, path: Path) -> Any:
    try:
        for part in path:
            value = part(value) if callable(part) else value[part]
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


def _node(members: list[int], known: list[dict[Path, Literal]]) -> "list[int] | _Split":
    if len(members) <= _TRY_ALL_UP_TO:
        return members
    seen: dict[Path, list[Literal]] = defaultdict(list)
    for member in members:
        for path, literal in known[member].items():
            seen[path].append(literal)
    best, fewest = None, _WORTH_A_SPLIT * len(members)
    for path, found in seen.items():
        if fewest > 1 and (left := len(members) - len(found) + _mean_rivals(found)) < fewest:
            best, fewest = path, left
    return members if best is None else _Split(best, members, known)


def _mean_rivals(found: list[Literal]) -> float:
    """How many of these literals a value that meets one of them meets in all, on average."""
    counts = Counter(found)
    loose = sorted(one for one in found if type(one) is Near and one.tolerance and abs(one.number) < 1e300)
    if len(loose) < len(found):
        return sum(count * count for count in counts.values()) / len(found)
    numbers = [number for number, _ in loose]
    return sum(bisect_right(numbers, n + by) - bisect_left(numbers, n - by) for n, by in loose) / len(found)


class _Split:
    def __init__(self, path: Path, members: list[int], known: list[dict[Path, Literal]]) -> None:
        self._path, self._tolerance, self._has_options = path, 0.0, False
        groups: dict[Any, list[int]] = defaultdict(list)
        for member in members:
            literal = known[member].pop(path, None)
            self._has_options |= type(literal) is Among
            for option in literal.options if isinstance(literal, Among) else [literal]:
                if isinstance(option, Near):
                    self._tolerance = max(self._tolerance, option.tolerance)
                groups[option.number if isinstance(option, Near) else option].append(member)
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
            slack = 1.01 * (self._tolerance + abs(value) * RELATIVE_SLACK) if abs(value) < 1e300 else 0
            near = self._numbers[bisect_left(self._numbers, value - slack) : bisect_right(self._numbers, value + slack)]
            nodes += [self._branches[number] for number in near]
        found = [member for node in nodes for member in (node if isinstance(node, list) else node.candidates(actual))]
        return list(dict.fromkeys(found)) if self._has_options else found
