"""Styled text, for the commands and the app alike.

A line is a list of spans, and a span is some text with a role such as "good" or "muted". `ansi` gives each role its
colour for a command's output, and the app's theme does so on screen. Nothing is ever read as markup.
"""

from collections.abc import Iterable, Iterator, Sequence

from tracelens.text import clip, printable

Span = tuple[str, str]
"""Some text, and its role."""
Line = list[Span]

_ANSI = {
    "strong": "1",
    "muted": "2",
    "faint": "2",
    "good": "32",
    "bad": "31",
    "warn": "33",
    "waived": "35",
    "accent": "34",
    "good_strong": "1;32",
    "bad_strong": "1;31",
    "warn_strong": "1;33",
    "accent_strong": "1;36",
    **{f"heat_{n}": f"38;5;16;48;5;{colour}" for n, colour in enumerate((194, 230, 223, 216, 209))},
}
STATUS: dict[str, Span] = {
    "pass": ("✓", "good"),
    "fail": ("✗", "bad"),
    "warn": ("!", "warn"),
    "undecided": ("?", "warn"),
    "waived": ("~", "waived"),
    "n/a": ("–", "faint"),
    "ok": ("✓", "good"),
    "error": ("✗", "bad"),
    "denied": ("⊘", "bad"),
    "pending": ("…", "warn"),
}
"""The symbol of a check's status, a run's verdict or a call's ending."""
STATUS_WORDS = {
    "pass": "passed",
    "fail": "failed",
    "warn": "warned",
    "undecided": "undecided",
    "waived": "waived",
    "n/a": "n/a",
    "ok": "succeeded",
    "error": "failed",
    "denied": "denied",
    "pending": "no result",
}
# Terminals disagree on the width of the emoji that these make, and one cell too many bends a pane's border.
_JOINERS = dict.fromkeys(map(ord, "\N{ZERO WIDTH JOINER}\N{VARIATION SELECTOR-16}"))


def spaced(symbol: Span, text: str = "") -> Span:
    return f"{symbol[0]} {text}", symbol[1]


def status_in_words(status: str) -> Span:
    return spaced(STATUS[status], STATUS_WORDS[status])


def plain(line: Iterable[Span]) -> str:
    return "".join(text for text, _ in line)


def ansi(line: Iterable[Span]) -> str:
    return "".join(f"\x1b[{_ANSI[role]}m{text}\x1b[0m" if text and role in _ANSI else text for text, role in line)


def to_text(lines: Iterable[Line], *, colour: bool = False) -> str:
    return "\n".join(map(ansi if colour else plain, lines))


def cells(text: str) -> int:
    """How wide the text is in a terminal."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def width_of(line: Iterable[Span]) -> int:
    return cells(plain(line))


def joined(parts: Iterable[Sequence[Span]], separator: str = " · ") -> Line:
    line: Line = []
    for part in parts:
        if part:
            line += [(separator, "faint"), *part] if line else part
    return line


def indented(lines: Iterable[Line], margin: str = "  ") -> list[Line]:
    return [[(margin, "text"), *line] if line else line for line in lines]


def column(text: str, width: int, role: str = "text", *, right: bool = False) -> Span:
    """Exactly `width` cells, and a gap after them."""
    spans, spare = fit([(text, role)], width)
    return (" " * spare + plain(spans) if right else plain(spans) + " " * spare) + " ", role


def drawn_bar(value: float, width: int) -> str:
    """In eighths of a character. Anything above zero shows."""
    whole, eighths = divmod(max(round(value * width * 8), value > 0), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


def progress_bar(part: float, width: int = 20) -> str:
    return f"▕{drawn_bar(part, width):<{width}}▏"


def cut(line: Sequence[Span], start: int, end: int) -> Line:
    """The part of the line between two character offsets."""
    spans, at = [], 0
    for text, role in line:
        if at >= end:
            break
        if at + len(text) > start:
            spans.append((text[max(start - at, 0) : end - at], role))
        at += len(text)
    return spans


def wrap(line: Sequence[Span], width: int) -> Iterator[Line]:
    """Breaks at newlines, at spaces or else hyphens and slashes where it can, and anywhere where it must."""
    spans = [(_drawable(text.replace("\r\n", "\n")).replace("\t", "    "), role) for text, role in line]
    width, start = max(width, 8), 0
    for text in plain(spans).split("\n"):
        at = 0
        while True:
            piece = _within(text[at : at + width], width)
            end = at + len(piece)
            if end < len(text):
                least = at + len(piece) // 3
                end = text.rfind(" ", least, end + 1) + 1 or max(text.rfind(c, least, end) for c in "-/") + 1 or end
            yield cut(spans, start + at, start + min(end, at + len(piece)))
            if (at := end) >= len(text):
                break
        start += len(text) + 1


def fit(line: Sequence[Span], width: int) -> tuple[Line, int]:
    """As much as fits in `width` cells, made safe to draw, and the number of cells that are left over."""
    spans: Line = []
    for text, role in line:
        text = _on_one_line(clip(text, width * 4 + 4))
        if (needed := cells(text)) > width:
            while not width and spans:  # the ellipsis needs a cell
                text, role = spans.pop()
                width = cells(text)
            if width:
                start = _within(text, width - 1)
                spans.append((start + " " * (width - 1 - cells(start)) + "…", role))
            return spans, 0
        spans.append((text, role))
        width -= needed
    return spans, width


def _within(text: str, width: int) -> str:
    while (over := cells(text) - width) > 0:
        text = text[: -max(over // 2, 1)]
    return text


def _drawable(text: str) -> str:
    return printable(text if text.isascii() else text.translate(_JOINERS))


def _on_one_line(text: str) -> str:
    return _drawable(text).replace("\n", "↵").replace("\t", " ")
