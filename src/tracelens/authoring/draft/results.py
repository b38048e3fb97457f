"""Expressions over an earlier step's result, which may explain a later call's argument."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any

from tracelens.authoring.draft.model import DraftStep, Table
from tracelens.authoring.draft.recordings import Sample
from tracelens.authoring.draft.references import Given, Reference, remembered
from tracelens.authoring.draft.spelling import is_field_name, placeholder, quoted
from tracelens.authoring.subjects import likeness, names_a_thing
from tracelens.jsondata import fingerprint
from tracelens.suite.compare import ABSENT
from tracelens.suite.index import dig
from tracelens.trace.effects import words

_DEPTH = 5
_FIELDS = 40
_DEPTH_IN_A_ROW = 3
_ROWS_FOR_FIELDS = 50
_REFERENCES_OF_A_STEP = 400
_LISTS_OF_A_STEP = 200
_SOURCES = 6
_RECENT = 3
_CALLS_BEFORE = 200
_LONGEST_LISTING = 50_000
_ROWS_SEARCHED = 500  # the suite would search them again for each copy of the step

ITEM = Reference("item", attrgetter("row"), "item", by_item=True)


def likely_steps(samples: list[Sample]) -> list[DraftStep]:
    """The steps that the samples may have taken values from, the likeliest first."""
    traced: dict[DraftStep, int] = {}
    for run, call, *_ in samples:
        for index in (*run.flow.sources.get(call.index, ()), *run.flow.relays.get(call.index, ())):
            if step := run.step_of.get(index):
                traced[step] = max(traced.get(step, 0), index)
    # A small number cannot be traced through a run, so the steps just before are tried too.
    run, first = samples[0].run, min(sample.call.index for sample in samples if sample.run is samples[0].run)
    before = dict.fromkeys(run.step_of.get(index) for index in range(first - 1, max(first - _CALLS_BEFORE, -1), -1))
    recent = [step for step in before if step][:_RECENT]
    return list(dict.fromkeys([*sorted(traced, key=traced.__getitem__)[-_SOURCES:], *recent]))


def can_feed(step: DraftStep, samples: list[Sample]) -> bool:
    """Whether the step had come back in time for every sample. A step over a list may have no copy in some run."""
    is_there = (any if step.table else all)(sample.run in step.copies for sample in samples)
    return is_there and not step.takes_the_rest and all(map(step.is_back_before, samples))


def outcome_of(step: DraftStep, part: str = "result", *, is_own_copy: bool = False) -> Reference:
    """The step's `result` or `args`. For a step with items, it is a list with an entry for each copy."""

    def of_one_copy(sample: Sample) -> Any:
        calls = step.calls_for(sample if is_own_copy else Sample(sample.run))
        return sample.run.outcome(calls[-1])[part] if calls else ABSENT

    def of_each_copy(sample: Sample) -> Any:
        return [sample.run.outcome(calls[-1])[part] for calls in step.copies.get(sample.run, {}).values()]

    value = of_one_copy if is_own_copy else remembered(of_each_copy if step.has_items else of_one_copy)
    return Reference(f"steps.{step.id}.{part}", value, part, step, by_item=is_own_copy)


def calls_to(step: DraftStep) -> Reference:
    """All the successful calls to the step's tool. Unlike `steps`, it does not make the step that uses it wait."""
    attribute = "tool" if step.tool == step.samples[0].call.tool else "name"
    name = "all_" + "_".join(word for word in words(step.tool) if f"_{word}".isidentifier())
    chosen = f"selectattr('{attribute}', 'eq', {quoted(step.tool)}) | selectattr('status', 'eq', 'ok')"
    step.lets[name] = placeholder(f"calls | {chosen} | unique(attribute='args')")

    def outcomes(sample: Sample) -> Any:
        calls = (call for call in sample.run.flow.calls if getattr(call, attribute) == step.tool)
        return list({fingerprint(call.args): sample.run.outcome(call) for call in calls}.values())

    return Reference(name, remembered(outcomes), name, step)


