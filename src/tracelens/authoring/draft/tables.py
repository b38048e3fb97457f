"""Finding the list that a tool's calls work through, and the row that each call is about."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from tracelens.authoring.draft import results
from tracelens.authoring.draft.model import DraftStep, Recording, Reference, Sample, Table, by_run
from tracelens.authoring.draft.secrets import is_secret_name
from tracelens.authoring.draft.selectors import LONGEST_TEXT, Selectors
from tracelens.authoring.draft.spelling import Pieces, cut, filled, joined, key, placeholder, template, value_of
from tracelens.authoring.subjects import essence, is_incidental, likeness, names_a_thing, sql_tables
from tracelens.suite.index import dig
from tracelens.trace.effects import words
from tracelens.trace.model import Call

_WORD = re.compile(r"[\w.@+-]+")
_MOST_UNTRACED = 200
_Keys = tuple[Reference, ...]


class Match(NamedTuple):
    table: Table
    samples: list[Sample]
    """Each with its row, in the order of the list."""
    where: dict[str, Any]


class _Naming(NamedTuple):
    """An argument that holds a field of the rows, as its whole value or as a word of its text."""

    argument: str
    column: Reference
    values: list[Any]
    """The field's value for each sample."""
    is_whole: bool
    inner: str = ""
    """The field that holds it, if the argument is an object."""

    @property
    def name(self) -> str:
        return self.inner or self.argument

    @property
    def is_of_parent(self) -> bool:
        return self.column.code.startswith("item.parent")


