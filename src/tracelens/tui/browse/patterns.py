"""The same root across runs, to be tagged as one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult

from tracelens.analysis.patterns import Pattern, find_patterns
from tracelens.render.styled import column
from tracelens.results.flags import Flag
from tracelens.text import plural
from tracelens.tui.browse.pages import LibraryPage
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import ROOT, spaced
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.draw.values import folded, heading, labelled, paragraph
from tracelens.tui.frame.actions import BETWEEN_RUNS, GENERAL, LISTING, MOVING, TAGGING
from tracelens.tui.frame.filters import make_filter
from tracelens.tui.frame.outline import Document, Outline
from tracelens.tui.frame.tagging import TaggingPage, Tally, Target, tally
from tracelens.tui.library.entries import Entry
from tracelens.tui.run.flag_detail import tag_nodes

_BAR = 12
_CALL_NUMBERS = re.compile(r"\bcalls? \d+(, \d+)*")


class Case(NamedTuple):
    """A whole pattern, or one run's part in it."""

    pattern: Pattern
    entries: list[Entry]
    flags: list[Flag]
    whole: bool
    tally: Tally


def _bar(count: int, total: int) -> list[tuple[str, str]]:
    filled = max(round(_BAR * count / total), min(count, 1))
    return [("━" * filled, "bad"), ("━" * (_BAR - filled) + " ", "border")]


