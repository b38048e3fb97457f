"""Shares and spreads. What cannot be estimated is None, never 0."""

from collections.abc import Iterable
from math import fsum, isfinite, sqrt
from statistics import median

from msgspec import Struct

from tracelens.analysis.statistics.intervals import t_95, wilson


class Share(Struct):
    """`count` of `of`, with its Wilson 95% interval as fractions."""

    count: int
    of: int
    low: float | None
    high: float | None

    @property
    def rate(self) -> float | None:
        return self.count / self.of if self.of else None


class Estimate(Struct):
    value: float | None = None
    low: float | None = None
    high: float | None = None


class Spread(Struct):
    known: int
    unknown: int
    mean: float | None = None
    median: float | None = None
    deviation: float | None = None
    """The sample standard deviation, which divides by n - 1."""
    min: float | None = None
    max: float | None = None


def share(count: int, of: int) -> Share:
    return Share(count, of, *wilson(count, of)) if of else Share(0, 0, None, None)


def difference(old: Share, new: Share, correlation: float = 0) -> Estimate:
    """new - old, with Newcombe's 95% interval, which combines the two shares' own."""
    if old.rate is None or old.low is None or old.high is None:
        return Estimate()
    if new.rate is None or new.low is None or new.high is None:
        return Estimate()

    def margin(one: float, other: float) -> float:
        return sqrt(max(one * one - 2 * correlation * one * other + other * other, 0))

    change = new.rate - old.rate
    below, above = margin(new.rate - new.low, old.high - old.rate), margin(new.high - new.rate, old.rate - old.low)
    return Estimate(change, change - below, change + above)


def mean_of(values: Iterable[float | None]) -> Estimate:
    """The mean of the values that are known, with Student's 95% interval."""
    found = spread(values)
    if found.mean is None or found.deviation is None:
        return Estimate(found.mean)
    margin = t_95(found.known - 1) * found.deviation / sqrt(found.known)
    return Estimate(found.mean, found.mean - margin, found.mean + margin)


def spread(values: Iterable[float | None]) -> Spread:
    everything = list(values)
    known = [value for value in everything if value is not None and isfinite(value)]
    count, unknown = len(known), len(everything) - len(known)
    if not known:
        return Spread(0, unknown)
    mean = fsum(known) / count
    deviation = sqrt(fsum((value - mean) ** 2 for value in known) / (count - 1)) if count > 1 else None
    return Spread(count, unknown, mean, median(known), deviation, min(known), max(known))