class Tables:
    """The lists of one attempt at a draft. Steps that work through the same list share its Table."""

    def __init__(self, runs: list[Recording], selectors: Selectors) -> None:
        self._runs, self._selectors = runs, selectors
        self._tables: dict[str, Table] = {}
        self._lists: dict[tuple[str, Recording], list[Reference]] = {}
        self._values: dict[tuple[str, Recording], set[str]] = {}

    def match(self, samples: list[Sample]) -> Match | None:
        """Finds the list that these calls work through.

        If several hold all the calls' items, it prefers the one that explains the most arguments, and then one that
        holds no other items.
        """
        # Small numbers leave no trace of where they came from, but hundreds of ids cannot all be small.
        may_be_listed = len(samples) < _MOST_UNTRACED or any(s.call.index in s.run.flow.sources for s in samples)
        likely = results.likely_steps(samples) if may_be_listed else []
        likely.sort(key=lambda step: step.samples[0].call.index)
        # Failing a list, a call may follow each call of another step, with the id that it returned.
        earlier_calls = [
            results.calls_to(step) for step in likely if step.table and step.tool not in ("shell", samples[0].call.tool)
        ]
        for sources in (self._lists_for(samples, likely), earlier_calls):
            if found := [match for table in self._holding(samples, sources) if (match := self._match(table, samples))]:
                break
        else:
            return None
        table, keys, rows, where = min(
            found, key=lambda one: (-len(one[1]), _leaves_some(one[0], one[2]), not one[0].key)
        )
        table.key = table.key or _best_key(table, keys)
        cases = {(case.run, id(case.row)): (n, case) for n, case in enumerate(table.cases)}
        placed = sorted(((*cases[s.run, id(s.row)], s) for s in rows), key=lambda one: (one[0], one[2].call.index))
        return Match(table, [sample._replace(item=case.item) for _, case, sample in placed], where)

    def _lists_for(self, samples: list[Sample], likely: list[DraftStep]) -> list[Reference]:
        first = samples[0]
        sources: list[Reference] = [
            one for name in first.call.args for one in self._selectors.inputs.for_argument(name, whole=True)
        ]
        for step in likely:
            if step.for_each is None and not step.is_page and results.can_feed(step, samples):
                sources += self._lists_in(results.result_of(step), first)
            if step.tool != "shell" and _is_one_of_several(step, first.run):
                nested = self._lists_in(results.calls_to(step), first)
                sources += [one for one in nested if re.search(r"unnest|start=\[\]", one.code)]
        return sources

    def _holding(self, samples: list[Sample], sources: list[Reference]) -> Iterator[Table]:
        first = samples[0]
        named = {word for *_, value in _given(first.call) for word in _names_in(value)}
        for source in {one.code: one for one in sources}.values():
            if named.isdisjoint(self._values_of(source, first)):
                continue
            if source.code not in self._tables:
                listed = {run: value_of(source, first._replace(run=run)) for run in self._runs}
                rows = {run: rows for run, rows in listed.items() if type(rows) is list}
                self._tables[source.code] = Table(source, rows, results.columns(chain(*rows.values())))
            table = self._tables[source.code]
            if all(sample.run in table.rows for sample in samples) and _is_worked_through(table):
                yield table

    def _lists_in(self, whole: Reference, sample: Sample) -> list[Reference]:
        if (whole.code, sample.run) not in self._lists:
            self._lists[whole.code, sample.run] = results.lists_in(whole, sample)
        return self._lists[whole.code, sample.run]

    def _values_of(self, source: Reference, sample: Sample) -> set[str]:
        """The texts and integers in a list's rows. Most lists hold none that a call names, and are soon passed over."""
        if (source.code, sample.run) not in self._values:
            rows = value_of(source, sample)
            self._values[source.code, sample.run] = set(_plain_values(rows if type(rows) is list else []))
        return self._values[source.code, sample.run]

    def _match(self, table: Table, samples: list[Sample]) -> tuple[Table, _Keys, list[Sample], dict[str, Any]] | None:
        namings = sorted(_namings(table, samples), key=_plausibility, reverse=True)
        parents = [one for one in namings if one.is_of_parent and one.is_whole]
        for own in (one for one in namings if not one.is_of_parent):
            # A line's number or a product's code may be its own only within one order.
            for together in (*((one, own) for one in parents if one.name != own.name), (own,)):
                rows = _with_rows(table, samples, together)
                if rows and (where := self._where(table, rows, together)):
                    return table, tuple(one.column for one in together), rows, where
        return None

    def _where(self, table: Table, samples: list[Sample], namings: tuple[_Naming, ...]) -> dict[str, Any] | None:
        where: dict[str, Any] = {}
        for one in namings:
            raw = placeholder(one.column.code) if one.is_whole else self._wording(table, samples, one)
            if one.inner:
                where.setdefault(one.argument, {"$partial": {}})["$partial"][key(one.inner)] = raw
            else:
                where[one.argument] = raw
        return where if all(where.values()) else None

    def _wording(self, table: Table, samples: list[Sample], naming: _Naming) -> Any:
        """A command or a URL with the row's fields in it. Numbers that come from elsewhere are left to `args`."""
        texts, first = [sample.call.args[naming.argument] for sample in samples], samples[0]
        if self._selectors.secrets.are_in(texts):
            return None
        named = [naming.column, *self._selectors.inputs.for_argument(naming.argument, whole=False)]
        for references in ([*named, *table.columns], named):
            pieces = cut(texts[0], references, first)
            if all(filled(pieces, sample) == text for sample, text in zip(samples, texts, strict=True)):
                return template(pieces, first)
        parts: list[Pieces] = [[]]
        each = (in_words(cut(text, named, sample)) for sample, text in zip(samples, texts, strict=True))
        for alike in zip_longest(*each):
            if all(word == alike[0] for word in alike):
                parts[-1].append(alike[0])
            elif all(type(word) is str and re.search(r"\d", word) for word in alike):
                parts.append([])
            else:
                return None
        return {"$contains": [template(joined(part), first) for part in parts if part]}


def in_words(pieces: Pieces) -> Pieces:
    """With each word, and each character between words, as a piece of its own."""
    split = re.compile(f"{_WORD.pattern}|.", re.DOTALL).findall
    return [word for piece in pieces for word in (split(piece) if isinstance(piece, str) else [piece])]


def _names_in(value: str | int) -> list[str]:
    """The value itself, and each word or path in it."""
    text = str(value)[:LONGEST_TEXT]
    return [text, *_WORD.findall(text), *re.split(r"""[\s'"]+""", text)]


