import json
import sys

import pytest
from command_line import run
from evidence_support import execute, write_suite

SUITE = """
    truth: truth.py
    steps: [{id: close, call: close, args: {n: "{{ truth.tickets.open }}"}}]
    rules:
      - {id: some, expect: "{{ truth.tickets.all > calls | length }}"}
    state:
      - {id: others, query: "select * from t where team = 'b'", unchanged: true, key: id}
"""
SCRIPT = """
    def compute(inputs, http, db):
        rows = db.query("select open from t where team = :team", team="a")
        return {"tickets": {"open": sum(row["open"] for row in rows), "all": len(rows)}}
"""
AGENT = """
import json, sqlite3, sys
with sqlite3.connect("shop.db") as db:
    db.execute("update t set open = 0 where " + sys.argv[1])
print(json.dumps({"tool": "close", "args": {"n": 2}, "result": "ok"}))
"""


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    execute("shop.db", "create table t (id, team, open)", "insert into t values (1, 'a', 1), (2, 'a', 1), (3, 'b', 1)")
    return write_suite(tmp_path / "s", SUITE, SCRIPT)


def capture(where):
    assert (
        run("capture", "-s", "s", "--db", "shop.db", "-o", "run", "--", sys.executable, "-c", AGENT, where).status == 0
    )


def checks(shop, line, *args):
    (shop / "suite.yaml").write_text(SUITE + f"    {line}\n")
    return {one["id"]: one for one in json.loads(run("check", *args, "-s", "s", "--json").out)["checks"]}


def test_truth_at_picks_the_truth_and_without_it_what_moved_decides_nothing(shop):
    capture("team = 'a'")
    assert checks(shop, "truth_at: before", "run")["close.arguments"]["status"] == "pass"
    assert checks(shop, "truth_at: after", "run")["close.arguments"]["status"] == "fail"
    found = checks(shop, "", "run")
    assert [found[name]["status"] for name in ("close.arguments", "some", "others")] == ["undecided", "pass", "pass"]
    assert "truth.tickets.open moved during the run; add `truth_at" in found["close.arguments"]["message"]


def test_an_expression_that_reads_an_object_whole_is_undecided_if_any_of_it_moved(shop):
    capture("team = 'a'")
    (shop / "suite.yaml").write_text("""rules: [{id: r, expect: "{{ truth.tickets.get('open') != 5 }}"}]""")
    assert json.loads(run("check", "run", "-s", "s", "--json").out)["checks"][-1]["status"] == "undecided"


def test_a_write_outside_the_scope_fails_an_unchanged_check(shop):
    capture("true")
    others = checks(shop, "truth_at: before", "run")["others"]
    assert (others["status"], others["message"]) == ("fail", "1 differing row: id=3, open: expected 1, got 0")


def test_a_plain_log_has_no_evidence_from_before(shop, tmp_path):
    (tmp_path / "run.jsonl").write_text('{"tool": "close", "args": {"n": 2}, "result": "ok"}')
    found = checks(shop, "truth_at: before", "run.jsonl", "--db", "shop.db")
    assert [found[name]["status"] for name in ("close.arguments", "others")] == ["undecided"] * 2


def test_lint_tries_the_queries_on_a_database(shop):
    assert run("lint", "s", "--db", "shop.db").status == 0
    (shop / "suite.yaml").write_text(SUITE.replace("where team", r"where \"taem\""))
    done = run("lint", "s", "--db", "shop.db")
    assert (done.status, "no such column: taem" in done.out) == (2, True)


@pytest.mark.parametrize(
    ("wrong", "status"),
    [
        ("len(run.truth['open']) != 2", "undecided"),
        ("any(key == '9' for key in run.truth['open'])", "undecided"),
        ("not run.truth['open']", "undecided"),
        ("'9' in str(run.truth)", "undecided"),
        ("not run.truth or run.truth['all'] != 2", "pass"),
    ],
)
def test_a_python_check_decides_nothing_by_keys_that_came_or_went(shop, wrong, status):
    (shop / "truth.py").write_text("""def compute(inputs, http, db):
    return {"all": 2, "open": {str(row["id"]): 1 for row in db.query("select id from t where team = 'a' and open")}}""")
    (shop / "checks.py").write_text(f"import tracelens\ndef r(run):\n    if {wrong}: yield tracelens.Failure('x')")
    (shop / "suite.yaml").write_text('{truth: truth.py, rules: [{id: r, python: "checks.py:r"}]}')
    capture("team = 'a'")
    found = json.loads(run("check", "run", "-s", "s", "--json").out)["checks"]
    assert [check["status"] for check in found if check["id"] == "r"] == [status]
