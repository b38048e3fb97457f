import json
import re
from copy import deepcopy

import pytest
from authoring_support import pipeline
from command_line import run
from support import call, check, write_log

from tracelens.authoring.mutate import trial
from tracelens.authoring.mutate.changes import FAULTS, HARMLESS
from tracelens.authoring.mutate.display import report_lines
from tracelens.authoring.mutate.trial import mutate

KINDS_WITHOUT_BRANCHES = [kind for kind in (*FAULTS, *HARMLESS) if kind != "branch"]
STRICT = """
steps:
  - {id: apps, call: list_apps}
  - {id: usage, for_each: [web-1, db-2, queue-3], key: "{{ item }}", call: get_usage, where: {app: "{{ item }}"},
     args: {start: 2026-11-01}, needs: apps}
  - {id: stage, call: write_rows, where: {table: staging}, args: {rows: "{{ steps.usage.result }}"}, needs: usage}
  - {id: readback, call: run_query, where: {sql: {$reads: staging}}, args: {sql: {$contains: 2026-11-01}}, needs: stage}
  - {id: publish, call: write_rows, where: {table: report}, args: {total: 757.5}, needs: usage, after: readback}
"""


def outcomes(suite, *turns, outcome):
    report = mutate(check(suite, *(turns or pipeline())))
    return {(one.kind, one.call) for one in report.trials if one.outcome == outcome}


def test_workers_give_the_same_report(monkeypatch):
    monkeypatch.setattr(trial, "_CHECKS_WORTH_WORKERS", 0)
    passing = check(STRICT, *pipeline())
    assert mutate(passing, jobs=2) == mutate(passing)


def test_a_strict_suite_catches_every_kind_of_fault_and_flags_no_harmless_change():
    passing = check(STRICT, *pipeline())
    before = deepcopy(passing.trace)
    report = mutate(passing)
    assert {one.kind for one in report.trials} == set(KINDS_WITHOUT_BRANCHES)
    assert report.tally(HARMLESS).keys() == {"ignored"}
    assert report.tally(FAULTS).keys() == {"caught"}
    assert passing.trace == before


@pytest.mark.parametrize(
    ("old", "new", "missed"),
    [
        ("args: {start: 2026-11-01}, ", "", {("argument", 1), ("argument", 2), ("argument", 3)}),
        (", needs: stage", "", {("move", 5)}),
        ("{total: 757.5}", "{total: 757.5}, count: {max: null}", {("repeat", 6)}),
        ("steps:", 'tools: {allow: "*"}\nsteps:', {"foreign"}),
    ],
)
def test_each_weakness_shows_as_just_its_faults(old, new, missed):
    found = outcomes(STRICT.replace(old, new), outcome="missed")
    assert {kind if kind == "foreign" else (kind, index) for kind, index in found} == missed


def test_a_lax_suite_cannot_excuse_itself():
    missed = outcomes('tools: {allow: "*"}', outcome="missed")
    assert missed >= {(kind, index) for kind in ("drop", "fail") for index in range(7)}
    assert missed >= {("move", 1), ("move", 4), ("move", 5), ("retarget", 2), ("argument", 4)}


def test_what_is_no_fault_is_not_planted():
    suite = """
    tools: {allow: [think]}
    steps:
      - {id: a, call: get_a, count: {max: 2}}
      - {id: b, call: get_b, count: {min: 0}}
    """
    report = mutate(check(suite, call("think", thought="Hm."), call("get_a"), call("get_b", page=2)))
    assert report.is_clean
    assert {(one.kind, one.call) for one in report.trials if one.kind in FAULTS and one.kind != "foreign"} == {
        *[("drop", 1), ("fail", 1), ("repeat", 0), ("repeat", 2)]
    }
    assert report.no_faults["moving a call that depends on no other"] == 3


def test_a_needless_order_is_reported_as_flagging_a_harmless_change():
    suite = "steps: [{id: a, call: get_a}, {id: b, call: get_b, %s: a}]"
    assert outcomes(suite % "after", call("get_a"), call("get_b"), outcome="flagged") == {("reorder", 1)}
    assert outcomes(suite % "needs", call("get_a"), call("get_b"), outcome="flagged") == set()


def test_a_rule_against_any_error_flags_a_recovered_retry():
    suite = "steps: [{id: a, call: get_a}]\nrules: [{id: r, each: get_a, status: error, never: true}]"
    assert outcomes(suite, call("get_a"), outcome="flagged") == {("retry", 0)}


