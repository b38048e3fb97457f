"""The root-cause tree: likely roots, earliest first, with what follows from each; then findings and warnings."""

from typing import NamedTuple

from tracelens.groups import grouped
from tracelens.render.styled import Line, plain, spaced, wrap
from tracelens.results.check import Check
from tracelens.results.result import RootGroup
from tracelens.store.tags import Tag
from tracelens.text import one_line, plural
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import CASCADE, ROOT, UNTAGGED, tag_badge
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.outline import NARROW, Outline
from tracelens.tui.frame.tagging import Tally
from tracelens.tui.run.checks import check_line
from tracelens.tui.run.view import NO_RUN, RunView, Section, is_echo, presence_of

_MESSAGE_LINES = 3
_HANG = "    "


class RoomForRoots(NamedTuple):
    width: int
    lines: int
    has_detail: bool
    """The detail is in sight too, so a message that is cut short here can be read there."""


def group_key(group: RootGroup) -> object:
    return group.roots[0].id if len(group.roots) == 1 else ("group", group.roots[0].id)


def roots_tree(view: RunView, room: RoomForRoots) -> Tree:
    """Each row has its message under it. Spare lines go to the messages, earliest first, and then to the cascades."""
    seen = set[str]()
    told = [(Node((), one, _members(one, seen), key=group_key(one)), one.roots[0].message) for one in view.groups]
    told += [(Node((), tag, key=tag.flag.check), tag.comment) for tag in view.findings.values()]
    told += [(Node((), check, key=check.id), check.message) for check in view.result.warnings]
    nodes, spare = [node for node, _ in told], room.lines - 2 * len(told)
    for node, text in told:
        most = min(1 + max(spare, 0), _MESSAGE_LINES) if room.has_detail else _MESSAGE_LINES
        node.tail = _message_lines(text, room.width, most)
        spare -= len(node.tail) - 1
    for node in nodes:
        node.open = len(node.children) <= spare
        spare -= len(node.children) * node.open
    if leftovers := view.leftover_tags():
        title = [(f"{plural(len(leftovers), 'tag')} on what is no longer flagged", "warn")]
        children = [Node(subject=tag, key=tag.flag.identity) for tag in leftovers]
        nodes.append(Node(title, None, children, spare > len(children), "leftover tags"))
    return Tree(nodes)


def _message_lines(text: str, width: int, most: int) -> list[Line]:
    """The last line holds all the rest, and is cut short when it is drawn."""
    lines = [one_line(text, 600)] if text else []
    if most > 1:
        lines = [plain(line).strip() for one in lines for line in wrap([(one, "muted")], width - len(_HANG))]
        lines[most - 1 :] = [" ".join(lines[most - 1 :])] if lines[most - 1 :] else []
    return [[(_HANG + line, "muted")] for line in lines]


def _members(group: RootGroup, seen: set[str]) -> list[Node]:
    """A missing call's other checks only say again that it is missing, and share a row."""

    def leaves(checks: list[Check]) -> list[Node]:
        nodes = [Node(subject=check, key=None if check.id in seen else check.id) for check in checks]
        seen.update(check.id for check in checks)
        return nodes

    copies = group.roots if len(group.roots) > 1 else []
    missing = {root.id for root in group.roots if root.kind == "presence"}
    cascades = grouped(group.cascades, lambda check: is_echo(check) and presence_of(check) in missing)
    if len(echoes := cascades.get(True, [])) < 2:
        return leaves(copies + group.cascades)
    title = f"{'their' if copies else 'its'} {', '.join(dict.fromkeys(check.kind for check in echoes))}"
    line = [spaced(CASCADE), (title, "muted")]
    together = Node(line, Section(title, echoes), leaves(echoes), key=("echoes", echoes[0].id))
    return [*leaves(copies), together, *leaves(cascades.get(False, []))]


class Roots(Outline):
    view = NO_RUN

    def row(self, node: Node) -> Row:
        left, right = self._parts(node)
        return Row([*self.indent(node), *left], right)

    def _parts(self, node: Node) -> Row:
        match subject := node.subject:
            case RootGroup():
                own, moved = self.view.tally(subject), self.view.moved_to(subject.roots[0])
                cascades = [(f"+{len(subject.cascades):,} ", "bad")] if subject.cascades else []
                right = [*cascades, *_badge(own)]
                if len(_HANG + subject.label + plain(right)) >= self.room and not own.example:
                    right = [*cascades, UNTAGGED]
                left = [spaced(ROOT), (subject.label, "strong"), (f"  moved to {moved}" if moved else "", "accent")]
                return Row(left, right)
            case Check():
                left = check_line(subject, in_tree=True, terse=self.room < NARROW or bool(node.tail))
                if (own := self.view.tally(subject)).example:
                    return Row(left, _badge(own))
                covering = self.view.inherited(subject)
                return Row(left, [(plain(covering.badge())[2:], "faint")] if covering else ())
            case Tag() if node.parent:
                return Row([(subject.flag.check, "muted")], [(f"was {subject.label}", "warn")])
            case Tag():
                title = [("✎ ", "accent"), (f"your finding at {subject.flag.place}", "strong")]
                return Row(title, [tag_badge(subject.label)])
        return Row(node.line)


def _badge(own: Tally) -> Line:
    return [("✎ " if own.example and own.example.comment else "", "muted"), *own.badge()]
