"""One read-only transaction on the database that is checked. The database itself refuses each write."""

import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from tracelens.errors import TracelensError
from tracelens.evidence import limits
from tracelens.evidence.state.databases import database_url, describe_database, open_engine
from tracelens.evidence.state.queries import by_position, with_strict_names, without_prose
from tracelens.suite.expressions import Unavailable

Ask = Callable[[str, dict[str, Any]], AbstractContextManager[sql.CursorResult[Any]]]
"""Runs a query with its parameters. A query that fails leaves the transaction fit for the next."""

_ONLY_READS = "a state query is one SELECT, which may only read"
_SQLITE_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
# What full-text tables and functions such as pragma_table_info() ask for.
_SQLITE_PRAGMAS = re.compile(r"data_version|table_(x?info|list)|index_(x?info|list)|foreign_key_(list|check)")
# PostgreSQL's functions that act outside the transaction, or on its limits.
_POSTGRES_EFFECTS = re.compile(
    r"\b(dblink\w*|lo_export|set_config|query_to_xml\w*|ts_(stat|rewrite)|pg_(terminate|cancel)_backend|pg_reload_conf"
    r"|pg_(file|backup|logical|stat_reset|stat_statements_reset|wal_replay|replication_origin)\w*|pg_promote"
    r"|pg_\w*replication_slot\w*|pg_switch_wal|pg_rotate_logfile|pg_create_restore_point)\s*\(",
    re.IGNORECASE,
)


def read_only_engine(database: str) -> sql.Engine:
    url = database_url(database)
    if url.drivername == "sqlite":
        return open_engine("sqlite://", creator=partial(_connect_sqlite, url), poolclass=sql.NullPool)
    if url.get_backend_name() != "postgresql":
        cause = "state checks read SQLite and PostgreSQL, where a query can be kept from writing"
        raise TracelensError(f"{describe_database(database)}: {cause}")
    return open_engine(database, poolclass=sql.NullPool, use_native_hstore=False)


def check_database(database: str, must_exist: bool) -> None:
    """Raises for what can be seen to be wrong without connecting."""
    read_only_engine(database)
    if must_exist and (url := database_url(database)).drivername == "sqlite" and not _sqlite_file(url).is_file():
        raise TracelensError(f"{describe_database(database)}: no such database file")


def _sqlite_file(url: sql.URL) -> Path:
    return Path((url.database or ":memory:").removeprefix("file:"))


def _connect_sqlite(url: sql.URL) -> sqlite3.Connection:
    if not (path := _sqlite_file(url)).is_file():
        raise sqlite3.OperationalError("no such file")
    # With mode=ro SQLite neither creates the file nor writes to it.
    path = path.resolve()
    address = f"{path.as_uri()}?mode=ro"
    connect = partial(sqlite3.connect, uri=True, isolation_level=None, timeout=limits.CONNECT_SECONDS)
    try:
        with closing(connect(address)) as probe:
            probe.execute("pragma schema_version")
        return connect(address)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise
        if Path(f"{path}-journal").exists():  # a write was cut off, and only a writer can roll it back
            raise
    # Readers of a file in WAL mode share an index file, which cannot be made in a folder that cannot be written.
    # Since there is none, no writer has the database open, and it can be read without locks.
    if not Path(f"{path}-wal").exists():
        return connect(f"{address}&immutable=1")
    connection: sqlite3.Connection = connect(f"{address}&vfs=unix-none")
    connection.execute("pragma locking_mode = exclusive")  # which keeps the index in memory
    return connection


@contextmanager
def reading(engine: sql.Engine) -> Iterator[Ask]:
    """Every query sees the database as of one moment, and the transaction ends in a rollback."""
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            for statement in ("pragma query_only = on", "begin", "select count(*) from sqlite_master"):
                connection.exec_driver_sql(statement).close()
            yield partial(_ask_sqlite, connection)
        else:
            connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            connection.exec_driver_sql(
                f"set local statement_timeout = {round(limits.QUERY_SECONDS * 1000)}; set local timezone = 'UTC';"
                " set local standard_conforming_strings = on; select 1"
            )
            _drop_padding(connection.connection.driver_connection)
            yield partial(_ask_postgres, connection)


