"""Keeps passwords and the like out of a run folder's truth and state, without changing a verdict.

A value under a credential's name is stored as a stand-in, which is its digest. When the run is checked, a stand-in
becomes the value again if anything that it could be compared with has that value. One that is left therefore equals
only itself, as its value did. That settles no other question, so a value that the suite examines (examined.py) is
stored as it is, and evidence in which a later suite examines a stand-in is unknown.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from msgspec.structs import replace

from tracelens.credentials import has_hint, named_parts
from tracelens.evidence.examined import examined_rows, examined_truth, truth_in_rows
from tracelens.evidence.model import Evidence, Rows, Taken
from tracelens.evidence.state.cells import FLOAT_HOLDS_CENTS
from tracelens.jsondata import digest, map_members, sorted_json
from tracelens.lazy_regex import lazy_regex
from tracelens.masking import MASK
from tracelens.suite.expressions import Unknown
from tracelens.suite.model import Suite
from tracelens.suite.runview import data_in
from tracelens.trace.model import Trace

_HOLDERS = (dict, list, tuple)
_NUMBER_MARK = f"{MASK}#"
_STAND_IN = lazy_regex(re.escape(MASK) + "#?[0-9a-f]{24}")
_MAY_HOLD_JSON = lazy_regex(r'^\s*(?:[-\d\[{"]|true|false)|```')  # to fail to parse a text is slow
_JSON_TIME_OR_DECIMAL = lazy_regex(r"(?s)\s*[\[{].*|-?\d+[-:.]\d[\d:.TZ +-]*")


class _Leaf(NamedTuple):
    field: str
    value: Any
    is_named: bool
    """Whether it stands under a credential's name."""


class StandIns:
    """Decides which credentials in the evidence of one run are stored as stand-ins."""

    def __init__(self, suite: Suite, *moments: Taken) -> None:
        truths = [one.truth.value for one in moments if one.truth]
        states = [{result.id: result.rows for result in one.state.results} for one in moments if one.state]
        stored = [truths, [list(state.values()) for state in states]]
        leaves = _leaves(stored) if has_hint(sorted_json(stored)) else ()
        fields = {leaf.value: leaf.field for leaf in leaves if leaf.is_named and not _is_stand_in(leaf.value)}
        examined: set[Any] = set()
        for truth in (truths or [None]) if fields else ():
            for state in states or [{}]:
                examined.update(*_examined(suite, truth, state).values())
        kept = {value for value in fields if value in examined or _has_other_spellings(value)}
        self._hidden = fields.keys() - kept
        self.are_used = bool(self._hidden) or holds_stand_in(stored)
        self.notes = sorted({_why_kept(fields[value], value in examined) for value in kept})

    def put_in(self, value: Any) -> Any:
        def hidden(leaf: Any, is_named: bool) -> Any:
            """A text is hidden wherever it recurs. A number that recurs is likely to mean something else."""
            return _stand_in(leaf) if (is_named or type(leaf) is str) and leaf in self._hidden else leaf

        return _mapped(value, hidden) if self._hidden else value


def holds_stand_in(value: Any) -> bool:
    return _STAND_IN.search(sorted_json(value)) is not None


def restored(value: Any, known: Any) -> Any:
    """With each stand-in replaced by what it stands for, if that is anywhere in `known`."""
    if not holds_stand_in(value):
        return value
    real = {_stand_in(one): one for one in set(_texts_and_integers(known))}

    def restore(part: Any) -> Any:
        return real.get(part, part) if type(part) is str else map_members(part, restore)

    return restore(value)


def restored_evidence(evidence: Evidence, suite: Suite, trace: Trace, *also_known: Any) -> Evidence:
    """The truth, or a query's rows, are unknown if the suite examines a stand-in that is left in them."""
    parts = [evidence.truth, evidence.state, evidence.state_before]
    if not holds_stand_in(parts):
        return evidence
    run = [(call.args, call.result) for call in trace.calls], trace.answer, evidence.inputs
    truth, state, before = restored(parts, [run, parts, [one.raw for one in suite.templates()], also_known])
    for rows in (state, before):
        for query_id, values in _examined(suite, truth, rows).items():
            if left := set(filter(_is_stand_in, values)):
                part = truth if query_id is None else rows[query_id]
                field = next(leaf.field for leaf in _leaves(part) if leaf.value in left)
                why = Unknown(f"the suite examines '{field}', a credential of which only a digest was captured")
                if query_id is None:
                    truth = why
                else:
                    rows[query_id] = why
    return replace(evidence, truth=truth, state=state, state_before=before)


def _examined(suite: Suite, truth: Any, state: Mapping[str, Rows | Unknown]) -> dict[str | None, set[Any]]:
    """The values that the suite may do more with than compare: each query's by its id, and the truth's under None."""
    found: dict[str | None, set[Any]] = {None: _values(list(examined_truth(suite, truth)))}
    for query in suite.state:
        if type(rows := state.get(query.id)) is list:
            found[query.id] = _values(examined_rows(query, rows))
            if query.spec.tolerance:  # numbers that differ a little count as equal
                found[query.id].update(filter(_is_number, _values(rows)))
                found[None].update(filter(_is_number, _values(truth_in_rows(query, truth))))
    return found


def _has_other_spellings(value: str | int) -> bool:
    """A state check finds such a value equal to some that are written differently, which a digest would not be."""
    return abs(value) >= FLOAT_HOLDS_CENTS if isinstance(value, int) else bool(_JSON_TIME_OR_DECIMAL.fullmatch(value))


def _why_kept(field: str, is_examined: bool) -> str:
    why = f"the suite examines '{field}'" if is_examined else f"'{field}' could be compared as a time, a number or JSON"
    return f"{why}, so it is stored as it is; take care if you share it"


def _texts_and_integers(known: Any) -> Iterator[str | int]:
    """All that a part of the data could be found equal to, such as the data in a text that is JSON, or 7 for 7.0."""
    for value in _values(known):
        if type(value) is str and not _is_stand_in(value):
            yield value
            if _MAY_HOLD_JSON.search(value) and (data := data_in(value)) is not None:
                yield from _texts_and_integers(data)
        elif isinstance(value, int | float | Decimal):
            with suppress(ValueError, OverflowError):
                yield round(value)


def _stand_in(value: str | int) -> str:
    return (MASK if type(value) is str else _NUMBER_MARK) + digest("credential", value)


def _is_stand_in(value: Any) -> bool:
    return type(value) is str and _STAND_IN.fullmatch(value) is not None


def _is_number(value: Any) -> bool:
    return value.startswith(_NUMBER_MARK) if type(value) is str else isinstance(value, int | float | Decimal)


def _values(data: Any) -> set[Any]:
    """The scalars in it."""
    parts = [data]
    for part in parts:
        if type(part) in _HOLDERS:
            parts += part.values() if type(part) is dict else part
    return {part for part in parts if type(part) not in _HOLDERS}


def _leaves(data: Any, field: str = "", is_named: bool = False) -> Iterator[_Leaf]:
    if type(data) not in _HOLDERS:
        yield _Leaf(field, data, is_named)
        return
    for key, (part, is_part_named) in zip(data, named_parts(data), strict=True):
        yield from _leaves(part, key if type(data) is dict else field, is_part_named)


def _mapped(data: Any, change: Callable[[Any, bool], Any], is_named: bool = False) -> Any:
    if type(data) not in (dict, list):
        return change(data, is_named)
    parts = [_mapped(part, change, is_part_named) for part, is_part_named in named_parts(data)]
    return dict(zip(data, parts, strict=True)) if type(data) is dict else parts
