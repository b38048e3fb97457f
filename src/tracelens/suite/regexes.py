"""Regular expressions with a time limit, so that a slow pattern cannot hang a check."""

import re
from functools import lru_cache
from math import prod
from typing import Any

from tracelens.errors import TracelensError
from tracelens.suite import limits


@lru_cache(maxsize=16384)
def compiled(pattern: str) -> Any:
    import regex

    # The library writes out each counted repeat, and repeated groups multiply those inside them.
    counts = [(bracket, int(least)) for bracket, least in re.findall(r"(\)?)\{(\d{1,20})[,}]", pattern)]
    longest = max((least for bracket, least in counts if not bracket), default=1)
    if prod(least or 1 for bracket, least in counts if bracket) * (longest or 1) > limits.REGEX_REPEATS:
        raise ValueError(f"the regular expression {pattern!r} repeats past the limit of {limits.REGEX_REPEATS:,}")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


def matches(text: object, expression: Any, *, whole: bool = False) -> bool:
    """`expression` is what `compiled` gave."""
    if not isinstance(text, str):
        return False
    try:
        return (expression.fullmatch if whole else expression.search)(text, timeout=limits.REGEX_SECONDS) is not None
    except TimeoutError:
        limit = f"the limit of {limits.REGEX_SECONDS:g} s on one value"
        raise TracelensError(f"the regular expression {expression.pattern!r} ran past {limit}") from None
