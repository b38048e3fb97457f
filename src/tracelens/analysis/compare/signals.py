"""The yes-or-no facts about a run that the gate counts, such as whether it has a certain root."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import comb, prod
from typing import Literal, NamedTuple

from tracelens.analysis.figures import natural
from tracelens.analysis.grouping import Cell
from tracelens.analysis.statistics.exact import Counts
from tracelens.analysis.statistics.tasks import Trials, task_of
from tracelens.groups import grouped
from tracelens.results.summary import RunSummary

Topic = Literal["root", "verdict", "errors", "undecided"]
ANY_TASK = "\0"
"""In the place of a task, it makes a cell that holds those of all tasks, such as all the runs of one model."""
WORTH_NAMING = 0.05
"""A rise in one cell is named if its p is this small, before allowing for the other tests."""


class Signal(NamedTuple):
    """A yes-or-no fact about a run, such as "it has this root" or "its outcome layer fails"."""

    suite: str
    topic: Topic
    name: str
    cell: Cell
    """The values of the labels of the runs in which it is counted. With none, it is counted in all of the suite's."""


class Side:
    """For the old runs or the new, which of them have each signal, and for which that is not known.

    Runs are compared only within a stratum, which is a suite's name with a value for each label in `by`.
    """

    def __init__(self, runs: list[RunSummary], by: Sequence[str]) -> None:
        self.runs = sorted(runs, key=lambda run: natural(run.run))
        self._strata = [(run.suite, *map(run.label, by)) for run in self.runs]
        self._tasks = list(map(task_of, self.runs))
        self.members = grouped(range(len(runs)), self._strata.__getitem__)
        self.shows: dict[Signal, dict[int, str]] = defaultdict(dict)
        self.unknown: dict[Signal, list[int]] = defaultdict(list)
        for n, run in enumerate(self.runs):
            cells = _cells_holding(self._strata[n], by)
            for topic, name, shown, message in _observe(run):
                for cell in cells:
                    if shown:
                        self.shows[Signal(run.suite, topic, name, cell)][n] = message
                    else:
                        self.unknown[Signal(run.suite, topic, name, cell)].append(n)

    def size(self, strata: list[Cell]) -> int:
        return sum(len(self.members[stratum]) for stratum in strata)

    def counts(self, signal: Signal, strata: list[Cell]) -> list[tuple[int, int]]:
        """In each stratum, how many runs show the signal, and in how many that is known."""
        shown, unknown = (Counter(self._strata[n] for n in runs.get(signal, ())) for runs in (self.shows, self.unknown))
        return [(shown[stratum], len(self.members[stratum]) - unknown[stratum]) for stratum in strata]

    def trials(self, signal: Signal, strata: list[Cell]) -> Trials:
        shown, unknown = self.shows.get(signal, {}), set(self.unknown.get(signal, ()))
        known = (n for stratum in strata for n in self.members[stratum] if n not in unknown)
        return Trials.of((self._tasks[n], n in shown) for n in known)


class Sides:
    def __init__(self, old: list[RunSummary], new: list[RunSummary], by: Sequence[str]) -> None:
        self.by = by
        self.both = self.before, self.after = Side(old, by), Side(new, by)
        self.strata: dict[tuple[str, Cell], list[Cell]] = {}
        """For each suite and cell that a signal can be counted in, the strata that both sides have runs in."""
        for stratum in sorted(self.before.members.keys() & self.after.members.keys()):
            for cell in _cells_holding(stratum, by):
                self.strata.setdefault((stratum[0], cell), []).append(stratum)

    def signals(self, topics: list[Topic], *, in_cells: bool = False) -> list[Signal]:
        """Those that some run shows. With `in_cells`, also those of the cells that are tested on their own."""
        places = {(suite, cell) for suite, cell in self.strata if not cell or (in_cells and self._tells(suite, cell))}
        shown = {*self.before.shows, *self.after.shows}
        return sorted(one for one in shown if one.topic in topics and (one.suite, one.cell) in places)

    def _tells(self, suite: str, cell: Cell) -> bool:
        """Whether the cell is one of several in its suite, with enough runs to show anything."""
        strata = self.strata[suite, cell]
        is_another_cell = ANY_TASK in cell and len(strata) == 1
        ways = prod(comb(self.before.size([one]) + self.after.size([one]), self.after.size([one])) for one in strata)
        return not is_another_cell and len(strata) < len(self.strata[suite, ()]) and ways >= 1 / WORTH_NAMING

    def outline(self, signal: Signal) -> object:
        """Equal for signals that the very same runs show. They are one test."""
        shown = (tuple(runs.get(signal, ())) for side in self.both for runs in (side.shows, side.unknown))
        return signal.suite, signal.cell, *shown

    def counts(self, signal: Signal) -> list[Counts]:
        old, new = (side.counts(signal, self.strata[signal.suite, signal.cell]) for side in self.both)
        return [Counts(*before, *after) for before, after in zip(old, new, strict=True)]


def _cells_holding(stratum: Cell, by: Sequence[str]) -> set[Cell]:
    """The whole suite, the stratum by itself, and the stratum with those of the other tasks."""
    over_tasks = tuple(ANY_TASK if label == "task" else value for label, value in zip(by, stratum[1:], strict=True))
    return {(), stratum[1:], over_tasks} - {(ANY_TASK,)}


def _observe(run: RunSummary) -> Iterator[tuple[Topic, str, bool, str]]:
    """What the run shows (True) and what it leaves open (False)."""
    for tally in run.tallies:
        if tally.roots or tally.undecided:
            yield "root", tally.pattern, bool(tally.roots), tally.message
        if tally.undecided and not run.incomplete:
            yield "undecided", tally.pattern, True, tally.doubt
    if run.incomplete and run.undecided:
        yield "undecided", "checks of an incomplete log", True, run.incomplete
    # Many different mistakes, each too rare to stand out, still add up to more failing runs.
    if run.fails:
        yield "verdict", "any check fails", True, ""
    for layer, status in run.layers.items():
        if status == "fail":
            yield "verdict", f"the {layer} layer fails", True, ""
    if any(errors.recovered for errors in run.tool_errors.values()):
        yield "errors", "a recovered tool error", True, ""
    if any(errors.unrecovered for errors in run.tool_errors.values()):
        yield "errors", "an unrecovered tool error", True, ""
    if run.tool_errors:
        yield "errors", "any tool error", True, ""
    for tool, errors in run.tool_errors.items():
        yield "errors", f"an error from {tool}", True, errors.first
