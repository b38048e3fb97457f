"""A document as GitHub-flavoured Markdown."""

import html
import re

from tracelens.render.document import Bar, Block, Document, Headline, Table, Text
from tracelens.render.styled import drawn_bar
from tracelens.text import one_line

VERSION = 1

# Besides markup proper: what GitHub would turn into a link, an emoji, a formula or a notification.
_MARKUP = re.compile(
    r"(?<!\w)#[0-9]|[\\`*\[\]|~#$&<>@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+](?!\d)|(?<=\d)[.)](?= |$)", re.I
)
_UNSEEN = "&#8288;"  # GitHub finds mentions and references after undoing escapes, so those have to be broken up
_ENTITIES = {
    "<": "&lt;",
    ">": "&gt;",
    "&": "&amp;",
    "@": f"@{_UNSEEN}",
    **{f"#{n}": f"#{_UNSEEN}{n}" for n in range(10)},
}


def to_markdown(document: Document) -> str:
    parts = [f"<!-- tracelens Markdown, version {VERSION} -->", f"## {escape(document.title)}"]
    parts += [escape(document.subtitle), *map(_block, document.opening)]
    for title, blocks in document.sections.items():
        parts += [f"### {escape(title)}", *map(_block, blocks)]
    return "\n\n".join(parts) + "\n"


def escape(text: str, width: int = 2000) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), one_line(text, width))


def _block(block: Block) -> str:
    match block:
        case Headline():
            return _block(Table(["", "runs"], block.figures))
        case Table(folded=True):
            return f"<details><summary>{html.escape(one_line(block.title))}</summary>\n\n{_table(block)}\n\n</details>"
        case Table():
            return (f"**{escape(block.title)}**\n\n" if block.title else "") + _table(block)
        case list():
            return "\n".join(f"- {_cell(item)}" for item in block)
        case Text():
            return _cell(block)


def _table(table: Table) -> str:
    rule = ["---:" if kind == "figure" else "---" for kind in table.kinds]
    rows = [map(escape, table.head), rule, *(map(_cell, row) for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(one: Text) -> str:
    text = escape(one.text)
    if isinstance(one, Bar):
        text = f"{text} {drawn_bar(one.value, 8)}".strip()
    elif text and one.tone in ("strong", "fail", "undecided", "pass"):
        text = f"**{text}**"
    return f"{text}<br>{escape(one.detail)}" if one.detail else text
