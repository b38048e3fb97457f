"""The two ways in which the analyses sort runs: into the cells of a study, and by what their checks found."""

from collections.abc import Callable, Iterable, Sequence

from tracelens.analysis.figures import natural
from tracelens.groups import grouped
from tracelens.results.summary import RunSummary, Tally

Cell = tuple[str, ...]
"""A value for each of some labels."""


def by_cell(runs: Iterable[RunSummary], labels: Sequence[str]) -> dict[Cell, list[RunSummary]]:
    return grouped(runs, lambda run: tuple(map(run.label, labels)))


def cells_in(runs: Iterable[RunSummary], labels: Sequence[str]) -> list[Cell]:
    """In the order in which a table shows them."""
    return sorted(by_cell(runs, labels), key=lambda cell: list(map(natural, cell)))


def by_check(
    runs: Iterable[RunSummary], wanted: Callable[[Tally], object] = bool
) -> dict[tuple[str, str], list[tuple[RunSummary, Tally]]]:
    """The wanted tallies with their runs, under the suite and the pattern of the check."""
    found = ((run, tally) for run in runs for tally in filter(wanted, run.tallies))
    return grouped(found, lambda one: (one[0].suite, one[1].pattern))
