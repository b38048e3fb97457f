"""The studies that the app was opened on, over time."""

from collections.abc import Iterable
from pathlib import Path

from tracelens.analysis.history import History, make_history
from tracelens.render.history import history_document
from tracelens.render.terminal import to_terminal
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.tree import Node
from tracelens.tui.frame.outline import Document
from tracelens.tui.frame.page import Page


class HistoryPage(Page):
    ABOUT = (
        "Each study's pass rate and cost, oldest first, from its saved results. Under the roots it says when each came "
        "and went, and what had changed at that point."
    )

    def __init__(self, studies: Iterable[Path]) -> None:
        self._studies, self._subtitle = studies, ""
        self._text = Document("History", id="history", empty="Reading the saved results…")
        super().__init__(self._text)

    def on_mount(self) -> None:
        self.app.jobs.start(self, lambda: make_history(self._studies), self._show)

    def _show(self, history: History) -> None:
        document = history_document(history)
        self._subtitle = document.subtitle
        # The first line is the title, which the header shows.
        self._text.display_with(lambda width: list(map(Node, to_terminal(document, width, unfold=True)))[2:])
        self.redraw()

    def headline(self) -> list[Row]:
        return [Row([("History", "strong"), (f"   {self._subtitle}", "muted")])]
