"""The list of runs."""

from functools import partial

from textual.app import ComposeResult

from tracelens.review.triage import Triage
from tracelens.study.figures import is_simulated
from tracelens.text import plural
from tracelens.tui.actions import BETWEEN_RUNS, GENERAL, LISTING, MOVING
from tracelens.tui.lines import Line, Row, column, joined
from tracelens.tui.outline import Document, Outline
from tracelens.tui.run.header import shortened
from tracelens.tui.runs.library import Entry, RootSummary
from tracelens.tui.runs.listing import Column, Listing
from tracelens.tui.runs.pages import LibraryPage
from tracelens.tui.symbols import ROOT, SIMULATED, STATUS, spaced, verdict
from tracelens.tui.tagging import tally
from tracelens.tui.tree import Node, Tree
from tracelens.tui.values import folded, heading, labelled, paragraph, value_nodes

_MARGIN = 2


class RunTable(Outline):
    PINNED = 1

    def __init__(self, listing: Listing) -> None:
        super().__init__("Runs", id="runs", empty="Looking for runs…")
        self._listing = listing
        self.longest_name = 0
        self.mixed = False
        """Some runs are simulated and some are not."""

    def columns(self) -> list[tuple[Column, int]]:
        room, listing = self.room - _MARGIN, self._listing
        shown = [one for one in listing.columns if one.needs <= room or one is listing.sort]
        spare = room - sum(one.width + 1 for one in shown)
        name = max(min(self.longest_name + 1, spare * 3 // 5), 8)
        return [(one, one.width or (name if one is shown[0] else max(spare - name, 1))) for one in shown]

    def headings(self) -> Row:
        line = [(" " * _MARGIN, "text")]
        for one, width in self.columns():
            role = "accent_strong" if one is self._listing.sort else "faint"
            line.append(column(one.title, width, role, right=one.right))
        return Row(line)

    def row(self, node: Node) -> Row:
        entry: Entry = node.subject
        symbol = STATUS["denied" if entry.error else entry.summary.verdict if entry.summary else "pending"]
        line = [("v ", "accent_strong") if entry is self._listing.marked else spaced(symbol)]
        (_, width), *others = self.columns()
        if self.mixed and is_simulated(entry.labels):
            line.append(("sim ", SIMULATED[1]))
            width -= 4
        line.append(column(entry.name if entry.shelf.title else shortened(entry.name, width), width))
        for one, width in others:
            text, role = one.cell(entry)
            line.append(column(text, width, role, right=one.right))
        return Row(line)


def preview(entry: Entry, triage: Triage | None, width: int) -> list[Node]:
    def root_nodes(root: RootSummary) -> list[Node]:
        cascades = f"+{root.cascades:,}  " if root.cascades else ""
        title = [(f"{root.label}  ", "strong"), (cascades, "bad"), *tally(triage, root.flags).badge()]
        return labelled(spaced(ROOT), title, width) + labelled(
            ("  ", "text"), [(root.flags[0].message, "muted")], width
        )

    nodes = paragraph(joined([[(entry.name, "strong")], [SIMULATED] if is_simulated(entry.labels) else []]), width)
    if entry.error:
        nodes += paragraph(entry.error, width, "bad")
    if summary := entry.summary:
        nodes += paragraph(joined((verdict(status, layer) for layer, status in summary.layers.items()), "  "), width)
        nodes += [Node()] if summary.roots and width < 70 else []
        nodes += folded(root_nodes, summary.roots, "root", 10)
    for title, value in (("The user asked", entry.asked), ("Labels", entry.labels)):
        nodes += heading(title) + value_nodes(value, width) if value else []
    return nodes


class RunListPage(LibraryPage):
    TOPICS = (LISTING, BETWEEN_RUNS.only("patterns", "mark", "beside_passing"), MOVING, GENERAL)
    ABOUT = (
        "Each row is a run, with the verdicts of its outcome (the final numbers), state (the rest of the final state) "
        "and trajectory (the process). A filter's fields are run, verdict, outcome, state, trajectory, root, tag and "
        "any label, as in: outcome:pass trajectory:fail !harness:codex tag:untagged"
    )

    def __init__(self, listing: Listing) -> None:
        super().__init__()
        self.add_class("split", "beside")
        self._listing = listing
        self._table, self._detail = RunTable(listing), Document("Run", id="detail")
        self._totals: list[Line] = []

    def body(self) -> ComposeResult:
        yield from (self._table, self._detail)

    def on_screen_resume(self) -> None:
        self.library_changed()

    def entry(self) -> Entry | None:
        return self._table.current.subject if self._table.current else None

    def library_changed(self) -> None:
        if (self.is_current and not self.app.jobs.running(self)) or not self.app.activity:
            self.app.jobs.start(self, self._build, self._built)

    def _build(self) -> tuple[Tree, list[Line]]:
        entries, listed = list(self.app.library.entries), self._listing.entries()
        self._table.longest_name = max((len(entry.name) for entry in entries), default=0)
        self._table.mixed = len({is_simulated(entry.labels) for entry in entries}) > 1
        summaries = [entry.summary for entry in entries if entry.summary]
        roots = sum(len(summary.roots) for summary in summaries)
        counts = {
            ("failed", "bad"): sum(summary.verdict == "fail" for summary in summaries),
            ("of them with the right outcome", "muted"): sum(
                s.verdict == "fail" and s.layers["outcome"] == "pass" for s in summaries
            ),
            ("undecided", "warn"): sum(summary.verdict == "undecided" for summary in summaries),
            ("unreadable", "bad"): sum(bool(entry.error) for entry in entries),
        }
        totals = [[(f"{count:,} {what}", role)] for (what, role), count in counts.items() if count]
        if roots:
            totals.append(
                [(f"{roots - sum(map(self._listing.untagged, entries)):,} of {plural(roots, 'root')} tagged", "text")]
            )
        return Tree(Node(subject=entry, key=entry) for entry in listed), totals

    def _built(self, built: tuple[Tree, list[Line]]) -> None:
        table, listing = self._table, self._listing
        tree, self._totals = built
        table.empty = "No run matches. Esc clears the filter." if listing.query else table.empty
        table.show(tree, keep_place=listing.current is not None)
        table.reveal(listing.current)
        order = f"by {listing.sort.title}" if listing.sort else ""
        notes = [listing.query and f"{len(tree.rows):,} match {listing.query}", order, "reversed" * listing.descending]
        table.entitle("Runs", ", ".join(filter(None, notes)))
        self._preview(keep_place=True)
        self.redraw()

    def _preview(self, *, keep_place: bool = False) -> None:
        entry = self.entry()
        build = partial(preview, entry, self.app.library.triage) if entry else lambda width: []
        self._detail.display_with(build, keep_place=keep_place)

    def headline(self) -> list[Row]:
        return self.overview("Runs", self._totals)

    def hint(self) -> Row:
        if self._listing.marked:
            return Row([("Press v on another run to see it beside the marked one.", "aside")])
        return Row([("Enter opens a run; p groups the same root across runs.", "aside")])

    def offers(self, action: str) -> bool:
        return bool(self._listing.query) if action == "back" else action != "next_pane" and super().offers(action)

    def selected(self, pane: Outline, node: Node) -> None:
        if pane is self._table:
            self._listing.current = node.subject
            self._preview()

    async def action_open(self) -> None:
        if (entry := self.entry()) and entry.calls is not None:
            await self.app.open_run(entry)

    def on_outline_clicked(self, event: Outline.Clicked) -> None:
        edge = _MARGIN
        for one, width in self._table.columns() if event.row < 0 else ():
            if edge <= event.x < (edge := edge + width + 1):
                self._order(one, descending=one is self._listing.sort and not self._listing.descending)

    def _order(self, sort: Column | None, *, descending: bool) -> None:
        self._listing.sort, self._listing.descending, self._listing.current = sort, descending, None
        self.app.jobs.start(self, self._build, self._built)

    def action_sort(self) -> None:
        ring = [None, *self._listing.columns]
        self._order(ring[(ring.index(self._listing.sort) + 1) % len(ring)], descending=False)

    def action_reverse(self) -> None:
        self._order(self._listing.sort, descending=not self._listing.descending)

    def action_filter(self) -> None:
        self.ask("Filter runs (text, outcome:pass, !tag:defect)", self._filter, self._listing.query)

    def _filter(self, query: str) -> None:
        self._listing.query = query
        self._order(self._listing.sort, descending=self._listing.descending)

    def leave(self) -> object:
        return self._filter("") if self._listing.query else None
