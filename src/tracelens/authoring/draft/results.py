"""Expressions over an earlier step's result, which may explain a later call's argument."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from tracelens.authoring.draft.model import DraftStep, Recording, Reference, Sample, Table
from tracelens.authoring.draft.spelling import is_field_name, member, placeholder, quoted, value_of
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

ITEM = Reference("item", lambda sample: sample.item, by_item=True)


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


def result_of(step: DraftStep, *, is_own_copy: bool = False) -> Reference:
    def result(sample: Sample) -> Any:
        copies = step.copies.get(sample.run, {})
        if is_own_copy or step.for_each is None:
            return sample.run.result(copies[sample.item if is_own_copy else None][-1])
        return [sample.run.result(calls[-1]) for calls in copies.values()]

    return Reference(f"steps.{step.id}.result", result if is_own_copy else _once_a_run(result), step, is_own_copy)


def calls_to(step: DraftStep) -> Reference:
    """All the successful calls to the step's tool. Unlike `steps`, it does not make the step that uses it wait."""
    attribute = "tool" if step.tool == step.samples[0].call.tool else "name"
    name = "_".join(word for word in ["all", *words(step.tool)] if word.isascii())
    chosen = f"selectattr('{attribute}', 'eq', {quoted(step.tool)}) | selectattr('status', 'eq', 'ok')"

    def outcomes(sample: Sample) -> Any:
        calls = (call for call in sample.run.flow.calls if getattr(call, attribute) == step.tool)
        return list({fingerprint(call.args): sample.run.outcome(call) for call in calls}.values())

    lets = {name: placeholder(f"calls | {chosen} | unique(attribute='args')")}
    return Reference(name, _once_a_run(outcomes), step, lets=lets)


def references(step: DraftStep, sample: Sample, own: Sequence[Reference]) -> list[Reference]:
    """The parts of the step's result as that sample would see it, the simplest first. `own` are its item's fields."""
    if (view := (sample.run, sample.item, *(one.code for one in own))) not in step.result_parts:
        is_own_copy = step.for_each is not None and sample.item in step.copies.get(sample.run, ())
        whole = result_of(step, is_own_copy=is_own_copy)
        step.result_parts[view] = _with_parts(whole, sample, own, is_ordered=step.for_each is None or is_own_copy)
    return step.result_parts[view]


def looked_up(step: DraftStep, table: Table) -> list[Reference]:
    """The parts of the step's result for a row, where rows share a look-up (their vendor's) or only some get one."""
    calls, (name, *others) = calls_to(step), step.where
    if others or not is_field_name(name) or len(step.samples) > _ROWS_SEARCHED:
        return []
    asked = {
        (one.run, one.call.args[name]): one.call for one in step.samples if type(one.call.args[name]) in (str, int)
    }
    for column in table.columns:
        held = {(case.run, value): case for case in table.cases if type(value := column.value(case)) in (str, int)}
        if asked and asked.keys() <= held.keys():
            code = f"({calls.code} | selectattr('args.{name}', 'eq', {column.code}) | first).result"
            step.lets |= calls.lets

            def result(sample: Sample, column: Reference = column) -> Any:
                return sample.run.result(asked[sample.run, column.value(sample)])

            whole = calls._replace(code=code, value=result, by_item=True)
            return _with_parts(whole, held[next(iter(asked))], (), is_ordered=True)
    return []


def _with_parts(whole: Reference, sample: Sample, own: Sequence[Reference], *, is_ordered: bool) -> list[Reference]:
    found, level = [whole], [whole]
    for depth in range(_DEPTH):
        parts = (part for one in level for part in _parts(one, sample, own, by_position=is_ordered or depth > 0))
        level = list(islice(parts, _REFERENCES_OF_A_STEP - len(found)))
        found += level
    return found


