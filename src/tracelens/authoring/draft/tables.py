"""Finding the list that a tool's calls work through, and the row that each call is about."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

from tracelens.authoring.draft import results
from tracelens.authoring.draft.model import Columns, DraftStep, Table
from tracelens.authoring.draft.recordings import Recording, Sample, by_run
from tracelens.authoring.draft.references import Given, Reference
from tracelens.authoring.draft.secrets import is_secret_name
from tracelens.authoring.draft.selectors import Selectors
from tracelens.authoring.draft.spelling import key, placeholder
from tracelens.authoring.draft.texts import (
    LONGEST_TEXT,
    WORD,
    Pieces,
    containing,
    cut,
    in_words,
    shared_pieces,
    template,
)
from tracelens.authoring.subjects import essence, is_incidental, likeness, names_a_thing, sql_tables
from tracelens.groups import grouped
from tracelens.suite.index import dig
from tracelens.trace.effects import words


class _Naming(NamedTuple):
    """An argument that holds a field of the rows, as its whole value or as a word of its text."""

    path: tuple[str, ...]
    """The argument's name, and the name of its field if it is an object."""
    column: Reference
    values: list[Any]
    """The column's value for each sample."""
    is_whole: bool


class _Match(NamedTuple):
    table: Table
    keys: Columns
    rows: dict[tuple[Recording, int], list[Sample]]
    """The samples, under the run and the identity of their row."""
    where: dict[str, Any]


class Tables:
    """The lists of one attempt at a draft. Steps that work through the same list share its Table."""

    def __init__(self, runs: list[Recording], selectors: Selectors) -> None:
        self._runs, self._selectors = runs, selectors
        self._tables: dict[str, Table] = {}
        self._lists: dict[tuple[str, Recording], list[Reference]] = {}

    def over_rows(self, step: DraftStep) -> DraftStep | None:
        """The step with a copy for each row of the list that its calls work through, if there is such a list.

        If several hold all the calls' items, it prefers the one that explains the most arguments, and then one that
        holds no other items.
        """
        samples = step.samples
        likely = sorted(results.likely_steps(samples), key=lambda other: other.samples[0].call.index)
        # Failing a list, a call may follow each call of another step, with the id that it returned.
        followed = (other for other in likely if other.table and other.tool not in ("shell", samples[0].call.tool))
        found = self._matches(samples, self._lists_for(samples, likely))
        if not (found := found or self._matches(samples, map(results.calls_to, followed))):
            return None
        table, keys, rows, where = min(
            found, key=lambda one: (-len(one.keys), len(one.rows) < len(one.table.rows), not one.table.key)
        )
        table.key = table.key or _best_key(table, keys)
        if not where.keys().isdisjoint(step.where):
            return None
        placed = [one._replace(item=item, row=row) for run, _, item, row in table.cases for one in rows[run, id(row)]]
        return replace(step, samples=placed, where=step.where | where, table=table)

    def _lists_for(self, samples: list[Sample], likely: list[DraftStep]) -> Iterator[Reference]:
        first = samples[0]
        for name in first.call.args:
            yield from self._selectors.inputs.for_argument(name, whole=True)
        for step in likely:
            if not step.has_items and not step.is_page and results.can_feed(step, samples):
                yield from self._lists_in(results.outcome_of(step), first)
            if step.tool != "shell" and _is_one_of_several(step, first.run):
                nested = self._lists_in(results.calls_to(step), first)
                yield from (one for one in nested if re.search(r"unnest|start=\[\]", one.code))

    def _lists_in(self, whole: Reference, sample: Sample) -> list[Reference]:
        if (whole.code, sample.run) not in self._lists:
            self._lists[whole.code, sample.run] = results.lists_in(whole, sample)
        return self._lists[whole.code, sample.run]

    def _matches(self, samples: list[Sample], sources: Iterable[Reference]) -> list[_Match]:
        tables = filter(_is_worked_through, dict.fromkeys(map(self._table_of, sources)))
        return [match for table in tables if (match := self._match(table, samples))]

    def _table_of(self, source: Reference) -> Table:
        if source.code not in self._tables:
            listed = {run: source.value(Sample(run)) for run in self._runs}
            rows = [Sample(run, row=row) for run, own in listed.items() if type(own) is list for row in own]
            self._tables[source.code] = Table(source, rows, results.columns(rows))
        return self._tables[source.code]

    def _match(self, table: Table, samples: list[Sample]) -> _Match | None:
        namings = sorted(_namings(table, samples), key=_plausibility, reverse=True)
        of_parents = [one for one in namings if one.column.code.startswith("item.parent")]
        for own in (one for one in namings if one not in of_parents):
            # A line's number or a product's code may be its own only within one order.
            pairs = [(one, own) for one in of_parents if one.is_whole and one.path[-1] != own.path[-1]]
            for together in (*pairs, (own,)):
                placed = _with_rows(table, samples, together)
                if placed and (where := self._where(table, placed, together)):
                    rows = grouped(placed, lambda sample: (sample.run, id(sample.row)))
                    return _Match(table, tuple(one.column for one in together), rows, where)
        return None

    def _where(self, table: Table, samples: list[Sample], namings: tuple[_Naming, ...]) -> dict[str, Any] | None:
        where: dict[str, Any] = {}
        for (name, *inner), column, _, is_whole in namings:
            raw = placeholder(column.code) if is_whole else self._wording(table, column, Given.to(name, samples))
            if inner:
                where.setdefault(name, {"$partial": {}})["$partial"][key(inner[0])] = raw
            else:
                where[name] = raw
        return where if all(where.values()) else None

    def _wording(self, table: Table, column: Reference, given: Given) -> Any:
        """A command or a URL with the row's fields in it. Numbers that come from elsewhere are left to `args`."""
        if self._selectors.secrets.are_in(given.values):
            return None
        named = [column, *self._selectors.inputs.for_argument(given.name, whole=False)]
        if pieces := shared_pieces(given, [*named, *table.columns], named):
            return template(pieces, given.samples[0])
        parts: list[Pieces] = [[]]
        for alike in zip_longest(*(in_words(cut(text, named, sample)) for sample, text in given)):
            if all(word == alike[0] for word in alike):
                parts[-1].append(alike[0])
            elif all(type(word) is str and re.search(r"\d", word) for word in alike):
                parts.append([])
            else:
                return None
        return containing([part for part in parts if part], given.samples[0])


