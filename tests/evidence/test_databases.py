import os
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

import pytest
from evidence_support import execute
from support import suite_of

from tracelens.errors import TracelensError
from tracelens.evidence import limits
from tracelens.evidence.state import snapshot
from tracelens.evidence.state.databases import database_url as parse_url
from tracelens.evidence.state.databases import describe_database, open_engine
from tracelens.evidence.state.queries import bound_names
from tracelens.suite.expressions import Unknown

COUNT = "select count(*) as n from t"


@pytest.fixture
def database(database_url):
    execute(database_url, "create table t (a integer, day date)", "insert into t values (1, '2026-11-01'), (2, null)")
    return database_url


def ask(database, *queries, **inputs):
    """The rows of each query, or why there are none."""
    suite = suite_of({"state": [{"id": f"q{n}", "query": query, "rows": []} for n, query in enumerate(queries)]})
    results = snapshot.take_snapshot(str(database), suite.state, inputs).results
    return [result.rows.reason if isinstance(result.rows, Unknown) else result.rows for result in results]


@pytest.mark.parametrize("first_guard", [True, False], ids=["guarded", "left to the database"])
def test_no_query_can_write(database, tmp_path, monkeypatch, first_guard):
    if not first_guard:
        monkeypatch.setattr("tracelens.evidence.state.readonly._require_one_select", lambda query: None)
    attempts = [
        "commit",
        "set transaction read write",
        "pragma query_only = off",
        "pragma journal_mode = wal",
        "pragma user_version = 5",
        "delete from t",
        "delete from t returning a",
        "drop table t",
        "create temp table t (a integer)",
        "select 1; delete from t",
        "select 1; commit; begin read write; delete from t; commit",
        "with gone as (delete from t returning a) select * from gone",
        "with one as (select 1) delete from t",
        "with one as (select 1) insert into t (a) select * from one",
        "with one as (select 1) update sqlite_master set sql = ''",
        "select * into copied from t",
        "select * from t for update",
        "select set_config('transaction_read_only', 'off', false)",
        f"select lo_export(lo_from_bytea(0, 'x'), '{tmp_path}/made')",
        f"copy t to '{tmp_path}/made'",
        f"attach database '{tmp_path}/made' as other",
        f"vacuum into '{tmp_path}/made'",
    ]
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    *refusals, count = ask(database, *attempts, COUNT)
    assert [query for query, answer in zip(attempts, refusals, strict=True) if not isinstance(answer, str)] == []
    assert count == [{"n": 2}]
    assert execute(database, COUNT) == [(2,)]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_write_is_refused_in_plain_words(database):
    writable = "with w as (select 1) delete from t"
    if "postgres" in database:
        writable = "with w as (delete from t returning a) select * from w"
    for answer in ask(database, "delete from t", "select 1; select 2", writable):
        assert answer == "the query was refused: a state query is one SELECT, which may only read"


def test_a_function_cannot_write_on_postgres(postgres_url):
    wipe = "create function wipe() returns int language sql as 'delete from t; select 1'"
    execute(postgres_url, "create table t (a serial)", "insert into t default values", wipe)
    assert all("refused" in answer for answer in ask(postgres_url, "select wipe()", "select nextval('t_a_seq')"))
    assert execute(postgres_url, "select count(*), nextval('t_a_seq') from t") == [(1, 2)]


def test_sqlite_reads_through_views_and_table_functions(tmp_path):
    path = tmp_path / "odd name #1?%41.db"
    execute(path, "create virtual table notes using fts5(body)", "create view v as select 1 as a")
    queries = ["select value from json_each('[4]')", "select name from pragma_table_info('v')"]
    assert ask(path, *queries, "select * from notes('x')") == [[{"value": 4}], [{"name": "a"}], []]


def test_every_query_sees_the_same_moment(database, monkeypatch):
    if "sqlite" in database:
        with sqlite3.connect(parse_url(database).database) as connection:
            connection.execute("pragma journal_mode = wal")
    read = snapshot._rows
    monkeypatch.setattr(snapshot, "_rows", lambda result: [read(result), execute(database, "delete from t")][0])
    assert ask(database, "select 1 as a", COUNT)[1] == [{"n": 2}]
    assert execute(database, COUNT) == [(0,)]


def test_one_failing_query_leaves_the_others(database):
    missing, twice, unbound, count = ask(
        database, "select * from gone", "select a, a from t", "select :dya", COUNT, day=1
    )
    assert missing.startswith("the query failed") and "gone" in missing
    assert "two columns named 'a'" in twice
    assert unbound == "the query binds :dya, which is not an input; did you mean 'day'?"
    assert count == [{"n": 2}]


