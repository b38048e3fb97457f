"""Where a value came from."""

import pytest
from support import call, check

from tracelens.analysis.provenance import first_appearance, first_use, saw_everything
from tracelens.results.check import Place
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
    assert first_appearance(trace, 5, trace.calls[3]).place == Place(call=0)
    assert first_use(trace, 5) is trace.calls[1]
    trace.messages.insert(0, Message(role="user", text="use 5 hosts", tick=-1))
    assert first_appearance(trace, 5, trace.calls[3]).place == Place(message=0)
    assert saw_everything(trace)
    trace.calls[2].result_known = False
    assert (saw_everything(trace, trace.calls[1]), saw_everything(trace, trace.calls[3])) == (True, False)
