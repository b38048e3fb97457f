"""The finance database that the skills write to."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from tracelens.errors import suggest

Row = dict[str, Any]

_USAGE = {"app": "text not null", "host": "text not null", "cpu_core_hours": "real", "memory_gib_hours": "real"}
_COSTS = {"app": "text not null", "revenue": "real", "direct_cost": "real", "shared_cost": "real"}
_APP_REVENUE = {"app": "text not null", "revenue": "real"}
_PRODUCTIVITY = {"app": "text not null", "revenue": "real", "cost": "real", "productivity": "real"}
# Every table also has a period. None has a key, so that a repeated write shows. The drafts are other teams' tables.
TABLES = {
    "usage_staging": _USAGE,
    "usage_staging_draft": _USAGE,
    "host_revenue": {"host": "text not null", "revenue": "real"},
    "app_revenue": _APP_REVENUE,
    "app_revenue_draft": _APP_REVENUE,
    "cost_staging": _COSTS,
    "cost_staging_draft": _COSTS,
    "shared_cost": {"pool": "text not null", "app": "text not null", "amount": "real"},
    "app_productivity": _PRODUCTIVITY,
    "app_productivity_draft": _PRODUCTIVITY,
    "run_log": {"skill": "text not null", "note": "text"},
}
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_MOST_ROWS = 1_000
_LONGEST_VALUE = 100_000
_MOST_INSTRUCTIONS = 20_000_000


def columns(table: str) -> dict[str, str]:
    if table not in TABLES:
        raise ValueError(f"no such table: {table}{suggest(table, TABLES)}")
    return {"period": "text not null", **TABLES[table]}


class Database:
    """The SQLite database behind the tools. It raises ValueError or sqlite3.Error for a request that it refuses."""

    def __init__(self, path: Path, patience: float = 5) -> None:
        self.path, self.url = path, f"sqlite:///{path}"
        self._lock = Lock()
        self._writer = sqlite3.connect(path, timeout=patience, check_same_thread=False)
        self._writer.executescript("pragma synchronous = off; pragma journal_mode = memory")
        for table in TABLES:
            definition = ", ".join(f"{name} {kind}" for name, kind in columns(table).items())
            self._writer.execute(f"create table if not exists {table} ({definition}) strict")
        # Without a cache of statements, so that each starts with its full allowance of instructions.
        self._reader = sqlite3.connect(path, timeout=patience, check_same_thread=False, cached_statements=0)
        self._reader.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        self._reader.row_factory = sqlite3.Row
        self._reader.set_authorizer(lambda act, *_: sqlite3.SQLITE_OK if act in _READING else sqlite3.SQLITE_DENY)
        self._reader.set_progress_handler(lambda: True, _MOST_INSTRUCTIONS)

    def close(self) -> None:
        self._writer.close()
        self._reader.close()

    def empty(self) -> None:
        with self._lock, self._writer:
            for table in TABLES:
                self._writer.execute(f"delete from {table}")

    def insert(self, table: str, period: str, rows: list[Row]) -> None:
        """All of the rows or none. Every column must be given, so that a NULL is never an accident."""
        names = list(columns(table))[1:]
        for row in rows:
            if row.keys() != set(names):
                raise ValueError(f"a row of {table} has exactly {', '.join(names)}; got {', '.join(row) or 'nothing'}")
        with self._lock, self._writer:
            values = [[period, *(row[name] for name in names)] for row in rows]
            self._writer.executemany(f"insert into {table} values (?{', ?' * len(names)})", values)

    def select(self, sql: str) -> list[Row]:
        with self._lock, closing(self._reader.execute(sql)) as cursor:
            rows = cursor.fetchmany(_MOST_ROWS + 1)
        if len(rows) > _MOST_ROWS:
            raise ValueError(f"the query gives more than {_MOST_ROWS:,} rows")
        return [dict(row) for row in rows]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the database as another client's long transaction would."""
        with closing(sqlite3.connect(self.path)) as other:
            other.execute("begin exclusive")
            yield