@lru_cache(maxsize=4096)
def _names_in(text: str) -> list[str]:
    """The text itself and, unless it is long, each word or path in it."""
    return [text] if len(text) > LONGEST_TEXT else [text, *WORD.findall(text), *re.split(r"""[\s'"]+""", text)]


def _is_one_of_several(step: DraftStep, run: Recording) -> bool:
    """Whether a list may be spread over several calls: its pages, or a part for each parent."""
    name = step.samples[0].call.name
    return step.is_page or step.table is not None or sum(call.name == name for call in run.flow.calls) > 1


def _is_worked_through(table: Table) -> bool:
    """A single row may be a search's best hit, of which a later run would take only the first."""
    step = table.source.step
    return len(table.rows) > len(by_run(table.rows)) or (step is not None and "list" in words(step.tool))


def _namings(table: Table, samples: list[Sample]) -> Iterator[_Naming]:
    """Each argument may name an item, and so may each field of one that is an object."""
    run, call, *_ = samples[0]
    for name, value in call.args.items():
        for path in [(name, inner) for inner in value] if type(value) is dict else [(name,)]:
            given = dig(call.args, path)
            if type(given) not in (str, int) or is_incidental(call, name) or is_secret_name(path[-1]):
                continue
            mentioned = {(run, word) for word in _names_in(str(given))}
            for column, known in (one for one in table.values.items() if not one[1].keys().isdisjoint(mentioned)):
                for is_whole in (True,) if path[1:] else (True, False):
                    values = _values_named(known, samples, path, is_whole)
                    if values and _is_no_chance(naming := _Naming(path, column, values, is_whole), table, samples):
                        yield naming
                        break


def _values_named(
    known: dict[tuple[Recording, str], Any], samples: list[Sample], path: tuple[str, ...], is_whole: bool
) -> list[Any]:
    """Empty unless every call names just one of the known values."""
    found: list[Any] = []
    for run, call, *_ in samples:
        value, named = dig(call.args, path), set()
        if is_whole and type(value) in (str, int) and known.get((run, str(value))) == value:
            named = {value}
        elif not is_whole and type(value) is str and len(value) <= LONGEST_TEXT:
            named = {known[run, word] for word in _names_in(value) if (run, word) in known}
        if len(named) != 1:
            return []
        found += named
    return found


def _is_no_chance(naming: _Naming, table: Table, samples: list[Sample]) -> bool:
    """A limit of 3 is not the row with the id 3, and a message that mentions an order is not a call about it."""
    is_traced = not table.source.step or any(map(Sample.learnt, samples, naming.values))
    name, call = naming.path[-1], samples[0].call
    if naming.is_whole:
        return is_traced or names_a_thing(name) or bool(likeness(naming.column.name, name))
    is_repeated = len(samples) > len(by_run(samples))
    is_code = call.kind == "shell" or " " not in call.args[name] or bool(sql_tables(call.args[name]))
    # It takes two of the three signs.
    return sum((is_traced, is_repeated, is_code)) >= 2


def _plausibility(naming: _Naming) -> tuple[bool, bool, bool, float]:
    column, argument = naming.column.name, naming.path[-1]
    return naming.is_whole, names_a_thing(argument), names_a_thing(column), likeness(column, argument)


def _with_rows(table: Table, samples: list[Sample], namings: tuple[_Naming, ...]) -> list[Sample]:
    """Empty unless those arguments tell the rows apart, and each row gets one call, which may be repeated."""
    rows = table.by(tuple(one.column for one in namings))
    found, calls = [], dict[object, bytes]()
    for sample, *values in zip(samples, *(one.values for one in namings), strict=True):
        place, what = (sample.run, *values), essence(sample.call)
        if place not in rows or calls.setdefault(place, what) != what:
            return []
        found.append(sample._replace(row=rows[place]))
    return found


def _best_key(table: Table, named_by: Columns) -> Columns:
    """The row's own id, even if the first step names the row by another field."""
    ids = [(column,) for column in table.columns if column.code == "item.id" and len(named_by) == 1]
    return next(filter(table.by, ids), named_by)
