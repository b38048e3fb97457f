"""What an earlier tracelens wrote must open whole. If this fails, write a migration; leave the files as they are."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest
import sqlalchemy as sql
from msgspec.structs import replace
from review_support import checked, lines, run, tag

from tracelens.results.check import Kind
from tracelens.results.flags import flag_of
from tracelens.review.exports.exchange import read_tags
from tracelens.review.triage import Triage
from tracelens.runs.gather import EvidenceOptions
from tracelens.store import tables
from tracelens.store.database import Store
from tracelens.store.location import default_path
from tracelens.store.queues import load_queue
from tracelens.store.snapshots import load_result

FILES = Path(__file__).with_name("version_1")


@pytest.fixture(autouse=True)
def old_store():
    default_path().parent.mkdir(parents=True)
    with closing(sqlite3.connect(default_path())) as database:
        database.executescript((FILES / "store.sql").read_text(encoding="utf-8"))
        yield database


def checked_today(**options):
    evidence = EvidenceOptions(database=str(default_path()))  # the suite's query reads no table
    return checked(FILES / "run.json", FILES, evidence=evidence, judge="stand-in", **options)


def test_reading_changes_nothing_and_the_first_write_brings_todays_tables(old_store):
    before = list(old_store.iterdump())
    assert lines("tags") and lines("review") and lines("audit") and list(old_store.iterdump()) == before
    Store().add([tag("defect")])
    assert {line for line in before if line.startswith("INSERT")} < set(old_store.iterdump())
    for name, table in tables.metadata.tables.items():
        assert {column[1] for column in old_store.execute(f"pragma table_info({name})")} == set(table.c.keys())


@pytest.mark.parametrize("name", ["tags.jsonl", "tags.csv"])
def test_an_export_holds_the_stores_tags_and_adds_none(name):
    assert {replace(one, revision=0) for one in read_tags(FILES / name)} == set(Store().history())
    assert "Imported 0 tags" in run("tags", "import", FILES / name)
    assert [tag["comment"] for tag in lines("tags", "--reviewer", "ben")] == ["'tis =6, à peu près"]


def test_no_tag_has_gone_stale_and_every_waiver_holds():
    today = checked_today(waivers=False)
    failed = [check for check in today.checks if check.status == "fail"]
    (triage := Triage(Store(), "ana")).load()
    assert {check.kind for check in failed} == set(get_args(Kind)) - {"completion"}  # which version 1 lacked
    assert [check.id for check in failed if triage.label(flag_of(today, check)) != "benign"] == []
    assert checked_today().verdict == "pass"


def test_the_queue_opens_with_its_run():
    items = load_queue(store := Store(), "november").items
    frozen = load_result(store, items[0].snapshot)
    assert {flag_of(frozen, root).key for root in frozen.roots} == {item.flag.key for item in items}
    assert frozen.course == checked_today().course and frozen.evidence.state == {"totals": [{"total": 6}]}
    (found,) = lines("review", "agreement", "november")
    assert (found["items"], found["disputed"], found["settled"]) == (1, 1, 1)


def test_the_audit_opens_and_its_decision_still_overrides():
    (report,) = lines("audit", "report", "first")
    assert [(case["judge"], case["reviewer"]) for case in report["cases"]] == [("unsure", "equivalent")]
    assert "judged equivalent by reviewer ana" in checked_today().by_id["note.arguments"].message


def test_the_same_store_on_postgresql_is_read_as_it_is_and_upgraded_by_a_write(old_store, postgres_url):
    engine = sql.create_engine(postgres_url, poolclass=sql.NullPool)
    with engine.begin() as connection:
        for table in set(tables.metadata.tables.values()) - {tables.queue_changes}:
            table.create(connection)
            columns = [name for name in table.c.keys() if name != "id"]  # noqa: SIM118
            for row in old_store.execute(f"select {', '.join(map(json.dumps, columns))} from {table.name}"):
                connection.execute(table.insert(), dict(zip(columns, row, strict=True)))
    for version in (1, 2):
        for command in (["tags", "--history"], ["review", "overview", "november"], ["audit", "report", "first"]):
            assert lines(*command, "--store", postgres_url) == lines(*command) != []
        assert Store(postgres_url).version == version
        run("review", "archive", "november", "--store", postgres_url)
    assert lines("review", "--store", postgres_url) == []
