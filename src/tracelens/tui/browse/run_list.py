"""The list of runs."""

from os.path import commonprefix
from typing import NamedTuple

from textual.app import ComposeResult

from tracelens.analysis.figures import is_simulated
from tracelens.render.styled import Line, column
from tracelens.results.listed import RootSummary
from tracelens.review.triage import Triage
from tracelens.tui.browse.listing import Column, Listing
from tracelens.tui.browse.pages import LibraryPage
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import ROOT, SIMULATED, STATUS, spaced, verdicts
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.draw.values import folded, heading, labelled, paragraph, value_nodes
from tracelens.tui.frame.actions import BETWEEN_RUNS, GENERAL, LISTING, MOVING, RUN
from tracelens.tui.frame.outline import Document, Outline
from tracelens.tui.frame.shell import describe
from tracelens.tui.frame.tagging import tally
from tracelens.tui.library.entries import Entry
from tracelens.tui.run.header import shortened

_MARGIN = 2
_LONGEST_NAME, _LONGEST_OTHER = 70, 28


class Layout(NamedTuple):
    """What the rows of all runs have in common."""

    widths: dict[Column, int]
    prefix: str
    """Every name starts with it, so it is left out."""
    mixed: bool
    """Some runs are simulated and some are not."""


class RunTable(Outline):
    PINNED = 1

    def __init__(self, listing: Listing) -> None:
        super().__init__("Runs", id="runs", empty="Looking for runs…")
        self._listing = listing
        self.shape = Layout({}, "", False)

    def columns(self) -> list[tuple[Column, int]]:
        """Optional columns give way first, then the names and the first root shrink."""
        name, root = (
            next(one for one in self._listing.columns if one.title == title) for title in ("run", "first root")
        )
        widths = {one: min(width, _LONGEST_OTHER) for one, width in self.shape.widths.items()}
        widths[name] = (
            min(self.shape.widths.get(name, 3) - len(self.shape.prefix), _LONGEST_NAME) + 4 * self.shape.mixed
        )
        widths[name] = max(widths[name], len(name.title))

        def excess() -> int:
            return sum(widths.values()) + 2 * len(widths) + _MARGIN - self.room

        for one in sorted(widths, key=lambda one: -one.rank):
            if one.rank and one is not self._listing.sort and excess() > 0:
                del widths[one]
        for one, least in ((root, 16), (name, 12)):
            if one in widths:
                widths[one] = max(widths[one] - max(excess(), 0), min(least, widths[one]))
        return list(widths.items())

    def headings(self) -> Row:
        line = [(" " * _MARGIN, "text")]
        for one, width in self.columns():
            role = "accent_strong" if one is self._listing.sort else "faint"
            line += [column(one.title, width, role, right=one.right), (" ", "text")]
        return Row(line)

    def row(self, node: Node) -> Row:
        entry: Entry = node.subject
        symbol = STATUS["denied" if entry.error else entry.summary.verdict if entry.summary else "pending"]
        line = [("v ", "accent_strong") if entry is self._listing.marked else spaced(symbol)]
        (_, width), *others = self.columns()
        if self.shape.mixed and is_simulated(entry.facts.labels):
            line.append(("sim ", SIMULATED[1]))
            width -= 4
        name = entry.name.removeprefix(self.shape.prefix)
        line += [column(name if entry.log.title else shortened(name, width), width), (" ", "text")]
        for one, width in others:
            text, role = one.cell(entry)
            line += [column(text, width, role, right=one.right), (" ", "text")]
        return Row(line)


def preview(entry: Entry, triage: Triage | None, width: int) -> list[Node]:
    def root_nodes(root: RootSummary) -> list[Node]:
        cascades = f"+{root.cascades:,}  " if root.cascades else ""
        title = [(f"{root.label}  ", "strong"), (cascades, "bad"), *tally(triage, root.flags).badge()]
        return labelled(spaced(ROOT), title, width) + labelled(
            ("  ", "text"), [(root.flags[0].message, "muted")], width
        )

    nodes = paragraph(entry.name, width, "strong")
    if entry.error:
        nodes += paragraph(describe(entry.error), width, "bad")
    if summary := entry.summary:
        nodes += paragraph(verdicts(summary.layers, width), width)
        nodes += [Node()] if entry.roots and width < 70 else []
        nodes += folded(root_nodes, entry.roots, "root", 10)
        doubt = next((f"{one.pattern}: {one.doubt}" for one in summary.tallies if one.doubt), "")
        nodes += labelled(spaced(STATUS["undecided"]), [(doubt, "muted")], width) if doubt else []
    if entry.facts.asked:
        nodes += heading("The user asked") + value_nodes(entry.facts.asked, width)
    for n, (name, value) in enumerate(entry.facts.labels.items()):
        nodes += ([] if n else heading("Labels")) + labelled(column(name, 10, "muted"), [(value, "text")], width)
    return nodes


