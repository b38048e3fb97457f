"""The lead's view of a queue: every item with its votes, comments and final label, the disputed ones first."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from tracelens.analysis.figures import percent
from tracelens.render.styled import Line, column, joined, spaced
from tracelens.results.flags import Flag
from tracelens.review.queues.agreement import measure_agreement
from tracelens.review.queues.standing import STATES, QueueStanding, Reviewed
from tracelens.text import plural
from tracelens.tui.draw.blocks import Blocks, labelled, paragraph
from tracelens.tui.draw.lines import Row, counted, series
from tracelens.tui.draw.symbols import UNTAGGED, tag_badge
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.actions import GENERAL, LISTING, MOVING, TAGGING
from tracelens.tui.frame.filters import filtered
from tracelens.tui.frame.list_page import ListPage
from tracelens.tui.frame.outline import Outline
from tracelens.tui.frame.tagging import TaggingPage, Target
from tracelens.tui.review.settle import SettlePage, vote_lines

_ROLES = {"disputed": "bad", "settled": "accent", "open": "muted", "agreed": "good", "tagged": "text"}
_CELL = 12


def _label_cell(label: str | None, *, is_awaited: bool = False) -> Line:
    text, role = tag_badge(label) if label else spaced(UNTAGGED) if is_awaited else ("", "text")
    return [column(text, _CELL, role)]


class ItemList(Outline):
    LEAF, PINNED = "", 1
    reviewers: Sequence[str] = ()

    def _shown_reviewers(self) -> Sequence[str]:
        """As many as leave room for the flag. The detail has them all."""
        return self.reviewers[: max((self.room - 52) // _CELL, 0)]

    def headings(self) -> Row:
        names = [column(name, _CELL, "muted") for name in ("final", *self._shown_reviewers())]
        return Row([column("state", 10, "muted"), *names, ("flag", "muted")])

    def row(self, node: Node) -> Row:
        one: Reviewed = node.subject
        line = [column(one.state, 10, _ROLES[one.state]), *_label_cell(one.label)]
        for name in self._shown_reviewers():
            line += _label_cell(one.labels.get(name), is_awaited=name in one.waiting_for)
        return Row([*line, (one.item.title, "strong"), (f"  {one.item.flag.message}", "muted")])


class OverviewPage(ListPage, TaggingPage):
    TOPICS = (TAGGING, LISTING.only("open", "filter"), MOVING, GENERAL)
    FILTER_PROMPT = "Filter items (text, state:disputed, final:defect, ana:benign)"
    ABOUT = (
        "Every item of the queue, and every finding in its runs, with each reviewer's tag. d, b and a settle the "
        "selected item, and leave the reviewers' own tags as they are. Enter shows it in its run."
    )

    def __init__(self, standing: QueueStanding, viewer: str) -> None:
        self._list = ItemList("Items", id="items", empty="No item matches. Esc clears the filter.")
        super().__init__(self._list, "Votes")
        self._standing, self._viewer, self._seen = standing, viewer, standing.seen_by(viewer)
        self.triage = standing.settling(viewer)
        self._summary: list[Row] = []

    def on_screen_resume(self) -> None:
        self.tags_changed()

    def tags_changed(self, undone: Sequence[Flag] = ()) -> None:
        self.work(self, self._read, partial(self._show, undone))

    def _read(self) -> QueueStanding:
        assert self.triage
        self.triage.load(self._standing.queue.run_keys)
        return QueueStanding(self._standing.store, self._standing.queue)

    def _show(self, undone: Sequence[Flag], standing: QueueStanding) -> None:
        """Rows keep their order while the page is open, so that settling one does not move the others."""
        position = {one.item.key: number for number, one in enumerate(self._seen)}
        self._seen = sorted(standing.seen_by(self._viewer), key=lambda one: position.get(one.item.key, len(position)))
        self._standing, self._summary = standing, _summary(standing, self._seen)
        self._list.reviewers = sorted({*standing.reviewers, *(name for one in self._seen for name in one.tags)})
        self.show_rows(Tree(Node(subject=one, key=one.item.key) for one in filtered(self._seen, self.filter, _fields)))
        for one in (one for one in self._seen if undone and one.item.flag.key == undone[0].key):
            self._list.reveal(one.item.key)
        self.show_detail()

    def filter_changed(self) -> None:
        self._show((), self._standing)

    def describe(self, one: Reviewed) -> Blocks:
        votes = one.tags | ({f"settled by {one.settlement.reviewer}": one.settlement} if one.settlement else {})
        yield paragraph([(one.item.title, "strong"), (f"  {one.item.flag.run}", "faint")])
        for who, *said in vote_lines(votes):
            yield labelled(who, said)
        if one.waiting_for:
            yield paragraph(f"Waiting for {', '.join(one.waiting_for)}.", "muted")
        yield Node(), paragraph(one.item.flag.message)

    def headline(self) -> list[Row]:
        return self._summary

    def hint(self) -> Row:
        hidden = len(self._standing.items) + len(self._standing.findings) - len(self._seen)
        blind = f" Left out: {hidden:,} that you have yet to tag." if hidden else ""
        return Row([("d, b or a settles the item; Enter shows it in its run.", "aside"), (blind, "warn")])

    def target(self) -> Target | None:
        return Target(one.item.title, one.item.flags) if (one := self._list.subject) else None

    def tagged(self) -> None:
        self._list.advance_to(lambda row: row.subject.state == "disputed")

    async def action_open(self) -> None:
        if self._list.current and self.triage:
            listed = [row.subject for row in self._list.model.rows]
            await self.app.push_screen(SettlePage(self._standing.queue, listed, self.triage, self._list.cursor))


def _fields(one: Reviewed) -> dict[str, str]:
    flag, comments = one.item.flag, " ".join(tag.comment for tag in one.tags.values())
    about = {"state": one.state, "final": one.label or "", "flag": one.item.title, "run": flag.run}
    return {**one.labels, **about, "message": flag.message, "comment": comments}


def _summary(standing: QueueStanding, seen: list[Reviewed]) -> list[Row]:
    states, agreement = Counter(one.state for one in seen), measure_agreement(standing.labels())
    title = [(standing.queue.name, "accent_strong"), (f"  {plural(len(standing.items), 'item')}", "text")]
    title += [(f", {plural(len(standing.findings), 'finding')}", "text")] if standing.findings else []
    done = [[(f"{one.reviewer} ", "muted"), (f"{one.done:,}/{one.total:,}", "text")] for one in standing.progress()]
    figures = [] if agreement.raw is None else [f"agreement {percent(agreement.raw)}"]
    figures += [] if agreement.alpha is None else [f"alpha {agreement.alpha:z.2f}"]
    counts = series(*(counted(states[state], state, _ROLES[state]) for state in STATES), separator=", ")
    return [Row(title, joined(done, "  ")), Row(counts, [(", ".join(figures), "muted")])]
