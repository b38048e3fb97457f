"""Where the review store is, unless the user names another."""

from pathlib import Path

from platformdirs import user_data_path


def default_path() -> Path:
    return user_data_path("tracelens") / "reviews.db"
