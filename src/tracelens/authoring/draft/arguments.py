"""Works out where each argument of a step comes from: an input, an earlier result or a constant."""

import re
from functools import cached_property
from math import isfinite
from typing import Any

from tracelens.authoring.draft import item_values, results
from tracelens.authoring.draft.model import Concessions, DraftStep
from tracelens.authoring.draft.references import Given, Reference
from tracelens.authoring.draft.secrets import is_secret_name
from tracelens.authoring.draft.selectors import Selectors
from tracelens.authoring.draft.spelling import key, placeholder
from tracelens.authoring.draft.texts import LONGEST_TEXT, Pieces, containing, cut, fixed_texts, shared_pieces, template
from tracelens.authoring.draft.yamltext import Noted
from tracelens.authoring.flow import tokens
from tracelens.authoring.subjects import is_incidental, likeness, sql_tables
from tracelens.jsondata import fingerprint
from tracelens.suite.compare import ABSENT, same
from tracelens.suite.matchers import Unordered
from tracelens.trace.effects import words

ANY = {"$any": True}
RECORDED = "recorded"
_DIFFERS = "not checked: it differs between the runs, and nothing in them says why"
_DIFFERS_BY_CALL = "not checked: it differs from call to call, and nothing in the runs says why"
_CHOSEN = "any of these passes: nothing in the runs says how the agent chose"
_SECRET = "it holds what looks like a credential, which is left out"
_LONG = "not checked in full: it is too long to record"
_SQL = "its wording is free; $sql and $judge can hold it to a meaning"
_WORDING = "its wording is free; $judge can hold it to a meaning"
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
        self._differs = _DIFFERS if len(step.copies) == len(step.samples) else _DIFFERS_BY_CALL
        self._own = step.table.columns if step.table else [results.ITEM] if step.recorded_items else []
        """The step's item, or the fields of its row."""

    def add_arguments(self, concessions: Concessions) -> None:
        """Gives the step the arguments that it holds its calls to, and the reason for each that it leaves out."""
        step = self._step
        for name in dict.fromkeys(name for sample in step.samples for name in sample.call.args):
            if self._secrets.are_in(name):
                step.unchecked["an argument with a secret name"] = _SECRET
            elif step.tool in concessions.loose_tools or (step.id, name) in concessions.open_arguments:
                step.unchecked[name] = "nothing that the draft could say of it was true of every good run"
            elif is_incidental(step.samples[0].call, name):
                step.unchecked[name] = "it is the agent's own wording or tuning"
            elif found := self._beyond_where(Given.to(name, step.samples)):
                if found.raw is ABSENT or (found.raw == ANY and (name in step.where or step.takes_the_rest)):
                    step.unchecked[f"the rest of {name}" if name in step.where else name] = found.note
                else:
                    step.args[name] = found
        step.note_uses([argument.raw for argument in step.args.values()], self._earlier)

    def _beyond_where(self, given: Given) -> Noted | None:
        """None if the step's `where` says all that there is to say of the argument."""
        if given.name not in self._step.where:
            return self._optional(given) if type(ABSENT) in given.kinds else self._explain(given)
        if type(where := self._step.where[given.name]) is not dict:
            return None
        if "$partial" in where:
            return self._explain(given)
        if all(map(sql_tables, given.values)):
            return self._text(given)
        if "$contains" not in where:
            return None
        # What `where` leaves open in a command may have come from an earlier result.
        found = self._text(given)
        is_followed = "{{ steps." in str(found.raw)
        return found if is_followed else Noted(ABSENT, "it is long or secret, or may change from run to run")

    def _optional(self, given: Given) -> Noted:
        """In a step over a list, an argument that only some items get is still held to its item."""
        given = Given.to(given.name, [sample for sample, value in given if value is not ABSENT])
        raw = self._explain(given).raw if self._step.table and None not in given.values else ANY
        return Noted(ABSENT if raw == ANY else {"$one_of": [raw, {"$absent": True}]}, _OPTIONAL)

    @cached_property
    def _results(self) -> list[Reference]:
        step = self._step
        found = [part for other in self._earlier for part in results.references(other, step.samples[0], self._own)]
        found += [part for other in self._earlier for part in results.passed_data(other)]
        if step.table and step.may_write:
            found += step.table.look_ups
        elif not step.has_items:
            found += [part for one in self._earlier if one.table and one.may_write for part in results.tallies(one)]
        return found

    def _explain(self, given: Given) -> Noted:
        own, inputs = _likeliest_first(self._own, given.name), self._inputs.for_argument(given.name, whole=True)
        for reference in (*(one for one in own if _is_telling(one, given)), *inputs):
            if given.is_explained_by(reference):
                return Noted(placeholder(reference.code))
        if found := self._from_result(given):
            return found
        known = [*own, *inputs, *self._results]
        if own and not is_secret_name(given.name) and (found := item_values.worked_out(given, known)):
            return found
        as_seen = self._as_seen(given)
        if as_seen.note != self._differs or self._secrets.are_in(given.values):
            return as_seen
        return (
            (self._step.table and item_values.decided(given, known, self._secrets))
            or self._one_of(given)
            or (self._step.recorded_items and item_values.recorded(given, self._step))
            or as_seen
        )

    def _as_seen(self, given: Given) -> Noted:
        kinds, first = given.kinds, given.values[0]
        if is_secret_name(given.name) and kinds != {bool}:
            return Noted(ANY, _SECRET)
        if kinds == {str}:
            return self._text(given)
        if kinds == {dict} and given.depth < _DEEPEST:
            return self._object(given)
        if kinds == {list} and given.depth < _DEEPEST:
            return self._list(given)
        if kinds & {dict, list} or given.varies:
            return Noted(ANY, self._differs)
        return Noted(first, RECORDED) if kinds != {float} or isfinite(first) else Noted(ANY, _LONG)

    def _from_result(self, given: Given) -> Noted | None:
        is_list = type(given.values[0]) is list
        counts = _likeliest_first(list(filter(_is_count, self._results)), given.name)
        for reference in (*(one for one in self._results if not _is_count(one)), *counts):
            # A value that is the same in every run needs the run's own word that it came from there.
            if given.is_explained_by(reference, _same_items if is_list else same) and (
                given.varies or _came_from(reference, given)
            ):
                code = placeholder(reference.code)
                return Noted({"$unordered": code} if is_list else code)
        return None

    def _one_of(self, given: Given) -> Noted | None:
        """The agent chose among what a result listed."""
        if not given.kinds <= {str, int} or not all(sample.learnt(value) for sample, value in given):
            return None
        listing = next((reference for reference in self._results if _is_listed(reference, given)), None)
        return Noted({"$one_of": placeholder(listing.code)}, _CHOSEN) if listing else None

    def _text(self, given: Given) -> Noted:
        inputs, own = self._inputs.for_argument(given.name, whole=False), self._own
        first, text = given.samples[0], given.values[0]
        statements = list(map(sql_tables, given.values))
        if all(found and not found.writes for found in statements):
            quoted = [] if self._secrets.are_in(text) else re.findall(r"'[^']{1,60}'", text)
            fixed = [one for one in quoted if cut(one, [*inputs, *own], first) == [one]]
            return self._loosely(given, _SQL, [[one] for one in fixed if all(one in value for value in given.values)])
        if any(len(value) > LONGEST_TEXT for value in given.values):
            return self._loosely(given, _LONG, [])
        # One run cannot show that a message must be worded just so.
        if len(self._step.copies) == 1 and given.name in _MESSAGES and len(text.split()) > _WORDS_OF_A_NAME:
            return self._loosely(given, _WORDING, [])
        earlier = [one for one in self._results if self._is_id(one, given)]
        pieces = shared_pieces(given, [*inputs, *own, *earlier], [*own, *inputs[::-1]], own, tried=_TEMPLATES_TRIED)
        if pieces is None:
            return self._loosely(given, self._differs, [])
        if self._secrets.are_in(fixed_texts(pieces)):
            public = [cut(part, inputs, first) for part in self._secrets.public_parts(text) or ()]
            return Noted(containing(public, first) or ANY, _SECRET)
        written = template(pieces, first)
        return Noted({"$sql": written} if all(statements) else written, RECORDED if pieces == [text] else "")

    def _loosely(self, given: Given, note: str, fixed_parts: list[Pieces]) -> Noted:
        """Whatever else the text says, it must name the inputs and the item that it names in every run."""
        table, first = self._step.table, given.samples[0]
        item = self._own if not table else () if note == _WORDING else table.key
        pieces = cut(given.values[0], [*self._inputs.for_argument(given.name, whole=False), *item], first)
        named = (piece for piece in pieces if not isinstance(piece, str))
        held: list[Pieces] = [[one] for one in named if all(one in cut(text, [one], sample) for sample, text in given)]
        return Noted(containing(held + fixed_parts, first) or ANY, note)

    def _is_id(self, reference: Reference, given: Given) -> bool:
        """Whether it gives an id that the first text holds."""
        value = reference.value(first := given.samples[0])
        if type(value) not in (str, int) or str(value) not in given.values[0] or not first.learnt(value):
            return False
        return not reference.is_guess or any(reference.value(other) != value for other in self._step.samples)

    def _part(self, whole: Given, name: str, values: list[Any]) -> Noted:
        return self._explain(Given(name, whole.samples, values, whole.depth + 1))

    def _object(self, given: Given) -> Noted:
        values = given.values
        names = [name for name in values[0] if all(name in value for value in values)]
        if len(names) > _MOST_FIELDS or self._secrets.are_in(names):
            return Noted(ANY, _LONG)
        fields = {name: self._part(given, name, [value[name] for value in values]) for name in names}
        raw = {key(name): field.raw for name, field in fields.items()}
        is_whole = all(len(value) == len(names) for value in values)
        note = _summary(list(fields.values())) if is_whole else self._differs
        if all(field == ANY for field in raw.values()) and (raw or not is_whole):
            return Noted(ANY, note)
        return Noted(raw if is_whole else {"$partial": raw}, note)

    def _list(self, given: Given) -> Noted:
        values = given.values
        are_rows = all(value and all(type(row) is dict for row in value) for value in values)
        if len(fingerprint(values[0])) <= _LONGEST_STRUCTURE and len(set(map(len, values))) == 1:
            for lists in (values, [sorted(value, key=fingerprint) for value in values]):
                items = [self._part(given, given.name, list(column)) for column in zip(*lists, strict=True)]
                if {self._differs, _CHOSEN}.isdisjoint(item.note for item in items):
                    raw = [item.raw for item in items]
                    are_ids = all(type(item) is str and given.samples[0].learnt(item) for item in values[0])
                    is_a_set = len(raw) > 1 and (are_rows or are_ids or lists is not values)
                    return Noted({"$unordered": raw} if is_a_set else raw, _summary(items))
        note = self._differs if len(values) > 1 else _LONG
        if are_rows:
            samples, rows = [sample for sample, value in given for _ in value], [row for one in values for row in one]
            if (shared := self._object(Given(given.name, samples, rows, given.depth + 1)).raw) != ANY:
                return Noted({"$contains": shared}, note)
        return Noted(ANY, note)


