"""Matchers that have three answers: yes, no, and cannot tell."""

import pytest
from support import call, check, suite_of

from tracelens.errors import SuiteError


def as_argument(matcher, **given):
    return check({"steps": [{"id": "s", "call": "w", "args": {"x": matcher}}]}, call("w", **given)).verdict


def as_forbidden(matcher, **given):
    return check(
        {"rules": [{"id": "r", "each": "w", "where": {"x": matcher}, "never": True}]}, call("w", **given)
    ).verdict


YES, NO, UNSURE = ("pass", "fail"), ("fail", "pass"), ("undecided", "undecided")
WRITES_PROD = {"$writes": "prod"}


@pytest.mark.parametrize(
    ("matcher", "value", "verdicts"),
    [
        ({"$gt": 0, "$lte": 20}, 20, YES),
        ({"$gt": 0, "$lte": 20}, 0, NO),
        ({"$lt": 20}, 20.0, NO),
        ({"$lte": 0.3}, 0.1 + 0.2, YES),
        ({"$gte": 10**30}, 10**30 - 1, NO),
        *(({"$lt": 20}, value, UNSURE) for value in ("5", None, True, [1])),
        ({"$gte": "2026-11-01", "$lt": "2026-12-01"}, "2026-11-30T23:00:00Z", YES),
        ({"$lt": "2026-12-01"}, "2026-11-30T23:00:00-05:00", NO),
        *(({"$lt": "2026-12-01"}, value, UNSURE) for value in ("soon", "5", 5)),
        ({"$not": "cash"}, "card", YES),
        ({"$not": {"$regex": "c.*"}}, "cash", NO),
        ({"$not": ["cash", "card"]}, "cash", UNSURE),
        ({"$not": ["cash", "card"]}, ["cash"], YES),
        ({"$not": 1}, True, YES),
        ({"$not": {"$gt": 5}}, "9", UNSURE),
        ({"$not": WRITES_PROD}, "call tidy()", UNSURE),
        ({"$one_of": [{"$writes": "other"}, WRITES_PROD]}, "call tidy()", UNSURE),
        ({"$contains": WRITES_PROD}, ["select 1", "call tidy()"], UNSURE),
        ({"$unordered": [{"$gt": 5}, {"$lt": 0}]}, ["9", "-1"], UNSURE),
        ({"$unordered": [{"$gt": 5}, "a"]}, ["9", "b"], NO),
        ({"$partial": {"n": {"$gt": 5}, "m": 1}}, {"n": "9", "m": 2}, NO),
        ({"$writes": "audit_*"}, "insert into public.audit_2026 values (1)", YES),
        ({"$writes": "*"}, "select * from prod", NO),
        *(({"$writes": "*"}, look, NO) for look in ("pragma table_info(prod)", "describe prod")),
        (WRITES_PROD, "update stock, prod set prod.n = 1", YES),
        (WRITES_PROD, "update stock set n = 1 from other, prod", NO),
        (WRITES_PROD, "delete frm prod", UNSURE),
        ({"$reads": "public.*"}, "select * from public.prod", YES),
        ({"$writes": "public.prod"}, "delete from prod", UNSURE),
        ({"$writes": "public.prod"}, "delete from scratch.prod", NO),
        *(
            (WRITES_PROD, sql, YES)
            for sql in (
                "EXPLAIN (ANALYZE, BUFFERS) UPDATE prod SET a = 1",
                "call tidy(); delete from prod",
                "alter table old rename to prod",
                "create index on prod (a)",
                "update p set a = 1 from prod p",
            )
        ),
        *(
            (WRITES_PROD, sql, NO)
            for sql in ("explain delete from prod", "show tables", "select julianday(a), count(*) from prod")
        ),
        *(
            (WRITES_PROD, sql, UNSURE)
            for sql in (
                "do $$ begin delete from prod; end $$",
                "copy prod from '/tmp/rows.csv'",
                "select purge_everything()",
                "truncate parents cascade",
                "drop schema public",
                "explain select 1; vacuum full",
                "wipe the table prod",
                ["delete from prod"],
            )
        ),
    ],
)
def test_the_answer_in_args_and_in_a_never_rule(matcher, value, verdicts):
    assert (as_argument(matcher, x=value), as_forbidden(matcher, x=value)) == verdicts


@pytest.mark.parametrize(
    ("sql", "verdict"), [("delete from prod", "fail"), ("call tidy()", "undecided"), ("select 1", "pass")]
)
def test_a_step_that_forbids_a_write_is_not_cleared_by_one_that_takes_any_call(sql, verdict):
    forbidding = {"id": "none", "call": "w", "where": {"x": WRITES_PROD}, "count": 0}
    taking = {"id": "any", "call": "w", "count": {"min": 0, "max": None}}
    assert check({"steps": [forbidding, taking]}, call("w", x=sql)).verdict == verdict


def test_an_argument_that_is_not_there():
    assert as_argument({"$gt": 0}) == "fail"
    assert as_argument({"$not": "cash"}) == "undecided"
    assert as_argument({"$one_of": [{"$absent": True}, {"$not": "cash"}]}) == "pass"


@pytest.mark.parametrize(
    ("matcher", "cause"),
    [
        ({"$gt": 5, "$lt": 5}, "no value is above 5 and below 5"),
        ({"$gt": "5"}, "takes a number, or a date or time"),
        ({"$gt": 1, "$lt": None}, "takes a number"),
        ({"$gt": 1, "$not": 2}, "cannot stand beside"),
    ],
)
def test_bounds_that_nothing_could_meet_are_refused(matcher, cause):
    with pytest.raises(SuiteError, match=cause):
        suite_of({"steps": [{"id": "s", "call": "w", "args": {"x": matcher}}]})


@pytest.mark.parametrize(
    ("expected", "actual", "verdict"),
    [
        (98765432109.87, 98765432109.88, "fail"),
        (5_000_000_000, 5_000_000_001.0, "fail"),
        (2**60 + 1, float(2**60), "fail"),
        (98765432109.87, 98765432109.87001, "pass"),
    ],
)
def test_a_large_amount_gets_no_large_slack(expected, actual, verdict):
    assert as_argument(expected, x=actual) == verdict


@pytest.mark.parametrize("key", ["where", "args"])
@pytest.mark.parametrize(
    ("matcher", "literal"),
    [({"$any": True}, "{'$any': True}"), ({"$one_of": [{"$any": True}]}, {"$one_of": [{"$$any": True}]})],
)
def test_a_literal_is_not_pooled_with_the_matcher_that_it_looks_like(key, matcher, literal):
    steps = [{"id": "a", "call": "w", key: {"x": matcher}}, {"id": "b", "call": "w", key: {"x": literal}}]
    assert check({"steps": steps}, call("w", x=1), call("w", x=2)).verdict == "fail"
