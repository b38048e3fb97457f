"""Fields that producers spell in several ways."""

from typing import Any


def first(record: dict[str, Any], names: tuple[str, ...]) -> Any:
    """The value under the first of these names that has one."""
    for name in names:
        if name in record and (value := record[name]) is not None:
            return value
    return None
