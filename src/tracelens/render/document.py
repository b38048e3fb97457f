"""A document, which the terminal, Markdown and HTML each draw in their own way."""

import re
from collections.abc import Iterable, Sequence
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


Cell = str | int | Text


class Table:
    """A `folded` one is a long reference table, of which only the title shows until the reader opens it."""

    def __init__(
        self, head: Sequence[str], rows: Iterable[Iterable[Cell]], title: str = "", *, folded: bool = False
    ) -> None:
        self.head, self.title, self.folded = head, title, folded
        self.rows = [list(map(_as_text, row)) for row in rows]
        self.kinds = [self._kind(column) for column in range(len(head))]

    def _kind(self, column: int) -> Literal["tile", "plot", "figure", "words"]:
        cells = [row[column] for row in self.rows]
        if any(isinstance(cell, Heat) for cell in cells):
            return "tile"
        if any(isinstance(cell, Bar | Span) for cell in cells):
            return "plot"
        return "figure" if column and all(_FIGURE.fullmatch(cell.text) for cell in cells) else "words"


def _as_text(cell: Cell) -> Text:
    return cell if isinstance(cell, Text) else Text(f"{cell:,}" if isinstance(cell, int) else cell)


class Headline(Struct):
    """The few figures that are read first: a name, and a bar whose text is the figure."""

    figures: list[tuple[str, Text]]


Block = Text | list[Text] | Table | Headline
"""A text is a paragraph, and a list has bullets."""
Sections = dict[str, Iterable[Block]]
"""By title. One with nothing in it is left out."""


class Document:
    def __init__(self, title: str, subtitle: str, opening: list[Block], sections: Sections) -> None:
        self.title, self.subtitle, self.opening = title, subtitle, opening
        self.sections = {name: blocks for name, given in sections.items() if (blocks := list(given))}
