"""Whether the user spoke of what the agent then got wrong. If so, the agent may only have done as it was told."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tracelens.analysis.records import ids_in, record_of
from tracelens.text import split_sentences
from tracelens.trace.model import Call, Trace

_MESSAGES_SEARCHED, _TEXT_SEARCHED = 30, 4000
_MOST_VALUES = 5
_SAY_NOTHING = frozenset({"and", "the", "not", "yes", "none", "available"})


class Mention(NamedTuple):
    message: int
    sentence: str


def mention_of(trace: Trace, wrong: list[str], right: list[str], call: Call) -> Mention | None:
    """The user's sentence before the call that says most about the wrong values, and nothing about the right ones.

    People seldom say an id, so an id stands for the words of its record too. Of two such sentences the later counts.
    """
    of_wrong, of_right = (_phrases(trace.calls[: call.index], values) for values in (wrong, right))
    if not (of_right and (telling := of_wrong - of_right)):
        return None
    said = [(n, one) for n, one in enumerate(trace.messages) if one.role == "user" and one.parent is None]
    best, most = None, 1
    for n, message in [(n, one) for n, one in said if one.tick < call.issued][-_MESSAGES_SEARCHED:]:
        for sentence in split_sentences(message.text[:_TEXT_SEARCHED]):
            if (count := _count(telling, sentence)) >= most and not _count(of_right - of_wrong, sentence):
                best, most = Mention(n, sentence.strip()), count
    return best


def _phrases(calls: list[Call], values: list[str]) -> set[str]:
    found = set()
    for value in values[:_MOST_VALUES]:
        found |= {value.lower(), " ".join(_words(value))}
        if ids_in(value) == [value] and (record := record_of(calls, value)):
            found.update(word for word in _words(" ".join([record.name, *record.facts])) if not word.isdigit())
    return {phrase for phrase in found if len(phrase) > 2} - _SAY_NOTHING


def _count(phrases: Iterable[str], sentence: str) -> int:
    spaced = re.sub(r"\W+", " ", f" {sentence.lower()} ")
    return sum(f" {phrase} " in spaced for phrase in phrases)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())
