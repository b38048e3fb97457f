"""What a comparison says, and in what order."""

from collections.abc import Iterator

from tracelens.study.compare import Change, Comparison, is_worse
from tracelens.study.documents.model import Block, Cell, Document, Listing, Section, Span, Table, Text, Tone
from tracelens.study.documents.parts import counted, left_out, listed, simulated_warning
from tracelens.study.figures import NOT_ESTIMABLE, percent, points
from tracelens.study.statistics.describe import Share
from tracelens.study.statistics.exact import RARE
from tracelens.text import clip, plural, some

_MOST_CHANGES = 20
_WORDS = {"new": "▲ new", "more": "▲ more", "less": "▼ less", "gone": "▼ gone", "same": "same"}


def comparison_document(comparison: Comparison) -> Document:
    changes = [*comparison.roots, *comparison.verdicts, *comparison.tool_errors, *comparison.undecided]
    several = len({change.suite for change in changes}) > 1
    opening = [*simulated_warning(comparison.simulated_runs, comparison.old_runs + comparison.new_runs)]
    opening.append(_verdict(comparison))
    if noisier := [c.name for c in comparison.tool_errors if is_worse(c) and c.name not in comparison.regressions]:
        detail = "Tool errors fail the gate only with --gate-tool-errors."
        opening.append(Text(f"The process has changed. More runs have {some(noisier)}.", "undecided", detail))
    critical = [
        Text(f"{one.check} fails in {plural(one.runs, 'new run')}: {one.message}", detail=some(one.examples))
        for one in comparison.critical
    ]
    sections = [
        Section("Critical checks", [Listing(critical)] if critical else []),
        *listed("Not checked", comparison.unchecked),
        *listed("Not compared", comparison.not_compared),
        Section("Likely roots", list(_changes(comparison.roots, "root", several)) or [Text("None on either side.")]),
        Section("Verdicts", list(_changes(comparison.verdicts, "runs in which", several))),
        Section("Tool errors", list(_changes(comparison.tool_errors, "runs with", several))),
        Section("Undecided checks", list(_changes(comparison.undecided, "check", several))),
        Section("What this could find", [Text(_reach(comparison))]),
        *listed("Notes", comparison.notes),
    ]
    alike = f", compared within each {', '.join(comparison.by)}" if comparison.by else ""
    subtitle = f"{plural(comparison.old_runs, 'old run')}, {plural(comparison.new_runs, 'new run')}{alike}"
    return Document("Process comparison", subtitle, opening, [section for section in sections if section.blocks])


def _verdict(comparison: Comparison) -> Text:
    match comparison.verdict:
        case "regression":
            return Text(f"✗ Regression: {some(comparison.regressions, 4)}", "fail")
        case "unchecked":
            return Text("? Not passed: some runs could not be checked", "fail")
        case "undecided":
            return Text("? Not passed: some runs or checks could not be compared", "undecided")
        case "too few runs":
            return Text(
                "? Too few runs to tell: no regression was found, but even a large one could be missed", "undecided"
            )
        case "no regression":
            return Text("✓ No regression", "pass")


def _changes(changes: list[Change], noun: str, name_suites: bool) -> Iterator[Block]:
    if not changes:
        return
    # Those beyond chance, then the largest either way; shown with the worst first.
    by_size = sorted(changes, key=lambda change: (not change.significant, -abs(change.difference.value or 0)))
    shown = [change for change in changes if change in by_size[:_MOST_CHANGES]]
    rows: list[list[Cell]] = [
        [
            Text(change.name, "strong" if change.significant else "plain", change.suite * name_suites),
            _rate(change.old),
            _rate(change.new),
            _difference(change),
        ]
        for change in shown
    ]
    yield Table([noun, "old", "new", "change in points (95% interval)"], rows)
    yield from left_out(changes, _MOST_CHANGES, "row")
    worth_a_look = [change for change in shown if change.significant or (change.change == "new" and noun == "root")]
    if worth_a_look:
        yield Listing(
            [
                Text(f"{one.name}: {clip(one.message, 200)}".removesuffix(": "), detail=f"e.g. {some(one.examples)}")
                for one in worth_a_look
            ]
        )


def _rate(share: Share) -> Text:
    return Text(NOT_ESTIMABLE, "muted") if share.rate is None else Text(percent(share.rate), detail=counted(share))


def _difference(change: Change) -> Text:
    value, low, high = change.difference.value, change.difference.low, change.difference.high
    if value is None or low is None or high is None:
        return Text(NOT_ESTIMABLE, "muted")
    tone: Tone = "fail" if is_worse(change) else "pass" if change.significant else "muted"
    p = "p < 0.001" if change.p < 0.001 else f"p = {change.p:.3f}"
    judgement = "" if change.change == "same" else f", {p}" if change.significant else ", within noise"
    text = f"{points(value)} ({points(low)} to {points(high)})"
    return Span(text, tone, _WORDS[change.change] + judgement, value=value, low=low, high=high)


def _reach(comparison: Comparison) -> str:
    found = comparison.detectable_rate
    reach = (
        f"a root that goes from {RARE:.0%} of runs to about {found:.0%} is caught four times in five"
        if found
        else "not even a root that comes to be in every run is reliably caught"
    )
    return (
        f"With this many runs, {reach}. Allowing for {plural(comparison.tests, 'test')}, two samples of the same agent "
        f"raise a false alarm at most {100 * comparison.alpha:g}% of the time. "
        "The intervals are unadjusted; p is adjusted."
    )
