"""tracelens demo"""

import json
import os
from collections import Counter
from http import HTTPStatus

import command_line
import pytest
from command_line import run_in_subprocess

from tracelens.demo import cohort
from tracelens.demo.simulator import RunSpec
from tracelens.errors import TracelensError
from tracelens.runs.sources import Source, load_runs
from tracelens.tui import launch


def key_of(folder):
    return load_runs(Source(folder))[0].trace.key


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_runs_are_checked_with_nothing_listening_and_ignore_the_users_own_settings(tmp_path, simulator):
    # A request that reached this other server, as a service or as a proxy, would fail.
    elsewhere = dict.fromkeys(["PROMETHEUS_URL", "http_proxy"], f"{simulator.services.url}/elsewhere")
    with simulator.services.failing("inventory", HTTPStatus.FORBIDDEN):
        made = run_in_subprocess(
            "demo", "--out", tmp_path / "runs", "--no-open", env=os.environ | elsewhere | {"no_proxy": ""}
        )
    assert (made.status, made.out) == (0, "")
    checked = run_in_subprocess("check", tmp_path / "runs", "--json")
    runs = [json.loads(line) for line in checked.out.splitlines()]
    assert (checked.status, len(runs)) == (1, 24)
    assert all(run["labels"].keys() == {"skill", "variant", "harness", "model", "trial", "simulated"} for run in runs)
    assert all("simulated" in run["run"] and run["labels"]["model"].startswith("simulated-") for run in runs)
    kinds = Counter((run["layers"]["outcome"], run["verdict"]) for run in runs)
    assert min(kinds["pass", "pass"], kinds["fail", "fail"]) >= 2
    assert kinds["pass", "fail"] >= 8
    assert sum("needs a judge" in check["message"] for run in runs for check in run["checks"]) >= 20


def test_it_opens_from_the_cache_on_right_numbers_and_a_faulty_process(scratch_home, monkeypatch, simulate):
    opened = []
    monkeypatch.setattr(launch, "has_terminal", lambda: True)
    monkeypatch.setattr(launch, "open_app", lambda paths, options, first: opened.append((paths, first)))
    assert command_line.run("demo", "--seed", "5").status == 0
    ((paths, first),) = opened
    assert paths == [first.parent]
    assert first.is_relative_to(scratch_home)
    spec = next(spec for spec in cohort.plan(1, seed=5) if spec.name == first.name)
    run = simulate(*spec.mistakes, seed=5, inputs=spec.inputs)
    assert run.trace.key == key_of(first)  # another world, and another folder
    assert (run.layers["outcome"], run.layers["trajectory"]) == ("pass", "fail")
    assert [(group.label, bool(group.cascades)) for group in run.groups] == [
        ("stage.arguments", True),
        ("readback.presence", True),
    ]


def test_ten_trials_fill_every_cell_and_keep_the_first():
    specs = cohort.plan(10)
    assert len({spec.name for spec in specs}) == 240
    assert set(Counter((s.skill, s.variant, s.harness, s.model) for s in specs).values()) == {10}
    assert specs[:24] == cohort.plan(1)
    planted = {name.partition("@")[0] for spec in specs for name in spec.mistakes}
    families = "narrow_scope wrong_month skip early wrong_table irrelevant_tool repeat retry outage zero_for_null"
    assert planted >= {*families.split(), "memory_basis", "reworded", "wrong_query"}


def test_the_same_run_is_left_as_it_is_and_another_replaces_it(simulator, tmp_path):
    simulator.write(RunSpec(), run := tmp_path / "run")
    before, key = files_of(run), key_of(run)
    simulator.write(RunSpec(), run)
    assert files_of(run) == before
    simulator.write(RunSpec(seed=1), run)
    assert key_of(run) != key
    assert list(tmp_path.iterdir()) == [run]


@pytest.mark.parametrize("changed", ["notes.txt", "truth.json", "simulated.json"])
def test_a_run_that_someone_has_changed_is_not_replaced(simulator, tmp_path, changed):
    simulator.write(RunSpec(), tmp_path / "run")
    (tmp_path / "run" / changed).write_text("mine")
    before = files_of(tmp_path)
    with pytest.raises(TracelensError, match="left alone"):
        simulator.write(RunSpec(seed=1), tmp_path / "run")
    assert files_of(tmp_path) == before


def test_nothing_is_written_if_a_place_is_taken(tmp_path):
    specs = cohort.plan(1)
    (taken := tmp_path / specs[-1].name).write_text("mine")
    with pytest.raises(TracelensError, match="not the demo's own"):
        cohort.write_runs(specs, tmp_path)
    assert list(tmp_path.iterdir()) == [taken]


def test_drift_on_simulated_runs_says_how_to_try_it(simulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("INVENTORY_URL", raising=False)
    for name in "ab":
        simulator.write(RunSpec(), tmp_path / "runs" / name)
    refused = command_line.run("drift", "runs")
    assert (refused.status, refused.err.count("INVENTORY_URL is not set")) == (2, 1)
    assert "`tracelens demo drift runs`" in refused.err
    drift = json.loads(command_line.run("demo", "drift", "runs/a", "--json").out)
    assert drift["verdict"] == {"was": "pass", "now": "fail"}
    assert all("payroll" in move["path"] for move in drift["moved"] if move["path"].startswith("truth.usage"))


def test_an_option_before_a_subcommand_is_not_dropped():
    assert command_line.run("demo", "-o", "runs", "drift").err == "tracelens: put --out after `drift`\n"
