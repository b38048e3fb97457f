"""Comparing an expected value with an actual one.

An expected value is JSON data that may hold Matcher objects. Data cannot make one, so data is never a matcher.
"""

from collections.abc import Iterable
from math import isfinite, ulp
from typing import Any

from msgspec import Raw, Struct, json

from tracelens.jsondata import KeyPath, map_members, path_text
from tracelens.text import clip, head, plural, show, some

_EXACT = (str, int, bool)
_MOST_PAIRS_NAMED = 2500  # of two lists; past that, a message gives only their lengths
RELATIVE_SLACK = 1e-9
MOST_SLACK = 0.001
"""However large two amounts are, a difference of a cent is never put down to rounding."""


class _Absent:
    def __repr__(self) -> str:
        return "absent"

    def __reduce__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()
"""The value of a field that is not there."""


class Difference(Struct, gc=False):
    path: KeyPath
    expected: Any
    actual: Any
    note: str = ""
    """Says it better than "expected x, got y" would."""
    undecided: str = ""
    """Why this is not known to be a real difference."""
    criterion: str = ""
    """What a judge could settle it by."""

    @property
    def where(self) -> str:
        return path_text(self.path)

    @property
    def summary(self) -> str:
        got = "nothing" if self.actual is ABSENT else show(self.actual)
        return self.undecided or self.note or f"expected {describe(self.expected)}, got {got}"

    def __str__(self) -> str:
        return f"{self.where}: {self.summary}" if self.path else self.summary


