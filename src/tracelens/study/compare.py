"""The regression gate: is a new set of runs worse than an old one?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from tracelens.errors import TracelensError
from tracelens.study.sample import Sample, require_labels
from tracelens.study.statistics import exact
from tracelens.study.statistics.describe import Estimate, Share, difference, share
from tracelens.study.summary import RunSummary, Tally
from tracelens.text import plural, some

VERSION = 1
ALPHA = 0.04
"""Leaves a margin under one false alarm in twenty."""
_EXAMPLES = 3

Topic = Literal["root", "verdict", "errors", "undecided"]
Verdict = Literal["regression", "unchecked", "undecided", "too few runs", "no regression"]


class Change(Struct, kw_only=True):
    suite: str
    name: str
    change: Literal["new", "gone", "more", "less", "same"]
    significant: bool
    """Beyond chance, allowing for everything else that was tested."""
    old: Share
    new: Share
    difference: Estimate
    p: float
    """One-sided in the direction of the change, and adjusted."""
    examples: list[str]
    """From the side where it is more frequent."""
    message: str


class Critical(Struct):
    suite: str
    check: str
    runs: int
    examples: list[str]
    message: str


class Comparison(Struct, kw_only=True):
    tracelens_comparison: int = VERSION
    verdict: Verdict
    old_runs: int
    new_runs: int
    simulated_runs: int
    by: list[str]
    alpha: float
    tests: int
    """How many distinct things could have failed the gate."""
    too_few_runs: bool
    detectable_rate: float | None
    """A root that goes from 5% of runs to this rate is caught about four times in five, in the smallest suite."""
    regressions: list[str]
    critical: list[Critical]
    roots: list[Change]
    verdicts: list[Change]
    tool_errors: list[Change]
    undecided: list[Change]
    not_compared: list[str]
    unchecked: list[str]
    notes: list[str]


class _Signal(NamedTuple):
    """Something that a run shows or does not."""

    suite: str
    topic: Topic
    name: str


class _Side:
    """Which of one side's runs show each signal, and in which it is not known."""

    def __init__(self, runs: list[RunSummary], by: Sequence[str]) -> None:
        self.runs = sorted(runs, key=lambda run: run.run)
        self.strata = [(run.suite, *map(run.label, by)) for run in self.runs]
        self.sizes = Counter(self.strata)
        self.shows: dict[_Signal, dict[int, str]] = defaultdict(dict)
        self.unknown: dict[_Signal, list[int]] = defaultdict(list)
        self.checks: dict[tuple[str, str], list[tuple[str, Tally]]] = defaultdict(list)
        for n, run in enumerate(self.runs):
            for topic, name, shown, message in _observe(run):
                if shown:
                    self.shows[_Signal(run.suite, topic, name)][n] = message
                else:
                    self.unknown[_Signal(run.suite, topic, name)].append(n)
            for tally in run.tallies:
                self.checks[run.suite, tally.pattern].append((run.run, tally))

    def counts(self, signal: _Signal) -> dict[tuple[str, ...], tuple[int, int]]:
        shown, unknown = (Counter(self.strata[n] for n in runs.get(signal, ())) for runs in (self.shows, self.unknown))
        return {key: (shown[key], size - unknown[key]) for key, size in self.sizes.items() if key[0] == signal.suite}

    def versions(self, suite: str) -> set[str]:
        return {run.suite_digest for run in self.runs if run.suite == suite}


def _observe(run: RunSummary) -> Iterator[tuple[Topic, str, bool, str]]:
    """What the run shows (True) and what it leaves open (False)."""
    for tally in run.tallies:
        if tally.roots or tally.undecided:
            yield "root", tally.pattern, bool(tally.roots), tally.message
        if tally.undecided:
            yield "undecided", tally.pattern, True, tally.doubt
    # Many different mistakes, each too rare to stand out, still add up to more failing runs.
    if run.failed:
        yield "verdict", "any check fails", True, ""
    for layer, status in run.layers.items():
        if status == "fail":
            yield "verdict", f"the {layer} layer fails", True, ""
    if any(errors.recovered for errors in run.tool_errors.values()):
        yield "errors", "a recovered tool error", True, ""
    if any(errors.unrecovered for errors in run.tool_errors.values()):
        yield "errors", "an unrecovered tool error", True, ""
    if run.tool_errors:
        yield "errors", "any tool error", True, ""
    for tool in run.tool_errors:
        yield "errors", f"an error from {tool}", True, ""


