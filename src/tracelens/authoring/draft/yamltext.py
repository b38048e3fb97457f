"""YAML as a person would write it: on one line where it fits, with comments, and quoted only where it must be."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import yaml

from tracelens.text import one_line

WIDTH = 110
_BARE = re.compile(r"\$*[A-Za-z_/][\w./-]*( [\w./-]+)*|\$+", re.ASCII)
# Editors and other YAML readers take more words for booleans than the suite language does.
_RESERVED = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})
_COMMENT_COLUMN = 44


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _is_bare(text: str) -> bool:
    return _BARE.fullmatch(text) is not None and text.lower() not in _RESERVED


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style = None if _is_bare(text) else "'" if re.search(r'["\\]', text) and text.isprintable() else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def inline(value: Any) -> str:
    if type(value) is int or (type(value) is str and _is_bare(value)):  # most are, and a dump is slow to set up
        return str(value)
    options: dict[str, Any] = {"default_flow_style": True, "allow_unicode": True, "sort_keys": False, "width": 2**31}
    text: str = yaml.dump([value], Dumper=_Dumper, **options)
    return text.strip()[1:-1]


def entry(name: str, value: Any, indent: int, note: str = "") -> Iterator[str]:
    yield from _lines(f"{' ' * indent}{inline(name)}:", value, indent, note)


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


def _lines(lead: str, value: Any, indent: int, note: str = "") -> Iterator[str]:
    size = len(value) if isinstance(value, dict | list) else 0
    if size < WIDTH and (len(line := f"{lead} {inline(value)}") <= WIDTH or not size):
        yield from _commented(line, note)
        return
    yield from _commented(lead, note)
    if isinstance(value, dict):
        for name, part in value.items():
            yield from entry(name, part, indent + 2)
    elif not any(isinstance(part, dict | list) for part in value):
        yield from _wrapped(value, " " * (indent + 2))
    else:
        for part in value:
            first, *rest = _lines(f"{' ' * (indent + 2)}-", part, indent + 2)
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
