"""How the three lists share the height."""

from textual.containers import Container

from tracelens.tui.frame.outline import Outline
from tracelens.tui.frame.page import WIDE

_LOW = 30  # lines
_FRAME = 4  # the border, the cursor's margin and the scrollbar


class Lists(Container):
    def __init__(self, roots: Outline, timeline: Outline, checks: Outline) -> None:
        super().__init__(roots, timeline, checks, id="lists")
        self._roots, self._checks, self._rows = roots, checks, ""

    def room_for_roots(self) -> tuple[int, int]:
        """The width of a root's row, and the lines that the roots may take. It is known before the layout is."""
        width, height = self.app.size
        if width >= WIDE:
            return width // 3 - _FRAME, max(height // 2 - 4, 1)
        return width * 54 // 100 - _FRAME, max(height // 3 - 2, 1)

    def share(self, active: Outline) -> None:
        """The roots take what they need. In one column, the list that has the keys gets more."""
        most, needed = self.room_for_roots()[1], len(self._roots.model.rows)
        if self.app.size.width < WIDE and self.app.size.height < _LOW and active is not self._roots:
            most = min(most, 3)
        rest = "1fr" if self.app.size.width >= WIDE else "2fr 3fr" if active is self._checks else "5fr 3fr"
        if (rows := f"{min(max(needed, 2), most) + 2} {rest}") != self._rows:
            self._rows = self.styles.grid_rows = rows