def lists_in(whole: Reference, sample: Sample) -> list[Reference]:
    """The lists within a value that a step might work through, with the rows of lists inside lists brought together."""
    found, level = [whole], [whole]
    for _ in range(_DEPTH):
        parts = (part for one in level for part in (*_unnested(one, sample), *_parts(one, sample, ())))
        level = list(islice((one for one in parts if _may_hold_items(one, sample)), _LISTS_OF_A_STEP - len(found)))
        found += level
    # A plain column says no more than the rows that it comes from.
    return [one for one in found if type(value_of(one, sample)) is list and not one.code.endswith("') | list")]


def _may_hold_items(part: Reference, sample: Sample) -> bool:
    """A column of objects is reached through its rows, unless it is the results of several calls."""
    value = value_of(part, sample)
    is_of_objects = type(value) is list and any(type(one) is dict for one in value[:1])
    return type(value) in (list, dict) and not (
        is_of_objects and part.code.endswith("') | list") and not part.code.endswith("'result') | list")
    )


def _paths(rows: Iterable[Any], depth: int = 0) -> Iterator[tuple[str, ...]]:
    """The fields that some of the rows have, each followed by the fields inside it."""
    objects = [row for row in islice(rows, _ROWS_FOR_FIELDS) if type(row) is dict]
    names = list(dict.fromkeys(name for row in objects for name in islice(row, _FIELDS)))[:_FIELDS]
    yield from ((name,) for name in names)
    for name in names if depth + 1 < _DEPTH_IN_A_ROW else ():
        yield from ((name, *path) for path in _paths((row.get(name) for row in objects), depth + 1))


def columns(rows: Iterable[Any]) -> list[Reference]:
    """The fields of `item`, or `item` itself if the rows are plain values."""

    def column(path: tuple[str, ...]) -> Reference:
        return Reference("item" + "".join(map(member, path)), lambda sample: dig(sample.row, path), by_item=True)

    return [column(path) for path in list(islice(_paths(rows), 2 * _FIELDS)) or [()]]


def _once_a_run(value: Callable[[Sample], Any]) -> Callable[[Sample], Any]:
    """A column of a large result is asked for by every call that might have used it."""
    known: dict[Recording, Any] = {}
    return lambda sample: known[sample.run] if sample.run in known else known.setdefault(sample.run, value(sample))


def passed_data(step: DraftStep) -> list[Reference]:
    """The lists and objects among a step's own arguments, which a later call may be given again."""

    def argument(name: str) -> Reference:
        return Reference(f"steps.{step.id}.args{member(name)}", lambda s: step.copies[s.run][None][-1].args[name], step)

    given = step.samples[0].call.args if step.for_each is None else {}
    return [argument(name) for name, value in given.items() if type(value) in (list, dict) and value]


def tallies(step: DraftStep) -> list[Reference]:
    """What a closing report may say of a step over a list: how many calls it made, for what, and for how much."""

    def given(sample: Sample) -> Any:
        return [calls[-1].args for calls in step.copies.get(sample.run, {}).values()]

    every = Reference(f"steps.{step.id}.args", _once_a_run(given), step)
    found = [every.then("{} | length", len)._replace(field_name=f"{step.id}_count")]
    for name in filter(is_field_name, step.samples[0].call.args):
        found.append(column := _column(every, name))
        if not names_a_thing(name):
            found.append(_part(column, f"{_source(column)} | sum", lambda numbers, _: sum(numbers)))
    return found


def _part(whole: Reference, code: str, take: Callable[[Any, Sample], Any], by_item: bool = False) -> Reference:
    def value(sample: Sample) -> Any:
        return take(whole.value(sample), sample)

    by_item |= whole.by_item
    return whole._replace(code=code, value=value if by_item else _once_a_run(value), by_item=by_item, field_name="")


def _source(whole: Reference) -> str:
    """Its code as the start of a longer chain of filters."""
    return whole.code.removesuffix(" | list")


def _column(rows: Reference, name: str) -> Reference:
    code = f"{_source(rows)} | map(attribute='{name}') | list"
    return _part(rows, code, lambda found, _: [row[name] for row in found])


