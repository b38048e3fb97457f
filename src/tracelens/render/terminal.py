"""A document as lines for the terminal, with bars and a heat map."""

from collections.abc import Iterator

from tracelens.render.document import Bar, Block, Document, Headline, Heat, Span, Table, Text, Tone
from tracelens.render.styled import Line, cells, drawn_bar, indented, plain, wrap
from tracelens.render.tables import NARROWEST_PROSE, grid
from tracelens.text import one_line

_ROLES: dict[Tone, str] = {"plain": "text", "pass": "good_strong", "fail": "bad_strong", "undecided": "warn_strong"}
_HEAT = "·░▒▓█"  # a shade as well as a colour, for where there is no colour
_ROOMY = 110
_LONGEST_NAME = 40


def to_terminal(document: Document, width: int, *, unfold: bool) -> Iterator[Line]:
    def closed_title(block: Block) -> str:
        return block.title if isinstance(block, Table) and block.folded and not unfold else ""

    roomy = width >= _ROOMY
    yield from wrap([(document.title, "strong"), (f"  {_safe(document.subtitle)}".rstrip(), "muted")], width)
    for block in document.opening:
        yield from ([], *_block(block, width, roomy=roomy))
    for title, blocks in document.sections.items():
        yield from ([], [(_safe(title), "accent_strong")])
        for n, block in enumerate(blocks):
            if n and not (closed_title(blocks[n - 1]) and closed_title(block)):
                yield []
            shown = Text(f"▸ {closed_title(block)} (--all)", "muted") if closed_title(block) else block
            yield from indented(_block(shown, width - 2, roomy=roomy))


def _block(block: Block, width: int, *, roomy: bool) -> list[Line]:
    chart_width = 20 if roomy else 10
    match block:
        case Headline(pairs):
            cards = [[(name, "strong"), ("\n  ", "text"), *_cell(one, chart_width, "  ")] for name, one in pairs]
            return grid([[card] for card in cards], width=width, prose=[0])
        case Table():
            rows = [[[(_safe(name), "muted")] for name in block.head]]
            rows += ([_cell(cell, chart_width) for cell in row] for row in block.rows)
            figures = [n for n, kind in enumerate(block.kinds) if kind == "figure"]
            prose = [n for n, kind in enumerate(block.kinds) if _is_prose(kind, [row[n] for row in rows])]
            title = _block(Text(block.title, "strong"), width, roomy=roomy) if block.title else []
            return title + grid(rows, figures, gap=1 + roomy, width=width, prose=prose, ruled=True)
        case list():
            return grid([[[("•", "text")], _cell(one, chart_width)] for one in block], gap=1, width=width, prose=[1])
        case Text():
            return grid([[_cell(block, chart_width)]], width=width, prose=[0])


def _is_prose(kind: str, column: list[Line]) -> bool:
    """Charts, short texts and names are kept whole."""
    if kind in ("tile", "plot"):
        return False
    head, *lines = (line for cell in column for line in plain(cell).split("\n"))
    widest = max(map(cells, [head, *lines]))
    return widest > _LONGEST_NAME or (widest > NARROWEST_PROSE and any(" " in line for line in lines))


def _cell(one: Text, chart_width: int, before_detail: str = "\n") -> Line:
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