def references(step: DraftStep, sample: Sample, own: Sequence[Reference]) -> list[Reference]:
    """The parts of the step's result as that sample would see it, the simplest first. `own` are its item's fields."""
    if (view := (sample.run, sample.item, *(one.code for one in own))) not in step.result_parts:
        whole = outcome_of(step, is_own_copy=step.has_items and bool(step.calls_for(sample)))
        step.result_parts[view] = _with_parts(whole, sample, own, is_ordered=whole.by_item or not step.has_items)
    return step.result_parts[view]


def looked_up(step: DraftStep, table: Table) -> list[Reference]:
    """The parts of the step's result for a row, where rows share a look-up (their vendor's) or only some get one."""
    name, *others = step.where
    if others or not is_field_name(name) or len(step.samples) > _ROWS_SEARCHED:
        return []
    asked = [(one.run, value) for one, value in Given.to(name, step.samples) if type(value) in (str, int)]
    for column in table.columns:
        held = {(case.run, value): case for case in table.cases if type(value := column.value(case)) in (str, int)}
        if asked and held.keys() >= set(asked):
            return _with_parts(_row_with(calls_to(step), f"args.{name}", column).at("result"), held[asked[0]])
    return []


def passed_data(step: DraftStep) -> list[Reference]:
    """The lists and objects among a step's own arguments, which a later call may be given again."""
    given = {} if step.has_items else step.samples[0].call.args
    return [outcome_of(step, "args").at(name) for name, value in given.items() if type(value) in (list, dict) and value]


def tallies(step: DraftStep) -> Iterator[Reference]:
    """What a closing report may say of a step over a list: how many calls it made, for what, and for how much."""
    every = outcome_of(step, "args")
    yield every.then("{} | length")._replace(name=f"{step.id}_count")
    for name in filter(is_field_name, step.samples[0].call.args):
        yield (column := _column(every, name))
        if not names_a_thing(name):
            yield column.then("{} | sum")


def _explore(whole: Reference, parts_of: Callable[[Reference], Iterable[Reference]], most: int) -> list[Reference]:
    """The value, its parts, their parts and so on, the shallowest first."""
    found, level = [whole], [whole]
    for _ in range(_DEPTH):
        level = list(islice((part for one in level for part in parts_of(one)), most - len(found)))
        found += level
    return found


def _with_parts(
    whole: Reference, sample: Sample, own: Sequence[Reference] = (), *, is_ordered: bool = True
) -> list[Reference]:
    # The item's fields by which something else may be looked up.
    keys = [one for one in own if type(held := one.value(sample)) is str or (type(held) is int and _is_id(one))]

    def parts_of(one: Reference) -> Iterator[Reference]:
        yield from _parts(one, sample, keys)
        # A later place in a list is more likely chance than choice.
        is_as_given = not one.code.endswith((" | list", " | sum(start=[])")) and (is_ordered or one is not whole)
        if is_as_given and type(value := one.value(sample)) is list and value:
            yield one.then("{}[0]")._replace(is_guess=one.is_guess or len(value) > 1)

    return _explore(whole, parts_of, _REFERENCES_OF_A_STEP)


def lists_in(whole: Reference, sample: Sample) -> list[Reference]:
    """The lists within a value that a step might work through, with the rows of lists inside lists brought together."""

    def parts_of(one: Reference) -> Iterator[Reference]:
        return (part for part in (*_unnested(one, sample), *_parts(one, sample)) if _may_hold_items(part, sample))

    found = _explore(whole, parts_of, _LISTS_OF_A_STEP)
    # A plain column says no more than the rows that it comes from.
    return [one for one in found if type(one.value(sample)) is list and not _is_column(one)]


def _may_hold_items(part: Reference, sample: Sample) -> bool:
    """A column of objects is reached through its rows, unless it is the results of several calls."""
    value = part.value(sample)
    if _is_column(part) and part.name != "result":
        return type(value[0]) is not dict
    return type(value) in (list, dict)


