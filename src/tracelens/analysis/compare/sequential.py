"""Stopping a study as soon as a regression is certain, within the same bound on false alarms as one comparison.

The gate is run on the trials so far after each tenth of the study. Each of those looks spends a small part of alpha,
and the comparison at the end has the rest, so together they raise a false alarm no more often than alpha.
"""

from collections.abc import Sequence
from math import ceil

from tracelens.analysis.compare.gate import compare_samples
from tracelens.analysis.compare.result import ALPHA, Comparison
from tracelens.analysis.sample import Sample
from tracelens.results.summary import RunSummary

LOOKS = 10
_EARLY_PART = 0.3
"""The part of alpha that the looks before the end share."""


class SequentialGate:
    def __init__(self, old: Sample, planned: int, *, by: Sequence[str] = (), alpha: float = ALPHA) -> None:
        self._old, self._by, self._alpha = old, by, alpha
        self._looks = sorted({ceil(planned * look / LOOKS) for look in range(1, LOOKS)} - {planned})
        self._each_look = alpha * _EARLY_PART / max(len(self._looks), 1)
        self._last_look = alpha - self._each_look * len(self._looks)
        self._planned = planned
        self._counted = 0
        self._in_order: list[RunSummary] = []
        self._ahead: dict[int, list[RunSummary]] = {}
        self.certain: Comparison | None = None
        """The comparison that showed a regression before the end, if one did."""

    def detectable_rate(self) -> float | None:
        """The rate to which a root must rise from 5% of runs for the planned trials to show it four times in five."""
        like_the_old = [self._old.runs[n % len(self._old.runs)] for n in range(self._planned)]
        return compare_samples(self._old, Sample(like_the_old), alpha=self._last_look).detectable_rate

    def add(self, position: int, *runs: RunSummary) -> bool:
        """Takes the runs of the trial with this place in the plan, from 0, and says whether the study can stop.

        Trials that fail often end sooner than the rest, so a trial counts only once all those before it have ended.
        """
        self._ahead[position] = list(runs)
        if not self.certain and any(tally.critical and tally.failed for run in runs for tally in run.tallies):
            self._look([*self._in_order, *runs])
        while not self.certain and self._counted in self._ahead:
            self._in_order += self._ahead.pop(self._counted)
            self._counted += 1
            if self._counted in self._looks and self._in_order:
                self._look(self._in_order)
        return self.certain is not None

    def conclude(self, new: Sample) -> Comparison:
        comparison = self.certain or compare_samples(self._old, new, by=self._by, alpha=self._last_look)
        comparison.alpha = self._alpha
        return comparison

    def _look(self, runs: list[RunSummary]) -> None:
        comparison = compare_samples(self._old, Sample(runs), by=self._by, alpha=self._each_look)
        if comparison.verdict == "regression":
            comparison.not_compared = []  # cells whose trials had not come yet are no fault
            comparison.notes.append(f"The regression was certain after {len(runs):,} of {self._planned:,} trials.")
            self.certain = comparison
