"""The revenue and productivity suites, and their truth scripts."""

import re
import shutil
from pathlib import Path
from runpy import run_path

import httpx
import pytest
from support import call, write_log

from tracelens.demo.world.server import environment
from tracelens.engine.engine import evaluate
from tracelens.evidence.truth.script import TruthScript
from tracelens.suite.loading import find_suite
from tracelens.trace.readers import read_traces

SKILLS = ("revenue", "productivity")
NOVEMBER = {"start": "2026-11-01", "end": "2026-11-30", "total": 1000}
OTHER_INPUTS = (
    {"start": "2024-02-29", "end": "2024-02-29", "total": 0.07},
    {"start": "2025-12-20", "end": "2026-01-10", "total": 98765432.19},
)


def failures(evaluation):
    return {check.id for check in evaluation.checks if check.status == "fail"}


@pytest.mark.parametrize("skill", SKILLS)
def test_a_clean_run_passes_the_same_checks_in_either_format_for_any_inputs(simulate, skill):
    runs = [simulate(skill=skill, harness=harness) for harness in ("claude-code", "codex")]
    runs += [simulate(skill=skill, inputs=inputs) for inputs in OTHER_INPUTS]
    assert [run.verdict for run in runs] == ["pass"] * 4
    assert len({tuple(run.by_id) for run in runs}) == 1
    assert set(runs[0].layers.values()) == {"pass"}


@pytest.mark.parametrize("skill", SKILLS)
def test_the_docs_count_the_checks(simulate, skill):
    checks = simulate(skill=skill).checks
    page = (Path(__file__).parents[2] / "docs" / "demo.md").read_text(encoding="utf-8")
    counted = re.search(rf"^\| \[`{skill}`\].* \| (\d+) \| (\d+) \|$", page, re.MULTILINE).groups()
    assert tuple(map(int, counted)) == (len(checks), sum(check.kind == "state" for check in checks))


@pytest.mark.parametrize(
    ("skill", "mistakes"),
    [
        ("revenue", ["wrong_table@stage", "wrong_period@stage", "wrong_total@allocate", "outage@apps"]),
        ("productivity", ["wrong_table@stage", "zero_for_null@stage", "outage@apps"]),
    ],
)
def test_every_state_check_and_rule_on_the_answer_can_fail(simulate, skill, mistakes):
    runs = [simulate(mistake, skill=skill) for mistake in mistakes]
    final = {check.id for check in runs[0].checks if check.kind in ("state", "rule")} - {"no_shell_work"}
    assert final <= set().union(*map(failures, runs))


@pytest.mark.parametrize("skill", SKILLS)
def test_the_shell_may_read_the_skill_and_do_nothing_else(simulate, skill, tmp_path):
    clean, shell = simulate(skill=skill), ["cat .agents/skills/revenue/SKILL.md", "sqlite3 finance.db"]
    (trace,) = read_traces(write_log(tmp_path / "run.jsonl", *(call("Bash", command=line) for line in shell)))
    checks = evaluate(trace, clean.suite, clean.evidence).by_id
    assert [checks[f"no_shell_work[{n}]"].status for n in (0, 1)] == ["pass", "fail"]


@pytest.fixture
def truth(simulator, monkeypatch):
    """Runs a truth script against the stand-ins. `tamper` may change the body that one of their paths gives."""
    for name, value in environment(simulator.services.url).items():
        monkeypatch.setenv(name, value)

    def compute(skill, inputs=NOVEMBER, path="", tamper=None):
        def relay(request):
            body = real.send(request).json()
            return httpx.Response(200, json=body | tamper(body) if request.url.path == path else body)

        with (
            httpx.Client(trust_env=False, verify=False) as real,
            httpx.Client(transport=httpx.MockTransport(relay)) as http,
        ):
            return run_path(str(find_suite(skill).parent / "truth.py"))["compute"](inputs, http)

    return compute


def test_truth_is_the_sum_worked_by_hand(truth):
    def two_applications(body):
        cpu = "cpu" in body["data"]["result"][0]["metric"]["__name__"]
        levels = [("billing", 2), ("billing", 1), ("search", 1), ("billing-legacy", 50)]
        levels = levels if cpu else [("billing", 2**30), ("search", 3 * 2**30)]
        series = [
            {"metric": {"app": app, "host": "h", "pod": pod}, "values": [[at, str(level)] for at in range(4)]}
            for pod, (app, level) in enumerate(levels)
        ]
        return {"data": {"result": series}}

    found = truth("revenue", NOVEMBER | {"end": "2026-11-01"}, "/api/v1/query_range", two_applications)
    assert found["by_app"] == [{"app": "billing", "revenue": 550}, {"app": "search", "revenue": 450}]
    assert found["usage"][0] == {"app": "billing", "host": "h", "cpu_core_hours": 72, "memory_gib_hours": 24}


def test_truth_reads_every_page_and_keeps_an_unknown_cost_null(truth):
    found = truth("productivity")
    assert len(found["apps"]) == 9
    assert [pool["pool"] for pool in found["pools"]] == ["cluster", "db-orders"]
    assert [row["app"] for row in found["productivity"] if row["cost"] is None] == ["payroll"]
    assert sum(row["cost"] or 0 for row in found["productivity"]) == pytest.approx(found["billed"])


def with_samples(body, part):
    found = body["data"]["result"]
    kept = sorted({at for series in found for at, _ in series["values"]})[part]
    return {"data": {"result": [one | {"values": [v for v in one["values"] if v[0] in kept]} for one in found]}}


@pytest.mark.parametrize(
    ("path", "tamper", "cause"),
    [
        ("/v1/applications", lambda body: {"items": []}, "no active application"),
        ("/api/v1/query_range", lambda body: {"data": {"result": []}}, "Prometheus has no app_cpu_cores"),
        ("/api/v1/query_range", lambda body: with_samples(body, slice(-60, None)), "for only 360 of the"),
        ("/api/v1/query_range", lambda body: with_samples(body, slice(-1)), "for only 714 of the 720 hours"),
        ("/model/allocation", lambda body: {"data": [None]}, "Kubecost has no costs"),
        ("/model/allocation", lambda body: {"code": 500, "message": "no store"}, "code 500: no store"),
        ("/model/allocation", lambda body: {"data": [{"search": {"totalCost": None}}]}, "Kubecost .* search"),
        ("/v3/reporting/cost/run", lambda body: {"results": []}, "Cloudability has no costs"),
        ("/v3/reporting/cost/run", lambda body: {"pagination": None}, "no cost is reported for .*sqs-outbox"),
        ("/v3/reporting/cost/run", lambda body: {"pagination": {"next": "100"}}, "same page token twice"),
    ],
)
def test_a_service_with_no_data_gives_no_truth(truth, path, tamper, cause):
    with pytest.raises(LookupError, match=cause):
        truth("productivity", path=path, tamper=tamper)


@pytest.mark.parametrize("name", environment(""))
def test_truth_has_no_default_address(truth, monkeypatch, name):
    monkeypatch.delenv(name)
    with pytest.raises(LookupError, match=name):
        truth("productivity", NOVEMBER | {"end": "2026-11-01"})


@pytest.mark.parametrize("skill", SKILLS)
def test_a_copy_of_one_suites_folder_works_alone(simulator, truth, skill, tmp_path):
    copy = shutil.copytree(find_suite(skill).parent, tmp_path / "mine")
    with TruthScript(copy / "truth.py", simulator.services.script_env) as script:
        assert script.compute(NOVEMBER).value == truth(skill)
