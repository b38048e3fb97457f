"""Help, made from the keys of the page that it was opened on."""

from textual.app import ComposeResult

from tracelens.render.styled import column, plain
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import LEGEND
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import heading, labelled, paragraph
from tracelens.tui.frame.actions import GENERAL, MOVING
from tracelens.tui.frame.outline import Document
from tracelens.tui.frame.page import Page

_KEYS_WIDTH = 13
_COLUMN_WIDTH, _GAP = 80, 4


class HelpPage(Page):
    TOPICS = (MOVING, GENERAL)

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page, self._text = page, Document("Help")

    def body(self) -> ComposeResult:
        yield self._text

    def headline(self) -> list[Row]:
        return [Row([("tracelens", "accent_strong"), ("  Where did the agent go wrong, and does it matter?", "muted")])]

    def offers(self, action: str) -> bool:
        return action not in ("enter", "app.help", "quit") and super().offers(action)

    def hint(self) -> Row:
        return Row([("j and k, the arrows or the wheel scroll.", "aside")])

    def on_mount(self) -> None:
        self._text.display_with(self._content)

    def _content(self, width: int) -> list[Node]:
        two = width >= 2 * _COLUMN_WIDTH + _GAP
        width = _COLUMN_WIDTH if two else width
        sections = [paragraph(self._page.ABOUT, width - 2)]
        for topic in self._page.TOPICS:
            sections.append(heading(topic.title))
            for action in topic.actions:
                keys = column(" ".join(action.shown_keys), _KEYS_WIDTH, "accent_strong")
                sections[-1] += labelled(keys, [(action.help, "text")], width)
        sections.append(heading("Symbols"))
        for (symbol, role), meaning in LEGEND:
            sections[-1] += labelled(column(symbol, _KEYS_WIDTH, role), [(meaning, "text")], width)
        if not two:
            return [node for section in sections for node in section]
        sizes = [sum(map(len, sections[:n])) for n in range(len(sections) + 1)]
        half = min(range(len(sizes)), key=lambda n: abs(2 * sizes[n] - sizes[-1]))
        left, right = ([node.line for part in side for node in part] for side in (sections[:half], sections[half:]))
        left += [[]] * (len(right) - len(left))
        right = right[1:] + [[]] * len(left)
        return [
            Node([*a, (" " * (width + _GAP - len(plain(a))), "text"), *b]) for a, b in zip(left, right, strict=False)
        ]

    def action_quit(self) -> None:
        self.leave()
