"""The app for browsing runs. It decides which page is shown, and starts the background scan that checks them."""

import os
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from tracelens.analysis.sample import as_saved_note
from tracelens.errors import SuiteError, TracelensError
from tracelens.runs.checker import CheckOptions
from tracelens.runs.folder.layout import MANIFEST
from tracelens.text import plural
from tracelens.tui.browse.listing import Listing
from tracelens.tui.browse.open_run import OpenRunPage
from tracelens.tui.browse.pages import LibraryHost, LibraryPage
from tracelens.tui.browse.patterns import PatternsPage
from tracelens.tui.browse.run_list import RunListPage
from tracelens.tui.browse.side_by_side import SideBySidePage
from tracelens.tui.frame.shell import describe
from tracelens.tui.library.entries import Entry, OpenLog
from tracelens.tui.library.library import Library
from tracelens.tui.library.scan import Report, fatal_problem, find_logs, scan, take_saved
from tracelens.tui.library.studies import FollowedStudies

_WATCH_EVERY = 0.5  # seconds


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
        self._paths, self._first, self._position = paths, first, position
        self.library = Library(options, reviewer, _common_folder(paths))
        self.listing = Listing(self.library)
        self.subject = " ".join(path.name or str(path) for path in paths) or "your recent logs"
        self.activity, self.is_scanning = "looking for runs", True
        self._logs: list[OpenLog] = []
        self.studies = FollowedStudies()
        self._suite_problems: list[str] = []
        self._drawn, self._is_first_scan = Event(), True
        # A guess, so that there is something to draw before any file is read.
        one_run = first or (paths[0] if len(paths) == 1 and _is_one_file_or_run(paths[0]) else None)
        super().__init__(OpenRunPage(one_run.name) if one_run else RunListPage(self.listing))

    def on_ready(self) -> None:
        self._drawn.set()

    def on_mount(self) -> None:
        self.jobs.start("scan", self._first_scan, self._scanned)
        self.set_interval(_WATCH_EVERY, self.watch_suites)
        self.set_interval(_WATCH_EVERY, self.follow_studies)

    def _first_scan(self) -> Iterator[Report | TracelensError]:
        self._drawn.wait()
        try:
            self.library.load_suite()
            self._logs = self.studies.take_from(find_logs(self._paths, self._first))
        except TracelensError as error:
            yield error
        else:
            yield from scan(
                self.library, self._logs, self._first, open_sole=bool(self._paths) and not self.studies.unfinished
            )

    async def _scanned(self, report: Report | TracelensError) -> None:
        if isinstance(report, TracelensError):
            return self.fail(report)
        library, front = self.library, self.pages[0]
        self.activity, self.is_scanning = report.activity or self.studies.unfinished, bool(report.activity)
        if library.options.store and library.store_error and not library.triage:
            return self.fail(library.store_error)
        if not self.activity and self._is_first_scan:  # later, a slip in the suite must not end the session
            self._is_first_scan = False
            if problem := fatal_problem(library, self._paths):
                return self.fail(problem)
        if report.open:
            if self._position >= len(runs := report.open.log.entries):
                size = plural(len(runs), "run")
                return self.fail(
                    TracelensError(f"{self._first}: it holds {size}, counted from 0, so no #{self._position}")
                )
            if not isinstance(front, OpenRunPage):
                await self._go(front := OpenRunPage())
            front.open(runs[self._position])
        elif isinstance(front, OpenRunPage) and not front.entry() and len(library.entries) > 1:
            await self.show_runs()
        if not report.activity and (usage := library.checker.judge_usage()):
            self.pages[-1].say(usage)
        for shown in self.pages:
            if isinstance(shown, LibraryPage):
                shown.library_changed()
        return None

    def follow_studies(self) -> None:
        def scan_new_trials() -> Iterator[Report]:
            progress = self.studies.unfinished
            self._logs += (new := self.studies.new_logs())
            # A trial's folder is there a moment before its saved result, which is all there is without its suite.
            early = [log for log in self._logs if log.entries and log.entries[0].error]
            if take_saved(self.library, early) != early or new or progress != self.studies.unfinished:
                yield from scan(self.library, new)

        if not self.jobs.running("scan") and self.studies.have_changed():
            self.jobs.start("scan", scan_new_trials, self._scanned)

    def watch_suites(self) -> None:
        if not self.jobs.running("suites") and self.library.suites_changed():
            self.jobs.start("suites", self._reload_suites, self._reloaded)

    def use_suite(self, path: Path) -> None:
        self.library.choose_suite(path)
        self.jobs.start("suites", self._reload_suites, self._reloaded)

    def _reload_suites(self) -> list[str]:
        try:
            self.library.reload_suites()
        except SuiteError as error:
            return [f"{problem.file.name}:{problem.line}: {problem.message}" for problem in error.problems]
        except Exception as error:
            return [describe(error)]
        return []

    def _reloaded(self, problems: list[str]) -> None:
        self._suite_problems = problems
        if problems:
            self.pages[-1].say("The suite is broken, so this is still the last result.", "warn")
        else:
            self.pages[-1].say("The suite was saved, and is now in use.")
            self.jobs.start("scan", lambda: scan(self.library, self._logs), self._scanned)

    def problems(self) -> list[str]:
        store = [f"tags cannot be read or saved: {self.library.store_error}"] if self.library.store_error else []
        as_saved = [as_saved_note(self.library.suites_as_saved)] if self.library.suites_as_saved else []
        return self._suite_problems + store + as_saved

    def on_unmount(self) -> None:
        """One bad file did not stop the others, but it is still bad input."""
        if self.library.entries:
            self.library.checker.stop()
        named = (entry for entry in self.library.entries if self._paths and entry.log.source.named)
        errors = dict.fromkeys(str(entry.error) for entry in named if entry.is_bad_input)
        self.failure = self.failure or (TracelensError("\n".join(errors)) if errors else None)

    async def _go(self, page: LibraryPage) -> None:
        """Makes it the only page."""
        while self.screen is not self.pages[0]:
            await self.pop_screen()
        if type(self.screen) is not type(page):
            await self.switch_screen(page)

    async def show_runs(self) -> None:
        await self._go(RunListPage(self.listing))

    async def show_patterns(self) -> None:
        with self.batch_update():
            await self.show_runs()
            await self.push_screen(PatternsPage())

    async def open_run(self, entry: Entry, select: str | None = None, among: list[Entry] | None = None) -> None:
        await self.push_screen(page := OpenRunPage())
        page.open(entry, select, among)

    async def compare(self, left: Entry, right: Entry) -> None:
        await self.push_screen(SideBySidePage(left, right))


def _is_one_file_or_run(path: Path) -> bool:
    return not path.is_dir() or os.path.exists(path / MANIFEST)  # noqa: PTH110


def _common_folder(paths: list[Path]) -> Path | None:
    """The folder that holds all the paths, as they were typed, since that is how runs are named."""
    folders = [path if path.is_dir() and len(paths) == 1 else path.parent for path in paths]
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:  # none, or some absolute and some not
        return None
