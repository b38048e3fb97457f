"""Builds the document that `compare` shows."""

from collections.abc import Iterator
from functools import partial

from tracelens.analysis.compare.result import Change, Comparison, is_worse
from tracelens.analysis.statistics.exact import RARE
from tracelens.render.document import Block, Document, Sections, Table, Text, Tone
from tracelens.render.parts import counted, difference_span, listed, simulated_warning
from tracelens.text import clip, plural, some

_MOST_ROOTS, _MOST_OTHERS = 25, 6
_WORDS = {"new": "▲ new", "more": "▲ more", "less": "▼ less", "gone": "▼ gone", "same": "= same"}


def comparison_document(comparison: Comparison) -> Document:
    changes = comparison.roots + comparison.verdicts + comparison.tool_errors + comparison.undecided + comparison.cells
    several = len({change.suite for change in changes}) > 1
    reach = max((abs(end or 0) for c in changes for end in (c.difference.low, c.difference.high)), default=0) or 1
    shown = partial(_changes, name_suites=several, reach=reach)
    opening = simulated_warning(comparison.simulated_runs, comparison.old_runs + comparison.new_runs)
    opening.append(_verdict(comparison))
    if noisier := [c.name for c in comparison.tool_errors if is_worse(c) and c.name not in comparison.regressions]:
        detail = "Tool errors fail the gate only with --gate-tool-errors."
        opening.append(
            Text(f"The process has changed. More runs have: {some(noisier, separator='; ')}.", "undecided", detail)
        )
    critical = [
        Text(f"{one.check} fails in {plural(one.runs, 'new run')}: {one.message}", detail=some(one.examples))
        for one in comparison.critical
    ]
    sections: Sections = {
        "Critical checks": [critical] if critical else [],
        "Not checked": listed(comparison.unchecked),
        "Not compared": listed(comparison.not_compared),
        "Likely roots": list(shown(comparison.roots, "root")) or [Text("None on either side.")],
        "Verdicts": shown(comparison.verdicts, "runs in which"),
        "Rises in a single cell": shown(comparison.cells, "runs in which"),
        "Tool errors": shown(comparison.tool_errors, "runs with"),
        "Undecided checks": shown(comparison.undecided, "check"),
        "What this could find": [Text(_what_it_finds(comparison))],
        "Notes": listed(comparison.notes),
    }
    alike = f", compared within each {', '.join(comparison.by)}" if comparison.by else ""
    subtitle = f"{plural(comparison.old_runs, 'old run')}, {plural(comparison.new_runs, 'new run')}{alike}"
    return Document("Process comparison", subtitle, opening, sections)


def _verdict(comparison: Comparison) -> Text:
    match comparison.verdict:
        case "regression":
            return Text(f"✗ Regression: {some(comparison.regressions, 4)}", "fail")
        case "unchecked":
            return Text("? Not passed: some runs could not be checked", "fail")
        case "undecided":
            return Text("? Not passed: some runs or checks could not be compared", "undecided")
        case "too few runs" if comparison.suspected:
            return Text(f"? Too few runs to tell: a likely regression: {some(comparison.suspected, 4)}", "undecided")
        case "too few runs":
            return Text(
                "? Too few runs to tell: no regression was found, but even a large one could be missed", "undecided"
            )
        case "no regression":
            return Text("✓ No regression", "pass")


def _changes(changes: list[Change], noun: str, name_suites: bool, reach: float) -> Iterator[Block]:
    if not changes:
        return
    # Those beyond noise are always shown; then what is new or gone; then the largest, either way.
    ranked = sorted(
        changes, key=lambda c: (not c.significant, c.change not in ("new", "gone"), -abs(c.difference.value or 0))
    )
    real = sum(change.significant for change in changes)
    kept = {id(change) for change in ranked[: max(real, _MOST_ROOTS if noun == "root" else _MOST_OTHERS)]}
    shown = [change for change in changes if id(change) in kept]
    rows = [
        (
            Text(f"{change.suite}: " * name_suites + change.title, "strong" if change.significant else "plain"),
            counted(change.old),
            counted(change.new),
            difference_span(change.difference, reach, _tone(change)),
            Text(_WORDS[change.change], _tone(change)),
        )
        for change in shown
    ]
    yield Table([noun, "old", "new", "points (95% interval)", ""], rows)
    rest = f" --json has {plural(len(changes) - len(shown), 'more row')}." if len(shown) < len(changes) else ""
    if real < len(changes):
        yield Text(
            (f"All but the first {real:,}" if real > 1 else "All but the first" if real else "These")
            + f" could be chance, with this many runs.{rest}",
            "muted",
        )
    if worth_a_look := [one for one in shown if one.significant or (one.change == "new" and noun == "root")]:
        yield list(map(_example, worth_a_look))


def _example(change: Change) -> Text:
    p = "p < 0.001" if change.p < 0.001 else f"p = {change.p:.3f}"
    how = p if change.significant else "new, but within noise"
    said = f": {clip(change.message, 200)}" if change.message else ""
    return Text(f"{change.title} ({how}){said}", detail=f"e.g. {', '.join(change.examples[:2])}")


def _tone(change: Change) -> Tone:
    return "fail" if is_worse(change) else "pass" if change.significant else "muted"


def what_could_be_caught(rate: float | None) -> str:
    if rate is None:
        return "not even a root that comes to be in every run is reliably caught"
    return f"a root that goes from {RARE:.0%} of runs to about {rate:.0%} is caught four times in five"


def _what_it_finds(comparison: Comparison) -> str:
    reach = what_could_be_caught(comparison.detectable_rate)
    return (
        f"With this many runs, {reach}. Allowing for {plural(comparison.tests, 'test')}, two samples of the same agent "
        f"raise a false alarm at most {100 * comparison.alpha:g}% of the time. "
        "The intervals are unadjusted; p is adjusted."
    )
