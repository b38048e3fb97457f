"""Keeps `message.calls | selectattr('tool', 'eq', 'pay')` from testing every call again for every message."""

from collections.abc import Callable, Mapping
from typing import Any

SELECTIONS = "(selections)"
"""The key under which a run's scope holds what has been selected so far. No expression can name it."""
SELECTING_FILTERS = ("select", "reject", "selectattr", "rejectattr")

_WORTH_KEEPING = 20


def resuming(subject: Callable[[Any], Any], select: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A filter with fixed arguments. Of calls or messages that begin as they did last time, it tests only the rest."""

    def selected(scope: Mapping[str, Any]) -> Any:
        given = subject(scope)
        # Plain data is left out, because Python takes 1 and true for equal.
        if type(given) is not list or len(given) < _WORTH_KEEPING or is_data(given) or SELECTIONS not in scope:
            return select(given)
        seen, kept = scope[SELECTIONS].get(selected, ([], []))
        if given[: len(seen)] != seen:
            seen, kept = [], []
        scope[SELECTIONS][selected] = given, (kept := kept + select(given[len(seen) :]))
        return kept

    return selected


def is_data(value: Any) -> bool:
    """False of the views of calls and messages, and of lists of them."""
    first = value[0] if type(value) is list and value else value
    return first is None or isinstance(first, str | int | float | list | dict)