def _unnested(whole: Reference, sample: Sample) -> Iterator[Reference]:
    def rows_at(path: tuple[str, ...]) -> Reference:
        def take(parents: Any, _: Sample) -> Any:
            return [{**row, "parent": parent} for parent in parents for row in dig(parent, path)]

        return _part(whole, f"{_source(whole)} | unnest('{'.'.join(path)}')", take)

    parents = value_of(whole, sample)
    for path in _paths(parents) if type(parents) is list else ():
        is_own = path[0] != "parent" and all(map(is_field_name, path))
        if (
            is_own
            and all(type(dig(one, path)) is list for one in parents)
            and value_of(rows_at(path), sample) != ABSENT
        ):
            yield rows_at(path)


def _parts(
    whole: Reference, sample: Sample, own: Sequence[Reference], *, by_position: bool = False
) -> Iterator[Reference]:
    value, source = value_of(whole, sample), _source(whole)
    is_chain = whole.code.endswith((" | list", " | sum(start=[])", "')"))
    operand = f"({whole.code})" if is_chain else whole.code
    # The item's fields by which something else may be looked up.
    keys = [one for one in own if type(held := value_of(one, sample)) is str or (type(held) is int and _is_id(one))]

    part = partial(_part, whole)

    def field(name: str) -> Reference:
        return part(operand + member(name), lambda value, _: value[name])

    def entry(key: Reference) -> Reference:
        return part(f"{operand}[{key.code}]", lambda value, sample: value[key.value(sample)], True)

    def own_row(name: str, key: Reference) -> Reference:
        def take(rows: Any, sample: Sample) -> Any:
            wanted = key.value(sample)
            return next((row for row in rows if row[name] == wanted), ABSENT)

        return part(f"({source} | selectattr('{name}', 'eq', {key.code}) | first)", take, True)

    if type(value) is dict:
        # An object that is keyed by the items has no fields that a later run would share.
        entries = [entry(key) for key in keys if key.value(sample) in value]
        yield from (
            entries if entries and len(set(map(type, value.values()))) == 1 else map(field, islice(value, _FIELDS))
        )
        yield part(f"{source} | list", lambda value, _: list(dict.keys(value)))
    elif type(value) is str and value.split() == [value.strip()] != [value]:  # as a command prints an id
        yield part(f"{source} | trim", lambda text, _: str.strip(text))
    elif type(value) is str and "\n" in value and len(value) <= _LONGEST_LISTING and whole.code.endswith(".result"):
        yield part(f"{source} | trim | lines | list", lambda text, _: str.splitlines(str.strip(text)))
    elif type(value) is list and value:
        kinds = set(map(type, value))
        if kinds == {dict}:
            names = [n for n in islice(value[0], _FIELDS) if is_field_name(n) and all(n in row for row in value)]
            # The list that the item itself came from holds nothing more about it.
            homes = [sample.row, sample.row.get("parent")] if type(sample.row) is dict else []
            is_other_list = len(value) <= _ROWS_SEARCHED and not any(row is home for home in homes for row in value)
            for key in keys if is_other_list else ():
                for name in (n for n in names if key.code == "item" or names_a_thing(n) or likeness(n, key.name)):
                    held = [row[name] for row in value]
                    if key.value(sample) in held and len(set(map(repr, held))) == len(held):
                        yield own_row(name, key)
            yield from (_column(whole, name) for name in names)
        elif kinds == {list}:
            yield part(f"{source} | sum(start=[])", lambda lists, _: list(chain.from_iterable(lists)))
        elif kinds == {str} and len(set(value)) < len(value):
            yield part(f"{source} | unique | list", lambda names, _: list(dict.fromkeys(names)))
        elif kinds <= {int, float}:
            yield part(f"{source} | sum", lambda numbers, _: sum(numbers))
        # A later place in a list is more likely chance than choice.
        if by_position and operand == whole.code:
            yield part(f"{operand}[0]", lambda value, _: value[0])._replace(is_guess=whole.is_guess or len(value) > 1)


def _is_id(reference: Reference) -> bool:
    return reference.code == "item" or names_a_thing(reference.name)