def test_a_fault_blamed_on_another_step_or_on_two_is_a_wrong_root():
    alike = "steps: [{id: first, call: put}, {id: second, call: put}]"
    assert ("drop", 0) in outcomes(alike, call("put", n=1), call("put", n=2), outcome="wrong_root")
    twice = """
    steps: [{id: a, call: get_a}]
    rules: [{id: some, expect: "{{ calls | length > 0 }}"%s}]
    """
    assert outcomes(twice % "", call("get_a"), outcome="wrong_root") == {("drop", 0)}
    assert outcomes(twice % ", needs: a", call("get_a"), outcome="wrong_root") == set()


def test_a_rule_s_order_is_tested_too():
    suite = "rules: [{id: r, each: cancel, preceded_by: {call: get_order}}]"
    assert outcomes(suite, call("get_order"), call("cancel"), outcome="caught") >= {
        ("move", 1),
        ("drop", 0),
        ("fail", 0),
    }


def test_a_fault_that_only_a_judge_could_settle_is_neither_caught_nor_missed():
    suite = "steps: [{id: a, call: put, args: {text: {$regex: ok, $judge: says so}}}]"
    assert outcomes(suite, call("put", text="ok"), outcome="undecided") == {("argument", 0)}


@pytest.mark.parametrize(
    ("sql", "wrong"),
    [
        ("select * from t where day = 'monday'", "select * from t where day = 'monday_other'"),
        ("select * from t where n > 3", "select * from t where 1 = 0 and n > 3"),
        ("select * from t limit 5;", "select * from t limit 0"),
    ],
)
def test_a_changed_query_reads_other_rows_of_the_same_table(sql, wrong):
    report = mutate(check("steps: [{id: a, call: query, args: {sql: {$reads: t}}}]", call("query", sql=sql)))
    (changed,) = (one for one in report.trials if one.kind == "argument")
    assert (changed.outcome, changed.change.endswith(f'changed to "{wrong}"')) == ("missed", True)


def test_the_seed_decides_the_sample_and_a_small_one_covers_every_kind():
    passing = check(STRICT, *pipeline())
    first, again, other = (mutate(passing, seed, limit=10) for seed in (1, 1, 2))
    assert first == again
    assert first.trials != other.trials
    assert [one.kind for one in first.trials] == KINDS_WITHOUT_BRANCHES
    assert f"10 of {first.possible} changes" in next(report_lines(first))


def test_a_long_run_gets_fewer_changes_but_one_of_each_kind_for_every_step(monkeypatch):
    passing = check(STRICT, *pipeline())
    every = mutate(passing).trials
    monkeypatch.setattr(trial, "_CHECKS_IN_ALL", 1)
    fewer = mutate(passing).trials
    places = [[(one.kind, one.step.partition("[")[0], one.argument) for one in trials] for trials in (fewer, every)]
    assert len(fewer) < len(every)
    assert sorted(places[0], key=str) == sorted(set(places[1]), key=str)


def test_the_command_reports_misses_and_its_limits(tmp_path):
    log, suite = write_log(tmp_path / "run.jsonl", *pipeline()), tmp_path / "suite.yaml"
    suite.write_text(STRICT.replace(", needs: stage", ""))
    done = run("mutate", log, "--suite", suite, "--json")
    report = json.loads(done.out)
    assert (done.status, report["structural"]["missed"], report["harmless"]["flagged"]) == (1, 1, 0)
    assert "does not propagate" in report["caveat"]


@pytest.mark.parametrize(
    ("runs", "ending"),
    [(1, ""), (2, "the other run will not do either)"), (3, "the 2 other runs will not do either)")],
)
def test_the_command_refuses_runs_that_do_not_pass(tmp_path, runs, ending):
    logs, suite = [write_log(tmp_path / f"{n}.jsonl", *pipeline()[:-1]) for n in range(runs)], tmp_path / "suite.yaml"
    suite.write_text(STRICT)
    done = run("mutate", *logs, "--suite", suite)
    assert (done.status, done.out) == (2, "")
    assert "it fails publish.presence" in done.err
    assert "".join(re.findall(r"the (?:\d+ )?other.*", done.err)) == ending


def test_a_wrong_branch_is_planted_even_if_its_step_uses_a_name_from_let():
    suite = """
    let: {prefix: inv-}
    tools: {writes: "*_invoice"}
    steps:
      - {id: pay, for_each: [1, 2], when: "{{ item == 1 }}", key: "{{ item }}", call: pay_invoice, where: &it
          {id: "{{ prefix ~ item }}"}}
      - {id: dispute, for_each: [1, 2], when: "{{ item == 2 }}", key: "{{ item }}", call: dispute_invoice, where: *it}
    """
    caught = outcomes(suite, call("pay_invoice", id="inv-1"), call("dispute_invoice", id="inv-2"), outcome="caught")
    assert {index for kind, index in caught if kind == "branch"} == {0, 1}
