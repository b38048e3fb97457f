"""Recognising one call repeated over entities that no input or result lists. The draft records them."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from tracelens.authoring.draft.model import Recording, Sample, by_run
from tracelens.authoring.draft.results import ITEM
from tracelens.authoring.draft.secrets import is_secret_name
from tracelens.authoring.draft.selectors import LONGEST_TEXT, Selectors
from tracelens.authoring.draft.spelling import joined, literal, placeholder, template
from tracelens.authoring.draft.tables import in_words
from tracelens.authoring.subjects import essence, is_incidental, names_a_thing, sql_tables
from tracelens.jsondata import fingerprint

_FEWEST_LISTED = 3
_TOO_MANY_FOR_STEPS = 8
_TOO_MANY_TO_ORDER = 20


class Fold(NamedTuple):
    samples: list[Sample]
    """Each with its item, in the order of the list."""
    argument: str
    where: Any
    for_each: list[Any]


def fold(samples: list[Sample], selectors: Selectors) -> Fold | None:
    call = samples[0].call
    names = [name for name in call.args if not is_incidental(call, name) and not is_secret_name(name)]
    for name in sorted(names, key=lambda name: not names_a_thing(name)):
        for items, where in _entities(samples, name, selectors):
            if _is_once_each(items) and _may_be_listed(items, name, selectors):
                place = {item: n for n, item in enumerate(dict.fromkeys(sample.item for sample in items))}
                ordered = [s for own in by_run(items).values() for s in sorted(own, key=lambda s: place[s.item])]
                return Fold(ordered, name, where, list(map(literal, place)))
    return None


def is_over_changing_entities(samples: list[Sample], selectors: Selectors) -> bool:
    """Whether it is one call repeated over things that no list accounts for, and that differ from run to run."""
    runs = by_run(samples).values()
    for name in filter(names_a_thing, samples[0].call.args):
        if all(type(sample.call.args.get(name)) in (str, int) for sample in samples):
            things = {frozenset(fingerprint(selectors.of(sample, name)) for sample in own) for own in runs}
            shapes = ({essence(sample.call, {name: None}) for sample in own} for own in runs)
            are_learnt = all(sample.run.flow.is_learnt(str(sample.call.args[name])) for sample in samples)
            if len(things) > 1 and (are_learnt or all(len(shape) == 1 for shape in shapes)):
                return True
    return False


def _entities(samples: list[Sample], name: str, selectors: Selectors) -> Iterator[tuple[list[Sample], Any]]:
    """The whole argument, or the one word in which its text differs from call to call."""
    values = [sample.call.args.get(name) for sample in samples]
    kinds = set(map(type, values))
    if kinds not in ({str}, {int}) or any(len(str(value)) > LONGEST_TEXT for value in values):
        return
    if samples[0].call.kind != "shell" and not sql_tables(values[0]):
        yield [sample._replace(item=value) for sample, value in zip(samples, values, strict=True)], placeholder("item")
    if kinds != {str}:
        return
    parts = [
        in_words(selectors.pieces(str(value), sample, name)) for sample, value in zip(samples, values, strict=True)
    ]
    texts = [[word if isinstance(word, str) else placeholder(word.code) for word in one] for one in parts]
    before = _shared_start(texts)
    after = _shared_start([text[before:][::-1] for text in texts])
    middles = ["".join(text[before : len(text) - after]) for text in texts]
    around = [*parts[0][:before], ITEM, *parts[0][len(parts[0]) - after :]]
    is_one_word = all(re.fullmatch(r"[\w@][\w./@+-]*", middle) for middle in middles)
    if (
        is_one_word
        and (before or (after and samples[0].call.kind != "shell"))
        and not selectors.secrets.are_in(values[0])
        and len(selectors.lasting_parts(around, samples[0])) == 1
    ):
        yield [s._replace(item=middle) for s, middle in zip(samples, middles, strict=True)], template(joined(around))


def _shared_start(texts: list[list[str]]) -> int:
    return sum(1 for _ in takewhile(lambda words: len(set(words)) == 1, zip(*texts, strict=False)))


def _is_once_each(samples: list[Sample]) -> bool:
    """Each entity has one call, bar a few identical repeats."""
    calls = {(sample.run, sample.item, essence(sample.call)) for sample in samples}
    entities = {(sample.run, sample.item) for sample in samples}
    return len(calls) == len(entities) > max(len(by_run(samples)), len(samples) * 2 // 3)


def _may_be_listed(samples: list[Sample], name: str, selectors: Selectors) -> bool:
    """Whether to record the entities in one step. Unless they are many, no other work may lie among their calls."""
    runs = by_run(samples)
    entities = {frozenset(sample.item for sample in own) for own in runs.values()}
    if len(entities) > 1 or len(items := entities.pop()) < _FEWEST_LISTED or selectors.secrets.are_in(list(items)):
        return False
    if any(selectors.pieces(item, samples[0], name) != [item] for item in items if type(item) is str and item):
        return False
    for run, own in runs.items() if len(items) < _TOO_MANY_TO_ORDER else ():
        others = {essence(sample.call, {name: None}) for sample in own}
        if (len(others) > 1 and len(items) < _TOO_MANY_FOR_STEPS) or not _is_undisturbed(run, own, items):
            return False
    return True


def _is_undisturbed(run: Recording, own: list[Sample], items: frozenset[Any]) -> bool:
    indexes = {sample.call.index for sample in own}
    between = (call for call in run.trace.calls[min(indexes) : max(indexes)] if call.index not in indexes)
    return all(
        run.flow.effects.get(call.index, "read") == "read"
        or any(type(value) in (str, int) and value in items for value in call.args.values())
        for call in between
    )
