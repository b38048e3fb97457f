"""What every screen shares: a header, panes, a status line, a prompt and the keys.

A page takes its keys straight from the app, one at a time. Had they gone through the focused widget's queue, a quickly
typed "/bad" could reach the tagging keys before the prompt was open.
"""

from collections.abc import Callable
from inspect import isawaitable
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Input, Label

from tracelens.text import plural, printable
from tracelens.tui.draw.lines import Row, plain, wrap
from tracelens.tui.draw.tree import Node
from tracelens.tui.frame.actions import GENERAL, MOVING, Action, Topic
from tracelens.tui.frame.bars import Bar, KeyBar
from tracelens.tui.frame.outline import Document, Outline

if TYPE_CHECKING:
    from tracelens.tui.frame.shell import Shell

WIDE = 150
"""From this many columns on, panes stand beside one another."""
_STATUS_LINES = 3


class Page(Screen[None], inherit_bindings=False):
    app: "Shell"
    AUTO_FOCUS = ""
    TOPICS: ClassVar[tuple[Topic, ...]] = (MOVING, GENERAL)
    ABOUT: ClassVar[str] = ""
    """How help introduces the page."""

    def __init__(self) -> None:
        super().__init__()
        self.panes: list[Outline] = []
        self._active = 0
        self._said = ("", "muted")
        self._answer: Callable[[str], object] | None = None
        self._bars = Bar(self.headline, id="header"), Bar(self._status, id="status"), KeyBar(self._footer)
        self._question, self._input = Label(), Input(compact=True, select_on_focus=False)
        self._prompt = Horizontal(self._question, self._input, id="prompt")

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def headline(self) -> list[Row]:
        raise NotImplementedError

    def offers(self, action: str) -> bool:
        """Whether the footer and the palette list the action now."""
        if action in ("next_pane", "previous_pane", "enlarge"):
            return len(self.panes) > 1
        return action != "back" or self.has_class("enlarged") or self.app.page_below is not None

    def selected(self, pane: Outline, node: Node) -> None:
        """The user has moved to this row."""

    def entered(self, pane: Outline, node: Node) -> object:
        """Enter, or a double click. The result is awaited if it can be."""
        reader = next((other for other in self.panes if isinstance(other, Document)), pane)
        if reader is pane:
            self.action_toggle_fold()
        self.activate(reader)
        return None

    def copied(self, node: Node) -> str:
        return node.subject() if callable(node.subject) else plain(self.pane.row(node).left).strip()

    def compose(self) -> ComposeResult:
        header, status, keys = self._bars
        yield from (header, Container(*self.body(), id="body"), status, self._prompt, keys)

    def on_mount(self) -> None:
        self.panes = list(self.query(Outline))
        if self.panes:
            self.activate(self.pane)

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.redraw()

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

    def redraw(self) -> None:
        """Brings the header, the status line and the footer up to date."""
        if self.is_attached:
            for bar in self._bars:
                bar.update()

    def say(self, text: str, role: str = "muted") -> None:
        """Shows until the next key."""
        self._said = text, role
        self.redraw()

    def hint(self) -> Row:
        """What the status line shows when nothing has been said."""
        return Row([])

    def _status(self) -> list[Row]:
        if self._answer:
            return []
        if not self._said[0]:
            return [self.hint()]
        return [Row(line) for line in wrap([self._said], self.app.size.width - 2)][:_STATUS_LINES]

    def _footer(self) -> list[Action]:
        if self._answer:
            return [Action("", "enter", "accept", ""), Action("", "escape", "cancel", "")]
        return [one for topic in self.TOPICS for one in topic.actions if one.footer and self.offers(one.name)]

    def actions_now(self) -> list[tuple[Topic, Action]]:
        return [(topic, action) for topic in self.TOPICS for action in topic.actions if self.offers(action.name)]

    def ask(self, label: str, then: Callable[[str], object], value: str = "") -> None:
        self._answer, self._prompt.display = then, True
        self._question.update(Content(printable(label)))
        self._input.value = printable(value)
        self._input.action_end()
        self.set_focus(self._input)
        self.redraw()

    async def press(self, event: events.Key) -> bool:
        """Whether the page took the key."""
        if self._answer:
            return self._type(event)
        if isinstance(self.focused, Input) and self.focused is not self._input:
            return False
        key = event.character if event.is_printable and event.key != "space" else event.key
        action = next((one for topic in self.TOPICS for one in topic.actions if key in one.keys.split()), None)
        if action:
            await self.perform(action)
        return action is not None

    def _type(self, event: events.Key) -> bool:
        if event.key in ("enter", "escape", "ctrl+c"):
            then, self._answer, self._prompt.display = self._answer, None, False
            self.set_focus(None)
            if then and event.key == "enter":
                then(self._input.value.strip())
            self.redraw()
        elif event.key == "backspace":
            self._input.action_delete_left()
        elif event.is_printable and event.character:
            self._input.replace(event.character, *self._input.selection)
        else:
            return False
        return True

    async def perform(self, action: Action) -> None:
        self._said = ("", "muted")
        if isawaitable(result := getattr(self, f"action_{action.name}")()):
            await result
        self.redraw()

    def on_key_bar_chosen(self, event: KeyBar.Chosen) -> None:
        self.app.post_message(events.Key(key := event.action.keys.split()[0], key if len(key) == 1 else None))

    def on_outline_clicked(self, event: Outline.Clicked) -> None:
        if self._answer:
            return
        self._said = ("", "muted")
        self.activate(event.pane)
        if 0 <= event.row < len(event.pane.model.rows):
            self.move_to(event.row)
            if event.on_fold:
                self.action_toggle_fold()
            elif event.twice:
                self.app.post_message(events.Key("enter", None))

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

    def action_back(self) -> object:
        if self.has_class("enlarged"):
            self.action_enlarge()
        elif not self.step_back():
            return self.leave()
        return None

    def step_back(self) -> bool:
        """Backs out of something within the page, if there is anything."""
        if inside := isinstance(self.pane, Document) and self.pane is not self.panes[0]:
            self.activate(self.panes[0])
        return inside

    def leave(self) -> object:
        return self.app.pop_screen() if self.app.page_below else None

    def action_copy(self) -> None:
        if node := self.pane.current:
            self.app.copy_to_clipboard(text := self.copied(node))
            self.say(f"Copied {plural(len(text), 'character')}.")

    def action_theme(self) -> None:
        self.app.switch_theme()

    def action_palette(self) -> None:
        self.app.action_command_palette()

    def action_help(self) -> object:
        from tracelens.tui.frame.help import HelpPage

        return self.app.push_screen(HelpPage(self))

    def action_quit(self) -> None:
        self.app.exit()
