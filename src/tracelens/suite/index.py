"""Finds which of many expected values an actual value could match, without trying each."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import inf
from typing import Any, NamedTuple, cast

from tracelens.errors import TracelensError
from tracelens.jsondata import KeyPath
from tracelens.suite import limits
from tracelens.suite.compare import ABSENT, RELATIVE_SLACK, Matcher, describe, same

_TRY_ALL_UP_TO = 4
_WORTH_A_SPLIT = 0.9  # the most that a split may leave to be tried, as a share of its patterns


class Near(NamedTuple):
    number: float
    tolerance: float


class Among(NamedTuple):
    options: tuple[str | Near, ...]


class Exactly(NamedTuple):
    value: object
    """True, false, null or ABSENT."""


class Piece(NamedTuple):
    """A clue that a matching value must contain this text."""

    text: str


Literal = str | Near | Among
Literals = Iterator[tuple[KeyPath, Literal]]
Clue = Literal | Exactly | Piece
"""Something that is true of every value that a pattern matches."""
Clues = Iterator[tuple[KeyPath, Clue]]


class Indexed(Matcher):
    """A matcher that gives the index clues, which are true of every value that it matches."""

    def literals(self, path: KeyPath, tolerance: float) -> Literals:
        return iter(())

    def clues(self, path: KeyPath, tolerance: float) -> Clues:
        return self.literals(path, tolerance)


def literals(value: Any, path: KeyPath = (), tolerance: float = 0) -> Literals:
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


def clues(value: Any, path: KeyPath = (), tolerance: float = 0) -> Clues:
    """Its literals, and also its booleans and nulls, the names of its fields, and the pieces of its texts."""
    if type(value) is dict:
        for n, (name, item) in enumerate(value.items()):
            yield from clues(item, (*path, name), tolerance)
            if not (isinstance(item, Matcher) and same(item, ABSENT)):
                yield nth(path, n, _field_names), Piece(f"\0{name}\0")
    elif type(value) is list:
        for n, item in enumerate(value):
            yield from clues(item, (*path, n), tolerance)
    elif value is None or type(value) is bool:
        yield path, Exactly(value)
    else:
        yield from value.clues(path, tolerance) if isinstance(value, Indexed) else literals(value, path, tolerance)


def _texts(value: Any) -> str:
    return "\0".join(map(_texts, value)) if type(value) is list else value if type(value) is str else ""


def _field_names(value: Any) -> str:
    return "\0".join(["", *value, ""]) if type(value) is dict else ""


def nth(path: KeyPath, n: int, as_text: Callable[[Any], str] = _texts) -> KeyPath:
    """The place of a value's nth Piece. Each needs a place of its own, though all are looked for in the same text."""
    return through(path, _numbered(as_text, n))


@cache
def _numbered(as_text: Callable[[Any], str], n: int) -> Callable[[Any], str]:
    return lambda value: _caseless(as_text(value))


def _caseless(text: str) -> str:
    """A pattern may ignore case, and then takes the Turkish dotted and dotless i for the plain one."""
    return text.casefold().replace("ı", "i").replace("\u0307", "")


def through(path: KeyPath, normalise: Callable[[Any], Any]) -> KeyPath:
    """The place of what the function makes of the value at that path. Only `dig` can follow it."""
    return cast(KeyPath, (*path, normalise))


def dig(value: Any, path: KeyPath) -> Any:
    try:
        for part in path:
            value = part(value) if callable(part) else value[part]
    except (LookupError, TypeError):
        return ABSENT
    return value


class PatternIndex:
    """A decision tree. Each node splits on the clue that best tells its patterns apart."""

    def __init__(self, patterns: Sequence[Any], tolerance: float = 0, *, is_limited: bool = True) -> None:
        self._root = _Builder(patterns, tolerance).node(list(range(len(patterns))))
        self._patterns, self._tries_left = patterns, limits.UNINDEXED_TRIES if is_limited else inf

    def candidates(self, actual: Any) -> list[int]:
        """The positions of all patterns that match, and of some that do not."""
        found = self._root if isinstance(self._root, list) else self._root.candidates(actual)
        if len(found) > limits.UNINDEXED_PATTERNS:
            self._tries_left -= len(found)
            if self._tries_left < 0:
                raise TracelensError(
                    f"{len(found):,} expected values, such as {describe(self._patterns[found[0]])}, would each have to "
                    f"be tried on every call or row, which is past the limit of {limits.UNINDEXED_PATTERNS:,}; "
                    "give each a plain text or number that tells it from the others"
                )
        return found


