"""What the pages that browse the opened runs have in common."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import islice
from typing import Any

from tracelens.analysis.figures import is_simulated
from tracelens.render.styled import Line, Span, joined, width_of, wrap
from tracelens.text import plural, some
from tracelens.tui.browse.listing import Listing
from tracelens.tui.browse.side_by_side import SideBySidePage
from tracelens.tui.draw.lines import Row, counted, series
from tracelens.tui.draw.symbols import SIMULATED
from tracelens.tui.frame.list_page import ListPage
from tracelens.tui.frame.page import Page
from tracelens.tui.frame.shell import Shell
from tracelens.tui.library.entries import Entry
from tracelens.tui.library.library import Library

NONE_UNTAGGED = "No run that has been evaluated has an untagged root."
_PROBLEM_LINES = 3
_NEED_OTHERS = ("next_run", "app.runs", "app.patterns", "mark", "beside_passing")


class LibraryHost(Shell):
    """What these pages need from the app. The app opens one page from another, so they need not import each other."""

    library: Library
    listing: Listing
    reload_suites: Callable[[], None]
    open_run: Callable[..., Awaitable[None]]


class LibraryPage(Page):
    app: LibraryHost

    def library_changed(self) -> None:
        raise NotImplementedError

    def entry(self) -> Entry | None:
        """The run that is selected."""
        return None

    def offers(self, action: str) -> bool:
        if action == "app.history":
            return bool(self.app.library.studies.folders)
        return len(self.app.library.entries) > 1 if action in _NEED_OTHERS else super().offers(action)

    def problems(self, own: str = "") -> list[Row]:
        """They stay in the header until they are put right."""
        text = "\n".join(f"✗ {one}" for one in self.app.library.problems() or [own] if one)
        return [Row(line) for line in islice(wrap([(text, "bad")], self.room), _PROBLEM_LINES) if line]

    async def action_mark(self) -> None:
        listing, entry = self.app.listing, self.entry()
        if entry and listing.marked and listing.marked is not entry:
            first, listing.marked = listing.marked, None
            await self.app.push_screen(SideBySidePage(self.app.library, first, entry))
        elif entry:
            listing.marked = None if listing.marked else entry
            self.say("Marked. Press v on another run to see the two side by side." if listing.marked else "Unmarked.")
        self.library_changed()

    async def action_beside_passing(self) -> None:
        if not (entry := self.entry()) or not entry.checked:
            return
        others = (other for other in self.app.library.entries if other is not entry)
        if likeness := {other: alike for other in others if (alike := _likeness(entry, other))}:
            nearest, task = max(likeness, key=likeness.__getitem__), entry.facts.labels.get("task")
            await self.app.push_screen(page := SideBySidePage(self.app.library, nearest, entry))
            if task and nearest.facts.labels.get("task") != task:
                page.say(f"No run of task {task} passed, so the left one is of another task.", "warn")
        else:
            self.say("No other run of this suite is free of failures; v marks any two runs.", "warn")


class LibraryList(ListPage, LibraryPage):
    """A list that is made from all the runs, and made again as they come in."""

    DEFAULT_CLASSES = "beside"

    def build(self) -> Any:
        """It runs in another thread."""
        raise NotImplementedError

    def built(self, made: Any) -> None:
        raise NotImplementedError

    def on_screen_resume(self) -> None:
        self.library_changed()

    def library_changed(self) -> None:
        """While runs keep arriving, only the page on screen is made again, and only once the last making is over."""
        if (self.is_current and not self.app.jobs.running(self)) or not self.app.library.scanning:
            self.app.jobs.start(self, self.build, self.built)

    def filter_changed(self) -> None:
        self.work(self, self.build, self.built)

    def overview(self, title: str, counts: Sequence[Span], progress: str) -> list[Row]:
        library, entries = self.app.library, self.app.library.entries
        simulated = sum(is_simulated(entry.facts.labels) for entry in entries)
        mark = SIMULATED if simulated and simulated == len(entries) else counted(simulated, *SIMULATED)
        suites = library.suites_in_use()
        in_use: Line = [(f"suite{'s' * (len(suites) > 1)} ", "muted"), (some(suites), "text")] if suites else []
        state = joined([series((library.activity and f"{library.activity}…", "aside"), mark), in_use])
        counts = [(plural(len(entries), "run"), "text"), *counts]
        if width_of(series(*counts, separator=", ")) + len(progress) >= self.room:
            counts = [count for count in counts if count[1] != "muted"]
        return [
            Row([(title, "strong"), (f"   {library.name}", "muted")], state),
            Row(series(*counts, separator=", "), series((progress, "text"))),
            *self.problems(),
        ]


def _likeness(entry: Entry, other: Entry) -> tuple[int, ...] | None:
    """Greater for a run that is nearer. None unless the other run has the same suite and no failure."""
    own, theirs = entry.checked, other.checked
    if not (own and theirs) or theirs.summary.suite != own.summary.suite or theirs.roots:
        return None
    return (
        other.facts.labels.get("task") == entry.facts.labels.get("task"),
        theirs.inputs == own.inputs,
        theirs.asked == own.asked,
        theirs.summary.verdict == "pass",
        len(other.facts.labels.items() & entry.facts.labels.items()),
    )
