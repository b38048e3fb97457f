"""The regression gate: is a new set of runs worse than an old one?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from tracelens.analysis.compare.result import ALPHA, Change, Comparison, Critical, Direction, Verdict, is_worse
from tracelens.analysis.figures import natural
from tracelens.analysis.sample import Sample, require_labels
from tracelens.analysis.statistics import exact
from tracelens.analysis.statistics.describe import Share, difference, share
from tracelens.errors import TracelensError
from tracelens.results.summary import RunSummary, Tally
from tracelens.text import plural, some

_EXAMPLES = 3

Topic = Literal["root", "verdict", "errors", "undecided"]


class _Signal(NamedTuple):
    """Something that a run shows or does not."""

    suite: str
    topic: Topic
    name: str


class _Side:
    """Which of one side's runs show each signal, and in which it is not known."""

    def __init__(self, runs: list[RunSummary], by: Sequence[str]) -> None:
        self.runs = sorted(runs, key=lambda run: natural(run.run))
        self.strata = [(run.suite, *map(run.label, by)) for run in self.runs]
        self.sizes = Counter(self.strata)
        self.shows: dict[_Signal, dict[int, str]] = defaultdict(dict)
        self.unknown: dict[_Signal, list[int]] = defaultdict(list)
        self.checks: dict[tuple[str, str], list[Tally]] = defaultdict(list)
        """Of the runs whose logs are whole."""
        for n, run in enumerate(self.runs):
            for topic, name, shown, message in _observe(run):
                if shown:
                    self.shows[_Signal(run.suite, topic, name)][n] = message
                else:
                    self.unknown[_Signal(run.suite, topic, name)].append(n)
            for tally in () if run.incomplete else run.tallies:
                self.checks[run.suite, tally.pattern].append(tally)

    def counts(self, signal: _Signal) -> dict[tuple[str, ...], tuple[int, int]]:
        shown, unknown = (Counter(self.strata[n] for n in runs.get(signal, ())) for runs in (self.shows, self.unknown))
        return {key: (shown[key], size - unknown[key]) for key, size in self.sizes.items() if key[0] == signal.suite}


def _observe(run: RunSummary) -> Iterator[tuple[Topic, str, bool, str]]:
    """What the run shows (True) and what it leaves open (False)."""
    for tally in run.tallies:
        if tally.roots or tally.undecided:
            yield "root", tally.pattern, bool(tally.roots), tally.message
        if tally.undecided and not run.incomplete:
            yield "undecided", tally.pattern, True, tally.doubt
    if run.incomplete and run.undecided:
        yield "undecided", "checks of an incomplete log", True, run.incomplete
    # Many different mistakes, each too rare to stand out, still add up to more failing runs.
    if run.fails:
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
    for tool, errors in run.tool_errors.items():
        yield "errors", f"an error from {tool}", True, errors.first


def compare_samples(
    old: Sample, new: Sample, *, by: Sequence[str] = (), alpha: float = ALPHA, gate_tool_errors: bool = False
) -> Comparison:
    """Runs are compared only with runs of the same suite that have the same values of the labels in `by`."""
    if not 0 < alpha < 0.5:
        raise TracelensError(f"alpha must lie between 0 and 0.5, not {alpha}")
    for sample in (old, new):
        require_labels(sample.runs, by)
    old, new = _with_suite_named(old, new), _with_suite_named(new, old)
    edited, one_sided = _suite_edits(old.runs, new.runs)
    before, after = (_Side(_lacking(sample.runs, one_sided), by) for sample in (old, new))
    shared = before.sizes.keys() & after.sizes.keys()
    suites = sorted({stratum[0] for stratum in shared})
    signals = sorted(signal for signal in {*before.shows, *after.shows} if signal.suite in suites)

    changes: dict[Topic, list[Change]] = defaultdict(list)
    gated: list[Topic] = ["root", "verdict", "errors"] if gate_tool_errors else ["root", "verdict"]
    families: list[list[Topic]] = [gated, ["undecided"], [] if gate_tool_errors else ["errors"]]
    for family in families:
        for signal, change in _test([one for one in signals if one.topic in family], before, after, alpha):
            changes[signal.topic].append(change)
    tests = _tables([signal for signal in signals if signal.topic in gated], before, after)

    critical = list(_critical_failures(new.runs))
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
    each = exact.level_for_one_more([exact.rise(strata) for strata in tests.values()], alpha)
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
        tests=len(tests),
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
            *(f"{side} runs. {note}" for side, sample in (("Old", old), ("New", new)) for note in sample.notes),
            *(f"The two sides were checked with different versions of the suite {suite}." for suite in edited),
        ],
    )


def _with_suite_named(sample: Sample, other: Sample) -> Sample:
    """Saved results need not name their suite. If only one is named on either side, it is that one."""
    known = {run.suite: run.suite_digest for run in (*other.runs, *sample.runs) if run.suite}
    if len(known) != 1:
        return sample
    ((suite, digest),) = known.items()
    runs = [run if run.suite else replace(run, suite=suite, suite_digest=digest) for run in sample.runs]
    return replace(sample, runs=runs)


