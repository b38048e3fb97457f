"""The analyses of a study, over any set of runs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import get_args

from msgspec import Struct, structs

from tracelens.analysis.grouping import by_cell, by_check, cells_in
from tracelens.analysis.reliability import Reliability, pass_k, reliability
from tracelens.analysis.sample import Reviews, Sample, require_labels, without_check, without_errors
from tracelens.analysis.statistics.describe import Estimate, Share, Spread, spread
from tracelens.analysis.statistics.tasks import Trials, share_of, task_of
from tracelens.errors import TracelensError
from tracelens.groups import grouped
from tracelens.results.check import Family
from tracelens.results.summary import RunSummary

VERSION = 1
MOST_CELLS, MOST_CONTRASTS = 10_000, 200
REVIEW_LABELS = ("defect", "benign", "ambiguous", "disputed", "untagged")
_DESIGN_LABELS = ("suite", "skill", "domain", "model", "variant", "harness")


class Flagged(Share):
    undecided: int
    """Runs among `of` that are not counted, but have an undecided check that could have failed."""


class RootCount(Struct):
    suite: str
    check: str
    family: Family | None
    runs: Share
    """The share of the suite's runs that have this root."""
    roots: int
    reviews: dict[str, int]
    example: str
    message: str


class UndecidedCount(Struct):
    cause: str
    runs: int
    checks: int


class Cell(Struct):
    labels: dict[str, str]
    runs: int
    passed: Share
    """An undecided run has not passed."""
    pass_k: list[float]
    any_failure: Share
    undecided_checks: int
    score: Spread
    cost_usd: Spread
    input_tokens: Spread
    output_tokens: Spread
    seconds: Spread


class Contrast(Estimate, kw_only=True):
    """How far one label's effect on the score depends on another label.

    The effect is the change in score from the first of `levels` to the second. The contrast is that effect under the
    second value of `across`, minus the effect under the first.
    """

    within: dict[str, str]
    levels: tuple[str, str]
    across: tuple[str, str]
    runs: list[int]
    bootstrap: Estimate
    """The same with a percentile bootstrap interval, which is too narrow in small cells."""


class Sensitivity(Struct):
    label: str
    across: str
    seed: int
    resamples: int
    unadjusted: bool
    """There are several intervals, and each is at 95% on its own."""
    contrasts: list[Contrast]


class Figures(Struct, kw_only=True):
    runs: int
    outcome_passed_but_flagged: Flagged
    final_state_passed_but_flagged: Flagged
    any_failure: Flagged
    mean_failed_checks: float | None
    mean_roots: float | None
    mean_root_groups: float | None
    families: dict[Family, Share]
    roots_by_check: list[RootCount]
    undecided_runs: int
    undecided_checks: int
    undecided_causes: list[UndecidedCount]
    waived_checks: int
    reviews: dict[str, int]
    findings: dict[str, int]
    """The reviewers' own flags, by their tag."""
    passed_with_defect: int
    """The runs that passed, and in which reviewers found a defect all the same."""
    moved_roots: int
    cells: list[Cell]
    reliability: Reliability | None
    sensitivity: Sensitivity | None


class Report(Figures, kw_only=True):
    tracelens_report: int = VERSION
    suites: list[str]
    simulated_runs: int
    by: list[str]
    without_errors: Figures
    without_checks: dict[str, Figures]
    unchecked: list[str]
    notes: list[str]


