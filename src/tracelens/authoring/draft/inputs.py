"""The runs' inputs: their types, and the expressions that stand for them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Any

from tracelens.authoring.draft.recordings import Recording, Sample
from tracelens.authoring.draft.references import Reference
from tracelens.authoring.subjects import likeness
from tracelens.jsondata import all_parts
from tracelens.suite.compare import same
from tracelens.suite.inputs import READERS
from tracelens.suite.schema import InputType
from tracelens.trace.model import Trace

_DEPTH = 3
_INPUTS = Reference("inputs", lambda sample: sample.run.inputs)


def typed_values(typed: Mapping[str, str], traces: list[Trace]) -> dict[str, Any]:
    """What inputs from the command line mean, as `check` would read them."""
    arguments = [call.args for trace in traces if typed for call in trace.calls]
    passed = {part for _, part in all_parts(arguments) if type(part) in (str, int, float)}
    return {name: _meaning(text, passed) for name, text in typed.items()}


def _meaning(text: str, passed: set[Any]) -> Any:
    """The number, date or JSON that a typed input stands for. It stays text if the calls pass it as text."""
    for kind in ("number", "date", "json"):
        with suppress(ValueError):
            value = READERS[kind](text)
            if kind == "json" and type(value) not in (list, dict, bool):
                break
            is_passed = kind == "json" or value in passed
            is_respelt = str(value) != text and any(text in found for found in passed if type(found) is str)
            return text if not is_passed and (text in passed or is_respelt) else value
    return text


def _type_of(values: list[Any]) -> InputType:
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
        names = _shared_names([run.inputs for run in runs])
        self.types = {name: _type_of([run.inputs[name] for run in runs]) for name in names}
        self._runs = list(map(Sample, runs))
        self._argument_names = {name for run in runs for call in run.flow.calls for name in call.args}
        self._references = list(_fields(_INPUTS, [run.inputs for run in runs], _DEPTH))
        dates = (one for one in self._references if all(map(_is_date, map(one.value, self._runs))))
        self._months = [one.then("{}[:7]") for one in dates]
        self.for_argument = cache(self._for_argument)

    def _for_argument(self, name: str, *, whole: bool) -> list[Reference]:
        """The inputs that an argument, or a part of its text, may come from: the likeliest first."""
        telling = [one for one in self._references if self._is_telling(one, name, whole)]
        return sorted(telling, key=lambda one: -likeness(one.name, name)) + self._months

    def _is_telling(self, reference: Reference, argument: str, whole: bool) -> bool:
        """Whether an equal value shows that the argument came from this input. Two 1s may be equal by chance."""
        first, *others = map(reference.value, self._runs)
        if type(first) is not bool and len(str(first)) > 2:
            return True
        if any(not same(first, other) for other in others):
            return whole or type(first) is not bool
        if likeness(reference.name, argument):
            return whole
        has_namesake = any(likeness(reference.name, name) for name in self._argument_names)
        return whole and not has_namesake and first not in (0, 1, "", None, [], {})


def _shared_names(values: list[Any]) -> list[str]:
    """The fields that every one of the values has."""
    are_objects = all(type(value) is dict for value in values)
    return [name for name in values[0] if all(name in value for value in values)] if are_objects else []


def _fields(whole: Reference, values: list[Any], depth: int) -> Iterator[Reference]:
    for name in _shared_names(values) if depth else ():
        yield whole.at(name)
        yield from _fields(whole.at(name), [value[name] for value in values], depth - 1)
