"""The one masker, which keeps credentials out of everything that tracelens prints, writes or sends.

It hides what credentials.py recognises, and any value that was named as a credential elsewhere: in the environment, or
in another part of the run. Checks are always decided on the unmasked values.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Set
from functools import cache
from typing import Any, Self

from tracelens.credentials import (
    SHORTEST_SECRET,
    Span,
    distinct_secrets_in,
    environment_secrets,
    has_hint,
    named_parts,
    shaped_spans,
    spellings_of,
)
from tracelens.jsondata import sorted_json

MASK = "***"


class Masker:
    """Masks what looks like a credential, the given secrets, and those that the environment holds."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets = frozenset(secrets)
        spellings = {one for secret in (*self.secrets, *environment_secrets()) for one in spellings_of(secret)}
        self._known = sorted(one for one in spellings if len(one) >= SHORTEST_SECRET)
        # Secrets are looked up by their first letters and their length, so thousands cost little more than a few.
        self._lengths: dict[str, list[int]] = {}
        for length, start in sorted({(len(secret), secret[:SHORTEST_SECRET]) for secret in self._known}, reverse=True):
            self._lengths.setdefault(start, []).append(length)
        letters = (re.escape("".join(sorted(set(column)))) for column in zip(*self._lengths, strict=True))
        self._starts = re.compile("".join(f"[{one}]" for one in letters)) if self._known else None

    @classmethod
    def knowing(cls, *data: Any) -> Self:
        """A value that is named as a credential anywhere in the data is one everywhere."""
        return cls(distinct_secrets_in(data))

    def spans(self, text: str) -> list[Span]:
        """Where the credentials are in a text, in order and without overlaps."""
        merged: list[Span] = []
        for start, end in sorted((*shaped_spans(text), *self._known_spans(text))):
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def _known_spans(self, text: str) -> Iterator[Span]:
        position = 0
        while self._starts and (found := self._starts.search(text, position)):
            start, position = found.start(), found.start() + 1
            for length in self._lengths.get(found[0], ()):
                shown, cut, _ = text[start : start + length].partition("…")
                end, secret = start + len(shown), self._known[bisect_left(self._known, shown) % len(self._known)]
                is_in_a_word = secret.isalpha() and (text[start - 1 : start].isalpha() or text[end : end + 1].isalpha())
                if (shown == secret or (cut and secret.startswith(shown))) and not is_in_a_word:
                    yield start, end
                    break

    def text(self, text: str) -> str:
        parts, position = list[str](), 0
        for start, end in self.spans(text):
            parts += text[position:start], self.stand_in(text[start:end])
            position = end
        return "".join((*parts, text[position:])) if parts else text

    def data(self, value: Any) -> Any:
        """Plain data with its credentials masked. What holds none is returned itself, and not copied."""
        return self._masked(value) if self.may_find(value) else value

    def may_find(self, value: Any) -> bool:
        """A quick look at a whole document, which spares most of them a walk through every value."""
        text = sorted_json(value)
        return has_hint(text) or bool(self._starts and self._starts.search(text))

    def _masked(self, value: Any) -> Any:
        if type(value) is str:
            return self.text(value)
        if type(value) not in (dict, list, tuple):
            return value
        parts = [self.stand_in(str(part)) if named else self._masked(part) for part, named in named_parts(value)]
        copy = dict(zip(map(self._masked, value), parts, strict=True)) if type(value) is dict else type(value)(parts)
        return value if copy == value else copy

    def stand_in(self, secret: str) -> str:
        return MASK


class NumberingMasker(Masker):
    """Gives each secret a number, so that a reader can still tell whether two masked values are the same."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        super().__init__(secrets)
        self._numbers: dict[str, int] = {}

    def stand_in(self, secret: str) -> str:
        return f"{MASK}{self._numbers.setdefault(secret, len(self._numbers) + 1)}"


_remembered: set[str] = set()


@cache
def _everyday_masker() -> Masker:
    return Masker(_remembered)


def remember_secrets(secrets: Set[str]) -> None:
    """From now on, `mask` and `masked` hide these too. The app needs that, since it masks each text as it is drawn."""
    if new := secrets - _remembered:
        _remembered.update(new)
        _everyday_masker.cache_clear()


def secrets_remembered() -> int:
    """While this stays the same, so does what `mask` makes of a text."""
    return len(_remembered)


def mask(text: str) -> str:
    return _everyday_masker().text(text)


def masked(value: Any) -> Any:
    return _everyday_masker().data(value)
