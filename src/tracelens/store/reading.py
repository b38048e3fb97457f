"""Opening the store only to read it. Where there is none, none is made and no database library is imported."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from tracelens.store.location import default_path
from tracelens.store.tags import Tag

if TYPE_CHECKING:
    from tracelens.store.database import Store


def existing_store(url: str | None) -> "Store | None":
    """None where no store has been made."""
    if not url and not default_path().exists():
        return None
    from tracelens.store.database import NoStoreError, Store

    try:
        return Store(url, create=False)
    except NoStoreError:
        return None


def stored_history(store_url: str | None, run_keys: Collection[str] | None = None) -> list[Tag]:
    """Empty where there is no store."""
    store = existing_store(store_url)
    if store is None:
        return []
    try:
        return store.history(run_keys)
    finally:
        store.close()
