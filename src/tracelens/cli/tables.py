"""Printing a document: in the terminal, with bars and a heat map, or to the files that the user named."""

from collections.abc import Callable, Iterator
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod, RenderableType
from rich.padding import Padding
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text as Styled

from tracelens.cli.batches import STDOUT, write_output
from tracelens.cli.output import print_json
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
from tracelens.render.html import to_html
from tracelens.render.markdown import to_markdown
from tracelens.text import one_line

_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "muted": "dim",
    "pass": "bold green",
    "fail": "bold red",
    "undecided": "bold yellow",
    "waived": "magenta",
}
_HEAT = [("·", 194), ("░", 230), ("▒", 223), ("▓", 216), ("█", 209)]  # a shade too, for where there is no colour
_ROOMY, _WIDTH_IN_A_FILE, _WIDEST = 110, 120, 130
_PROSE, _LONGEST_NAME = 18, 40


def publish(
    data: object, document: Document, as_json: bool, markdown: Path | None, html: Path | None, *, unfold: bool = False
) -> None:
    files: list[tuple[Path | None, Callable[[Document], str]]] = [(markdown, to_markdown), (html, to_html)]
    for path, write in files:
        if path:
            write_output(path, [write(document)])
    if as_json:
        print_json(data)
    elif STDOUT not in (markdown, html):
        print(to_terminal(document, unfold), flush=True)


def to_terminal(document: Document, unfold: bool) -> str:
    console = Console(highlight=False, markup=False, emoji=False)
    width = console.width = min(console.width, _WIDEST) if console.is_terminal else _WIDTH_IN_A_FILE
    with console.capture() as captured:
        console.print(Styled.assemble((document.title, "bold"), "  ", (_safe(document.subtitle), "dim")))
        for title, blocks in [("", document.opening), *((one.title, one.blocks) for one in document.sections)]:
            if title:
                console.print(Styled(f"\n{_safe(title)}", "bold cyan"))
            close_up = bool(title)
            for n, block in enumerate(_unfolded(blocks) if unfold else blocks):
                drawn, needs = _block(block, width)
                console.width = max(width, needs + 2)  # running over the edge is better than losing digits
                close_up |= isinstance(block, Fold) and isinstance(blocks[n - 1], Fold)
                console.print(Padding(drawn, (int(not close_up), 0, 0, 2 * bool(title)), expand=False))
                close_up = isinstance(block, Text) and block.tone == "strong"
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _unfolded(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from (Text(block.title, "strong"), block.table) if isinstance(block, Fold) else (block,)


def _block(block: Block, width: int) -> tuple[RenderableType, int]:
    """Also gives the width that it cannot do without."""
    chart_width = 20 if width >= _ROOMY else 10
    match block:
        case Headline():
            lines = [
                Styled.assemble((name, "bold"), "\n  ", _cell(one, chart_width, "  ")) for name, one in block.figures
            ]
            return Styled("\n").join(lines), 0
        case Listing():
            grid = Grid.grid(Column(), Column(overflow="fold"), padding=(0, 1))
            for item in block.items:
                grid.add_row("•", _cell(item, chart_width))
            return grid, 0
        case Fold():
            return Styled(f"▸ {_safe(block.title)} (--all)", "dim"), 0
        case Table():
            return _table(block, chart_width, gap=2 if width >= _ROOMY else 1)
        case Text():
            return _cell(block, chart_width), 0


def _table(table: Table, chart_width: int, gap: int) -> tuple[Grid, int]:
    """Only a column of prose is wrapped."""
    rows = [[_cell(cell, chart_width) for cell in row] for row in table.rows]
    grid = Grid(
        box=box.SIMPLE_HEAD, show_edge=False, padding=(0, gap - 1, 0, 0), header_style="dim", border_style="dim"
    )
    needs = 0
    for n, name in enumerate(table.head):
        lines = [line for row in rows for line in row[n].plain.splitlines()]
        widest = max(map(cell_len, [_safe(name), *lines]))
        drawn = any(isinstance(row[n], Bar | Span | Heat) for row in table.rows)
        whole = drawn or widest <= _PROSE or (widest <= _LONGEST_NAME and not any(" " in line for line in lines))
        justify: JustifyMethod = "right" if table.holds_figures(n) else "left"
        grid.add_column(Styled(_safe(name)), justify=justify, overflow="fold", no_wrap=whole)
        needs += gap + (widest if whole else _PROSE)
    for row in rows:
        grid.add_row(*row)
    return grid, needs


def _cell(cell: Cell, chart_width: int, before_detail: str = "\n") -> Styled:
    one = as_text(cell)
    chart, text, style = Styled(), _safe(one.text), _STYLES[one.tone]
    if isinstance(one, Bar):
        bar = drawn_bar(one.value, chart_width)
        chart = Styled.assemble((bar, "blue"), ("·" * (chart_width - len(bar)), "dim"), " ")
    elif isinstance(one, Span) and chart_width > 10:  # the figures matter more than a chart too small to read
        chart = Styled(_drawn_span(one, chart_width | 1) + " ", style)
    elif isinstance(one, Heat):
        shade, colour = _HEAT[round(one.heat * (len(_HEAT) - 1))]
        text, style = f"{shade} {text:<13}", f"color(16) on color({colour})"
    detail = before_detail + " " * len(chart) * (before_detail == "\n") + _safe(one.detail) if one.detail else ""
    return Styled.assemble(chart, (text, style), (detail, "dim"))


def _drawn_span(span: Span, width: int) -> str:
    low, value, high = (round((1 + x) / 2 * (width - 1)) for x in (span.low, span.value, span.high))
    marks = ["─" if low <= n <= high else " " for n in range(width)]
    marks[width // 2] = "┼" if span.low <= 0 <= span.high else "│"
    marks[value] = "●"
    return "".join(marks)


def _safe(text: str) -> str:
    return one_line(text, 600)
