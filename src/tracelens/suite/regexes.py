"""Regular expressions that give up in time."""

from functools import lru_cache
from typing import Any

from tracelens.errors import TracelensError
from tracelens.suite import limits


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    import regex

    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


def matches(text: object, pattern: str, *, whole: bool = False) -> bool:
    if not isinstance(text, str):
        return False
    expression = compiled(pattern)
    try:
        return (expression.fullmatch if whole else expression.search)(text, timeout=limits.REGEX_SECONDS) is not None
    except TimeoutError:
        raise TracelensError(
            f"the regular expression {pattern!r} ran past the limit of {limits.REGEX_SECONDS:g} s on one value"
        ) from None
