"""The conditions on an item that might decide what an agent does with it.

A set of items is an integer with one bit for each. A condition's cost says, roughly in bits, how easily it could fit
a few items by chance.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, permutations
from math import ceil, floor, log2, log10
from operator import eq, ge, gt
from typing import Any, NamedTuple

from tracelens.authoring.draft.model import DraftStep, Reference, Sample
from tracelens.authoring.draft.numbers import is_number, number_in, numeric
from tracelens.authoring.draft.secrets import Secrets, is_secret_name
from tracelens.authoring.draft.spelling import as_code, is_filled, value_of
from tracelens.authoring.subjects import any_word, likeness, names_a_thing
from tracelens.suite.compare import ABSENT
from tracelens.trace.effects import words

_KINDS = any_word("""status state type kind category class priority severity tier level result outcome decision verdict
    topic plan stage risk condition reason flag match health conclusion""")
_CEILINGS = any_word("limit max maximum cap budget ceiling allowed")
_FLOORS = any_word("min minimum floor reorder required")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_STATED = re.compile(r"(?<![\w.,-])\d[\d,]*(?:\.\d+)?(?![\w-])")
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
    steps: frozenset[DraftStep] = frozenset()
    caveat: str = ""

    def negated(self) -> "Condition":
        passing, cost = self.known & ~self.passing, self.cost + 0.1
        return self._replace(code=self.opposite, opposite=self.code, passing=passing, cost=cost, subject="")


def bits(truths: Iterable[Any]) -> int:
    return int("".join("1" if truth else "0" for truth in truths)[::-1] or "0", 2)


class Conditions:
    def __init__(self, references: list[Reference], cases: list[Sample], secrets: Secrets) -> None:
        self._cases, self._secrets = cases, secrets
        self._values: dict[str, list[Any]] = {}
        usable = [one for one in references if not one.is_guess and not is_secret_name(one.name)]
        # A field that a look-up repeats from the list is the same field.
        distinct = {repr(self._of(one)): one for one in reversed([one for one in usable if one.by_item][:_MOST_FIELDS])}
        own = [one for one in reversed(distinct.values()) if len(set(map(repr, self._of(one)))) > 1]
        shared = [one for one in usable if not one.by_item and type(value_of(one, cases[0])) not in (list, dict)]
        self._quantities = numeric(own, cases)
        self._texts = [one for one in own if {type(value) for value in self._of(one)} & {str, int}]
        self._fixed = [
            *_priced(list(self._flags(own))),
            *_priced(list(self._comparisons(own, shared))),
            *_priced(list(self._stated_limits())),
        ]

    def picking(self, wanted: int, others: int) -> Iterator[Condition]:
        """The conditions that some of the wanted items meet, and none of the others."""
        found = [*self._fixed, *self._listings(wanted, others), *self._thresholds(wanted, others)]
        for one in (either for condition in found for either in (condition, condition.negated())):
            if one.passing & wanted and not one.passing & others and not (wanted | others) & ~one.known:
                yield one

    def _of(self, reference: Reference) -> list[Any]:
        if reference.code not in self._values:
            self._values[reference.code] = [value_of(reference, case) for case in self._cases]
        return self._values[reference.code]

    def _among(self, reference: Reference, items: int) -> list[Any]:
        return [value for value, bit in zip(self._of(reference), f"{items:b}"[::-1], strict=False) if bit == "1"]

    def _condition(
        self,
        codes: tuple[str, str],
        test: Callable[..., Any],
        cost: float,
        *of: Reference,
        knows: Callable[[Any], bool],
    ) -> Condition:
        rows = list(zip(*map(self._of, of), strict=True))
        known = [all(map(knows, row)) for row in rows]
        passing = bits(is_known and test(*row) for is_known, row in zip(known, rows, strict=True))
        steps = frozenset(step for one in of for step in one.steps)
        return Condition(*codes, passing, bits(known), cost, steps=steps)

    def _flags(self, own: list[Reference]) -> Iterator[Condition]:
        """A boolean, a field that is empty for some items, or a tag in a list."""
        for one in own:
            values = self._of(one)
            if any(value is ABSENT for value in values) and not one.step:
                code = f"{one.code} | default(false)"
                yield self._condition((code, f"not {code}"), is_filled, _PLAIN + 0.5, one, knows=lambda _: True)
            elif any(not value for value in values):
                cost = _PLAIN if bool in map(type, values) else _PLAIN + 0.5
                yield self._condition((one.code, f"not {one.code}"), bool, cost, one, knows=_is_there)
            tags = Counter(tag for value in values if type(value) is list for tag in value if self._is_label(tag))
            for tag in (tag for tag, count in tags.most_common(_MOST_VALUES) if count > 1):
                codes = f"{as_code(tag)} in {one.code}", f"{as_code(tag)} not in {one.code}"
                has_it = lambda held, tag=tag: tag in held  # noqa: E731
                yield self._condition(codes, has_it, _PLAIN + 0.5, one, knows=lambda held: type(held) is list)

    def _comparisons(self, own: list[Reference], shared: list[Reference]) -> Iterator[Condition]:
        quantities = [*self._quantities, *numeric(shared, self._cases[:1])]
        dates = [one for one in (*own, *shared) if any(map(_is_date, self._of(one)))][:_MOST_VALUES]
        for group, knows in ((quantities, is_number), (dates, _is_date)):
            for a, b in permutations(group, 2):
                # A limit may itself be reached, and so may a minimum.
                is_unusual = not (_CEILINGS.isdisjoint(words(a.name)) and _FLOORS.isdisjoint(words(b.name)))
                cost = _COMPARED + 0.1 + 0.4 * is_unusual + 0.05 * (not a.by_item)
                if a.by_item or b.by_item:
                    codes = f"{a.code} > {b.code}", f"{a.code} <= {b.code}"
                    yield self._condition(codes, gt, cost, a, b, knows=knows)
        texts = [one for one in (*self._texts, *shared) if str in map(type, self._of(one)[:_MOST_FIELDS])]
        for a, b in (*combinations(quantities, 2), *combinations(texts[:_MOST_STATED], 2)):
            codes, cost = (
                (f"{a.code} == {b.code}", f"{a.code} != {b.code}"),
                _COMPARED - 0.2 * bool(likeness(a.name, b.name)),
            )
            if a.by_item and (same := self._condition(codes, eq, cost - 0.2, a, b, knows=_is_there)).passing:
                yield same

    def _stated_limits(self) -> Iterator[Condition]:
        """Numbers that the agent's instructions give in every run."""
        traces = {case.run: case.run.trace for case in self._cases}.values()
        told = (" ".join([t.system_prompt or "", *(m.text for m in t.messages if m.role == "user")]) for t in traces)
        stated = set.intersection(*({number_in(word) or 0 for word in _STATED.findall(text)} for text in told))
        for one in self._quantities:
            values = list(filter(is_number, self._of(one)))
            limits = {limit * (100 if "cents" in words(one.name) else 1) for limit in stated}
            for limit in sorted(limit for limit in limits if min(values) <= limit <= max(values))[:_MOST_STATED]:
                yield self._above(one, limit, gt, _COMPARED + 0.3)
                yield self._above(one, limit, ge, _COMPARED + 0.6)

    def _above(self, one: Reference, limit: float, test: Callable[[Any, Any], bool], cost: float) -> Condition:
        signs, written = (">", "<=") if test is gt else (">=", "<"), f"{limit:.12g}"
        codes = f"{one.code} {signs[0]} {written}", f"{one.code} {signs[1]} {written}"
        return self._condition(codes, lambda value: test(value, limit), cost, one, knows=is_number)

    def _thresholds(self, wanted: int, others: int) -> Iterator[Condition]:
        for one in self._quantities:
            ours, theirs = self._among(one, wanted), self._among(one, others)
            if not all(map(is_number, (*ours, *theirs))):
                continue
            low, high = min(theirs), max(theirs)
            gaps = [(high, min(above))] if (above := [value for value in ours if value > high]) else []
            gaps += [(max(below), low)] if (below := [value for value in ours if value < low]) else []
            for start, end in gaps:
                limit = _roundest(start, end)
                found = self._above(one, limit, ge if limit == end else gt, _GUESSED + log2(len(self._quantities)))
                caveat = f"The limit of {limit:.12g} is a guess: the runs only put it between {start} and {end}."
                yield found._replace(caveat=caveat)

    def _listings(self, wanted: int, others: int) -> Iterator[Condition]:
        """The field has one of some values, such as a status."""
        for one in self._texts:
            is_a_kind = not _KINDS.isdisjoint(words(one.name))
            ours, theirs = self._among(one, wanted), self._among(one, others)
            if not all(
                value is None or self._is_label(value) or (is_a_kind and type(value) is int)
                for value in (*ours, *theirs)
            ):
                continue
            are_unique = len({*ours, *theirs}) == len(ours) + len(theirs)
            if (
                not is_a_kind
                and are_unique
                and (names_a_thing(one.name) or re.search(r"[\d@A-Z ]", "".join(map(str, ours))))
            ):
                continue
            for listed, extra in ((set(ours) - set(theirs), 0), (set(theirs), 0.15)):
                if 0 < len(listed) <= _MOST_VALUES:
                    cost = _PLAIN + 0.5 * (len(listed) - 1) if is_a_kind else _UNNAMED_KIND * len(listed)
                    yield self._one_of(one, listed, cost + extra)

    def _one_of(self, one: Reference, listed: set[Any], cost: float) -> Condition:
        first, *more = sorted(map(as_code, listed))
        written, signs = (f"[{', '.join([first, *more])}]", ("in", "not in")) if more else (first, ("==", "!="))
        codes = f"{one.code} {signs[0]} {written}", f"{one.code} {signs[1]} {written}"
        is_plain = lambda value: type(value) in (str, int) or value is None  # noqa: E731
        return self._condition(codes, listed.__contains__, cost, one, knows=is_plain)._replace(subject=one.code)

    def _is_label(self, value: Any) -> bool:
        is_short = type(value) is str and len(value) <= _LONGEST_VALUE and not _is_date(value)
        return is_short and number_in(value) is None and not self._secrets.are_in(value)


def _priced(conditions: list[Condition]) -> Iterator[Condition]:
    """The more conditions there are of one kind, the likelier it is that one of them fits by chance."""
    telling = [one for one in conditions if 0 != one.passing != one.known]
    return (one._replace(cost=one.cost + log2(len({other.passing for other in telling})) / 2) for one in telling)


def _is_there(value: Any) -> bool:
    return value is not ABSENT


def _is_date(value: Any) -> bool:
    return type(value) is str and _DATE.match(value) is not None


def _roundest(low: float, high: float) -> float:
    """The number from low to high that a person would most likely choose as a limit."""
    power = floor(log10(max(abs(low), abs(high)))) + 1
    for unit in (size * 10.0**n for n in range(power, power - 16, -1) for size in (1, 0.5)):
        if (first := ceil(low / unit)) <= (last := floor(high / unit)):
            return float(f"{min(max(round((low + high) / 2 / unit), first), last) * unit:.12g}")
    return low
