"""Printing a document: in the terminal, with bars and a heat map, or to the files that the user named."""

from collections.abc import Callable
from pathlib import Path

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text as Styled

from tracelens.cli.batches import STDOUT, write_output
from tracelens.cli.output import print_json
from tracelens.study.documents.html import to_html
from tracelens.study.documents.markdown import to_markdown
from tracelens.study.documents.model import (
    Bar,
    Block,
    Cell,
    Document,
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
_WIDTH_IN_A_FILE, _WIDEST = 110, 130


def publish(data: object, document: Document, as_json: bool, markdown: Path | None, html: Path | None) -> None:
    files: list[tuple[Path | None, Callable[[Document], str]]] = [(markdown, to_markdown), (html, to_html)]
    for path, write in files:
        if path:
            write_output(path, [write(document)])
    if as_json:
        print_json(data)
    elif STDOUT not in (markdown, html):
        print(to_terminal(document))


def to_terminal(document: Document) -> str:
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else _WIDTH_IN_A_FILE
    chart_width = 20 if console.width >= 100 else 10
    with console.capture() as captured:
        console.print(Styled.assemble((document.title, "bold"), "  ", (_safe(document.subtitle), "dim")))
        for title, blocks in [("", document.opening), *((one.title, one.blocks) for one in document.sections)]:
            if title:
                console.print(Styled(f"\n{_safe(title)}", "bold cyan"))
            for n, block in enumerate(blocks):
                follows_its_title = n and isinstance(last := blocks[n - 1], Text) and last.tone == "strong"
                space = int(bool(n or not title) and not follows_its_title)
                console.print(Padding(_block(block, chart_width), (space, 0, 0, 2 * bool(title)), expand=False))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _block(block: Block, chart_width: int) -> RenderableType:
    match block:
        case Headline():
            lines = [Styled.assemble((name, "bold"), "\n  ", _cell(one, 20, "  ")) for name, one in block.figures]
            return Styled("\n").join(lines)
        case Listing():
            grid = Grid.grid(padding=(0, 1))
            grid.add_column()
            grid.add_column(overflow="fold")
            for item in block.items:
                grid.add_row("•", _cell(item, chart_width))
            return grid
        case Table():
            grid = Grid(
                box=box.SIMPLE_HEAD,
                show_edge=False,
                pad_edge=False,
                header_style="dim",
                border_style="dim",
                collapse_padding=True,
            )
            for n, name in enumerate(block.head):
                figures = block.holds_figures(n)
                whole = figures or any(isinstance(row[n], Bar | Span) for row in block.rows)
                grid.add_column(
                    Styled(_safe(name)), justify="right" if figures else "left", overflow="fold", no_wrap=whole
                )
            for row in block.rows:
                grid.add_row(*(_cell(cell, chart_width) for cell in row))
            return grid
        case Text():
            return _cell(block, chart_width)


def _cell(cell: Cell, chart_width: int, before_detail: str = "\n") -> Styled:
    one = as_text(cell)
    chart, text, style = Styled(), _safe(one.text), _STYLES[one.tone]
    if isinstance(one, Bar):
        bar = drawn_bar(one.value, chart_width)
        chart = Styled.assemble((bar, "blue"), ("·" * (chart_width - len(bar)), "dim"), " ")
    elif isinstance(one, Span):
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
