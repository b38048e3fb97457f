"""Learns how the agent chose what to do with each item, as a list of conditions that are tried in order."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from math import lgamma, log
from typing import Any, NamedTuple

from tracelens.authoring.draft.conditions import Condition, Conditions, bits
from tracelens.authoring.draft.spelling import as_code

_MOST_OUTCOMES = 6
_EXTRA_CONDITIONS = 2
_TRIED = 3
_COST_OF_AN_EXTRA = 1.5
_COST_OF_ANOTHER_DEFAULT = 0.25
_COST_OF_ASKING_FIRST = 0.2
_BENEFIT_OF_THE_DOUBT = 3
_SHARE_IF_UNASKED = 0.6


class Decision(NamedTuple):
    rules: tuple[tuple[Condition, Any], ...]
    """Each condition with its outcome."""
    otherwise: Any
    cost: float = 0
    rival: str = ""
    """A condition on another field that fits the runs as well as the first."""

    @property
    def note(self) -> str:
        caveats = dict.fromkeys(condition.caveat for condition, _ in self.rules if condition.caveat)
        rival = [f"They would also fit: {self.rival}."] if self.rival else []
        return " ".join(["This is the simplest rule that fits the runs; check that it is yours.", *caveats, *rival])

    def when(self, wanted: object) -> str:
        """Where each outcome is a set, an expression that is true of the items whose outcome holds what is wanted."""
        ways, passed = [], list[Condition]()
        for condition, outcome in self.rules:
            if wanted not in outcome:
                passed.append(condition)
                continue
            still_open = [one.opposite for one in passed if not one.subject or one.subject != condition.subject]
            ways.append([*still_open, condition.code])
        ways += [[one.opposite for one in passed]] if wanted in self.otherwise else []
        return " or ".join(f"({' and '.join(way)})" if way[1:] and ways[1:] else " and ".join(way) for way in ways)

    def value(self) -> str:
        """An expression that gives the outcome."""
        choices = (f"{as_code(outcome)} if {condition.code} else " for condition, outcome in self.rules)
        return "".join(choices) + as_code(self.otherwise)


def decide(outcomes: Sequence[Hashable], conditions: Conditions, default: Hashable, *, is_due: bool) -> Decision | None:
    """None if no rule fits, or if one fits so few items that it may well be chance.

    `default` is the outcome for an item unlike any that was seen. With `is_due`, the runs plainly chose by some rule.
    """
    counts = Counter(outcomes)
    if not 1 < len(counts) <= _MOST_OUTCOMES:
        return None
    items_of = {outcome: bits(one == outcome for one in outcomes) for outcome in counts}

    @cache
    def options(left: int) -> list[tuple[Condition, Hashable]]:
        found = [
            (condition, outcome)
            for outcome, items in items_of.items()
            if items & left
            for condition in conditions.picking(items & left, left & ~items)
        ]
        return sorted(found, key=lambda option: option[0].cost)

    @cache
    def best(left: int, spare: int) -> Decision | None:
        remaining = [outcome for outcome, items in items_of.items() if items & left]
        if len(remaining) == 1:
            return Decision((), remaining[0], _COST_OF_ANOTHER_DEFAULT * (remaining[0] != default))
        found, tried = [], Counter[object]()
        for condition, outcome in options(left):
            is_whole = not items_of[outcome] & left & ~condition.passing
            tried[outcome, is_whole] += 1
            if tried[outcome, is_whole] > (1 if is_whole else _TRIED * bool(spare)):
                continue
            if rest := best(left & ~condition.passing, spare - (not is_whole)):
                # Of two orders that both fit, the one that asks the surer question first is likelier.
                cost = rest.cost + condition.cost * (1 + _COST_OF_ASKING_FIRST * len(rest.rules))
                cost += _COST_OF_AN_EXTRA * (not is_whole)
                found.append(Decision(((condition, outcome), *rest.rules), rest.otherwise, cost))
        return min(found, key=lambda decision: decision.cost, default=None)

    everything = (1 << len(outcomes)) - 1
    decision = best(everything, _EXTRA_CONDITIONS if len(counts) <= _TRIED else 0)
    # The evidence is the number of bits that it takes to say which item had which outcome.
    evidence = (lgamma(len(outcomes) + 1) - sum(lgamma(count + 1) for count in counts.values())) / log(2)
    allowed = evidence + _BENEFIT_OF_THE_DOUBT * (len(counts) - 1) if is_due else evidence * _SHARE_IF_UNASKED
    if decision is None or decision.cost > allowed:
        return None
    first = decision.rules[0][0]
    field = first.code.removeprefix("not ").split()[0]
    rivals = (one.code for one, _ in options(everything) if one.passing == first.passing and field not in one.code)
    return decision._replace(rival=next(rivals, ""))
