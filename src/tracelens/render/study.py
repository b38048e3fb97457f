"""What is shown while a study runs, and when it ends."""

from collections import Counter
from collections.abc import Mapping
from itertools import product

from tracelens.analysis.figures import dollars
from tracelens.render.styled import STATUS, Line, progress_bar, spaced
from tracelens.render.tables import table
from tracelens.results.check import Status
from tracelens.results.summary import RunSummary
from tracelens.text import one_line


def progress_text(done: int, planned: int, failed: int, cost: float, seconds_left: float | None) -> str:
    parts = [f"{progress_bar(done / planned)} {done:,} of {planned:,} trials"]
    parts += [f"{failed:,} failed"] * bool(failed) + [dollars(cost)] * bool(cost)
    if seconds_left:
        size, unit = (3600, "h") if seconds_left > 7200 else (60, "min") if seconds_left > 120 else (1, "s")
        parts.append(f"about {max(1, round(seconds_left / size))} {unit} left")
    return " · ".join(parts)


def trial_line(name: str, run: RunSummary) -> Line:
    """For a trial that did not pass: its first root, or else its first doubt."""
    reasons = [*(f"{root}: {message}" for root, message in run.roots.items()), *run.doubts, ""]
    more = f" (and {len(run.roots) - 1} more)" if len(run.roots) > 1 else ""
    return [spaced(STATUS[run.verdict], f"{name}  "), (one_line(reasons[0], 160) + more, "text")]


def cell_lines(
    matrix: dict[str, list[str]], cells: Mapping[tuple[str, ...], Counter[Status]], cost: float
) -> list[Line]:
    lines = [f"  cost {dollars(cost)}, by the logs' own figures"] if cost else []
    if len(cells) > 1:
        rows = [
            (*cell, cells[cell]["pass"], cells[cell]["fail"], cells[cell]["undecided"])
            for cell in product(*matrix.values())
            if cell in cells
        ]
        numbers = range(len(matrix), len(matrix) + 3)
        lines += ["", *table([(*matrix, "passed", "failed", "undecided"), *rows], numbers, "  ")]
    return [[(line, "text")] for line in lines]