class RunListPage(LibraryPage):
    TOPICS = (
        LISTING,
        RUN.only("next_untagged"),
        BETWEEN_RUNS.only("patterns", "history", "mark", "beside_passing"),
        MOVING,
        GENERAL,
    )
    ABOUT = (
        "Each row is a run, with the verdicts of its outcome (the final numbers), state (the rest of the final state) "
        "and trajectory (the process). A filter's fields are run, suite, verdict, outcome, state, trajectory, root, "
        "tag and any label, as in: outcome:pass trajectory:fail !harness:codex tag:untagged"
    )

    def __init__(self, listing: Listing) -> None:
        super().__init__()
        self.add_class("split", "beside")
        self._listing = listing
        self._table, self._detail = RunTable(listing), Document("Run", id="detail")
        self._totals: list[Line] = []
        self._progress: Line = []

    def body(self) -> ComposeResult:
        yield from (self._table, self._detail)

    def on_screen_resume(self) -> None:
        self.library_changed()

    def entry(self) -> Entry | None:
        return self._table.current.subject if self._table.current else None

    def library_changed(self) -> None:
        if self.is_due_a_rebuild():
            self.app.jobs.start(self, self._build, self._built)

    def _build(self) -> tuple[Tree, Layout, list[Line], Line]:
        entries, listed = list(self.app.library.entries), self._listing.entries()
        shared = commonprefix([entry.name for entry in entries]) if len(entries) > 1 else ""  # noqa: RUF071
        prefix = shared[: max(map(shared.rfind, "-_/")) + 1] if "#" not in shared else shared.rpartition("#")[0]
        shape = Layout(self._listing.widths(), prefix, len({is_simulated(entry.facts.labels) for entry in entries}) > 1)
        summaries = [entry.summary for entry in entries if entry.summary]
        failed = [summary for summary in summaries if summary.verdict == "fail"]
        counts = {
            ("failed", "bad"): len(failed),
            ("of them despite a right outcome", "muted"): sum(
                summary.layers["outcome"] == "pass" for summary in failed
            ),
            ("undecided", "warn"): sum(summary.verdict == "undecided" for summary in summaries),
            ("not checked", "bad"): sum(bool(entry.error) for entry in entries),
        }
        totals = [[(f"{count:,} {what}", role)] for (what, role), count in counts.items() if count]
        roots = sum(len(entry.roots) for entry in entries)
        tagged = [(f"{roots - sum(map(self._listing.untagged, entries)):,} of {roots:,} tagged", "text")]
        if (triage := self.app.library.triage) and (
            theirs := sum(triage.is_tagged_by_others(root.flags[0]) for entry in entries for root in entry.roots)
        ):
            tagged.append((f" by you, {theirs:,} by others", "text"))
        return Tree(Node(subject=entry, key=entry) for entry in listed), shape, totals, tagged if roots else []

    def _built(self, built: tuple[Tree, Layout, list[Line], Line]) -> None:
        table, listing = self._table, self._listing
        tree, table.shape, self._totals, self._progress = built
        table.empty = "No run matches. Esc clears the filter." if listing.query else table.empty
        table.show(tree, keep_place=listing.current is not None)
        table.reveal(listing.current)
        order = f"by {listing.sort.title}" if listing.sort else ""
        notes = [listing.query and f"{len(tree.rows):,} match {listing.query}", order, "reversed" * listing.descending]
        table.entitle("Runs", ", ".join(filter(None, notes)))
        self._preview(keep_place=True)
        self.redraw()

    def _preview(self, *, keep_place: bool = False) -> None:
        entry, triage = self.entry(), self.app.library.triage
        self._detail.display_with(lambda width: preview(entry, triage, width) if entry else [], keep_place=keep_place)

    def headline(self) -> list[Row]:
        return self.overview("Runs", self._totals, self._progress)

    def hint(self) -> Row:
        if self._listing.marked:
            return Row([("Press v on another run to see it beside the marked one.", "aside")])
        return Row([("Enter opens a run, t the first to tag; p groups the same root across runs.", "aside")])

    def offers(self, action: str) -> bool:
        return bool(self._listing.query) if action == "back" else action != "next_pane" and super().offers(action)

    def selected(self, pane: Outline, node: Node) -> None:
        if pane is self._table:
            self._listing.current = node.subject
            self._preview()

    async def action_open(self) -> None:
        if (entry := self.entry()) and entry.is_readable:
            await self.app.open_run(entry)

    async def action_next_untagged(self) -> None:
        if entry := next(filter(self._listing.untagged, self._listing.entries()), None):
            await self.app.open_run(entry)
        else:
            self.say("No run that has been evaluated has an untagged root.", "good")

    def on_outline_clicked(self, event: Outline.Clicked) -> None:
        edge = _MARGIN
        for one, width in self._table.columns() if event.row < 0 else ():
            if edge <= event.x < (edge := edge + width + 2):
                self._order(one, descending=one is self._listing.sort and not self._listing.descending)

    def _order(self, sort: Column | None, *, descending: bool) -> None:
        self._listing.sort, self._listing.descending, self._listing.current = sort, descending, None
        self.work(self, self._build, self._built)

    def action_sort(self) -> None:
        ring = [
            None,
            *(one for one in self._listing.columns if one in self._table.shape.widths or one is self._listing.sort),
        ]
        self._order(ring[(ring.index(self._listing.sort) + 1) % len(ring)], descending=False)

    def action_reverse(self) -> None:
        self._order(self._listing.sort, descending=not self._listing.descending)

    def action_filter(self) -> None:
        self.ask("Filter runs (text, outcome:pass, !tag:defect)", self._filter, self._listing.query)

    def _filter(self, query: str) -> None:
        self._listing.query = query
        self._order(self._listing.sort, descending=self._listing.descending)

    def leave(self) -> None:
        if self._listing.query:
            self._filter("")
