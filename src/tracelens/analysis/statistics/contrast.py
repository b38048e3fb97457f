"""A difference in differences of means, with an interval that holds in small cells, and with a bootstrap interval."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from math import fsum, sqrt

import numpy as np
from numpy.typing import NDArray

from tracelens.analysis.statistics.describe import Estimate
from tracelens.analysis.statistics.intervals import t_95

RESAMPLES = 20_000
FEWEST_UNUSUAL = 10
"""With fewer runs than this off their cell's usual score, the mistakes that matter most may not have come up yet."""
_AT_A_TIME = 1_000
_SIGNS = (1, -1, -1, 1)


def difference_in_differences(cells: Sequence[Sequence[tuple[Hashable, float]]]) -> Estimate:
    """(d - c) - (b - a) for the cells a, b, c, d, each of which holds its runs' tasks and scores."""
    scores = [[score for _, score in cell] for cell in cells]
    unusual = sum(len(cell) - max(Counter(cell).values(), default=0) for cell in scores)
    if min(map(len, scores)) < 2 or unusual < FEWEST_UNUSUAL:
        return _without_interval(scores)
    value, margin = _value(scores), max(_margin_over_runs(scores), _margin_over_tasks(cells))
    return Estimate(_tidy(value), _tidy(value - margin), _tidy(value + margin))


def _without_interval(cells: Sequence[Sequence[float]]) -> Estimate:
    return Estimate(_tidy(_value(cells))) if all(cells) else Estimate()


def _value(cells: Sequence[Sequence[float]]) -> float:
    return fsum(sign * fsum(cell) / len(cell) for sign, cell in zip(_SIGNS, cells, strict=True))


def _margin_over_runs(cells: Sequence[Sequence[float]]) -> float:
    """Welch's t interval."""
    variances = [(float(np.var(sorted(cell), ddof=1)) / len(cell), len(cell) - 1) for cell in cells]
    total = fsum(variance for variance, _ in variances)
    return t_95(total**2 / fsum(variance**2 / degrees for variance, degrees in variances)) * sqrt(total)


def _margin_over_tasks(cells: Sequence[Sequence[tuple[Hashable, float]]]) -> float:
    """The t interval with tasks as the independent units. A task that is hard in every cell cancels out."""
    if all(len({task for task, _ in cell}) in (1, len(cell)) for cell in cells):
        return 0
    pull = defaultdict[Hashable, float](float)
    for sign, cell in zip(_SIGNS, cells, strict=True):
        mean = fsum(score for _, score in cell) / len(cell)
        for task, score in cell:
            pull[task] += sign * (score - mean) / len(cell)
    return t_95(len(pull) - 1) * sqrt(len(pull) / (len(pull) - 1) * fsum(one * one for one in pull.values()))


def bootstrap(cells: Sequence[Sequence[float]], seed: int) -> Estimate:
    """The same difference with a percentile interval, each cell resampled on its own. One run has no spread."""
    if min(map(len, cells)) < 2:
        return _without_interval(cells)
    random = np.random.default_rng(seed)
    resampled = sum(sign * _resampled_means(cell, random) for sign, cell in zip(_SIGNS, cells, strict=True))
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Estimate(_tidy(_value(cells)), _tidy(low), _tidy(high))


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
