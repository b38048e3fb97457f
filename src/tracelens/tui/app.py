"""The app for browsing runs. It decides which page is shown, and starts the background scan that checks them."""

import os
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from tracelens.errors import SuiteError, TracelensError
from tracelens.runs.checker import CheckOptions
from tracelens.runs.folder.layout import MANIFEST
from tracelens.text import plural
from tracelens.tui.browse.history import HistoryPage
from tracelens.tui.browse.listing import Listing
from tracelens.tui.browse.open_run import OpenRunPage
from tracelens.tui.browse.pages import LibraryHost, LibraryPage
from tracelens.tui.browse.patterns import PatternsPage
from tracelens.tui.browse.run_list import RunListPage
from tracelens.tui.frame.shell import describe
from tracelens.tui.library.entries import Entry
from tracelens.tui.library.library import Library
from tracelens.tui.library.live import WATCH_EVERY
from tracelens.tui.library.scan import Report, fatal_problem, find_logs, scan, take_saved


class TracelensApp(LibraryHost):
    def __init__(
        self,
        paths: list[Path],
        options: CheckOptions,
        first: Path | None = None,
        reviewer: str | None = None,
        position: int = 0,
    ) -> None:
        """`first` is the log to show at once, and `position` says which of its runs."""
        self._first, self._position = first, position
        self.library = Library(paths, options, reviewer)
        self.listing = Listing(self.library)
        self._drawn, self._is_first_scan = Event(), True
        # A guess, so that there is something to draw before any file is read.
        one_run = first or (paths[0] if len(paths) == 1 and _is_one_file_or_run(paths[0]) else None)
        super().__init__(OpenRunPage(one_run.name) if one_run else RunListPage(self.listing))

    def on_ready(self) -> None:
        self._drawn.set()

    def on_mount(self) -> None:
        self.jobs.start("scan", self._first_scan, self._scanned)
        self.set_interval(WATCH_EVERY, self.watch_suites)
        self.set_interval(WATCH_EVERY, self.follow_studies)

    def _first_scan(self) -> Iterator[Report | TracelensError]:
        library = self.library
        self._drawn.wait()
        try:
            library.load_suite()
            library.logs = library.studies.take_from(find_logs(library.paths, self._first))
        except TracelensError as error:
            yield error
        else:
            is_sole = len(library.logs) == 1 and library.paths and not library.studies.unfinished
            first = next((log for log in library.logs if is_sole or log.source.path == self._first), None)
            yield from scan(library, library.logs, first)

    async def _scanned(self, report: Report | TracelensError) -> None:
        if isinstance(report, TracelensError):
            return self.fail(report)
        library, front = self.library, self.pages[0]
        library.scanning = report.activity
        if library.options.store and library.store_error and not library.triage:
            return self.fail(library.store_error)
        if not library.activity and self._is_first_scan:  # later, a slip in the suite must not end the session
            self._is_first_scan = False
            if problem := fatal_problem(library):
                return self.fail(problem)
        if report.has_read_first and (len(runs := library.logs[0].entries) == 1 or self._first):
            if self._position >= len(runs):
                size = plural(len(runs), "run")
                problem = TracelensError(f"{self._first}: it holds {size}, counted from 0, so no #{self._position}")
                return self.fail(problem)
            if not isinstance(front, OpenRunPage):
                await self._go(front := OpenRunPage())
            front.open(runs[self._position])
        elif isinstance(front, OpenRunPage) and not front.entry() and len(library.entries) > 1:
            await self.action_runs()
        if not report.activity and (usage := library.checker.judge_usage()):
            self.pages[-1].say(usage)
        for shown in self.pages:
            if isinstance(shown, LibraryPage):
                shown.library_changed()
        return None

    def follow_studies(self) -> None:
        library, studies = self.library, self.library.studies

        def scan_new_trials() -> Iterator[Report]:
            progress = studies.unfinished
            library.logs += (new := studies.new_logs())
            # A trial's folder is there a moment before its saved result, which is all there is without its suite.
            early = [log for log in library.logs if log.entries and log.entries[0].error]
            if take_saved(library, early) != early or new or progress != studies.unfinished:
                yield from scan(library, new)

        if not self.jobs.running("scan") and studies.have_changed():
            self.jobs.start("scan", scan_new_trials, self._scanned)

    def watch_suites(self) -> None:
        if not self.jobs.running("suites") and self.library.suites_changed():
            self.reload_suites()

    def reload_suites(self) -> None:
        library = self.library

        def reload() -> list[str]:
            try:
                library.reload_suites()
            except SuiteError as error:
                return [f"{problem.file.name}:{problem.line}: {problem.message}" for problem in error.problems]
            except Exception as error:
                return [describe(error)]
            return []

        def reloaded(problems: list[str]) -> None:
            library.suite_problems = problems
            if problems:
                self.pages[-1].say("The suite is broken, so this is still the last result.", "warn")
            else:
                self.pages[-1].say("The suite was saved, and is now in use.")
                self.jobs.start("scan", lambda: scan(library, library.logs), self._scanned)

        self.jobs.start("suites", reload, reloaded)

    def on_unmount(self) -> None:
        """One bad file did not stop the others, but it is still bad input."""
        if self.library.entries:
            self.library.checker.stop()
        named = (entry for entry in self.library.entries if self.library.paths and entry.log.source.named)
        errors = dict.fromkeys(str(entry.error) for entry in named if entry.is_bad_input)
        self.failure = self.failure or (TracelensError("\n".join(errors)) if errors else None)

    async def _go(self, page: LibraryPage) -> None:
        """Makes it the only page."""
        while self.screen is not self.pages[0]:
            await self.pop_screen()
        if type(self.screen) is not type(page):
            await self.switch_screen(page)

    async def action_runs(self) -> None:
        await self._go(RunListPage(self.listing))

    async def action_patterns(self) -> None:
        with self.batch_update():
            await self.action_runs()
            await self.push_screen(PatternsPage())

    async def open_run(self, entry: Entry, select: str | None = None, among: list[Entry] | None = None) -> None:
        await self.push_screen(page := OpenRunPage())
        page.open(entry, select, among)

    async def action_history(self) -> None:
        if folders := self.library.studies.folders:
            await self.push_screen(HistoryPage(folders))
        else:
            self.pages[-1].say("There is no study here. `tracelens run` makes one.", "warn")


def _is_one_file_or_run(path: Path) -> bool:
    return not path.is_dir() or os.path.exists(path / MANIFEST)
