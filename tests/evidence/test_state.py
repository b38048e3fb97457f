from collections import Counter

import pytest
from evidence_support import execute, write_run_folder
from hypothesis import given
from hypothesis import strategies as st
from support import call, check, roots, suite_of

from tracelens.engine.checks import rows as row_checks
from tracelens.engine.checks.rows import RowFaults
from tracelens.engine.engine import evaluate
from tracelens.errors import SuiteError
from tracelens.runs.gather import EvidenceOptions, Gatherer
from tracelens.runs.sources import Source, load_runs
from tracelens.suite import unordered
from tracelens.suite.compare import ABSENT, same

# A column's type, what it holds, what must pass, and what must fail.
CELLS = [
    ("numeric(12,2)", "12.50", [12.5], [12.51, "12.50", "12.5", None, True]),
    ("numeric(12,2)", "12.00", [12, 12.0], ["12", "12.00", 13]),
    ("numeric(16,2)", "12345678901.23", [12345678901.23], [12345678901.24, 12345678901]),
    ("double precision", "0.30000000000000004", [0.3], [0.3001, "0.30"]),
    ("numeric", "0", [0, 0.0, False], [None, "", "0"]),
    ("numeric", "null", [None, {"$any": True}], [0, "", False, "null"]),
    ("bigint", "9007199254740993", [9007199254740993], [9007199254740992, "9007199254740993"]),
    ("boolean", "true", [True, {"$one_of": [True, None]}], [False, 0, "true", None]),
    ("boolean", "false", [False], [True, None]),
    ("integer", "2", [2, {"$approx": 2.1, "$tolerance": 0.2}], [True, "2"]),
    ("text", "'1.50'", ["1.50", {"$regex": r"1\.\d+"}], [1.5, "1.5"]),
    ("char(5)", "'ab'", ["ab"], ["ab   "]),
    ("date", "'2026-11-01'", ["2026-11-01", "2026-11-01T00:00:00Z"], ["2026-11-02", "2026-11-01T00:00:01", None]),
    ("timestamp", "'2026-11-01 10:00:00.000000'", ["2026-11-01T10:00:00", "2026-11-01 10:00"], ["2026-11-01"]),
    ("timestamptz", "'2026-11-01 12:00:00+02:00'", ["2026-11-01T10:00:00Z"], ["2026-11-01T12:00:00Z"]),
    ("time", "'10:00:00.000000'", ["10:00:00"], ["10:00:01"]),
    ("jsonb", """'{"b": [1], "a": true}'""", [{"a": True, "b": [1]}, {"$partial": {"b": [1]}}], [{"a": 1, "b": [1]}]),
    ("uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"], ["a0"]),
]
POSTGRES_CELLS = [
    ("numeric", "12345678901234567.89", ["12345678901234567.89"], ["12345678901234567.88", 12345678901234568]),
    ("numeric", "10 ^ 15::numeric / 3", [{"$approx": 333333333333333, "$tolerance": 1}], [333333333333333]),
    ("boolean", "true", [True], [1, 1.0]),
    ("numeric", "10 / 3.0", [10 / 3], [3.33]),
    ("numeric", str(10**30 + 1), [10**30 + 1], [10**30]),
    ("numeric", "'NaN'", ["NaN"], [None, 0]),
    ("numeric", "1e400", [{"$any": True}], [None, 1e308]),
    ("double precision", "'-Infinity'", ["-Infinity"], [None]),
    ("numeric[]", "array[1.5, 10 / 3.0]", [[1.5, 10 / 3]], [[1.5]]),
    ("interval", "'90 minutes'", [5400], [90]),
    ("bytea", r"'\x00ff'", ["00ff"], [""]),
]


