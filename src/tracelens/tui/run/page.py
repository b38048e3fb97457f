"""The run screen. Its panes show values; this page keeps their selections in step."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult

from tracelens.render.styled import Line, plain
from tracelens.results.result import Check, Evaluation, RootGroup
from tracelens.review.triage import Triage
from tracelens.store.tags import Flag
from tracelens.text import plural
from tracelens.trace.model import Call, Message, Trace
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.actions import GENERAL, MOVING, RUN, TAGGING, Topic
from tracelens.tui.frame.outline import Document, Outline
from tracelens.tui.frame.tagging import TaggingPage, Target
from tracelens.tui.run.checks import Checks, checks_tree
from tracelens.tui.run.content import Content, make_content
from tracelens.tui.run.detail import clipboard_text, detail
from tracelens.tui.run.header import TWO_ROWS, header
from tracelens.tui.run.layout import Lists
from tracelens.tui.run.links import link
from tracelens.tui.run.mismatch import mismatches, origin
from tracelens.tui.run.roots import Roots, group_key, roots_tree
from tracelens.tui.run.search import Search
from tracelens.tui.run.timeline import Timeline
from tracelens.tui.run.view import FLAGGED, RunView, Subject


class RunPage(TaggingPage):
    TOPICS: ClassVar[tuple[Topic, ...]] = (TAGGING, RUN, MOVING, GENERAL)
    ABOUT = (
        "A suite's checks were run against what the agent did. Failed checks are folded under their likely roots, "
        "earliest first. Read a root's detail and tag it with one key: the tag is saved at once, covers the root's "
        "cascades, and the next root comes up."
    )

    def __init__(self) -> None:
        super().__init__()
        self.add_class("run")
        self.trace: Trace | None = None
        self.view: RunView | None = None
        self.subject: Subject = None
        self.roots, self.timeline, self.checks = Roots(), Timeline(), Checks()
        self.detail = Document("Detail", id="detail")
        self._lists = Lists(self.roots, self.timeline, self.checks)
        self._messages, self._query, self._taggings = False, "", 0
        self._search: Search | None = None
        self._list: Outline = self.roots
        self._shown: tuple[Evaluation | Trace, Triage | None] | None = None

    def body(self) -> ComposeResult:
        yield from (self._lists, self.detail)

    def show(self, run: Evaluation | Trace, triage: Triage | None, select: Hashable = None) -> None:
        """A trace alone fills the timeline while its evaluation is awaited. The same run again keeps its place."""
        self._shown = run, triage
        build = partial(make_content, run, triage, self._query, self._messages, self._lists.room_for_roots())
        self.app.jobs.cancel((self, "checks"))
        self.app.jobs.start((self, "show"), build, partial(self._built, triage, select, self._taggings))

    def _built(self, triage: Triage | None, select: Hashable, taggings: int, built: Content) -> None:
        if built.view and taggings != self._taggings:
            built.view.recount()
        same = self.trace is not None and self.trace.key == built.trace.key
        pane = self._list
        # Someone who has started on the timeline is left there; otherwise the first root comes up.
        stay = same and not select and (self.subject is not None if self.view else pane is self.timeline)
        following = stay and pane is self.timeline and 0 < pane.cursor == len(pane.model.rows) - 1
        self.trace, self.view, self.triage, self.roots.view = built.trace, built.view, triage, built.view
        self.timeline.fill(built.trace, built.view, built.retries, built.timeline, keep=same)
        self.roots.show(built.roots, keep_place=same)
        self.checks.show(built.checks, keep_place=same)
        self._describe_panes()
        if self._search:
            self._find(self._search.text, go=False)
        if stay:
            pane.move_to(len(pane.model.rows) if following else pane.cursor)
            self._select(pane, pane.current.subject if pane.current else None, keep_place=not following)
        elif not (select and (self.go_to(self.roots, select) or self.go_to(self.checks, select))):
            first = next(iter(built.view.open_groups or built.view.groups), None) if built.view else None
            if not (first and self.go_to(self.roots, group_key(first))):
                self.activate(self.timeline if built.view and not built.roots.rows else self.roots)
                self._select(self.pane, None)
        self.redraw()

    def clear(self) -> None:
        """Until the next run is shown, no key may tag the last one."""
        for job in ("show", "search", "checks", "origin"):
            self.app.jobs.cancel((self, job))
        self.trace = self.view = self.subject = self._shown = None
        for pane in (self.roots, self.timeline, self.checks):
            pane.empty = "Reading the log…" if pane is self.timeline else "Evaluating…"
            pane.show(Tree())
        self.detail.display_with(lambda width: [])

    def _describe_panes(self) -> None:
        if self.trace:
            found = f"“{self._search.text}” in {len(self._search.matches):,} of " if self._search else ""
            self.timeline.entitle("Timeline", found + plural(len(self.trace.calls), "call"))
        view = self.view
        undecided = view.evaluation.counts["undecided"] if view else 0
        verdict = f"Nothing failed, but {undecided:,} undecided: see Checks." if undecided else "Nothing failed."
        self.roots.empty = verdict if view else "Evaluating…"
        self.checks.empty = "No check matches. Esc clears the filter." if view else "Evaluating…"
        self.checks.entitle(
            "Checks", f"filter: {self._query}" if self._query else view.evaluation.suite.name if view else ""
        )

    def on_resize(self) -> None:
        if self.view:
            self.roots.show(roots_tree(self.view, *self._lists.room_for_roots()), keep_place=True)

    def redraw(self) -> None:
        super().redraw()
        if self.is_attached:
            self._lists.share(self._list)

    def activate(self, pane: Outline) -> None:
        self._list = self._list if pane is self.detail else pane
        super().activate(pane)

    def title_of_run(self) -> str:
        return self.trace.run if self.trace else ""

    def place(self) -> str:
        """Where this run stands among others."""
        return ""

    def badges(self) -> Line:
        return [(place, "muted")] if (place := self.place()) else []

    def headline(self) -> list[Row]:
        width = self.app.size.width - 2
        if self.trace:
            return header(self.trace, self.view, self.title_of_run(), self.badges(), width)
        return [Row([(self.title_of_run(), "strong")], self.badges()), *[Row([])] * (1 if width >= TWO_ROWS else 2)]

    def hint(self) -> Row:
        if not self.view:
            return Row([])
        if (flagged := self._flagged()) and not self.view.tally(flagged).done:
            if isinstance(flagged, RootGroup) or not flagged.roots or flagged.is_root:
                return Row([("Is this a defect, a benign alternative, or an ambiguity in the specification?", "aside")])
            return Row([("A cascade is covered by its root's tag, unless you tag it by itself.", "aside")])
        if left := len(self.view.open_groups):
            return Row([(f"{plural(left, 'root')} to tag; t goes to the next.", "aside")])
        if self.view.groups:
            return Row([("Every root of this run is tagged.", "good")])
        return Row([("There is nothing to tag. j and k move through the calls.", "aside")])

    def offers(self, action: str) -> bool:
        if action == "back":
            return bool(self._search or self._query) or self.pane is self.detail or self.has_class("enlarged")
        if action in ("next_match", "previous_match"):
            return bool(self._search and self._search.matches)
        return super().offers(action)

    def selected(self, pane: Outline, node: Node) -> None:
        if pane is not self.detail:
            self._select(pane, node.subject)

    def _select(self, pane: Outline, subject: Subject, *, keep_place: bool = False) -> None:
        self.subject = subject
        if self.view:
            link(self.view, subject, pane, self.roots, self.timeline, self.checks)
        if self.trace:
            build = partial(detail, self.trace, self.view, subject, self.draft(), self.detail.sought)
            self.detail.display_with(build, keep_place=keep_place)
        self.redraw()

    def go_to(self, pane: Outline, key: Hashable) -> bool:
        if found := pane.reveal(key):
            self.activate(pane)
            self.move_to(pane.cursor)
        return found

    def entered(self, pane: Outline, node: Node) -> object:
        if pane is self.detail and isinstance(node.subject, Call):
            return self.go_to(self.timeline, node.subject.index)
        if pane is self.detail and isinstance(node.subject, Check):
            return self.go_to(self.roots, node.subject.id) or self.go_to(self.checks, node.subject.id)
        return super().entered(pane, node)

    def copied(self, node: Node) -> str:
        return clipboard_text(node.subject) or super().copied(node)

    def _flagged(self) -> RootGroup | Check | None:
        if isinstance(self.subject, RootGroup):
            return self.subject
        check = self.view.check_of(self.subject) if self.view else None
        return check if check and check.status in FLAGGED else None

    def target(self) -> Target | None:
        if not self.view or not (flagged := self._flagged()):
            return None
        if isinstance(flagged, RootGroup):
            return Target(flagged.label, self.view.flags_of(flagged))
        return Target(flagged.id, [self.view.flag(flagged)])

    def no_target(self) -> str:
        return super().no_target() if self.view else "Nothing to tag yet: the run has not been evaluated."

    def tags_changed(self, undone: Sequence[Flag] = ()) -> None:
        self._taggings += 1
        if view := self.view:
            view.recount()
            self.roots.repaint()
            own = [flag.check for flag in undone if flag.run_key == view.trace.key]
            group = view.group_of.get(own[0]) if len(own) > 1 else None
            if not (own and self.go_to(self.roots, group_key(group) if group else own[0])):
                self._select(self._list, self.subject, keep_place=True)

    def tagged(self) -> None:
        if self.view and self.view.open_groups:
            self.action_next_untagged()
        else:
            self.say(f"Saved. {plain(self.hint().left)}", "good")

    def action_next_untagged(self, step: int = 1) -> None:
        if self.view and self.view.open_groups:
            self.go_to(self.roots, group_key(self.view.untagged_from(self.subject, step)))
        else:
            self.say("No root of this run is left to tag.")

    def action_previous_untagged(self) -> None:
        self.action_next_untagged(-1)

    def action_messages(self) -> None:
        self._messages = not self._messages
        if self.trace and not self.trace.messages:
            self.say("The log holds no messages.")
        if self._shown:
            self.show(*self._shown)

    def action_filter(self) -> None:
        self.ask("Filter checks (text, status:fail, kind:order, !pass)", self._filter, self._query)

    def _filter(self, query: str) -> None:
        self._query = query
        if view := self.view:

            def shown(tree: Tree) -> None:
                self.checks.show(tree)
                self._describe_panes()
                self.activate(self.checks)
                first = next((n for n, row in enumerate(tree.rows) if isinstance(row.subject, Check)), 0)
                self.move_to(first) if tree.rows else self._select(self.checks, None)

            self.work((self, "checks"), lambda: checks_tree(view, query), shown)

    def action_search(self) -> None:
        self.ask("Search calls", self._find)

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

        calls = self.trace.calls if self.trace else []
        start = self.work if go else self.app.jobs.start
        start((self, "search"), lambda: Search(text).over(calls) if text else None, found)

    def action_next_match(self, way: int = 1) -> None:
        if not (search := self._search) or not search.matches:
            return self.say(f"No call holds “{search.text}”." if search else "Press / to search.", "warn")
        at = search.step(self.subject.index if isinstance(self.subject, Call) else -1, way)
        self.go_to(self.timeline, search.matches[at])
        return self.say(f"Match {at + 1:,} of {len(search.matches):,}; n for the next, N for the previous.")

    def action_previous_match(self) -> None:
        self.action_next_match(-1)

    def action_source(self) -> None:
        view = self.view
        if not view or not (check := view.check_of(self.subject)) or not mismatches(view, check):
            return self.say("Select a flag with a wrong value first.")

        def found(source: Call | Message | None) -> None:
            if isinstance(source, Call):
                self.go_to(self.timeline, source.index)
            else:
                self.say(f"It first appears in {'a message of the user' if source else 'no earlier result'}.")

        return self.work((self, "origin"), lambda: (seen := origin(view, check)) and seen.source, found)

    def action_edit(self) -> None:
        if self.view and self.view.evaluation.suite.entries():
            check = self.view.check_of(self.subject)
            self.app.edit(self.view.evaluation.suite.path, check.origin.line if check else 1)
        else:
            self.say("There is no suite file to edit.")

    def step_back(self) -> bool:
        if self.pane is self.detail:
            self.activate(self._list)
        elif self._search:
            self._find("")
        elif self._query:
            self._filter("")
        else:
            return False
        return True
