"""The application around the pages. It keeps their keys in order, and shows help, the palette and errors."""

import asyncio
from math import inf
from pathlib import Path
from traceback import format_tb

from textual import events, on
from textual.worker import Worker, WorkerState

from tracelens.errors import TracelensError
from tracelens.tui.frame.help import HelpPage
from tracelens.tui.frame.host import Host
from tracelens.tui.frame.jobs import Jobs, now
from tracelens.tui.frame.page import MEDIUM, WIDE, Page


class Shell(Host):
    TITLE = "tracelens"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (MEDIUM, "medium"), (WIDE, "wide")]  # noqa: RUF012
    ALLOW_SELECT = False

    def __init__(self, first_page: Page) -> None:
        super().__init__()
        self.jobs = Jobs(self, self._job_failed)
        self._first_page, self._failed_at = first_page, -inf
        self._held_keys: list[events.Key] = []

    @on(events.Mount)
    async def _start(self) -> None:
        await self.push_screen(self._first_page)

    def action_command_palette(self) -> None:
        from tracelens.tui.frame.palette import Palette

        if isinstance(self.screen, Page):
            self.push_screen(Palette())

    async def action_help(self) -> None:
        await (self.pop_screen() if isinstance(self.screen, HelpPage) else self.push_screen(HelpPage(self.pages[-1])))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (isinstance(self.screen, Page) and self.screen.prompt.is_open)

    @property
    def pages(self) -> list[Page]:
        """The front one last."""
        return [screen for screen in self.screen_stack if isinstance(screen, Page)]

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

    def _fatal_error(self) -> None:
        """Textual would print every frame's variables, and those hold the run with its credentials unmasked."""
        frames = format_tb(self._exception.__traceback__) if self._exception else []
        self.failure = self.failure or TracelensError("".join([f"{describe(self._exception)}\n", *frames]).rstrip())
        self.panic()

    def show_error(self, error: Exception) -> None:
        if pages := self.pages:
            pages[-1].say(describe(error), "bad")


def describe(error: Exception | None) -> str:
    if isinstance(error, TracelensError):
        return str(error)
    return f"a fault in tracelens: {type(error).__name__}: {error}"
