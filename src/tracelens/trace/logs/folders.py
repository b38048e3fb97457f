"""Each log in a folder may ask what the others are. Reading the folder only once keeps that linear."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def until_the_folder_changes(survey: Callable[..., T]) -> Callable[..., T]:
    """Keeps the results of a function whose first argument is a folder. A missing folder raises OSError."""

    @lru_cache(maxsize=256)
    def kept(changed_at: int, *arguments: Any) -> T:
        return survey(*arguments)

    def surveyed(folder: Path, *more: Any) -> T:
        return kept(folder.stat().st_mtime_ns, folder, *more)

    return surveyed
