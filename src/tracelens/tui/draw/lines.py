"""Lines of text in roles. The theme gives a role its colour, and nothing is ever read as markup."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from tracelens.text import printable

Span = tuple[str, str]
"""Some text, and its role."""
Line = list[Span]
_LEAST_LEFT = 12
# Terminals disagree on the width of the emoji that these make, and one cell too many bends a pane's border.
_JOINERS = dict.fromkeys(map(ord, "\N{ZERO WIDTH JOINER}\N{VARIATION SELECTOR-16}"))


class Row(NamedTuple):
    left: Sequence[Span]
    """Cut short where it does not fit."""
    right: Sequence[Span] = ()


def plain(line: Iterable[Span]) -> str:
    return "".join(text for text, _ in line)


def joined(parts: Iterable[Sequence[Span]], separator: str = " · ") -> Line:
    line: Line = []
    for part in parts:
        if part:
            line += [(separator, "faint"), *part] if line else part
    return line


def first_that_fits(width: int, *choices: Line) -> Line:
    return next((line for line in choices if cell_len(plain(line)) <= width), choices[-1])


def column(text: str, width: int, role: str = "text", *, right: bool = False) -> Span:
    """Exactly `width` cells, and a gap."""
    text = _safe(text[: width * 4])
    if (room := width - cell_len(text)) < 0:
        return set_cell_size(text, max(width - 1, 0)) + "… ", role
    return (" " * room + text if right else text + " " * room) + " ", role


def cut(line: Sequence[Span], start: int, end: int) -> Line:
    """By characters."""
    spans, at = [], 0
    for text, role in line:
        if at >= end:
            break
        if at + len(text) > start:
            spans.append((text[max(start - at, 0) : end - at], role))
        at += len(text)
    return spans


def wrap(line: Sequence[Span], width: int) -> Iterator[Line]:
    """Breaks at newlines, at spaces or else hyphens and slashes where it can, and anywhere where it must."""
    spans = [(_drawable(text.replace("\r\n", "\n")).replace("\t", "    "), role) for text, role in line]
    width, start = max(width, 8), 0
    for text in plain(spans).split("\n"):
        at = 0
        while True:
            piece = text[at : at + width]
            while not piece.isascii() and (over := cell_len(piece) - width) > 0:
                piece = piece[: -max(over // 2, 1)]
            end = at + len(piece)
            if end < len(text):
                least = at + len(piece) // 3
                end = text.rfind(" ", least, end + 1) + 1 or max(text.rfind(c, least, end) for c in "-/") + 1 or end
            yield cut(spans, start + at, start + min(end, at + len(piece)))
            if (at := end) >= len(text):
                break
        start += len(text) + 1


def fit(line: Sequence[Span], width: int) -> tuple[Line, int]:
    """As much as fits in `width` cells, made safe to draw, and the cells that are left over."""
    spans: Line = []
    for text, role in line:
        text = _safe(text[: width * 4 + 4])
        if (cells := cell_len(text)) > width:
            while not width and spans:  # the ellipsis needs a cell
                text, role = spans.pop()
                width = cell_len(text)
            if width:
                spans.append((set_cell_size(text, width - 1) + "…", role))
            return spans, 0
        spans.append((text, role))
        width -= cells
    return spans, width


def lay_out(row: Row, width: int) -> Line:
    """Exactly `width` cells."""
    room = max(width - _LEAST_LEFT, 0)
    right, spare = fit([(" ", "text"), *row.right] if row.right else (), room)
    left, gap = fit(row.left, width - (room - spare))
    return [*left, (" " * gap, "text"), *right]


def marked(line: Line, sought: re.Pattern[str]) -> Line:
    spans, at, text = [], 0, plain(line)
    for found in sought.finditer(text):
        spans += [*cut(line, at, found.start()), (found[0], "found")]
        at = found.end()
    return spans + cut(line, at, len(text))


def paint(line: Line, styles: Mapping[str, Style]) -> Strip:
    return Strip([Segment(text, styles[role]) for text, role in line if text])


def _drawable(text: str) -> str:
    return printable(text if text.isascii() else text.translate(_JOINERS))


def _safe(text: str) -> str:
    return text if text.isascii() and text.isprintable() else _drawable(text).replace("\n", "↵").replace("\t", " ")