def test_queries_have_limits(database, monkeypatch):
    monkeypatch.setattr(limits, "QUERY_SECONDS", 0.5)
    monkeypatch.setattr(limits, "QUERY_ROWS", 400)
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select {} as i from n"
    slow, large, count = ask(database, endless.format("count(*)"), endless.format("i"), COUNT)
    assert "ran past the limit of 0.5 s" in slow and "more than the limit of 400 rows" in large
    assert count == [{"n": 2}]


def test_inputs_bind_as_values(database):
    query = (
        """select a, ':day 10% ;' as "t:x", a % 2 as odd /* :no */ from t where day = :day and a < :n; -- it's :no"""
    )
    assert ask(database, query, day="2026-11-01", n=2.5) == [[{"a": 1, "t:x": ":day 10% ;", "odd": 1}]]
    assert ask(database, "select a from t where 'x' = :name", name="x' or 1=1; --") == [[]]
    assert ask(database, "select a from t where 'x' like 'y%'") == [[]]


def test_casts_and_quoting_are_not_parameters():
    assert bound_names(r"select :start::date, a::text, b[1:n], $$ :x $$, $t$ ' $t$, E'\' :y', :end") == ["end", "start"]


@pytest.mark.parametrize("spelling", ["{}", "sqlite:///{}", "sqlite:///file:{}?mode=rwc&uri=true"])
def test_a_mistyped_path_creates_no_file(tmp_path, spelling):
    assert "tpyo.db could not be read: no such file" in ask(spelling.format(tmp_path / "tpyo.db"), COUNT)[0]
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_database(log):
    assert ask(log, COUNT) == [f"{log} could not be read: file is not a database"]


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2", "postgresql+asyncpg"])
def test_postgres_urls_use_psycopg_3(scheme):
    assert open_engine(f"{scheme}://me@localhost/books").driver == "psycopg"


def test_a_missing_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(TracelensError, match=r"^postgresql://localhost/books: .*tracelens\[postgres\]"):
        open_engine("postgres://me:hunter2@localhost/books")


def test_a_server_that_is_down_is_named_without_credentials(service):
    service.stop()
    place = f"127.0.0.1:{service.server_port}/books"
    (answer,) = ask(f"postgresql://me:hunter2@{place}?sslpassword=hunter3", COUNT)
    assert answer.startswith(f"postgresql://{place} could not be read") and "hunter" not in answer


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://me:x@hunter2@localhost/books",
        "postgresql://me:hunter2/books",
        "postgres:/me:hunter2@localhost/books",
        "me:hunter2@localhost/books",
        "host=localhost password=hunter2",
        "mysql://me:hunter2@localhost/books",
        "",
    ],
)
def test_a_url_that_cannot_be_used_is_not_echoed(text):
    with pytest.raises(TracelensError) as raised:
        ask(text, COUNT)
    assert "hunter" not in f"{raised.value} {describe_database(text)}"


def test_a_misspelt_quoted_column_is_an_error_and_not_text(database):
    wrong, right = ask(
        database, 'select a from t where "dya" is null', 'select "a" as "x""y" from t where "day" is null'
    )
    assert "dya" in wrong
    assert right == [{'x"y': 2}]


@pytest.mark.parametrize("unmerged", [False, True], ids=["closed", "copied with its write-ahead log"])
def test_a_file_in_wal_mode_is_read_in_a_folder_that_cannot_be_written(tmp_path, unmerged):
    writer = sqlite3.connect(tmp_path / "live.db", isolation_level=None)
    writer.executescript("pragma journal_mode = wal; create table t (a); insert into t values (1), (2)")
    if not unmerged:
        writer.close()
    queries = suite_of({"state": [{"id": "n", "query": COUNT, "rows": []}]}).state
    snapshot.take_snapshot(str(tmp_path / "live.db"), queries, {})  # imports all that it needs, as this user
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        for ending in ("", "-wal")[: 1 + unmerged]:
            shutil.copy(tmp_path / f"live.db{ending}", f"{folder}/shop.db{ending}")
        Path(folder).chmod(0o555)
        os.seteuid(user or 65534)  # nothing is closed to root
        try:
            (result,) = snapshot.take_snapshot(f"{folder}/shop.db", queries, {}).results
        finally:
            os.seteuid(user)
    writer.close()
    assert result.rows == [{"n": 2}]
