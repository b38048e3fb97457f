"""A document as one HTML page that runs no script and fetches nothing."""

import html
from importlib.resources import files

from tracelens.render.document import Bar, Block, Document, Headline, Heat, Span, Table, Text
from tracelens.text import one_line

VERSION = 1


def to_html(document: Document) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    links = "".join(f'<a href="#s{n}">{_escape(title)}</a>' for n, title in enumerate(document.sections))
    sections = "\n".join(
        f'<section id="s{n}">\n<h2>{_escape(title)}</h2>\n{_blocks(blocks)}\n</section>'
        for n, (title, blocks) in enumerate(document.sections.items())
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="generator" content="tracelens HTML, version {VERSION}">
<title>{_escape(document.title)}</title>
<style>
{style}</style>
</head>
<body>
<header>
<h1>{_escape(document.title)}</h1>
<p class="muted">{_escape(document.subtitle)}</p>
{_blocks(document.opening)}
<nav>{links}</nav>
</header>
<main>
{sections}
</main>
</body>
</html>
"""


def _escape(text: str) -> str:
    return html.escape(one_line(text, 2000))


def _blocks(blocks: list[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Headline():
            cards = (
                f"<figure><figcaption>{_escape(name)}</figcaption>{_cell(one)}</figure>" for name, one in block.figures
            )
            return f'<div class="cards">{"".join(cards)}</div>'
        case Table(folded=True):
            return f"<details><summary>{_escape(block.title)}</summary>{_table(block)}</details>"
        case Table():
            return (f'<p class="strong">{_escape(block.title)}</p>\n' if block.title else "") + _table(block)
        case list():
            return f"<ul>{''.join(f'<li>{_cell(item)}</li>' for item in block)}</ul>"
        case Text():
            return f'<p class="{block.tone}">{_words(block)}</p>'


def _table(table: Table) -> str:
    def data(cell: Text, kind: str) -> str:
        heat = f' style="--heat:{cell.heat:.2f}"' if isinstance(cell, Heat) else ""
        return f'<td class="{kind}"{heat}>{_cell(cell)}</td>'

    head = "".join(f'<th class="{kind}">{_escape(table.head[n])}</th>' for n, kind in enumerate(table.kinds))
    rows = "\n".join(f"<tr>{''.join(map(data, row, table.kinds))}</tr>" for row in table.rows)
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>\n{rows}\n</tbody></table></div>'


def _cell(one: Text) -> str:
    if isinstance(one, Bar):
        shapes = f'<rect class="track" width="100%" y="2" height="12" rx="3"/><rect class="fill" width="{one.value:.1%}" y="2" height="12" rx="3"/>'  # noqa: E501
        shapes += _whisker(*one.interval) if one.interval else ""
    elif isinstance(one, Span):
        low, value, high = ((1 + x) / 2 for x in (one.low, one.value, one.high))
        zero = '<line class="zero" x1="50%" x2="50%" y1="-10" y2="26"/>'
        shapes = f'{zero}{_whisker(low, high)}<circle class="fill" cx="{value:.1%}" cy="8" r="4.5"/>'
    else:
        return f'<span class="{one.tone}">{_words(one)}</span>'
    chart = f'<svg class="{one.tone}" height="16" aria-hidden="true">{shapes}</svg>'
    return f'<div class="chart {type(one).__name__.lower()}">{chart}<span>{_words(one)}</span></div>'


def _words(one: Text) -> str:
    return _escape(one.text) + (f"<small>{_escape(one.detail)}</small>" if one.detail else "")


def _whisker(low: float, high: float) -> str:
    lines = [(low, high, 8, 8), (low, low, 4, 12), (high, high, 4, 12)]
    return "".join(f'<line x1="{x1:.1%}" x2="{x2:.1%}" y1="{y1}" y2="{y2}"/>' for x1, x2, y1, y2 in lines)
