"""The run screen when browsing: it loads its run, follows it while it grows, and moves on to other runs."""

import gc
import time
from collections.abc import Hashable, Iterator
from pathlib import Path

from tracelens.render.styled import Line, joined
from tracelens.results.result import RunResult
from tracelens.review.triage import Triage
from tracelens.trace.model import Trace
from tracelens.tui.browse.pages import LibraryPage
from tracelens.tui.draw.lines import Row
from tracelens.tui.frame.actions import BETWEEN_RUNS, GENERAL, MOVING, RUN, TAGGING
from tracelens.tui.frame.shell import describe
from tracelens.tui.library.entries import Entry
from tracelens.tui.run.content import Content
from tracelens.tui.run.page import RunPage

_WATCH_EVERY = 0.5  # seconds
# A run that has grown is checked and laid out whole. Resting this many times as long keeps that under 5% of a core.
_REST = 30
# Each update leaves the last one's rows as garbage, and full collections are otherwise too rare for a long session.
_COLLECT_AFTER = 2.0  # seconds of such work


class OpenRunPage(LibraryPage, RunPage):
    TOPICS = (TAGGING, RUN, BETWEEN_RUNS, MOVING, GENERAL)

    def __init__(self, log_name: str = "") -> None:
        """`log_name` names the log until it has been read."""
        super().__init__()
        self._entry: Entry | None = None
        self._log_name, self._error, self._judging = log_name, "", False
        self._basis: object = None
        self._rests_until = self._uncollected = 0.0
        self._load_seconds: float | None = None
        """The processor time that it took to catch up with the log, until that is on screen."""
        self._among: list[Entry] = []

    def on_mount(self) -> None:
        self.set_interval(_WATCH_EVERY, self._follow_if_rested)

    def _follow_if_rested(self) -> None:
        """Only a growing log has to wait for the rest to end."""
        if time.monotonic() > self._rests_until or (self._entry and self._basis != self.app.library.basis(self._entry)):
            self.follow()

    def entry(self) -> Entry | None:
        return self._entry

    def open(self, entry: Entry, select: str | None = None, among: list[Entry] | None = None) -> None:
        """`among` are the runs that next and previous go through, if not those of the list."""
        if self._entry:
            self.clear()
        self._entry = self.app.listing.current = entry
        self._among, self._rests_until = among or self._among, 0.0
        self._load(entry, select)
        self.redraw()

    def _load(self, entry: Entry, select: str | None = None, *, has_grown: bool = False) -> None:
        library, blank, self._load_seconds = self.app.library, self.trace is None, None

        def work() -> Iterator[Trace | RunResult | Exception]:
            started = time.thread_time()
            try:
                if self._uncollected > _COLLECT_AFTER:
                    self._uncollected = 0.0
                    gc.collect()
                if blank and entry.evaluation is None:
                    yield library.run(entry).trace
                evaluation = library.evaluate(entry)
                self._load_seconds = time.thread_time() - started if has_grown else None
                yield evaluation
                if library.wants_judge(evaluation):
                    yield library.judge(entry)
            except Exception as error:
                self._rests_until = time.monotonic() + _REST * (time.thread_time() - started)
                yield error

        def arrived(result: Trace | RunResult | Exception) -> None:
            nonlocal select
            self._basis = entry.basis if isinstance(result, RunResult) else library.basis(entry)
            self._error = describe(result) if isinstance(result, Exception) else ""
            self._judging = isinstance(result, RunResult) and library.wants_judge(result)
            if not isinstance(result, Exception):
                self.show(result, library.triage, select)
                select = select if isinstance(result, Trace) else None
            self.redraw()

        self.app.jobs.start((self, "load"), work, arrived)

    def _built(self, triage: Triage | None, select: Hashable, taggings: int, built: Content) -> None:
        before, started = self.target(), time.thread_time()
        super()._built(triage, select, taggings, built)
        if self._load_seconds is not None:
            spent = self._load_seconds + built.seconds + time.thread_time() - started
            self._rests_until, self._load_seconds = time.monotonic() + _REST * spent, None
            self._uncollected += spent
        if self.target() != before:
            self.came_up()

    def follow(self) -> None:
        """Evaluates again if the log has grown or gone quiet, or the suite has changed."""
        entry, jobs = self._entry, self.app.jobs
        if not entry or jobs.running((self, "show")) or (jobs.running((self, "load")) and not self._judging):
            return
        if (has_grown := entry.log.has_changed()) or self._basis != self.app.library.basis(entry):
            self._load(entry, has_grown=has_grown)

    def library_changed(self) -> None:
        self._follow_if_rested()
        self.redraw()

    def _neighbours(self) -> list[Entry]:
        """A run that the filter no longer lets through, once tagged for instance, keeps its place."""
        listing, library = self.app.listing, self.app.library
        if self._among:
            return self._among
        if not listing.query and not listing.sort and not listing.descending:
            return library.entries
        self._among = listing.entries()
        return self._among

    def title_of_run(self) -> str:
        return self._entry.name if self._entry else self._log_name

    def place(self) -> str:
        among = self._neighbours()
        return (
            f"run {among.index(self._entry) + 1:,} of {len(among):,}" if self._entry in among and len(among) > 1 else ""
        )

    def badges(self) -> Line:
        live = [("● live", "good_strong")] if self._entry and self._entry.live else []
        judge = [("judging…", "aside")] if self._judging else []
        return joined([judge, live, super().badges()])

    def headline(self) -> list[Row]:
        return [*super().headline(), *self.problems(self._error)]

    def hint(self) -> Row:
        if self._entry and self._entry.live and self.view and not self.view.check_of(self.subject):
            return Row([("Live: what is not yet due is undecided. F treats the log as finished.", "aside")])
        if self.view and not (self.view.open_groups or self._moving) and self.offers("next_run"):
            done = "Every root of this run is tagged. " if self.view.groups else ""
            return Row([(done, "good"), (f"t goes to the next run to tag. {self.finding_hint()}", "aside")])
        return super().hint()

    def action_next_run(self, step: int = 1) -> None:
        among = self._neighbours()
        at = among.index(self._entry) + step if self._entry in among else 0
        if 0 <= at < len(among):
            self.open(among[at])
        else:
            self.say(f"This is the {'last' if step > 0 else 'first'} run.")

    def action_previous_run(self) -> None:
        self.action_next_run(-1)

    def action_next_untagged(self, step: int = 1) -> None:
        among = self._neighbours()
        if not self.view or self.view.open_groups or self._entry not in among or len(among) == 1:
            return super().action_next_untagged(step)
        at = among.index(self._entry)
        ring = (among[(at + step * n) % len(among)] for n in range(1, len(among)))
        if entry := next(filter(self.app.listing.untagged, ring), None):
            return self.open(entry)
        return self.say("No run that has been evaluated has an untagged root.", "good")

    def edit_copy(self, copy: Path, line: int, *, is_whole: bool) -> None:
        """The copy takes the bundled suite's place, unless some of the runs have another suite."""
        suites = {entry.summary.suite for entry in self.app.library.entries if entry.summary}
        if not is_whole or len(suites) > 1 or self.app.activity:
            return super().edit_copy(copy, line, is_whole=is_whole)
        self.app.edit(copy, line)
        return self.app.use_suite(copy)

    def action_live(self) -> None:
        if entry := self._entry:
            # A second press hands the question back to the log.
            entry.live_by_choice = not entry.live if entry.live_by_choice is None else None
            self.say(f"The log is treated as {'still being written' if entry.live else 'finished'}.")
            self._load(entry)

    def leave(self) -> object:
        return self.app.show_runs() if not self.covers_another and self.offers("runs") else super().leave()
