"""Explaining an argument that depends on the step's item without being one of its fields."""

import re
from collections import Counter
from typing import Any

from tracelens.authoring.draft.conditions import Conditions
from tracelens.authoring.draft.decisions import decide
from tracelens.authoring.draft.model import Argument, DraftStep, Reference, Sample
from tracelens.authoring.draft.numbers import formula, is_number, number_in
from tracelens.authoring.draft.secrets import Secrets
from tracelens.authoring.draft.selectors import LONGEST_TEXT
from tracelens.authoring.draft.spelling import key, literal, placeholder, varies
from tracelens.authoring.flow import tokens
from tracelens.authoring.subjects import any_word, is_cautious
from tracelens.suite.compare import same
from tracelens.trace.effects import words

_QUANTITIES = any_word("amount total sum price cost quantity qty cents count payout fee value units hours days")
_WORDS_OF_A_LABEL = 3


def worked_out(
    step: DraftStep, name: str, known: list[Reference], samples: list[Sample], values: list[Any]
) -> Argument | None:
    """A number that follows from the item's own."""
    is_telling = varies(values) or any(tokens(values[0])) or not _QUANTITIES.isdisjoint(words(name))
    if not is_telling or number_in(values[0]) is None or not (found := formula(known, samples, values)):
        return None
    step.uses.update(found.reference.steps)
    return Argument(found.raw, "the simplest formula that fits the runs")


def decided(
    step: DraftStep, known: list[Reference], samples: list[Sample], values: list[Any], secrets: Secrets
) -> Argument | None:
    """One of a few values, which a condition on the item picks."""
    are_labels = all(map(_is_label, values))
    if not (are_labels or all(map(is_number, values))):
        return None
    counts = Counter(values)
    # Ids and amounts that all differ are data, and any two of them can be told apart by some condition.
    is_a_choice = 2 * len(counts) <= len(values) or (are_labels and not re.search(r"\d", str(values)))
    if not is_a_choice:
        return None
    default = min(counts, key=lambda value: (not is_cautious(str(value)), counts[value]))
    is_due = are_labels and not any(sample.run.is_a_conversation for sample in samples)
    if not (decision := decide(values, Conditions(known, samples, secrets), default, is_due=is_due)):
        return None
    step.uses |= decision.steps
    return Argument(placeholder(decision.value()), decision.note)


def recorded(step: DraftStep, name: str, samples: list[Sample], values: list[Any]) -> Argument | None:
    """Where the items are recorded, so is each one's value, if every run gave it the same."""
    by_item: dict[str, Any] = {}
    for sample, value in zip(samples, values, strict=True):
        is_short = is_number(value) or type(value) is bool or (type(value) is str and len(value) <= LONGEST_TEXT)
        if not is_short or not same(by_item.setdefault(key(str(sample.item)), written := literal(value)), written):
            return None
    table = "_".join([step.id, *(word for word in words(name) if word.isascii()), "by_item"])
    if step.lets.setdefault(table, by_item) is not by_item:
        return None
    item = "item" if type(samples[0].item) is str else "item | string"
    return Argument(placeholder(f"{table}[{item}]"), "recorded for each item, under let")


def _is_label(value: Any) -> bool:
    return type(value) is bool or (type(value) is str and len(value.split()) <= _WORDS_OF_A_LABEL)
