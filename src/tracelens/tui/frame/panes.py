"""A screen of panes, one of which has the keys, and the keys that move in and among them."""

from textual.screen import Screen

from tracelens.tui.draw.tree import Node
from tracelens.tui.frame.outline import Document, Outline


class Panes(Screen[None], inherit_bindings=False):
    def __init__(self) -> None:
        super().__init__()
        self.panes: list[Outline] = []
        self._active = 0

    def on_mount(self) -> None:
        self.panes = list(self.query(Outline))
        if self.panes:
            self.activate(self.pane)

    def redraw(self) -> None:
        """Brings whatever depends on the selection up to date."""

    def selected(self, pane: Outline, node: Node) -> None:
        """The user has moved to this row."""

    def entered(self, pane: Outline, node: Node) -> object:
        """Enter, or a double click. The result is awaited if it can be."""
        reader = next((other for other in self.panes if isinstance(other, Document)), pane)
        if reader is pane:
            self.action_toggle_fold()
        self.activate(reader)
        return None

    @property
    def pane(self) -> Outline:
        """The one that has the keys."""
        return self.panes[self._active]

    def activate(self, pane: Outline) -> None:
        self._active = self.panes.index(pane)
        for other in self.panes:
            if other.has_class("active") != (other is pane):
                other.toggle_class("active")
                other.repaint()
        self.redraw()

    def move_to(self, row: int) -> None:
        self.pane.move_to(row)
        if node := self.pane.current:
            self.selected(self.pane, node)

    def _move_by(self, rows: int) -> None:
        self.move_to(self.pane.cursor + rows)

    def action_down(self) -> None:
        self._move_by(1)

    def action_up(self) -> None:
        self._move_by(-1)

    def action_top(self) -> None:
        self.move_to(0)

    def action_bottom(self) -> None:
        self.move_to(len(self.pane.model.rows))

    def action_half_down(self) -> None:
        self._move_by(max(self.pane.size.height // 2, 1))

    def action_half_up(self) -> None:
        self._move_by(-max(self.pane.size.height // 2, 1))

    def action_page_down(self) -> None:
        self._move_by(self.pane.size.height)

    def action_page_up(self) -> None:
        self._move_by(-self.pane.size.height)

    def action_next_sibling(self, step: int = 1) -> None:
        rows, at = self.pane.model.rows, self.pane.cursor
        beyond = range(at + step, len(rows) if step > 0 else -1, step)
        self.move_to(next((n for n in beyond if rows[n].depth <= rows[at].depth and rows[n] is not rows[at]), at))

    def action_previous_sibling(self) -> None:
        self.action_next_sibling(-1)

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
        self._move_by(0)

    def action_enter(self) -> object:
        return self.entered(self.pane, node) if (node := self.pane.current) else None

    def action_next_pane(self, step: int = 1) -> None:
        self.activate(self.panes[(self._active + step) % len(self.panes)])
        self._move_by(0)

    def action_previous_pane(self) -> None:
        self.action_next_pane(-1)

    def action_enlarge(self) -> None:
        self.toggle_class("enlarged")
