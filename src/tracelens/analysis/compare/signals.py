"""The yes-or-no facts about a run that the gate counts, such as whether it has a certain root."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from tracelens.analysis.figures import natural
from tracelens.analysis.statistics.tasks import Trials, task_of
from tracelens.results.summary import RunSummary, Tally

Topic = Literal["root", "verdict", "errors", "undecided"]
Cell = tuple[str, ...]
"""A suite's name, and a value for each label that runs are compared by."""
ANY_TASK = "\0"
"""In the place of a task, it makes a cell that holds those of all tasks, such as all the runs of one model."""


class Signal(NamedTuple):
    """A yes-or-no fact about a run, such as "it has this root" or "its outcome layer fails"."""

    suite: str
    topic: Topic
    name: str
    cell: Cell = ()
    """The one cell in which it is counted. By default it is counted in all of the suite's."""


class Side:
    """For the old runs or the new, which of them have each signal, and for which that is not known."""

    def __init__(self, runs: list[RunSummary], by: Sequence[str]) -> None:
        self.runs = sorted(runs, key=lambda run: natural(run.run))
        self.cells = [(run.suite, *map(run.label, by)) for run in self.runs]
        self.sizes = Counter(self.cells)
        self.shows: dict[Signal, dict[int, str]] = defaultdict(dict)
        self.unknown: dict[Signal, list[int]] = defaultdict(list)
        self.checks: dict[tuple[str, str], list[Tally]] = defaultdict(list)
        """Of the runs whose logs are whole."""
        self._members: dict[Cell, list[int]] = defaultdict(list)
        self.parts: dict[Cell, set[Cell]] = defaultdict(set)
        """For each cell that a signal can be counted in, the cells within which its runs are compared."""
        self._tasks = list(map(task_of, self.runs))
        for n, run in enumerate(self.runs):
            self._members[self.cells[n]].append(n)
            over_tasks = (run.suite, *(ANY_TASK if label == "task" else run.label(label) for label in by))
            own = {self.cells[n], over_tasks} - {(run.suite,), (run.suite, ANY_TASK)}
            for cell in own:
                self.parts[cell].add(self.cells[n])
            for topic, name, shown, message in _observe(run):
                for cell in ((), *own):
                    if shown:
                        self.shows[Signal(run.suite, topic, name, cell)][n] = message
                    else:
                        self.unknown[Signal(run.suite, topic, name, cell)].append(n)
            for tally in () if run.incomplete else run.tallies:
                self.checks[run.suite, tally.pattern].append(tally)

    def counts(self, signal: Signal, cells: Collection[Cell]) -> list[tuple[int, int]]:
        """In each cell, how many runs show the signal, and in how many that is known."""
        shown, unknown = (Counter(self.cells[n] for n in runs.get(signal, ())) for runs in (self.shows, self.unknown))
        return [(shown[cell], self.sizes[cell] - unknown[cell]) for cell in cells]

    def trials(self, signal: Signal, cells: Collection[Cell]) -> Trials:
        shown, unknown = self.shows.get(signal, {}), set(self.unknown.get(signal, ()))
        known = (n for cell in cells for n in self._members[cell] if n not in unknown)
        return Trials.of((self._tasks[n], n in shown) for n in known)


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
