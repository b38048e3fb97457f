"""What an action looks like in any log, whatever its format."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ACTING = frozenset(
    """tool call calls function command cmd action exec execute execution invoke invocation shell bash patch mcp
    args arguments observation""".split()  # noqa: SIM905
)
_KIND_FIELDS = frozenset({"type", "kind", "subtype", "event", "role", "part_kind"})


@lru_cache(maxsize=4096)
def _speaks_of_action(name: str) -> bool:
    return not _ACTING.isdisjoint(word.lower() for word in _WORD.findall(name))


def could_hold_action(value: object) -> bool:
    """Of something that no reader knows: whether its kind, or any field in it that has a value, speaks of one."""
    pending = [value]
    while pending:
        if type(node := pending.pop()) is list:
            pending += node
        elif type(node) is dict:
            for name, field in node.items():
                if name in _KIND_FIELDS and type(field) is str and _speaks_of_action(field[:100]):
                    return True
                if field and isinstance(field, str | dict | list) and _speaks_of_action(name[:100]):
                    return True
            pending += node.values()
    return False
