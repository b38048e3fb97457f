"""What the pages that browse the opened runs have in common."""

from collections.abc import Awaitable, Callable
from itertools import islice
from pathlib import Path

from tracelens.analysis.figures import is_simulated
from tracelens.render.styled import Line, joined, width_of, wrap
from tracelens.text import plural, some
from tracelens.tui.browse.history import HistoryPage
from tracelens.tui.browse.listing import Listing
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import SIMULATED
from tracelens.tui.frame.page import Page
from tracelens.tui.frame.shell import Shell
from tracelens.tui.library.entries import Entry
from tracelens.tui.library.library import Library
from tracelens.tui.library.studies import FollowedStudies

_PROBLEM_LINES = 3
_NEED_OTHERS = ("next_run", "previous_run", "runs", "patterns", "mark", "beside_passing")


class LibraryHost(Shell):
    """What these pages need from the app. The app opens one page from another, so they need not import each other."""

    library: Library
    listing: Listing
    studies: FollowedStudies
    subject: str
    activity: str
    """What the scan is doing, until it is over, or else how far a study has come."""
    is_scanning: bool
    problems: Callable[[], list[str]]
    use_suite: Callable[[Path], None]
    show_runs: Callable[[], Awaitable[None]]
    show_patterns: Callable[[], Awaitable[None]]
    open_run: Callable[..., Awaitable[None]]
    compare: Callable[[Entry, Entry], Awaitable[None]]


class LibraryPage(Page):
    app: LibraryHost

    def library_changed(self) -> None:
        self.redraw()

    def is_due_a_rebuild(self) -> bool:
        """While runs keep arriving, only the page on screen is rebuilt, and one build at a time."""
        return (self.is_current and not self.app.jobs.running(self)) or not self.app.is_scanning

    def entry(self) -> Entry | None:
        """The run that is selected."""
        return None

    def offers(self, action: str) -> bool:
        if action == "history":
            return bool(self.app.studies.folders)
        return len(self.app.library.entries) > 1 if action in _NEED_OTHERS else super().offers(action)

    def problems(self, own: str = "") -> list[Row]:
        """They stay in the header until they are put right."""
        lines = wrap(
            [("\n".join(f"✗ {one}" for one in self.app.problems() or [own] if one), "bad")], self.app.size.width - 2
        )
        return [Row(line) for line in islice(lines, _PROBLEM_LINES) if line]

    def overview(self, title: str, parts: list[Line], progress: Line) -> list[Row]:
        entries = self.app.library.entries
        simulated = sum(is_simulated(entry.facts.labels) for entry in entries)
        mark = [SIMULATED] if simulated == len(entries) else [(f"{simulated:,} {SIMULATED[0]}", SIMULATED[1])]
        activity = [(f"{self.app.activity}…", "aside")] if self.app.activity else []
        suites = list(dict.fromkeys(entry.summary.suite for entry in entries if entry.summary))
        in_use = [(f"suite{'s' * (len(suites) > 1)} ", "muted"), (some(suites), "text")] if suites else []
        top = [(title, "strong"), (f"   {self.app.subject}", "muted")]
        counted = [[(plural(len(entries), "run"), "text")], *parts]
        if width_of(joined(counted, ", ") + progress) >= self.app.size.width - 2:
            counted = [part for part in counted if part[0][1] != "muted"]
        return [
            Row(top, joined([activity, mark if simulated else [], in_use])),
            Row(joined(counted, ", "), progress),
            *self.problems(),
        ]

    async def action_runs(self) -> None:
        await self.app.show_runs()

    async def action_patterns(self) -> None:
        await self.app.show_patterns()

    async def action_history(self) -> None:
        if folders := self.app.studies.folders:
            await self.app.push_screen(HistoryPage(folders))
        else:
            self.say("There is no study here. `tracelens run` makes one.", "warn")

    async def action_mark(self) -> None:
        listing, entry = self.app.listing, self.entry()
        if entry and listing.marked and listing.marked is not entry:
            first, listing.marked = listing.marked, None
            await self.app.compare(first, entry)
        elif entry:
            listing.marked = None if listing.marked else entry
            self.say("Marked. Press v on another run to see the two side by side." if listing.marked else "Unmarked.")
        self.library_changed()

    async def action_beside_passing(self) -> None:
        if not (entry := self.entry()) or not entry.checked:
            return None
        others = (other for other in self.app.library.entries if other is not entry)
        likeness = {other: alike for other in others if (alike := _likeness(entry, other))}
        if not likeness:
            return self.say("No other run of this suite is free of failures; v marks any two runs.", "warn")
        nearest, task = max(likeness, key=likeness.__getitem__), entry.facts.labels.get("task")
        await self.app.compare(nearest, entry)
        if task and nearest.facts.labels.get("task") != task:
            self.app.pages[-1].say(f"No run of task {task} passed, so the left one is of another task.", "warn")
        return None


def _likeness(entry: Entry, other: Entry) -> tuple[int, ...] | None:
    """Greater for a run that is nearer. None unless the other run has the same suite and no failure."""
    own, theirs = entry.checked, other.checked
    if not (own and theirs) or theirs.summary.suite != own.summary.suite or theirs.roots:
        return None
    return (
        other.facts.labels.get("task") == entry.facts.labels.get("task"),
        theirs.inputs == own.inputs,
        other.facts.asked == entry.facts.asked,
        theirs.summary.verdict == "pass",
        len(other.facts.labels.items() & entry.facts.labels.items()),
    )
