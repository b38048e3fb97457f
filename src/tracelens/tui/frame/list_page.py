"""A page that has a list, and the detail of the row that is selected."""

from typing import Any, ClassVar

from tracelens.tui.draw.blocks import Block
from tracelens.tui.draw.tree import Tree
from tracelens.tui.frame.outline import Document, Outline
from tracelens.tui.frame.page import Page


class ListPage(Page):
    FILTER_PROMPT: ClassVar[str] = ""

    def __init__(self, rows: Outline, detail_title: str) -> None:
        self.rows, self.detail, self.filter = rows, Document(detail_title, id="detail"), ""
        super().__init__(rows, self.detail)
        self.add_class("split")

    def describe(self, subject: Any) -> Block:
        """The detail of a row. It runs in another thread."""
        raise NotImplementedError

    def filter_changed(self) -> None:
        raise NotImplementedError

    def show_rows(self, tree: Tree) -> None:
        """The cursor stays on its row, so that a key acts on what the user was looking at."""
        self.rows.show(tree, keep_place=True)
        self.rows.entitle(note=self.filter and f"filter: {self.filter}")

    def show_detail(self, *, keep_place: bool = False) -> None:
        subject = self.rows.subject
        self.detail.display_with(lambda width: self.describe(subject) if subject else (), keep_place=keep_place)
        self.redraw()

    def selected(self) -> None:
        if self.pane is self.rows:
            self.show_detail()

    def action_filter(self) -> None:
        self.ask(self.FILTER_PROMPT, self._set_filter, self.filter)

    def _set_filter(self, text: str) -> None:
        self.filter = text
        self.filter_changed()

    def step_back(self) -> bool:
        if self.pane is self.detail:
            self.activate(self.rows)
        elif self.filter:
            self._set_filter("")
        else:
            return False
        return True
