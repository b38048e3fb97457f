"""Help, made from the keys of the page that it was opened on."""

from functools import partial
from itertools import chain, zip_longest

from tracelens.render.styled import Span, column
from tracelens.tui.draw.blocks import Block, Blocks, heading, labelled, paragraph, rows_of
from tracelens.tui.draw.lines import Row, lay_out, remark
from tracelens.tui.draw.symbols import LEGEND
from tracelens.tui.draw.tree import Node
from tracelens.tui.frame.outline import Document
from tracelens.tui.frame.page import Page

_KEYS_WIDTH = 13
_COLUMN_WIDTH, _GAP = 80, 4


class HelpPage(Page):
    def __init__(self, page: Page) -> None:
        super().__init__(Document("Help", partial(_in_columns, page)))

    def headline(self) -> list[Row]:
        return [Row([("tracelens", "accent_strong"), ("  Where did the agent go wrong, and does it matter?", "muted")])]

    def offers(self, action: str) -> bool:
        return action not in ("enter", "app.help", "quit") and super().offers(action)

    def hint(self) -> Row:
        return remark("j and k, the arrows or the wheel scroll.")

    def action_quit(self) -> None:
        self.app.pop_screen()


def _sections(page: Page) -> Blocks:
    def table(title: str, rows: list[tuple[Span, str]]) -> Block:
        return heading(title), [
            labelled(column(key, _KEYS_WIDTH, role), [(text, "text")]) for (key, role), text in rows
        ]

    yield lambda width: rows_of(paragraph(page.ABOUT), width - 2)
    for topic in page.TOPICS:
        yield table(topic.title, [((" ".join(one.shown_keys), "accent_strong"), one.help) for one in topic.actions])
    yield table("Symbols", LEGEND)


def _in_columns(page: Page, width: int) -> Block:
    """Two where there is room, as even as whole sections allow."""
    if width < 2 * _COLUMN_WIDTH + _GAP:
        return _sections(page)
    sections = [[row.line for row in rows_of(section, _COLUMN_WIDTH)] for section in _sections(page)]
    splits = (([*chain(*sections[:n])], [*chain(*sections[n:])]) for n in range(len(sections)))
    left, right = min(splits, key=lambda sides: max(map(len, sides)))
    return (Node([*lay_out(Row(a), _COLUMN_WIDTH + _GAP), *b]) for a, b in zip_longest(left, right[1:], fillvalue=()))
