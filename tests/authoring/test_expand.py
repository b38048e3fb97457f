import json

import pytest
from authoring_support import draft, good, pipeline
from command_line import run
from support import check, suite_of

from tracelens.authoring.expand import expand, expansion_json
from tracelens.authoring.premises import Premises
from tracelens.errors import TracelensError
from tracelens.runs.gather import EvidenceOptions

SUITE = """
inputs: {start: date}
steps:
  - {id: usage, for_each: "{{ truth.apps }}", key: "{{ item }}", call: get, where: {app: "{{ item }}"},
     args: {start: "{{ inputs.start }}"}}
  - {id: save, for_each: "{{ truth.apps }}", key: "{{ item }}", call: put, where: {app: "{{ item }}"}, needs: usage}
  - {id: tell, call: notify, after: save}
  - {id: unused, call: other, when: "{{ inputs.start < '2000' }}"}
rules:
  - {id: says, expect: "{{ 'done' in answer }}", needs: tell, layer: outcome}
state:
  - {id: saved, query: select app from t, rows: [{app: "{{ truth.apps[0] }}"}], needs: save}
"""


def by_id(suite, evidence, trace=None):
    return {one["id"]: one for one in expansion_json(suite, expand(suite, evidence, trace))["checks"]}


def test_it_lists_the_checks_that_an_evaluation_makes_with_their_links():
    evaluation = check(SUITE, inputs={"start": "2026-11-01"}, truth={"apps": ["a", "b"]})
    checks = by_id(evaluation.suite, evaluation.evidence)
    assert list(checks) == [one.id for one in evaluation.checks]
    assert checks["usage[b].arguments"]["expected"] == {"args": {"start": "2026-11-01"}}
    assert checks["save[b].order"]["needs"] == ["usage[b]"]
    assert checks["tell.order"]["after"] == ["save[*]"]
    assert (checks["saved"]["expected"]["rows"], checks["saved"]["needs"]) == ([{"app": "a"}], ["save[*]"])


def test_what_is_not_known_stays_as_written_and_says_why():
    suite = suite_of(SUITE)
    unknown = by_id(suite, Premises().evidence(suite))["usage[*].arguments"]
    assert unknown["expected"] == {"args": {"start": "{{ inputs.start }}"}}
    assert "no ground truth" in unknown["not_expanded"]


def test_a_mistyped_input_is_an_error():
    with pytest.raises(TracelensError, match="no input 'strat'; did you mean 'start'"):
        Premises(EvidenceOptions({"strat": "2026-11-01"})).evidence(suite_of(SUITE))


def test_a_run_supplies_the_items_that_come_from_results():
    evaluation = check(draft(good(*pipeline())), *pipeline())
    assert list(by_id(evaluation.suite, evaluation.evidence, evaluation.trace)) == [one.id for one in evaluation.checks]


def test_the_command_runs_the_truth_script_for_the_given_inputs(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE + "truth: truth.py")
    (tmp_path / "truth.py").write_text("def compute(inputs, http):\n    return {'apps': [inputs['start']]}\n")
    done = run("expand", tmp_path, "--input", "start=1 Nov 2026", "--json")
    assert json.loads(done.out)["checks"][0]["id"] == "usage[2026-11-01].presence"
