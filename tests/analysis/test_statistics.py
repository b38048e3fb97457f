import runpy
from itertools import combinations
from math import comb
from pathlib import Path
from random import Random
from statistics import stdev

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tracelens.analysis.compare.gate import compare_samples
from tracelens.analysis.compare.sequential import SequentialGate
from tracelens.analysis.sample import Sample
from tracelens.analysis.statistics import exact
from tracelens.analysis.statistics.contrast import bootstrap, difference_in_differences
from tracelens.analysis.statistics.describe import Estimate, Spread, difference, share, spread
from tracelens.analysis.statistics.exact import Counts
from tracelens.analysis.statistics.intervals import t_95, wilson
from tracelens.analysis.statistics.tasks import Trials, change_between
from tracelens.results.summary import RunSummary, Tally

simulation = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "statistics_simulation.py")


@pytest.mark.parametrize(
    ("count", "of", "low", "high"), [(162, 175, 87.7, 95.6), (227, 240, 91.0, 96.8), (151, 164, 86.9, 95.3)]
)
def test_the_intervals_of_the_study(count, of, low, high):
    found = share(count, of)
    assert (round(100 * found.low, 1), round(100 * found.high, 1)) == (low, high)


def test_the_interval_of_a_difference_covers_the_truth():
    def chance(count, rate):
        return comb(30, count) * rate**count * (1 - rate) ** (30 - count)

    intervals = {(a, b): difference(share(a, 30), share(b, 30)) for a in range(31) for b in range(31)}
    held = sum(chance(a, 0.2) * chance(b, 0.5) for (a, b), one in intervals.items() if one.low <= 0.3 <= one.high)
    assert 0.94 < held < 0.96


def test_unknown_is_never_zero():
    assert spread([None, 2, 4, 9, float("nan")]) == Spread(3, 2, 5, 4, 13**0.5, 2, 9)
    assert spread([None]) == Spread(0, 1)
    assert spread([3]).deviation is None


@given(st.lists(st.booleans(), min_size=1, max_size=6), st.lists(st.booleans(), min_size=1, max_size=6))
def test_the_exact_test_is_the_share_of_shuffles_that_are_as_extreme(old, new):
    shuffles = [sum(picked) for picked in combinations(old + new, len(new))]
    found = exact.rise([Counts(sum(old), len(old), sum(new), len(new))])
    assert found.p == pytest.approx(sum(count >= sum(new) for count in shuffles) / len(shuffles))


def test_strata_of_one_run_a_side_give_the_sign_test():
    pairs = [Counts(0, 1, 1, 1)] * 9 + [Counts(1, 1, 0, 1)] + [Counts(1, 1, 1, 1)] * 20
    assert exact.rise(pairs).p == pytest.approx(11 / 1024)


def test_only_tests_that_could_have_come_out_so_are_charged_for():
    clear = exact.rise([Counts(1, 30, 10, 30)])
    rare = exact.rise([Counts(0, 30, 1, 30)])
    assert exact.adjusted([clear, *[rare] * 50])[0] == pytest.approx(clear.p)
    assert exact.adjusted([clear] * 5) == pytest.approx([5 * clear.p] * 5)


def test_the_exact_test_holds_at_large_sizes():
    assert exact.rise([Counts(5000, 50_000, 5000, 50_000)]).p == pytest.approx(0.504, abs=0.001)


def test_the_bootstrap_is_seeded_and_blind_to_order():
    random = Random(0)
    cells = [[random.random() + shift for _ in range(10)] for shift in (0, 1, 0, 3)]
    found = bootstrap(cells, 7)
    a, b, c, d = (sum(cell) / 10 for cell in cells)
    assert found.low < found.value == pytest.approx((d - c) - (b - a))
    assert found == bootstrap([cell[::-1] for cell in cells], 7) != bootstrap(cells, 8)


def test_large_cells_give_the_normal_interval():
    found = bootstrap([[0, 1] * 200] * 4, 0)
    assert (found.low, found.high) == pytest.approx((-1.96 * 0.05, 1.96 * 0.05), abs=0.004)


def test_an_empty_cell_has_no_estimate_and_a_single_run_no_interval():
    assert bootstrap([[1, 1], [], [1, 1], [1, 1]], 0) == Estimate()
    assert bootstrap([[1], [1], [1], [0.5]], 0) == Estimate(-0.5)


@pytest.mark.parametrize("shape", ["many small mistakes", "small mistakes and cascades"])
def test_coverage_at_five_runs_a_cell(shape):
    held, given = simulation["coverage"](simulation["MISTAKES"][shape], 5, 300)
    assert given > 280
    assert 0.92 <= held / given <= 0.99


def test_cells_that_have_hardly_varied_give_no_interval():
    cells = [[1] * 5, [1] * 5, [1, 1, 1, 1, 0.99], [1, 1, 1, 1, 0.6]]
    assert difference_in_differences([[(object(), score) for score in cell] for cell in cells]) == Estimate(-0.078)


