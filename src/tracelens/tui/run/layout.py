"""How a run's panes share the screen. The timeline gets most of it at any size."""

from textual.containers import Container

from tracelens.tui.frame.outline import Outline
from tracelens.tui.frame.page import MEDIUM, WIDE
from tracelens.tui.run.roots import RoomForRoots

_FRAME = 4  # the border, the cursor's margin and the scrollbar


class Lists(Container):
    """The roots, the timeline and the checks. The detail stands beside them, or on a narrow screen in their place."""

    def __init__(self, roots: Outline, timeline: Outline, checks: Outline) -> None:
        super().__init__(roots, timeline, checks, id="lists")
        self._roots, self._timeline, self._checks, self._rows = roots, timeline, checks, ""

    def room_for_roots(self) -> RoomForRoots:
        """It is known before the layout is, from the shares that app.tcss gives."""
        width, height = self.app.size
        if width >= WIDE:
            return RoomForRoots(width * 28 // 100 - _FRAME, max(height // 2 - 4, 1), has_detail=True)
        share = 57 if width >= MEDIUM else 100
        return RoomForRoots(width * share // 100 - _FRAME, max(height // 6, 1), has_detail=width >= MEDIUM)

    def arrange_around(self, last_list: Outline, active: Outline, detail: Outline) -> None:
        """Below the widest layout, the checks take the timeline's place while they have the keys."""
        width = self.app.size.width
        self._timeline.set_class(width < WIDE and last_list is self._checks, "hidden")
        self._checks.set_class(width < WIDE and last_list is not self._checks, "hidden")
        self.set_class(width < MEDIUM and active is detail, "hidden")
        detail.set_class(width < MEDIUM and active is not detail, "hidden")
        lines = min(max(len(self._roots.model.rows), 1 + (width >= WIDE)), self.room_for_roots().lines)
        if (rows := f"{lines + 2} 1fr") != self._rows:
            self._rows = self.styles.grid_rows = rows
