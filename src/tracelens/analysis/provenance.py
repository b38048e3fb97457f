"""Where a value came from: the first place in a run where the agent could have seen it."""

import re
from itertools import islice
from math import inf, isfinite
from typing import Any, NamedTuple

from tracelens.jsondata import KeyPath, all_parts, encode
from tracelens.results.check import Place
from tracelens.suite.compare import same
from tracelens.trace.model import Call, Trace

# Not the 3 of "app-3", the 10 of "2026-10-01" or the 1 of "v1.2.3".
_NUMBER = re.compile(
    r"(?<![\w.])(?<!\w[-:/])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?(?![-:/.]\d|\w)"
)
# The "1." of a numbered list, at the start of a line or before a capital.
_LIST_MARKER = re.compile(r"(?m)^[ \t*#>-]*\(?\d{1,2}[.)](?=[\s*])|(?<=[:.;!?] )\(?\d{1,2}[.)](?= [A-Z*])")
_VALUE = re.compile(r"""(?<!\w)["']([^"'\n]{1,200})["'](?!\w:?|:)|(#?[\w-]*\d[\w-]*(?:\.\d+)?)""")
_MOST_PARTS = 50


class Sighting(NamedTuple):
    place: Place
    path: KeyPath = ()
    """Where in a call's result, if that is JSON."""


def is_traceable(value: Any) -> bool:
    """A boolean, a null or an empty value is found anywhere, and finding it says nothing."""
    return bool(_seekers(value))


def values_in(sentence: str) -> list[str | float]:
    """The quoted texts, ids and numbers that a message names, in the order written."""
    words = (quoted or word for quoted, word in _VALUE.findall(sentence[:5000]))
    return list(dict.fromkeys(float(word) if re.fullmatch(r"-?\d+\.\d+", word) else word for word in words))


def first_appearance(trace: Trace, value: Any, before: Call | None = None) -> Sighting | None:
    """The first result or user's message that holds the value and had arrived when `before` was issued.

    A list or an object appears where all of its strings and numbers do.
    """
    if not (seekers := _seekers(value)):
        return None
    deadline = before.issued if before else inf
    told = None
    for n, message in enumerate(trace.messages):
        is_in_time = message.role == "user" and message.parent is None and message.tick < deadline
        if is_in_time and all(seeker.in_text(message.text) for seeker in seekers):
            told, deadline = Sighting(Place(message=n)), message.tick
            break
    for call in _results_before(trace, deadline):
        text = call.result_text
        if all(seeker.clue in text for seeker in seekers):
            result = call.result
            paths = [seeker.path_in(result) for seeker in seekers]
            if None not in paths:
                return Sighting(Place(call=call.index), () if isinstance(value, dict | list) else paths[0] or ())
    return told


def first_use(trace: Trace, value: Any) -> Call | None:
    """The first call whose arguments hold the value."""
    seekers = _seekers(value)
    for call in trace.calls if seekers else ():
        text = encode(call.args)
        if all(seeker.clue in text and seeker.path_in(call.args) is not None for seeker in seekers):
            return call
    return None


def saw_everything(trace: Trace, before: Call | None = None) -> bool:
    """Whether the log holds all that the agent had seen. If not, "it appears nowhere" is not certain."""
    deadline = before.issued if before else inf
    whole = all(call.result_known for call in _results_before(trace, deadline))
    return whole and not any(gap.tick < deadline and not gap.at_end for gap in trace.gaps)


def _results_before(trace: Trace, tick: float) -> list[Call]:
    arrived = [call for call in trace.calls if call.returned is not None and call.returned < tick]
    return sorted(arrived, key=lambda call: call.returned or 0)


def _seekers(value: Any) -> "list[_Seeker]":
    """One for each of the first texts and numbers in a value."""
    parts = (
        part
        for _, part in all_parts(value)
        if (type(part) is str and part.strip()) or type(part) is int or (type(part) is float and isfinite(part))
    )
    return list(map(_Seeker, islice(parts, _MOST_PARTS)))


class _Seeker:
    """Looks for one text or number."""

    def __init__(self, sought: str | float) -> None:
        self._sought = sought
        # The clue is in any JSON that holds the value, however it is escaped. It rules most results out unparsed.
        if isinstance(sought, str):
            self.clue = max(re.findall(r"[A-Za-z0-9_.-]+", sought), key=len, default="")
            edges = (r"(?<!\w)" if sought[0].isalnum() else "", r"(?!\w)" if sought[-1].isalnum() else "")
            self._pattern = re.compile(re.escape(sought).join(edges))
        else:
            self.clue = str(int(abs(sought)) % 1000) if 1e-4 <= abs(sought) < 1e15 else ""

    def in_text(self, text: str) -> bool:
        return self._stands_in(text) and self._stands_in(_LIST_MARKER.sub(" ", text))

    def _stands_in(self, text: str) -> bool:
        if isinstance(self._sought, str):
            return bool(self._pattern.search(text))
        numbers = (found[0].replace(",", "") for found in _NUMBER.finditer(text) if len(found[0]) < 400)
        return any(same(self._sought, int(n) if n.lstrip("-").isdigit() else float(n)) for n in numbers)

    def path_in(self, value: Any) -> KeyPath | None:
        """The first part that holds it, or whose name does."""
        for path, part in all_parts(value):
            if self._is_in(part) or (path and type(path[-1]) is str and self._is_in(path[-1])):
                return path
        return None

    def _is_in(self, part: Any) -> bool:
        if type(part) is str:
            return self.clue in part and self.in_text(part)
        return type(part) in (int, float) and (same(self._sought, part) or self._sought == encode(part))
