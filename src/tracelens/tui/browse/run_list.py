"""The list of runs."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

from tracelens.analysis.figures import is_simulated
from tracelens.render.styled import STATUS, Span, column, spaced
from tracelens.results.listed import RootSummary
from tracelens.tui.browse.listing import FIRST_ROOT, NAME, Column, Listing
from tracelens.tui.browse.pages import NONE_UNTAGGED, LibraryList
from tracelens.tui.draw.blocks import Blocks, first_few, heading, labelled, paragraph
from tracelens.tui.draw.lines import Row, counted, remark, shortened
from tracelens.tui.draw.symbols import ROOT, SIMULATED, verdicts
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.draw.values import in_full
from tracelens.tui.frame.actions import BETWEEN_RUNS, GENERAL, LISTING, MOVING, RUN
from tracelens.tui.frame.outline import Outline
from tracelens.tui.frame.panes import ring
from tracelens.tui.frame.shell import describe
from tracelens.tui.frame.tagging import tally
from tracelens.tui.library.entries import Entry

_MARGIN = 2
_LONGEST_NAME, _LONGEST_OTHER = 70, 28


class Overall(NamedTuple):
    """What is worked out from all the runs, in the background."""

    widths: dict[Column, int]
    prefix: str = ""
    """Every name starts with it, so it is left out."""
    mixed: bool = False
    """Some runs are simulated and some are not."""
    counts: Sequence[Span] = ()
    progress: str = ""


class RunTable(Outline):
    PINNED = 1

    def __init__(self, listing: Listing) -> None:
        super().__init__("Runs", id="runs", empty="Looking for runs…")
        self._listing, self.overall = listing, Overall({})

    def columns(self) -> list[tuple[Column, int]]:
        """Optional columns give way first, then the names and the first root shrink."""
        needed, prefix, mixed, *_ = self.overall
        widths = {one: min(width, _LONGEST_OTHER) for one, width in needed.items()}
        widths[NAME] = max(min(needed.get(NAME, 0) - len(prefix), _LONGEST_NAME) + 4 * mixed, len(NAME.title))

        def excess() -> int:
            return sum(widths.values()) + 2 * len(widths) + _MARGIN - self.room

        for one in sorted(widths, key=lambda one: -one.rank):
            if one.rank and one is not self._listing.sort and excess() > 0:
                del widths[one]
        for one, least in ((FIRST_ROOT, 16), (NAME, 12)):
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
        if self.overall.mixed and is_simulated(entry.facts.labels):
            line.append(("sim ", SIMULATED[1]))
            width -= 4
        name = entry.name.removeprefix(self.overall.prefix)
        line += [column(name if entry.log.title else shortened(name, width), width), (" ", "text")]
        for one, width in others:
            text, role = one.cell(entry)
            line += [column(text, width, role, right=one.right), (" ", "text")]
        return Row(line)


class RunListPage(LibraryList):
    TOPICS = (
        LISTING,
        RUN.only("next_untagged"),
        BETWEEN_RUNS.only("app.patterns", "app.history", "mark", "beside_passing"),
        MOVING,
        GENERAL,
    )
    FILTER_PROMPT = "Filter runs (text, outcome:pass, !tag:defect)"
    ABOUT = (
        "Each row is a run, with the verdicts of its outcome (the final numbers), state (the rest of the final state) "
        "and trajectory (the process). A filter's fields are run, suite, verdict, outcome, state, trajectory, root, "
        "tag and any label, as in: outcome:pass trajectory:fail !harness:codex tag:untagged"
    )

    def __init__(self, listing: Listing) -> None:
        self._listing, self._table = listing, RunTable(listing)
        super().__init__(self._table, "Run")
        self.filter = listing.query

    def entry(self) -> Entry | None:
        entry: Entry | None = self._table.subject
        return entry

    def build(self) -> tuple[Tree, Overall]:
        entries, triage = list(self.app.library.entries), self.app.library.triage
        shared = commonprefix([entry.name for entry in entries]) if len(entries) > 1 else ""  # noqa: RUF071
        prefix = shared[: max(map(shared.rfind, "-_/")) + 1] if "#" not in shared else shared.rpartition("#")[0]
        mixed = len({is_simulated(entry.facts.labels) for entry in entries}) > 1
        summaries = [entry.summary for entry in entries if entry.summary]
        outcomes = [summary.layers["outcome"] for summary in summaries if summary.verdict == "fail"]
        counts = [
            counted(len(outcomes), "failed", "bad"),
            counted(outcomes.count("pass"), "of them despite a right outcome", "muted"),
            counted(sum(summary.verdict == "undecided" for summary in summaries), "undecided", "warn"),
            counted(sum(bool(entry.error) for entry in entries), "not checked", "bad"),
        ]
        roots = [root.flags for entry in entries for root in entry.roots]
        progress = f"{sum(tally(triage, flags).done for flags in roots):,} of {len(roots):,} tagged" if roots else ""
        if triage and (theirs := sum(triage.is_tagged_by_others(flags[0]) for flags in roots)):
            progress += f" by you, {theirs:,} by others"
        tree = Tree(Node(subject=entry, key=entry) for entry in self._listing.entries())
        return tree, Overall(self._listing.widths(), prefix, mixed, counts, progress)

    def built(self, made: tuple[Tree, Overall]) -> None:
        table, listing = self._table, self._listing
        tree, table.overall = made
        table.empty = "No run matches. Esc clears the filter." if listing.query else table.empty
        table.show(tree, keep_place=listing.current is not None)
        table.reveal(listing.current)
        order = f"by {listing.sort.title}" if listing.sort else ""
        notes = [listing.query and f"{len(tree.rows):,} match {listing.query}", order, "reversed" * listing.descending]
        table.entitle(note=", ".join(filter(None, notes)))
        self.show_detail(keep_place=True)

    def describe(self, entry: Entry) -> Blocks:
        triage = self._listing.library.triage

        def root_in_brief(root: RootSummary) -> Blocks:
            cascades, own = f"+{root.cascades:,}  " if root.cascades else "", tally(triage, root.flags)
            yield labelled(spaced(ROOT), [(f"{root.label}  ", "strong"), (cascades, "bad"), *own.badge()])
            yield labelled(("  ", "text"), [(root.flags[0].message, "muted")])

        yield paragraph(entry.name, "strong")
        if entry.error:
            yield paragraph(describe(entry.error), "bad")
        if summary := entry.summary:
            yield lambda width: paragraph(verdicts(summary.layers, width))
            yield lambda width: Node() if entry.roots and width < 70 else ()  # beside the list there are lines to spare
            yield first_few(entry.roots, root_in_brief, "root", 10)
            if doubt := next((f"{one.pattern}: {one.doubt}" for one in summary.tallies if one.doubt), ""):
                yield labelled(spaced(STATUS["undecided"]), [(doubt, "muted")])
        if entry.checked and entry.checked.asked:
            yield heading("The user asked"), in_full(entry.checked.asked)
        if labels := entry.facts.labels:
            yield heading("Labels"), [labelled(column(name, 10, "muted"), [(labels[name], "text")]) for name in labels]

    def headline(self) -> list[Row]:
        return self.overview("Runs", self._table.overall.counts, self._table.overall.progress)

    def hint(self) -> Row:
        if self._listing.marked:
            return remark("Press v on another run to see it beside the marked one.")
        return remark("Enter opens a run, t the first to tag; p groups the same root across runs.")

    def offers(self, action: str) -> bool:
        return bool(self.filter) if action == "back" else action != "next_pane" and super().offers(action)

    def selected(self) -> None:
        self._listing.current = self.entry()
        super().selected()

    async def action_open(self) -> None:
        if (entry := self.entry()) and entry.is_readable:
            await self.app.open_run(entry)

    async def action_next_untagged(self) -> None:
        if entry := next(filter(self._listing.untagged, self._listing.entries()), None):
            await self.app.open_run(entry)
        else:
            self.say(NONE_UNTAGGED, "good")

    def heading_clicked(self, x: int) -> None:
        edge = _MARGIN
        for one, width in self._table.columns():
            if edge <= x < (edge := edge + width + 2):
                self._order(one, descending=one is self._listing.sort and not self._listing.descending)

    def _order(self, sort: Column | None, *, descending: bool) -> None:
        self._listing.sort, self._listing.descending = sort, descending
        self.filter_changed()

    def action_sort(self) -> None:
        sort = self._listing.sort
        choices = [None, *(one for one in self._listing.columns if one in self._table.overall.widths or one is sort)]
        self._order(ring(choices, choices.index(sort))[0], descending=False)

    def action_reverse(self) -> None:
        self._order(self._listing.sort, descending=not self._listing.descending)

    def filter_changed(self) -> None:
        self._listing.query, self._listing.current = self.filter, None
        super().filter_changed()
