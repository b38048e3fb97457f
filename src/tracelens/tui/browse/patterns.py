"""The same root across runs, to be tagged as one."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from tracelens.analysis.patterns import Pattern, find_patterns
from tracelens.groups import grouped
from tracelens.render.styled import Line, column, spaced
from tracelens.results.flags import Flag
from tracelens.text import plural
from tracelens.tui.browse.pages import LibraryList
from tracelens.tui.draw.blocks import Block, Blocks, first_few, heading, labelled, paragraph
from tracelens.tui.draw.lines import Row, remark
from tracelens.tui.draw.symbols import ROOT
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.actions import BETWEEN_RUNS, GENERAL, LISTING, MOVING, TAGGING
from tracelens.tui.frame.filters import filtered
from tracelens.tui.frame.outline import Outline
from tracelens.tui.frame.tagging import TaggingPage, Tally, Target, tally
from tracelens.tui.library.entries import Entry
from tracelens.tui.run.flag_detail import tally_detail, unsaved

_BAR = 12
_CALL_NUMBERS = re.compile(r"\bcalls? \d+(, \d+)*")


class Case(NamedTuple):
    """A whole pattern, or one run's part in it."""

    pattern: Pattern
    entries: list[Entry]
    flags: list[Flag]
    whole: bool
    tally: Tally


def _bar(count: int, total: int) -> Line:
    filled = max(round(_BAR * count / total), min(count, 1))
    return [("━" * filled, "bad"), ("━" * (_BAR - filled) + " ", "border")]


class PatternList(Outline):
    longest, suites = 0, 1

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


def _spread(pattern: Pattern, width: int) -> Blocks:
    spread = {label: values[:6] for label, values in pattern.spread.items() if values}
    longest = min(max((len(one[0]) for values in spread.values() for one in values), default=0), width - _BAR - 12)
    for label, values in spread.items():
        yield heading(f"By {label}", "runs that show it")
        for value, count, total in values:
            yield Node([column(value, longest), *_bar(count, total), (f"{count:,} of {total:,}", "muted")])


class PatternsPage(LibraryList, TaggingPage):
    TOPICS = (TAGGING, LISTING.only("open", "filter"), BETWEEN_RUNS.only("app.runs"), MOVING, GENERAL)
    FILTER_PROMPT = "Filter patterns"
    ABOUT = (
        "A pattern is one check that is a likely root in many runs. Tagging it tags that root in each of them, in one "
        "step that can be undone. Unfold a pattern to tag or open its runs one by one."
    )

    def __init__(self) -> None:
        self._list = PatternList("Patterns", id="patterns", empty="Evaluating…")
        super().__init__(self._list, "Pattern")

    def build(self) -> Tree:
        library = self.app.library
        known = [(entry, entry.summary.suite) for entry in list(library.entries) if entry.summary]
        runs = [(suite, one.facts.labels, [flag for root in one.roots for flag in root.flags]) for one, suite in known]

        def node(pattern: Pattern, positions: list[int], *, whole: bool) -> Node:
            flags = [flag for position in positions for flag in pattern.flags[position]]
            case = Case(pattern, [known[n][0] for n in positions], flags, whole, tally(library.triage, flags))
            if whole:
                parts = [node(pattern, [n], whole=False) for n in positions]
                return Node((), case, parts, key=(pattern.suite, pattern.name))
            return Node((), case, key=(pattern.suite, pattern.name, case.entries[0]))

        found = find_patterns(runs)
        patterns = filtered(found, self.filter, lambda one: {"root": one.name, "suite": one.suite, "runs": str(one)})
        self._list.suites = len({suite for suite, _, _ in runs})
        self._list.longest = max((len(pattern.name) for pattern in patterns), default=0)
        return Tree(node(pattern, list(pattern.flags), whole=True) for pattern in patterns)

    def built(self, tree: Tree) -> None:
        self.triage, before = self.app.library.triage, self._list.current
        self._list.empty = "No pattern matches." if self.filter else "No run has a root."
        self.show_rows(tree)
        if self._list.current and self._list.current.key != (before and before.key):
            self.came_up()
        self.show_detail()

    def describe(self, case: Case) -> Blocks:
        def said(alike: list[Flag]) -> Block:
            return labelled(column(f"{len(alike):,}×", 4, "faint", right=True), [(alike[0].message, "text")])

        yield paragraph([(case.pattern.name, "strong"), (f"  {case.pattern.suite}", "faint")])
        yield paragraph(str(case.pattern) if case.whole else case.entries[0].name, "muted")
        yield tally_detail(case.tally), unsaved(self.draft()), heading("What its flags say", "one of each kind")
        kinds = grouped(case.flags, lambda flag: _CALL_NUMBERS.sub("", flag.message))
        yield first_few(sorted(kinds.values(), key=len, reverse=True), said, "message", 4)
        if case.whole:
            yield partial(_spread, case.pattern)

    async def action_open(self) -> None:
        if row := self._list.current:
            case, among = row.subject, (row.parent or row).subject.entries
            await self.app.open_run(case.entries[0], case.flags[0].check, among)

    def headline(self) -> list[Row]:
        top = self._list.model.top
        done = sum(node.subject.tally.done for node in top)
        progress = f"{done:,} of {len(top):,} tagged" if top else ""
        return self.overview("Patterns", [(plural(len(top), "pattern"), "bad")], progress)

    def hint(self) -> Row:
        if not (case := self._list.subject):
            return Row()
        so_far = " evaluated so far" if self.app.library.activity else ""
        reach = f"A tag here covers {plural(len(case.flags), 'root')} in {plural(len(case.entries), 'run')}{so_far}."
        return remark(f"{reach} Space lists the runs." if case.whole else reach)

    def target(self) -> Target | None:
        if not (case := self._list.subject):
            return None
        where = plural(len(case.entries), "run") if case.whole else case.entries[0].name
        return Target(f"{case.pattern.name} in {where}", case.flags)

    def tags_changed(self, undone: Sequence[Flag] = ()) -> None:
        changed = {(flag.suite, flag.pattern) for flag in undone or self.saved}
        for top in (node for node in self._list.model.top if node.key in changed):
            for node in (top, *top.children):
                node.subject = node.subject._replace(tally=tally(self.triage, node.subject.flags))
        if undone:
            self._go_back_to(undone)
        if self.app.jobs.running(self):  # it may have counted the tags before this change
            self.app.jobs.start(self, self.build, self.built)
        self._list.repaint()
        self.show_detail()

    def _go_back_to(self, undone: Sequence[Flag]) -> None:
        """To the row of their run if they are all of one and it is unfolded, and otherwise to their pattern."""
        if top := self._list.model.by_key.get((undone[0].suite, undone[0].pattern)):
            runs = {flag.run for flag in undone}
            own = next((row for row in top.children if runs == {row.subject.flags[0].run}), top)
            self._list.reveal(own.key, unfold=False)

    def tagged(self) -> None:
        if row := self._list.current:
            self._list.advance_to(lambda later: later.depth <= row.depth and not later.subject.tally.done)
        self.show_detail()