def _drop_padding(driver: Any) -> None:
    """PostgreSQL pads a char(n) with spaces that its own comparisons ignore. SQLite does not pad."""
    from psycopg.types.string import TextLoader

    class Unpadded(TextLoader):
        def load(self, data: Any) -> Any:
            return super().load(bytes(data).rstrip(b" "))

    driver.adapters.register_loader("bpchar", Unpadded)


def too_slow() -> Unavailable:
    return Unavailable(f"the query ran past the limit of {limits.QUERY_SECONDS:g} s")


def _require_one_select(query: str) -> None:
    """Gives the plain cases one message on both databases. Safety does not rest on it."""
    code = without_prose(query).strip().rstrip("; \t\n")
    if ";" in code or not re.match(r"[\s(]*(select|with|values|table)\b", code, re.IGNORECASE):
        raise Unavailable(f"the query was refused: {_ONLY_READS}")


def _authorize(action: int, first: str | None, *_: object) -> int:
    allowed = (
        action in _SQLITE_READS
        or (action == sqlite3.SQLITE_PRAGMA and _SQLITE_PRAGMAS.fullmatch(first or ""))
        # SQLite asks this of itself when it first uses a table-valued function such as json_each().
        or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


@contextmanager
def _ask_sqlite(connection: sql.Connection, query: str, values: dict[str, Any]) -> Iterator[sql.CursorResult[Any]]:
    _require_one_select(query)
    driver: Any = connection.connection.driver_connection
    deadline = time.monotonic() + limits.QUERY_SECONDS
    driver.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.QUERY_BYTES)
    driver.set_progress_handler(lambda: time.monotonic() > deadline, 20_000)
    driver.set_authorizer(_authorize)
    try:
        if '"' in query:
            connection.exec_driver_sql(f"explain {with_strict_names(query)}", values).close()
        with connection.exec_driver_sql(query, values) as result:
            yield result
    except sql.exc.DBAPIError as error:
        code = getattr(error.orig, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_INTERRUPT:
            # The progress handler swallows a Ctrl-C that lands in it, and stops the query in its place.
            raise (too_slow() if time.monotonic() > deadline else KeyboardInterrupt) from None
        if code in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY):
            raise Unavailable(f"the query was refused: {_ONLY_READS}") from None
        if f'"{str(error.orig).removeprefix("no such column: ")}"' in query:
            raise Unavailable(f"the query failed: {error.orig}; if it is meant as text, use single quotes") from None
        raise
    finally:
        if not connection.invalidated:
            driver.set_authorizer(None)
            driver.set_progress_handler(None, 0)


@contextmanager
def _ask_postgres(connection: sql.Connection, query: str, values: dict[str, Any]) -> Iterator[sql.CursorResult[Any]]:
    _require_one_select(query)
    if effect := _POSTGRES_EFFECTS.search(without_prose(query)):
        raise Unavailable(f"the query was refused for {effect[1]}(): {_ONLY_READS}")
    statement, names = by_position(query.replace("%", "%%"))
    bound = tuple(values[name] for name in names)
    savepoint = connection.begin_nested()
    try:
        # Streaming declares a cursor, which the server allows only for a single statement that changes no data.
        with connection.exec_driver_sql(statement, bound, {"stream_results": True}) as result:
            yield result
    except sql.exc.DBAPIError as error:
        code = getattr(error.orig, "sqlstate", None)
        if code == "57014":  # query_canceled
            raise too_slow() from None
        if code == "25006" or "DECLARE CURSOR" in str(error.orig).partition("\n")[0]:  # read_only_sql_transaction
            raise Unavailable(f"the query was refused: {_ONLY_READS}") from None
        raise
    finally:
        savepoint.rollback()
