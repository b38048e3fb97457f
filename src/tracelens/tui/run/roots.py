"""The root-cause tree: likely roots, earliest first, with what follows from each; then findings and warnings."""

from itertools import islice

from tracelens.render.styled import Line, plain, wrap
from tracelens.results.result import Check, RootGroup
from tracelens.store.tags import Tag
from tracelens.text import one_line, plural
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import CASCADE, ROOT, TAG, UNTAGGED, spaced
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.outline import NARROW, Outline
from tracelens.tui.run.checks import check_line
from tracelens.tui.run.view import RunView, Section, is_echo, presence_of

_MESSAGE_LINES = 3
_FEW = 8  # rows; with more, each message gets one line
_HANG = "    "


def group_key(group: RootGroup) -> object:
    return group.roots[0].id if len(group.roots) == 1 else ("group", group.roots[0].id)


def roots_tree(view: RunView, width: int, height: int) -> Tree:
    """Each row has its message under it. Cascades are unfolded as far as there are lines to spare."""
    groups, seen = view.groups, set[str]()
    rows = len(groups) + len(view.findings) + len(view.evaluation.warnings)
    most = _MESSAGE_LINES if rows <= _FEW else 1

    def tail(text: str) -> list[Line]:
        lines = list(islice(wrap([(one_line(text, 600), "muted")], width - len(_HANG)), most + 1)) if text else []
        rest = [(" ".join(plain(line).strip() for line in lines[most - 1 :]), "muted")]
        return [[(_HANG, "muted"), *line] for line in ([*lines[: most - 1], rest] if lines[most:] else lines)]

    nodes = [Node((), one, _members(one, seen), False, group_key(one), tail(one.roots[0].message)) for one in groups]
    nodes += [Node((), tag, key=tag.flag.check, tail=tail(tag.comment)) for tag in view.findings.values()]
    nodes += [Node((), check, key=check.id, tail=tail(check.message)) for check in view.evaluation.warnings]
    spare = height - sum(1 + len(node.tail) for node in nodes)
    for node in nodes:
        node.open = len(node.children) <= spare
        spare -= len(node.children) * node.open
    if leftovers := view.leftover_tags():
        title = [(f"{plural(len(leftovers), 'tag')} on what is no longer flagged", "warn")]
        children = [Node(subject=tag, key=tag.flag.identity) for tag in leftovers]
        nodes.append(Node(title, None, children, spare > len(children), "leftover tags"))
    return Tree(nodes)


def _members(group: RootGroup, seen: set[str]) -> list[Node]:
    """A missing call's other checks only say again that it is missing, and share a row."""

    def leaves(checks: list[Check]) -> list[Node]:
        nodes = [Node((), check, None, False, None if check.id in seen else check.id) for check in checks]
        seen.update(check.id for check in checks)
        return nodes

    copies = group.roots if len(group.roots) > 1 else []
    missing = {root.id for root in group.roots if root.kind == "presence"}
    echoes = [check for check in group.cascades if presence_of(check) in missing and is_echo(check)]
    if len(echoes) < 2:
        return leaves(copies + group.cascades)
    title = f"{'their' if copies else 'its'} {', '.join(dict.fromkeys(check.kind for check in echoes))}"
    together = Node(
        [spaced(CASCADE), (title, "muted")], Section(title, echoes), leaves(echoes), key=("echoes", echoes[0].id)
    )
    return [
        *leaves(copies),
        together,
        *leaves([c for c in group.cascades if not (presence_of(c) in missing and is_echo(c))]),
    ]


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
                (f"  moved to {moved}" if (moved := view.moved_to(subject.roots[0])) else "", "accent"),
            ]
            cascades = [(f"+{len(subject.cascades):,} ", "bad")] if subject.cascades else []
            right = [*cascades, *self._badge(view, subject)]
            if len(_HANG + subject.label + plain(right)) >= self.room and not view.tally(subject).example:
                right = [*cascades, UNTAGGED]
            return Row([*self.indent(node), *left], right)
        if view and isinstance(subject, Check):
            return Row(
                [*self.indent(node), *check_line(subject, in_tree=True, terse=terse or bool(node.tail))],
                self._badge(view, subject),
            )
        if isinstance(subject, Tag) and not node.parent:
            title = [("✎ ", "accent"), (f"your finding at {subject.flag.place}", "strong")]
            return Row([*self.indent(node), *title], [spaced(TAG[str(subject.label)], str(subject.label))])
        if isinstance(subject, Tag):
            return Row([*self.indent(node), (subject.flag.check, "muted")], [(f"was {subject.label}", "warn")])
        return super().row(node)

    def _badge(self, view: RunView, subject: RootGroup | Check) -> Line:
        own = view.tally(subject)
        if own.example:
            return [("✎ " if own.example.comment else "", "muted"), *own.badge()]
        if isinstance(subject, Check) and subject.status == "fail" and not subject.is_root:
            covering = view.inherited(subject)
            return [(text[2:], "faint") for text, _ in covering.badge()] if covering.done else []
        return own.badge() if isinstance(subject, RootGroup) else []
