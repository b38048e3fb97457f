"""Makes text from logs and users safe to print, and fits it to a line."""

import re
from collections.abc import Sequence
from itertools import islice

from tracelens.jsondata import fingerprint
from tracelens.masking import mask

# Control characters would drive the terminal, and direction overrides would reorder what stands beside them.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Masks credentials. Keeps tabs and newlines; every other control character becomes a visible stand-in."""
    text = mask(text)
    return _UNPRINTABLE.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def one_line(text: str, width: int = 120) -> str:
    return clip(printable(" ".join(text[: width * 8].split())), width)


def head(value: object, width: int = 80) -> object:
    """As much of a long value as could be shown, so that showing it takes no longer than showing a short one."""
    if isinstance(value, dict) and len(value) > width:
        return dict(islice(value.items(), width))
    return value[:width] if isinstance(value, list | str) else value


def show(value: object, width: int = 80) -> str:
    """A value as short JSON, so that "1", 1 and true can be told apart."""
    return clip(fingerprint(head(value, width))[: width * 4 + 4].decode(errors="ignore"), width)


def split_sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n", text)


def shared_start(*texts: Sequence[str]) -> int:
    """How many letters or words they all have in common before the first that differs."""
    columns = enumerate(zip(*texts, strict=False))
    return next((n for n, column in columns if len(set(column)) > 1), min(map(len, texts)))


def plural(count: int, noun: str, irregular: str = "") -> str:
    return f"{count:,} {noun if count == 1 else irregular or noun + 's'}"


def some(items: Sequence[object], limit: int = 3, separator: str = ", ") -> str:
    """The first few items, and how many were left out."""
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return separator.join(map(str, items[:limit])) + rest


def and_more(left_out: int, noun: str = "", option: str = "") -> list[str]:
    """The line that ends a list that was cut short, or else no line. `option` is one that lists everything."""
    more = plural(left_out, f"more {noun}") if noun else f"{left_out:,} more"
    return [f"… and {more}" + (f" ({option} lists them)" if option else "")] if left_out > 0 else []