class Matcher:
    """An expected value that is more than a literal. Its repr is how a suite would write it."""

    def matches(self, actual: Any, tolerance: float) -> bool:
        raise NotImplementedError

    def differences(self, actual: Any, path: KeyPath, tolerance: float) -> list[Difference]:
        if self.matches(actual, tolerance):
            return []
        return [Difference(path, self, actual, undecided=self.doubt(actual, tolerance))]

    def doubt(self, actual: Any, tolerance: float) -> str:
        """For a value that did not match, why it might still be right. It is empty if the mismatch is certain."""
        return ""

    def written(self) -> Any:
        """As the suite would write it."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self.written())


def same(expected: Any, actual: Any, tolerance: float = 0) -> bool:
    kind = type(expected)
    if kind is str:
        return expected == actual  # type: ignore[no-any-return]
    if kind is int or kind is float:
        return type(actual) in (int, float) and (expected == actual or _close(expected, actual, tolerance))
    if kind is dict:
        return type(actual) is dict and actual.keys() <= expected.keys() and carries(expected, actual, tolerance)
    if kind is list:
        return (
            type(actual) is list
            and len(actual) == len(expected)
            and all(same(one, other, tolerance) for one, other in zip(expected, actual, strict=True))
        )
    if isinstance(expected, Matcher):
        return expected.matches(actual, tolerance)
    return expected is actual


def carries(expected: dict[str, Any], actual: dict[str, Any], tolerance: float = 0) -> bool:
    """Whether the fields that `expected` names are the same."""
    for name, value in expected.items():  # noqa: SIM110  (the hottest loop there is)
        if not same(value, actual.get(name, ABSENT), tolerance):
            return False
    return True


def _close(expected: float, actual: float, tolerance: float) -> bool:
    if type(expected) is int and type(actual) is int:
        return abs(expected - actual) <= tolerance
    try:
        size = abs(float(expected))
        slack = tolerance or min(size * RELATIVE_SLACK, MOST_SLACK)
        # 1.01 - 1.0 is a hair over 0.01 in binary, and a stated tolerance includes its bound.
        if tolerance or type(expected) is float:
            slack += 2 * ulp(max(size, tolerance))
        gap = abs(expected - (int(actual) if type(expected) is int and size > 2**53 else actual))
        return isfinite(gap) and gap <= slack
    except (OverflowError, ValueError):
        return False


def doubt(expected: Any, actual: Any, tolerance: float = 0) -> str:
    """Why two values that are not known to be the same are not known to differ either. Empty if it is known."""
    found = differences(expected, actual, (), tolerance)
    return str(found[0]) if found and all(difference.undecided for difference in found) else ""


def any_doubt(pairs: Iterable[tuple[Any, Any]], tolerance: float = 0) -> str:
    """The first doubt among pairs of an expected and an actual value."""
    return next(filter(None, (doubt(expected, actual, tolerance) for expected, actual in pairs)), "")


def doubt_if_carried(expected: dict[str, Any], actual: dict[str, Any]) -> str:
    """The same, of just the fields that `expected` names."""
    return doubt(expected, {name: actual[name] for name in expected if name in actual})


def differences(expected: Any, actual: Any, path: KeyPath = (), tolerance: float = 0) -> list[Difference]:
    """Every differing field, as deep as the two values have the same shape."""
    if isinstance(expected, Matcher):
        return expected.differences(actual, path, tolerance)
    if type(expected) is dict and type(actual) is dict:
        surplus = [Difference((*path, name), ABSENT, value) for name, value in actual.items() if name not in expected]
        return field_differences(expected, actual, path, tolerance) + surplus
    if type(expected) is list and type(actual) is list:
        if len(expected) != len(actual):
            return [Difference(path, expected, actual, _other_length(expected, actual, tolerance))]
        pairs = enumerate(zip(expected, actual, strict=True))
        return [found for n, (one, other) in pairs for found in differences(one, other, (*path, n), tolerance)]
    return [] if same(expected, actual, tolerance) else [Difference(path, expected, actual)]


def _other_length(expected: list[Any], actual: list[Any], tolerance: float) -> str:
    counts = f"expected {plural(len(expected), 'item')}, got {len(actual):,}"
    if len(expected) * len(actual) > _MOST_PAIRS_NAMED:
        return counts
    missing, extra = [], list(actual)
    for item in expected:
        if (at := next((n for n, other in enumerate(extra) if same(item, other, tolerance)), None)) is None:
            missing.append(item)
        else:
            del extra[at]
    sides = (("missing", missing), ("not expected", extra))
    return f"{counts} ({'; '.join(f'{how}: {some(list(map(_item, items)), 2)}' for how, items in sides if items)})"


def _item(item: Any) -> str:
    if type(fields := plainly(head(item))) is not dict or not fields or any(name[:1] == "$" for name in fields):
        return describe(item)
    return clip(" ".join(f"{name}={show(value, 40)}" for name, value in fields.items()), 80)


def field_differences(
    expected: dict[str, Any], actual: dict[str, Any], path: KeyPath = (), tolerance: float = 0
) -> list[Difference]:
    found = []
    for name, value in expected.items():
        given = actual.get(name, ABSENT)
        if type(value) not in _EXACT or type(given) is not type(value) or given != value:  # most are plainly equal
            found += differences(value, given, (*path, name), tolerance)
    return found


def written(expected: Any) -> Any:
    """An expected value as plain data, with its matchers as the suite would write them."""
    if type(expected) in (dict, list):
        return map_members(expected, written)
    if isinstance(expected, Matcher):
        return written(expected.written())
    return {"$absent": True} if expected is ABSENT else expected


def holds_matcher(expected: Any) -> bool:
    return bool(written(expected) != expected)


def plainly(expected: Any) -> Any:
    """As `written`, for a reader: an object that may have more fields is shown as the fields that it must have."""
    if isinstance(expected, Matcher):
        spelt = expected.written()
        return plainly(spelt.get("$partial", spelt) if type(spelt) is dict else spelt)
    return written(expected) if expected is ABSENT else map_members(expected, plainly)


def _marked(value: Any) -> Raw:
    inside = pattern_key(value.written()) if isinstance(value, Matcher) else repr(value).encode()
    return Raw(b"<" + inside + b">")  # no JSON has these brackets outside a string


pattern_key = json.Encoder(order="sorted", enc_hook=_marked).encode
"""Equal for expected values that ask for the same. A literal never has the key of a matcher that it looks like."""


def describe(expected: Any) -> str:
    if expected is ABSENT:
        return "nothing"
    return clip(str(expected), 100) if isinstance(expected, Matcher) else show(written(head(expected)))
