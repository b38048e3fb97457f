"""The runs' inputs: their types, and the expressions that stand for them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Any

from tracelens.authoring.draft.model import Recording, Reference, Sample
from tracelens.authoring.draft.spelling import member
from tracelens.authoring.subjects import likeness
from tracelens.suite.compare import Path, same
from tracelens.suite.index import dig, literals
from tracelens.suite.inputs import READERS
from tracelens.suite.schema import InputType
from tracelens.trace.model import Trace

_MONTH = len("2026-11")
_DEPTH = 3


def typed_values(typed: Mapping[str, str], traces: list[Trace]) -> dict[str, Any]:
    """What inputs from the command line mean, as `check` would read them."""
    passed = {found for trace in traces if typed for call in trace.calls for _, found in literals(call.args)}
    return {name: _meaning(text, passed) for name, text in typed.items()}


def _meaning(text: str, passed: set[Any]) -> Any:
    """The number, date or JSON that a typed input stands for. It stays text if the calls pass it as text."""
    for kind in ("number", "date", "json"):
        with suppress(ValueError):
            value = READERS[kind](text)
            if kind == "json" and type(value) not in (list, dict, bool):
                break
            is_passed = (value, 0) in passed if kind == "number" else kind == "json" or value in passed
            is_respelt = str(value) != text and any(text in found for found in passed if type(found) is str)
            return text if not is_passed and (text in passed or is_respelt) else value
    return text


def input_type(values: list[Any]) -> InputType:
    kinds = set(map(type, values))
    if kinds == {str}:
        return "date" if all(map(_is_date, values)) else "string"
    return "boolean" if kinds == {bool} else "number" if kinds <= {int, float} else "json"


def _is_date(value: Any) -> bool:
    with suppress(ValueError, TypeError):
        return date.fromisoformat(value).isoformat() == value  # type: ignore[no-any-return]
    return False


class Inputs:
    """The inputs that every run has, as references that may explain an argument."""

    def __init__(self, runs: list[Recording]) -> None:
        names = [name for name in runs[0].inputs if all(name in run.inputs for run in runs)]
        self.types = {name: input_type([run.inputs[name] for run in runs]) for name in names}
        self._runs = runs
        self._argument_names = {name for run in runs for call in run.flow.calls for name in call.args}
        self._references: dict[Path, Reference] = {}
        self._months: list[Reference] = []
        self._ranked: dict[tuple[str, bool], list[Reference]] = {}
        for path in _paths({name: runs[0].inputs[name] for name in names}, ()):
            code = "inputs" + "".join(member(str(part)) for part in path)
            self._references[path] = Reference(code, partial(_value, path))
            if all(_is_date(dig(run.inputs, path)) for run in runs):
                self._months.append(Reference(f"{code}[:{_MONTH}]", partial(_month, path)))

    def for_argument(self, name: str, *, whole: bool) -> list[Reference]:
        """The inputs that an argument, or a part of its text, may come from: the likeliest first."""
        if (name, whole) not in self._ranked:
            paths = [path for path in self._references if self._is_telling(path, name, whole)]
            paths.sort(key=lambda path: -likeness(str(path[-1]), name))
            self._ranked[name, whole] = [*(self._references[path] for path in paths), *self._months]
        return self._ranked[name, whole]

    def _is_telling(self, path: Path, argument: str, whole: bool) -> bool:
        """Whether an equal value shows that the argument came from this input. Two 1s may be equal by chance."""
        first, *others = (dig(run.inputs, path) for run in self._runs)
        if type(first) is not bool and len(str(first)) > 2:
            return True
        if any(not same(first, other) for other in others):
            return whole or type(first) is not bool
        if likeness(str(path[-1]), argument):
            return whole
        has_namesake = any(likeness(str(path[-1]), name) for name in self._argument_names)
        return whole and not has_namesake and first not in (0, 1, "", None, [], {})


def _paths(value: Mapping[str, Any], path: Path) -> Iterator[Path]:
    for name, part in value.items():
        yield (*path, name)
        if type(part) is dict and len(path) < _DEPTH - 1:
            yield from _paths(part, (*path, name))


def _value(path: Path, sample: Sample) -> Any:
    return dig(sample.run.inputs, path)


def _month(path: Path, sample: Sample) -> Any:
    return _value(path, sample)[:_MONTH]


def used_inputs(types: dict[str, InputType], text: str) -> dict[str, InputType]:
    return {name: kind for name, kind in types.items() if re.search(rf"\binputs{re.escape(member(name))}(?!\w)", text)}
