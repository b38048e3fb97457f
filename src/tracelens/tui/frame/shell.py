"""The application around the pages: themes, the palette, background jobs and how it ends."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

from textual import events, on
from textual.app import App
from textual.filter import LineFilter, NoColor
from textual.screen import Screen
from textual.worker import Worker, WorkerState

from tracelens.errors import TracelensError
from tracelens.tui.draw import theme
from tracelens.tui.frame.help import HelpPage
from tracelens.tui.frame.jobs import Jobs, now
from tracelens.tui.frame.page import MEDIUM, WIDE, Page

_NO_COLOUR = [NoColor()]


@dataclass
class Arrangement:
    """What the user has chosen to see of a run. It is kept from one run to the next."""

    messages: bool = True
    enlarged: str | None = None
    """The id of the pane that fills the screen."""


class Shell(App[None]):
    TITLE = "tracelens"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (MEDIUM, "medium"), (WIDE, "wide")]  # noqa: RUF012
    ALLOW_SELECT = False

    def __init__(self, first_page: Page) -> None:
        super().__init__()
        self._first_page = first_page
        self.jobs = Jobs(self, self._job_failed)
        self._held_keys: list[events.Key] = []
        self._failed_at = -inf
        self.arrangement = Arrangement()
        self.failure: TracelensError | None = None
        """Raised once the terminal is back to normal."""
        for dark in (True, False):
            self.register_theme(theme.make_theme(dark=dark))
        self.theme = theme.named(os.environ.get("TRACELENS_THEME") or "dark", self.available_themes)
        self._role_styles: dict[str, theme.RoleStyles] = {}
        self.animation_level = "none"

    @on(events.Mount)
    async def _start(self) -> None:
        await self.push_screen(self._first_page)

    @property
    def role_styles(self) -> theme.RoleStyles:
        if self.theme not in self._role_styles:
            self._role_styles[self.theme] = theme.role_styles(self.get_css_variables(), colourless=self.no_color)
        return self._role_styles[self.theme]

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own filters go over every segment, and turn NO_COLOR into greys. No style here needs them.
        return _NO_COLOUR if self.no_color else ()

    def action_command_palette(self) -> None:
        from tracelens.tui.frame.palette import Palette

        if isinstance(self.screen, Page):
            self.push_screen(Palette())

    def action_toggle_dark(self) -> None:
        self.theme = theme.LIGHT if self.current_theme.dark else theme.DARK

    async def action_help(self) -> None:
        await (self.pop_screen() if isinstance(self.screen, HelpPage) else self.push_screen(HelpPage(self.pages[-1])))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (isinstance(self.screen, Page) and self.screen.prompt.is_open)

    @property
    def pages(self) -> list[Page]:
        """The front one last."""
        return [screen for screen in self.screen_stack if isinstance(screen, Page)]

    @property
    def page_below(self) -> Screen[None] | None:
        return pages[-2] if len(pages := self.pages) > 1 else None

    async def on_event(self, event: events.Event) -> None:
        if not (isinstance(event, events.Key) and not event.is_forwarded and isinstance(page := self.screen, Page)):
            await super().on_event(event)
        elif page.holds(event) or (self._held_keys and event.key != "ctrl+c"):
            self._held_keys.append(event)
        elif event.time >= self._failed_at and page.admits(event):
            try:
                await super().on_event(event)
                # A letter goes through the input's own queue, and the next key must not overtake it.
                if page.focused and page.focused.call_later((typed := asyncio.Event()).set):
                    await typed.wait()
            except Exception as error:
                self.show_error(error)
            page.redraw()

    def drawn(self) -> None:
        if isinstance(self.screen, Page):
            self.screen.drawn()

    async def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.state not in (WorkerState.PENDING, WorkerState.RUNNING):
            self.jobs.ended(event.worker)
            keys, self._held_keys = self._held_keys, []
            for key in keys:  # those that still have to wait are held again
                await self.on_event(key)

    def _job_failed(self, error: Exception) -> None:
        """Keys that were typed ahead counted on all going well, and are dropped."""
        self._failed_at = now()
        self.show_error(error)

    def edit(self, path: Path, line: int) -> None:
        import shlex
        import subprocess

        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        with self.suspend():
            try:
                subprocess.run([*shlex.split(editor), f"+{line}", path.absolute()], check=False)
            except (OSError, ValueError) as error:
                self.show_error(TracelensError(f"{editor}: {error}. Set EDITOR to your editor."))

    def show_error(self, error: Exception) -> None:
        if pages := self.pages:
            pages[-1].say(describe(error), "bad")

    def fail(self, error: TracelensError) -> None:
        self.failure = error
        self.exit()


def describe(error: Exception | None) -> str:
    if isinstance(error, TracelensError):
        return str(error)
    return f"a fault in tracelens: {type(error).__name__}: {error}"
