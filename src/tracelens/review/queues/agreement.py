"""How far reviewers agree, beyond what chance would give."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import combinations

from msgspec import Struct

from tracelens.store.tags import LABELS, Label


class Pair(Struct, kw_only=True):
    reviewers: tuple[str, str]
    items: int
    raw: float
    kappa: float | None
    confusion: dict[Label, dict[Label, int]]
    """The first reviewer's label, then the second's."""


class Agreement(Struct, kw_only=True):
    items: int
    """How many items two or more reviewers have tagged."""
    raw: float | None
    """The share of pairs of tags on one item that are the same."""
    kappa: float | None
    """Only where there are exactly two reviewers."""
    alpha: float | None
    pairs: list[Pair]


def cohen_kappa(table: Mapping[tuple[Hashable, Hashable], int]) -> float | None:
    """From the count of each pair of labels. None where both always gave one and the same, so chance explains all."""
    total = sum(table.values())
    first: Counter[Hashable] = Counter()
    second: Counter[Hashable] = Counter()
    for (one, other), count in table.items():
        first[one] += count
        second[other] += count
    by_chance = sum(count * second[label] for label, count in first.items())
    agreed = sum(count for (one, other), count in table.items() if one == other)
    return None if by_chance == total * total else (agreed * total - by_chance) / (total * total - by_chance)


def krippendorff_alpha(items: Iterable[Sequence[Hashable]]) -> float | None:
    """For nominal labels, from each item's labels, however many. None where fewer than two labels were ever used."""
    totals: Counter[Hashable] = Counter()
    observed = 0.0
    for labels in items:
        if len(labels) > 1:
            totals.update(labels)
            observed += _unlike_pairs(Counter(labels)) / (len(labels) - 1)
    expected = _unlike_pairs(totals)
    return 1 - (totals.total() - 1) * observed / expected if expected else None


def _unlike_pairs(counts: Counter[Hashable]) -> int:
    return counts.total() ** 2 - sum(count * count for count in counts.values())


def measure_agreement(items: Iterable[Mapping[str, Label]]) -> Agreement:
    """From each item's labels by reviewer."""
    shared = [labels for labels in items if len(labels) > 1]
    tables: dict[tuple[str, str], Counter[tuple[Hashable, Hashable]]] = defaultdict(Counter)
    for labels in shared:
        for one, other in combinations(sorted(labels), 2):
            tables[one, other][labels[one], labels[other]] += 1
    pairs = [
        Pair(
            reviewers=reviewers,
            items=table.total(),
            raw=sum(table[label, label] for label in LABELS) / table.total(),
            kappa=cohen_kappa(table),
            confusion={one: {other: table[one, other] for other in LABELS} for one in LABELS},
        )
        for reviewers, table in sorted(tables.items())
    ]
    compared = sum(pair.items for pair in pairs)
    return Agreement(
        items=len(shared),
        raw=sum(pair.confusion[label][label] for pair in pairs for label in LABELS) / compared if compared else None,
        kappa=pairs[0].kappa if len(pairs) == 1 else None,
        alpha=krippendorff_alpha(list(labels.values()) for labels in shared),
        pairs=pairs,
    )