def test_the_same_verdict_live_and_frozen_on_both_databases(database_url, log, tmp_path):
    cells = CELLS + (POSTGRES_CELLS if "postgres" in database_url else [])
    columns = ", ".join(f"c{n} {cell[0]}" for n, cell in enumerate(cells))
    execute(database_url, f"create table t ({columns})", f"insert into t values ({', '.join(c[1] for c in cells)})")
    cases = [
        (n, value, status)
        for n, (_, _, passing, failing) in enumerate(cells)
        for status, values in (("pass", passing), ("fail", failing))
        for value in values
    ]
    state = [
        {"id": f"q{k}", "query": f"select c{n} as Cell from t", "rows": [{"Cell": value}]}
        for k, (n, value, _) in enumerate(cases)
    ]
    suite, live = suite_of({"state": state}), Gatherer(options := EvidenceOptions(database=database_url))
    write_run_folder(tmp_path / "run", log, suite, state=live.take(suite, {}, options).state)
    messages = []
    for path, gatherer in ((log, live), (tmp_path / "run", Gatherer(EvidenceOptions()))):
        (run,) = load_runs(Source(path))
        checks = evaluate(run.trace, suite, gatherer.gather(run, suite)).by_id
        wrong = [
            (cells[n][:2], value) for k, (n, value, status) in enumerate(cases) if checks[f"q{k}"].status != status
        ]
        assert wrong == []
        messages.append([one.message for one in checks.values()])
    assert messages[0] == messages[1]


def state_check(expected, actual, **options):
    suite = {"tools": {"allow": "*"}, "state": [{"id": "q", "query": "select 1", "rows": expected, **options}]}
    return check(suite, state={"q": actual}).by_id["q"]


def table(*rows):
    return [{"app": app, "cost": cost} for app, cost in rows]


@pytest.mark.parametrize("key", [["app"], []], ids=["by key", "with no key"])
def test_a_failure_lists_missing_extra_duplicate_and_differing_rows(key):
    expected, actual = table(("a", 1), ("b", None), ("c", 3)), table(("b", 0), ("a", 1), ("z", 9), ("a", 1))
    failed = state_check(expected, actual, key=key)
    assert failed.message == (
        "1 missing row, 1 extra row, 1 duplicate row, 1 differing row: "
        'app="c" is missing; app="z" is extra; app="a" is a duplicate; app="b", cost: expected null, got 0'
    )
    assert failed.expected == expected
    assert [(found.path, found.expected, found.actual) for found in failed.differences] == [
        ((), expected[2], ABSENT),
        ((2,), ABSENT, actual[2]),
        ((3,), ABSENT, actual[3]),
        ((0, "cost"), None, 0),
    ]


@pytest.mark.parametrize(
    ("expected", "actual", "options", "said"),
    [
        ([], [], {}, "0 rows, as expected"),
        ([], [{"n": 1}], {}, '1 extra row: {"n":1} is extra'),
        ([{"n": 1}], [], {}, "1 missing row: n=1 is missing"),
        ([{"n": 1}], [{"n": 2}], {}, "1 differing row: n: expected 1, got 2"),
        ([{"n": 1}], [{"n": 1, "m": 2}], {}, "m: expected nothing, got 2"),
        (table(("a", 1)), [{"cost": 1}], {"key": "app"}, "the query gives no column 'app', which is a key"),
        ([{"n": 1}, {"n": 1}], [{"n": 1}], {}, "1 missing row"),
        (table(("a", 1.0)), table(("a", 1.01)), {"tolerance": 0.01}, "as expected"),
        (table(("a", "1.10")), table(("a", 1.1)), {"tolerance": 0.01}, 'expected "1.10", got 1.1'),
        (table(("a", True), ("b", 7)), table(("a", 0), ("b", 7)), {"tolerance": 1}, "expected true, got false"),
        (table(("a", True), ("b", 1)), table(("a", 1), ("b", 1)), {}, "as expected"),
        (table(("a", 1)), table(("a", False)), {"tolerance": 1}, "expected 1, got false"),
        (table(("a", None), ("b", [])), table(("a", "null"), ("b", "[]")), {}, 'expected null, got "null"'),
        (table(("a", 1.0)), table(("a", 1.011)), {"tolerance": 0.01}, "1 differing row"),
        (table(("a", None)), table(("a", 0)), {"tolerance": 5}, "1 differing row"),
        (table((1, 5)), table((2, 5)), {"key": "app", "tolerance": 1}, "1 missing row, 1 extra row"),
        (table((None, 5), ("2026-11-01", 1)), table(("2026-11-01 00:00:00", 1), (None, 5)), {"key": "app"}, "2 rows"),
        (
            table(("1.5000000000000000", 5), (5e6 + 0.5, 1)),
            table((5e6 + 0.5, 1), (1.5, 5)),
            {"key": "app"},
            "2 rows, as",
        ),
        (table(("a", 1), ("a", 2)), table(("a", 2), ("a", 1)), {"key": "app"}, "as expected"),
        (table(("a", 1)), table(("a", 9), ("a", 1)), {"key": "app"}, '1 duplicate row: app="a"'),
        (table(({"$regex": "a.*"}, 1)), table(("ab", 1)), {"key": "app"}, "as expected"),
        ([{"n": 1.0}, {"n": 1.1}], [{"n": 1.05}, {"n": 0.95}], {"tolerance": 0.06}, "as expected"),
    ],
)
def test_rows(expected, actual, options, said):
    decided = state_check(expected, actual, **options)
    assert said in decided.message
    assert decided.status == ("pass" if "as expected" in decided.message else "fail")


