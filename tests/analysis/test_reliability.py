import pytest
from command_line import json_of, run
from ledger_runs import write_runs


@pytest.fixture
def runs(tmp_path):
    write_runs(tmp_path / "runs/a", (3,), labels={"task": "a"})
    write_runs(tmp_path / "runs/b", (2,), (1, "skip"), labels={"task": "b"})
    write_runs(tmp_path / "runs/c", (3, "skip"), (1, "skip", "drop"), labels={"task": "c"})
    return tmp_path / "runs"


def test_pass_k_and_what_is_flaky(suite, runs):
    report = json_of("report", runs, "-s", suite)
    (cell,) = report["cells"]
    assert (cell["passed"]["count"], cell["passed"]["of"]) == (5, 10)
    assert cell["pass_k"] == pytest.approx([(1 + 2 / 3) / 3, (1 + 1 / 3) / 3, 1 / 3])
    found = report["reliability"]
    assert (found["always_pass"], found["flaky"]) == (1, [{"labels": {"task": "b"}, "passed": 2, "of": 3}])
    assert found["never_pass"] == [{"labels": {"task": "c"}, "passed": 0, "of": 4}]
    roots = {root["check"]: (root["always"], root["sometimes"]) for root in found["roots"]}
    assert (roots["readback.presence"], roots["no_drop"]) == ((1, 1), (0, 1))


def test_the_pass_rate_comes_before_the_score(suite, runs):
    text = run("report", runs, "-s", suite).out
    assert text.index("Pass rate") < text.index("5 of 10 (") < text.index("pass^3") < text.index("Suite score")


def test_runs_that_repeat_nothing_have_no_reliability(suite, tmp_path):
    report = json_of("report", write_runs(tmp_path / "runs", (2,), (1, "skip")), "-s", suite)
    assert (report["reliability"], report["cells"][0]["pass_k"]) == (None, [])
