"""The regression gate: is a new set of runs worse than an old one?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tracelens.analysis.compare.result import ALPHA, Change, Comparison, Critical, Direction, Verdict, is_worse
from tracelens.analysis.compare.signals import ANY_TASK, WORTH_NAMING, Sides, Signal, Topic
from tracelens.analysis.grouping import by_check
from tracelens.analysis.sample import Sample, edited_suites, labels_to_compare_by, require_labels
from tracelens.analysis.statistics import exact
from tracelens.analysis.statistics.describe import Share
from tracelens.analysis.statistics.tasks import change_between
from tracelens.engine.first_release import default_baseline
from tracelens.errors import TracelensError
from tracelens.groups import grouped
from tracelens.results.check import CheckId
from tracelens.results.summary import RunSummary
from tracelens.text import plural, some

_EXAMPLES = 3
_DOUBT = 4
"""A rise in one cell that would be a regression at this many times alpha keeps the gate from passing."""
_PARTLY_VERIFIED = (
    "Some results were saved by tracelens 0.1, which recorded a suite's steps, rules and state checks, but not its "
    "let, tools or routes. An edit to those would not be noticed."
)


def compare_samples(
    old: Sample, new: Sample, *, by: Sequence[str] = (), alpha: float = ALPHA, gate_tool_errors: bool = False
) -> Comparison:
    """Runs are compared only with runs of the same suite that have the same values of the labels in `by`.

    For a study, those are by default its task and its cell.
    """
    by = by or labels_to_compare_by(old, {name: {run.label(name) for run in new.runs} for name in new.design})
    if not 0 < alpha < 0.5:
        raise TracelensError(f"alpha must lie between 0 and 0.5, not {alpha}")
    for sample in (old, new):
        require_labels(sample.runs, by)
    old, new = _with_suite_named(old, new), _with_suite_named(new, old)
    old = replace(old, runs=default_baseline(old.runs, new.runs))
    edited = edited_suites([*old.runs, *new.runs])
    had, has = (by_check(run for run in sample.runs if run.suite in edited).keys() for sample in (old, new))
    one_sided = sorted(had ^ has)
    sides = Sides(_lacking(old.runs, one_sided), _lacking(new.runs, one_sided), by)

    gated: list[Topic] = ["root", "verdict", "errors"] if gate_tool_errors else ["root", "verdict"]
    tests, found = _test(sides, sides.signals(gated, in_cells=True), alpha)
    found += _test(sides, sides.signals(["undecided"]), alpha)[1]
    found += [] if gate_tool_errors else _test(sides, sides.signals(["errors"]), alpha)[1]
    changes: dict[Topic, list[Change]] = defaultdict(list)
    in_cells: list[Change] = []
    for signal, change in found:
        (in_cells if signal.cell else changes[signal.topic]).append(change)

    def is_regression(change: Change) -> bool:
        """Under an edited suite, a rise may be the edit's doing and not the agent's."""
        return is_worse(change) and change.suite not in edited

    critical = list(_critical_failures(new.runs))
    worse = [change.name for topic in gated for change in changes[topic] if is_regression(change)]
    worse += [change.title for change in in_cells if is_regression(change) and change.name not in worse]
    suspected = [change.title for change in in_cells if not change.significant and change.p <= _DOUBT * alpha]
    regressions = list(dict.fromkeys([*(one.check for one in critical), *worse]))
    not_compared = [
        *_unmatched(sides),
        *(f"{name} is a check of only one side's version of the suite {suite}" for suite, name in one_sided),
        *(
            f"the runs were checked with different versions of the suite {suite}; check both sides with one"
            for suite in edited
        ),
        *_left_undecided(changes["undecided"], sides),
    ]
    sizes = ([side.size(strata) for side in sides.both] for (_, cell), strata in sides.strata.items() if not cell)
    fewest_old, fewest_new = max(sizes, key=lambda size: 1 / size[0] + 1 / size[1], default=(1, 1))
    each = exact.level_for_one_more(tests, alpha)
    too_few = exact.power(0.5, fewest_old, fewest_new, each) < 0.5
    unchecked = list(dict.fromkeys([*old.unchecked, *new.unchecked]))
    notes = [f"{side} runs. {note}" for side, sample in (("Old", old), ("New", new)) for note in sample.notes]
    if any(run.suite_digest and not run.full_suite_digest for run in (*old.runs, *new.runs)):
        notes.append(_PARTLY_VERIFIED)
    reasons: dict[Verdict, object] = {
        "regression": regressions,
        "unchecked": unchecked,
        "undecided": not_compared,
        "too few runs": too_few or suspected,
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
        suspected=suspected,
        critical=critical,
        roots=changes["root"],
        verdicts=changes["verdict"],
        tool_errors=changes["errors"],
        cells=in_cells,
        undecided=changes["undecided"],
        not_compared=not_compared,
        unchecked=unchecked,
        notes=notes,
    )


def _with_suite_named(sample: Sample, other: Sample) -> Sample:
    """Saved results need not name their suite. If only one is named on either side, it is that one."""
    known = {run.suite for run in (*other.runs, *sample.runs) if run.suite}
    if len(known) != 1:
        return sample
    (suite,) = known
    runs = [run if run.suite else replace(run, suite=suite) for run in sample.runs]
    return replace(sample, runs=runs)


def _lacking(runs: list[RunSummary], checks: list[tuple[str, str]]) -> list[RunSummary]:
    if not checks:
        return runs
    return [
        replace(run, tallies=[one for one in run.tallies if (run.suite, one.pattern) not in checks]) for run in runs
    ]


def _critical_failures(runs: list[RunSummary]) -> Iterator[Critical]:
    for check, cases in sorted(by_check(runs, lambda tally: tally.critical and tally.failed).items()):
        found = sorted((run.run, tally.message) for run, tally in cases)
        yield Critical(*check, len(found), [run for run, _ in found[:_EXAMPLES]], found[0][1])


def _test(sides: Sides, signals: list[Signal], alpha: float) -> tuple[list[exact.Test], list[tuple[Signal, Change]]]:
    """The distinct tests for a rise, and each signal's change. That of a single cell must be a rise worth naming."""
    alike = grouped(signals, sides.outline).values()
    tables = [sides.counts(same[0]) for same in alike]
    rises = list(map(exact.rise, tables))
    falls = [exact.rise(counts.swapped() for counts in table) for table in tables]
    found = [
        (signal, _change(sides, signal, up, down, alpha))
        for same, rise, up, down in zip(alike, rises, exact.adjusted(rises), exact.adjusted(falls), strict=True)
        for signal in same
        if not signal.cell or rise.p <= max(WORTH_NAMING, alpha)
    ]
    return rises, sorted(found, key=lambda one: (not one[1].significant, -(one[1].difference.value or 0), one[0]))


