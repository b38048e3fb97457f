"""The run screen when browsing: it loads its run, follows it while it grows, and moves on to other runs."""

import gc
import time
from collections.abc import Hashable, Iterator
from pathlib import Path

from tracelens.authoring.bundled import copy_suite
from tracelens.render.styled import plain
from tracelens.results.check import Check
from tracelens.results.result import RunResult
from tracelens.suite.loading import is_bundled
from tracelens.text import plural
from tracelens.trace.model import Trace
from tracelens.tui.browse.pages import NONE_UNTAGGED, LibraryPage
from tracelens.tui.draw.lines import Row, remark, series
from tracelens.tui.draw.tree import Tree
from tracelens.tui.frame.actions import BETWEEN_RUNS, GENERAL, MOVING, RUN, TAGGING
from tracelens.tui.frame.page import MEDIUM
from tracelens.tui.frame.panes import ring
from tracelens.tui.frame.shell import describe
from tracelens.tui.library.entries import Entry
from tracelens.tui.library.live import WATCH_EVERY
from tracelens.tui.run.header import header
from tracelens.tui.run.page import QUESTION, RunPage
from tracelens.tui.run.roots import group_key
from tracelens.tui.run.view import NO_RUN, RunView

# A run that has grown is checked and laid out whole. Resting this many times as long keeps that under 5% of a core.
_REST = 30
# Each update leaves the last one's rows as garbage, and full collections are otherwise too rare for a long session.
_COLLECT_AFTER = 2.0  # seconds of such work


