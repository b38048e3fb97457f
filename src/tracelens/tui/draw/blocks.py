"""What a pane of text is made from. A block says what to show, and becomes rows once the pane's width is known."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias, TypeVar

from tracelens.render.styled import Span, cells, wrap
from tracelens.text import plural
from tracelens.tui.draw.tree import Node

T = TypeVar("T")

Block: TypeAlias = "Node | Callable[[int], Block] | Blocks"
"""A row, something that depends on the width, or several blocks."""
Blocks = Iterable[Block]


def rows_of(block: Block, width: int) -> list[Node]:
    if isinstance(block, Node):
        return [block]
    if callable(block):
        return rows_of(block(width), width)
    return [row for part in block for row in rows_of(part, width)]


def heading(text: str, note: str = "", subject: Any = None) -> Block:
    return Node(), Node([(text, "accent_strong"), (f"  {note}", "faint")], subject)


def paragraph(text: str | Sequence[Span], role: str = "text") -> Block:
    return lambda width: map(Node, wrap([(text, role)] if isinstance(text, str) else text, width))


def labelled(label: Span, line: Sequence[Span], subject: Any = None) -> Block:
    """The line wraps to the right of its label."""
    hang = cells(label[0])
    return lambda width: (
        Node([(" " * hang, "text") if n else label, *part], subject) for n, part in enumerate(wrap(line, width - hang))
    )


def fold(title: str, inside: Block, role: str = "accent") -> Block:
    """Its rows are made only if the reader opens it."""
    return lambda width: Node([(title, role)], children=partial(rows_of, inside, width - 2), key=title)


def first_few(items: Sequence[T], show: Callable[[T], Block], noun: str, most: int) -> Blocks:
    """The rest of the items are under a fold."""
    yield map(show, items[:most])
    if rest := items[most:]:
        more, title = first_few(rest, show, noun, most * 10), plural(len(rest), f"more {noun}")
        yield lambda width: Node([(title, "muted")], children=partial(rows_of, more, width))