def make_report(
    sample: Sample,
    *,
    by: Sequence[str] = (),
    sensitivity: tuple[str, str] | None = None,
    without: Sequence[str] = (),
    seed: int = 0,
    reviews: Reviews | None = None,
) -> Report:
    runs = sample.runs
    require_labels(runs, [*by, *(sensitivity or ())])
    labels = list(dict.fromkeys([*(by or _varying_labels(runs, sample.design)), *(sensitivity or ())]))
    if not sensitivity and {"variant", "harness"} <= set(labels):
        sensitivity = "variant", "harness"
    elif not sensitivity and by and len(labels) == 2:
        sensitivity = labels[0], labels[1]
    design, notes = _Design(runs, labels, sensitivity), list(sample.notes)
    if len(design.contrasts) > MOST_CONTRASTS:
        notes.append(f"Sensitivity is left out: these labels give more than {MOST_CONTRASTS} contrasts.")
        design.contrasts = []

    def figures(some: list[RunSummary]) -> Figures:
        return _figures(some, design, seed, reviews or {})

    whole, sound = figures(runs), without_errors(runs)
    return Report(
        **structs.asdict(whole),
        suites=sorted({run.suite for run in runs} - {""}),
        simulated_runs=sample.simulated,
        by=labels,
        without_errors=whole if len(sound) == len(runs) else figures(sound),
        without_checks={name: figures(without_check(runs, name)) for name in without},
        unchecked=sample.unchecked,
        notes=notes,
    )


def _varying_labels(runs: list[RunSummary], design: list[str]) -> list[str]:
    """Those that describe a study's design and tell some runs apart. The suite is left to a label that implies it."""

    def kinds(*names: str) -> int:
        return len(by_cell(runs, names))

    varying = [name for name in dict.fromkeys([*_DESIGN_LABELS, *design]) if name != "task" and kinds(name) > 1]
    return varying[1:] if varying[:1] == ["suite"] and kinds(*varying[1:]) == kinds(*varying) else varying


class _Design:
    """The cells and contrasts of all the runs. Leaving runs out empties a cell, and never removes it."""

    def __init__(self, runs: list[RunSummary], labels: list[str], sensitivity: tuple[str, str] | None) -> None:
        self.labels, self.sensitivity = labels, sensitivity
        rows, columns = cells_in(runs, labels[:-1]), cells_in(runs, labels[-1:])
        if len(rows) * len(columns) > MOST_CELLS:
            raise TracelensError(f"--by {','.join(labels)} gives more than {MOST_CELLS:,} cells")
        self.cells = [row + column for row in rows for column in columns]
        self.contrasts: list[tuple[dict[str, str], tuple[str, str], tuple[str, str]]] = []
        if sensitivity:
            others = [name for name in labels if name not in sensitivity]
            (base, *levels), (first, *across) = ([one for (one,) in cells_in(runs, [name])] for name in sensitivity)
            self.contrasts = [
                (dict(zip(others, within, strict=True)), (base, level), (first, second))
                for within, level, second in product(cells_in(runs, others), levels, across)
            ]


def _figures(runs: list[RunSummary], design: _Design, seed: int, reviews: Reviews) -> Figures:
    right_outcome = [run for run in runs if run.layers["outcome"] == "pass"]
    right_in_the_end = [run for run in runs if {run.layers["outcome"], run.layers["state"]} - {"n/a"} == {"pass"}]
    in_cell = by_cell(runs, design.labels)
    families = [{tally.family for tally in run.tallies} for run in runs]
    roots = list(_roots_by_check(runs, reviews))
    reviewed = [(run, one) for run in runs for one in reviews.get((run.key, run.course, run.run), ())]
    findings = Counter(one.state for _, one in reviewed if one.flag.is_finding)
    missed = {id(run) for run, one in reviewed if one.label == "defect" and not one.flag.is_check and not run.fails}
    moved = [(run, one.flag) for run, one in reviewed if one.moved_to]
    return Figures(
        runs=len(runs),
        outcome_passed_but_flagged=_flagged(right_outcome),
        final_state_passed_but_flagged=_flagged(right_in_the_end),
        any_failure=_flagged(runs),
        mean_failed_checks=spread(run.failed for run in runs).mean,
        mean_roots=spread(sum(tally.roots for tally in run.tallies) for run in runs).mean,
        mean_root_groups=spread(sum(tally.groups for tally in run.tallies) for run in runs).mean,
        families={family: share_of(runs, (family in had for had in families)) for family in get_args(Family)},
        roots_by_check=sorted(roots, key=lambda root: (-root.runs.count / root.runs.of, root.suite, root.check)),
        undecided_runs=sum(bool(run.undecided) for run in runs),
        undecided_checks=sum(run.undecided for run in runs),
        undecided_causes=_undecided_causes(runs),
        waived_checks=sum(run.waived for run in runs),
        reviews={label: sum(root.reviews[label] for root in roots) for label in REVIEW_LABELS},
        findings={label: findings[label] for label in REVIEW_LABELS[:-1]},
        passed_with_defect=len(missed),
        moved_roots=sum((flag.pattern, flag.check, flag.evidence) in run.flags for run, flag in moved),
        cells=[_cell(dict(zip(design.labels, key, strict=True)), in_cell[key]) for key in design.cells],
        reliability=reliability(in_cell, design.labels),
        sensitivity=_sensitivity(in_cell, design, seed),
    )


