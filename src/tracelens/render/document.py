"""A document, which the terminal, Markdown and HTML each draw in their own way."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from tracelens.analysis.figures import NOT_ESTIMABLE

Tone = Literal["plain", "strong", "muted", "pass", "fail", "undecided", "waived"]
_FIGURE = re.compile(rf"[-+$<]?\d[\d,.]*(%| of [\d,]+| ?[a-z]{{1,4}})?|unknown|–|{NOT_ESTIMABLE}|")


class Text(Struct):
    text: str
    tone: Tone = "plain"
    detail: str = ""
    """Smaller, on a line below."""


class Bar(Text, kw_only=True):
    """A fraction, with its interval if it has one."""

    value: float
    interval: tuple[float, float] | None = None


class Span(Text, kw_only=True):
    """An interval on either side of zero. All three are between -1 and 1."""

    value: float
    low: float
    high: float


class Heat(Text, kw_only=True):
    heat: float
    """From 0 for the best cell to 1 for the worst."""


Cell = str | Text


class Table(Struct):
    head: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def holds_figures(self, column: int) -> bool:
        cells = [as_text(row[column]) for row in self.rows]
        return column > 0 and all(type(cell) is Text and _FIGURE.fullmatch(cell.text) for cell in cells)


class Headline(Struct):
    """The few figures that are read first: a name, and a bar whose text is the figure."""

    figures: list[tuple[str, Text]]


class Listing(Struct):
    items: Sequence[Cell]


class Fold(Struct):
    """A long reference table, which stays closed until the reader opens it."""

    title: str
    table: Table


Block = Text | Table | Headline | Listing | Fold


class Section(Struct):
    title: str
    blocks: list[Block]


class Document(Struct):
    title: str
    subtitle: str
    opening: list[Block]
    sections: list[Section]

    def __post_init__(self) -> None:
        self.sections = [section for section in self.sections if section.blocks]


def as_text(cell: Cell) -> Text:
    return Text(cell) if isinstance(cell, str) else cell


def drawn_bar(value: float, width: int) -> str:
    """In eighths of a character. Anything above zero shows."""
    whole, eighths = divmod(max(round(value * width * 8), value > 0), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
