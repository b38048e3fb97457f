"""Works out where each argument of a step comes from: an input, an earlier result or a constant."""

import re
from functools import cached_property
from math import isfinite
from typing import Any

from tracelens.authoring.draft import item_values, results
from tracelens.authoring.draft.model import Argument, DraftStep, Reference, Sample
from tracelens.authoring.draft.secrets import is_secret_name
from tracelens.authoring.draft.selectors import LONGEST_TEXT, Selectors
from tracelens.authoring.draft.spelling import (
    cut,
    explains,
    filled,
    key,
    literal,
    placeholder,
    template,
    value_of,
    varies,
)
from tracelens.authoring.flow import tokens
from tracelens.authoring.subjects import is_incidental, likeness, sql_tables
from tracelens.jsondata import fingerprint
from tracelens.suite.compare import ABSENT, same
from tracelens.suite.unordered import unpaired
from tracelens.trace.effects import words

ANY = {"$any": True}
RECORDED = "recorded"
DIFFERS = "not checked: it differs between the runs, and nothing in them says why"
_DIFFERS_BY_CALL = "not checked: it differs from call to call, and nothing in the runs says why"
_CHOSEN = "any of these passes: nothing in the runs says how the agent chose"
_SECRET = "it holds what looks like a credential, which is left out"
_LONG = "not checked in full: it is too long to record"
_SQL = "its wording is free; $sql and $judge can hold it to a meaning"
_WORDING = "its wording is free; $judge can hold it to a meaning"
_INCIDENTAL = "it is the agent's own wording or tuning"
_OPTIONAL = "some good calls leave it out"
_MESSAGES = ("text", "message", "body", "subject", "title", "reason", "memo")
_WORDS_OF_A_NAME = 3
_LONGEST_STRUCTURE = 2000
_DEEPEST = 8
_MOST_FIELDS = 40
_TEMPLATES_TRIED = 8


