"""A run's four panes: filling them, and keeping their selections in step."""

from collections.abc import Hashable
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult

from tracelens.render.styled import Line
from tracelens.results.check import Check, Place
from tracelens.results.result import RunResult
from tracelens.review.triage import Triage
from tracelens.text import plural
from tracelens.trace.model import Trace
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.outline import Document, Outline
from tracelens.tui.frame.tagging import TaggingPage
from tracelens.tui.run.checks import Checks
from tracelens.tui.run.content import Content, make_content
from tracelens.tui.run.context import context_nodes
from tracelens.tui.run.detail import clipboard_text, detail
from tracelens.tui.run.header import header
from tracelens.tui.run.layout import Lists
from tracelens.tui.run.links import link
from tracelens.tui.run.roots import Roots, group_key, roots_tree
from tracelens.tui.run.search import Search
from tracelens.tui.run.timeline import Timeline
from tracelens.tui.run.transcript import row_key, transcript_tree
from tracelens.tui.run.view import RunView, Said, Subject, place_of_row

_USUAL_ROOM = 76  # for a timeline that has not been laid out yet


class RunPanes(TaggingPage):
    DEFAULT_CLASSES: ClassVar[str] = "run"

    def __init__(self) -> None:
        super().__init__()
        self.trace: Trace | None = None
        self.view: RunView | None = None
        self.subject: Subject = None
        self.roots, self.timeline, self.checks = Roots(), Timeline(), Checks()
        self.detail = Document("Detail", id="detail")
        self._lists = Lists(self.roots, self.timeline, self.checks)
        self._query, self._taggings, self._files, self._wrapped_for = "", 0, 0, _USUAL_ROOM
        self._search: Search | None = None
        self._list: Outline = self.roots
        """The list that has the keys, or had them before the detail did."""
        self._shows_context = False

    def body(self) -> ComposeResult:
        yield from (self._lists, self.detail)

    def show(self, run: RunResult | Trace, triage: Triage | None, select: Hashable = None) -> None:
        """A trace alone fills the timeline while its evaluation is awaited. The same run again keeps its place."""
        rooms = self._lists.room_for_roots(), self.timeline.room or self._wrapped_for
        build = partial(make_content, run, triage, self._query, self.app.arrangement.messages, *rooms, self.trace)
        self.app.jobs.cancel((self, "checks"))
        self.app.jobs.start((self, "show"), build, partial(self._built, triage, select, self._taggings))

    def _built(self, triage: Triage | None, select: Hashable, taggings: int, built: Content) -> None:
        self.app.jobs.cancel((self, "timeline"))
        same = self.trace is not None and self.trace.key == built.trace.key
        pane = self._list
        # Someone who has started on the timeline is left there; otherwise the first root comes up.
        stay = same and not select and (self.subject is not None if self.view else pane is self.timeline)
        following = stay and pane is self.timeline and pane.cursor > 0 and pane.current is pane.model.rows[-1]
        self.trace, self.view, self.triage, self.roots.view = built.trace, built.view, triage, built.view
        self._wrapped_for, self._files = built.room, built.files
        self.timeline.fill(built.trace, built.view, built.retries, built.timeline, keep=same)
        self.roots.show(built.roots, keep_place=same)
        self.checks.show(built.checks, keep_place=same)
        if taggings != self._taggings:
            self.recount()
        self._describe_panes()
        if self._search:
            self._find(self._search.text, go=False)
        if stay:
            pane.move_to(len(pane.model.rows) if following else pane.cursor)
            self._select(pane, pane.current.subject if pane.current else None, keep_place=not following)
        else:
            self._start_at(select)
        self._rewrap_if(built.messages != self.app.arrangement.messages)
        self.redraw()

    def _start_at(self, select: Hashable) -> None:
        view, enlarged = self.view, self.app.arrangement.enlarged
        first = next(iter(view.open_groups or view.groups), None) if view else None
        opening = group_key(first) if first else next((row.key for row in self.roots.model.rows), None)
        wanted = [(self.roots, select), (self.checks, select), (self.timeline, select), (self.roots, opening)]
        if not any(key is not None and self.go_to(pane, key) for pane, key in wanted):
            self.activate(self.timeline if view else self.roots)
            self._select(self.pane, None)
        self.set_class(enlarged is not None, "enlarged")
        if enlarged:
            self.activate(self.query_one(f"#{enlarged}", Outline))

    def clear(self) -> None:
        """Until the next run is shown, no key may tag the last one."""
        for job in ("show", "timeline", "search", "checks", "origin"):
            self.app.jobs.cancel((self, job))
        self.trace = self.view = self.subject = None
        for pane in (self.roots, self.timeline, self.checks):
            pane.empty = "Reading the log…" if pane is self.timeline else "Evaluating…"
            pane.show(Tree())
        self.detail.display_with(lambda width: [])

    def recount(self) -> None:
        """After the tags have changed."""
        if self.view:
            findings = self.view.findings
            self.view.recount()
            if self.view.findings != findings:
                self.on_resize()
            self.roots.repaint()
            self.timeline.repaint()

    def _describe_panes(self) -> None:
        if (trace := self.trace) and self._search:
            self.timeline.entitle("Timeline", f"{len(self._search.matches):,} with “{self._search.text}”")
        elif trace:
            files = f", {plural(self._files, 'file')} changed" if self._files else ""
            hidden = ", messages hidden" if trace.messages and not self.app.arrangement.messages else ""
            self.timeline.entitle("Timeline", plural(len(trace.calls), "call") + files + hidden)
        view = self.view
        undecided = view.evaluation.counts["undecided"] if view else 0
        verdict = f"Nothing failed, but {undecided:,} undecided: see Checks." if undecided else "Nothing failed."
        self.roots.empty = verdict if view else "Evaluating…"
        self.checks.empty = "No check matches. Esc clears the filter." if view else "Evaluating…"
        self.checks.entitle("Checks", f"filter: {self._query}" if self._query else "")

    def on_resize(self) -> None:
        if self.view:
            self.roots.show(roots_tree(self.view, self._lists.room_for_roots()), keep_place=True)

    def on_timeline_resized(self) -> None:
        if self._list is self.roots:
            self.timeline.show_lead_up()
        self._rewrap_if(False)

    def _rewrap_if(self, needed: bool) -> None:
        """Makes the timeline's rows again if that is needed, or if its width has changed."""
        trace, view, retries, room = self.trace, self.view, self.timeline.retries, self.timeline.room
        if trace is None or not (needed or room not in (0, self._wrapped_for)):
            return

        def rewrapped(tree: Tree) -> None:
            self.timeline.fill(trace, view, retries, tree, keep=True)
            self._describe_panes()
            if self._list is not self.timeline:
                self._link(self._list)
            elif isinstance(self.subject, Said) and (node := self.timeline.current):
                self._select(self.timeline, node.subject, keep_place=True)

        self._wrapped_for = room = room or self._wrapped_for
        build = partial(transcript_tree, trace, view, retries, room, messages=self.app.arrangement.messages)
        (self.work if needed else self.app.jobs.start)((self, "timeline"), build, rewrapped)

    def redraw(self) -> None:
        super().redraw()
        if self.is_attached and self.panes:
            self._lists.arrange_around(self._list, self.pane, self.detail)

    def activate(self, pane: Outline) -> None:
        self._list = self._list if pane is self.detail else pane
        super().activate(pane)
        if self.has_class("enlarged"):
            self.app.arrangement.enlarged = pane.id

    def action_enlarge(self) -> None:
        super().action_enlarge()
        self.app.arrangement.enlarged = self.pane.id if self.has_class("enlarged") else None

    def title_of_run(self) -> str:
        return self.trace.run if self.trace else ""

    def place(self) -> str:
        """Where this run stands among others."""
        return ""

    def badges(self) -> Line:
        return [(place, "muted")] if (place := self.place()) else []

    def headline(self) -> list[Row]:
        if self.trace:
            return header(self.trace, self.view, self.title_of_run(), self.badges(), self.app.size.width - 2)
        return [Row([(self.title_of_run(), "strong")], self.badges()), Row([])]

    def place_under_cursor(self) -> Place | None:
        """The call or the message that the timeline's cursor is on."""
        return place_of_row(node.subject) if (node := self.timeline.current) else None

    def selected(self, pane: Outline, node: Node) -> None:
        if pane is not self.detail:
            self._select(pane, node.subject)

    def _link(self, source: Outline) -> None:
        if self.view:
            link(self.view, self.subject, source, self.roots, self.timeline, self.checks)

    def _select(self, pane: Outline, subject: Subject, *, keep_place: bool = False) -> None:
        self.subject, self._shows_context = subject, False
        self._link(pane)
        if self.trace:
            self.detail.entitle("Detail")
            build = partial(detail, self.trace, self.view, subject, self.draft(), self.detail.sought)
            self.detail.display_with(build, keep_place=keep_place)
        self.redraw()

    def go_to(self, pane: Outline, key: Hashable) -> bool:
        if found := pane.reveal(key):
            self.activate(pane)
            self.move_to(pane.cursor)
        return found

    def go_to_place(self, place: Place) -> None:
        if not self.go_to(self.timeline, row_key(place)):
            self.say(f"That is in {place}; m shows the messages.")
        elif place.message is not None:
            self.timeline.fold(open=True)

    def entered(self, pane: Outline, node: Node) -> object:
        if pane is self.detail and (place := place_of_row(node.subject)):
            self.go_to_place(place)
            return None
        if pane is self.detail and isinstance(node.subject, Check):
            return self.go_to(self.roots, node.subject.id) or self.go_to(self.checks, node.subject.id)
        return super().entered(pane, node)

    def copied(self, node: Node) -> str:
        return clipboard_text(node.subject) or super().copied(node)

    def action_context(self) -> None:
        if self._shows_context:
            self.close_detail()
        elif self.trace:
            self._shows_context = True
            self.detail.entitle("The task and the agent's instructions")
            self.detail.display_with(partial(context_nodes, self.trace))
            self.activate(self.detail)

    def close_detail(self) -> None:
        if self._shows_context:
            self._select(self._list, self.subject)
        self.activate(self._list)

    def action_messages(self) -> None:
        self.app.arrangement.messages = not self.app.arrangement.messages
        if self.trace and not self.trace.messages:
            self.say("The log holds no messages.")
        if self._search:
            self._find(self._search.text, go=False)
        self._rewrap_if(True)

    def action_search(self) -> None:
        self.ask("Search", self._find)

    def _find(self, text: str, *, go: bool = True) -> None:
        def found(search: Search | None) -> None:
            self._search = search
            self.timeline.sought = self.detail.sought = search.pattern if search else None
            self._describe_panes()
            self.timeline.repaint()
            self.detail.repaint()
            if go and search:
                self.action_next_match(0)
            self.redraw()

        trace, messages = self.trace, self.app.arrangement.messages
        start = self.work if go else self.app.jobs.start
        start((self, "search"), lambda: Search(text, trace, messages=messages) if text and trace else None, found)

    def action_next_match(self, way: int = 1) -> None:
        if not (search := self._search) or not search.matches:
            return self.say(f"No call or message holds “{search.text}”." if search else "Press / to search.", "warn")
        at = search.step(place_of_row(self.subject), way)
        self.go_to_place(search.matches[at])
        self.timeline.show_match_in_message()
        return self.say(f"Match {at + 1:,} of {len(search.matches):,}; n for the next, N for the previous.")

    def action_previous_match(self) -> None:
        self.action_next_match(-1)
