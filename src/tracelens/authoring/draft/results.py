"""Expressions over an earlier step's result, which may explain a later call's argument."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from tracelens.authoring.draft.model import DraftStep, Recording, Reference, Sample
from tracelens.authoring.draft.spelling import is_plain_name, member, quoted, value_of
from tracelens.suite.compare import ABSENT

_DEPTH = 5
_FIELDS = 40
_REFERENCES_OF_A_STEP = 400
_SOURCES = 6
_RECENT = 3
_CALLS_BEFORE = 200
_LONGEST_LISTING = 50_000
_ROWS_SEARCHED = 500  # the suite would search them again for each copy of the step


def source_steps(samples: list[Sample]) -> list[DraftStep]:
    """The steps that the samples may have taken values from, the likeliest first, if they were back in time."""
    traced: dict[DraftStep, int] = {}
    for run, call, _ in samples:
        for index in (*run.flow.sources.get(call.index, ()), *run.flow.relays.get(call.index, ())):
            if step := run.step_of.get(index):
                traced[step] = max(traced.get(step, 0), index)
    # A small number cannot be traced through a run, so the steps just before are tried too.
    run, first = samples[0].run, min(sample.call.index for sample in samples if sample.run is samples[0].run)
    before = dict.fromkeys(run.step_of.get(index) for index in range(first - 1, max(first - _CALLS_BEFORE, -1), -1))
    recent = [step for step in before if step][:_RECENT]
    likely = dict.fromkeys([*sorted(traced, key=traced.__getitem__)[-_SOURCES:], *recent])
    return [
        step
        for step in likely
        if not step.takes_the_rest and all(s.run in step.copies and step.is_back_before(s) for s in samples)
    ]


def references(step: DraftStep, sample: Sample) -> list[Reference]:
    """The parts of the step's result, as that sample would see it: the simplest first."""
    if (view := (sample.run, sample.item)) not in step.result_parts:
        step.result_parts[view] = _references(step, sample)
    return step.result_parts[view]


def _references(step: DraftStep, sample: Sample) -> list[Reference]:
    is_own_copy = step.for_each is not None and sample.item is not None and sample.item in step.copies[sample.run]

    def result(sample: Sample) -> Any:
        copies = step.copies[sample.run]
        if is_own_copy or step.for_each is None:
            return sample.run.result(copies[sample.item if is_own_copy else None][-1])
        return [sample.run.result(calls[-1]) for calls in copies.values()]

    found = [Reference(f"steps.{step.id}.result", result if is_own_copy else _once_a_run(result), step, is_own_copy)]
    level, is_ordered = list(found), step.for_each is None or is_own_copy
    for depth in range(_DEPTH):
        parts = (part for one in level for part in _parts(one, sample, by_position=is_ordered or depth > 0))
        level = list(islice(parts, _REFERENCES_OF_A_STEP - len(found)))
        found += level
    return found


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


def _parts(whole: Reference, sample: Sample, *, by_position: bool) -> Iterator[Reference]:
    value, item = value_of(whole, sample), sample.item
    operand = f"({whole.code})" if whole.code.endswith((" | list", " | sum(start=[])")) else whole.code
    source = whole.code.removesuffix(" | list")

    def part(code: str, take: Callable[[Any, Sample], Any], by_item: bool = whole.by_item) -> Reference:
        def value(sample: Sample) -> Any:
            return take(whole.value(sample), sample)

        return whole._replace(code=code, value=value if by_item else _once_a_run(value), by_item=by_item)

    def field(name: str) -> Reference:
        return part(operand + member(name), lambda value, _: value[name])

    def column(name: str) -> Reference:
        return part(f"{source} | map(attribute='{name}') | list", lambda rows, _: [row[name] for row in rows])

    def own_row(name: str) -> Reference:
        code = f"({source} | selectattr('{name}', 'eq', item) | first)"
        return part(code, lambda rows, sample: next((row for row in rows if row[name] == sample.item), ABSENT), True)

    if type(value) is dict:
        if type(item) is str and item in value:
            yield part(f"{operand}[item]", lambda value, sample: value[sample.item], True)
        yield from map(field, islice(value, _FIELDS))
        yield part(f"{source} | list", lambda value, _: list(dict.keys(value)))
    elif type(value) is str and value.split() == [value.strip()] != [value]:  # as a command prints an id
        yield part(f"{source} | trim", lambda text, _: str.strip(text))
    elif type(value) is str and "\n" in value and len(value) <= _LONGEST_LISTING and whole.code.endswith(".result"):
        yield part(f"{source} | trim | lines | list", lambda text, _: str.splitlines(str.strip(text)))
    elif type(value) is list and value:
        kinds = set(map(type, value))
        if kinds == {dict}:
            names = [
                name for name in islice(value[0], _FIELDS) if is_plain_name(name) and all(name in row for row in value)
            ]
            if item is not None and len(value) <= _ROWS_SEARCHED:
                yield from (own_row(name) for name in names if any(row[name] == item for row in value))
            yield from map(column, names)
        elif kinds == {list}:
            yield part(f"{source} | sum(start=[])", lambda lists, _: list(chain.from_iterable(lists)))
        elif kinds == {str} and len(set(value)) < len(value):
            yield part(f"{source} | unique | list", lambda names, _: list(dict.fromkeys(names)))
        elif kinds <= {int, float}:
            yield part(f"{source} | sum", lambda numbers, _: sum(numbers))
        # A later place in a list is more likely chance than choice.
        if by_position and operand == whole.code:
            yield part(f"{operand}[0]", lambda value, _: value[0])._replace(is_guess=whole.is_guess or len(value) > 1)


def selections(rows: Reference, sample: Sample, wanted: set[Any]) -> Iterator[Reference]:
    """Columns of only some rows, such as the active ones, that hold just the wanted values."""
    value = value_of(rows, sample)
    if type(value) is not list or not value or any(type(row) is not dict for row in value):
        return
    scalars = [
        n
        for n in islice(value[0], _FIELDS)
        if is_plain_name(n) and all(type(row.get(n)) in (str, int, bool) for row in value)
    ]
    for name in scalars:
        chosen = [row for row in value if row[name] in wanted]
        for test in scalars if len(chosen) == len(wanted) else ():
            if type(mark := chosen[0][test]) is bool or (type(mark) is str and len(mark) < 20 and len(wanted) > 2):
                written = str(mark).lower() if type(mark) is bool else quoted(mark)
                kept = f"{rows.code.removesuffix(' | list')} | selectattr('{test}', 'eq', {written})"
                code = f"{kept} | map(attribute='{name}') | list"
                yield Reference(code, _selector(rows, name, test, mark), rows.step)


def _selector(rows: Reference, name: str, test: str, mark: Any) -> Callable[[Sample], Any]:
    return lambda sample: [row[name] for row in rows.value(sample) if row[test] == mark]
