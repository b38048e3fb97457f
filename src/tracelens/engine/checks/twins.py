"""Whether one name is likely to be another, mistyped."""

import re
from functools import lru_cache

from tracelens.text import shared_start
from tracelens.trace.effects import words

_SHORTEST = 4  # letters; shorter names differ by one too easily
_SHORTEST_WITH_TWO_SLIPS = 6


@lru_cache(maxsize=4096)
def are_twins(name: str, other: str) -> bool:
    """Alike but for case and separators, and for one or two slips of the finger."""
    if abs(len(_letters(name)) - len(_letters(other))) > 2:
        return False
    return _within_one_slip(name, other) or _within_two_slips(words(name), words(other))


def _within_two_slips(ours: list[str], theirs: list[str]) -> bool:
    if len(ours) != len(theirs):
        return False
    match [n for n, word in enumerate(ours) if word != theirs[n]]:
        case [first, _]:  # one slip in each of two words
            halfway = "_".join([*ours[:first], theirs[first], *ours[first + 1 :]])
            return all(_within_one_slip(halfway, "_".join(side)) for side in (ours, theirs))
        case [only]:
            return _is_mistyped_twice(*sorted((ours[only], theirs[only]), key=len))
    return False


def _is_mistyped_twice(shorter: str, longer: str) -> bool:
    """Two slips in one word easily make another word, so only those that seldom do are counted."""
    if len(longer) < _SHORTEST_WITH_TWO_SLIPS or not (shorter + longer).isalpha():
        return False
    at = shared_start(shorter, longer)
    has_same_ends = _ends(shorter) == _ends(longer)  # files and filters do not
    lacks_a_syllable = shorter[at:] == longer[at + 2 :]  # delete and delegate
    return has_same_ends and not lacks_a_syllable and _can_be_mended(shorter, longer, 2)


def _ends(word: str) -> str:
    """Its first letter and its last, apart from the s of a plural."""
    return word[0] + word.removesuffix("s")[-1:]


def _can_be_mended(one: str, two: str, edits: int) -> bool:
    """Whether that many edits make them equal, where each takes a letter out or swaps two neighbours.

    Changed letters do not count, or project and product would be twins.
    """
    if one == two or not edits:
        return one == two
    at = shared_start(one, two)
    one, two = one[at:], two[at:]
    edited = [(one[1:], two), (one, two[1:]), (one[:2][::-1] + one[2:], two)]
    return any(_can_be_mended(*pair, edits - 1) for pair in edited)


def _within_one_slip(name: str, other: str) -> bool:
    """A changed digit, or a word with another first letter, makes another name: v1 and v2, or get and set."""
    one, two = sorted((_letters(name), _letters(other)), key=len)
    if one == two:
        return bool(one)
    if len(two) - len(one) > 1:
        return False
    at = shared_start(one, two)
    if len(two) < _SHORTEST or two[at].isdigit():
        return False
    if len(one) < len(two):
        return one[at:] == two[at + 1 :]
    if one[at + 1 :] == two[at + 1 :]:  # one letter is changed
        word_starts = {len(_letters(name[: found.start()])) for found in re.finditer(r"^|[\W_]|[A-Z]", name)}
        return at not in word_starts
    return one[at : at + 2] == two[at : at + 2][::-1] and one[at + 2 :] == two[at + 2 :]  # two are swapped


@lru_cache(maxsize=65536)
def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()
