"""Builds the document that `history` shows."""

from collections.abc import Iterator, Sequence
from datetime import UTC

from tracelens.analysis.figures import named_labels
from tracelens.analysis.history import CellHistory, History, PastStudy, Point, RootHistory
from tracelens.analysis.statistics.describe import Estimate, Share
from tracelens.render.document import Block, Cell, Document, Sections, Table, Text
from tracelens.render.parts import counted, left_out, listed, share_bar, simulated_warning
from tracelens.text import clip, plural, some

_LEVELS = "▁▂▃▄▅▆▇█"
_LATEST_IN_A_TREND, _FEW_CELLS, _MOST_ROOTS = 30, 4, 25
_POINT_HEAD = ("passed", "pass rate (95% interval)", "cost of a run")


def history_document(history: History) -> Document:
    studies = history.studies
    runs = sum(study.all_runs.passed.of for study in studies)
    sections: Sections = {
        "Studies": _studies(studies),
        "Likely roots": _roots(history) if history.roots else [Text("No check failed in any study.")],
        "Cells": _cells(history.cells) if len(history.cells) > 1 else [],
        "Not read": listed(history.unchecked),
    }
    subtitle = f"{plural(len(studies), 'study', 'studies')}, {plural(runs, 'run')}"
    return Document("History", subtitle, simulated_warning(history.simulated_runs, runs), sections)


def _number(index: int) -> str:
    return f"#{index + 1}"


def _studies(studies: list[PastStudy]) -> Iterator[Block]:
    rows: list[list[Cell]] = [
        [_number(n), f"{study.started_at.astimezone(UTC):%Y-%m-%d %H:%M}", *_point(study.all_runs)]
        for n, study in enumerate(studies)
    ]
    yield Table(["", "started (UTC)", *_POINT_HEAD], rows)
    yield [Text(f"{_number(n)} {study.folder}", detail=_about(study, n)) for n, study in enumerate(studies)]


def _about(study: PastStudy, index: int) -> str:
    first = f"commit {study.commit.id[:7]}: {study.commit.subject}" if study.commit else ""
    said = [_changed(study) if index else first]
    if study.cut_short:
        said.append(f"only {study.all_runs.passed.of:,} of {study.planned:,} trials: {study.cut_short}")
    return "; ".join(filter(None, said))


def _changed(study: PastStudy) -> str:
    return some(study.changes, 6, "; ") or "nothing that the study records had changed"


def _point(point: Point) -> list[Cell]:
    return [counted(point.passed), share_bar(point.passed), _cost(point.cost_usd)]


def _cost(cost: Estimate) -> Cell:
    if cost.value is None:
        return Text("unknown", "muted")
    interval = "" if cost.low is None or cost.high is None else f" ({max(cost.low, 0):,.3f}–{cost.high:,.3f})"
    return f"${cost.value:,.3f}{interval}"


def _trend(shares: Sequence[Share | None], *, dot_for_zero: bool = False) -> str:
    """A character for each study, as high as its rate. A study that did not have such runs is a dash."""

    def level(share: Share | None) -> str:
        if share is None or share.rate is None:
            return "–"
        return "·" if dot_for_zero and not share.count else _LEVELS[round(share.rate * (len(_LEVELS) - 1))]

    return "".join(map(level, shares[-_LATEST_IN_A_TREND:]))


def _roots(history: History) -> Iterator[Block]:
    shown, several = history.roots[:_MOST_ROOTS], len({root.suite for root in history.roots}) > 1
    names = [f"{root.suite}: " * several + root.check for root in shown]
    rows: list[list[Cell]] = [
        [
            Text(name, "plain" if root.gone is None else "muted"),
            _trend(root.runs, dot_for_zero=True),
            _number(root.first),
            _number(root.last),
            counted(root.runs[root.last]),
        ]
        for name, root in zip(names, shown, strict=True)
    ]
    yield Table(["root", "in each study", "first", "last", "runs then"], rows)
    yield from left_out(history.roots, _MOST_ROOTS, "root")
    told = [event for name, root in zip(names, shown, strict=True) for event in _events(name, root, history.studies)]
    if told:
        yield told


def _events(name: str, root: RootHistory, studies: list[PastStudy]) -> Iterator[Text]:
    if root.first:
        came = f"{name} came in with {_number(root.first)}, in {counted(root.runs[root.first])} runs"
        yield Text(f"{came}: {clip(root.message, 160)}", "fail", _changed(studies[root.first]))
    for n in root.rises:
        yield Text(f"{name} rose with {_number(n)}, to {counted(root.runs[n])} runs", "fail", _changed(studies[n]))
    if root.gone is not None:
        changes = dict.fromkeys(change for study in studies[root.last + 1 : root.gone + 1] for change in study.changes)
        went = f"{name} has not been seen since {_number(root.last)}"
        yield Text(went, "pass", some(list(changes), 6, "; ") or _changed(studies[root.gone]))


def _cells(cells: list[CellHistory]) -> Iterator[Block]:
    def points(cell: CellHistory) -> list[list[Cell]]:
        return [[_number(n), *_point(one)] for n, one in enumerate(cell.points) if one]

    if len(cells) <= _FEW_CELLS:
        yield from (Table(["", *_POINT_HEAD], points(cell), named_labels(cell.labels)) for cell in cells)
        return
    rows: list[list[Cell]] = [
        [
            *cell.labels.values(),
            _trend([point.passed if point else None for point in cell.points]),
            share_bar(next(filter(None, reversed(cell.points))).passed),
        ]
        for cell in cells
    ]
    yield Table([*cells[0].labels, "pass rate", "latest (95% interval)"], rows)
    every: list[list[Cell]] = [[*cell.labels.values(), *row] for cell in cells for row in points(cell)]
    yield Table([*cells[0].labels, "", *_POINT_HEAD], every, "Each cell in each study, with its cost", folded=True)
