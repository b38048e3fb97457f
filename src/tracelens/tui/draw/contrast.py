"""One value against another, with only what differs highlighted."""

import re
from collections import Counter
from difflib import SequenceMatcher
from typing import Any

from tracelens.jsondata import fingerprint
from tracelens.masking import mask
from tracelens.render.styled import Line, column
from tracelens.suite.compare import ABSENT, Difference, Matcher, differences, plainly, written
from tracelens.text import shared_start
from tracelens.tui.draw.blocks import Block, Blocks, first_few, labelled, paragraph
from tracelens.tui.draw.values import inline, shown

_TOKEN = re.compile(r"\w+|\s+|.", re.S)
_MOST_TOKENS = 600  # matching takes quadratic time
_CONTEXT = 60
_LONGEST = 1_500
_NAMES = "expected", "actual"


def contrast(expected: Any, actual: Any, names: tuple[str, str] = _NAMES) -> Block:
    """Each field that differs. For a matcher or a text, the words that do."""
    if type(expected) is not type(actual) or not isinstance(expected, dict | list):
        return both_sides(Difference((), expected, actual), names)

    def field(found: Difference) -> Block:
        return paragraph(found.where, "key") if found.path else (), both_sides(found, names)

    return first_few(differences(expected, actual), field, "difference", 10)


def both_sides(found: Difference, names: tuple[str, str] = _NAMES) -> Blocks:
    field = found.path[-1] if found.path else None
    for name, line in zip(names, _sides(shown(field, found.expected), shown(field, found.actual)), strict=True):
        yield labelled(column(name, max(map(len, names)), "muted"), line)


def _sides(expected: Any, actual: Any) -> tuple[Line, Line]:
    if isinstance(expected, Matcher):
        text = spelt.get("$sql") if isinstance(spelt := written(expected), dict) else None
        if isinstance(text, str) and isinstance(actual, str):
            return _texts(text, actual)
        return inline(spelt, _LONGEST), _washed(actual, "bad_wash")
    if isinstance(expected, str) and isinstance(actual, str):
        left, right = _texts(expected, actual)
        return [('"', "faint"), *left, ('"', "faint")], [('"', "faint"), *right, ('"', "faint")]
    if isinstance(expected, list) and isinstance(actual, list):
        expected = plainly(expected)
        return _only_in(expected, actual, "good_wash"), _only_in(actual, expected, "bad_wash")
    return _washed(expected, "good_wash"), _washed(actual, "bad_wash")


def _washed(value: Any, role: str) -> Line:
    if value is ABSENT:
        return [("nothing", "aside")]
    return [(text, role) for text, _ in inline(written(value), _LONGEST)]


def _only_in(items: list[Any], others: list[Any], role: str) -> Line:
    spare, own = Counter(map(fingerprint, others)), []
    for item in items:
        spare[key := fingerprint(item)] -= 1
        if spare[key] < 0:
            own.append(item)
    shared = len(items) - len(own)
    if not own or not shared:
        return _washed(own, role) if own else [(f"only the {shared:,} in both" if shared else "[]", "aside")]
    return [(f"the {shared:,} in both, and ", "aside"), *_washed(own, role)]


def _texts(one: str, other: str) -> tuple[Line, Line]:
    a, b = _TOKEN.findall(mask(one)), _TOKEN.findall(mask(other))
    start = shared_start(a, b)
    same_end = shared_start(a[start:][::-1], b[start:][::-1])
    middles = a[start : len(a) - same_end], b[start : len(b) - same_end]
    parts = [(False, *middles)]
    if max(map(len, middles)) <= _MOST_TOKENS:
        changes = SequenceMatcher(None, *middles, autojunk=False).get_opcodes()
        parts = [(tag == "equal", middles[0][i:j], middles[1][k:m]) for tag, i, j, k, m in changes]
    left, right = Line(), Line()
    head, tail = a[:start], a[len(a) - same_end :]
    for equal, ours, theirs in [(True, head, head), *parts, (True, tail, tail)]:
        left.append((_elided("".join(ours), _CONTEXT if equal else _LONGEST), "text" if equal else "good_wash"))
        right.append((_elided("".join(theirs), _CONTEXT if equal else _LONGEST), "text" if equal else "bad_wash"))
    return left, right


def _elided(text: str, keep: int) -> str:
    return text if len(text) <= 2 * keep + 10 else f"{text[:keep]} … {text[-keep:]}"
