"""The timeline pane, which draws the rows of the transcript."""

from collections import Counter
from itertools import islice

from textual.message import Message

from tracelens.analysis.figures import duration
from tracelens.render.styled import STATUS, Line, Span, column, plain, spaced
from tracelens.results.check import Check, Place
from tracelens.text import plural
from tracelens.trace.model import Call, Gap
from tracelens.tui.draw.calls import argument_summary, call_line
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import GHOST, RETRY, TAG, flag_symbol
from tracelens.tui.draw.tree import Node, walk
from tracelens.tui.frame.outline import Outline
from tracelens.tui.run.transcript import Margins
from tracelens.tui.run.view import NO_RUN, Batch, Said

_DEEPEST = 8  # levels of indentation
_INSTANT = 0.01  # seconds; a shorter duration is not worth the room that it takes from the arguments
_TERSE = 46  # cells
_AFTERMATH = 3  # lines kept in sight below a flag's place


class Timeline(Outline):
    class Resized(Message):
        """The pane's width has changed, so its rows must be wrapped again."""

    view = NO_RUN

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def show_lead_up(self) -> None:
        """Scrolls the cursor's row low in the pane, so that the exchange that led to it is on the screen."""
        if not (node := self.current):
            return
        rows, height, end = self.model.rows, self.size.height, self.cursor
        while end < len(rows) and rows[end].subject is node.subject:
            end += 1
        bottom = min(end + min(_AFTERMATH, height // 5), len(rows))
        self.scroll_to_row(min(bottom - height, self.cursor - height // 6))

    def show_match_in_message(self) -> None:
        """Moves the cursor to the piece of a long message that holds what is sought."""
        if (node := self.current) and isinstance(node.subject, Said) and self.sought:
            for piece in (node, *node.children):
                if self.sought.search(" ".join(plain(line).strip() for line in (piece.line, *piece.tail))):
                    self.move_to(self.model.rows.index(piece, self.cursor))
                    return

    def _margin(self, node: Node, call: Call | None) -> Line:
        new_turn = call and not (node.parent and isinstance(batch := node.parent.subject, Batch) and not batch.retries)
        number = str(call.index) if call and isinstance(node.subject, Call) else ""
        turn, margins = f"t{call.turn}" if call and new_turn else "", Margins.of(self.view.trace)
        return [column(number, margins.number, "muted", right=True), column(turn, margins.turn, "faint")]

    @property
    def _margin_width(self) -> int:
        return Margins.of(self.view.trace).width

    def _guides(self, node: Node, *, first_line: bool) -> str:
        guides = ""
        for inner in islice((node, *node.ancestors()), _DEEPEST):
            if inner.parent and not isinstance(inner.parent.subject, Said):
                is_last = inner is inner.parent.children[-1]
                guides = (("╰ " if inner is node and first_line else "  ") if is_last else "│ ") + guides
        return guides

    def indent(self, node: Node) -> Line:
        fold = ("▾ " if node.open else "▸ ") if node.folds and not isinstance(node.subject, Said) else ""
        return [(self._guides(node, first_line=True) + fold, "faint")]

    def tail(self, node: Node, line: int) -> Row:
        is_message = isinstance(node.subject, Said)
        margin = " " * self._margin_width + self._guides(node, first_line=False) + ("" if is_message else "  ")
        is_cut = is_message and node.folds and not node.open and line == len(node.tail) - 1
        return Row([(margin, "faint"), *node.tail[line]], [("▸ more", "accent")] if is_cut else ())

    def _mark(self, checks: list[Check], place: Place | None = None) -> Span:
        """`checks` has the most important first."""
        if finding := self.view.findings.get(place):
            return TAG[str(finding.label)]
        return flag_symbol(min(checks, key=lambda check: not check.is_root)) if checks else (" ", "text")

    def row(self, node: Node) -> Row:
        subject, call, right = node.subject, None, Line()
        if isinstance(subject, Said):
            return self._message_row(node, subject)
        if isinstance(subject, Call):
            call, (line, right) = subject, self._call_row(node, subject)
        elif isinstance(subject, Batch):
            call, line, right = subject.calls[0], _batch_line(subject), [self._mark(self._folded_flags(node))]
        elif isinstance(subject, Gap):
            line = [spaced(STATUS["undecided"], subject.reason)]
        else:
            wanted = {} if node.tail else subject.expected["where"]
            line = [spaced(GHOST), (subject.expected["call"], "ghost")]
            line += argument_summary(wanted, terse=self.room < _TERSE)
            right = [("missing ", "ghost"), self._mark([subject])]
        return Row([*self._margin(node, call), *self.indent(node), *line], right)

    def _message_row(self, node: Node, said: Said) -> Row:
        role, is_start = said.message.role, node.key is not None
        name = "task" if role == "user" and said.message.parent is not None else role  # what a subagent was asked
        speaker = column(name * is_start, self._margin_width - 1, "key_strong" if role == "user" else "number_strong")
        mark = self._mark(self.view.flags_at(said.place), said.place)
        return Row([speaker, *self.indent(node), *node.line], [mark] if is_start else ())

    def _call_row(self, node: Node, call: Call) -> tuple[Line, Line]:
        blamed = self.view.flags_at(place := Place(call=call.index))
        role = "text" if not blamed else "bad_strong" if blamed[0].is_root else flag_symbol(blamed[0])[1]
        line = call_line(call, role, terse=self.room < _TERSE)
        line = line[: len(node.line) or None]  # its arguments may stand on the lines below
        if call.index in self.view.retries:
            line.insert(1, spaced(RETRY))
        if node.folds:
            inside = sum(isinstance(one.subject, Call) for one in walk(node.children))
            line.insert(len(line) if node.open else 2, (f" {plural(inside, 'call')}", "accent"))
        took = duration(call.duration) if (call.duration or 0) >= _INSTANT else ""
        return line, [(took and f"{took} ", "faint"), self._mark(blamed + self._folded_flags(node), place)]

    def _folded_flags(self, node: Node) -> list[Check]:
        """The missing calls that a folded row hides, and the first flag of each call that it hides."""
        hidden = [] if node.open else [one.subject for one in walk(node.children)]
        blamed = (self.view.flagged.get(call.index) for call in hidden if isinstance(call, Call))
        return [flags[0] for flags in blamed if flags] + [ghost for ghost in hidden if isinstance(ghost, Check)]


def _batch_line(batch: Batch) -> Line:
    if batch.retries:
        ended = ("recovered", "good") if batch.calls[-1].status == "ok" else ("never succeeded", "bad")
        return [spaced(RETRY), (f"{len(batch.calls):,} attempts, ", "muted"), ended]
    tools = Counter(call.tool for call in batch.calls)
    names = ", ".join(tool if count == 1 or len(tools) == 1 else f"{tool} ×{count}" for tool, count in tools.items())
    failed = sum(call.status in ("error", "denied") for call in batch.calls)
    return [
        (f"{len(batch.calls):,} together ", "muted"),
        (f"{failed:,} failed " if failed else "", "bad"),
        (names, "faint"),
    ]
