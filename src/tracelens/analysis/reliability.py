"""Reliability over trials: does a task go the same way each time that it is tried?"""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import comb, fsum

from msgspec import Struct

from tracelens.analysis.figures import natural
from tracelens.analysis.grouping import Cell, by_check
from tracelens.groups import grouped
from tracelens.results.summary import RunSummary

MOST_K = 10


class TaskTrials(Struct):
    """The trials of one task in one cell."""

    labels: dict[str, str]
    passed: int
    of: int


class RootTrials(Struct):
    """A root, and in how many of the repeated tasks it is in every trial, or in only some."""

    suite: str
    check: str
    always: int
    sometimes: int


class Reliability(Struct):
    """How consistently tasks pass. It covers only the tasks that were tried more than once in a cell."""

    always_pass: int
    flaky: list[TaskTrials]
    never_pass: list[TaskTrials]
    roots: list[RootTrials]


def trials_by_task(runs: Iterable[RunSummary]) -> dict[tuple[str, str], list[RunSummary]]:
    """Runs with a `trial` and no `task` are trials of one task. A run with neither repeats nothing."""
    trials = (run for run in runs if "task" in run.labels or "trial" in run.labels)
    return grouped(trials, lambda run: (run.suite, run.labels.get("task", "")))


def pass_k(runs: list[RunSummary]) -> list[float]:
    """For k from 1 up, the chance that k trials of a task all pass, as far as every task has k trials."""
    counts = [(_passes(trials), len(trials)) for trials in trials_by_task(runs).values()]
    most = min(min((of for _, of in counts), default=0), MOST_K)
    return [fsum(comb(passed, k) / comb(of, k) for passed, of in counts) / len(counts) for k in range(1, most + 1)]


def reliability(cells: Mapping[Cell, list[RunSummary]], labels: list[str]) -> Reliability | None:
    tasks: list[TaskTrials] = []
    always, sometimes = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for values, runs in cells.items():
        for (_, task), trials in trials_by_task(runs).items():
            if len(trials) < 2:
                continue
            named = dict(zip(labels, values, strict=True)) | ({"task": task} if task else {})
            tasks.append(TaskTrials(named, _passes(trials), len(trials)))
            for root, cases in by_check(trials, lambda tally: tally.roots).items():
                (always if len(cases) == len(trials) else sometimes)[root] += 1
    if not tasks:
        return None
    tasks.sort(key=lambda task: (task.passed / task.of, [natural(value) for value in task.labels.values()]))
    roots = sorted(always + sometimes, key=lambda root: (-always[root], -sometimes[root], root))
    return Reliability(
        always_pass=sum(task.passed == task.of for task in tasks),
        flaky=[task for task in tasks if 0 < task.passed < task.of],
        never_pass=[task for task in tasks if not task.passed],
        roots=[RootTrials(*root, always[root], sometimes[root]) for root in roots],
    )


def _passes(runs: list[RunSummary]) -> int:
    return sum(run.verdict == "pass" for run in runs)