def test_a_contrast_that_rests_on_a_few_tasks_is_no_surer_for_more_trials_of_them():
    def interval(trials):
        plain = [(task, 0.5) for task in range(4) for _ in range(trials)]
        changed = [(task, score) for task, score in enumerate((0.1, 0.4, 0.6, 0.9)) for _ in range(trials)]
        found = difference_in_differences([plain, plain, plain, changed])
        return found.low, found.high

    margin = 3.182 * stdev((0.1, 0.4, 0.6, 0.9)) / 2
    assert interval(5) == pytest.approx(interval(50))
    assert interval(5) == pytest.approx((-margin, margin), abs=0.01)


def test_students_t_agrees_with_the_tables():
    assert [t_95(degrees) for degrees in (4, 10, 30)] == pytest.approx([2.776, 2.228, 2.042], abs=0.01)


def test_intervals_allow_for_repeated_tasks():
    allowing, plain = simulation["coverage_over_tasks"](20, 8, 300)
    assert plain < 0.8 < 0.92 < allowing
    alike = Trials.of((task, task < 3) for task in range(10) for _ in range(20)).share()
    assert (alike.count, alike.of, alike.low, alike.high) == (60, 200, *map(pytest.approx, wilson(3, 10)))
    assert Trials.of((task, task < 3) for task in range(10)).share() == share(3, 10)


def test_a_change_is_wide_where_the_tasks_differ_and_narrow_where_they_are_the_same():
    def side(first):
        return Trials.of((first + task, task < 5) for task in range(10) for _ in range(20))

    assert change_between(side(0), side(0)) == difference(share(100, 200), share(100, 200))
    assert change_between(side(0), side(10)).high == pytest.approx(difference(share(5, 10), share(5, 10)).high)


def by_model(**failures):
    def runs(model, failing):
        tallies = ([Tally("pay", "trajectory", failed=n < failing, roots=n < failing)] for n in range(12))
        return [RunSummary(run=model, suite="s", labels={"model": model}, tallies=one) for one in tallies]

    return Sample([run for model, failing in failures.items() for run in runs(model, failing)])


@pytest.mark.parametrize(
    ("new", "verdict", "named"),
    [
        ({"a": 9, "b": 0, "c": 0}, "regression", ["pay with model=a"]),
        ({"a": 6, "b": 4, "c": 3}, "too few runs", ["pay with model=a"]),
        ({"a": 3, "b": 4, "c": 4}, "no regression", []),
    ],
)
def test_a_rise_in_one_cell_is_named(new, verdict, named):
    found = compare_samples(by_model(a=1, b=4, c=4), by_model(**new), by=["model"])
    assert (found.verdict, [*found.regressions, *found.suspected][:1]) == (verdict, named)


def test_a_model_that_gets_worse_over_many_tasks_is_not_hidden_by_one_that_gets_better():
    def once_each(**failures):
        runs = by_model(**failures).runs
        return Sample([replace(run, labels=run.labels | {"task": str(n % 12)}) for n, run in enumerate(runs)])

    found = compare_samples(once_each(a=0, b=10), once_each(a=10, b=0), by=["model", "task"])
    assert (found.verdict, found.regressions[0]) == ("regression", "pay with model=a")
    assert (found.cells[0].old.of, found.cells[0].new.count, found.cells[0].cell) == (12, 10, {"model": "a"})


def test_the_gate_does_not_cry_wolf():
    assert simulation["alarms"](20, 30, 0.05, 300)[0] <= 0.05


def test_the_rise_that_is_said_to_be_detectable_is():
    random = Random(0)
    sides = (simulation["agent_runs"]([n / 40 for n in range(20)], 30, random) for _ in range(2))
    assert 0.7 <= simulation["alarms"](20, 30, compare_samples(*sides).detectable_rate, 100)[1] <= 0.9


def test_the_gate_catches_a_root_that_goes_from_5_to_50_percent():
    assert simulation["alarms"](20, 30, 0.5, 100)[1] >= 0.8


def test_a_large_rise_stops_a_study_early_and_no_change_seldom_does():
    caught, trials_run = simulation["early_stops"](5, 60, 0.6, 20)
    assert (caught, trials_run <= 30) == (1, True)
    assert simulation["early_stops"](3, 30, 0.05, 60)[0] <= 0.05


def test_so_it_does_with_one_trial_of_each_task():
    caught, trials_run = simulation["early_stops"](5, 60, 0.6, 20, tasks=True)
    assert (caught, trials_run <= 30) == (1, True)


def test_hard_tasks_that_come_first_are_no_regression():
    runs = [replace(run, labels={"task": str(n)}) for n, run in enumerate(by_model(a=12, b=0, c=0, d=0, e=0).runs)]
    for by, stops in ((["task"], False), ([], True)):
        gate = SequentialGate(Sample(runs), len(runs), by=by)
        assert any(gate.add(position, run) for position, run in enumerate(runs)) == stops


def test_failures_that_end_sooner_than_the_rest_do_not_stop_a_study():
    old, new = (by_model(a=6).runs * 5 for _ in range(2))
    gate = SequentialGate(Sample(old), len(new))
    failures_first = sorted(enumerate(new), key=lambda trial: not trial[1].fails)
    assert not any(gate.add(position, trial) for position, trial in failures_first)
