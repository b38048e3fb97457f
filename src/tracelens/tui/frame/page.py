"""What every screen shares: a header, panes, a status line, a prompt and the keys.

A page's keys are Textual bindings, made from its TOPICS. While a tag is being saved or a search is running, later keys
are held back, so that the speed of typing changes nothing.
"""

from collections.abc import Callable, Hashable
from math import inf
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Container

from tracelens.errors import TracelensError
from tracelens.masking import mask
from tracelens.render.styled import plain, wrap
from tracelens.text import plural
from tracelens.tui.draw.lines import Row, remark
from tracelens.tui.draw.tree import Node
from tracelens.tui.frame.actions import GENERAL, MOVING, Action, Topic
from tracelens.tui.frame.bars import Bar, FittedFooter, Prompt
from tracelens.tui.frame.host import Host
from tracelens.tui.frame.jobs import now
from tracelens.tui.frame.outline import Outline
from tracelens.tui.frame.panes import Panes

MEDIUM, WIDE = 110, 150
"""From these numbers of columns on, two and then three panes stand beside one another."""
_STATUS_LINES = 3
_PATIENCE = 0.5  # seconds
_SAVE = "save"


class Page(Panes, inherit_bindings=False):
    app: Host
    AUTO_FOCUS = ""
    TOPICS: ClassVar[tuple[Topic, ...]] = (MOVING, GENERAL)
    ABOUT: ClassVar[str] = ""
    """How help introduces the page."""
    ACTIONS: ClassVar[list[Action]] = []
    _ACTION_BY_KEY: ClassVar[dict[str, Action]] = {}

    def __init_subclass__(cls) -> None:
        """Where two topics have the same key, the first keeps it."""
        cls.ACTIONS = [action for topic in cls.TOPICS for action in topic.actions]
        cls._ACTION_BY_KEY, cls.BINDINGS = {}, []
        for action in cls.ACTIONS:
            for binding in action.bindings:
                if cls._ACTION_BY_KEY.setdefault(binding.key, action) is action:
                    cls.BINDINGS.append(binding)
        super().__init_subclass__(inherit_bindings=False)

    def __init__(self, *panes: Outline) -> None:
        super().__init__(*panes)
        self._awaited: Hashable = None
        """The job that later keys wait for."""
        self._slow_from = inf
        self._said = ("", "muted")
        self._bars = Bar(self.headline, id="header"), Bar(self._status, id="status")
        self.prompt, self._footer = Prompt(), FittedFooter()

    def body(self) -> ComposeResult:
        return self.panes

    def headline(self) -> list[Row]:
        raise NotImplementedError

    def offers(self, action: str) -> bool:
        """Whether the footer and the palette list the actions with this verb now."""
        if action in ("next_pane", "enlarge"):
            return len(self.panes) > 1
        return action != "back" or self.has_class("enlarged") or self.covers_another

    @property
    def covers_another(self) -> bool:
        return sum(isinstance(screen, Page) for screen in self.app.screen_stack) > 1

    @property
    def room(self) -> int:
        """The width that the header and the status line have."""
        return self.app.size.width - 2

    def copied(self, node: Node) -> str:
        return node.subject() if callable(node.subject) else plain(self.pane.row(node).left).strip()

    def compose(self) -> ComposeResult:
        header, status = self._bars
        yield from (header, Container(*self.body(), id="body"), status, self.prompt, self._footer)

    def on_resize(self) -> None:
        self.redraw()

    def on_unmount(self) -> None:
        for owner in (self, *self.panes):
            self.app.jobs.cancel_all(owner)

    def on_screen_resume(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        """Brings the header, the status line and the footer up to date."""
        if self.is_attached:
            for bar in self._bars:
                bar.update()
            self._footer.offer(self.ACTIONS, self.offers)

    def say(self, text: str, role: str = "muted") -> None:
        """Shows until the next key."""
        self._said = text, role
        self.redraw()

    def hint(self) -> Row:
        """What the status line shows when nothing has been said."""
        return Row()

    def _status(self) -> list[Row]:
        if self.prompt.is_open:
            return []
        if self._is_saving() and now() > self._slow_from:
            return [remark("Saving: the review store is slow to answer. ctrl+c quits without waiting.", "warn")]
        if not self._said[0]:
            return [self.hint()]
        return [Row(line) for line in wrap([self._said], self.room)][:_STATUS_LINES]

    def ask(self, question: str, then: Callable[[str], object], value: str = "") -> None:
        self.prompt.open(question, then, value)
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.prompt.is_open

    def work(self, job: Hashable, work: Callable[[], Any], then: Callable[[Any], object]) -> None:
        """Starts the job that a key asked for. Later keys wait for it, so that the speed of typing changes nothing."""
        self._awaited, self._slow_from = job, now() + _PATIENCE
        self.app.jobs.start(job, work, then)

    def save(self, write: Callable[[], Any], then: Callable[[Any], object], failure: str = "Not saved") -> None:
        """Writes to the review store, which may be locked or far away."""

        def work() -> object:
            try:
                return write()
            except TracelensError as error:
                raise TracelensError(f"{failure}. {error}") from None

        def saved(result: object) -> object:
            self._slow_from = inf  # no longer slow, though keys keep their turn until the job ends
            return then(result)

        self.work(_SAVE, work, saved)
        self.set_timer(_PATIENCE * 1.1, self.redraw)

    def _is_saving(self) -> bool:
        return self._awaited == _SAVE and self.app.jobs.running(_SAVE)

    def action_of(self, event: events.Key) -> Action | None:
        return None if self.prompt.is_open else self._ACTION_BY_KEY.get(event.key)

    def holds(self, event: events.Key) -> bool:
        """Whether the key has to wait. Once a job has turned out slow, the user may look around meanwhile."""
        if not self.app.jobs.running(self._awaited):
            return False
        action, slow = self._ACTION_BY_KEY.get(event.key), event.time > self._slow_from
        if action and action.name == "quit":
            return self._is_saving() and not (slow and event.key == "ctrl+c")
        return not (slow and action in MOVING.actions)

    def admits(self, event: events.Key) -> bool:
        """Whether the key may go on to its binding. It also clears what was said about the last key."""
        if self.action_of(event):
            self._said = ("", "muted")
        return True

    def on_click(self, event: events.Click) -> None:
        if self.prompt.is_open or not isinstance(pane := event.widget, Outline):
            return
        self._said = ("", "muted")
        self.activate(pane)
        if (at := event.get_content_offset(pane)) is None:
            return
        if at.y < pane.PINNED:
            self.heading_clicked(at.x - 1)
        elif (row := pane.row_at(at.y)) < len(pane.model.rows):
            is_on_fold = any(mark in pane.render_line(at.y).crop(at.x - 1, at.x + 2).text for mark in "▸▾")
            self.move_to(pane.model.head(row))
            if is_on_fold:
                self.action_toggle_fold()
            elif event.chain > 1:
                self.app.simulate_key("enter")

    def heading_clicked(self, x: int) -> None:
        """`x` counts from where the rows start."""

    async def action_back(self) -> None:
        if self.has_class("enlarged"):
            self.action_enlarge()
        elif not self.step_back():
            await self.leave()

    async def leave(self) -> None:
        if self.covers_another:
            await self.app.pop_screen()

    def step_back(self) -> bool:
        """Backs out of something within the page, if there is anything."""
        return False

    def action_copy(self) -> None:
        if node := self.pane.current:
            self.app.copy_to_clipboard(text := mask(self.copied(node)))
            self.say(f"Copied {plural(len(text), 'character')}.")

    def action_quit(self) -> None:
        if self._is_saving():
            self.app.fail(TracelensError("the review store had not answered; the last change may not be saved"))
        self.app.exit()
