"""The conditions on an item that might decide what an agent does with it.

A set of items is an integer with one bit for each. A condition's cost says, roughly in bits, how easily it could fit
a few items by chance.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import combinations, permutations
from math import ceil, floor, log2, log10
from typing import Any, NamedTuple

from tracelens.authoring.draft.numbers import is_number, number_in, numeric
from tracelens.authoring.draft.recordings import Sample
from tracelens.authoring.draft.references import Reference, constant, evaluated, is_filled
from tracelens.authoring.draft.secrets import Secrets, is_secret_name
from tracelens.authoring.draft.spelling import as_code
from tracelens.authoring.subjects import any_word, likeness, names_a_thing
from tracelens.suite.compare import ABSENT
from tracelens.trace.effects import words

_KINDS = any_word("""status state type kind category class priority severity tier level result outcome decision verdict
    topic plan stage risk condition reason flag match health conclusion""")
_CEILINGS = any_word("limit max maximum cap budget ceiling allowed")
_FLOORS = any_word("min minimum floor reorder required")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_STATED = re.compile(r"(?<![\w.,-])\d[\d,]*(?:\.\d+)?(?![\w-])")
_OPPOSITES = {">": "<=", ">=": "<", "==": "!=", "in": "not in"}
_MOST_FIELDS = 60
_MOST_STATED = 20
_MOST_VALUES = 6
_LONGEST_VALUE = 30
_PLAIN, _COMPARED, _UNNAMED_KIND, _GUESSED = 1.0, 1.0, 2.5, 3.0


class Condition(NamedTuple):
    code: str
    opposite: str
    passing: int
    known: int
    """The items for which it can be worked out."""
    cost: float
    subject: str = ""
    """The field, if the condition lists values of it. Two such conditions on one field exclude each other."""
    caveat: str = ""

    def negated(self) -> "Condition":
        passing, cost = self.known & ~self.passing, self.cost + 0.1
        return self._replace(code=self.opposite, opposite=self.code, passing=passing, cost=cost, subject="")


def bits(truths: Iterable[Any]) -> int:
    return int("".join("1" if truth else "0" for truth in truths)[::-1] or "0", 2)


class Conditions:
    def __init__(self, references: list[Reference], cases: list[Sample], secrets: Secrets) -> None:
        self._cases, self._is_secret = cases, cache(secrets.are_in)
        self._of = cache(lambda reference: list(map(reference.value, cases)))
        """A reference's value for each item."""
        usable = [one for one in references if not one.is_guess and not is_secret_name(one.name)]
        # A field that a look-up repeats from the list is the same field.
        distinct = {repr(self._of(one)): one for one in reversed([one for one in usable if one.by_item][:_MOST_FIELDS])}
        own = [one for one in reversed(distinct.values()) if len(set(map(repr, self._of(one)))) > 1]
        shared = [one for one in usable if not one.by_item and type(one.value(cases[0])) not in (list, dict)]
        self._quantities = numeric(own, cases)
        self._texts = [one for one in own if {type(value) for value in self._of(one)} & {str, int}]
        kinds = self._flags(own), self._comparisons(own, shared), self._stated_limits()
        self._fixed = [condition for kind in kinds for condition in _priced(kind)]

    def picking(self, wanted: int, others: int) -> Iterator[Condition]:
        """The conditions that some of the wanted items meet, and none of the others."""
        found = [*self._fixed, *self._listings(wanted, others), *self._thresholds(wanted, others)]
        for one in (either for condition in found for either in (condition, condition.negated())):
            if one.passing & wanted and not one.passing & others and not (wanted | others) & ~one.known:
                yield one

    def _among(self, reference: Reference, items: int) -> list[Any]:
        return [value for value, bit in zip(self._of(reference), f"{items:b}"[::-1], strict=False) if bit == "1"]

    def _compared(self, left: Reference, sign: str, right: Reference, cost: float) -> Condition:
        truths = list(map(partial(evaluated, f"a {sign} b"), self._of(left), self._of(right)))
        code, opposite = (f"{left.code} {one} {right.code}" for one in (sign, _OPPOSITES[sign]))
        return _condition(code, opposite, truths, cost)

    def _flags(self, own: list[Reference]) -> Iterator[Condition]:
        """A boolean, a field that is empty for some items, or a tag in a list."""
        for one in own:
            values = self._of(one)
            if ABSENT in values and not one.step:
                code = f"{one.code} | default(false)"
                yield _condition(code, f"not {code}", list(map(is_filled, values)), _PLAIN + 0.5)
            elif not all(values):
                cost = _PLAIN if bool in map(type, values) else _PLAIN + 0.5
                yield _condition(one.code, f"not {one.code}", values, cost)
            tags = Counter(tag for value in values if type(value) is list for tag in value if self._is_label(tag))
            for tag in (tag for tag, count in tags.most_common(_MOST_VALUES) if count > 1):
                yield self._compared(constant(as_code(tag), tag), "in", one, _PLAIN + 0.5)

    def _comparisons(self, own: list[Reference], shared: list[Reference]) -> Iterator[Condition]:
        quantities = [*self._quantities, *numeric(shared, self._cases[:1])]
        dates = [one for one in (*own, *shared) if any(map(_is_date, self._of(one)))][:_MOST_VALUES]
        for a, b in (*permutations(quantities, 2), *permutations(dates, 2)):
            # A limit may itself be reached, and so may a minimum.
            is_unusual = not (_CEILINGS.isdisjoint(words(a.name)) and _FLOORS.isdisjoint(words(b.name)))
            if a.by_item or b.by_item:
                yield self._compared(a, ">", b, _COMPARED + 0.1 + 0.4 * is_unusual + 0.05 * (not a.by_item))
        texts = [one for one in (*self._texts, *shared) if str in map(type, self._of(one)[:_MOST_FIELDS])]
        for a, b in (*combinations(quantities, 2), *combinations(texts[:_MOST_STATED], 2)):
            if a.by_item:
                yield self._compared(a, "==", b, _COMPARED - 0.2 * bool(likeness(a.name, b.name)) - 0.2)

    def _stated_limits(self) -> Iterator[Condition]:
        """Numbers that the agent's instructions give in every run."""
        traces = {case.run: case.run.trace for case in self._cases}.values()
        told = (" ".join([t.system_prompt or "", *(m.text for m in t.messages if m.role == "user")]) for t in traces)
        stated = set.intersection(*({number_in(word) or 0 for word in _STATED.findall(text)} for text in told))
        for one in self._quantities:
            values = list(filter(is_number, self._of(one)))
            limits = {limit * (100 if "cents" in words(one.name) else 1) for limit in stated}
            for limit in sorted(limit for limit in limits if min(values) <= limit <= max(values))[:_MOST_STATED]:
                yield self._compared(one, ">", _number(limit), _COMPARED + 0.3)
                yield self._compared(one, ">=", _number(limit), _COMPARED + 0.6)

    def _thresholds(self, wanted: int, others: int) -> Iterator[Condition]:
        for one in self._quantities:
            ours, theirs = self._among(one, wanted), self._among(one, others)
            if not all(map(is_number, (*ours, *theirs))):
                continue
            low, high = min(theirs), max(theirs)
            gaps = [(high, min(above))] if (above := [value for value in ours if value > high]) else []
            gaps += [(max(below), low)] if (below := [value for value in ours if value < low]) else []
            for start, end in gaps:
                limit, cost = _roundest(start, end), _GUESSED + log2(len(self._quantities))
                caveat = f"The limit of {limit:.12g} is a guess: the runs only put it between {start} and {end}."
                yield self._compared(one, ">=" if limit == end else ">", _number(limit), cost)._replace(caveat=caveat)

    def _listings(self, wanted: int, others: int) -> Iterator[Condition]:
        """The field has one of some values, such as a status."""
        for one in self._texts:
            is_a_kind = not _KINDS.isdisjoint(words(one.name))
            ours, theirs = self._among(one, wanted), self._among(one, others)
            values = [*ours, *theirs]
            if not all(held is None or self._is_label(held) or (is_a_kind and type(held) is int) for held in values):
                continue
            may_be_names = names_a_thing(one.name) or re.search(r"[\d@A-Z ]", "".join(map(str, ours)))
            if may_be_names and not is_a_kind and len(set(values)) == len(values):
                continue
            for listed, extra in ((set(ours) - set(theirs), 0), (set(theirs), 0.15)):
                if 0 < len(listed) <= _MOST_VALUES:
                    cost = _PLAIN + 0.5 * (len(listed) - 1) if is_a_kind else _UNNAMED_KIND * len(listed)
                    yield self._one_of(one, listed, cost + extra)

    def _one_of(self, one: Reference, listed: set[Any], cost: float) -> Condition:
        first, *more = values = sorted(listed, key=as_code)
        right = constant(f"[{', '.join(map(as_code, values))}]", values) if more else constant(as_code(first), first)
        return self._compared(one, "in" if more else "==", right, cost)._replace(subject=one.code)

    def _is_label(self, value: Any) -> bool:
        is_short = type(value) is str and len(value) <= _LONGEST_VALUE and not _is_date(value)
        return is_short and number_in(value) is None and not self._is_secret(value)


def _priced(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """The more conditions there are of one kind, the likelier it is that one of them fits by chance."""
    telling = [one for one in conditions if 0 != one.passing != one.known]
    return (one._replace(cost=one.cost + log2(len({other.passing for other in telling})) / 2) for one in telling)


def _condition(code: str, opposite: str, values: list[Any], cost: float) -> Condition:
    """`values` are what the code gives for each item."""
    return Condition(code, opposite, bits(map(is_filled, values)), bits(one is not ABSENT for one in values), cost)


def _number(value: float) -> Reference:
    return constant(f"{value:.12g}", value)


def _is_date(value: Any) -> bool:
    return type(value) is str and _DATE.match(value) is not None


def _roundest(low: float, high: float) -> float:
    """The number from low to high that a person would most likely choose as a limit."""
    power = floor(log10(max(abs(low), abs(high)))) + 1
    for unit in (size * 10.0**n for n in range(power, power - 16, -1) for size in (1, 0.5)):
        if (first := ceil(low / unit)) <= (last := floor(high / unit)):
            return float(f"{min(max(round((low + high) / 2 / unit), first), last) * unit:.12g}")
    return low
