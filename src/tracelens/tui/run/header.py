"""The header, which tells a run's story."""

from tracelens.analysis.figures import is_simulated
from tracelens.render.styled import Line, joined, width_of
from tracelens.text import plural
from tracelens.trace.model import Trace
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import SIMULATED, STATUS, amount, dollars, duration, verdicts
from tracelens.tui.run.view import RunView

TWO_ROWS = 130
"""The width from which the header needs no third row."""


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
    parts += [[(f"{view.judged:,} judged", "accent")]] if view.judged else []
    return joined(parts, ", ")


def header(trace: Trace, view: RunView | None, name: str, place: Line, width: int) -> list[Row]:
    labels = view.evaluation.labels if view else trace.labels
    harness, model = labels.get("harness") or trace.harness or trace.format, labels.get("model") or trace.model
    agent = joined([(part, "muted")] for part in (harness, model) if part)
    place = joined([[SIMULATED] if is_simulated(labels) else [], place])
    told = story(view) if view else [("evaluating…", "aside")]
    layers = verdicts(view.evaluation.layers, width - width_of(told) - 4) if view else []
    beside = [("   ", "text"), *agent] if width >= TWO_ROWS else []
    title = [(shortened(name, width - width_of(place + beside) - 3), "strong"), *beside]
    if beside:
        return [Row(title, place), Row(joined([layers, told], "   │   "), usage_line(trace))]
    if width_of(layers + told) >= width:
        return [Row(title, place), Row(agent, usage_line(trace)), Row(layers), Row(told)]
    return [Row(title, place), Row(agent, usage_line(trace)), Row(layers, told)]
