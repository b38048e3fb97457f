"""Builds the document that `report` shows."""

from collections.abc import Iterator

from tracelens.analysis.figures import NOT_ESTIMABLE, percent, percent_range
from tracelens.analysis.report import REVIEW_LABELS, Contrast, Figures, Flagged, Report, RootCount
from tracelens.analysis.statistics.describe import Share, Spread
from tracelens.render.cells import MOST_ROWS, over_trials, pass_rates, scores
from tracelens.render.document import Bar, Block, Cell, Document, Headline, Sections, Table, Text
from tracelens.render.parts import (
    counted,
    difference_span,
    folded_table,
    left_out,
    listed,
    share_bar,
    simulated_warning,
)
from tracelens.results.check import Family
from tracelens.text import plural, some

FAMILIES: dict[Family, str] = {
    "data": "data or numerical consistency",
    "missing": "missing phase or tool",
    "allowlist": "allowlist",
    "surplus": "redundancy or count",
    "order": "order",
    "rule": "another rule of the suite",
}
_FIRST_ROOTS, _FEW_CELLS = 15, 6
_MOST_CAUSES = 8
_MEASURES = {
    "Cost": ("cost_usd", "${:,.3f}"),
    "Tokens in": ("input_tokens", "{:,.0f}"),
    "Tokens out": ("output_tokens", "{:,.0f}"),
    "Runtime": ("seconds", "{:,.1f} s"),
}


def report_document(report: Report) -> Document:
    opening = simulated_warning(report.simulated_runs, report.runs)
    if report.unchecked:
        opening.append(Text("Some runs could not be checked, and are in none of these figures.", "fail"))
    opening.append(Headline([(name, _headline(flagged)) for name, flagged in _flagged(report).items()]))
    subtitle = plural(report.runs, "run")
    if report.suites:
        subtitle += f" · suite{'s' * (len(report.suites) > 1)} {some(report.suites, 6)}"
    about_scores = _ABOUT_SCORES + _ABOUT_DOUBT * bool(report.undecided_checks)
    sections: Sections = {
        "Pass rate": [*pass_rates(report, report.by), Text(_ABOUT_RATES, "muted")],
        "Likely roots": _roots(report),
        "Reliability over trials": over_trials(report, report.by),
        "Suite score": [*scores(report, report.by), Text(about_scores, "muted")],
        "Sensitivity": [*_contrasts(report), *_about_contrasts(report)],
        "Undecided checks": _undecided(report),
        "What reviewers made of the roots": _reviews(report),
        "Without external or unrecovered errors": _without_errors(report),
        **{f"Without {name}": _beside(report, rest) for name, rest in report.without_checks.items()},
        "Cost, tokens and runtime": _usage(report),
        "Not checked": listed(report.unchecked),
        "Notes": listed(report.notes),
    }
    return Document("Process report", subtitle, opening, sections)


_ABOUT_RATES = "The runs that passed every check, with the 95% interval. A count with ? is of undecided runs."
_ABOUT_SCORES = (
    "Mean ± standard deviation. A score is the share of a run's decided checks that passed. "
    "It is not the probability that a run is right."
)
_ABOUT_DOUBT = " A count with ? is of undecided checks; a run that is mostly undecided has no score."


def _flagged(figures: Figures) -> dict[str, Flagged]:
    return {
        "Pass the outcome layer, yet fail another check": figures.outcome_passed_but_flagged,
        "Pass every final-state check, yet fail a trajectory check": figures.final_state_passed_but_flagged,
        "Fail any check": figures.any_failure,
    }


def _headline(flagged: Flagged) -> Text:
    if flagged.rate is None or flagged.low is None or flagged.high is None:
        return Text(NOT_ESTIMABLE, "muted", "no run passes those checks")
    detail = f"{counted(flagged)} runs, 95% interval {percent_range(flagged.low, flagged.high)}"
    detail += f"; {flagged.undecided:,} more undecided" if flagged.undecided else ""
    return Bar(percent(flagged.rate), detail=detail, value=flagged.rate, interval=(flagged.low, flagged.high))


