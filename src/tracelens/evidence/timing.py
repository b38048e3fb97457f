"""How long after a run its truth was taken. Live data may have moved in between."""

from tracelens.evidence.model import Evidence
from tracelens.trace.model import Trace


def run_end(trace: Trace) -> float | None:
    """The last time that the log records, in Unix seconds."""
    times = [call.ended_at or call.started_at for call in trace.calls] + [message.at for message in trace.messages]
    if trace.started_at is not None:
        times.append(trace.started_at + (trace.duration or 0))
    return max(filter(None, times), default=None)


def truth_delay(evidence: Evidence) -> float | None:
    """For saved results. A live truth has none: it would only say when the command was run, and differ every time."""
    return seconds_after_run(evidence) if evidence.truth_is_frozen else None


def seconds_after_run(evidence: Evidence) -> float | None:
    """Negative if the truth is older than the run's end."""
    if evidence.truth_at is None or evidence.run_ended_at is None:
        return None
    return evidence.truth_at - evidence.run_ended_at


def truth_age(evidence: Evidence) -> str:
    """One line, or nothing where there is no truth or it has no time."""
    if evidence.truth_at is None:
        return ""
    taken = "truth file written" if evidence.truth_source == "file" else "truth taken"
    if (delay := seconds_after_run(evidence)) is None:
        return f"{taken} an unknown time after the run (its log has no times)"
    if abs(delay) < 1:
        return f"{taken} as the run ended"
    return f"{taken} {_span(delay)} {'after the run' if delay > 0 else 'before the run ended'}"


def _span(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if abs(seconds) >= 2 * size:
            return f"{abs(seconds) / size:,.0f} {unit}"
    return f"{abs(seconds):.0f} s"
