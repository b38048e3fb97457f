"""A run's four panes: filling them, keeping their selections in step, and searching them."""

from collections.abc import Hashable
from contextlib import nullcontext
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult

from tracelens.jsondata import gc_paused
from tracelens.results.check import Check, Place
from tracelens.results.result import RunResult
from tracelens.review.triage import Triage
from tracelens.text import plural
from tracelens.trace.model import Trace
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.outline import Document, Outline
from tracelens.tui.frame.tagging import TaggingPage
from tracelens.tui.run.checks import Checks, checks_tree
from tracelens.tui.run.context import context
from tracelens.tui.run.detail import clipboard_text, detail
from tracelens.tui.run.layout import Lists
from tracelens.tui.run.links import link
from tracelens.tui.run.roots import Roots, group_key, roots_tree
from tracelens.tui.run.search import Search
from tracelens.tui.run.timeline import Timeline
from tracelens.tui.run.transcript import row_key, transcript_tree
from tracelens.tui.run.view import NO_RUN, RunView, Said, Subject, place_of_row

_USUAL_ROOM = 76  # for a timeline that has not been laid out yet


class RunPanes(TaggingPage):
    DEFAULT_CLASSES: ClassVar[str] = "run"

    def __init__(self) -> None:
        self.roots, self.timeline = Roots("Likely roots", id="roots"), Timeline("Timeline", id="timeline")
        self.checks, self.detail = Checks("Checks", id="checks"), Document("Detail", id="detail")
        super().__init__(self.roots, self.timeline, self.checks, self.detail)
        self.view = NO_RUN
        self.subject: Subject = None
        self._lists = Lists(self.roots, self.timeline, self.checks)
        self._query, self._taggings, self._shows_context = "", 0, False
        self._wrapped_for = _USUAL_ROOM, True
        """The width that the timeline's rows were made for, and whether they hold the messages."""
        self._search: Search | None = None
        self._list: Outline = self.roots
        """The list that has the keys, or had them before the detail did."""
        self._describe_panes()

    def body(self) -> ComposeResult:
        return self._lists, self.detail

    def show(self, run: RunResult | Trace, triage: Triage | None, select: Hashable = None) -> None:
        """A trace alone fills the timeline while its evaluation is awaited. The same run again keeps its place."""
        on_screen, taggings, wrapping = self.view.trace, self._taggings, self._wrapping()
        room_for_roots = self._lists.room_for_roots()

        def build() -> tuple[RunView, Tree, Tree, Tree]:
            # A collection would go through the whole result while keys wait. Beside a trace the evaluation is still
            # running, and ending a pause here would end its own.
            with gc_paused() if isinstance(run, RunResult) else nullcontext():
                view = RunView(run, triage, on_screen)
                timeline = transcript_tree(view, *wrapping)
                return view, roots_tree(view, room_for_roots), timeline, checks_tree(view, self._query)

        def built(made: tuple[RunView, Tree, Tree, Tree]) -> None:
            if taggings != self._taggings:
                made[0].recount()
            self._wrapped_for, self.triage = wrapping, triage
            self.fill(*made, select)

        self.app.jobs.cancel((self, "checks"))
        self.app.jobs.start((self, "show"), build, built)

    def fill(self, view: RunView, roots: Tree, timeline: Tree, checks: Tree, select: Hashable) -> None:
        self.app.jobs.cancel((self, "timeline"))
        pane, same = self._list, self.view.trace.key == view.trace.key
        # Someone who has started on the timeline is left there; otherwise the first root comes up.
        stay = same and not select and (self.subject is not None if self.view.is_checked else pane is self.timeline)
        following = stay and pane is self.timeline and pane.cursor > 0 and pane.current is pane.model.rows[-1]
        self.view = self.roots.view = self.timeline.view = view
        for one, tree in ((self.roots, roots), (self.timeline, timeline), (self.checks, checks)):
            one.show(tree, keep_place=same)
        self._describe_panes()
        if self._search:
            self._find(self._search.text, step=None)
        if stay:
            pane.move_to(len(pane.model.rows) if following else pane.cursor)
            self._select(pane.subject, keep_place=not following)
        else:
            self._start_at(select)
        self._rewrap()

    def _start_at(self, select: Hashable) -> None:
        view, enlarged = self.view, self.app.enlarged_pane
        opening = group_key(view.open_groups[0]) if view.open_groups else next(iter(self.roots.model.rows), Node()).key
        wanted = [(self.roots, select), (self.checks, select), (self.timeline, select), (self.roots, opening)]
        if not any(self.go_to(pane, key) for pane, key in wanted):
            self.activate(self.timeline if view.is_checked else self.roots)
            self._select(None)
        self.set_class(enlarged is not None, "enlarged")
        self.activate(next((pane for pane in self.panes if pane.id == enlarged), self.pane))

    def clear(self) -> None:
        """Until the next run is shown, no key may tag the last one."""
        self.app.jobs.cancel_all(self)
        self.view = NO_RUN
        for pane in (self.roots, self.timeline, self.checks):
            pane.show(Tree())
        self._describe_panes()
        self._select(None)

    def _describe_panes(self) -> None:
        """Sets the notes on their borders, and what they say if they are empty."""
        view, trace = self.view, self.view.trace
        self.roots.empty = self.checks.empty = "Evaluating…"
        self.timeline.empty = "Reading the log…"
        if view is NO_RUN:
            return
        files = f", {plural(len(view.files), 'file')} changed" if view.files else ""
        hidden = ", messages hidden" if trace.messages and not self.app.shows_messages else ""
        matches = self._search and f"{len(self._search.matches):,} with “{self._search.text}”"
        self.timeline.entitle(note=matches or plural(len(trace.calls), "call") + files + hidden)
        self.timeline.empty = "The agent made no tool calls." + " m shows what it said." * bool(trace.messages)
        self.checks.entitle(note=self._query and f"filter: {self._query}")
        if view.is_checked:
            undecided = view.result.counts["undecided"]
            self.roots.empty = f"Nothing failed{f', but {undecided:,} undecided: see Checks' if undecided else ''}."
            self.checks.empty = "No check matches. Esc clears the filter."

    def on_resize(self) -> None:
        self.roots.show(roots_tree(self.view, self._lists.room_for_roots()), keep_place=True)

    def on_timeline_resized(self) -> None:
        if self._list is self.roots:
            self.timeline.show_lead_up()
        self._rewrap()

    def _wrapping(self) -> tuple[int, bool]:
        return self.timeline.room or self._wrapped_for[0], self.app.shows_messages

    def _rewrap(self) -> None:
        """Makes the timeline's rows again if its width has changed, or the messages have been shown or hidden."""

        def rewrapped(tree: Tree) -> None:
            self.timeline.show(tree, keep_place=True)
            self._describe_panes()
            if self._list is not self.timeline:
                self._link()
            elif isinstance(self.subject, Said):
                self._select(self.timeline.subject, keep_place=True)

        if self.view is not NO_RUN and (wrapping := self._wrapping()) != self._wrapped_for:
            start = self.app.jobs.start if wrapping[1] == self._wrapped_for[1] else self.work
            self._wrapped_for = wrapping
            start((self, "timeline"), partial(transcript_tree, self.view, *wrapping), rewrapped)

    def redraw(self) -> None:
        super().redraw()
        if self.is_attached:
            self._lists.arrange_around(self._list, self.pane, self.detail)

    def activate(self, pane: Outline) -> None:
        self._list = self._list if pane is self.detail else pane
        super().activate(pane)
        if self.has_class("enlarged"):
            self.app.enlarged_pane = pane.id

    def action_enlarge(self) -> None:
        super().action_enlarge()
        self.app.enlarged_pane = self.pane.id if self.has_class("enlarged") else None

    def selected(self) -> None:
        if self.pane is not self.detail:
            self._select(self.pane.subject)

    def _link(self) -> None:
        if self.view.is_checked:
            link(self.view, self.subject, self._list, self.roots, self.timeline, self.checks)

    def _select(self, subject: Subject, *, keep_place: bool = False) -> None:
        self.subject, self._shows_context = subject, False
        self._link()
        shown = partial(detail, self.view, subject, self.draft(), self.detail.sought)
        self.detail.entitle("Detail")
        self.detail.display_with(lambda width: shown(), keep_place=keep_place)
        self.redraw()

    def go_to(self, pane: Outline, key: Hashable) -> bool:
        if found := pane.reveal(key):
            self.enter_pane(pane)
        return found

    def go_to_place(self, place: Place) -> None:
        if not self.go_to(self.timeline, row_key(place)):
            self.say(f"That is in {place}; m shows the messages.")
        elif place.message is not None:
            self.timeline.fold(open=True)

    def action_enter(self) -> None:
        named = self.detail.subject if self.pane is self.detail else None
        if place := place_of_row(named):
            self.go_to_place(place)
        elif isinstance(named, Check):
            any(self.go_to(pane, named.id) for pane in (self.roots, self.checks))
        else:
            super().action_enter()

    def copied(self, node: Node) -> str:
        return clipboard_text(node.subject) or super().copied(node)

    def action_context(self) -> None:
        if self._shows_context:
            self.close_detail()
        elif self.view is not NO_RUN:
            self._shows_context = True
            self.detail.entitle("The task and the agent's instructions")
            self.detail.display_with(partial(context, self.view))
            self.activate(self.detail)

    def close_detail(self) -> None:
        if self._shows_context:
            self._select(self.subject)
        self.activate(self._list)

    def action_messages(self) -> None:
        self.app.shows_messages = not self.app.shows_messages
        if self.view is not NO_RUN and not self.view.trace.messages:
            self.say("The log holds no messages.")
        if self._search:
            self._find(self._search.text, step=None)
        self._rewrap()

    def action_search(self) -> None:
        self.ask("Search", self._find)

    def _find(self, text: str, *, step: int | None = 0) -> None:
        """Then it takes that step among the matches, if any."""

        def found(search: Search | None) -> None:
            self._search = search
            for pane in (self.timeline, self.detail):
                pane.sought = search.pattern if search else None
                pane.repaint()
            self._describe_panes()
            if search and step is not None:
                self.action_next_match(step)
            self.redraw()

        trace, messages = self.view.trace, self.app.shows_messages
        start = self.app.jobs.start if step is None else self.work
        start((self, "search"), lambda: Search(text, trace, messages=messages) if text else None, found)

    def action_next_match(self, step: int = 1) -> None:
        if (search := self._search) and search.trace is not self.view.trace:
            return self._find(search.text, step=step)
        if not search or not search.matches:
            return self.say(f"No call or message holds “{search.text}”." if search else "Press / to search.", "warn")
        at = search.step(place_of_row(self.subject), step)
        self.go_to_place(search.matches[at])
        self.timeline.show_match_in_message()
        return self.say(f"Match {at + 1:,} of {len(search.matches):,}; n for the next, N for the previous.")