def _came_from(reference: Reference, given: Given) -> bool:
    if _is_count(reference):
        return bool(_kinship(reference, given.name))
    if reference.is_guess:
        return False
    is_total = reference.code.endswith("| sum")
    is_traced = any(is_total or given.samples[0].learnt(token) for token in tokens(given.values[0]))
    return is_traced or (reference.by_item and _is_telling(reference, given))


def _is_listed(reference: Reference, given: Given) -> bool:
    """Whether each sample's value is among what the reference lists. Most samples see one and the same list."""
    listed, options = None, set[Any]()
    for sample, value in given:
        if (seen := reference.value(sample)) is not listed:
            listed, options = seen, {one for one in seen if type(one) in (str, int)} if type(seen) is list else set()
        if value not in options:
            return False
    return True


def _is_count(reference: Reference) -> bool:
    return reference.code.endswith("| length")


def _kinship(reference: Reference, name: str) -> float:
    """As `likeness`, but it also sees that `paid` counts the calls to `pay`."""
    stems = {word[:2] for word in words(name)} & {word[:2] for word in words(reference.name)[:1]}
    return likeness(reference.name, name) + len(stems) * _is_count(reference)


def _likeliest_first(references: list[Reference], name: str) -> list[Reference]:
    return sorted(references, key=lambda reference: -_kinship(reference, name))


def _is_telling(reference: Reference, given: Given) -> bool:
    """Whether an item's field that equals an argument is its source. A true, a null or a 1 may be equal by chance."""
    is_plain = given.values[0] in (0, 1, None, "", [], {})
    return not is_plain or given.varies or bool(likeness(reference.name, given.name))


def _summary(parts: list[Noted]) -> str:
    """The note that most needs reading."""
    notes = [part.note for part in parts if part.note]
    urgent = (_DIFFERS, _DIFFERS_BY_CALL, _SECRET, _LONG, _SQL, _WORDING, _CHOSEN)
    return next((note for note in (*urgent, *notes) if note in notes), "")


def _same_items(expected: Any, actual: Any) -> bool:
    return type(expected) is list and same(Unordered(expected, {}), actual)
