"""Running a suite's state queries."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from typing import Any

import sqlalchemy as sql

from tracelens.evidence import limits
from tracelens.evidence.model import QueryResult, Rows, Snapshot
from tracelens.evidence.state.cells import AS_IS, plain
from tracelens.evidence.state.databases import database_failure, describe_database
from tracelens.evidence.state.queries import parameters, query_digest
from tracelens.evidence.state.readonly import Ask, read_only_engine, reading, too_slow
from tracelens.jsondata import gc_paused
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.suite.model import StateQuery


def take_snapshot(database: str, queries: Sequence[StateQuery], inputs: Mapping[str, Any]) -> Snapshot:
    """A query that fails, or a database that cannot be reached, gives an Unknown in place of rows."""
    results, taken_at = [], time.time()
    with gc_paused(), closing(DatabaseReader(database)) as reader:
        for query in queries:
            results.append(result := QueryResult(query.id, query.spec.query, "", []))
            try:
                result.digest = query_digest(result.query, inputs)
                result.rows = reader.rows(result.query, inputs)
            except Unavailable as missing:
                result.rows = Unknown(str(missing))
    return Snapshot(results, taken_at, describe_database(database))


class DatabaseReader:
    """Answers queries in one read-only transaction, which begins with the first of them."""

    def __init__(self, database: str) -> None:
        self._database, self._engine = database, read_only_engine(database)
        self._transaction = ExitStack()
        self._ask: Ask | None = None
        self._unreachable = ""

    def rows(self, query: str, values: Mapping[str, Any]) -> Rows:
        """Raises Unavailable, with the cause."""
        try:
            if not self._unreachable:
                self._ask = self._ask or self._transaction.enter_context(reading(self._engine))
                return self._answer(self._ask, query, values)
        except sql.exc.SQLAlchemyError as error:
            cause = database_failure(error, self._database)
            self._unreachable = f"{describe_database(self._database)} could not be read: {cause}"
        raise Unavailable(self._unreachable)

    def _answer(self, ask: Ask, query: str, values: Mapping[str, Any]) -> Rows:
        try:
            with ask(query, parameters(query, values)) as result:
                return _rows(result)
        except (sql.exc.StatementError, OverflowError, UnicodeError) as error:
            if getattr(error, "connection_invalidated", False):
                raise
            raise Unavailable(f"the query failed: {database_failure(error, self._database)}") from None

    def close(self) -> None:
        with suppress(sql.exc.SQLAlchemyError):  # the rows have been read, and there is nothing to roll back
            self._transaction.close()


def _rows(result: sql.CursorResult[Any]) -> Rows:
    columns = list(result.keys())
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise Unavailable(f"the query gives two columns named '{twice[0]}'; rename one with AS")
    rows: Rows = []
    size, deadline = 0, time.monotonic() + limits.QUERY_SECONDS
    for batch in result.partitions(500):
        cells = [[cell if type(cell) in AS_IS else plain(cell) for cell in row] for row in batch]
        size += sum(len(cell) if type(cell) is str else 8 for row in cells for cell in row)
        rows += [dict(zip(columns, row, strict=True)) for row in cells]
        if len(rows) > limits.QUERY_ROWS or size > limits.QUERY_BYTES:
            most = f"{limits.QUERY_ROWS:,} rows or {limits.QUERY_BYTES // 2**20} MB"
            raise Unavailable(f"the query gives more than the limit of {most}; narrow it, or aggregate in SQL")
        if time.monotonic() > deadline:  # PostgreSQL's own limit starts again with each batch
            raise too_slow()
    return rows
