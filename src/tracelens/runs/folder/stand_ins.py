"""Keeps passwords and the like out of a run folder's truth and state, without changing a verdict.

A value under a credential's name is stored as its digest. When the run is checked, a digest becomes the value again
wherever the run or the suite has that value, and one that is left equals only itself. That settles every check that
asks whether two values are the same. A field that the suite may examine in any other way is stored as it is.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from tracelens.credentials import has_hint, json_of, named_parts
from tracelens.evidence.model import Evidence
from tracelens.jsondata import decode, digest
from tracelens.lazy_regex import lazy_regex
from tracelens.masking import MASK
from tracelens.suite.expressions import Unknown
from tracelens.suite.model import Suite
from tracelens.trace.model import Trace

_STAND_IN = lazy_regex(re.escape(MASK) + "[0-9a-f]{24}")
_ONLY_PASSED_ON = lazy_regex(r"(?s)\{\{\s*[\w.\[\]]*\w\s*\}\}|(?!.*\{\{).*")  # a bare path, or a literal
_READS_EVERY_FIELD = lazy_regex(r"tojson|dumps\(|\b(?:values|items)\(")
_JSON_SCALAR = lazy_regex(r'"(?:[^"\\\n]|\\.)*+"|\d+')
_COMPARED, _NEVER_EVALUATED = ("args", "where", "rows"), {"id", "description", "query", "call", "needs", "after"}


class StandIns:
    """The credentials in some evidence that can be stored as digests."""

    def __init__(self, evidence: list[Any], suite: Suite) -> None:
        leaves = list(_leaves(evidence)) if has_hint(json_of(evidence)) else []
        named = {leaf for _, leaf, is_named in leaves if is_named and not _is_stand_in(leaf)}
        fields = [(_field(keys), leaf) for keys, leaf, _ in leaves if leaf in named]
        self.left_as_they_are = _examined(suite, {field for field, _ in fields})
        self._hidden = named - {leaf for field, leaf in fields if field in self.left_as_they_are}

    def put_in(self, value: Any) -> Any:
        def hidden(leaf: Any, is_named: bool) -> Any:
            """A text is hidden wherever it recurs. A number that recurs is likely to mean something else."""
            return _stand_in(leaf) if (is_named or type(leaf) is str) and leaf in self._hidden else leaf

        return _mapped(value, hidden) if self._hidden else value


def restored(value: Any, known: Any) -> Any:
    """With each stand-in replaced by what it stands for, if that is anywhere in `known`."""
    if not _STAND_IN.search(json_of(value)):
        return value
    values = {leaf for _, leaf, _ in _leaves(known) if type(leaf) in (str, int)}
    # A result, an answer or a cell that holds JSON equals the data in it.
    for written in {found for text in values for found in _JSON_SCALAR.findall(str(text))}:
        with suppress(ValueError):
            values.add(decode(written))
    real = {_stand_in(one): one for one in values}
    return _mapped(value, lambda leaf, _: real.get(leaf, leaf))


def restored_evidence(evidence: Evidence, suite: Suite, trace: Trace, *also_known: Any) -> Evidence:
    """A part is unknown if a stand-in is left in a field that the suite has since come to examine."""
    parts = [evidence.truth, evidence.state, evidence.state_before]
    if not _STAND_IN.search(json_of(parts)):
        return evidence
    run = [(call.args, call.result) for call in trace.calls], trace.answer, evidence.inputs
    truth, state, before = restored(parts, [run, parts, _as_written(suite), also_known])

    def usable(part: Any) -> Any:
        if fields := _examined(suite, {_field(keys) for keys, leaf, _ in _leaves(part) if _is_stand_in(leaf)}):
            return Unknown(f"the suite examines '{min(fields)}', a credential of which only a digest was captured")
        return part

    state, before = ({query: usable(rows) for query, rows in results.items()} for results in (state, before))
    return replace(evidence, truth=usable(truth), state=state, state_before=before)


def _examined(suite: Suite, fields: set[str]) -> set[str]:
    """Those of the fields that the suite may do more with than compare. In doubt, a field is among them."""
    if not fields:
        return fields
    texts = []
    for keys, leaf, _ in _leaves(_as_written(suite)):
        if keys[-1].startswith("$") and keys[-1] != "$any":  # a matcher examines both its field and its operand
            texts += [_field(keys), str(leaf)]
        elif keys[0] not in _COMPARED or not _ONLY_PASSED_ON.fullmatch(str(leaf)):
            texts.append(str(leaf))
    for modules in {rule.python.modules for rule in suite.rules if rule.python}:
        texts += [code.decode(errors="replace") for code in modules.of_checks]
    text = "\n".join(texts).lower()
    return fields if _READS_EVERY_FIELD.search(text) else {field for field in fields if field.lower() in text}


def _as_written(suite: Suite) -> list[dict[str, Any]]:
    entries = [entry.spec.model_dump(exclude=_NEVER_EVALUATED, exclude_defaults=True) for entry in suite.entries()]
    return [*entries, {"let": [one.raw for one in (*suite.let.values(), suite.error_when) if one]}]


def _stand_in(value: str | int) -> str:
    return MASK + digest("credential", value)


def _is_stand_in(leaf: Any) -> bool:
    return type(leaf) is str and _STAND_IN.fullmatch(leaf) is not None


def _field(keys: tuple[str, ...]) -> str:
    return next((key for key in reversed(keys) if not key.startswith("$")), "")


def _leaves(
    value: Any, keys: tuple[str, ...] = (), is_named: bool = False
) -> Iterator[tuple[tuple[str, ...], Any, bool]]:
    """Each scalar, with the keys that lead to it and whether it is named as a credential."""
    if type(value) not in (dict, list, tuple):
        yield keys, value, is_named
        return
    for key, (part, is_part_named) in zip(value, named_parts(value), strict=True):
        yield from _leaves(part, (*keys, str(key)) if type(value) is dict else keys, is_part_named)


def _mapped(value: Any, change: Callable[[Any, bool], Any], is_named: bool = False) -> Any:
    if type(value) not in (dict, list):
        return change(value, is_named)
    parts = [_mapped(part, change, is_part_named) for part, is_part_named in named_parts(value)]
    return dict(zip(value, parts, strict=True)) if type(value) is dict else parts
