import json
import re

import pytest
from command_line import json_of, run, save
from ledger_runs import SUITE, write_runs, write_suite


@pytest.fixture
def compare(suite, tmp_path):
    def compare(old, new, *options):
        write_runs(tmp_path / "old", *old)
        write_runs(tmp_path / "new", *new)
        args = "compare", "old", "new", "-s", suite, *options
        return run(*args, "-j", 1), json_of(*args)

    return compare


def test_new_gone_more_and_less(compare):
    old = [(15, "foreign"), (2, "skip"), (3, "order"), (10, "total")]
    done, found = compare(old, [(18, "skip"), (1, "month"), (3, "order"), (8, "total")])
    assert (done.status, found["regressions"]) == (1, ["readback.presence"])
    assert {root["name"]: (root["change"], root["significant"]) for root in found["roots"]} == {
        "readback.presence": ("more", True),
        "no_irrelevant_tools": ("gone", True),
        "usage.arguments": ("new", False),
        "readback.order": ("same", False),
        "total": ("less", False),
    }
    worst = found["roots"][0]
    assert worst["examples"] == ["000", "001", "002"]
    assert 0 < worst["difference"]["low"] < 16 / 30 < worst["difference"]["high"]
    assert "Regression: readback.presence" in done.out


def test_noise_is_no_regression(compare):
    done, found = compare([(3, "skip"), (27,)], [(6, "skip"), (1, "foreign"), (23,)])
    assert (done.status, found["verdict"], found["too_few_runs"]) == (0, "no regression", False)


def test_many_rare_mistakes_add_up(compare):
    done, found = compare([(30,)], [*((3, one) for one in ("skip", "order", "month", "foreign", "repeat")), (15,)])
    assert (done.status, found["regressions"]) == (1, ["any check fails", "the trajectory layer fails"])


@pytest.mark.parametrize(("options", "status"), [([], 3), (["--no-strict"], 0)])
def test_too_few_runs(compare, options, status):
    done, found = compare([(2,)], [(2, "skip")], *options)
    assert (done.status, found["verdict"]) == (status, "too few runs")
    assert "Too few runs to tell" in done.out


def test_a_critical_check_fails_the_gate_on_one_occurrence(compare):
    done, found = compare([(3, "drop")], [(1, "drop"), (2,)])
    assert (done.status, found["regressions"]) == (1, ["no_drop"])


def test_a_critical_failure_that_is_gone_fails_nothing(compare):
    assert compare([(3, "drop")], [(3,)], "--no-strict")[0].status == 0


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--gate-tool-errors"], 1)])
def test_recovered_errors_are_a_change_of_process(compare, options, status):
    done, found = compare([(20,)], [(12, "retry"), (8,)], *options)
    assert done.status == status
    assert "a recovered tool error" in [one["name"] for one in found["tool_errors"] if one["significant"]]
    assert ("The process has changed" in done.out) == (not status)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ([(5,)], [(1, "reworded"), (4,)], "newly undecided"),
        ([(1, "reworded"), (14,)], [(12, "reworded"), (3,)], "undecided more often"),
        ([(5, "reworded")], [(5, "reworded")], "undecided in every new run"),
    ],
)
def test_the_gate_is_not_passed_on_undecided_checks(compare, old, new, said):
    done, found = compare(old, new)
    assert done.status == 3
    assert said in found["not_compared"][0]


def test_a_check_that_is_sometimes_undecided_on_both_sides_is_compared_on_the_rest(compare):
    assert compare([(2, "reworded"), (18,)], [(3, "reworded"), (17,)])[0].status == 0


def test_which_argument_happens_to_need_a_judge_is_noise(compare, tmp_path):
    write_suite(tmp_path, SUITE.replace("{month: nov}", "{month: {$regex: nov, $judge: means November}}"))
    assert compare([(1, "reworded"), (19,)], [(1, "month"), (19,)])[0].status == 0


def test_the_gate_is_not_passed_on_logs_that_are_newly_cut_short(suite, tmp_path):
    write_runs(tmp_path / "old", (3,))
    write_runs(write_runs(tmp_path / "new", (2,)), (1,), gaps=[{"reason": "it stops", "at_end": True}])
    found = json_of("compare", "old", "new", "-s", suite)
    assert found["verdict"] == "undecided"
    assert [line.split(": ")[1] for line in found["not_compared"]] == ["newly undecided", "critical, and undecided"]


