"""The logic behind the screens: where a value came from, aligning two runs, and patterns."""

import random

import pytest
from app_support import SUITE, turns
from support import call, check, failed

from tracelens.analysis.alignment import align
from tracelens.analysis.patterns import find_patterns
from tracelens.analysis.provenance import first_appearance, first_use, saw_everything
from tracelens.results.flags import Flag
from tracelens.trace.model import Message

ANY = "tools: {allow: ['*']}"


@pytest.mark.parametrize(
    ("value", "result", "path"),
    [
        (40, {"a": [1, {"hours": 40.0}]}, ("a", 1, "hours")),
        (1200.5, "total: $1,200.50.", ()),
        (-3, "delta -3", ()),
        (1e-7, '{"x": 0.0000001}', ("x",)),
        (12345678901234567890123, {"id": 12345678901234567890123}, ("id",)),
        (7, {"n": "7"}, ("n",)),
        ("7", {"n": 7}, ("n",)),
        ("café/é", {"x": "café/é"}, ("x",)),
        ("app-3", {"app-3": {}}, ("app-3",)),
        ({"app": "a", "n": 2}, [{"name": "a", "count": 2}], ()),
        (40, {"hours": 140, "peak": 40.5}, None),
        (3, "app-3 v1.3.0 at 10:3", None),
        (11, "2026-11-01", None),
        (1, {"ok": True}, None),
        ("app-3", ["app-33"], None),
        (True, {"ok": True}, None),
        (12345678901234567890123, {"id": 12345678901234567890124}, None),
    ],
)
def test_a_value_is_found_as_itself_and_not_as_part_of_another(value, result, path):
    seen = first_appearance(check(ANY, call("get", _result=result)).trace, value)
    assert (seen and seen.path) == path


def test_only_what_had_come_back_is_a_source():
    trace = check(ANY, [call("get", _result=5), call("put", n=5)], call("get", _result=5), call("put", n=5)).trace
    assert first_appearance(trace, 5, trace.calls[1]) is None
    assert first_appearance(trace, 5, trace.calls[3]).source is trace.calls[0]
    assert first_use(trace, 5).source is trace.calls[1]
    trace.messages.insert(0, Message(role="user", text="use 5 hosts", tick=-1))
    assert first_appearance(trace, 5, trace.calls[3]).source is trace.messages[0]
    assert saw_everything(trace)
    trace.calls[2].result_known = False
    assert (saw_everything(trace, trace.calls[1]), saw_everything(trace, trace.calls[3])) == (True, False)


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


def test_a_pattern_names_the_label_that_it_leans_to():
    def run(harness, *patterns):
        flags = [Flag(run_key="", run="", suite="s", check=p, pattern=p, message="", evidence="") for p in patterns]
        return "s", {"harness": harness, "trial": harness}, flags

    runs = (
        [run("codex", "readback", "even", "even")] * 41 + [run("claude", "readback")] * 5 + [run("claude", "even")] * 40
    )
    assert [(one.name, str(one)) for one in find_patterns(runs)] == [
        ("even", "81 runs"),
        ("readback", "46 runs, 41 of them on codex"),
    ]
