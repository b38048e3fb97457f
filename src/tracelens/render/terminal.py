"""A document as lines for the terminal, with bars and a heat map."""

from collections.abc import Iterator

from tracelens.render.document import (
    Bar,
    Block,
    Cell,
    Document,
    Fold,
    Headline,
    Heat,
    Listing,
    Span,
    Table,
    Text,
    Tone,
    as_text,
    drawn_bar,
)
from tracelens.render.styled import Line, cells, indented, plain, wrap
from tracelens.render.tables import NARROWEST_PROSE, grid
from tracelens.text import one_line

_ROLES: dict[Tone, str] = {"plain": "text", "pass": "good_strong", "fail": "bad_strong", "undecided": "warn_strong"}
_HEAT = "·░▒▓█"  # a shade as well as a colour, for where there is no colour
_ROOMY = 110
_LONGEST_NAME = 40


def to_terminal(document: Document, width: int, *, unfold: bool) -> Iterator[Line]:
    yield from wrap([(document.title, "strong"), (f"  {_safe(document.subtitle)}".rstrip(), "muted")], width)
    for title, blocks in [("", document.opening), *((one.title, one.blocks) for one in document.sections)]:
        if title:
            yield from ([], [(_safe(title), "accent_strong")])
        close_up, margin = bool(title), "  " if title else ""
        for n, block in enumerate(_unfolded(blocks) if unfold else blocks):
            if not (close_up or (isinstance(block, Fold) and isinstance(blocks[n - 1], Fold))):
                yield []
            yield from indented(_block(block, width - len(margin), roomy=width >= _ROOMY), margin)
            close_up = isinstance(block, Text) and block.tone == "strong"


def _unfolded(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from (Text(block.title, "strong"), block.table) if isinstance(block, Fold) else (block,)


def _block(block: Block, width: int, *, roomy: bool) -> list[Line]:
    chart_width = 20 if roomy else 10

    def paragraph(line: Line) -> list[Line]:
        return grid([[line]], width=width, prose=[0])

    match block:
        case Headline():
            return [
                line
                for name, one in block.figures
                for line in paragraph([(name, "strong"), ("\n  ", "text"), *_cell(one, chart_width, "  ")])
            ]
        case Listing():
            items = [[[("•", "text")], _cell(one, chart_width)] for one in block.items]
            return grid(items, gap=1, width=width, prose=[1])
        case Fold():
            return paragraph([(f"▸ {_safe(block.title)} (--all)", "muted")])
        case Table():
            rows = [[[(_safe(name), "muted")] for name in block.head]]
            rows += ([_cell(cell, chart_width) for cell in row] for row in block.rows)
            figures = [n for n in range(len(block.head)) if block.holds_figures(n)]
            prose = [n for n in range(len(block.head)) if _is_prose(block, n, [row[n] for row in rows])]
            return grid(rows, figures, gap=1 + roomy, width=width, prose=prose, ruled=True)
        case Text():
            return paragraph(_cell(block, chart_width))


def _is_prose(table: Table, n: int, column: list[Line]) -> bool:
    """Charts, short texts and names are kept whole."""
    if any(isinstance(row[n], Bar | Span | Heat) for row in table.rows):
        return False
    head, *lines = (line for cell in column for line in plain(cell).split("\n"))
    widest = max(map(cells, [head, *lines]))
    return widest > _LONGEST_NAME or (widest > NARROWEST_PROSE and any(" " in line for line in lines))


def _cell(cell: Cell, chart_width: int, before_detail: str = "\n") -> Line:
    one = as_text(cell)
    chart, text, role = Line(), _safe(one.text), _ROLES.get(one.tone, one.tone)
    if isinstance(one, Bar):
        bar = drawn_bar(one.value, chart_width)
        chart = [(bar, "accent"), ("·" * (chart_width - len(bar)), "faint"), (" ", "text")]
    elif isinstance(one, Span) and chart_width > 10:  # the figures matter more than a chart too small to read
        chart = [(_drawn_span(one, chart_width | 1) + " ", role)]
    elif isinstance(one, Heat):
        level = round(one.heat * (len(_HEAT) - 1))
        text, role = f"{_HEAT[level]} {text:<13}", f"heat_{level}"
    hang = " " * len(plain(chart)) if before_detail == "\n" else ""
    return [*chart, (text, role), (before_detail + hang + _safe(one.detail) if one.detail else "", "muted")]


def _drawn_span(span: Span, width: int) -> str:
    low, value, high = (round((1 + x) / 2 * (width - 1)) for x in (span.low, span.value, span.high))
    marks = ["─" if low <= n <= high else " " for n in range(width)]
    marks[width // 2] = "┼" if span.low <= 0 <= span.high else "│"
    marks[value] = "●"
    return "".join(marks)


def _safe(text: str) -> str:
    return one_line(text, 600)