class PatternList(Outline):
    def __init__(self) -> None:
        super().__init__("Patterns", id="patterns", empty="Evaluating…")
        self.longest, self.suites = 0, 1

    def row(self, node: Node) -> Row:
        case: Case = node.subject
        if not case.whole:
            line = [(case.entries[0].name, "text"), (f"  {case.flags[0].message}", "faint")]
            return Row([*self.indent(node), *line], case.tally.badge())
        most = len(self.model.top[0].subject.entries)
        line = [spaced(ROOT), column(case.pattern.name, min(self.longest, self.room // 3) + 1, "strong")]
        line += [column(case.pattern.suite, 12, "faint")] if self.suites > 1 else []
        line += [(" ", "text"), *_bar(len(case.entries), most)] if self.room > 100 else []
        return Row([*self.indent(node), *line, (str(case.pattern), "muted")], case.tally.badge())


def describe_case(case: Case, draft: str, width: int) -> list[Node]:
    pattern = case.pattern
    where = str(pattern) if case.whole else case.entries[0].name
    nodes = paragraph([(pattern.name, "strong"), (f"  {pattern.suite}", "faint")], width) + paragraph(
        where, width, "muted"
    )
    nodes += tag_nodes(case.tally, draft, width)

    def said(alike: list[str]) -> list[Node]:
        return labelled(column(f"{len(alike):,}×", 4, "faint", right=True), [(alike[0], "text")], width)

    messages = defaultdict(list)
    for flag in case.flags:
        messages[_CALL_NUMBERS.sub("", flag.message)].append(flag.message)
    nodes += heading("What its flags say", "one of each kind") + folded(
        said, sorted(messages.values(), key=len, reverse=True), "message", 4
    )
    longest = min(
        max((len(one[0]) for values in pattern.spread.values() for one in values[:6]), default=0), width - _BAR - 12
    )
    for label, values in pattern.spread.items() if case.whole else ():
        nodes += heading(f"By {label}", "runs that show it") if values else []
        for value, count, total in values[:6]:
            nodes.append(Node([column(value, longest), *_bar(count, total), (f"{count:,} of {total:,}", "muted")]))
    return nodes


class PatternsPage(LibraryPage, TaggingPage):
    TOPICS = (TAGGING, LISTING.only("open", "filter"), BETWEEN_RUNS.only("runs"), MOVING, GENERAL)
    ABOUT = (
        "A pattern is one check that is a likely root in many runs. Tagging it tags that root in each of them, in one "
        "step that can be undone. Unfold a pattern to tag or open its runs one by one."
    )

    def __init__(self) -> None:
        super().__init__()
        self.add_class("split", "beside")
        self._list, self._detail = PatternList(), Document("Pattern", id="detail")
        self._query = ""

    def body(self) -> ComposeResult:
        yield from (self._list, self._detail)

    def on_screen_resume(self) -> None:
        self.library_changed()

    def library_changed(self) -> None:
        if self.is_due_a_rebuild():
            self.app.jobs.start(self, self._build, self._built)

    def _build(self) -> Tree:
        library, matches = self.app.library, make_filter(self._query)
        known = [(entry, entry.summary) for entry in list(library.entries) if entry.summary]
        runs = [
            (s.suite, entry.facts.labels, [flag for root in entry.roots for flag in root.flags]) for entry, s in known
        ]

        def node(pattern: Pattern, positions: list[int], *, whole: bool) -> Node:
            flags = [flag for position in positions for flag in pattern.flags[position]]
            case = Case(pattern, [known[n][0] for n in positions], flags, whole, tally(library.triage, flags))
            if not whole:
                return Node(subject=case, key=(pattern.suite, pattern.name, case.entries[0]))
            return Node(
                (), case, [node(pattern, [n], whole=False) for n in positions], key=(pattern.suite, pattern.name)
            )

        patterns = [
            one for one in find_patterns(runs) if matches({"root": one.name, "suite": one.suite, "runs": str(one)})
        ]
        self._list.suites = len({suite for suite, _, _ in runs})
        self._list.longest = max((len(pattern.name) for pattern in patterns), default=0)
        return Tree(node(pattern, list(pattern.flags), whole=True) for pattern in patterns)

    def _built(self, tree: Tree) -> None:
        self.triage = self.app.library.triage
        self._list.empty = "No pattern matches." if self._query else "No run has a root."
        # The row under the cursor stays there while runs come in, so that a key tags what the user was looking at.
        before = self._list.current
        self._list.show(tree, keep_place=True)
        if self._list.current and self._list.current.key != (before and before.key):
            self.came_up()
        self._list.entitle("Patterns", f"filter: {self._query}" if self._query else "")
        self._describe()
        self.redraw()

    def _case(self) -> Case | None:
        return self._list.current.subject if self._list.current else None

    def _describe(self) -> None:
        case = self._case()
        self._detail.display_with(partial(describe_case, case, self.draft()) if case else lambda width: [])

    def selected(self, pane: Outline, node: Node) -> None:
        if pane is self._list:
            self._describe()

    async def action_open(self) -> None:
        if (case := self._case()) and (row := self._list.current):
            among = (row.parent or row).subject.entries
            await self.app.open_run(case.entries[0], case.flags[0].check, among)

    def headline(self) -> list[Row]:
        top = self._list.model.top
        done = sum(node.subject.tally.done for node in top)
        progress = [(f"{done:,} of {len(top):,} tagged", "text")] if top else []
        return self.overview("Patterns", [[(plural(len(top), "pattern"), "bad")]], progress)

    def hint(self) -> Row:
        if not (case := self._case()):
            return Row([])
        so_far = " evaluated so far" if self.app.activity else ""
        reach = f"A tag here covers {plural(len(case.flags), 'root')} in {plural(len(case.entries), 'run')}{so_far}."
        return Row([(f"{reach} Space lists the runs." if case.whole else reach, "aside")])

    def target(self) -> Target | None:
        if not (case := self._case()):
            return None
        where = plural(len(case.entries), "run") if case.whole else case.entries[0].name
        return Target(f"{case.pattern.name} in {where}", case.flags)

    def tags_changed(self, undone: Sequence[Flag] = ()) -> None:
        changed = {(flag.suite, flag.pattern) for flag in undone or self.saved}
        for top in (node for node in self._list.model.top if node.key in changed):
            for node in (top, *top.children):
                node.subject = node.subject._replace(tally=tally(self.triage, node.subject.flags))
        if undone and not (self._list.current and self._list.current.parent):
            self._list.reveal((undone[0].suite, undone[0].pattern))
        if self.app.jobs.running(self):  # it may have counted the tags before this change
            self.app.jobs.start(self, self._build, self._built)
        self._list.repaint()
        self._describe()

    def tagged(self) -> None:
        rows, at = self._list.model.rows, self._list.cursor
        later = (
            n for n in range(at + 1, len(rows)) if rows[n].depth <= rows[at].depth and not rows[n].subject.tally.done
        )
        self._list.move_to(next(later, at))
        self._describe()

    def action_filter(self) -> None:
        self.ask("Filter patterns", self._filter, self._query)

    def _filter(self, query: str) -> None:
        self._query = query
        self.work(self, self._build, self._built)

    def leave(self) -> object:
        if not self._query:
            return super().leave()
        self._filter("")
        return None
