"""A difference in differences of means, with a percentile bootstrap interval."""

from collections.abc import Sequence
from math import fsum

import numpy as np
from numpy.typing import NDArray

from tracelens.analysis.statistics.describe import Estimate

RESAMPLES = 20_000
_AT_A_TIME = 1_000
_SIGNS = (1, -1, -1, 1)


def difference_in_differences(cells: Sequence[Sequence[float]], seed: int) -> Estimate:
    """(d - c) - (b - a) for the cells a, b, c, d, each resampled on its own. One run has no spread to resample."""
    if not all(cells):
        return Estimate()
    value = fsum(sign * fsum(cell) / len(cell) for sign, cell in zip(_SIGNS, cells, strict=True))
    if min(map(len, cells)) < 2:
        return Estimate(_tidy(value))
    random = np.random.default_rng(seed)
    resampled = sum(sign * _resampled_means(cell, random) for sign, cell in zip(_SIGNS, cells, strict=True))
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Estimate(_tidy(value), _tidy(low), _tidy(high))


def _resampled_means(cell: Sequence[float], random: np.random.Generator) -> NDArray[np.float64]:
    """The order of the runs changes nothing."""
    values, counts = np.unique(cell, return_counts=True)
    size, rounds = len(cell), range(RESAMPLES // _AT_A_TIME)
    if size > 8 * len(values):  # it is quicker to draw how often each score comes up than to draw each run
        sums = [(random.multinomial(size, counts / size, _AT_A_TIME) * values).sum(axis=1) for _ in rounds]
    else:
        runs = values.repeat(counts)
        sums = [runs[random.integers(size, size=(size, _AT_A_TIME))].sum(axis=0) for _ in rounds]
    return np.concatenate(sums, dtype=np.float64) / size


def _tidy(value: float) -> float:
    """Rounding error must not move a bound of exactly zero to one side of it."""
    return round(float(value), 12) + 0.0
