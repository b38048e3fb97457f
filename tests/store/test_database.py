import multiprocessing
import os
import signal
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import sqlalchemy as sql
from msgspec.structs import replace
from review_support import current_tags, flag, lines, run, tag

from tracelens.review.triage import Triage
from tracelens.store import tables
from tracelens.store.database import Store, StoreError
from tracelens.store.location import default_path
from tracelens.store.outcomes import outcomes
from tracelens.store.reading import stored_history

ODD = "nul \0, escape \x1b[31m, \uffff0 \uffff, 🙂, %s, :name, '; drop table tracelens_tags; --\r\n"


@pytest.fixture(scope="module")
def processes():
    """Forked from a server that has the imports done, which is quick, and safe beside other tests' threads."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tracelens.store.database", "sqlalchemy.dialects.postgresql", "psycopg"])
    return context


def start(processes, code, **names):
    process = processes.Process(target=exec, args=(PRELUDE + code, names))
    process.start()
    return process


PRELUDE = """
from tracelens.store.database import Store
from tracelens.results.flags import Flag
from tracelens.review.triage import Triage
def flag(n): return Flag(run_key="k", run="r", suite="s", check=f"c{n}", pattern="c", message="m", evidence="e")
"""


def test_eight_processes_make_a_store_and_tag_at_once(processes, database_url):
    code = "together.wait(60)\ntriage = Triage(Store(url), name)\nfor n in range(10): triage.tag([flag(n)], 'defect')"
    together = processes.Barrier(8)
    workers = [start(processes, code, url=database_url, name=f"r{n}", together=together) for n in range(8)]
    for worker in workers:
        worker.join(120)
    assert [worker.exitcode for worker in workers] == [0] * 8
    saved = sorted((one.reviewer, one.flag.check) for one in Store(database_url).history())
    assert saved == [(f"r{worker}", f"c{n}") for worker in range(8) for n in range(10)]


def test_kill_9_loses_no_tag_that_was_shown(processes, database_url):
    code = "triage = Triage(Store(url), 'ana')\nfor n in range(10**6): triage.tag([flag(n)], 'benign'); shown.send(n)"
    seen, shown = processes.Pipe(duplex=False)
    worker = start(processes, code, url=database_url, shown=shown)
    shown.close()
    last = [seen.recv() for _ in range(5)][-1]
    os.kill(worker.pid, signal.SIGKILL)
    worker.join()
    with pytest.raises(EOFError):
        while True:
            last = seen.recv()
    assert {f"c{n}" for n in range(last + 1)} <= {one.flag.check for one in current_tags(Store(database_url))}


def test_threads_share_a_triage(store):
    triage = Triage(store, "ana")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: triage.tag([flag(f"c{n}")], "defect"), range(12)))
    assert len(current_tags(store)) == 12 and all(triage.label(flag(f"c{n}")) for n in range(12))


def test_any_text_is_kept(store):
    odd = tag("benign", ODD, flag(ODD, ODD, instead=(ODD,)), comment=ODD)
    assert store.add([odd, odd]) == 1
    assert [one for one in current_tags(store, [odd.flag.run_key]) if one.reviewer == ODD] == [odd]
    store.add([tag("defect", comment="half \udc80")])
    assert next(one for one in current_tags(store) if one.reviewer == "ana").comment == "half ?"


def test_changes_are_history_and_undo_is_a_change(store):
    triage = Triage(store, "ana")
    triage.tag([flag()], "defect", "wrong month")
    triage.tag([flag()], "benign")
    assert triage.undo() == [flag()]
    assert [(one.label, one.comment) for one in current_tags(store)] == [("defect", "wrong month")]
    triage.undo()
    assert current_tags(store) == [] and triage.undo() == []
    assert [one.label for one in store.history()] == ["defect", "benign", "defect", None]


def test_taking_off_a_tag_that_is_not_there_is_no_change(store):
    triage = Triage(store, "ana")
    triage.tag([flag("a")], "defect")
    assert [triage.tag([flag("a"), flag("b")], None) for _ in range(2)] == [1, 0]
    assert [(one.flag.check, one.label) for one in store.history()] == [("a", "defect"), ("a", None)]
    assert triage.undo() == [flag("a")] and triage.label(flag("a")) == "defect"


def test_a_store_that_was_never_made_reads_as_empty_and_is_not_made(database_url):
    assert Store(database_url, create=False).history() == []
    assert "there is no queue 'q'" in run("review", "items", "q", "--store", database_url, status=2)
    assert "there is no audit 'a'" in run("audit", "report", "a", "--store", database_url, status=2)
    assert Store(database_url, create=False).version == 0


def test_a_tag_replaces_one_from_a_clock_that_ran_fast(store):
    store.add([replace(tag("defect"), at="2999-01-01T00:00:00.000000+00:00")])
    Triage(store, "ana").tag([flag()], "benign")
    assert [one.label for one in current_tags(store)] == ["benign"]
    Triage(store, "ben", settles=True).tag([flag()], "ambiguous")
    assert outcomes(store.history())[0].label == "ambiguous"


def test_a_tag_is_stale_when_the_evidence_changes(store):
    triage = Triage(store, "ana")
    triage.tag([flag()], "benign")
    assert triage.standing(flag(evidence="e2")).stale and triage.label(flag(evidence="e2")) is None
    assert triage.label(flag()) == "benign"


def test_a_tag_outlasts_the_suites_name_and_another_suites_failure_has_its_own(store):
    store.add([tag("benign", comment="why"), tag("ambiguous", on=flag(suite="other", evidence="e2"))])
    (triage := Triage(store, "ana")).load()
    renamed = flag(suite="new")
    assert triage.label(renamed) == "benign" and triage.standing(flag(suite="new", evidence="e3")) is None
    triage.tag([renamed], "defect")
    assert [(t.flag.suite, t.label, t.comment) for t in current_tags(store)] == [
        ("other", "ambiguous", ""),
        ("new", "defect", "why"),
    ]
    triage.undo()
    assert triage.label(renamed) == outcomes(store.history())[-1].label == "benign"


def test_a_connection_that_was_dropped_is_made_again(postgres_url):
    triage = Triage(store := Store(postgres_url), "ana")
    with store.writing() as connection:
        process = connection.scalar(sql.select(sql.func.pg_backend_pid()))
    with sql.create_engine(postgres_url, poolclass=sql.NullPool).connect() as connection:
        assert connection.scalar(sql.select(sql.func.pg_terminate_backend(process)))
    with suppress(StoreError):  # the server may not have closed it yet
        triage.load()
    triage.tag([flag()], "defect")
    assert len(current_tags(store)) == 1


def test_a_sqlite_uri_names_the_same_store_for_reading(tmp_path):
    Store(str(tmp_path / "s.db")).add([tag("defect")])
    read_only = f"sqlite:///file:{tmp_path}/s.db?mode=ro&uri=true"
    assert len(lines("tags", "--store", read_only)) == 1
    with pytest.raises(StoreError, match="did not save the tag: attempt to write a readonly"):
        Store(read_only).add([tag("benign")])


def test_a_damaged_row_is_one_clear_error(store):
    store.add([tag("defect")])
    with store.writing() as connection:
        connection.execute(tables.tags.update().values(flag="{}"))
    with pytest.raises(StoreError, match="holds a damaged tag: Object missing required field"):
        store.history()


def test_more_run_keys_than_a_query_can_bind(store):
    store.add([tag("defect", on=flag(run="69999"))])
    assert len(current_tags(store, [f"key-{n}" for n in range(70_000)])) == 1


def test_a_failed_write_is_not_shown_as_saved(tmp_path, monkeypatch):
    monkeypatch.setattr("tracelens.store.database.LOCK_SECONDS", 0.01)
    triage = Triage(Store(str(tmp_path / "s.db")), "ana")
    other = sqlite3.connect(tmp_path / "s.db")
    other.execute("begin immediate")
    with pytest.raises(StoreError, match="did not save the tag: database is locked"):
        triage.tag([flag()], "defect")
    assert triage.standing(flag()) is None and triage.undo() == []
    other.close()
    triage.tag([flag()], "defect")
    assert triage.label(flag()) == "defect"


def test_a_newer_store_is_refused_untouched(store, database_url):
    with store.writing() as connection:
        connection.execute(tables.version.update().values(version=3))
        tables.audits.drop(connection)
    for attempt in (lambda: Store(database_url), lambda: store.add([tag("defect")])):
        with pytest.raises(StoreError, match="is version 3"):
            attempt()
    assert store.history() == []
    assert not sql.inspect(sql.create_engine(database_url, poolclass=sql.NullPool)).has_table(tables.audits.name)


def test_a_bad_place_is_one_clear_error(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("not a database, but long enough to be taken for one\n" * 9)
    assert "notes.txt: the review store could not be opened: file is not a database" in run(
        "tags", "--store", notes, status=2
    )
    assert notes.read_text().startswith("not a database")
    assert "cannot be in memory" in run("tags", "--store", "sqlite://", status=2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = run("tags", "--store", f"postgresql://ana:s3cret@127.0.0.1:{deaf.getsockname()[1]}/team", status=2)
    assert "could not be opened" in said and "s3cret" not in said


def test_reading_makes_no_store(tmp_path):
    assert stored_history(None) == stored_history(str(tmp_path / "s.db")) == []
    assert lines("tags") == lines("review") == lines("audit") == []
    assert not default_path().exists() and not (tmp_path / "s.db").exists()


def test_a_settlement_outweighs_earlier_tags_but_not_a_later_objection():
    history = [tag("defect"), tag("benign", "ben", second=1)]
    assert outcomes(history)[0].label is None
    history.append(tag("benign", second=2, settles=True))
    settled = outcomes(history)[0]
    assert settled.label == "benign" and [one.label for one in settled.tags] == ["defect", "benign"]
    assert outcomes([*history, tag("defect", "cy", second=3)])[0].label is None