def _plain_values(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if type(value) is dict:
            yield from _plain_values(part for name, part in value.items() if name != "parent")
        elif type(value) in (str, int):
            yield str(value)


def _is_one_of_several(step: DraftStep, run: Recording) -> bool:
    """Whether a list may be spread over several calls: its pages, or a part for each parent."""
    name = step.samples[0].call.name
    return step.is_page or step.table is not None or sum(call.name == name for call in run.flow.calls) > 1


def _is_worked_through(table: Table) -> bool:
    """A single row may be a search's best hit, of which a later run would take only the first."""
    step = table.source.step
    return max(map(len, table.rows.values())) > 1 or (step is not None and "list" in words(step.tool))


def _leaves_some(table: Table, samples: list[Sample]) -> bool:
    return len({(sample.run, id(sample.row)) for sample in samples}) < sum(map(len, table.rows.values()))


def _given(call: Call) -> Iterator[tuple[str, str, str | int]]:
    """The texts and integers that may name an item: each argument, and each field of one that is an object."""
    for name, value in call.args.items():
        for inner, part in value.items() if type(value) is dict else [("", value)]:
            if type(part) in (str, int) and not is_incidental(call, name) and not is_secret_name(inner or name):
                yield name, inner, part


def _namings(table: Table, samples: list[Sample]) -> Iterator[_Naming]:
    for name, inner, _ in _given(samples[0].call):
        for column in table.columns:
            for is_whole in (True,) if inner else (True, False):
                values = _values_named(table, column, samples, (name, inner) if inner else (name,), is_whole)
                if values and _is_no_chance(naming := _Naming(name, column, values, is_whole, inner), table, samples):
                    yield naming
                    break


def _values_named(
    table: Table, column: Reference, samples: list[Sample], path: tuple[str, ...], is_whole: bool
) -> list[Any]:
    """Empty unless every call names just one of the column's values."""
    found = []
    for sample in samples:
        value, known = dig(sample.call.args, path), table.values_in(column, sample.run)
        if is_whole:
            named = {value} if type(value) in (str, int) and known.get(str(value)) == value else set()
        elif type(value) is str and len(value) <= LONGEST_TEXT:
            named = {known[word] for word in _names_in(value) if word in known}
        else:
            return []
        if len(named) != 1:
            return []
        found.append(named.pop())
    return found


def _is_no_chance(naming: _Naming, table: Table, samples: list[Sample]) -> bool:
    """A limit of 3 is not the row with the id 3, and a message that mentions an order is not a call about it."""
    pairs = list(zip(samples, naming.values, strict=True))
    is_traced = not table.source.step or any(sample.run.flow.is_learnt(str(value)) for sample, value in pairs)
    is_repeated = len(samples) > len(by_run(samples))
    if naming.is_whole:
        return is_traced or names_a_thing(naming.name) or bool(likeness(naming.column.name, naming.name))
    text = samples[0].call.args[naming.argument]
    is_code = samples[0].call.kind == "shell" or " " not in text or bool(sql_tables(text))
    return (is_traced or (is_repeated and is_code)) and (is_code or is_repeated)


def _plausibility(naming: _Naming) -> tuple[bool, bool, bool, float]:
    column, argument = naming.column.name, naming.name
    return naming.is_whole, names_a_thing(argument), names_a_thing(column), likeness(column, argument)


def _with_rows(table: Table, samples: list[Sample], namings: tuple[_Naming, ...]) -> list[Sample]:
    """Empty unless those arguments tell the rows apart, and each row gets one call, which may be repeated."""
    rows = table.by(tuple(one.column for one in namings))
    found, calls = [], dict[object, bytes]()
    for sample, values in zip(samples, zip(*(one.values for one in namings), strict=True), strict=True):
        place, what = (sample.run, values), essence(sample.call)
        if place not in rows or calls.setdefault(place, what) != what:
            return []
        found.append(sample._replace(row=rows[place]))
    return found


def _best_key(table: Table, named_by: _Keys) -> _Keys:
    """The row's own id, even if the first step names the row by another field."""
    ids = [(column,) for column in table.columns if column.code == "item.id" and len(named_by) == 1]
    return next(filter(table.by, ids), named_by)
