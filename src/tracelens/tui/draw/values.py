"""JSON, SQL and plain text as rows. A large value costs only as much as the part of it that is unfolded."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from typing import Any

from msgspec import json

from tracelens.credentials import is_credential
from tracelens.jsondata import KeyPath, members, sorted_json
from tracelens.masking import MASK, mask, masked
from tracelens.render.styled import Line, Span, width_of, wrap
from tracelens.text import clip, plural
from tracelens.tui.draw.blocks import Block
from tracelens.tui.draw.tree import Node

_BLOCK = 20_000  # characters of text under one fold
_ITEMS = 200  # members of a list or an object under one fold
_OPEN_ROWS = 150  # a value opens about this far by itself
_SQL = re.compile(
    r"\s*(select\s.*\bfrom\b|with\s.*\bas\s*\(|insert\s+into\b|update\s.*\bset\b|delete\s+from\b"
    r"|(create|drop|alter)\s+(table|view|index)\b)",
    re.I | re.S,
)


def as_text(value: Any) -> str:
    """For the clipboard."""
    return mask(value) if isinstance(value, str) else json.format(json.encode(masked(value), enc_hook=repr)).decode()


def shown(name: object, value: Any) -> Any:
    """The value of a field, unless the field's name says that it is a credential."""
    return MASK if isinstance(name, str) and is_credential(name, value) else value


def inline(value: Any, limit: int = 240) -> Line:
    """On one line, cut short after about `limit` characters."""
    line: Line = []
    for text, role in _spans(value, limit):
        line.append((text if len(text) <= limit else text[:limit] + "…", role))
        if (limit := limit - len(text)) < 0:
            break
    return line


def _spans(value: Any, limit: int) -> Iterator[Span]:
    if isinstance(value, str):
        yield sorted_json(mask(clip(value, limit + 1))), "string"
    elif isinstance(value, dict | list):
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        yield opening, "faint"
        for n, (name, member) in enumerate(members(value)):
            if n:
                yield ", ", "faint"
            if isinstance(value, dict):
                yield from ((str(name), "key"), (": ", "faint"))
            yield from _spans(shown(name, member), limit)
        yield closing, "faint"
    else:
        yield repr(value) if isinstance(value, float) else sorted_json(value), "number"


def highlighted(text: str, language: str = "") -> Line:
    """SQL is told by its look; "bash" has to be named."""
    if len(text) > _BLOCK or not (language := language or ("sql" if _SQL.match(text[:1000]) else "")):
        return [(text, "text")]
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Token

    roles = {Token.Keyword: "accent", Token.Name.Builtin: "key", Token.String: "string", Token.Number: "number"}
    roles |= {Token.Comment: "aside", Token.Operator: "muted", Token.Punctuation: "muted"}
    tokens = get_lexer_by_name(language, stripnl=False, ensurenl=False).get_tokens(text)
    return [(part, next((role for kind, role in roles.items() if token in kind), "text")) for token, part in tokens]


def in_full(
    value: Any, wrong: Collection[KeyPath] = (), sought: re.Pattern[str] | None = None, *, shell: bool = False
) -> Block:
    """The value opens at its `wrong` paths, which are highlighted, and at the first thing that is `sought`."""
    return lambda width: _Value(wrong, sought, shell).body(value, (), width)


class _Value:
    def __init__(self, wrong: Collection[KeyPath], sought: re.Pattern[str] | None, shell: bool) -> None:
        self._wrong, self._sought, self._shell = set(wrong), sought, shell
        self._leads_to_wrong = {path[:n] for path in islice(wrong, 20) for n in range(1, len(path))}
        self._budget = _OPEN_ROWS

    def body(self, value: Any, path: KeyPath, width: int) -> list[Node]:
        if isinstance(value, str):
            return self._text(value, path, width)
        if not value or not isinstance(value, dict | list):
            return list(map(Node, wrap(inline(value, _BLOCK), width)))
        entries = list(members(value))
        nodes, searching = self._members(entries[:_ITEMS], path, width), True
        step = _ITEMS * max((len(entries) - _ITEMS) // _ITEMS**2, 1)
        for at in range(_ITEMS, len(entries), step):
            part = entries[at : at + step]
            line = [(f"{at:,} to {at + len(part) - 1:,} of {len(entries):,}", "muted")]
            opens = searching and (self._holds_sought(part) or any(self._leads((*path, name)) for name, _ in part))
            searching = searching and not opens
            nodes.append(Node(line, children=partial(self._members, part, path, width - 2), open=opens))
        return nodes

    def _leads(self, path: KeyPath) -> bool:
        return path in self._leads_to_wrong or path in self._wrong

    def _holds_sought(self, value: Any) -> bool:
        return bool(self._sought and self._sought.search(value if isinstance(value, str) else sorted_json(value)))

    def _members(self, entries: list[tuple[Any, Any]], path: KeyPath, width: int) -> list[Node]:
        self._budget -= len(entries)
        # Many records read best as a table, one to a line.
        is_table = len(entries) > 3 and all(isinstance(name, int) for name, _ in entries)
        return [self._member(name, shown(name, value), (*path, name), width, is_table) for name, value in entries]

    def _member(self, name: Any, value: Any, path: KeyPath, width: int, in_table: bool) -> Node:
        label = [(f"{name}", "key" if isinstance(name, str) else "faint"), (": ", "faint")]
        copy = partial(as_text, value)
        is_code = isinstance(value, str) and ("\n" in value or self._language(path) or _SQL.match(value[:1000]))
        brief = [(value, "text")] if is_code else inline(value, width)
        if path in self._wrong:
            brief = [(text, "bad_wash") for text, _ in brief]
        if not is_code and width_of(label + brief) <= width and path not in self._leads_to_wrong:
            return Node(label + brief, copy, key=path)
        size = len(value) if isinstance(value, dict | list) else len(value) // width if isinstance(value, str) else 1
        opens = (size <= self._budget and not in_table) or path in self._leads_to_wrong or self._holds_sought(value)
        if opens and isinstance(value, str):
            self._budget -= size
        noun = "item" if isinstance(value, list) else "field"
        count = plural(size, noun) if isinstance(value, list | dict) else ""
        summary = [(count, "faint")] if opens else [(f"{count} " if isinstance(value, list) else "", "faint"), *brief]
        inside = partial(self.body, value, path, max(width - 2, 10))
        return Node(label + summary, copy, inside() if opens and len(path) < 30 else inside, opens, path)

    def _language(self, path: KeyPath) -> str:
        return "bash" if self._shell and path == ("command",) else ""

    def _text(self, text: str, path: KeyPath, width: int) -> list[Node]:
        copy = partial(mask, text)

        def rows(start: int, end: int, width: int) -> list[Node]:
            part = mask(text[start:end].removesuffix("\n"))
            line = [(part, "bad_wash")] if path in self._wrong else highlighted(part, self._language(path))
            return [Node(piece, copy) for piece in wrap(line, width)]

        hit = self._sought.search(text) if self._sought else None
        nodes, start, number = list[Node](), 0, 1
        while start < len(text):
            end = start + _BLOCK
            if end < len(text):
                end = text.rfind("\n", start + _BLOCK // 2, end) + 1 or end
            if start:
                title = [(f"from line {number:,}  ", "muted"), (text[start : start + width], "faint")]
                opens = bool(hit and start <= hit.start() < end)
                nodes.append(Node(title, copy, partial(rows, start, end, width - 2), opens))
            else:
                nodes += rows(start, end, width)
            start, number = end, number + text.count("\n", start, end)
        return nodes or [Node([("empty", "aside")])]
