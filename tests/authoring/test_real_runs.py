"""Drafts and mutations on runs that were not written for these tests: the demo's simulated ones, and real logs."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pytest

from tracelens.authoring.draft.drafter import GoodRun, draft_suite
from tracelens.authoring.draft.folder import init_suite
from tracelens.authoring.lint.linter import lint
from tracelens.authoring.mutate.changes import FAULTS, HARMLESS
from tracelens.authoring.mutate.trial import mutate, passing_runs
from tracelens.authoring.runs import runs_in
from tracelens.demo.simulator import RunSpec, Simulator
from tracelens.errors import TracelensError
from tracelens.runs.checker import Checker, CheckOptions

SKILLS = ("revenue", "productivity")
INPUTS = [
    {"start": "2026-10-01", "end": "2026-10-31", "total": 980000},
    {"start": "2026-09-01", "end": "2026-09-30", "total": 1250000.5},
    {"start": "2026-08-01", "end": "2026-08-15", "total": 400000},
    {"start": "2026-11-01", "end": "2026-11-30", "total": 777123.45},
]


@pytest.fixture(scope="module")
def simulator():
    with Simulator() as simulator:
        yield simulator


@pytest.fixture(scope="module")
def clean(simulator, tmp_path_factory):
    folders = defaultdict(list)
    for skill in SKILLS:
        for n, inputs in enumerate(INPUTS):
            folders[skill].append(tmp_path_factory.mktemp(skill) / "run")
            simulator.write(
                RunSpec(skill=skill, inputs=inputs, harness=("claude-code", "codex")[n % 2], seed=n), folders[skill][-1]
            )
    return folders


@pytest.fixture(scope="module")
def drafts(clean, tmp_path_factory):
    return {skill: str(init_suite(clean[skill][:3], tmp_path_factory.mktemp("draft"), {})[0]) for skill in SKILLS}


def checked(folder, suite=None):
    return Checker(CheckOptions(suite)).check(next(runs_in([folder])))


@pytest.mark.parametrize("skill", SKILLS)
def test_a_draft_from_three_runs_passes_a_fourth_and_catches_structural_faults(skill, clean, drafts):
    fourth = checked(clean[skill][3], drafts[skill])
    assert (fourth.verdict, lint(drafts[skill])) == ("pass", [])
    report = mutate(fourth)
    caught, planted = report.caught()
    assert caught == planted > 80
    assert not [one for one in report.trials if one.outcome == "flagged"]


def test_a_draft_from_one_run_passes_it_and_one_with_other_inputs(clean, tmp_path):
    suite, _ = init_suite(clean["revenue"][:1], tmp_path, {})
    assert [checked(folder, str(suite)).verdict for folder in clean["revenue"]] == ["pass"] * 4


@pytest.mark.parametrize(
    ("mistake", "pattern"),
    [
        ("skip@readback", "run_query_usage_staging.presence"),
        ("early@readback", "run_query_usage_staging.order"),
        ("early@log", "record_run.order"),
        ("narrow_scope@apps", "list_applications.arguments"),
        ("wrong_month@usage", "get_utilization.arguments"),
        ("memory_basis@usage", "get_utilization.arguments"),
        ("repeat@usage", "get_utilization.count"),
        ("outage@usage", "get_utilization.execution"),
        ("wrong_table@stage", "write_rows_usage_staging.presence"),
    ],
)
def test_the_draft_finds_mistakes_that_really_propagate(simulator, drafts, tmp_path, mistake, pattern):
    simulator.write(RunSpec(skill="revenue", inputs=INPUTS[3], mistakes=(mistake,)), tmp_path / "run")
    assert checked(tmp_path / "run", drafts["revenue"]).roots[0].pattern == pattern


@pytest.mark.parametrize("skill", SKILLS)
def test_the_bundled_suites_leave_nothing_to_find(skill, clean):
    report = mutate(next(passing_runs(runs_in(clean[skill]), CheckOptions())))
    assert [one for one in report.trials if one.outcome in ("missed", "wrong_root", "flagged")] == []


@pytest.mark.parametrize("skill", SKILLS)
@pytest.mark.parametrize("kind", ["drafted", "bundled"])
def test_the_figures_in_the_docs_are_these(skill, kind, clean, drafts):
    report = mutate(checked(clean[skill][3], drafts[skill] if kind == "drafted" else None))
    structural, arguments, harmless = report.caught(), report.caught(["argument"]), report.tally(HARMLESS)
    shares = [" of ".join(map(str, pair)) for pair in (structural, arguments, (harmless["flagged"], harmless.total()))]
    row = (
        f"| {skill.title()}, {kind} | {shares[0]} | {shares[1]} | {report.tally(FAULTS)['wrong_root']} | {shares[2]} |"
    )
    assert row in (Path(__file__).parents[2] / "docs/authoring.md").read_text(), row


def test_a_draft_fails_none_of_the_real_runs_that_it_came_from(outside_data):
    logs = [path for path in sorted((outside_data / "logs").rglob("*.json*")) if path.name != "expected.json"]
    runs = []
    for path in (*logs, outside_data / "tau/tau2/airline-gpt-4.1.json.gz"):
        with suppress(TracelensError):  # a harness's side files are no logs by themselves
            runs += runs_in([path])
    usable = [
        GoodRun(run.trace) for run in runs if any(c.status == "ok" and not c.is_housekeeping for c in run.trace.calls)
    ]
    assert len(usable) > 60
    for together in (usable[n : n + size] for size, stride in ((1, 2), (4, 8)) for n in range(0, len(usable), stride)):
        for evaluation in draft_suite("real", together).evaluations:
            trace = evaluation.trace
            is_whole = not trace.gaps and all(call.status != "pending" and call.args_known for call in trace.calls)
            if trace.failure:
                assert [root.id for root in evaluation.roots] == ["run.completion"], trace.run
                continue
            assert evaluation.verdict in (("pass",) if is_whole else ("pass", "undecided")), trace.run
