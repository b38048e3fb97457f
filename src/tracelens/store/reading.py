"""The stored tags, for commands that seldom have any. Where there is no store, no database library is imported."""

from collections.abc import Collection
from contextlib import closing

from tracelens.store.location import default_path
from tracelens.store.tags import Tag


def is_missing(store_url: str | None) -> bool:
    """Whether the default store is meant, and has not been made."""
    return not store_url and not default_path().exists()


def stored_history(store_url: str | None, run_keys: Collection[str] | None = None) -> list[Tag]:
    if is_missing(store_url):
        return []
    from tracelens.store.database import Store

    with closing(Store(store_url, create=False)) as store:
        return store.history(run_keys)
