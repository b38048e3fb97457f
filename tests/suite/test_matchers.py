import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import call, check

from tracelens.suite.compare import differences, same
from tracelens.suite.index import PatternIndex

MISSING = object()


def compared(expected, actual):
    made = call("w") if actual is MISSING else call("w", x=actual)
    return check(f"steps:\n  - id: w\n    call: w\n    args:\n      x: {expected}\n", made).by_id["w.arguments"]


@pytest.mark.parametrize(
    ("expected", "good", "bad"),
    [
        ("1", [1, 1.0, 1.0000000001], [True, "1", 2, None, MISSING, 1.00001]),
        ("true", [True], [1, "true"]),
        ("TRUE", [True], ["TRUE"]),
        ("null", [None], [0, "", False, MISSING]),
        ("0", [0, 0.0], [None, False, 1e-12]),
        ("2026-11-01", ["2026-11-01"], ["2026-11-1"]),
        ("NO", ["NO"], [False]),
        ("007", ["007"], [7]),
        ("1e3", [1000], ["1e3"]),
        (
            "12345678901234567890123456789012345678901",
            [12345678901234567890123456789012345678901],
            [12345678901234567890123456789012345678902],
        ),
        ("{a: 1}", [{"a": 1}], [{"a": 1, "b": 2}, {}, [1]]),
        ("[1, 2]", [[1, 2]], [[2, 1], [1], [True, 2]]),
        ("{$$ref: a}", [{"$ref": "a"}], ["a"]),
        ("{$approx: 1.0, $tolerance: 0.01}", [1.01, 0.99, 1], [1.0101, "1", True]),
        ("{$approx: 1000000000000.0, $tolerance: 0.01}", [1e12 + 0.005], [1e12 + 5]),
        ("{$unordered: [1, 2, 2]}", [[2, 1, 2]], [[1, 1, 2], [1, 2], [1, 2, 2, 2], "122"]),
        ("{$unordered: [1.0, 1.1], $tolerance: 0.1}", [[1.1, 0.95]], [[0.95, 0.9]]),
        ("{$unordered: [{$any: true}, 1]}", [[1, 5], [5, 1]], [[5, 5]]),
        ("{$any: true}", [None, 0, ""], [MISSING]),
        ("{$absent: true}", [MISSING], [None]),
        ("{a: 1, b: {$absent: true}}", [{"a": 1}], [{"a": 1, "b": None}]),
        ("{$one_of: [a, 1]}", ["a", 1.0], [True, "b"]),
        ("{$regex: 'app-\\d'}", ["app-1"], ["app-12", "my app-1", "app-1\n", 1]),
        ("{$contains: lo w}", ["hello world", ["lo w"]], ["low", ["hello world"], 5]),
        ("{$contains: [1, 2]}", [[2, 3, 1], [[1, 2]]], [[1, 1], "12"]),
        ("{$partial: {a: 1}}", [{"a": 1, "b": 2}], [{"a": True}, {"b": 2}]),
        ("{$partial: [{a: 1}, 2]}", [[{"a": 1, "b": 2}, 2]], [[2, {"a": 1}], [{"a": 1}], {"a": 1}]),
        (
            "{$instant: 2026-11-01}",
            [
                "2026-11-01T00:00:00Z",
                "2026-11-01T01:00+01:00",
                1793491200,
                "1793491200000",
                "Sun, 01 Nov 2026 00:00:00 GMT",
            ],
            ["2026-11-01T00:00:01Z", "2026-11-01T00:00:00+01:00", "soon", None],
        ),
        (
            "{$sql: 'select a from t where x = 1 and y in (1, 2)'}",
            ['SELECT t.a FROM "t" WHERE y IN (2, 1) AND 1 = x; -- done'],
            [
                "select a from t",
                "select b from t where x = 1 and y in (1, 2)",
                "select a from u where x = 1 and y in (1, 2)",
                "hello there",
                "",
                1,
            ],
        ),
        (
            "{$sql: \"delete from t where n = 'A'\"}",
            ["DELETE FROM T WHERE N = 'A'"],
            ["delete from t", "delete from t where n = 'a'"],
        ),
        (
            "{$reads: staging}",
            ["select * from public.STAGING s", "insert into t select * from staging", "select * from `staging`"],
            ["with staging as (select 1) select * from staging", "select 'staging'", "delete from staging"],
        ),
        (
            "{$writes: t}",
            [
                "insert into t (a) values (1)",
                "select * into t from u",
                "with d as (delete from t returning *) select 1",
                "update t set a = 1",
                "drop table t",
                "truncate t",
                "replace into t values (1)",
            ],
            [
                "select * from t",
                "update u set a = 1 from t",
                "delete from u using t",
                "create table u as select * from t",
            ],
        ),
    ],
)
def test_what_each_matcher_passes_and_fails(expected, good, bad):
    assert [actual for actual in good if compared(expected, actual).status != "pass"] == []
    assert [actual for actual in bad if compared(expected, actual).status != "fail"] == []


@pytest.mark.parametrize("actual", ["select b, a from t", "select * from t", "select a, b from public.t"])
def test_sql_that_only_the_schema_could_settle_is_undecided(actual):
    assert compared("{$sql: 'select a, b from t'}", actual).status == "undecided"


@pytest.mark.parametrize(
    ("expected", "actual", "message"),
    [
        ("{a: {b: [1, 2]}}", {"a": {"b": [1, "2"]}}, 'x.a.b[1]: expected 2, got "2"'),
        ("1", MISSING, "x: expected 1, got nothing"),
        ("{$unordered: [{app: a, n: 1}, {app: b, n: 2}]}", [{"app": "a", "n": 1}], "x: b is missing"),
        ("{$unordered: [{app: a, n: 1}]}", [{"app": "a", "n": 1}] * 2, "x: a is repeated"),
        (
            "{$unordered: [{app: a, n: 1}, {app: b, n: null}]}",
            [{"app": "b", "n": 0}, {"app": "a", "n": 1}],
            "x[0].n: expected null, got 0 (for b)",
        ),
    ],
)
def test_a_failure_names_the_differing_field(expected, actual, message):
    assert compared(expected, actual).message == message


numbers = st.integers(-3, 3) | st.sampled_from([0.1, 0.1 + 1e-12, 2.0, 1e12, 1e12 + 1e-3, 10**12, 10**12 + 1, 10**400])
values = st.recursive(
    numbers | st.sampled_from(["a", "b", None, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xy"), inner, max_size=2),
    max_leaves=4,
)


@given(st.lists(values, min_size=6, max_size=30), st.sampled_from([0, 1]))
def test_the_index_never_misses_a_match_and_differences_agree_with_same(patterns, tolerance):
    index = PatternIndex(patterns, tolerance)
    for actual in patterns:
        matching = {n for n, pattern in enumerate(patterns) if same(pattern, actual, tolerance)}
        assert matching <= set(index.candidates(actual))
        assert matching == {n for n, pattern in enumerate(patterns) if not differences(pattern, actual, (), tolerance)}


def test_the_index_narrows_on_texts_and_on_floats():
    index = PatternIndex([{"row": {"zone": f"z{n % 40}", "share": n // 40 / 7}} for n in range(1600)])
    assert index.candidates({"row": {"zone": "z3", "share": 5 / 7 + 1e-12}}) == [203]