class OpenRunPage(LibraryPage, RunPage):
    TOPICS = (TAGGING, RUN, BETWEEN_RUNS, MOVING, GENERAL)
    ABOUT = (
        "A suite's checks were run against what the agent did. Failed checks are folded under their likely roots, "
        "earliest first. Read a root's detail and tag it with one key: the tag is saved at once, covers the root's "
        "cascades, and the next root comes up. On a call or a message that no check flagged, the same keys record "
        "a finding of your own."
    )

    def __init__(self, log_name: str = "") -> None:
        """`log_name` names the log until it has been read."""
        super().__init__()
        self._entry: Entry | None = None
        self._name_of_run, self._error, self._judging = log_name, "", False
        self._basis: object = None
        self._rests_until = self._uncollected = 0.0
        self._catching_up_since: float | None = None
        """On the processor's clock, until what the log has gained is on screen."""
        self._among: list[Entry] = []

    def on_mount(self) -> None:
        self.set_interval(WATCH_EVERY, self._follow_if_rested)

    def entry(self) -> Entry | None:
        return self._entry

    def open(self, entry: Entry, select: str | None = None, among: list[Entry] | None = None) -> None:
        """`among` are the runs that next and previous go through, if not those of the list."""
        self._entry = self.app.listing.current = entry
        self._name_of_run, self._among, self._rests_until = entry.name, among or self._among, 0.0
        self.clear()
        self._load(entry, select)

    def _load(self, entry: Entry, select: str | None = None, *, has_grown: bool = False) -> None:
        library, is_blank = self.app.library, self.view is NO_RUN
        self._catching_up_since = time.process_time() if has_grown else None

        def work() -> Iterator[Trace | RunResult | Exception]:
            try:
                if self._uncollected > _COLLECT_AFTER:
                    self._uncollected = 0.0
                    gc.collect()
                if is_blank and entry.evaluation is None:
                    yield library.run(entry).trace
                yield (result := library.evaluate(entry))
                if library.wants_judge(result):
                    yield library.judge(entry)
            except Exception as error:
                yield error

        def arrived(result: Trace | RunResult | Exception) -> None:
            nonlocal select
            self._basis = entry.basis if isinstance(result, RunResult) else library.basis(entry)
            self._error = describe(result) if isinstance(result, Exception) else ""
            self._judging = isinstance(result, RunResult) and library.wants_judge(result)
            if isinstance(result, Exception):
                self._rest()
            else:
                self.show(result, library.triage, select)
                select = select if isinstance(result, Trace) else None
            self.redraw()

        self.app.jobs.start((self, "load"), work, arrived)

    def fill(self, view: RunView, roots: Tree, timeline: Tree, checks: Tree, select: Hashable) -> None:
        before = self.target()
        super().fill(view, roots, timeline, checks, select)
        self._rest()
        if self.target() != before:
            self.came_up()

    def _rest(self) -> None:
        if self._catching_up_since is not None:
            spent, self._catching_up_since = time.process_time() - self._catching_up_since, None
            self._rests_until = time.monotonic() + _REST * spent
            self._uncollected += spent

    def _follow_if_rested(self) -> None:
        """Only a growing log has to wait for the rest to end."""
        if time.monotonic() > self._rests_until or (self._entry and self._basis != self.app.library.basis(self._entry)):
            self.follow()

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
        listing = self.app.listing
        if not self._among and (listing.query or listing.sort or listing.descending):
            self._among = listing.entries()
        return self._among or self.app.library.entries

    def headline(self) -> list[Row]:
        entry, among = self._entry, self._neighbours()
        place = f"run {among.index(entry) + 1:,} of {len(among):,}" if entry in among and len(among) > 1 else ""
        live = "● live" if entry and entry.live else ""
        badges = series(("judging…" * self._judging, "aside"), (live, "good_strong"), (place, "muted"))
        return header(self.view, self._name_of_run, badges, self.room) + self.problems(self._error)

    def what_next(self) -> Row:
        view, flagged, target = self.view, self.flagged(), self.target()
        if not view.is_checked:
            return Row()
        if self._entry and self._entry.live and not view.check_of(self.subject):
            return remark("Live: what is not yet due is undecided. F treats the log as finished.")
        is_free = target and target.flags[0].is_finding and target.flags[0].place not in view.findings
        finding = "d, b or a records a finding here." if is_free else ""
        done = "Every root of this run is tagged. " if view.groups else "", "good"
        if not view.open_groups and self.offers("next_run"):
            return Row([done, (f"t goes to the next run to tag. {finding}", "aside")])
        if flagged and not view.tally(flagged).done:
            if isinstance(flagged, Check) and flagged.roots and not flagged.is_root:
                return remark("A cascade is covered by its root's tag, unless you tag it by itself.")
            if self.app.size.width < MEDIUM and self.pane is not self.detail:
                return remark("A defect, a benign alternative, or an ambiguity? Enter shows the detail.")
            return remark(QUESTION)
        if view.open_groups:
            return remark(f"{plural(len(view.open_groups), 'root')} to tag; t goes to the next. {finding}")
        if view.groups:
            return Row([done, (finding, "aside")])
        return remark(f"There is no root to tag. {finding or 'j and k move through the run.'}")

    def tagged(self) -> None:
        if self.saved[0].is_finding:
            return
        if self.view.open_groups:
            self.action_next_untagged()
        else:
            self.say(f"Saved. {plain(self.hint().left)}", "good")

    def action_next_run(self, step: int = 1) -> None:
        among = self._neighbours()
        at = among.index(self._entry) + step if self._entry in among else 0
        if 0 <= at < len(among):
            self.open(among[at])
        else:
            self.say(f"This is the {'last' if step > 0 else 'first'} run.")

    def action_next_untagged(self, step: int = 1) -> None:
        among = self._neighbours()
        if self.view.open_groups:
            self.go_to(self.roots, group_key(self.view.untagged_from(self.subject, step)))
        elif not self.view.is_checked or self._entry not in among or len(among) == 1:
            self.say("No root of this run is left to tag.")
        elif entry := next(filter(self.app.listing.untagged, ring(among, among.index(self._entry), step)[:-1]), None):
            self.open(entry)
        else:
            self.say(NONE_UNTAGGED, "good")

    def action_edit(self) -> None:
        suite, check = self.view.result.suite, self.view.check_of(self.subject)
        file, line = (Path(check.origin.file or suite.path), check.origin.line) if check else (suite.path, 1)

        def edit_copy(folder: str) -> None:
            """The copy takes the bundled suite's place, if every run has just that suite."""
            if not folder:
                return
            self.app.edit(copy := copy_suite(file, Path(folder).expanduser()), line)
            library, is_whole = self.app.library, file == suite.path
            if is_whole and len(library.suites_in_use()) <= 1 and not library.activity:
                library.choose_suite(copy)
                self.app.reload_suites()
            else:
                self.say(f"To use the copy, name {copy.parent} {'with --suite' if is_whole else 'after extends:'}.")

        if not suite.files:
            self.say("There is no suite file to edit.")
        elif is_bundled(file):
            self.ask(f"{file.parent.name} is bundled. Edit a copy in the folder", edit_copy, f"my-{file.parent.name}")
        else:
            self.app.edit(file, line)

    def action_live(self) -> None:
        if entry := self._entry:
            # A second press hands the question back to the log.
            entry.live_by_choice = not entry.live if entry.live_by_choice is None else None
            self.say(f"The log is treated as {'still being written' if entry.live else 'finished'}.")
            self._load(entry)

    async def leave(self) -> None:
        await (self.run_action("app.runs") if self.offers("app.runs") and not self.covers_another else super().leave())
