"""The header of the run screen, with the verdicts and the counts of failures and roots."""

from tracelens.analysis.figures import is_simulated
from tracelens.render.styled import Line, joined, width_of
from tracelens.text import plural
from tracelens.trace.model import Trace
from tracelens.tui.draw.lines import Row, first_that_fits
from tracelens.tui.draw.symbols import SIMULATED, STATUS, amount, dollars, duration, verdicts
from tracelens.tui.run.view import RunView

_LEAST_NAME = 32


def shortened(name: str, width: int) -> str:
    """The end of a path says more than its start."""
    return name if len(name) <= width else "…" + name[-max(width - 1, 1) :]


def usage_line(trace: Trace) -> Line:
    used = trace.usage
    tokens = [
        f"{amount(n)} {way}" for n, way in ((used.input_tokens, "in"), (used.output_tokens, "out")) if n is not None
    ]
    parts = duration(trace.duration), f"{', '.join(tokens)} tokens" if tokens else "", dollars(used.cost_usd)
    return joined([(part, "muted")] for part in parts if part)


def story(view: RunView) -> Line:
    counts, roots = view.evaluation.counts, len(view.groups)
    parts: list[Line] = [[(f"{counts['fail']:,} failed", "bad") if roots else ("nothing failed", "good")]]
    if roots:
        tagged = roots - len(view.open_groups)
        parts.append([(plural(roots, "likely root"), "strong")])
        parts.append([(f"{tagged:,} of {roots:,} tagged", "good" if tagged == roots else "text")])
    parts += [[(f"{counts[s]:,} {s}", STATUS[s][1])] for s in ("undecided", "waived") if counts[s]]
    parts += [[(plural(counts["warn"], "warning"), "warn")]] if counts["warn"] else []
    parts += [[(plural(len(view.findings), "finding"), "accent")]] if view.findings else []
    parts += [[(f"{view.judged:,} judged", "accent")]] if view.judged else []
    return joined(parts, ", ")


def header(trace: Trace, view: RunView | None, name: str, place: Line, width: int) -> list[Row]:
    """Where room is short, the usage goes first, and then the harness and the model."""
    labels = view.evaluation.labels if view else trace.labels
    agent = [labels.get("harness") or trace.harness or trace.format, labels.get("model") or trace.model]
    facts = [
        f"task {labels['task']}" if "task" in labels and not name.startswith(labels["task"]) else "",
        f"suite {view.evaluation.suite.name}" if view else "",
    ]
    place = joined([[SIMULATED] if is_simulated(labels) else [], place])
    choices = (joined([(part, "muted")] for part in parts if part) for parts in (agent + facts, facts, facts[1:]))
    beside = first_that_fits(width - width_of(place) - min(len(name), _LEAST_NAME) - 5, *choices)
    title = [(shortened(name, width - width_of(place + beside) - 5), "strong"), ("   ", "text"), *beside]
    told = story(view) if view else [("evaluating…", "aside")]
    layers = verdicts(view.evaluation.layers, width - width_of(told) - 5) if view else []
    verdict = joined([layers, told], "  │  ")
    if width_of(verdict) > width:
        return [Row(title, place), Row(layers), Row(told)]
    return [Row(title, place), Row(verdict, first_that_fits(width - width_of(verdict) - 3, usage_line(trace), []))]
