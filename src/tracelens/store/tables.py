"""The store's tables. Rows are only ever added, so history is kept and writers cannot overwrite one another.

Only what is looked up has a column; the rest is JSON, so a Struct can gain a field with a default and need no change
here. Any other change to a table or a stored Struct needs a new VERSION and a step in `upgrade`, or
tests/store/version_1 will fail to open.
"""

import re
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sql

VERSION = 2

_UNSTORABLE = re.compile("[\x00\uffff]")
_ESCAPED = re.compile("\uffff([01])")


class _Text(sql.TypeDecorator[str]):
    """A column for any text. PostgreSQL cannot store NUL, so that is escaped with a Unicode noncharacter."""

    impl = sql.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        if value is None or (value.isascii() and "\0" not in value):
            return value
        escaped = _UNSTORABLE.sub(lambda found: "\uffff0" if found[0] == "\0" else "\uffff1", value)
        return escaped.encode(errors="replace").decode()

    def process_result_value(self, value: str | None, dialect: Any) -> str | None:
        if value is None or "\uffff" not in value:
            return value
        return _ESCAPED.sub(lambda found: "\0" if found[1] == "0" else "\uffff", value)


metadata = sql.MetaData()


def _table(name: str, *, key: list[str], text: list[str], more: Sequence[Any] = (), since: int = 1) -> sql.Table:
    """`key` is what no two rows share, and `id` is the order of arrival. The prefix lets it share a database.

    `since` is the first version of the store to have the table.
    """
    return sql.Table(
        f"tracelens_{name}",
        metadata,
        sql.Column("id", sql.BigInteger().with_variant(sql.Integer, "sqlite"), primary_key=True),
        *(sql.Column(column, _Text, nullable=False) for column in [*key, *text]),
        *more,
        sql.UniqueConstraint(*key),
        info={"since": since},
    )


version = sql.Table("tracelens_version", metadata, sql.Column("version", sql.Integer, nullable=False))

tags = _table(
    "tags",
    key=["run_key", "act"],
    text=["flag", "reviewer", "comment", "at"],
    more=[sql.Column("label", sql.Text), sql.Column("settles", sql.Boolean, nullable=False)],
)

queues = _table("queues", key=["name"], text=["plan"])
queue_items = _table("queue_items", key=["queue", "key"], text=["item"])
queue_changes = _table("queue_changes", key=["queue", "at", "author"], text=["change"], since=2)
snapshots = _table("snapshots", key=["key"], text=[], more=[sql.Column("data", sql.LargeBinary, nullable=False)])

verdicts = _table("verdicts", key=["model", "prompt", "case"], text=["question", "verdict", "reason", "at"])
sightings = _table("sightings", key=["model", "prompt", "case", "place"], text=["run_key", "run", "suite", "pattern"])
decisions = _table("decisions", key=["case", "reviewer", "at"], text=["verdict", "comment"])
audits = _table("audits", key=["name"], text=["audit"])


def upgrade(connection: sql.Connection) -> None:
    """Makes a new store, or brings an older one up to date. No version has had to rewrite a row."""
    metadata.create_all(connection)
    connection.execute(version.insert(), {"version": VERSION})
