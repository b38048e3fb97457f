"""A check's id, and the ways in which a check is copied."""

import copy
import json
import pickle
from pathlib import Path

import pytest
from msgspec import ValidationError
from support import check

from tracelens.evidence.model import Evidence
from tracelens.results.check import Check, CheckId, Place
from tracelens.results.jsonform import from_json, to_json
from tracelens.results.judging import Answer, Question, Ruling
from tracelens.results.result import RunResult
from tracelens.store.snapshots import freeze, thaw
from tracelens.suite.compare import Difference
from tracelens.suite.model import Origin, Suite
from tracelens.trace.model import Trace, Usage

SET = {
    "roots": ["load[a.b].arguments"],
    "differences": [Difference(("n",), 1, 2)],
    "missing_at": 0,
    "recovered": True,
    "rulings": [Ruling(Question("the same", 1, 2), Answer("different", "1 is not 2", "a stand-in"))],
    "place": Place(call=0),
    "fold": "builds_on",
    "because": "it builds on that step",
    "counted_as": "order",
    "evidence": "e1",
    "details": "d1",
}


def through_the_store(check):
    trace = Trace(run="run", key="key", format="", usage=Usage())
    return thaw(freeze(RunResult(trace, Suite(name="suite", path=Path()), Evidence(), [check]))).checks[0]


def pickled(check):
    return pickle.loads(pickle.dumps(check))


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, pickled, through_the_store])
def test_a_copy_has_every_field(copied):
    check = Check(Origin("load"), "arguments", "fail", "n differs", "a.b", [0], {"n": 1}, **SET)
    after = copied(check)
    assert {name: getattr(after, name) for name in SET} == SET
    assert (after.id, after.calls, after.expected) == ("load[a.b].arguments", [0], {"n": 1})


@pytest.mark.parametrize("key", [None, "", "7", "a.b", "a].order", "[x]"])
@pytest.mark.parametrize("kind", ["rule", "order"])
def test_an_id_reads_back_as_its_parts(kind, key):
    check = Check(Origin("load"), kind, "pass", "", key)
    assert CheckId.parse(check.id) == check.parts and str(check.parts) == check.id


def test_a_saved_check_whose_id_does_not_fit_its_kind_is_refused():
    saved = json.loads(to_json(check("steps: [{id: load, call: load}]")))
    assert [root.id for root in from_json(saved).roots] == ["load.presence"]
    saved["checks"][0]["kind"] = "order"
    with pytest.raises(ValidationError, match="is not the id of a check of the kind 'order'"):
        from_json(saved)


def test_a_check_that_passes_has_an_empty_list_of_roots():
    assert check("steps: [{id: load, call: load, count: {min: 0}}]").by_id["load.presence"].roots == []
