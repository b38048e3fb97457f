"""The header of the run screen, with the verdicts and the counts of failures and roots."""

from tracelens.analysis.figures import amount, dollars, duration, is_simulated
from tracelens.render.styled import STATUS, Line, joined, width_of
from tracelens.text import plural
from tracelens.trace.model import Trace
from tracelens.tui.draw.lines import Row, counted, first_that_fits, muted, series, shortened
from tracelens.tui.draw.symbols import SIMULATED, verdicts
from tracelens.tui.run.view import NO_RUN, RunView

_LEAST_NAME = 32


def header(view: RunView, name: str, badges: Line, width: int) -> list[Row]:
    """Where room is short, the usage goes first, and then the harness and the model."""
    if view is NO_RUN:
        return [Row([(name, "strong")], badges), Row()]
    trace, labels = view.trace, view.result.labels
    agent = labels.get("harness") or trace.harness or trace.format, labels.get("model") or trace.model or ""
    task = f"task {labels['task']}" if "task" in labels and not name.startswith(labels["task"]) else ""
    suite = f"suite {view.result.suite.name}" if view.is_checked else ""
    badges = joined([[SIMULATED] if is_simulated(labels) else [], badges])
    room = width - width_of(badges) - 5
    beside = first_that_fits(
        room - min(len(name), _LEAST_NAME), muted(*agent, task, suite), muted(task, suite), muted(suite)
    )
    title = Row([(shortened(name, room - width_of(beside)), "strong"), ("   ", "text"), *beside], badges)
    told = _counts(view) if view.is_checked else [("evaluating…", "aside")]
    layers = verdicts(view.result.layers, width - width_of(told) - 5) if view.is_checked else []
    verdict = joined([layers, told], "  │  ")
    if width_of(verdict) > width:
        return [title, Row(layers), Row(told)]
    return [title, Row(verdict, first_that_fits(width - width_of(verdict) - 3, _usage(trace), []))]


def _usage(trace: Trace) -> Line:
    used = trace.usage
    ways = {"in": used.input_tokens, "out": used.output_tokens}
    tokens = ", ".join(f"{amount(count)} {way}" for way, count in ways.items() if count is not None)
    return muted(duration(trace.duration), tokens and f"{tokens} tokens", dollars(used.cost_usd))


def _counts(view: RunView) -> Line:
    counts, roots, left = view.result.counts, len(view.groups), len(view.open_groups)
    failures = [
        counted(counts["fail"], "failed", "bad"),
        (plural(roots, "likely root"), "strong"),
        (f"{roots - left:,} of {roots:,} tagged", "text" if left else "good"),
    ]
    return series(
        *(failures if roots else [("nothing failed", "good")]),
        *(counted(counts[status], status, STATUS[status][1]) for status in ("undecided", "waived")),
        (plural(counts["warn"], "warning") if counts["warn"] else "", "warn"),
        (plural(len(view.findings), "finding") if view.findings else "", "accent"),
        counted(view.judged, "judged", "accent"),
        separator=", ",
    )