def _roots(report: Report) -> Iterator[Block]:
    if not report.roots_by_check:
        yield Text("No check failed.")
        return
    yield Text(_means(report))
    families = [
        (FAMILIES[name], counted(one), share_bar(one))
        for name, one in report.families.items()
        if one.count or name != "rule"
    ]
    yield Table(["family", "runs", "share (95% interval)"], families)
    yield Text("A run counts once in each family that it has a root in.", "muted")
    head = [*_naming(report), "runs", "share (95% interval)"]
    rows = [[*_named(report, root), counted(root.runs), share_bar(root.runs)] for root in report.roots_by_check]
    yield from folded_table(head, rows, _FIRST_ROOTS, "rarer check")


def _naming(report: Report) -> list[str]:
    return ["check", "suite"] if len(report.suites) > 1 else ["check"]


def _named(report: Report, root: RootCount) -> list[Cell]:
    return [getattr(root, field) for field in _naming(report)]


def _contrasts(figures: Figures) -> Iterator[Block]:
    if not (sensitivity := figures.sensitivity):
        return
    contrasts = sensitivity.contrasts
    widest = max(abs(bound or 0) for contrast in contrasts for bound in (contrast.low, contrast.high)) or 1
    # What is the same for every contrast is said once, above the table.
    pairs = {
        sensitivity.label: [one.levels for one in contrasts],
        sensitivity.across: [one.across for one in contrasts],
    }
    varying = {name: values for name, values in pairs.items() if len(set(values)) > 1}
    label, across = (name if name in varying else f"{name} ({' → '.join(pairs[name][0])})" for name in pairs)
    yield Text(f"How the effect of {label} on the score changes with {across}:")
    rows: list[list[Cell]] = [
        [*one.within.values(), *(" → ".join(values[n]) for values in varying.values()), _span(one, widest)]
        for n, one in enumerate(contrasts)
    ]
    yield Table([*contrasts[0].within, *varying, "points (95% interval)"], rows)


def _span(contrast: Contrast, widest: float) -> Text:
    includes_zero = (contrast.low or 0) <= 0 <= (contrast.high or 0)
    return difference_span(contrast, widest, "plain" if includes_zero else "waived")


def _about_contrasts(report: Report) -> Iterator[Block]:
    if not (sensitivity := report.sensitivity):
        return
    said = "A difference in differences of the mean score."
    if sensitivity.unadjusted:
        said += " The intervals are unadjusted: among several, one may miss zero by chance."
    if any(one.value is not None and one.low is None for one in sensitivity.contrasts):
        said += " An interval needs two runs in each cell, and ten in all that are off their cell's usual score."
    yield Text(said, "muted")


def _undecided(report: Report) -> Iterator[Block]:
    if not report.undecided_checks:
        yield Text("None.")
        return
    yield Text(
        f"{plural(report.undecided_checks, 'check')} in {plural(report.undecided_runs, 'run')} lacked evidence. "
        "They count neither as passed nor as failed."
    )
    causes = report.undecided_causes
    yield Table(["cause", "runs", "checks"], [(one.cause, one.runs, one.checks) for one in causes[:_MOST_CAUSES]])
    yield from left_out(causes, _MOST_CAUSES, "cause")


