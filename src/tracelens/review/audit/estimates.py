"""Estimates rates for all cases from a sample in which each case has a weight."""

from bisect import bisect_left
from collections.abc import Sequence
from math import ceil

from msgspec import Struct

from tracelens.analysis.statistics.intervals import wilson

Observation = tuple[float, bool]
"""How many cases of the population it stands for, and whether it counts towards the rate."""


class Estimate(Struct, kw_only=True):
    count: int
    of: int
    """This and `count` are of the sample, unweighted."""
    rate: float | None
    low: float
    high: float
    effective: float
    """The size of a simple random sample that would be as precise."""


def estimate(observations: Sequence[Observation], unseen: float = 0) -> Estimate:
    """The weighted rate, with a 95% Wilson interval on the effective sample size. Equal weights give plain Wilson.

    `unseen` counts the cases of strata with no observation. They could all go either way, so they widen the interval.
    """
    if not observations:
        return Estimate(count=0, of=0, rate=None, low=0, high=1, effective=0)
    total = sum(weight for weight, _ in observations)
    rate = sum(weight for weight, hit in observations if hit) / total
    # Kish's size is too kind when the misses are among the heavy cases, so the observed variance can lower it.
    effective = total**2 / sum(weight**2 for weight, _ in observations)
    if variance := sum((weight * (hit - rate)) ** 2 for weight, hit in observations) / total**2:
        effective = min(effective, rate * (1 - rate) / variance)
    low, high = wilson(rate * effective, effective)
    seen = total / (total + unseen)
    count = sum(hit for _, hit in observations)
    return Estimate(
        count=count, of=len(observations), rate=rate, low=low * seen, high=1 - (1 - high) * seen, effective=effective
    )


def more_needed(found: Estimate, margin: float) -> int:
    """Further cases, drawn in the same way, for an interval of ±margin if the rate holds. With none yet, at 50%."""
    rate, worth = (0.5, 1.0) if found.rate is None else (found.rate, found.effective / found.of)

    def is_enough(cases: int) -> bool:
        low, high = wilson(rate * cases * worth, cases * worth)
        return (high - low) / 2 <= margin

    return max(0, bisect_left(range(ceil(1 / margin**2 / worth) + 1), True, key=is_enough) - found.of)