def compare_samples(
    old: Sample, new: Sample, *, by: Sequence[str] = (), alpha: float = ALPHA, gate_tool_errors: bool = False
) -> Comparison:
    """Runs are compared only with runs of the same suite that have the same values of the labels in `by`."""
    if not 0 < alpha < 0.5:
        raise TracelensError(f"alpha must lie between 0 and 0.5, not {alpha}")
    for sample in (old, new):
        require_labels(sample.runs, by)
    before, after = _Side(old.runs, by), _Side(new.runs, by)
    shared = before.sizes.keys() & after.sizes.keys()
    suites = sorted({stratum[0] for stratum in shared})
    edited = [suite for suite in suites if before.versions(suite) != after.versions(suite)]
    # Saved results may come from another version of the suite. A check that one side lacks says nothing of the agent.
    one_sided = sorted(key for key in before.checks.keys() ^ after.checks.keys() if key[0] in edited)
    signals = sorted(
        signal
        for signal in {*before.shows, *after.shows}
        if signal.suite in suites and (signal.suite, signal.name) not in one_sided
    )

    changes: dict[Topic, list[Change]] = defaultdict(list)
    gated: list[Topic] = ["root", "verdict", "errors"] if gate_tool_errors else ["root", "verdict"]
    families: list[list[Topic]] = [gated, ["undecided"], [] if gate_tool_errors else ["errors"]]
    for family in families:
        for signal, change in _test([one for one in signals if one.topic in family], before, after, alpha):
            changes[signal.topic].append(change)
    tests = len({_outline(signal, before, after) for signal in signals if signal.topic in gated})

    critical = [
        Critical(suite, pattern, len(failed), [run for run, _ in failed[:_EXAMPLES]], failed[0][1].message)
        for (suite, pattern), tallies in sorted(after.checks.items())
        if (failed := [(run, tally) for run, tally in tallies if tally.critical and tally.failed])
    ]
    worse = [change.name for topic in gated for change in changes[topic] if is_worse(change)]
    regressions = list(dict.fromkeys([*(one.check for one in critical), *worse]))
    not_compared = [
        *_unmatched(before, after),
        *(f"{name} is a check of only one side's version of the suite {suite}" for suite, name in one_sided),
        *_left_undecided(changes["undecided"], before, after),
    ]
    sizes = [
        [sum(side.sizes[key] for key in shared if key[0] == suite) for side in (before, after)] for suite in suites
    ]
    fewest_old, fewest_new = max(sizes, key=lambda size: 1 / size[0] + 1 / size[1], default=(1, 1))
    each = alpha / max(tests, 1)
    too_few = exact.power(0.5, fewest_old, fewest_new, each) < 0.5
    unchecked = list(dict.fromkeys([*old.unchecked, *new.unchecked]))
    reasons: dict[Verdict, object] = {
        "regression": regressions,
        "unchecked": unchecked,
        "undecided": not_compared,
        "too few runs": too_few,
    }
    return Comparison(
        verdict=next((verdict for verdict, reason in reasons.items() if reason), "no regression"),
        old_runs=len(old.runs),
        new_runs=len(new.runs),
        simulated_runs=old.simulated + new.simulated,
        by=list(by),
        alpha=alpha,
        tests=tests,
        too_few_runs=too_few,
        detectable_rate=exact.detectable(fewest_old, fewest_new, each),
        regressions=regressions,
        critical=critical,
        roots=changes["root"],
        verdicts=changes["verdict"],
        tool_errors=changes["errors"],
        undecided=changes["undecided"],
        not_compared=not_compared,
        unchecked=unchecked,
        notes=[
            *(f"{side}: {note}" for side, sample in (("Old", old), ("New", new)) for note in sample.notes),
            *(f"The two sides were checked with different versions of the suite {suite}." for suite in edited),
        ],
    )


