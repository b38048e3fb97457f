"""Aligning the calls of two runs."""

import random

from app_support import SUITE, turns
from support import call, check, failed

from tracelens.analysis.alignment import align

ANY = "tools: {allow: ['*']}"


def changes(left, right, suite=SUITE):
    rows = align(check(suite, *left), check(suite, *right))
    return [(row.step or (row.left or row.right).tool, row.change) for row in rows if row.change]


def test_runs_are_aligned_by_step():
    good = turns()
    one_by_one = [good[0], call("TodoWrite"), *reversed(good[1]), *good[2:]]
    assert changes(good, one_by_one) == []
    assert changes(good, turns(hours=1, readback=False)) == [("stage", "arguments"), ("readback", "only left")]
    assert changes(turns(apps=("billing", "serch")), good) == [("usage[search]", "arguments")]
    assert changes(good, [good[-1], *good[:-1]]) == [("publish", "order")]
    assert changes(good, [failed("list_apps"), *good]) == [("apps", "only right")]
    assert changes(good, [failed("list_apps"), *good[1:]]) == [("apps", "status")]


def test_without_steps_every_call_still_stands_in_exactly_one_row():
    assert changes([call("a"), call("b", n=1)], [call("a"), call("x"), call("b", n=True)], ANY) == [
        ("x", "only right"),
        ("b", "arguments"),
    ]
    rng = random.Random(0)
    for _ in range(30):
        left, right = (
            check(ANY, *(call(rng.choice("abc"), n=rng.randrange(3)) for _ in range(rng.randrange(9)))) for _ in "lr"
        )
        rows = align(left, right)
        assert [row.left for row in rows if row.left] == left.trace.calls
        assert sorted(row.right.index for row in rows if row.right) == list(range(len(right.trace.calls)))
        assert not any(row.change for row in align(left, left))
