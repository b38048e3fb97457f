"""The result of a comparison: its verdict, and how each rate changed from the old runs to the new."""

from typing import Literal

from msgspec import Struct

from tracelens.analysis.figures import named_labels
from tracelens.analysis.statistics.describe import Estimate, Share

VERSION = 1
ALPHA = 0.03
"""Leaves a margin under one false alarm in twenty."""

Direction = Literal["new", "gone", "more", "less", "same"]
Verdict = Literal["regression", "unchecked", "undecided", "too few runs", "no regression"]


class Change(Struct, kw_only=True):
    suite: str
    name: str
    change: Direction
    significant: bool
    """Beyond chance, allowing for everything else that was tested."""
    old: Share
    new: Share
    difference: Estimate
    p: float
    """One-sided in the direction of the change, and adjusted."""
    examples: list[str]
    """From the side where it is more frequent."""
    message: str
    cell: dict[str, str] = {}
    """The labels of the one cell that it was counted in, if it was."""

    @property
    def title(self) -> str:
        return f"{self.name} with {named_labels(self.cell)}" if self.cell else self.name


class Critical(Struct):
    suite: str
    check: str
    runs: int
    examples: list[str]
    message: str


class Comparison(Struct, kw_only=True):
    tracelens_comparison: int = VERSION
    verdict: Verdict
    old_runs: int
    new_runs: int
    simulated_runs: int
    by: list[str]
    alpha: float
    tests: int
    """How many distinct things could have failed the gate."""
    too_few_runs: bool
    detectable_rate: float | None
    """A root that goes from 5% of runs to this rate is caught about four times in five, in the smallest suite."""
    regressions: list[str]
    suspected: list[str]
    """Rises in a single cell that have too few runs behind them to be called a regression, or to be passed."""
    critical: list[Critical]
    roots: list[Change]
    verdicts: list[Change]
    tool_errors: list[Change]
    cells: list[Change]
    """What has risen in a single cell."""
    undecided: list[Change]
    not_compared: list[str]
    unchecked: list[str]
    notes: list[str]


def exit_status(comparison: Comparison, *, strict: bool = True) -> int:
    statuses = {"no regression": 0, "regression": 1, "unchecked": 2, "undecided": 3, "too few runs": 3 if strict else 0}
    return statuses[comparison.verdict]


def is_worse(change: Change) -> bool:
    return change.significant and change.change in ("new", "more")
