"""Sorting items into groups."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> defaultdict[Key, list[Item]]:
    """The items under their keys, both in the order given. A key that no item has gives an empty list."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
