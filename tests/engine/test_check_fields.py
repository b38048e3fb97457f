"""A check keeps its rarer fields outside its struct, so each way of copying one must carry them too."""

import copy
import pickle
from pathlib import Path

import pytest

from tracelens.evidence.model import Evidence
from tracelens.results.check import REMARKS, Check, Place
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
    "group": "load",
    "evidence": "e1",
    "details": "d1",
}


def through_the_store(check):
    trace = Trace(run="run", key="key", format="", usage=Usage())
    return thaw(freeze(RunResult(trace, Suite(name="suite", path=Path()), Evidence(), [check]))).checks[0]


def pickled(check):
    return pickle.loads(pickle.dumps(check))


def new_check():
    return Check("load[a.b]", "arguments", Origin("load"), "pass", "as expected", [0], {"n": 1}, ".arguments")


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, pickled, through_the_store])
def test_a_copy_has_every_field(copied):
    assert SET.keys() == REMARKS.keys()
    check = new_check()
    vars(check).update(SET)
    after = copied(check)
    assert {name: getattr(after, name) for name in SET} == SET
    assert (after.id, after.copy_id, after.calls, after.expected) == ("load[a.b].arguments", "load[a.b]", [0], {"n": 1})
    after.fold = "same_call"
    assert (check.fold, new_check().fold) == ("builds_on", "")


@pytest.mark.parametrize("copied", [copy.copy, pickled, through_the_store])
def test_a_plain_pass_stays_small(copied):
    after = copied(new_check())
    assert vars(after) == {} and after.roots == []
    assert repr(after).startswith("Check(id='load[a.b].arguments', kind='arguments'")
