"""Rows that fold. Only the open ones are ever walked, and children can be made on first opening."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

from tracelens.render.styled import Line, Span


class Node:
    __slots__ = ("_children", "key", "line", "open", "parent", "subject", "tail")

    def __init__(
        self,
        line: Sequence[Span] = (),
        subject: Any = None,
        children: "Sequence[Node] | Callable[[], list[Node]]" = (),
        open: bool = False,
        key: Hashable = None,
        tail: Sequence[Line] = (),
    ) -> None:
        """`subject` is what the row stands for. `key` finds the same row again in a later tree."""
        self.line, self.subject, self.open, self.key = line, subject, open, key
        self.parent: Node | None = None
        self.tail = tail
        """Further lines that it takes. It stands in the tree's rows once for each."""
        self._children = children
        if children:
            self.adopt(children)

    def adopt(self, children: "Sequence[Node] | Callable[[], list[Node]]") -> None:
        self._children = children
        for child in () if callable(children) else children:
            child.parent = self

    @property
    def folds(self) -> bool:
        return bool(self._children)

    @property
    def children(self) -> "Sequence[Node]":
        if callable(self._children):
            self.adopt(made := self._children())
            return made
        return self._children

    @property
    def depth(self) -> int:
        return len(list(self.ancestors()))

    def ancestors(self) -> "Iterator[Node]":
        """Nearest first."""
        node = self.parent
        while node:
            yield node
            node = node.parent


class Tree:
    def __init__(self, nodes: Iterable[Node] = ()) -> None:
        self.top = list(nodes)
        made = walk(self.top, lambda node: not callable(node._children))
        self.by_key = {node.key: node for node in reversed(made) if node.key is not None}
        """The first with each key."""
        self.rows = _shown(self.top)

    def head(self, row: int) -> int:
        """The first line of whatever stands on that one."""
        while 0 < row < len(self.rows) and self.rows[row - 1] is self.rows[row]:
            row -= 1
        return row

    def fold(self, row: int, *, open: bool) -> None:
        node = self.rows[row]
        if node.folds and node.open != open:
            node.open, inside = open, _shown(node.children)
            start = row + 1 + len(node.tail)
            self.rows[start : start + (0 if open else len(inside))] = inside if open else []

    def fold_all(self, states: Iterable[tuple[Node, bool]]) -> None:
        for node, state in states:
            node.open = state
        self.rows = _shown(self.top)

    def row_of(self, node: Node, *, unfold: bool) -> int:
        """Where the node shows, or else the folded row that hides it."""
        for above in reversed(list(node.ancestors())):
            if not above.open:
                if not unfold:
                    return self.rows.index(above)
                self.fold(self.rows.index(above), open=True)
        return self.rows.index(node)


def walk(nodes: Sequence[Node], enters: Callable[[Node], bool] = lambda node: True) -> list[Node]:
    """From top to bottom, with the children of each node that it `enters`."""
    found, waiting = [], list(reversed(nodes))
    while waiting:
        found.append(node := waiting.pop())
        if node._children and enters(node):
            waiting += reversed(node.children)
    return found


def _shown(nodes: Sequence[Node]) -> list[Node]:
    rows = []
    for node in walk(nodes, lambda node: node.open):
        rows.append(node)
        if node.tail:
            rows += [node] * len(node.tail)
    return rows