def _paths(rows: Iterable[Any], depth: int = 0) -> Iterator[tuple[str, ...]]:
    """The fields that some of the rows have, each followed by the fields inside it."""
    objects = [row for row in islice(rows, _ROWS_FOR_FIELDS) if type(row) is dict]
    names = list(dict.fromkeys(name for row in objects for name in islice(row, _FIELDS)))[:_FIELDS]
    yield from ((name,) for name in names)
    for name in names if depth + 1 < _DEPTH_IN_A_ROW else ():
        yield from ((name, *path) for path in _paths((row.get(name) for row in objects), depth + 1))


def columns(cases: Iterable[Sample]) -> list[Reference]:
    """The fields of `item`, or `item` itself if the rows are plain values."""
    return [ITEM.at(*path) for path in islice(_paths(case.row for case in cases), 2 * _FIELDS)] or [ITEM]


def _column(rows: Reference, name: str) -> Reference:
    return rows.then(f"{{}} | map(attribute='{name}') | list")._replace(name=name)


def _is_column(reference: Reference) -> bool:
    return reference.code.endswith("') | list")


def _row_with(rows: Reference, attribute: str, key: Reference) -> Reference:
    return rows.then(f"({{}} | selectattr('{attribute}', 'eq', {{}}) | first)", key)


def _unnested(whole: Reference, sample: Sample) -> Iterator[Reference]:
    parents = whole.value(sample)
    for path in _paths(parents) if type(parents) is list else ():
        is_own = path[0] != "parent" and all(map(is_field_name, path))
        if is_own and all(type(dig(one, path)) is list for one in parents):
            yield whole.then(f"{{}} | unnest('{'.'.join(path)}')")


def _parts(whole: Reference, sample: Sample, keys: Sequence[Reference] = ()) -> Iterator[Reference]:
    value = whole.value(sample)
    kinds = set(map(type, value)) if type(value) is list else None
    if type(value) is dict:
        entries = [whole.then("{}[{}]", key) for key in keys if key.value(sample) in value]
        # An object that is keyed by the items has no fields that a later run would share.
        is_keyed = entries and len(set(map(type, value.values()))) == 1
        yield from entries if is_keyed else map(whole.at, islice(value, _FIELDS))
        yield whole.then("{} | list")
    elif type(value) is str and value.split() == [value.strip()] != [value]:  # as a command prints an id
        yield whole.then("{} | trim")
    elif type(value) is str and "\n" in value and len(value) <= _LONGEST_LISTING and whole.code.endswith(".result"):
        yield whole.then("{} | trim | lines | list")
    elif kinds == {dict}:
        names = [name for name in islice(value[0], _FIELDS) if is_field_name(name) and all(name in r for r in value)]
        yield from _own_rows(whole, names, sample, keys)
        yield from (_column(whole, name) for name in names)
    elif kinds == {list}:
        yield whole.then("{} | sum(start=[])")
    elif kinds == {str} and len(set(value)) < len(value):
        yield whole.then("{} | unique | list")
    elif kinds and kinds <= {int, float}:
        yield whole.then("{} | sum")


def _own_rows(whole: Reference, names: list[str], sample: Sample, keys: Sequence[Reference]) -> Iterator[Reference]:
    """The item's row in a second list. The list that the item itself came from holds nothing more about it."""
    rows, homes = whole.value(sample), (sample.row, dig(sample.row, ("parent",)))
    is_other_list = len(rows) <= _ROWS_SEARCHED and not any(row is home for home in homes for row in rows)
    for key in keys if is_other_list else ():
        for name in (name for name in names if key.code == "item" or names_a_thing(name) or likeness(name, key.name)):
            held = [row[name] for row in rows]
            if key.value(sample) in held and len(set(map(repr, held))) == len(held):
                yield _row_with(whole, name, key)


def _is_id(reference: Reference) -> bool:
    return reference.code == "item" or names_a_thing(reference.name)