ROWS = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([None, 0, 1, 2.5, 7e9, 7e9 + 0.01])), max_size=8)


@given(ROWS, ROWS, st.sampled_from([[], ["app"], ["app", "cost"]]))
def test_every_row_is_accounted_for(expected, actual, key):
    faults = RowFaults(table(*expected), table(*actual), key, 0).by_kind
    differing = len({found.path[0] for found in faults["differing"]})
    assert len(faults["missing"]) + differing == (Counter(expected) - Counter(actual)).total()
    assert len(faults["extra"] + faults["duplicate"]) + differing == (Counter(actual) - Counter(expected)).total()


@pytest.mark.parametrize("key", [["app"], []])
def test_comparison_is_near_linear(monkeypatch, key):
    compared = []
    for module in (unordered, row_checks):
        monkeypatch.setattr(module, "same", lambda *values: compared.append(1) or same(*values))
    expected = table(*((f"app-{n}", n * 1e5 + 0.5) for n in range(2000)))
    actual = [{**row, "cost": row["cost"] + n % 2} for n, row in enumerate(reversed(expected))]
    assert len(RowFaults(expected, actual, key, 0).by_kind["differing"]) == 1000
    assert len(compared) <= 3 * len(expected)


def test_a_wrong_state_folds_under_the_wrong_write():
    suite = """
        steps: [{id: write, call: write, args: {n: 1}}]
        state: [{id: q, query: select n from t, rows: [{n: 1}], needs: [write]}]
    """
    evaluation = check(suite, call("write", n=2), state={"q": [{"n": 2}]})
    assert roots(evaluation) == evaluation.by_id["q"].roots == ["write.arguments"]


def test_rows_from_truth_are_data_and_never_matchers():
    suite = {"state": [{"id": "q", "query": "select 1", "rows": "{{ truth }}"}]}
    assert check(suite, truth=[{"n": {"$any": True}}], state={"q": [{"n": 1}]}).verdict == "fail"
    assert check(suite, state={"q": []}).verdict == check(suite, truth=[]).verdict == "undecided"
    with pytest.raises(SuiteError, match="rows must be a list with an object for each row"):
        check(suite, truth=[[1]], state={"q": []})


def test_a_key_that_is_no_column_is_the_suites_mistake():
    with pytest.raises(SuiteError, match=r"the key 'ap' is not a column.*did you mean 'app'"):
        state_check(table(("a", 1)), [], key="ap")


def test_one_input_can_meet_a_date_and_a_text(database_url):
    execute(database_url, "create table t (day date, label text)", "insert into t values ('2026-11-01', '2026-11-01')")
    query = "select count(*) as n from t where day = :start and label = :start and label like '2%'"
    suite = suite_of({"inputs": {"start": "date"}, "state": [{"id": "q", "query": query, "rows": []}]})
    options = EvidenceOptions(database=database_url)
    snapshot = Gatherer(options).take(suite, {"start": "2026-11-01"}, options).state
    assert snapshot.results[0].rows == [{"n": 1}]
