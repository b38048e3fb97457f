"""The tables of a report that go cell by cell: pass rates, scores, and reliability over trials."""

from collections.abc import Callable, Iterator

from tracelens.analysis.figures import NOT_ESTIMABLE, named_labels, percent, percent_range
from tracelens.analysis.report import Cell as CellFigures
from tracelens.analysis.report import Figures
from tracelens.render.document import Block, Cell, Heat, Table, Text
from tracelens.render.parts import counted, folded_table, left_out
from tracelens.text import plural

MOST_ROWS, _MOST_COLUMNS, _FIRST_ROWS = 100, 6, 8
_Tile = Callable[[CellFigures], Text]


def pass_rates(figures: Figures, by: list[str], title: str = "") -> Iterator[Block]:
    def tile(cell: CellFigures) -> Text:
        share = cell.passed
        if share.rate is None or share.low is None or share.high is None:
            return Text(NOT_ESTIMABLE, "muted", "0 runs")
        undecided = share.of - share.count - cell.any_failure.count
        detail = f"{counted(share)} ({percent_range(share.low, share.high)})" + f", {undecided:,} ?" * bool(undecided)
        return Heat(percent(share.rate), detail=detail, heat=1 - share.rate)

    return _grid(figures, by, title, "passed", tile)


def scores(figures: Figures, by: list[str], title: str = "") -> Iterator[Block]:
    means = [cell.score.mean for cell in figures.cells if cell.score.mean is not None]
    best, worst = max(means, default=1), min(means, default=1)

    def tile(cell: CellFigures) -> Text:
        score = cell.score
        detail = f"{score.known:,} of " * bool(score.unknown) + plural(cell.runs, "run")
        detail += f", {cell.undecided_checks:,} ?" * bool(cell.undecided_checks)
        if score.mean is None:
            return Text(NOT_ESTIMABLE, "muted", detail)
        deviation = "" if score.deviation is None else f" ± {100 * score.deviation:.1f}"
        # Cells that differ by a hair must not look far apart.
        return Heat(percent(score.mean) + deviation, detail=detail, heat=(best - score.mean) / max(best - worst, 0.1))

    return _grid(figures, by, title, "score", tile)


def _grid(figures: Figures, by: list[str], title: str, measure: str, tile: _Tile) -> Iterator[Block]:
    """The last label runs across, unless it has too many values for that."""
    columns = list(dict.fromkeys(cell.labels[by[-1]] for cell in figures.cells)) if by else []
    down, columns = (by[:-1], columns) if len(by) > 1 and len(columns) <= _MOST_COLUMNS else (by, [measure])
    rows: dict[tuple[str, ...], list[Cell]] = {}
    for cell in figures.cells:
        if cell.runs or down != by or len(figures.cells) <= MOST_ROWS:
            key = tuple(cell.labels[name] for name in down)
            rows.setdefault(key, [*key] or ["all runs"]).append(tile(cell))
    yield Table([*(down or [""]), *columns], list(rows.values())[:MOST_ROWS], title)
    yield from left_out(list(rows), MOST_ROWS, "row")


def over_trials(figures: Figures, by: list[str]) -> Iterator[Block]:
    if not (found := figures.reliability):
        return
    tried = found.always_pass + len(found.flaky) + len(found.never_pass)
    yield Text(
        f"{plural(tried, 'task')} had several trials{' in one cell' * bool(by)}: {found.always_pass:,} always passed, "
        f"{len(found.flaky):,} only sometimes and {len(found.never_pass):,} never."
    )
    yield from _pass_k(figures, by)
    if found.roots:
        several = len({root.suite for root in found.roots}) > 1
        rows = [(f"{root.suite}: " * several + root.check, root.always, root.sometimes) for root in found.roots]
        head = ["root", "tasks with it in every trial", "in only some (flaky)"]
        yield from folded_table(head, rows, _FIRST_ROWS, "rarer root")
    for title, tasks in (("Tasks that never pass", found.never_pass), ("Flaky tasks", found.flaky)):
        if tasks:
            passed = [(named_labels(one.labels) or "all runs", f"{one.passed:,} of {one.of:,}") for one in tasks]
            yield Table(["task", "passed"], passed[:MOST_ROWS], title, folded=len(tasks) > _FIRST_ROWS)


def _pass_k(figures: Figures, by: list[str]) -> Iterator[Block]:
    cells = [cell for cell in figures.cells if len(cell.pass_k) > 1][:MOST_ROWS]
    if not cells:
        return
    most = max(len(cell.pass_k) for cell in cells)
    shown = [k for k in range(1, most + 1) if k <= 4 or k == most]
    rows = [
        [
            *(cell.labels.values() or ["all runs"]),
            *(percent(cell.pass_k[k - 1]) if k <= len(cell.pass_k) else "–" for k in shown),
        ]
        for cell in cells
    ]
    yield Table([*(by or [""]), *(f"pass^{k}" for k in shown)], rows)
    yield Text("pass^k is the chance that k trials of the same task all pass.", "muted")
