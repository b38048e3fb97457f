"""The command palette, which lists the actions of the page that it was opened on."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar

from textual.await_complete import AwaitComplete
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from tracelens.tui.frame.actions import Action
from tracelens.tui.frame.page import Page


class PageCommands(Provider):
    _chosen = False

    def _perform(self, page: Page, action: Action) -> None:
        """A double click chooses twice, and must not tag two roots."""
        if not self._chosen:
            self._chosen = True
            page.app.simulate_key(action.bindings[0].key)  # as a key, it keeps its turn

    def _commands(self) -> Iterator[tuple[str, Content, Callable[[], None]]]:
        if isinstance(page := self.screen, Page):
            for topic in page.TOPICS:
                for action in (one for one in topic.without("app.command_palette").actions if page.offers(one.verb)):
                    keys = Content.styled("  " + " ".join(action.shown_keys), "$text-muted")
                    yield f"{topic.title}: {action.help}", keys, partial(self._perform, page, action)
            for theme in page.app.available_themes:
                yield f"Theme: {theme}", Content(), partial(setattr, page.app, "theme", theme)

    async def discover(self) -> Hits:
        for name, keys, perform in self._commands():
            yield DiscoveryHit(Content(name) + keys, perform, name)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for name, keys, perform in self._commands():
            if (score := matcher.match(name)) > 0:
                yield Hit(score, matcher.highlight(name) + keys, perform, name)


class Palette(CommandPalette):
    # Textual's own paging raises on a list that has not been laid out yet, which would end the app.
    BINDINGS: ClassVar = [("pagedown", "command_list('last')"), ("pageup", "command_list('first')")]

    def __init__(self) -> None:
        super().__init__([PageCommands], id="--command-palette")

    def dismiss(self, result: None = None) -> AwaitComplete:
        """Textual's pops whichever screen is in front, so closing twice would take the page away too."""
        return super().dismiss(result) if self.app.screen is self else AwaitComplete()