def _flagged(runs: list[RunSummary]) -> Flagged:
    counted = share_of(runs, (run.fails for run in runs))
    undecided = sum(not run.fails and "undecided" in run.layers.values() for run in runs)
    return Flagged(**structs.asdict(counted), undecided=undecided)


def _roots_by_check(runs: list[RunSummary], reviews: Reviews) -> Iterator[RootCount]:
    tasks = {suite: Counter(map(task_of, own)) for suite, own in grouped(runs, lambda run: run.suite).items()}
    tags = Counter[tuple[str, str, str]]()
    for run in runs:
        states = {one.flag.key: one.state for one in reviews.get((run.key, run.course, run.run), ())}
        for pattern, check, evidence in run.flags:
            tags[run.suite, pattern, states.get((run.key, check, evidence), "untagged")] += 1
    for (suite, pattern), cases in by_check(runs, lambda tally: tally.roots).items():
        run, tally = min(cases, key=lambda case: (case[0].run, case[1].message))
        tagged = {label: tags[suite, pattern, label] for label in REVIEW_LABELS}
        runs_with = Trials(tasks[suite], Counter(task_of(run) for run, _ in cases)).share()
        yield RootCount(suite, pattern, tally.family, runs_with, sum(tagged.values()), tagged, run.run, tally.message)


def _undecided_causes(runs: list[RunSummary]) -> list[UndecidedCount]:
    in_runs = Counter(cause for run in runs for cause in run.doubts)
    open_ = grouped((tally for run in runs for tally in run.tallies if tally.undecided), lambda tally: tally.doubt)
    counts = (UndecidedCount(cause, in_runs[cause], sum(one.undecided for one in own)) for cause, own in open_.items())
    return sorted(counts, key=lambda count: (-count.checks, count.cause))


def _cell(labels: dict[str, str], runs: list[RunSummary]) -> Cell:
    return Cell(
        labels,
        len(runs),
        share_of(runs, (run.verdict == "pass" for run in runs)),
        pass_k(runs),
        share_of(runs, (run.fails for run in runs)),
        sum(run.undecided for run in runs),
        score=spread(run.score for run in runs),
        cost_usd=spread(run.usage.cost_usd for run in runs),
        input_tokens=spread(run.usage.input_tokens for run in runs),
        output_tokens=spread(run.usage.output_tokens for run in runs),
        seconds=spread(run.duration for run in runs),
    )


def _sensitivity(in_cell: Mapping[tuple[str, ...], list[RunSummary]], design: _Design, seed: int) -> Sensitivity | None:
    if not design.sensitivity or not design.contrasts:
        return None
    # numpy is slow to import.
    from tracelens.analysis.statistics.contrast import RESAMPLES, bootstrap, difference_in_differences

    label, across_label = design.sensitivity
    contrasts = []
    for within, levels, across in design.contrasts:
        places = [within | {label: level, across_label: side} for side in across for level in levels]
        cells = [in_cell.get(tuple(place[name] for name in design.labels), []) for place in places]
        scored = [[(task_of(run), score) for run in cell if (score := run.score) is not None] for cell in cells]
        contrasts.append(
            Contrast(
                **structs.asdict(difference_in_differences(scored)),
                within=within,
                levels=levels,
                across=across,
                runs=list(map(len, scored)),
                bootstrap=bootstrap([[score for _, score in cell] for cell in scored], seed),
            )
        )
    several = sum(contrast.low is not None for contrast in contrasts) > 1
    return Sensitivity(label, across_label, seed, RESAMPLES, several, contrasts)
