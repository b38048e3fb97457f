"""What an action looks like in any log, whatever its format."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tracelens.trace.logs.documents import is_list

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ACTING = frozenset(
    """tool call calls function functions command cmd action exec execute execution invoke invocation shell bash
    patch mcp args arguments observation""".split()  # noqa: SIM905
)
_KIND_FIELDS = frozenset({"type", "kind", "subtype", "event", "role", "part_kind", "recipient"})
_TALLY = re.compile(
    r"""(?ix) (n|num|total|all|server)?_?(tool|function)_?(calls|results)_?(count|made)?
    | tools?_?(used|called|uses) | (used|called|executed)_?tools | intermediate_?steps"""
)


@lru_cache(maxsize=4096)
def speaks_of_action(name: str) -> bool:
    return not _ACTING.isdisjoint(word.lower() for word in _WORD.findall(name))


def names_an_expectation(field: str) -> bool:
    """A test case may keep, beside a run, the calls that the agent should have made."""
    return field.lower().startswith(("expected", "reference", "gold", "ground_truth", "groundtruth"))


def names_a_tally(field: str) -> bool:
    """Whether a field lists or counts the calls that were made, as `tools_used` does."""
    return bool(_TALLY.fullmatch(field))


def could_hold_action(value: object) -> bool:
    """Whether a value that no reader knows suggests an action, by its kind or by the name of a field that is set."""
    return any(
        speaks_of_action(name[:100]) or (name in _KIND_FIELDS and type(field) is str and speaks_of_action(field[:100]))
        for name, field in _filled_fields(value)
    )


def could_hold_words(value: object) -> bool:
    """Whether a value that no reader knows may hold something that the user or the agent said."""
    return any(name in ("role", "content", "parts", "delta") for name, _ in _filled_fields(value))


def _filled_fields(value: object) -> Iterator[tuple[str, object]]:
    """At any depth. A number or a flag, such as a count of calls, holds nothing."""
    pending = [value]
    while pending:
        if type(node := pending.pop()) is dict:
            yield from ((name, one) for name, one in node.items() if one and not isinstance(one, int | float))
            pending += node.values()
        elif is_list(node):
            pending += node