def test_the_gate_is_not_passed_on_a_share_with_an_unreadable_run(suite, tmp_path):
    runs = write_runs(tmp_path / "runs", (3,))
    old, new = (
        save(tmp_path / "1.jsonl", runs, "-s", suite),
        save(tmp_path / "2.jsonl", runs, "lost.jsonl", "-s", suite),
    )
    done = run("compare", old, new)
    assert done.status == 2
    assert "lost.jsonl" in done.err
    assert run("compare", old, old, "--no-strict").status == 0


def test_the_gate_is_not_passed_on_a_folder_with_an_empty_share(suite, tmp_path):
    runs = write_runs(tmp_path / "runs", (3,))
    (tmp_path / "shares").mkdir()
    save(tmp_path / "shares/1.jsonl", runs, "-s", suite)
    assert run("compare", runs, "shares", "-s", suite, "--no-strict").status == 0
    save(tmp_path / "shares/2.jsonl", runs, "-s", "no-such-suite")
    assert "when shares/2.jsonl was saved: no-such-suite" in run("compare", runs, "shares", "-s", suite).err
    (tmp_path / "shares/2.jsonl").write_text("")
    done = run("compare", runs, "shares", "-s", suite)
    assert (done.status, done.err) == (2, "tracelens: shares/2.jsonl: the file is empty\n")


@pytest.mark.parametrize("sides", [("runs", "empty"), ("empty", "runs"), ("runs", "missing")])
def test_a_side_with_no_runs_is_an_error(suite, tmp_path, sides):
    write_runs(tmp_path / "runs", (3,))
    (tmp_path / "empty").mkdir()
    done = run("compare", *sides, "-s", suite)
    assert (done.status, done.out) == (2, "")


def test_runs_of_different_suites_are_not_compared(suite, tmp_path):
    runs = write_runs(tmp_path / "runs", (3,))
    done = run("compare", save(tmp_path / "1.jsonl", runs), save(tmp_path / "2.jsonl", runs, "-s", suite))
    assert done.status == 3
    assert "none like them on the other side" in done.out


@pytest.mark.parametrize("order", [1, -1])
def test_a_check_that_only_one_side_had_is_neither_a_regression_nor_a_cure(suite, tmp_path, order):
    runs = write_runs(tmp_path / "runs", (20,))
    old = save(tmp_path / "1.jsonl", runs, "-s", suite)
    write_suite(tmp_path, SUITE + "  - {id: polite, expect: \"{{ 'please' in answer }}\"}\n")
    found = json_of("compare", *[old, save(tmp_path / "2.jsonl", runs, "-s", suite)][::order])
    assert (found["verdict"], found["roots"], found["verdicts"]) == ("undecided", [], [])
    assert "polite" in found["not_compared"][0]


def test_by_compares_like_with_like(suite, tmp_path):
    for side, hard in (("old", 4), ("new", 20)):
        write_runs(tmp_path / side, (hard, "skip"), labels={"task": "hard"})
        write_runs(tmp_path / side, (24 - hard,), labels={"task": "easy"})
    assert run("compare", "old", "new", "-s", suite, "-j", 1).status == 1
    assert run("compare", "old", "new", "-s", suite, "-j", 1, "--by", "task").status == 0


@pytest.mark.parametrize(
    ("edit", "saved_by_0_1", "status"),
    [
        ("tools: {allow: ['*']}", False, 3),  # it hides the new side's foreign calls
        ("routes: [[[a], [b]]]", False, 3),
        ("description: Only words.", False, 1),
        ("", True, 1),
    ],
)
def test_results_of_suites_that_differ_are_not_compared(tmp_path, edit, saved_by_0_1, status):
    text = "name: s\nsteps: [{id: a, call: put}, {id: b, call: get, count: {min: 0}}]\n"
    for side, tool, suite in (("old", "get", text), ("new", "drop", text + edit)):
        (tmp_path / side).mkdir()
        (tmp_path / f"{side}.yaml").write_text(suite)
        for n in range(30):
            calls = [{"tool": name, "args": {"n": n}, "result": "ok"} for name in ("put", tool)]
            (tmp_path / side / f"{n}.json").write_text(json.dumps({"calls": calls}))
        results = run("check", tmp_path / side, "-s", tmp_path / f"{side}.yaml", "--json", "-j", 1).out
        if saved_by_0_1 and side == "old":
            results = re.sub(r'"full_suite_digest":"\w+",', "", results)
        (tmp_path / f"{side}.jsonl").write_text(results)
    done = run("compare", tmp_path / "old.jsonl", tmp_path / "new.jsonl", "--json")
    found = json.loads(done.out)
    assert done.status == status
    assert any("different versions of the suite s" in line for line in found["not_compared"]) == (status == 3)
    assert any("saved by tracelens 0.1" in note for note in found["notes"]) == saved_by_0_1
