"""What every screen shares: a header, panes, a status line, a prompt and the keys.

A page takes its keys straight from the app, one at a time. Had they gone through the focused widget's queue, a quickly
typed "/bad" could reach the tagging keys before the prompt was open.
"""

from collections.abc import Callable, Hashable
from inspect import isawaitable
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Horizontal
from textual.content import Content
from textual.widgets import Input, Label

from tracelens.errors import TracelensError
from tracelens.text import plural, printable
from tracelens.tui.draw.lines import Row, plain, wrap
from tracelens.tui.draw.tree import Node
from tracelens.tui.frame.actions import GENERAL, MOVING, Action, Topic
from tracelens.tui.frame.bars import Bar, KeyBar
from tracelens.tui.frame.jobs import now
from tracelens.tui.frame.outline import Document, Outline
from tracelens.tui.frame.panes import Panes

if TYPE_CHECKING:
    from tracelens.tui.frame.shell import Shell

WIDE = 150
"""From this many columns on, panes stand beside one another."""
_STATUS_LINES = 3
_PATIENCE = 0.5  # seconds
_SAVE = "save"


class _Awaited(NamedTuple):
    job: Hashable
    since: float


class Page(Panes, inherit_bindings=False):
    app: "Shell"
    AUTO_FOCUS = ""
    TOPICS: ClassVar[tuple[Topic, ...]] = (MOVING, GENERAL)
    ABOUT: ClassVar[str] = ""
    """How help introduces the page."""

    def __init__(self) -> None:
        super().__init__()
        self._awaited: _Awaited | None = None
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

    def copied(self, node: Node) -> str:
        return node.subject() if callable(node.subject) else plain(self.pane.row(node).left).strip()

    def compose(self) -> ComposeResult:
        header, status, keys = self._bars
        yield from (header, Container(*self.body(), id="body"), status, self._prompt, keys)

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        """Brings the header, the status line and the footer up to date."""
        if self.is_attached:
            for bar in self._bars:
                bar.update()

    def drawn(self) -> None:
        """Some part of the page is being sent to the terminal."""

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
        if self._awaited and self._is_saving() and now() > self._awaited.since + _PATIENCE:
            return [Row([("Saving: the review store is slow to answer. ctrl+c quits without waiting.", "warn")])]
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

    def work(self, job: Hashable, work: Callable[[], Any], then: Callable[[Any], object]) -> None:
        """Starts the job that a key asked for. Later keys wait for it, so that the speed of typing changes nothing."""
        self._awaited = _Awaited(job, now())
        self.app.jobs.start(job, work, then)

    def save(self, write: Callable[[], Any], then: Callable[[Any], object], failure: str = "Not saved") -> None:
        """Writes to the review store, which may be locked or far away."""

        def work() -> object:
            try:
                return write()
            except TracelensError as error:
                raise TracelensError(f"{failure}. {error}") from None

        def saved(result: object) -> object:
            self._awaited = _Awaited(_SAVE, inf)  # no longer slow, though keys keep their turn until the job ends
            return then(result)

        self.work(_SAVE, work, saved)
        self.set_timer(_PATIENCE * 1.1, self.redraw)

    def _is_saving(self) -> bool:
        return self._awaited is not None and self._awaited.job == _SAVE and self.app.jobs.running(_SAVE)

    def holds(self, event: events.Key) -> bool:
        """Whether the key has to wait. Once a job has turned out slow, the user may look around meanwhile."""
        if not self._awaited or not self.app.jobs.running(self._awaited.job):
            return False
        action, slow = self._action_for(event), event.time > self._awaited.since + _PATIENCE
        if action and action.name == "quit":
            return self._is_saving() and not (slow and event.key == "ctrl+c")
        return not (slow and action in MOVING.actions)

    async def press(self, event: events.Key) -> bool:
        """Whether the page took the key."""
        if self.holds(event) or (self.app.held_keys and event.key != "ctrl+c"):
            self.app.held_keys.append(event)
            return True
        if self._answer:
            return self._type(event)
        if isinstance(self.focused, Input) and self.focused is not self._input:
            return False
        if (action := self._action_for(event)) and self.accepts(action, event.time):
            await self.perform(action)
        return action is not None

    def accepts(self, action: Action, typed_at: float) -> bool:
        """Whether a key that was typed at that time may still do this."""
        return True

    def _action_for(self, event: events.Key) -> Action | None:
        key = event.character if event.is_printable and event.key != "space" else event.key
        return next((one for topic in self.TOPICS for one in topic.actions if key in one.keys.split()), None)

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
        self.app.type_key_of(event.action)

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
        if self._is_saving():
            self.app.fail(TracelensError("the review store had not answered; the last change may not be saved"))
        self.app.exit()
