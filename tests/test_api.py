import subprocess
import sys
from datetime import date

import msgspec
import pytest
from command_line import json_of
from ledger_runs import write_run, write_runs, write_suite

import tracelens
from tracelens import api


def test_check_gives_the_roots(suite, tmp_path):
    evaluation = tracelens.check(write_run(tmp_path / "a.json", "skip"), suite=suite)
    assert (evaluation.verdict, [root.id for root in evaluation.roots]) == ("fail", ["readback.presence"])


@pytest.mark.parametrize(("mistake", "said"), [("skip", "readback.presence"), ("reworded", "needs a judge")])
def test_assert_passes_says_why_not(suite, tmp_path, mistake, said):
    tracelens.assert_passes(write_run(tmp_path / "good.json"), suite=suite)
    with pytest.raises(AssertionError, match=said):
        tracelens.assert_passes(write_runs(tmp_path / "runs", (1,), (1, mistake)), suite=suite)


def test_inputs_are_python_values(suite, tmp_path):
    text = "inputs: {day: date, n: integer, on: boolean, more: json, s: string}\ntools: {allow: '*'}"
    inputs = {"day": date(2026, 11, 1), "n": 3, "on": True, "more": {"a": [1]}, "s": "1"}
    evaluation = tracelens.check(write_run(tmp_path / "a.json"), suite=write_suite(tmp_path, text), inputs=inputs)
    assert evaluation.evidence.inputs == inputs | {"day": "2026-11-01"}


def test_mistakes_are_errors_and_never_a_pass(suite, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(tracelens.TracelensError, match="no runs"):
        tracelens.assert_passes("empty")
    with pytest.raises(tracelens.TracelensError, match="check_all"):
        tracelens.check(write_runs(tmp_path / "runs", (2,)))
    with pytest.raises(TypeError, match="suit"):
        tracelens.assert_passes("runs", suit=suite)


def test_report_and_compare_are_what_the_commands_print(suite, tmp_path):
    old, new = write_runs(tmp_path / "old", (3,)), write_runs(tmp_path / "new", (2, "drop"))
    for found, args in [
        (tracelens.report(old, new, suite=suite), ("report", old, new)),
        (tracelens.compare(old, new, suite=suite), ("compare", old, new)),
    ]:
        assert msgspec.json.decode(msgspec.json.encode(found)) == json_of(*args, "-s", suite)


def test_the_names_are_loaded_on_first_use():
    assert all(callable(getattr(tracelens, name)) for name in tracelens.__all__)
    assert tracelens.check is api.check
    code = (
        "import sys, tracelens; assert 'msgspec' not in sys.modules; tracelens.check; assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
