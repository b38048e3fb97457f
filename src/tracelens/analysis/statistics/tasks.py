"""Intervals for runs that repeat tasks. Trials of one task tend to go alike, so they tell less than as many tasks."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import fsum, sqrt
from typing import NamedTuple

from tracelens.analysis.statistics.describe import Estimate, Share, difference, share
from tracelens.analysis.statistics.intervals import Z_95, t_95, wilson
from tracelens.results.summary import RunSummary


class Trials(NamedTuple):
    """For each task, how many runs it has and how many of them show something."""

    runs: Counter[Hashable]
    shown: Counter[Hashable]

    @classmethod
    def of(cls, outcomes: Iterable[tuple[Hashable, bool]]) -> "Trials":
        listed = list(outcomes)
        return cls(Counter(task for task, _ in listed), Counter(task for task, shown in listed if shown))

    @property
    def repeat_tasks(self) -> bool:
        """Runs that are all of one task can only speak of that task, and for that they are independent."""
        return 1 < len(self.runs) < self.runs.total()

    def as_one_task(self) -> "Trials":
        return Trials(Counter({None: self.runs.total()}), Counter({None: self.shown.total()}))

    def residuals(self) -> dict[Hashable, float]:
        """How far each task pulls the overall rate up or down."""
        count, of = self.shown.total(), self.runs.total()
        return {task: (self.shown[task] - runs * count / of) / of for task, runs in self.runs.items()}

    def share(self) -> Share:
        """Wilson's interval, for as many independent runs as these are worth (Korn and Graubard's effective size)."""
        count, of, tasks = self.shown.total(), self.runs.total(), len(self.runs)
        if not self.repeat_tasks:
            return share(count, of)
        rate, least = count / of, of * of / sum(runs * runs for runs in self.runs.values())
        variance = tasks / (tasks - 1) * fsum(one * one for one in self.residuals().values())
        if count in (0, of):
            worth = least  # nothing shows how alike the trials of a task are, so they are taken to be the same
        else:
            estimated = rate * (1 - rate) / variance if variance else of
            worth = max(least, min(estimated * (Z_95 / t_95(tasks - 1)) ** 2, of))
        return Share(count, of, *wilson(rate * worth, worth))


def task_of(run: RunSummary) -> Hashable:
    """A run with no `task` label is a task of its own."""
    return (run.suite, run.labels["task"]) if "task" in run.labels else id(run)


def share_of(runs: Sequence[RunSummary], shown: Iterable[bool]) -> Share:
    return Trials.of(zip(map(task_of, runs), shown, strict=True)).share()


def change_between(old: Trials, new: Trials) -> Estimate:
    """new - old. A task that both sides ran is as hard on both, which narrows the interval again."""
    plain = difference(share(old.shown.total(), old.runs.total()), share(new.shown.total(), new.runs.total()))
    if plain.low is None or plain.high is None or not (old.repeat_tasks or new.repeat_tasks):
        return plain
    before, after = old.residuals(), new.residuals()
    spread = sqrt(fsum(one * one for one in before.values()) * fsum(one * one for one in after.values()))
    correlation = fsum(before[task] * after.get(task, 0) for task in before) / spread if spread else 0
    wide = difference(old.share(), new.share(), correlation)
    assert wide.low is not None and wide.high is not None
    return Estimate(plain.value, min(plain.low, wide.low), max(plain.high, wide.high))
