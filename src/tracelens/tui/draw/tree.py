"""Rows that fold. Only the open ones are ever walked, and children can be made on first opening."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

from tracelens.render.styled import Line, Span


class Node:
    __slots__ = ("_children", "depth", "key", "line", "open", "parent", "subject", "tail")

    def __init__(
        self,
        line: Sequence[Span] = (),
        subject: Any = None,
        children: "list[Node] | Callable[[], list[Node]] | None" = None,
        open: bool = False,
        key: Hashable = None,
        tail: Sequence[Line] = (),
    ) -> None:
        """`subject` is what the row stands for. `key` finds the same row again in a later tree."""
        self.line, self.subject, self.open, self.key = line, subject, open, key
        self._children = children
        self.parent: Node | None = None
        self.depth = 0
        self.tail = tail
        """Further lines that it takes. It stands in the tree's rows once for each."""

    @property
    def folds(self) -> bool:
        return bool(self._children)

    @property
    def children(self) -> "list[Node]":
        if callable(self._children):
            self._children = self._children()
            for child in self._children:
                child.parent, child.depth = self, self.depth + 1
        return self._children or []

    @children.setter
    def children(self, nodes: "list[Node]") -> None:
        self._children = nodes

    def ancestors(self) -> "Iterator[Node]":
        """Nearest first."""
        node = self.parent
        while node:
            yield node
            node = node.parent


class Tree:
    def __init__(self, nodes: Iterable[Node] = ()) -> None:
        self.top = list(nodes)
        self.by_key: dict[Hashable, Node] = {}
        waiting = list(self.top)
        while waiting:
            node = waiting.pop()
            if node.key is not None:
                self.by_key[node.key] = node
            if isinstance(node._children, list):
                for child in node._children:
                    child.parent, child.depth = node, node.depth + 1
                waiting += node._children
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


def _shown(nodes: list[Node]) -> list[Node]:
    rows, waiting = [], nodes[::-1]
    while waiting:
        rows.append(node := waiting.pop())
        if node.tail:
            rows += [node] * len(node.tail)
        if node.open:
            for child in node.children:
                child.parent, child.depth = node, node.depth + 1
            waiting += reversed(node.children)
    return rows