def _reviews(report: Report) -> Iterator[Block]:
    total = sum(report.reviews.values())
    labels = [label for label in REVIEW_LABELS if report.reviews[label] or label != "disputed"]
    if total and total == report.reviews["untagged"]:
        yield Text(f"No defect, benign or ambiguous tag yet: {plural(total, 'root')} untagged.")
    elif total:
        shares = {label: report.reviews[label] / total for label in labels}
        bars = [(label, report.reviews[label], Bar(percent(part), value=part)) for label, part in shares.items()]
        yield Table(["tag", "roots", "share"], bars)
        tagged = [root for root in report.roots_by_check if root.reviews["untagged"] < root.roots]
        rows = [[*_named(report, root), *(root.reviews[label] for label in labels)] for root in tagged]
        yield Table([*_naming(report), *labels], rows, "By check", folded=True)
    if report.moved_roots:
        yield Text(f"Reviewers moved {plural(report.moved_roots, 'root')} to where the run really went wrong.")
    if found := sum(report.findings.values()):
        tags = ", ".join(f"{count:,} {label}" for label, count in report.findings.items() if count)
        yield Text(f"Reviewers recorded {plural(found, 'finding')} of their own: {tags}.")
    if report.passed_with_defect:
        yield Text(f"They found a defect in {plural(report.passed_with_defect, 'run')} in which no check failed.")
    if report.waived_checks:
        yield Text(f"Waivers cover {plural(report.waived_checks, 'more failure')}, which count as passed.")


def _without_errors(report: Report) -> Iterator[Block]:
    dropped = report.runs - report.without_errors.runs
    if not dropped:
        yield Text("No run had one, so the figures are the same.")
        return
    yield Text(
        f"This leaves out {plural(dropped, 'run')} with an outage, an incomplete log or a failed call never made good."
    )
    yield from _beside(report, report.without_errors)


def _beside(report: Report, rest: Figures) -> Iterator[Block]:
    pairs: list[tuple[str, Share, Share]] = [
        (name, one, _flagged(rest)[name]) for name, one in _flagged(report).items()
    ]
    pairs += [
        (f"Root: {FAMILIES[name]}", one, rest.families[name]) for name, one in report.families.items() if one.count
    ]
    rows = [
        (name, NOT_ESTIMABLE if whole.rate is None else percent(whole.rate), counted(part), share_bar(part))
        for name, whole, part in pairs
    ]
    yield Table(["", "with", "runs", "without (95% interval)"], rows)
    if rest.runs:
        yield Text(_means(rest))
    yield from pass_rates(rest, report.by, "Pass rate")
    yield from scores(rest, report.by, "Suite score")
    yield from _contrasts(rest)


def _usage(report: Report) -> Iterator[Block]:
    filled = [cell for cell in report.cells if cell.runs]
    cells, head = filled[:MOST_ROWS], report.by or [""]
    names: list[list[Cell]] = [[*cell.labels.values()] or ["all runs"] for cell in cells]
    known = {
        title: [_spread(getattr(cell, measure), form) for cell in cells]
        for title, (measure, form) in _MEASURES.items()
        if any(getattr(cell, measure).known for cell in cells)
    }
    folded = len(cells) > _FEW_CELLS
    if known and folded:
        means = [name + [spreads[n][1] for spreads in known.values()] for n, name in enumerate(names)]
        yield Table([*head, *map(str.lower, known)], means, "Means")
    for title, spreads in known.items():
        rows = [name + spread for name, spread in zip(names, spreads, strict=True)]
        title += ": median, deviation and range" * folded
        yield Table([*head, "known", "mean", "median", "deviation", "min", "max"], rows, title, folded=folded)
    unknown = [title.lower() for title in _MEASURES if title not in known]
    yield from left_out(filled, MOST_ROWS, "cell")
    none = f" No log gives {some(unknown, 4)}." if unknown else ""
    yield Text(f"Each figure is over the runs whose log gives it: unknown is never counted as 0.{none}", "muted")


def _spread(spread: Spread, form: str) -> list[Cell]:
    known = f"{spread.known:,} of {spread.known + spread.unknown:,}"
    if not spread.known:
        return [known, Text("unknown", "muted"), *[""] * 4]
    values = spread.mean, spread.median, spread.deviation, spread.min, spread.max
    return [known, *("–" if value is None else form.format(value) for value in values)]


def _means(figures: Figures) -> str:
    said = f"On average a run fails {figures.mean_failed_checks:,.2f} checks, from {figures.mean_roots:,.2f} roots"
    if figures.mean_root_groups == figures.mean_roots:
        return f"{said}."
    return f"{said} ({figures.mean_root_groups:,.2f} when the same root in several copies of a step counts once)."
