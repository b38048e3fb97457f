"""YAML as plain data that remembers its lines. Scalars read as in JSON, so 2026-11-01, NO and 007 stay text."""

import json
import re
from collections import ChainMap
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from tracelens.errors import Problem, SuiteError, TracelensError
from tracelens.files import read_bytes
from tracelens.jsondata import KeyPath
from tracelens.suite import limits

"""The keys and positions that lead to a value in a document."""

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(
    r"[-+]?(?:(?P<integer>0|[1-9][0-9]{0,4000})|(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
)
_HINTS = {
    r"(?m)^ *\t": "indent with spaces, not tabs",
    r"(?m)^ *\xa0": "the indentation holds no-break spaces; type plain ones",
    r"[“‘]\{\{": 'use straight quotes: "{{ … }}"',
    r"\{\{": 'put quotes around a value with {{ }} or ": " in it',
}
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(slots=True)
class _Open:
    """A mapping or list that has started and not ended."""

    value: Any
    anchor: str | None
    values_before: int
    key: str | None = None
    merges: bool = False
    lines: dict[str | int, int] = field(default_factory=dict)


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[int, dict[str | int, int]] = {}
        """By the id of a mapping or a list, the line of each value in it."""
        self.spellings: dict[int, tuple[float, str]] = {}
        """By its id, each number that is not written as it would be printed, with the way that it is written."""
        self.content = read_bytes(path, limits.FILE_BYTES)
        try:
            self.data = self._build(self.content)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            message = f"not valid YAML: {error.problem}{_hint(self._text_at(mark))}"
            raise self._error(mark.line + 1 if mark else 1, message) from None
        except yaml.YAMLError:
            raise TracelensError(f"{path}: not a text file in UTF-8") from None

    @property
    def text(self) -> str:
        return self.content.decode(json.detect_encoding(self.content), errors="replace")

    def _error(self, line: int, message: str) -> SuiteError:
        return SuiteError(Problem(self.path, line, message))

    def _text_at(self, mark: Any) -> str:
        lines = self.text.split("\n")
        # The parser often notices a fault only on the line after it.
        return "\n".join(lines[max(mark.line - 1, 0) : mark.line + 1]) if mark else ""

    def _build(self, source: bytes) -> Any:
        # Built from events, not by the library's composer: that one recurses in C and expands aliases without bound.
        stack = [_Open([], None, 0)]
        anchors: dict[str, tuple[Any, int]] = {}
        values = aliased = 0
        event: Any
        for event in yaml.parse(source, _Parser):
            line, top = event.start_mark.line + 1, stack[-1]
            if isinstance(event, yaml.CollectionEndEvent):
                self._close(stack.pop(), line)
                if top.anchor:
                    anchors[top.anchor] = top.value, values - top.values_before
                continue
            if not isinstance(event, yaml.NodeEvent):
                continue
            if type(top.value) is dict and top.key is None:
                if not isinstance(event, yaml.ScalarEvent):
                    raise self._error(line, 'a key must be text; put quotes around a placeholder: "{{ … }}"')
                if event.value in top.lines:
                    raise self._error(line, f"'{event.value}' is given twice (first on line {top.lines[event.value]})")
                top.key, top.lines[event.value] = event.value, line
                top.merges |= event.value == "<<" and event.implicit[0]
                continue
            values += 1
            if isinstance(event, yaml.ScalarEvent):
                value = _scalar(event.value) if event.implicit[0] else event.value
                if type(value) is float and repr(value) != event.value:
                    self.spellings[id(value)] = value, event.value
                if event.anchor:
                    anchors[event.anchor] = value, 1
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise self._error(
                        line, f'*{event.anchor} is no anchor; put quotes around a glob: "*{event.anchor}"'
                    )
                value, size = anchors[event.anchor]
                values, aliased = values + size, aliased + size
                if aliased > limits.YAML_ALIAS_VALUES:
                    raise self._error(line, f"aliases expand past the limit of {limits.YAML_ALIAS_VALUES:,} values")
            else:
                value = {} if isinstance(event, yaml.MappingStartEvent) else []
                stack.append(_Open(value, event.anchor, values - 1))
                if len(stack) > limits.YAML_DEPTH:
                    raise self._error(line, f"nested deeper than the limit of {limits.YAML_DEPTH} levels")
            if top.key is None:
                top.lines[len(top.value)] = line
                top.value.append(value)
            else:
                top.value[top.key], top.key = value, None
        documents = [(value, stack[0].lines[n]) for n, value in enumerate(stack[0].value) if value is not None]
        if len(documents) > 1:
            raise self._error(documents[1][1], "a second YAML document; one file holds one")
        return documents[0][0] if documents else None

    def _close(self, node: _Open, line: int) -> None:
        self.lines[id(node.value)] = node.lines
        if node.merges:
            del node.lines["<<"]
            merged = node.value.pop("<<")
            mappings = merged if type(merged) is list else [merged]
            if any(type(mapping) is not dict for mapping in mappings):
                raise self._error(line, "<< merges mappings only")
            # The first to give a key wins. Merged keys stand first, since a `let` sees those before it.
            whole = dict(ChainMap(node.value, *mappings))
            node.value.clear()
            node.value.update(whole)


class Location(NamedTuple):
    """Where a value is written, so that an error about it can give the file and the line."""

    document: Document
    keys: KeyPath = ()

    def at(self, *keys: str | int) -> "Location":
        return Location(self.document, (*self.keys, *keys))

    @property
    def path(self) -> Path:
        return self.document.path

    @property
    def line(self) -> int:
        return self._nearest()[1]

    def as_written(self, value: Any) -> Any:
        """The value that stands here, as text if it is a number whose spelling matters: 1.10 is not 1.1 as a name."""
        spelt = self.document.spellings.get(id(self._nearest()[0]))
        return spelt[1] if spelt else value

    def _nearest(self) -> tuple[Any, int]:
        """The value and its line. If the file leaves it out, those of the nearest value that would hold it."""
        value, line = self.document.data, 1
        for key in self.keys:
            if key not in (lines := self.document.lines.get(id(value), {})):
                break
            value, line = value[key], lines[key]
        return value, line

    def problem(self, message: str) -> Problem:
        return Problem(self.path, self.line, message)

    def error(self, message: str) -> SuiteError:
        return SuiteError(self.problem(message))


def _scalar(text: str) -> Any:
    if len(text) <= 5 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    number = _NUMBER.fullmatch(text)
    if number and number["integer"]:
        return int(text)
    return float(text) if number and isfinite(float(text)) else text  # 123e4567 is an id, and not infinity


def _hint(lines: str) -> str:
    return next((f"; {advice}" for sign, advice in _HINTS.items() if re.search(sign, lines)), "")
