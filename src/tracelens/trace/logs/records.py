"""Which records a line or a value of a log holds."""

from typing import Any

from tracelens.jsondata import parsed

BARE_LIST = "tracelens_bare_list"
"""The one field of the record that stands for a list of messages."""


def records_in(line: bytes) -> list[dict[str, Any]]:
    """Most lines of an indented document do not end as a record does, and failing to parse one is slow."""
    return records_of(parsed(line)) if line.rstrip().endswith((b"}", b"]")) else []


def records_of(value: Any) -> list[dict[str, Any]]:
    """A list of messages among other records is a conversation of its own."""
    if type(value) is not list:
        return [value] if type(value) is dict else []
    records = [record for record in value if type(record) is dict]
    return [{BARE_LIST: value}] if records and _is_message(records[0]) else records


def _is_message(record: dict[str, Any]) -> bool:
    """In tracelens's own format a message has `text`, and a list of records is not a conversation."""
    if "role" in record:
        return "text" not in record
    return (
        not record.keys().isdisjoint(("call_id", "parts", "lc", "author"))
        or record.get("type") in ("human", "ai")
        or (record.get("type") == "system" and not record.keys().isdisjoint(("data", "additional_kwargs")))
    )
