"""Aligned columns, for every table that a command prints."""

from collections.abc import Collection, Sequence
from itertools import zip_longest

from tracelens.render.styled import Line, plain, width_of, wrap

NARROWEST_PROSE = 18
_UNLIMITED = 100_000


def table(rows: Sequence[Sequence[object]], numbers: Collection[int] = (), indent: str = "") -> list[str]:
    """Plain values as lines of text. The columns in `numbers` are set to the right."""
    texts = [[f"{cell:,}" if type(cell) is int else " ".join(str(cell).split()) for cell in row] for row in rows]
    return [indent + plain(line) for line in grid([[[(text, "text")] for text in row] for row in texts], numbers)]


def grid(
    rows: Sequence[Sequence[Line]],
    right: Collection[int] = (),
    *,
    gap: int = 2,
    width: int = _UNLIMITED,
    prose: Collection[int] = (),
    ruled: bool = False,
) -> list[Line]:
    """Styled cells, which may hold newlines, as lines. With `ruled`, the first row is a heading.

    Only the `prose` columns wrap to fit `width`, since running over the edge is better than breaking a figure.
    """
    widths = [
        max(width_of(line) for cell in cells for line in wrap(cell, _UNLIMITED)) for cells in zip(*rows, strict=True)
    ]
    for _ in range(sum(widths) + gap * (len(widths) - 1) - width if prose else 0):
        if widths[widest := max(prose, key=widths.__getitem__)] <= NARROWEST_PROSE:
            break
        widths[widest] -= 1
    lines: list[Line] = []
    for row in rows:
        wrapped = (wrap(cell, room) for cell, room in zip(row, widths, strict=True))
        lines += (_aligned(parts, widths, right, gap) for parts in zip_longest(*wrapped))
        if ruled and row is rows[0]:
            lines.append([("─" * (sum(widths) + gap * (len(widths) - 1)), "faint")])
    return lines


def _aligned(parts: Sequence[Line | None], widths: list[int], right: Collection[int], gap: int) -> Line:
    line: Line = []
    for n, (part, width) in enumerate(zip(parts, widths, strict=True)):
        spare = " " * (width - width_of(part or ()))
        line += [(spare, "text"), *(part or ())] if n in right else [*(part or ()), (spare, "text")]
        line.append((" " * gap, "text"))
    while line and not line[-1][0].strip():
        line.pop()
    return [*line[:-1], (line[-1][0].rstrip(), line[-1][1])] if line else line