class _Builder:
    def __init__(self, patterns: Sequence[Any], tolerance: float) -> None:
        self._patterns, self._tolerance = patterns, tolerance
        self._looked_closer: set[int] = set()
        few = len(patterns) <= _TRY_ALL_UP_TO
        self.known: list[dict[KeyPath, Clue]] = [] if few else [dict(literals(one, (), tolerance)) for one in patterns]

    def node(self, members: list[int]) -> "list[int] | _Split":
        if len(members) <= _TRY_ALL_UP_TO:
            return members
        best = self._best_path(members)
        # Literals nearly always tell patterns apart, so the other clues are gathered only where they do not.
        if best is None and not self._looked_closer.issuperset(members):
            self._looked_closer.update(members)
            for member in members:
                self.known[member] = dict(clues(self._patterns[member], (), self._tolerance))
            best = self._best_path(members)
        return members if best is None else _Split(best, members, self)

    def _best_path(self, members: list[int]) -> KeyPath | None:
        seen: dict[KeyPath, list[Clue]] = defaultdict(list)
        for member in members:
            for path, clue in self.known[member].items():
                seen[path].append(clue)
        best, fewest = None, _WORTH_A_SPLIT * len(members)
        for path, found in seen.items():
            if fewest > 1 and (left := len(members) - len(found) + _mean_rivals(found)) < fewest:
                best, fewest = path, left
        return best


def _mean_rivals(found: list[Clue]) -> float:
    """How many of these clues a value that meets one of them meets in all, on average."""
    counts = Counter(found)
    loose = sorted(one for one in found if type(one) is Near and one.tolerance and abs(one.number) < 1e300)
    if len(loose) < len(found):
        return sum(count * count for count in counts.values()) / len(found)
    numbers = [number for number, _ in loose]
    return sum(bisect_right(numbers, n + by) - bisect_left(numbers, n - by) for n, by in loose) / len(found)


class _Split:
    def __init__(self, path: KeyPath, members: list[int], builder: _Builder) -> None:
        self._path, self._tolerance, self._has_options = path, 0.0, False
        groups: dict[Any, list[int]] = defaultdict(list)
        for member in members:
            literal = builder.known[member].pop(path, None)
            self._has_options |= type(literal) is Among
            for option in literal.options if isinstance(literal, Among) else [literal]:
                if isinstance(option, Near):
                    self._tolerance = max(self._tolerance, option.tolerance)
                key = Piece(_caseless(option.text)) if isinstance(option, Piece) else option
                groups[option.number if isinstance(option, Near) else key].append(member)
        self._rest = builder.node(groups.pop(None, []))
        self._branches = {literal: builder.node(group) for literal, group in groups.items()}
        self._numbers = sorted(literal for literal in groups if type(literal) in (int, float))
        self._piece_lengths = {len(piece.text) for piece in groups if type(piece) is Piece}
        self._all_integers = all(type(number) is int for number in self._numbers)

    def candidates(self, actual: Any) -> list[int]:
        value = dig(actual, self._path)
        nodes = [self._rest]
        if self._piece_lengths and type(value) is str:
            pieces = {(value[at : at + n],) for n in self._piece_lengths for at in range(len(value) - n + 1)}
            nodes += [self._branches[piece] for piece in sorted(piece for piece in pieces if piece in self._branches)]
        elif value is None or value is ABSENT or type(value) is bool:
            nodes.append(self._branches.get(Exactly(value), []))
        elif type(value) is str or (type(value) is int and self._all_integers and not self._tolerance):
            nodes.append(self._branches.get(value, []))
        elif type(value) in (int, float):
            slack = 1.01 * (self._tolerance + abs(value) * RELATIVE_SLACK) if abs(value) < 1e300 else 0
            near = self._numbers[bisect_left(self._numbers, value - slack) : bisect_right(self._numbers, value + slack)]
            nodes += [self._branches[number] for number in near]
        found = [member for node in nodes for member in (node if isinstance(node, list) else node.candidates(actual))]
        return list(dict.fromkeys(found)) if self._has_options else found
