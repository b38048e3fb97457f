"""The regression gate: is a new set of runs worse than an old one?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import comb, prod

from msgspec.structs import replace

from tracelens.analysis.compare.result import ALPHA, Change, Comparison, Critical, Direction, Verdict, is_worse
from tracelens.analysis.compare.signals import ANY_TASK, Cell, Side, Signal, Topic
from tracelens.analysis.sample import Sample, edited_suites, labels_to_compare_by, require_labels
from tracelens.analysis.statistics import exact
from tracelens.analysis.statistics.describe import Share
from tracelens.analysis.statistics.tasks import change_between
from tracelens.engine.first_release import default_baseline
from tracelens.errors import TracelensError
from tracelens.results.check import CheckId
from tracelens.results.summary import RunSummary
from tracelens.text import plural, some

_EXAMPLES = 3
_WORTH_NAMING = 0.05
"""A rise in one cell is named if its p is this small, before allowing for the other tests."""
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
    edited, one_sided = _suite_edits(old.runs, new.runs)
    before, after = (Side(_lacking(sample.runs, one_sided), by) for sample in (old, new))
    shared = before.sizes.keys() & after.sizes.keys()
    suites = sorted({stratum[0] for stratum in shared})
    signals = sorted(signal for signal in {*before.shows, *after.shows} if signal.suite in suites)
    gated: list[Topic] = ["root", "verdict", "errors"] if gate_tool_errors else ["root", "verdict"]
    telling = _telling_cells(before, after)
    signals = [one for one in signals if not one.cell or (one.cell in telling and one.topic in gated)]

    changes: dict[Topic, list[Change]] = defaultdict(list)
    in_cells: list[Change] = []
    families: list[list[Topic]] = [gated, ["undecided"], [] if gate_tool_errors else ["errors"]]
    for family in families:
        for signal, change in _test([one for one in signals if one.topic in family], before, after, alpha, by):
            (in_cells if signal.cell else changes[signal.topic]).append(change)
    tests = _tables([signal for signal in signals if signal.topic in gated], before, after)

    def is_regression(change: Change) -> bool:
        """Under an edited suite, a rise may be the edit's doing and not the agent's."""
        return is_worse(change) and change.suite not in edited

    critical = list(_critical_failures(new.runs))
    worse = [change.name for topic in gated for change in changes[topic] if is_regression(change)]
    worse += [change.title for change in in_cells if is_regression(change) and change.name not in worse]
    suspected = [change.title for change in in_cells if not change.significant and change.p <= _DOUBT * alpha]
    regressions = list(dict.fromkeys([*(one.check for one in critical), *worse]))
    not_compared = [
        *_unmatched(before, after),
        *(f"{name} is a check of only one side's version of the suite {suite}" for suite, name in one_sided),
        *(
            f"the runs were checked with different versions of the suite {suite}; check both sides with one"
            for suite in edited
        ),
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
        notes=[
            *(f"{side} runs. {note}" for side, sample in (("Old", old), ("New", new)) for note in sample.notes),
            *(
                [_PARTLY_VERIFIED]
                if any(run.suite_digest and not run.full_suite_digest for run in (*old.runs, *new.runs))
                else []
            ),
        ],
    )


def _with_suite_named(sample: Sample, other: Sample) -> Sample:
    """Saved results need not name their suite. If only one is named on either side, it is that one."""
    known = {run.suite for run in (*other.runs, *sample.runs) if run.suite}
    if len(known) != 1:
        return sample
    (suite,) = known
    runs = [run if run.suite else replace(run, suite=suite) for run in sample.runs]
    return replace(sample, runs=runs)


def _suite_edits(old: list[RunSummary], new: list[RunSummary]) -> tuple[list[str], list[tuple[str, str]]]:
    """The suites that the sides were checked with different versions of, and the checks that one side lacks."""
    edited = edited_suites([*old, *new])
    had, has = ({(run.suite, tally.pattern) for run in runs for tally in run.tallies} for runs in (old, new))
    return edited, sorted(check for check in had ^ has if check[0] in edited)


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


def _telling_cells(before: Side, after: Side) -> set[Cell]:
    """The cells that are tested on their own: one of several in its suite, with enough runs to show anything."""
    shared = before.sizes.keys() & after.sizes.keys()
    in_suite = Counter(cell[0] for cell in shared)
    telling = set()
    for cell, own in after.parts.items():
        parts = own & shared
        is_another_cell = ANY_TASK in cell and len(parts) == 1
        ways = prod(comb(before.sizes[part] + after.sizes[part], after.sizes[part]) for part in parts)
        if not is_another_cell and len(parts) < in_suite[cell[0]] and ways >= 1 / _WORTH_NAMING:
            telling.add(cell)
    return telling


def _cells_of(signal: Signal, before: Side, after: Side) -> list[Cell]:
    if signal.cell:
        return sorted(before.parts[signal.cell] & after.parts[signal.cell])
    return sorted(cell for cell in before.sizes.keys() & after.sizes.keys() if cell[0] == signal.suite)


def _outline(signal: Signal, *sides: Side) -> object:
    """Equal for signals that the very same runs show. They are one test."""
    shown = (tuple(runs.get(signal, ())) for side in sides for runs in (side.shows, side.unknown))
    return signal.suite, signal.cell, *shown


def _tables(signals: list[Signal], before: Side, after: Side) -> dict[object, list[exact.Counts]]:
    """The counts in each cell, by outline."""
    tables = {}
    for signal in signals:
        cells = _cells_of(signal, before, after)
        pairs = zip(before.counts(signal, cells), after.counts(signal, cells), strict=True)
        tables[_outline(signal, before, after)] = [exact.Counts(*old, *new) for old, new in pairs]
    return tables


def _test(
    signals: list[Signal], before: Side, after: Side, alpha: float, by: Sequence[str]
) -> list[tuple[Signal, Change]]:
    """Tests each signal for a change. A signal of a single cell is returned only if it rose enough to mention."""
    tables = _tables(signals, before, after)
    rises = {outline: exact.rise(cells) for outline, cells in tables.items()}
    up = dict(zip(tables, exact.adjusted(list(rises.values())), strict=True))
    falls = [exact.rise(counts.swapped() for counts in cells) for cells in tables.values()]
    down = dict(zip(tables, exact.adjusted(falls), strict=True))
    found = []
    for signal in signals:
        outline = _outline(signal, before, after)
        if not signal.cell or rises[outline].p <= max(_WORTH_NAMING, alpha):
            change = _change(signal, up[outline], down[outline], alpha, before, after, "task" in by)
            change.cell = {name: value for name, value in zip(by, signal.cell[1:], strict=False) if value != ANY_TASK}
            found.append((signal, change))
    return sorted(found, key=lambda one: (not one[1].significant, -(one[1].difference.value or 0)))


def _change(
    signal: Signal, up: float, down: float, alpha: float, before: Side, after: Side, same_tasks: bool
) -> Change:
    trials = [side.trials(signal, _cells_of(signal, before, after)) for side in (before, after)]
    if same_tasks:  # the test is about these very tasks and not others like them, so the intervals are too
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
    )


def _direction_named(direction: float, old: Share, new: Share) -> Direction:
    if bool(old.count) != bool(new.count):
        return "new" if new.count else "gone"
    return "more" if direction > 0 else "less" if direction < 0 else "same"


def _unmatched(before: Side, after: Side) -> Iterator[str]:
    for name, side, other in (("old", before, after), ("new", after, before)):
        if lone := sorted(side.sizes.keys() - other.sizes.keys()):
            runs = plural(sum(side.sizes[key] for key in lone), f"{name} run")
            yield f"{runs} had none like them on the other side: {some([' / '.join(key) for key in lone])}"


def _left_undecided(changes: list[Change], before: Side, after: Side) -> Iterator[str]:
    """A gate is not passed on a check that has stopped being decided, or on one that has nothing to be held against."""
    # Which argument happens to need a judge that neither side had is noise. A new kind of undecided check is not.
    familiar = {_kind(signal.name) for signal in before.shows if signal.topic == "undecided"}
    by_cause = defaultdict(list)
    for change in changes:
        old, new = (side.checks.get((change.suite, change.name), []) for side in (before, after))
        if is_worse(change) or (change.change == "new" and _kind(change.name) not in familiar):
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


def _kind(pattern: str) -> str:
    """Each rule is a kind of its own."""
    return CheckId.parse(pattern).kind or pattern
