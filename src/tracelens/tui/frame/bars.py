"""The header and the footer."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from rich.cells import cell_len
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tracelens.tui.draw.lines import Line, Row, lay_out, paint, plain
from tracelens.tui.frame.actions import Action

if TYPE_CHECKING:
    from tracelens.tui.frame.shell import Shell

_ALWAYS = ("help", "quit")
_FIRST_TO_GO = ("palette", "enlarge", "mark", "messages", "patterns", "search", "comment", "next_run", "undo")


class Bar(Widget):
    app: "Shell"

    def __init__(self, rows: Callable[[], list[Row]], *, id: str) -> None:
        super().__init__(id=id)
        self._source = rows
        self._rows: list[Row] = []

    def update(self) -> None:
        if (rows := self._source()) != self._rows:
            if len(rows) != len(self._rows):
                self.styles.height = len(rows)
            self._rows = rows
            self.refresh()

    def render_line(self, y: int) -> Strip:
        self.app.drawn()
        row = self._rows[y] if y < len(self._rows) else Row([])
        return paint([(" ", "text"), *lay_out(row, max(self.size.width - 2, 0)), (" ", "text")], self.app.inks.panel)


class KeyBar(Bar):
    """The keys that apply now, as many as fit. Each can be clicked."""

    class Chosen(Message):
        def __init__(self, action: Action) -> None:
            super().__init__()
            self.action = action

    def __init__(self, actions: Callable[[], list[Action]]) -> None:
        super().__init__(self._keys, id="keys")
        self._actions = actions
        self._starts: list[tuple[int, Action]] = []
        self._basis: object = None

    def _keys(self) -> list[Row]:
        actions = self._actions()
        if self._basis == (basis := (actions, self.app.size.width)):
            return self._rows
        self._basis, hints = basis, {action: _hint(action) for action in actions}
        last = [action for action in hints if action.name in _ALWAYS]
        right = [span for action in last for span in hints.pop(action)]
        left: Line = []
        edge = self.app.size.width - cell_len(plain(right)) - 1
        for name in _FIRST_TO_GO:
            if sum(cell_len(plain(hint)) for hint in hints.values()) > edge:
                hints = {action: hint for action, hint in hints.items() if action.name != name}
        self._starts = []
        for action, hint in hints.items():
            if (at := cell_len(plain(left))) + cell_len(plain(hint)) > edge:
                break
            self._starts.append((at, action))
            left += hint
        for action in last:
            self._starts.append((edge, action))
            edge += cell_len(plain(_hint(action)))
        return [Row(left[:-1], right[:-1])]

    def on_click(self, event: events.Click) -> None:
        for start, action in self._starts:
            if start <= event.x <= start + cell_len(plain(_hint(action))):
                self.post_message(self.Chosen(action))
                return


def _hint(action: Action) -> Line:
    return [(action.shown_keys[0], "accent_strong"), (f" {action.label}", "muted"), ("  ", "text")]
