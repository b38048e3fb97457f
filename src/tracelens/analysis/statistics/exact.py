"""Has anything become more frequent? Fisher's exact test, one-sided, allowing for the number of things tested."""

from collections.abc import Iterable, Sequence
from functools import cache
from math import lgamma, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RARE = 0.05
"""The rate that `power` and `detectable` start from."""
_ROUNDING = 1 + 1e-9


class Counts(NamedTuple):
    """In how many of the old runs, and of the new, something was seen."""

    old: int
    old_runs: int
    new: int
    new_runs: int

    def swapped(self) -> "Counts":
        return Counts(self.new, self.new_runs, self.old, self.old_runs)


class Test(NamedTuple):
    p: float
    attainable: NDArray[np.float64]
    """Every p that the same totals could have given, ascending."""


def rise(strata: Iterable[Counts]) -> Test:
    """How likely so many on the new side would be if, within each stratum, the side made no difference."""
    chances, excess = np.ones(1), 0
    for old, old_runs, new, new_runs in strata:
        fewest, stratum = _hypergeometric(old + new, old_runs, new_runs)
        chances, excess = np.convolve(chances, stratum), excess + new - fewest
    tails = np.minimum(np.cumsum(chances[::-1]), 1)
    return Test(float(tails[-1 - excess]), tails)


def adjusted(tests: Sequence[Test]) -> list[float]:
    """Holm's step-down correction, for discrete tests.

    Holm charges p for each test still in play. A test of a rare event cannot give so small a p that often, or at all,
    so each is charged only its real chance of doing so. That keeps the same bound on false alarms and finds more.
    """
    order = sorted(range(len(tests)), key=lambda n: tests[n].p)
    levels = np.array([tests[n].p for n in order]) * _ROUNDING
    charged = np.zeros(len(tests))
    for rank, n in enumerate(order):
        charged[: rank + 1] += _chance_of(tests[n], levels[: rank + 1])
    result = np.empty(len(tests))
    result[order] = np.minimum(np.maximum.accumulate(charged), 1)
    return result.tolist()


def level_for_one_more(tests: Sequence[Test], alpha: float) -> float:
    """About how small a p a further test would need, beside these, to raise an alarm."""
    levels = np.geomspace(alpha / (len(tests) + 1), alpha, 50)
    charged = levels + sum(_chance_of(test, levels) for test in tests)
    return float(levels[charged <= alpha * _ROUNDING].max())


def power(rate: float, old_runs: int, new_runs: int, alpha: float) -> float:
    """About how often a rise from RARE to `rate` is found: the normal approximation with a continuity correction."""
    normal, scale = NormalDist(), 1 / old_runs + 1 / new_runs
    pooled = (RARE * old_runs + rate * new_runs) / (old_runs + new_runs)
    needed = -normal.inv_cdf(alpha) * sqrt(pooled * (1 - pooled) * scale) + scale / 2
    return normal.cdf((rate - RARE - needed) / sqrt(RARE * (1 - RARE) / old_runs + rate * (1 - rate) / new_runs))


def detectable(old_runs: int, new_runs: int, alpha: float) -> float | None:
    """The lowest rate to which a rise from RARE is found four times in five."""
    rates = (hundredths / 100 for hundredths in range(round(100 * RARE) + 1, 101))
    return next((rate for rate in rates if power(rate, old_runs, new_runs, alpha) >= 0.8), None)


def _chance_of(test: Test, levels: NDArray[np.float64]) -> NDArray[np.float64]:
    """How often the test gives a p within each level when nothing has changed."""
    return np.concatenate(([0], test.attainable))[np.searchsorted(test.attainable, levels, side="right")]


@cache
def _hypergeometric(seen: int, old_runs: int, new_runs: int) -> tuple[int, NDArray[np.float64]]:
    """The fewest of `seen` that can fall on the new side, and the chance of each number from there up."""
    possible = range(max(0, seen - old_runs), min(seen, new_runs) + 1)
    logs = -np.array([sum(lgamma(n + 1) for n in (k, new_runs - k, seen - k, old_runs - seen + k)) for k in possible])
    weights = np.exp(logs - logs.max())
    return possible[0], weights / weights.sum()
