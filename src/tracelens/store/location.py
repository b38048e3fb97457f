"""Where the review store is. Finding out needs no database library."""

from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

if TYPE_CHECKING:
    from tracelens.store.database import Store


def default_path() -> Path:
    return user_data_path("tracelens") / "reviews.db"


def existing_store(url: str | None) -> "Store | None":
    """For commands that only read: None where no store has been made, and none is made."""
    if not url and not default_path().exists():
        return None
    from tracelens.store.database import NoStoreError, Store

    try:
        return Store(url, create=False)
    except NoStoreError:
        return None
