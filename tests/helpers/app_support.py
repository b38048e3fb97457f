"""Driving the app by keys, and reading its screen."""

import asyncio
import re
from contextlib import asynccontextmanager
from pathlib import Path

from review_support import current_tags
from support import call
from textual import events
from textual.keys import _character_to_key

from tracelens.runs.checker import CheckOptions
from tracelens.store.database import Store
from tracelens.tui.app import TracelensApp


async def settle(pilot):
    """Waits until no job is running and the screen is drawn."""
    async with asyncio.timeout(60):
        while True:
            while pilot.app.jobs.busy and pilot.app.return_code is None:
                await asyncio.sleep(0.005)
            await pilot.pause(0.02)
            if pilot.app.return_code is not None:
                return
            if not (pilot.app.jobs.busy or has_work_waiting(pilot.app)):
                screen_text(pilot.app)  # as a user would look before the next key, however late the frame is
                return


def has_work_waiting(app):
    """A new layout waits for the next frame, and the messages that it sends may start a job."""
    widgets = app.screen.walk_children(with_self=True)
    return any(widget._layout_required or widget.message_queue_size for widget in widgets)


def screen_text(app):
    return "\n".join(strip.text.rstrip() for strip in app.screen._compositor.render_strips())


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.expects_faults = False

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
        self.type(*keys)
        await self.settle()

    def type(self, *keys):
        for key in keys:
            self.app.post_message(events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None))

    async def sees(self, text, gone=False):
        async with asyncio.timeout(60):
            while (text in self.screen) == gone:
                await asyncio.sleep(0.01)

    async def settle(self):
        await self.pilot.pause(0)
        await settle(self.pilot)
        # The app shows a fault and carries on, which must not hide one from a test.
        if self.app.is_running and self.app.pages and not self.expects_faults:
            assert "a fault in" not in self.app.pages[-1]._said[0]


@asynccontextmanager
async def opened(*paths, size=(160, 44), first=None, until=None, **options):
    """Waits until the app is at rest, or else `until` it shows that text."""
    app = TracelensApp(list(paths), CheckOptions(**options), first, "ada")
    async with app.run_test(size=size) as pilot:
        user = User(pilot)
        await (user.sees(until) if until else user.settle())
        yield user


SUITE = """\
name: usage
tools: {allow: [Bash]}
steps:
  - id: apps
    call: list_apps
  - id: usage
    description: Fetch each application's usage for the month.
    for_each: [billing, search]
    key: "{{ item }}"
    call: get_usage
    where: {app: "{{ item }}"}
    args: {month: "2026-11"}
    needs: [apps]
  - id: stage
    description: Stage the hours as they were fetched.
    call: write_rows
    args: {rows: [{app: billing, hours: 12.5}, {app: search, hours: 40}]}
    needs: [usage]
  - id: readback
    call: run_query
    args: {sql: {$sql: "select * from staging"}}
    needs: [stage]
  - id: publish
    call: publish
    needs: [stage]
    after: [readback]
"""


def turns(*, hours=40, readback=True, month="2026-11", apps=("billing", "search")):
    """A run of SUITE, which passes unless told otherwise."""
    used = {"billing": {"hours": 12.5, "peak": 77}, "search": {"hours": 40}}
    return [
        call("list_apps", _result=["billing", "search"]),
        [call("get_usage", app=app, month=month, _result=used.get(app, {})) for app in apps],
        call("write_rows", rows=[{"app": "billing", "hours": 12.5}, {"app": "search", "hours": hours}]),
        *([call("run_query", sql="SELECT * FROM staging", _result=[{"app": "billing"}])] if readback else []),
        call("publish"),
    ]


def write_suite(folder, text=SUITE):
    (folder / "suite.yaml").write_text(text)
    return str(folder / "suite.yaml")


def stored(url=None):
    """The current tags, as another process would find them."""
    return {(Path(tag.flag.run).name, tag.flag.check): tag.label for tag in current_tags(Store(url))}
