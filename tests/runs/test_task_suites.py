"""A log that supplies a task is checked against that task, without --suite."""

import json

import pytest
from command_line import run
from tau_runs import tau_run, write_runs

import tracelens


@pytest.mark.parametrize("policy", ["# Retail agent policy", "Help the customer."])
def test_a_wrong_write_fails_whether_or_not_the_log_names_its_domain(tmp_path, policy):
    log = write_runs(tmp_path / "results.json", tau_run(sends="5550003", policy=policy))
    done = run("check", log)
    assert (done.status, "suite tau-retail" in done.out) == (1, True)
    assert run("check", log, "--suite", "default").status == 0
    assert tracelens.check(log).suite.name == "tau-retail"


def test_the_suite_follows_the_run_into_a_report_a_folder_and_an_export(tmp_path):
    log = write_runs(tmp_path / "results.json", tau_run(sends="5550003"))
    assert json.loads(run("report", log, "--json").out)["suites"] == ["tau-retail"]
    assert run("capture", log, "-o", tmp_path / "captured").status == 0
    (tmp_path / "export.json").write_text(run("trace", log, "--json").out)
    for path in ("captured", "export.json"):
        done = run("check", tmp_path / path)
        assert (done.status, "suite tau-retail" in done.out) == (1, True)


def test_a_task_that_no_bundled_suite_checks_is_not_passed_by_the_default_one(tmp_path):
    log = write_runs(tmp_path / "results.json", tau_run(policy="# Telecom agent policy"))
    done = run("check", log)
    assert (done.status, "domain 'telecom'" in done.err) == (2, True)
    assert run("check", log, "--suite", "default").status == 0
