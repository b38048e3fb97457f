"""YAML as a person would write it: on one line where it fits, with comments, and quoted only where it must be."""

import re
import textwrap
from collections.abc import Iterator
from math import inf
from typing import Any, NamedTuple

import yaml

from tracelens.text import one_line

WIDTH = 110
_BARE = re.compile(r"\$*[A-Za-z_/][\w./-]*( [\w./-]+)*|\$+", re.ASCII)
# Editors and other YAML readers take more words for booleans than the suite language does.
_RESERVED = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})
_COMMENT_COLUMN = 44
_LONGEST_PLAIN_KEY = 250  # characters; YAML wants a ? before a key of over 1,024 bytes


class Noted(NamedTuple):
    """A value as the suite writes it, with the comment that goes beside it."""

    raw: Any
    note: str = ""


def inline(value: Any) -> str:
    match value:
        case Noted(raw):
            return inline(raw)
        case dict():
            return "{" + ", ".join(f"{inline(name)}: {inline(part)}" for name, part in value.items()) + "}"
        case list():
            return "[" + ", ".join(map(inline, value)) + "]"
        case str() if not _BARE.fullmatch(value) or value.lower() in _RESERVED:
            quote = "'" if re.search(r'["\\]', value) and value.isprintable() else '"'
            return yaml.safe_dump(value, default_style=quote, allow_unicode=True, width=inf).strip()
    return str(value) if type(value) in (str, int) else yaml.safe_dump(value).split()[0]


def entries(mapping: dict[str, Any], indent: int) -> Iterator[str]:
    """The lines of a mapping, whose values may be Noted."""
    for name, value in mapping.items():
        margin, key = " " * indent, inline(name)
        if len(key) > _LONGEST_PLAIN_KEY:
            yield f"{margin}? {key}"
            key = ""
        yield from _lines(f"{margin}{key}:", indent, *(value if type(value) is Noted else [value]))


def comment(text: str, indent: int) -> list[str]:
    margin = f"{' ' * indent}# "
    return textwrap.wrap(one_line(text, 600), WIDTH, initial_indent=margin, subsequent_indent=margin)


def _commented(line: str, note: str) -> list[str]:
    """The note goes beside the line, or above one that leaves it no room."""
    if not note:
        return [line]
    beside = f"{line.ljust(_COMMENT_COLUMN - 2)}  # {one_line(note, 600)}"
    if len(beside) <= WIDTH + 10:
        return [beside]
    return [*comment(note, len(line) - len(line.lstrip())), line]


def _lines(lead: str, indent: int, value: Any, note: str = "") -> Iterator[str]:
    size = len(value) if isinstance(value, dict | list) else 0
    has_notes = isinstance(value, dict) and any(type(part) is Noted and part.note for part in value.values())
    if size < WIDTH and not has_notes and (len(line := f"{lead} {inline(value)}") <= WIDTH or not size):
        yield from _commented(line, note)
        return
    yield from _commented(lead, note)
    if isinstance(value, dict):
        yield from entries(value, indent + 2)
    elif not any(isinstance(part, dict | list) for part in value):
        yield from _wrapped(value, " " * (indent + 2))
    else:
        for part in value:
            first, *rest = _lines(f"{' ' * (indent + 2)}-", indent + 2, part)
            yield from [f"{first} {rest[0].lstrip()}", *rest[1:]] if rest else [first]


def _wrapped(scalars: list[Any], margin: str) -> Iterator[str]:
    first, *rest = map(inline, scalars)
    line = f"{margin}[{first}"
    for text in rest:
        if len(line) + len(text) + 3 > WIDTH:
            yield f"{line},"
            line = f"{margin} {text}"
        else:
            line += f", {text}"
    yield f"{line}]"
