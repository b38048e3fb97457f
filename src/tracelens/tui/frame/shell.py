"""The application around the pages: themes, the palette, background jobs and how it ends."""

import os
import time
from collections.abc import Sequence
from math import inf
from pathlib import Path

from textual import events, on
from textual.app import App
from textual.filter import LineFilter, NoColor
from textual.screen import Screen

from tracelens.errors import TracelensError
from tracelens.tui.draw import theme
from tracelens.tui.frame.actions import Action
from tracelens.tui.frame.jobs import Jobs, now
from tracelens.tui.frame.page import WIDE, Page
from tracelens.tui.frame.tuning import Tuning

_IDLE = 5.0  # seconds
_NO_COLOUR = [NoColor()]


class Shell(App[None]):
    TITLE = "tracelens"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (WIDE, "wide")]  # noqa: RUF012
    ALLOW_SELECT = False

    def __init__(self, first_page: Page) -> None:
        super().__init__()
        self._first_page, self._last_key = first_page, time.monotonic()
        self.jobs = Jobs(self.call_later, self._job_failed, self._release_keys)
        self.tuning = Tuning()
        self.held_keys: list[events.Key] = []
        self._failed_at = -inf
        self.failure: TracelensError | None = None
        """Raised once the terminal is back to normal."""
        for dark in (True, False):
            self.register_theme(theme.make_theme(dark=dark))
        self.theme = theme.LIGHT if os.environ.get("TRACELENS_THEME") == "light" else theme.DARK
        self.animation_level = "none"

    @on(events.Mount)
    async def _start(self) -> None:
        self.set_interval(_IDLE, self._tidy_if_idle)
        await self.push_screen(self._first_page)

    def on_unmount(self) -> None:
        self.jobs.cancel_all()

    @property
    def inks(self) -> theme.Inks:
        return theme.inks(dark=self.theme != theme.LIGHT, colourless=self.no_color)

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own filters go over every segment, and turn NO_COLOR into greys. No style here needs them.
        return _NO_COLOUR if self.no_color else ()

    def action_command_palette(self) -> None:
        from tracelens.tui.frame.palette import Palette

        if isinstance(self.screen, Page):
            self.push_screen(Palette())

    def switch_theme(self) -> None:
        self.theme = theme.DARK if self.theme == theme.LIGHT else theme.LIGHT

    @property
    def pages(self) -> list[Page]:
        """The front one last."""
        return [screen for screen in self.screen_stack if isinstance(screen, Page)]

    @property
    def page_below(self) -> Screen[None] | None:
        return pages[-2] if len(pages := self.pages) > 1 else None

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent):
            self._last_key = time.monotonic()
        if isinstance(event, events.Key) and not event.is_forwarded and isinstance(self.screen, Page):
            try:
                if event.time < self._failed_at or await self.screen.press(event):
                    return
            except Exception as error:
                self.show_error(error)
                return
        await super().on_event(event)

    def drawn(self) -> None:
        if isinstance(self.screen, Page):
            self.screen.drawn()

    def type_key_of(self, action: Action) -> None:
        """The footer and the palette go the way of the keys, so that they keep their turn."""
        key = action.keys.split()[0]
        self.post_message(events.Key(key, key if len(key) == 1 else None))

    async def _release_keys(self) -> None:
        """Those that still have to wait are held again."""
        keys, self.held_keys = self.held_keys, []
        for key in keys:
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

    def _tidy_if_idle(self) -> None:
        if not self.jobs.busy and time.monotonic() - self._last_key > _IDLE:
            self.tuning.tidy()


def describe(error: Exception | None) -> str:
    if isinstance(error, TracelensError):
        return str(error)
    return f"a fault in tracelens: {type(error).__name__}: {error}"