class Explainer:
    def __init__(self, step: DraftStep, earlier: list[DraftStep], selectors: Selectors) -> None:
        """`earlier` are the steps whose results this one may name."""
        self._step, self._earlier = step, earlier
        self._inputs, self._secrets = selectors.inputs, selectors.secrets
        self._differs = DIFFERS if len(step.copies) == len(step.samples) else _DIFFERS_BY_CALL

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for sample in self._step.samples for name in sample.call.args))

    def arguments(self) -> tuple[dict[str, Argument], dict[str, str]]:
        """The arguments that the step holds its calls to, and the reason for each that it leaves out."""
        samples, found, unchecked = self._step.samples, {}, {}
        for name in self.names:
            values = [sample.call.args.get(name, ABSENT) for sample in samples]
            where = self._step.where.get(name, ABSENT)
            if self._secrets.are_in(name):
                unchecked["an argument with a secret name"] = _SECRET
            elif is_incidental(samples[0].call, name):
                unchecked[name] = _INCIDENTAL
            elif (where is ABSENT or _is_partial(where)) and all(value is not ABSENT for value in values):
                found[name] = self._explain(name, samples, values, 0)
            elif where is ABSENT and (optional := self._optional(name, samples, values)):
                found[name] = optional
            elif where is ABSENT:
                unchecked[name] = _OPTIONAL
            elif type(where) is dict and all(map(sql_tables, values)):
                found[name] = self._text(name, samples, values)
            elif type(where) is dict and "$contains" in where:
                # What `where` leaves open in a command may have come from an earlier result.
                argument = self._text(name, samples, values)
                if "{{ steps." in str(argument.raw):
                    found[name] = argument
                else:
                    unchecked[f"the rest of {name}"] = "it is long or secret, or may change from run to run"
        held = {name: one for name, one in found.items() if name not in self._step.where or one.raw != ANY}
        return held, unchecked | {f"the rest of {name}": found[name].note for name in found.keys() - held.keys()}

    def _optional(self, name: str, samples: list[Sample], values: list[Any]) -> Argument | None:
        """In a step over a list, an argument that only some items get is still held to its item."""
        given = [(sample, value) for sample, value in zip(samples, values, strict=True) if value is not ABSENT]
        found = self._step.table and self._explain(name, [one for one, _ in given], [one for _, one in given], 0)
        if not found or found.raw == ANY or any(value is None for _, value in given):
            return None
        return Argument({"$one_of": [found.raw, {"$absent": True}]}, _OPTIONAL)

    @cached_property
    def _own(self) -> list[Reference]:
        """The step's item, or the fields of its row."""
        return self._step.table.columns if self._step.table else [] if self._step.for_each is None else [results.ITEM]

    @cached_property
    def _results(self) -> list[Reference]:
        first = self._step.samples[0]
        found = [part for step in self._earlier for part in results.references(step, first, self._own)]
        found += [part for step in self._earlier for part in results.passed_data(step)]
        found += self._step.table.look_ups if self._step.table and self._step.may_write else []
        totalled = [step for step in self._earlier if step.table and step.may_write and self._step.for_each is None]
        return found + [part for step in totalled for part in results.tallies(step)]

    def _use(self, reference: Reference) -> str:
        self._step.uses.update(reference.steps)
        return placeholder(reference.code)

    def _explain(self, name: str, samples: list[Sample], values: list[Any], depth: int) -> Argument:
        own = _likeliest_first(self._own, name)
        for reference in (*own, *self._inputs.for_argument(name, whole=True)):
            if explains(reference, samples, values) and (reference not in own or _is_telling(reference, name, values)):
                return Argument(self._use(reference))
        if found := self._from_result(name, samples, values):
            return found
        step, is_public = self._step, not is_secret_name(name)
        known = [*own, *self._inputs.for_argument(name, whole=True), *self._results] if own else []
        if own and is_public and (found := item_values.worked_out(step, name, known, samples, values)):
            return found
        as_seen = self._as_seen(name, samples, values, depth)
        if as_seen.note != self._differs or self._secrets.are_in(values):
            return as_seen
        return (
            (step.table and item_values.decided(step, known, samples, values, self._secrets))
            or self._one_of(samples, values)
            or (type(step.for_each) is list and item_values.recorded(step, name, samples, values))
            or as_seen
        )

    def _as_seen(self, name: str, samples: list[Sample], values: list[Any], depth: int) -> Argument:
        if is_secret_name(name) and any(type(value) is not bool for value in values):
            return Argument(ANY, _SECRET)
        kinds = set(map(type, values))
        if kinds == {str}:
            return self._text(name, samples, values)
        if kinds == {dict} and depth < _DEEPEST:
            return self._object(samples, values, depth)
        if kinds == {list} and depth < _DEEPEST:
            return self._list(name, samples, values, depth)
        if kinds & {dict, list} or varies(values):
            return Argument(ANY, self._differs)
        return Argument(values[0], RECORDED) if kinds != {float} or isfinite(values[0]) else Argument(ANY, _LONG)

    def _from_result(self, name: str, samples: list[Sample], values: list[Any]) -> Argument | None:
        # A value that is the same in every run needs the run's own word that it came from there.
        is_constant = not varies(values)
        counts = _likeliest_first([one for one in self._results if one.code.endswith("| length")], name)
        for reference in (*(one for one in self._results if not one.code.endswith("| length")), *counts):
            if type(values[0]) is list:
                if not all(
                    _same_items(value_of(reference, s), value) for s, value in zip(samples, values, strict=True)
                ):
                    continue
            elif not explains(reference, samples, values):
                continue
            if is_constant and not self._came_from(reference, name, samples[0], values[0]):
                continue
            code = self._use(reference)
            return Argument({"$unordered": code} if type(values[0]) is list else code)
        return None

    def _one_of(self, samples: list[Sample], values: list[Any]) -> Argument | None:
        """The agent chose among what a result listed."""
        pairs = list(zip(samples, values, strict=True))
        if not all(type(value) in (str, int) and sample.run.flow.is_learnt(str(value)) for sample, value in pairs):
            return None
        for reference in self._results:
            if _is_listed(reference, pairs):
                return Argument({"$one_of": self._use(reference)}, _CHOSEN)
        return None

    def _came_from(self, reference: Reference, name: str, sample: Sample, value: Any) -> bool:
        if reference.code.endswith("| length"):
            return bool(_kinship(reference, name))
        if reference.by_item and not reference.is_guess and _is_telling(reference, name, [value]):
            return True
        is_total = reference.code.endswith("| sum")
        return not reference.is_guess and any(is_total or sample.run.flow.is_learnt(token) for token in tokens(value))

    def _text(self, name: str, samples: list[Sample], values: list[str]) -> Argument:
        inputs, own = self._inputs.for_argument(name, whole=False), self._own
        earlier = [one for one in self._results if self._is_id(one, samples[0], values[0])]
        statements = [sql_tables(value) for value in values]
        is_query = all(found and not found.writes for found in statements)
        is_long = any(len(value) > LONGEST_TEXT for value in values)
        # One run cannot show that a message must be worded just so.
        is_wording = len(self._step.copies) == 1 and name in _MESSAGES and len(values[0].split()) > _WORDS_OF_A_NAME
        note = _SQL if is_query else _LONG if is_long else _WORDING if is_wording else self._differs
        for references in (
            () if is_long or is_query or is_wording else ([*inputs, *own, *earlier], [*own, *inputs[::-1]], own)
        ):
            for sample, value in list(zip(samples, values, strict=True))[:_TEMPLATES_TRIED]:
                pieces = cut(value, references, sample)
                if not all(filled(pieces, one) == text for one, text in zip(samples, values, strict=True)):
                    continue
                if self._secrets.are_in([piece for piece in pieces if isinstance(piece, str)]):
                    parts = [
                        template(cut(part, inputs, sample), sample) for part in self._secrets.public_parts(value) or ()
                    ]
                    return Argument({"$contains": parts} if parts else ANY, _SECRET)
                for piece in pieces:
                    if not isinstance(piece, str):
                        self._use(piece)
                text = template(pieces, sample)
                return Argument({"$sql": text} if all(statements) else text, RECORDED if pieces == [value] else "")
        # Whatever else it says, it names these in every run.
        named = own if not self._step.table else [] if is_wording else list(self._step.table.key)
        held = [piece for piece in cut(values[0], [*inputs, *named], samples[0]) if not isinstance(piece, str)]
        parts = [
            template([one], samples[0])
            for one in held
            if all(one in cut(v, [one], s) for s, v in zip(samples, values, strict=True))
        ]
        if is_query and not self._secrets.are_in(values[0]):
            quoted = [
                text
                for text in re.findall(r"'[^']{1,60}'", values[0])
                if cut(text, [*inputs, *own], samples[0]) == [text]
            ]
            parts += [literal(text) for text in quoted if all(text in value for value in values)]
        parts = list(dict.fromkeys(parts))
        return Argument({"$contains": parts[0] if len(parts) == 1 else parts} if parts else ANY, note)

    def _is_id(self, reference: Reference, sample: Sample, text: str) -> bool:
        value = value_of(reference, sample)
        if type(value) not in (str, int) or str(value) not in text or not sample.run.flow.is_learnt(str(value)):
            return False
        return not reference.is_guess or any(value_of(reference, other) != value for other in self._step.samples)

    def _object(self, samples: list[Sample], values: list[dict[str, Any]], depth: int) -> Argument:
        names = [name for name in values[0] if all(name in value for value in values)]
        if len(names) > _MOST_FIELDS or self._secrets.are_in(names):
            return Argument(ANY, _LONG)
        fields = {name: self._explain(name, samples, [value[name] for value in values], depth + 1) for name in names}
        raw = {key(name): field.raw for name, field in fields.items()}
        is_whole = all(len(value) == len(names) for value in values)
        note = _summary(list(fields.values())) if is_whole else self._differs
        if all(field == ANY for field in raw.values()) and (raw or not is_whole):
            return Argument(ANY, note)
        return Argument(raw if is_whole else {"$partial": raw}, note)

    def _list(self, name: str, samples: list[Sample], values: list[list[Any]], depth: int) -> Argument:
        are_rows = all(value and all(type(row) is dict for row in value) for value in values)
        is_short = len(fingerprint(values[0])) <= _LONGEST_STRUCTURE
        if is_short and len(set(map(len, values))) == 1:
            used = set(self._step.uses)
            in_order = [sorted(value, key=fingerprint) for value in values]
            for lists in (values, in_order):
                items = [self._explain(name, samples, list(column), depth + 1) for column in zip(*lists, strict=True)]
                if {self._differs, _CHOSEN}.isdisjoint(item.note for item in items):
                    raw = [item.raw for item in items]
                    are_ids = all(type(item) is str and samples[0].run.flow.is_learnt(item) for item in values[0])
                    is_a_set = len(raw) > 1 and (are_rows or are_ids or lists is in_order)
                    return Argument({"$unordered": raw} if is_a_set else raw, _summary(items))
                self._step.uses = set(used)
        note = self._differs if len(values) > 1 else _LONG
        if are_rows:
            each = [(sample, row) for sample, value in zip(samples, values, strict=True) for row in value]
            shared = self._object([sample for sample, _ in each], [row for _, row in each], depth + 1).raw
            if shared != ANY:
                return Argument({"$contains": shared}, note)
        return Argument(ANY, note)


