"""Groups the same root across runs, and finds a label that those runs have unusually often."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import sqrt
from typing import NamedTuple

from tracelens.results.flags import Flag
from tracelens.text import plural

# These name or grade a single run; they are no conditions that it ran under.
_NOT_CONDITIONS = ("trial", "seed", "reward", "simulated")
_LEAST_RUNS = 4
_CLEAR_LEAN = 1.9  # standard deviations above the label's share of all runs


class Pattern(NamedTuple):
    suite: str
    name: str
    flags: dict[int, list[Flag]]
    """Its roots in each run, by the run's position."""
    spread: dict[str, list[tuple[str, int, int]]]
    """For each label that varies: a value, the runs with it that show the pattern, and all the runs with it."""
    lean: str
    """Such as "41 of them on codex", if its runs have one value of a label unusually often."""

    def __str__(self) -> str:
        return plural(len(self.flags), "run") + (self.lean and f", {self.lean}")


def find_patterns(runs: Sequence[tuple[str, Mapping[str, str], Sequence[Flag]]]) -> list[Pattern]:
    """From each run's suite, labels and roots. The most widespread first."""
    found: dict[tuple[str, str], dict[int, list[Flag]]] = defaultdict(lambda: defaultdict(list))
    everywhere: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for position, (suite, labels, roots) in enumerate(runs):
        for label, value in labels.items():
            everywhere[suite][label][value] += 1
        for flag in roots:
            found[suite, flag.pattern][position].append(flag)
    patterns = []
    for (suite, name), flags in found.items():
        spread = {}
        for label, totals in everywhere[suite].items():
            if len(totals) > 1 and label not in _NOT_CONDITIONS:
                counts = Counter(runs[position][1].get(label) for position in flags)
                spread[label] = sorted(
                    ((value, counts[value], n) for value, n in totals.items()), key=lambda one: -one[1]
                )
        patterns.append(Pattern(suite, name, dict(flags), spread, _lean(spread, len(flags))))
    return sorted(patterns, key=lambda pattern: (-len(pattern.flags), pattern.name, pattern.suite))


def _lean(spread: dict[str, list[tuple[str, int, int]]], all_runs: int) -> str:
    """A value that most of the pattern's runs have, and more of them than its share of all runs would give."""
    best, lean = _CLEAR_LEAN, ""
    for label, values in spread.items():
        (value, *_), counts, totals = zip(*values, strict=True)
        count, runs, share = counts[0], sum(counts), totals[0] / sum(totals)
        if count >= _LEAST_RUNS and 2 * count >= runs:
            excess = (count - runs * share) / sqrt(runs * share * (1 - share))
            if excess > best:
                where = f"on {value}" if label in ("harness", "model") else f"with {label} {value}"
                best, lean = excess, f"{'all' if count == all_runs else f'{count:,}'} of them {where}"
    return lean