def _change(sides: Sides, signal: Signal, up: float, down: float, alpha: float) -> Change:
    before, after = sides.both
    trials = [side.trials(signal, sides.strata[signal.suite, signal.cell]) for side in sides.both]
    if "task" in sides.by:  # the test is about these very tasks and not others like them, so the intervals are too
        trials = [side.as_one_task() for side in trials]
    old, new = (side.share() for side in trials)
    estimate, significant = change_between(*trials), min(up, down) <= alpha
    # Within cells something can rise while it falls overall. Then the test has the last word.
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
        cell={name: value for name, value in zip(sides.by, signal.cell, strict=False) if value != ANY_TASK},
    )


def _direction_named(direction: float, old: Share, new: Share) -> Direction:
    if bool(old.count) != bool(new.count):
        return "new" if new.count else "gone"
    return "more" if direction > 0 else "less" if direction < 0 else "same"


def _unmatched(sides: Sides) -> Iterator[str]:
    for name, side, other in (("old", sides.before, sides.after), ("new", sides.after, sides.before)):
        if lone := sorted(side.members.keys() - other.members.keys()):
            runs = plural(side.size(lone), f"{name} run")
            yield f"{runs} had none like them on the other side: {some([' / '.join(key) for key in lone])}"


def _left_undecided(changes: list[Change], sides: Sides) -> Iterator[str]:
    """A gate is not passed on a check that has stopped being decided, or on one that has nothing to be held against."""
    # Which argument happens to need a judge that neither side had is noise. A new kind of undecided check is not.
    familiar = {_kind(signal.name) for signal in sides.before.shows if signal.topic == "undecided"}
    by_cause, named = defaultdict(list), {change.name for change in changes}
    whole_logs = ([run for run in side.runs if not run.incomplete] for side in sides.both)
    checks = [by_check(runs, lambda tally: tally.pattern in named) for runs in whole_logs]
    for change in changes:
        old, new = ([tally for _, tally in side[change.suite, change.name]] for side in checks)
        if is_worse(change) or (change.change == "new" and _kind(change.name) not in familiar):
            how = "newly undecided" if change.change == "new" else "undecided more often"
        elif change.new.rate == 1 or (new and all(tally.undecided and not tally.failed for tally in new)):
            how = "undecided in every new run"
        elif old and all(tally.undecided for tally in old) and any(tally.roots for tally in new):
            how = "failing, and undecided in every old run"
        else:
            continue
        by_cause[how, change.message].append(change.name)
    for run in sides.after.runs:
        for tally in run.tallies:
            if tally.critical and tally.undecided:
                by_cause["critical, and undecided", tally.doubt].append(tally.pattern)
    for (how, cause), names in by_cause.items():
        yield f"{some(list(dict.fromkeys(names)))}: {how}: {cause}"


def _kind(pattern: str) -> str:
    """Each rule is a kind of its own."""
    return CheckId.parse(pattern).kind or pattern
