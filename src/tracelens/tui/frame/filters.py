"""What the user types to filter a list."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


def filtered(items: Iterable[T], query: str, fields_of: Callable[[T], Mapping[str, str]]) -> list[T]:
    """Every word must be in some field, or with `name:word` in that field. `!word` must not."""
    terms = []
    for word in query.lower().split():
        if bare := word.removeprefix("!"):
            name, colon, value = bare.partition(":")
            terms.append((word != bare, bare, colon and name, _whole_numbers(value)))

    def matches(item: T) -> bool:
        lowered = {name.lower(): text.lower() for name, text in fields_of(item).items()}
        everything = " ".join(lowered.values())
        return all(
            bool(value.search(lowered[name]) if name in lowered else word in everything) != inverted
            for inverted, word, name, value in terms
        )

    return list(filter(matches, items) if terms else items)


def _whole_numbers(value: str) -> re.Pattern[str]:
    """In a field, a number is matched whole: task:1 finds neither 10 nor 21, and reward:0 does not find 0.5."""
    before = r"(?<!\d)(?<!\d\.)" if value[:1].isdigit() else ""
    after = r"(?!\.\d)" * value.isdigit() + r"(?!\d)" if value[-1:].isdigit() else ""
    return re.compile(before + re.escape(value) + after)
