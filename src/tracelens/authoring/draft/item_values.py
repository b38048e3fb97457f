"""Explaining an argument that depends on the step's item without being one of its fields."""

import re
from collections import Counter
from typing import Any

from tracelens.authoring.draft.conditions import Conditions
from tracelens.authoring.draft.decisions import decide
from tracelens.authoring.draft.model import DraftStep
from tracelens.authoring.draft.numbers import formula, is_number
from tracelens.authoring.draft.references import Given, Reference
from tracelens.authoring.draft.secrets import Secrets
from tracelens.authoring.draft.spelling import key, placeholder
from tracelens.authoring.draft.texts import LONGEST_TEXT, literal
from tracelens.authoring.draft.yamltext import Noted
from tracelens.authoring.flow import tokens
from tracelens.authoring.subjects import any_word, is_cautious
from tracelens.suite.compare import same
from tracelens.trace.effects import words

_QUANTITIES = any_word("amount total sum price cost quantity qty cents count payout fee value units hours days")
_WORDS_OF_A_LABEL = 3


def worked_out(given: Given, known: list[Reference]) -> Noted | None:
    """A number that follows from the item's own."""
    is_telling = given.varies or any(tokens(given.values[0])) or not _QUANTITIES.isdisjoint(words(given.name))
    found = is_telling and formula(known, given)
    return Noted(found, "the simplest formula that fits the runs") if found else None


def decided(given: Given, known: list[Reference], secrets: Secrets) -> Noted | None:
    """One of a few values, which a condition on the item picks."""
    values = given.values
    are_labels = all(map(_is_label, values))
    if not (are_labels or all(map(is_number, values))):
        return None
    counts = Counter(values)
    # Ids and amounts that all differ are data, and any two of them can be told apart by some condition.
    is_a_choice = 2 * len(counts) <= len(values) or (are_labels and not re.search(r"\d", str(values)))
    if not is_a_choice:
        return None
    default = min(counts, key=lambda value: (not is_cautious(str(value)), counts[value]))
    is_due = are_labels and not any(sample.run.is_a_conversation for sample in given.samples)
    decision = decide(values, Conditions(known, given.samples, secrets), default, is_due=is_due)
    return Noted(placeholder(decision.value()), decision.note) if decision else None


def recorded(given: Given, step: DraftStep) -> Noted | None:
    """Where the items are recorded, so is each one's value, if every run gave it the same."""
    by_item: dict[str, Any] = {}
    for sample, value in given:
        is_short = is_number(value) or type(value) is bool or (type(value) is str and len(value) <= LONGEST_TEXT)
        if not is_short or not same(by_item.setdefault(key(str(sample.item)), written := literal(value)), written):
            return None
    table = "_".join([step.id, *(word for word in words(given.name) if word.isascii()), "by_item"])
    if step.lets.setdefault(table, by_item) is not by_item:
        return None
    item = "item" if type(given.samples[0].item) is str else "item | string"
    return Noted(placeholder(f"{table}[{item}]"), "recorded for each item, under let")


def _is_label(value: Any) -> bool:
    return type(value) is bool or (type(value) is str and len(value.split()) <= _WORDS_OF_A_LABEL)
