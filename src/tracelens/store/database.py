"""The review store, on SQLite or PostgreSQL: opening it, its transactions, and the tags in it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sql
from msgspec.structs import asdict

from tracelens.errors import TracelensError
from tracelens.evidence.state.databases import database_failure, describe_database, open_engine
from tracelens.jsondata import encode
from tracelens.store import tables
from tracelens.store.location import default_path
from tracelens.store.tags import Tag

T = TypeVar("T")

LOCK_SECONDS = 15
_KEYS_IN_A_QUERY = 500
_ADVISORY_LOCK = int.from_bytes(b"tracelen")


class StoreError(TracelensError):
    pass


class Store:
    """A thread-safe connection to the store, which many processes may share. Each method commits before it returns."""

    def __init__(self, url: str | None = None, *, create: bool = True) -> None:
        """With no URL, the SQLite file in the user's data folder, which only they can read: it quotes their logs.

        Without `create`, a store that has not been made reads as an empty one.
        """
        self._url = url or str(default_path())
        self._engine = _engine(self._url)
        self._writer = Lock()  # SQLite makes a second writer poll, which is slower than queueing
        self._sqlite = self._engine.dialect.name == "sqlite"
        self.location = str(self._engine.url.database) if self._sqlite else describe_database(self._url)
        self.version = 0
        with self._explaining("could not be opened"):
            if not self._sqlite or "uri" in self._engine.url.query or Path(self.location).exists():
                with self._engine.connect() as connection:
                    self.version = self._stored_version(connection)
            elif create:
                Path(self.location).parent.mkdir(0o777 if url else 0o700, parents=True, exist_ok=True)
        if create and not self.version:
            with self.writing("could not be made"):
                pass

    def _stored_version(self, connection: sql.Connection) -> int:
        """0 where there are no tables yet."""
        if not sql.inspect(connection).has_table(tables.version.name):
            return 0
        found: int = connection.scalar(sql.select(sql.func.max(tables.version.c.version))) or 0
        if found > tables.VERSION:
            raise StoreError(
                f"{self.location}: this review store is version {found}, and this tracelens knows version "
                f"{tables.VERSION}; upgrade tracelens. The store was not changed"
            )
        return found

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _explaining(self, failure: str) -> Iterator[None]:
        try:
            yield
        except (sql.exc.SQLAlchemyError, OSError, msgspec.DecodeError) as error:
            cause = database_failure(error, self._url)
            raise StoreError(f"{self.location}: the review store {failure}: {cause}") from None

    @contextmanager
    def writing(self, failure: str = "could not be written") -> Iterator[sql.Connection]:
        """A transaction. The first one brings the tables up to date, so that reading never changes a store."""
        with self._writer, self._explaining(failure):
            with self._engine.begin() as connection:
                if self._sqlite:
                    connection.exec_driver_sql("begin immediate")
                else:
                    connection.exec_driver_sql(f"set local lock_timeout = '{round(LOCK_SECONDS * 1000)}ms'")
                    if self.version < tables.VERSION:
                        connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
                if self._stored_version(connection) < tables.VERSION:  # another process may have got there first
                    tables.upgrade(connection)
                yield connection
            self.version = tables.VERSION

    def insert(self, connection: sql.Connection, table: sql.Table, rows: Sequence[dict[str, Any]]) -> int:
        """Passes over rows whose key is there already, and counts the others."""
        if not rows:
            return 0
        insert = import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert
        return len(connection.execute(insert(table).on_conflict_do_nothing().returning(table.c.id), rows).all())

    def append(self, table: sql.Table, rows: Sequence[dict[str, Any]], failure: str = "could not be written") -> int:
        """`insert`, in a transaction of its own."""
        if not rows:
            return 0
        with self.writing(failure) as connection:
            return self.insert(connection, table, rows)

    def rows(self, table: sql.Table, **wanted: str | Collection[str] | None) -> list[Any]:
        """In order of arrival. For each column that is named, give its value, any number of values, or None for all."""
        if self.version < table.info["since"]:
            return []
        queries = [sql.select(table)]
        for column, given in wanted.items():
            if given is not None:
                values = [given] if isinstance(given, str) else list(set(given))
                parts = [values[n : n + _KEYS_IN_A_QUERY] for n in range(0, len(values), _KEYS_IN_A_QUERY)]
                queries = [query.where(table.c[column].in_(part)) for query in queries for part in parts]
        with self._explaining("could not be read"), self._engine.connect() as connection:
            return sorted((row for one in queries for row in connection.execute(one).all()), key=attrgetter("id"))

    def decode(self, data: str | bytes, kind: type[T]) -> T:
        """A column that holds JSON."""
        with self._explaining(f"holds a damaged {kind.__name__.lower()}"):
            return msgspec.json.decode(data, type=kind)

    def add(self, tags: Sequence[Tag]) -> int:
        """Commits all of them or none, and gives the number that the store did not have."""
        return self.append(tables.tags, [_row(tag) for tag in tags], "did not save the tag")

    def history(self, run_keys: Collection[str] | None = None) -> list[Tag]:
        """Every act of tagging and settling, oldest first."""
        rows = self.rows(tables.tags, run_key=run_keys)
        with self._explaining("holds a damaged tag"):
            return sorted(map(_tag, rows), key=attrgetter("order"))


def _engine(url: str) -> sql.Engine:
    try:
        engine = open_engine(url, pool_pre_ping=True)
    except TracelensError as error:
        raise StoreError(f"the review store could not be opened: {error}") from None
    if engine.dialect.name not in ("sqlite", "postgresql"):
        raise StoreError(f"{describe_database(url)}: a review store is on SQLite or PostgreSQL")
    if engine.dialect.name == "sqlite" and engine.url.database in (None, "", ":memory:"):
        raise StoreError("the review store cannot be in memory, where its tags would be lost; name a file")

    @sql.event.listens_for(engine, "do_connect")
    def set_defaults(dialect: sql.Dialect, record: object, args: object, settings: dict[str, Any]) -> None:
        if dialect.name == "sqlite":
            settings.setdefault("timeout", LOCK_SECONDS)
        else:
            settings["client_encoding"] = "utf8"
            # Or a network that has gone silent would hold a tag, and the screen, for a quarter of an hour.
            settings.setdefault("tcp_user_timeout", round(LOCK_SECONDS * 1000))
            settings.setdefault("keepalives_idle", 5)

    return engine


def _row(tag: Tag) -> dict[str, Any]:
    """The fields of a tag that have no column are kept in its flag's JSON."""
    flag = encode(asdict(tag.flag) | {"moved_to": tag.moved_to, "revision": tag.revision})
    return asdict(tag) | {"flag": flag, "run_key": tag.flag.run_key, "act": tag.act}


def _tag(row: sql.Row[Any]) -> Tag:
    flag = msgspec.json.decode(row.flag, type=dict[str, Any])
    columns = {name: getattr(row, name) for name in ("label", "reviewer", "comment", "at", "settles")}
    return msgspec.convert(flag | columns | {"flag": flag}, Tag)