def is_worse(change: Change) -> bool:
    return change.significant and change.change in ("new", "more")


def _outline(signal: _Signal, *sides: _Side) -> object:
    """Equal for signals that the very same runs show. They are one test."""
    return signal.suite, *(tuple(runs.get(signal, ())) for side in sides for runs in (side.shows, side.unknown))


def _test(signals: list[_Signal], before: _Side, after: _Side, alpha: float) -> list[tuple[_Signal, Change]]:
    outlines = {signal: _outline(signal, before, after) for signal in signals}
    tables = {}
    for signal, outline in outlines.items():
        old, new = before.counts(signal), after.counts(signal)
        tables[outline] = [exact.Counts(*old[key], *new[key]) for key in sorted(old.keys() & new.keys())]
    up = dict(zip(tables, exact.adjusted([exact.rise(strata) for strata in tables.values()]), strict=True))
    falls = [exact.rise(counts.swapped() for counts in strata) for strata in tables.values()]
    down = dict(zip(tables, exact.adjusted(falls), strict=True))
    found = [
        (signal, _change(signal, tables[outline], up[outline], down[outline], alpha, before, after))
        for signal, outline in outlines.items()
    ]
    return sorted(found, key=lambda one: (not one[1].significant, -(one[1].difference.value or 0)))


def _change(
    signal: _Signal, strata: list[exact.Counts], up: float, down: float, alpha: float, before: _Side, after: _Side
) -> Change:
    total = exact.Counts(*map(sum, zip(*strata, strict=True)))
    old, new = share(total.old, total.old_runs), share(total.new, total.new_runs)
    estimate, significant = difference(old, new), min(up, down) <= alpha
    # Within strata something can rise while it falls overall. Then the test has the last word.
    direction = down - up if significant else estimate.value or 0
    side = before if direction < 0 or signal not in after.shows else after
    shown = list(side.shows[signal].items())[:_EXAMPLES]
    return Change(
        suite=signal.suite,
        name=signal.name,
        change=("more" if old.count else "new")
        if direction > 0
        else ("less" if new.count else "gone")
        if direction
        else "same",
        significant=significant,
        old=old,
        new=new,
        difference=estimate,
        p=down if direction < 0 else up,
        examples=[side.runs[n].run for n, _ in shown],
        message=shown[0][1],
    )


def _unmatched(before: _Side, after: _Side) -> Iterator[str]:
    for name, side, other in (("old", before, after), ("new", after, before)):
        if lone := sorted(side.sizes.keys() - other.sizes.keys()):
            runs = plural(sum(side.sizes[key] for key in lone), f"{name} run")
            yield f"{runs} had none like them on the other side: {some([' / '.join(key) for key in lone])}"


def _left_undecided(changes: list[Change], before: _Side, after: _Side) -> Iterator[str]:
    """A gate is not passed on a check that has stopped being decided, or on one that has nothing to be held against."""
    by_cause = defaultdict(list)
    for change in changes:
        old, new = (
            [tally for _, tally in side.checks.get((change.suite, change.name), [])] for side in (before, after)
        )
        if change.change == "new" or is_worse(change):
            how = "newly undecided" if change.change == "new" else "undecided more often"
        elif any(tally.critical and tally.undecided for tally in new):
            how = "critical and undecided"
        elif new and all(tally.undecided and not tally.failed for tally in new):
            how = "undecided in every new run"
        elif all(tally.undecided for tally in old) and any(tally.roots for tally in new):
            how = "failing, and undecided in every old run"
        else:
            continue
        by_cause[how, change.message].append(change.name)
    for (how, cause), names in by_cause.items():
        yield f"{some(names)}: {how}: {cause}"