def _is_partial(where: Any) -> bool:
    return type(where) is dict and "$partial" in where


def _is_listed(reference: Reference, pairs: list[tuple[Sample, Any]]) -> bool:
    """Whether each sample's value is among what the reference lists. Most samples see one and the same list."""
    listed, options = None, set[Any]()
    for sample, value in pairs:
        if (seen := value_of(reference, sample)) is not listed:
            listed, options = seen, {one for one in seen if type(one) in (str, int)} if type(seen) is list else set()
        if value not in options:
            return False
    return True


def _kinship(reference: Reference, name: str) -> float:
    """As `likeness`, but it also sees that `paid` counts the calls to `pay`."""
    stems = {word[:2] for word in words(name)} & {word[:2] for word in words(reference.name)[:1]}
    return likeness(reference.name, name) + len(stems) * reference.code.endswith("| length")


def _likeliest_first(references: list[Reference], name: str) -> list[Reference]:
    return sorted(references, key=lambda reference: -_kinship(reference, name))


def _is_telling(reference: Reference, name: str, values: list[Any]) -> bool:
    """Whether an item's field that equals an argument is its source. A true, a null or a 1 may be equal by chance."""
    is_plain = values[0] in (0, 1, None, "", [], {})
    return varies(values) or not is_plain or bool(likeness(reference.name, name))


def _summary(parts: list[Argument]) -> str:
    """The note that most needs reading."""
    notes = [part.note for part in parts if part.note]
    urgent = (DIFFERS, _DIFFERS_BY_CALL, _SECRET, _LONG, _SQL, _WORDING, _CHOSEN)
    return next((note for note in (*urgent, *notes) if note in notes), "")


def _same_items(expected: Any, actual: Any) -> bool:
    if type(expected) is not list or type(actual) is not list or len(expected) != len(actual):
        return False
    return same(expected, actual) or not unpaired(expected, actual, 0)[0]
