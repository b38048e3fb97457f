"""The header, the status line, the prompt and the footer."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Footer, Input, Label

from tracelens.text import printable
from tracelens.tui.draw.lines import Row, lay_out, paint
from tracelens.tui.frame.actions import Action
from tracelens.tui.frame.host import Host

_FIRST_TO_GO = (
    *("app.command_palette", "enlarge", "mark", "messages", "app.patterns", "comment", "search", "next_run", "undo"),
    *("app.runs", "sort", "context", "back", "next_item(-1)", "next_pane"),
)


class Bar(Widget):
    app: Host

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
        row = self._rows[y] if y < len(self._rows) else Row()
        line = [(" ", "text"), *lay_out(row, max(self.size.width - 2, 0)), (" ", "text")]
        return paint(line, self.app.role_styles.panel)


class _OrderedInput(Input, inherit_bindings=False):
    # Textual runs other bindings only after the key has bubbled up, by when later letters are already in the text.
    BINDINGS: ClassVar = [
        replace(binding, priority=True) for binding in Binding.make_bindings(Input.BINDINGS) if binding.key != "enter"
    ]


class Prompt(Horizontal):
    """Asks for one line of text."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "close(True)", "accept", key_display="enter", priority=True),
        Binding("escape,ctrl+c", "close(False)", "cancel", priority=True),
    ]

    def __init__(self) -> None:
        self._question, self._input = Label(), _OrderedInput(compact=True, select_on_focus=False)
        self._then: Callable[[str], object] | None = None
        super().__init__(self._question, self._input, id="prompt")

    @property
    def is_open(self) -> bool:
        return self._then is not None

    def open(self, question: str, then: Callable[[str], object], value: str) -> None:
        self._then, self.display = then, True
        self._question.update(Content(printable(question)))
        self._input.value = printable(value)
        self._input.action_end()
        self.screen.set_focus(self._input)

    def action_close(self, accepted: bool) -> None:
        then, self._then, self.display = self._then, None, False
        self.screen.set_focus(None)
        if then and accepted:
            then(self._input.value.strip())


class FittedFooter(Footer):
    """Shows the keys that apply now. Where they do not all fit, the least needed are left out."""

    def __init__(self) -> None:
        super().__init__(show_command_palette=False, compact=True)
        self._left_out: set[str] = set()

    def offer(self, actions: list[Action], applies: Callable[[str], bool]) -> None:
        offered = (action for action in actions if action.footer and applies(action.verb))
        widths = {action.name: len(action.shown_keys[0] + action.label) + 3 for action in offered}
        for name in _FIRST_TO_GO:
            if sum(widths.values()) > self.app.size.width + 1:
                widths.pop(name, None)
        if (left_out := {action.name for action in actions} - widths.keys()) != self._left_out:
            self._left_out = left_out
            self.refresh_bindings()

    def compose(self) -> ComposeResult:
        return (key for key in super().compose() if getattr(key, "action", "") not in self._left_out)