def _suite_edits(old: list[RunSummary], new: list[RunSummary]) -> tuple[list[str], list[tuple[str, str]]]:
    """The suites that the sides were checked with different versions of, and the checks that one side lacks."""
    before, after = ({(run.suite, run.suite_digest) for run in runs} for runs in (old, new))
    edited = {suite for suite, _ in before ^ after} & dict(before).keys() & dict(after).keys()
    had, has = ({(run.suite, tally.pattern) for run in runs for tally in run.tallies} for runs in (old, new))
    return sorted(edited), sorted(check for check in had ^ has if check[0] in edited)


def _lacking(runs: list[RunSummary], checks: list[tuple[str, str]]) -> list[RunSummary]:
    if not checks:
        return runs
    return [
        replace(run, tallies=[one for one in run.tallies if (run.suite, one.pattern) not in checks]) for run in runs
    ]


def _critical_failures(runs: list[RunSummary]) -> Iterator[Critical]:
    failures = defaultdict(list)
    for run in runs:
        for tally in run.tallies:
            if tally.critical and tally.failed:
                failures[run.suite, tally.pattern].append((run.run, tally.message))
    for (suite, pattern), found in sorted(failures.items()):
        found.sort()
        yield Critical(suite, pattern, len(found), [run for run, _ in found[:_EXAMPLES]], found[0][1])


def _outline(signal: _Signal, *sides: _Side) -> object:
    """Equal for signals that the very same runs show. They are one test."""
    return signal.suite, *(tuple(runs.get(signal, ())) for side in sides for runs in (side.shows, side.unknown))


def _tables(signals: list[_Signal], before: _Side, after: _Side) -> dict[object, list[exact.Counts]]:
    """The counts in each stratum, by outline."""
    tables = {}
    for signal in signals:
        old, new = before.counts(signal), after.counts(signal)
        strata = sorted(old.keys() & new.keys())
        tables[_outline(signal, before, after)] = [exact.Counts(*old[key], *new[key]) for key in strata]
    return tables


def _test(signals: list[_Signal], before: _Side, after: _Side, alpha: float) -> list[tuple[_Signal, Change]]:
    outlines, tables = {signal: _outline(signal, before, after) for signal in signals}, _tables(signals, before, after)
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
    direction = down - up if significant else round(estimate.value or 0, 3)
    side = after if new.count and (direction >= 0 or not old.count) else before if signal in before.shows else after
    shown = list(side.shows[signal].items())[:_EXAMPLES]
    return Change(
        suite=signal.suite,
        name=signal.name,
        change=_direction_named(direction, old, new),
        significant=significant,
        old=old,
        new=new,
        difference=estimate,
        p=down if direction < 0 else up,
        examples=[side.runs[n].run for n, _ in shown],
        message=shown[0][1],
    )


def _direction_named(direction: float, old: Share, new: Share) -> Direction:
    if bool(old.count) != bool(new.count):
        return "new" if new.count else "gone"
    return "more" if direction > 0 else "less" if direction < 0 else "same"


def _unmatched(before: _Side, after: _Side) -> Iterator[str]:
    for name, side, other in (("old", before, after), ("new", after, before)):
        if lone := sorted(side.sizes.keys() - other.sizes.keys()):
            runs = plural(sum(side.sizes[key] for key in lone), f"{name} run")
            yield f"{runs} had none like them on the other side: {some([' / '.join(key) for key in lone])}"


def _left_undecided(changes: list[Change], before: _Side, after: _Side) -> Iterator[str]:
    """A gate is not passed on a check that has stopped being decided, or on one that has nothing to be held against."""
    # Which argument happens to need a judge that neither side had is noise. A new kind of undecided check is not.
    familiar = {signal.name.rpartition(".")[2] for signal in before.shows if signal.topic == "undecided"}
    by_cause = defaultdict(list)
    for change in changes:
        old, new = (side.checks.get((change.suite, change.name), []) for side in (before, after))
        if is_worse(change) or (change.change == "new" and change.name.rpartition(".")[2] not in familiar):
            how = "newly undecided" if change.change == "new" else "undecided more often"
        elif change.new.rate == 1 or (new and all(tally.undecided and not tally.failed for tally in new)):
            how = "undecided in every new run"
        elif old and all(tally.undecided for tally in old) and any(tally.roots for tally in new):
            how = "failing, and undecided in every old run"
        else:
            continue
        by_cause[how, change.message].append(change.name)
    for run in after.runs:
        for tally in run.tallies:
            if tally.critical and tally.undecided:
                by_cause["critical, and undecided", tally.doubt].append(tally.pattern)
    for (how, cause), names in by_cause.items():
        yield f"{some(list(dict.fromkeys(names)))}: {how}: {cause}"
