"""Two runs side by side, aligned by step and opened at their first divergence."""

from tracelens.analysis.alignment import Pairing, align, comparable_arguments
from tracelens.analysis.figures import is_simulated
from tracelens.render.styled import STATUS, Line, column, spaced
from tracelens.suite.compare import same
from tracelens.text import plural
from tracelens.trace.model import Call
from tracelens.tui.draw.blocks import Blocks, heading, labelled, paragraph
from tracelens.tui.draw.calls import arguments_of, call_line, result_of
from tracelens.tui.draw.contrast import contrast
from tracelens.tui.draw.lines import Row, lay_out, remark, series, shortened
from tracelens.tui.draw.symbols import CASCADE, ROOT, SIMULATED
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.actions import GENERAL, MOVING, SIDE_BY_SIDE
from tracelens.tui.frame.list_page import ListPage
from tracelens.tui.frame.outline import Outline
from tracelens.tui.library.entries import Entry
from tracelens.tui.library.library import Library
from tracelens.tui.run.checks import check_line
from tracelens.tui.run.view import RunView

_TERSE = 110  # cells
_SIDES = "left", "right"
_CHANGES = {
    "only left": ("◂", "Only the left run made this call."),
    "only right": ("▸", "Only the right run made this call."),
    "tool": ("≠", "The runs called different tools for this step."),
    "arguments": ("≠", "The runs passed different arguments."),
    "status": ("≠", "The same call ended differently."),
    "order": ("⇅", "The runs made this call at different points."),
}


class PairList(Outline):
    PINNED = 1

    def __init__(self, entries: tuple[Entry, Entry]) -> None:
        super().__init__("Side by side", id="pairs", empty="Evaluating…")
        self._entries = entries
        self.views: list[RunView] = []
        self.longest_step = 0

    def _columns(self, step: tuple[str, str], left: Row, between: Line, right: Row) -> Row:
        first = [column(step[0], min(self.longest_step, self.room // 5), step[1])] if self.longest_step else []
        side = (self.room - sum(len(text) for text, _ in first) - 3) // 2
        return Row([*first, *lay_out(left, side), *between, *lay_out(right, side)])

    def headings(self) -> Row:
        left, right = (Row([(shortened(entry.name, self.room * 2 // 5 - 3), "accent")]) for entry in self._entries)
        return self._columns(("step", "faint"), left, [(" │ ", "border")], right)

    def _side(self, call: Call | None, view: RunView, *, differs: bool) -> Row:
        if call is None:
            return Row([("     no such call", "aside")])
        blamed = view.flagged.get(call.index)
        line = [column(str(call.index), 2 if len(view.trace.calls) < 100 else 5, "faint", right=True)]
        line += call_line(call, "strong" if differs else "muted", terse=self.room < _TERSE)
        return Row(line, [ROOT if blamed[0].is_root else CASCADE] if blamed else ())

    def row(self, node: Node) -> Row:
        row: Pairing = node.subject
        calls = zip((row.left, row.right), self.views, strict=True)
        left, right = (self._side(call, view, differs=bool(row.change)) for call, view in calls)
        between = (f" {_CHANGES[row.change][0]} ", "warn_strong") if row.change else (" │ ", "border")
        return self._columns((row.step, "warn" if row.change else "faint"), left, [between], right)


class SideBySidePage(ListPage):
    TOPICS = (SIDE_BY_SIDE, MOVING, GENERAL)
    ABOUT = (
        "Calls of the same step stand on one row; calls of no step are paired by tool and arguments. "
        "≠ marks different arguments or endings, ◂ and ▸ a call that only one run made, and ⇅ a different order."
    )

    def __init__(self, library: Library, left: Entry, right: Entry) -> None:
        self._library, self._entries, self._list = library, (left, right), PairList((left, right))
        super().__init__(self._list, "Difference")
        self._differing: list[int] = []

    def on_mount(self) -> None:
        self.app.jobs.start(self, self._align, self._aligned)

    def _align(self) -> tuple[list[RunView], Tree, list[int]]:
        left, right = views = [RunView(self._library.evaluate(entry), None) for entry in self._entries]
        rows = align(left.result, right.result)
        self._list.longest_step = max((len(row.step) for row in rows), default=0)
        return views, Tree(Node(subject=row) for row in rows), [n for n, row in enumerate(rows) if row.change]

    def _aligned(self, aligned: tuple[list[RunView], Tree, list[int]]) -> None:
        self._list.views, tree, self._differing = aligned
        self._list.empty, first = "Neither run made a call.", next(iter(self._differing), 0)
        self._list.show(tree)
        self._list.move_to(first + self._list.size.height // 2)  # so that what follows from it is in sight too
        self._list.move_to(first)
        self.show_detail()

    def describe(self, row: Pairing) -> Blocks:
        left, right, call = row.left, row.right, row.left or row.right
        assert call is not None
        said = (_CHANGES[row.change][1], "warn") if row.change else ("Both runs made the same call.", "muted")
        yield paragraph([(f"{row.step or call.tool}  ", "strong"), said])
        for side, own, view in zip(_SIDES, (left, right), self._list.views, strict=True):
            missing = view.failed.get(f"{row.step}.presence")
            for check in view.flagged.get(own.index, [])[:3] if own else [missing] if missing else []:
                yield labelled(column(side, 5, "muted"), check_line(check, in_tree=True))
        if not (left and right):
            yield heading("Arguments"), arguments_of(call), result_of(call)
            return
        if left.status != right.status:
            yield contrast(left.status, right.status, _SIDES)
        if same(ours := comparable_arguments(left), theirs := comparable_arguments(right)):
            yield heading("Arguments", "the same"), arguments_of(left)
        else:
            yield contrast(ours, theirs, _SIDES)
        if same(left.result, right.result):
            yield result_of(left, "The same result")
        else:
            yield heading("Result"), contrast(left.result, right.result, _SIDES)

    def headline(self) -> list[Row]:
        rows = []
        for side, entry in zip(_SIDES, self._entries, strict=True):
            facts = [SIMULATED] if is_simulated(entry.facts.labels) else []
            if summary := entry.summary:
                told = plural(len(entry.roots), "likely root") if entry.roots else summary.verdict
                facts.append(spaced(STATUS[summary.verdict], told))
            name = shortened(entry.name, self.app.size.width - 40)
            rows.append(Row([column(side, 5, "muted"), (name, "strong")], series(*facts)))
        return rows

    def hint(self) -> Row:
        if not (differing := self._differing):
            return remark("The runs do not diverge." if self._list.views else "", "good")
        if self._list.cursor not in differing:
            return remark(f"{plural(len(differing), 'difference')}; n goes to the next.")
        at = differing.index(self._list.cursor) + 1
        return remark(f"{'The first divergence: d' if at == 1 else 'D'}ifference {at:,} of {len(differing):,}.")

    def action_next_difference(self, step: int = 1) -> None:
        if differing := self._differing[::step]:
            self.activate(self._list)
            self.move_to(next((n for n in differing if (n - self._list.cursor) * step > 0), differing[0]))
