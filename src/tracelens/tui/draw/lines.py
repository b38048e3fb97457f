"""A styled line as one row of the screen."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from tracelens.render.styled import Line, Span, cut, fit, joined, plain, width_of

_LEAST_LEFT = 12


class Row(NamedTuple):
    left: Sequence[Span] = ()
    """Cut short where it does not fit."""
    right: Sequence[Span] = ()


def remark(text: str, role: str = "aside") -> Row:
    return Row([(text, role)])


def series(*spans: Span, separator: str = " · ") -> Line:
    """Those that have any text, one after another."""
    return joined(([span] for span in spans if span[0]), separator)


def muted(*texts: str) -> Line:
    return series(*((text, "muted") for text in texts))


def counted(count: int, what: str, role: str) -> Span:
    """Empty if there are none."""
    return f"{count:,} {what}" if count else "", role


def first_that_fits(width: int, *choices: Line) -> Line:
    return next((line for line in choices if width_of(line) <= width), choices[-1])


def shortened(name: str, width: int) -> str:
    """The end of a path says more than its start."""
    return name if len(name) <= width else "…" + name[-max(width - 1, 1) :]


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
