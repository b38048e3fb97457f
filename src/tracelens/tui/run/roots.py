"""The root-cause tree: likely roots, earliest first, with what follows from each."""

from tracelens.evaluate.result import Check, RootGroup
from tracelens.review.tags import Tag
from tracelens.text import plural
from tracelens.tui.lines import Line, Row
from tracelens.tui.outline import NARROW, Outline
from tracelens.tui.run.checks import check_line
from tracelens.tui.run.view import RunView
from tracelens.tui.symbols import ROOT, spaced
from tracelens.tui.tree import Node, Tree


def group_key(group: RootGroup) -> object:
    return group.roots[0].id if len(group.roots) == 1 else ("group", group.roots[0].id)


def roots_tree(view: RunView, height: int) -> Tree:
    """Roots open as far as they can without pushing another root out of sight."""
    nodes, spare, seen = [], height - len(view.groups), set[str]()
    for group in view.groups:
        members = [*group.roots, *group.cascades] if len(group.roots) > 1 else group.cascades
        children = [Node((), check, None, False, None if check.id in seen else check.id) for check in members]
        seen.update(check.id for check in members)
        opens = len(children) <= spare
        spare -= len(children) * opens
        nodes.append(Node((), group, children, opens, group_key(group)))
    if leftovers := view.leftover_tags():
        title = [(f"{plural(len(leftovers), 'tag')} on what is no longer flagged", "warn")]
        children = [Node(subject=tag, key=tag.flag.identity) for tag in leftovers]
        nodes.append(Node(title, None, children, spare > len(children), "leftover tags"))
    return Tree(nodes)


class Roots(Outline):
    def __init__(self) -> None:
        super().__init__("Likely roots", id="roots", empty="Evaluating…")
        self.view: RunView | None = None

    def row(self, node: Node) -> Row:
        subject, view, terse = node.subject, self.view, self.room < NARROW
        if view and isinstance(subject, RootGroup):
            left = [
                spaced(ROOT),
                (subject.label, "strong"),
                ("" if terse else f"  {subject.roots[0].message}", "muted"),
            ]
            cascades = [(f"+{len(subject.cascades):,} ", "bad")] if subject.cascades else []
            return Row([*self.indent(node), *left], [*cascades, *self._badge(view, subject)])
        if view and isinstance(subject, Check):
            return Row(
                [*self.indent(node), *check_line(subject, in_tree=True, terse=terse)], self._badge(view, subject)
            )
        if isinstance(subject, Tag):
            return Row([*self.indent(node), (subject.flag.check, "muted")], [(f"was {subject.label}", "warn")])
        return super().row(node)

    def indent(self, node: Node) -> Line:
        return [("    ", "text")] if node.depth else super().indent(node)

    def _badge(self, view: RunView, subject: RootGroup | Check) -> Line:
        own = view.tally(subject)
        if own.example:
            return [("✎ " if own.example.comment else "", "muted"), *own.badge()]
        if isinstance(subject, Check) and not subject.is_root:
            covering = view.inherited(subject)
            return [(text[2:], "faint") for text, _ in covering.badge()] if covering.done else []
        return [(text if self.room >= NARROW else text[0], role) for text, role in own.badge()]
