"""Drawing an audit's sample."""

import heapq
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from math import sqrt

from tracelens.errors import TracelensError
from tracelens.groups import grouped
from tracelens.jsondata import digest
from tracelens.store.audits import Audit, Stratum, StratumKey, save_audit
from tracelens.store.database import Store
from tracelens.store.verdicts import Case, JudgeId, Verdicts, judges_used

_RESCUE_WEIGHT = 2  # a wrong "equivalent" is the error that hides a defect


def stratum_of(case: Case) -> StratumKey:
    return case.check, case.verdict


def allocate(sizes: Mapping[StratumKey, int], total: int) -> Counter[StratumKey]:
    """One from each stratum, then by the square root of its size, which serves the small ones and the whole alike.

    Cases are handed out one at a time, so a larger sample holds every case of a smaller one.
    """
    taken = Counter(dict.fromkeys(sizes, 1))

    def claim(key: StratumKey) -> tuple[float, StratumKey]:
        return (taken[key] + 0.5) / sqrt(sizes[key]) / (_RESCUE_WEIGHT if key[1] == "equivalent" else 1), key

    claims = sorted(claim(key) for key, size in sizes.items() if size > 1)
    for _ in range(min(total, sum(sizes.values())) - len(sizes)):
        _, key = heapq.heappop(claims)
        taken[key] += 1
        if taken[key] < sizes[key]:
            heapq.heappush(claims, claim(key))
    return taken


def draw(name: str, judge: JudgeId, population: Sequence[Case], size: int, seed: int) -> Audit:
    strata = grouped(population, stratum_of)
    if size < len(strata):
        raise TracelensError(f"{size} cases cannot cover {len(strata)} strata; pass --size {len(strata)} or more")
    counts = allocate({key: len(cases) for key, cases in strata.items()}, size)
    drawn = [
        case
        for key, cases in strata.items()
        for case in heapq.nsmallest(counts[key], cases, key=lambda case: digest(seed, case.id))
    ]
    return Audit(
        name=name,
        judge=judge,
        seed=seed,
        strata=[Stratum(*key, len(cases)) for key, cases in sorted(strata.items())],
        cases=sorted(drawn, key=lambda case: digest("order", seed, case.id)),
    )


def create_audit(
    store: Store, name: str, judge: JudgeId | None, size: int, seed: int, run_keys: Collection[str] | None = None
) -> Audit:
    """With no judge given, the only one whose verdicts the store holds."""
    if not name.strip():
        raise TracelensError("an audit's name cannot be empty")
    used = judges_used(store)
    known = f"; the store has verdicts by {', '.join(map(str, used))}" if used else ""
    if judge is None and len(used) > 1:
        raise TracelensError(f"say which judge to audit with --judge MODEL{known}")
    judge = judge or next(iter(used), None)
    population = Verdicts(store, judge).population(run_keys) if judge else []
    if not judge or not population:
        by = f" by {judge}" if judge else ""
        raise TracelensError(f"there are no verdicts{by} to audit; check some runs with --judge MODEL first{known}")
    audit = draw(name, judge, population, size, seed)
    save_audit(store, audit)
    return audit
