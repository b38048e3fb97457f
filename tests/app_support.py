"""Driving the app by keys, and reading its screen."""

import asyncio
import re
from contextlib import asynccontextmanager

from textual import events

from tracelens.evaluate.checker import CheckOptions
from tracelens.tui.app import TracelensApp


async def settle(pilot):
    """Waits until no job is running and the screen is drawn."""
    async with asyncio.timeout(60):
        while True:
            while pilot.app.jobs.busy and pilot.app.is_running:
                await asyncio.sleep(0.005)
            await pilot.pause(0.02)
            if not pilot.app.jobs.busy or not pilot.app.is_running:
                return


def screen_text(app):
    return "\n".join(strip.text.rstrip() for strip in app.screen._compositor.render_strips())


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def page(self):
        return self.app.screen

    @property
    def screen(self):
        return screen_text(self.app)

    def pane(self, name):
        """What that pane shows, with its wrapped lines joined."""
        pane = self.page.query_one(f"#{name}")
        return " ".join(
            re.sub(
                "[│▌▏╭╮╰╯─]", " ", " ".join(strip.text for strip in pane.render_lines(pane.outer_size.region))
            ).split()
        )

    def cursor(self, name):
        """The row under that pane's cursor."""
        pane = self.page.query_one(f"#{name}")
        row = pane.row(pane.current)
        return " ".join("".join(text for text, _ in [*row.left, (" ", ""), *row.right]).split())

    async def press(self, *keys):
        """Waits for the screen after each key."""
        for key in keys:
            await self.burst(key)

    async def burst(self, *keys):
        """All at once, as a paste or a fast typist would."""
        for key in keys:
            name = "space" if key == " " else key
            self.app.post_message(events.Key(name, " " if name == "space" else key if len(key) == 1 else None))
        await self.settle()

    async def settle(self):
        await self.pilot.pause(0)
        await settle(self.pilot)


@asynccontextmanager
async def opened(*paths, size=(160, 44), first=None, **options):
    app = TracelensApp(list(paths), CheckOptions(**options), first, "ada")
    async with app.run_test(size=size) as pilot:
        await (user := User(pilot)).settle()
        yield user
