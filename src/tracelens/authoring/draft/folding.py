"""Recognising one call repeated over entities that no input or result lists. The draft records them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tracelens.authoring.draft.model import DraftStep
from tracelens.authoring.draft.recordings import Recording, Sample, are_alike_but_for, by_run
from tracelens.authoring.draft.references import Given
from tracelens.authoring.draft.results import ITEM
from tracelens.authoring.draft.secrets import is_secret_name
from tracelens.authoring.draft.selectors import Selectors
from tracelens.authoring.draft.spelling import placeholder
from tracelens.authoring.draft.texts import LONGEST_TEXT, in_words, literal, template
from tracelens.authoring.subjects import essence, is_incidental, names_a_thing, sql_tables
from tracelens.jsondata import fingerprint
from tracelens.text import shared_start

_FEWEST_LISTED = 3
_TOO_MANY_FOR_STEPS = 8
_TOO_MANY_TO_ORDER = 20


def fold(step: DraftStep, selectors: Selectors) -> DraftStep | None:
    """The step with a copy for each entity, if its calls are one call that is repeated over some."""
    call = step.samples[0].call
    names = [name for name in call.args if not is_incidental(call, name) and not is_secret_name(name)]
    for name in sorted(names, key=lambda name: not names_a_thing(name)):
        for items, where in _entities(Given.to(name, step.samples), selectors):
            samples = [sample._replace(item=item, row=item) for sample, item in zip(step.samples, items, strict=True)]
            if _is_once_each(samples) and _may_be_listed(samples, name, selectors):
                place = {item: n for n, item in enumerate(dict.fromkeys(items))}
                ordered = [s for own in by_run(samples).values() for s in sorted(own, key=lambda s: place[s.item])]
                recorded = list(map(literal, place))
                return replace(step, samples=ordered, where=step.where | {name: where}, recorded_items=recorded)
    return None


def is_over_changing_entities(samples: list[Sample], selectors: Selectors) -> bool:
    """Whether it is one call repeated over things that no list accounts for, and that differ from run to run."""
    runs = by_run(samples).values()
    for name in filter(names_a_thing, samples[0].call.args):
        if (given := Given.to(name, samples)).kinds <= {str, int}:
            things = {frozenset(fingerprint(selectors.of(sample, name)) for sample in own) for own in runs}
            are_learnt = all(sample.learnt(value) for sample, value in given)
            if len(things) > 1 and (are_learnt or all(are_alike_but_for(name, own) for own in runs)):
                return True
    return False


def _entities(given: Given, selectors: Selectors) -> Iterator[tuple[list[Any], Any]]:
    """Each call's entity, and the `where` for it: the whole argument, or the one word in which its texts differ."""
    first, values = given.samples[0], given.values
    if given.kinds not in ({str}, {int}) or any(len(str(value)) > LONGEST_TEXT for value in values):
        return
    if first.call.kind != "shell" and not sql_tables(values[0]):
        yield values, placeholder("item")
    if given.kinds != {str}:
        return
    parts = [in_words(selectors.pieces(value, sample, given.name)) for sample, value in given]
    texts = [[word if isinstance(word, str) else placeholder(word.code) for word in one] for one in parts]
    before = shared_start(*texts)
    after = shared_start(*(text[before:][::-1] for text in texts))
    middles = ["".join(text[before : len(text) - after]) for text in texts]
    around = [*parts[0][:before], ITEM, *parts[0][len(parts[0]) - after :]]
    if (
        all(re.fullmatch(r"[\w@][\w./@+-]*", middle) for middle in middles)
        and (before or (after and first.call.kind != "shell"))
        and not selectors.secrets.are_in(values[0])
        and len(selectors.lasting_parts(around, first)) == 1
    ):
        yield middles, template(around)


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
        are_separate_steps = len(items) < _TOO_MANY_FOR_STEPS and not are_alike_but_for(name, own)
        if are_separate_steps or not _is_undisturbed(run, own, items):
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
