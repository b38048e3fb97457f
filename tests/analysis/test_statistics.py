import runpy
from itertools import combinations
from math import comb
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracelens.analysis.compare.gate import compare_samples
from tracelens.analysis.statistics import exact
from tracelens.analysis.statistics.bootstrap import difference_in_differences
from tracelens.analysis.statistics.describe import Estimate, Spread, difference, share, spread
from tracelens.analysis.statistics.exact import Counts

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
    found = difference_in_differences(cells, 7)
    a, b, c, d = (sum(cell) / 10 for cell in cells)
    assert found.low < found.value == pytest.approx((d - c) - (b - a))
    assert found == difference_in_differences([cell[::-1] for cell in cells], 7) != difference_in_differences(cells, 8)


def test_large_cells_give_the_normal_interval():
    found = difference_in_differences([[0, 1] * 200] * 4, 0)
    assert (found.low, found.high) == pytest.approx((-1.96 * 0.05, 1.96 * 0.05), abs=0.004)


def test_an_empty_cell_has_no_estimate_and_a_single_run_no_interval():
    assert difference_in_differences([[1, 1], [], [1, 1], [1, 1]], 0) == Estimate()
    assert difference_in_differences([[1], [1], [1], [0.5]], 0) == Estimate(-0.5)


def test_coverage_at_ten_runs_a_cell():
    assert 0.88 <= simulation["coverage"](simulation["MISTAKES"]["small mistakes and cascades"], 10, 200) <= 0.96


def test_the_gate_does_not_cry_wolf():
    assert simulation["alarms"](20, 30, 0.05, 300)[0] <= 0.05


def test_the_rise_that_is_said_to_be_detectable_is():
    random = Random(0)
    sides = (simulation["agent_runs"]([n / 40 for n in range(20)], 30, random) for _ in range(2))
    assert 0.7 <= simulation["alarms"](20, 30, compare_samples(*sides).detectable_rate, 100)[1] <= 0.9


def test_the_gate_catches_a_root_that_goes_from_5_to_50_percent():
    assert simulation["alarms"](20, 30, 0.5, 100)[1] >= 0.8
