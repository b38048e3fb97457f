"""A screen of panes, one of which has the keys, and the keys that move in and among them."""

from collections.abc import Sequence
from typing import TypeVar

from textual.screen import Screen

from tracelens.tui.frame.outline import Document, Outline

T = TypeVar("T")


def ring(items: Sequence[T], at: int, step: int = 1) -> list[T]:
    """All the items, forwards or backwards from that position and round the end. Its own item comes last."""
    return [items[(at + step * n) % len(items)] for n in range(1, len(items) + 1)]


class Panes(Screen[None], inherit_bindings=False):
    def __init__(self, *panes: Outline) -> None:
        super().__init__()
        self.panes = panes
        self.pane = panes[0].add_class("active")
        """The one that has the keys."""

    def redraw(self) -> None:
        """Brings whatever depends on the selection up to date."""

    def selected(self) -> None:
        """The user has moved to a row of the pane that has the keys."""

    def activate(self, pane: Outline) -> None:
        self.pane = pane
        for other in self.panes:
            if other.has_class("active") != (other is pane):
                other.toggle_class("active")
                other.repaint()
        self.redraw()

    def enter_pane(self, pane: Outline) -> None:
        """Gives it the keys, and selects the row under its cursor."""
        self.activate(pane)
        self.move_to(pane.cursor)

    def move_to(self, row: int) -> None:
        self.pane.move_to(row)
        if self.pane.current:
            self.selected()

    def action_move(self, rows: int) -> None:
        self.move_to(self.pane.cursor + rows)

    def action_turn_page(self, pages: float) -> None:
        self.action_move(int(max(self.pane.size.height, 2) * pages))

    def action_top(self) -> None:
        self.move_to(0)

    def action_bottom(self) -> None:
        self.move_to(len(self.pane.model.rows))

    def action_next_sibling(self, step: int = 1) -> None:
        if node := self.pane.current:
            self.pane.advance_to(lambda other: other.depth <= node.depth, step)
            self.selected()

    def action_fold(self) -> None:
        node = self.pane.current
        if node and node.folds and node.open:
            self.pane.fold(open=False)
        elif node and node.parent:
            self.move_to(self.pane.model.rows.index(node.parent))

    def action_unfold(self) -> None:
        self.pane.fold(open=True)

    def action_toggle_fold(self) -> None:
        if node := self.pane.current:
            self.pane.fold(open=not node.open)

    def action_fold_level(self) -> None:
        self.pane.fold_level()
        self.action_move(0)

    def action_enter(self) -> None:
        """Enter, or a double click, goes on to the pane of text, and there folds or unfolds."""
        if isinstance(self.pane, Document):
            self.action_toggle_fold()
        elif self.pane.current:
            self.activate(self.panes[-1])

    def action_next_pane(self, step: int = 1) -> None:
        self.enter_pane(ring(self.panes, self.panes.index(self.pane), step)[0])

    def action_enlarge(self) -> None:
        self.toggle_class("enlarged")
