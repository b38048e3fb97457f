"""Where in the run each failure or warning shows."""

from tracelens.results.check import Check, Place
from tracelens.trace.model import Trace


def assign_places(checks: list[Check], trace: Trace) -> None:
    """A check that was given a place when it was made keeps it."""
    end = _end_of(trace)
    for check in checks:
        if check.place or not (check.is_flag or check.status == "waived"):
            continue
        if check.missing_at is not None:
            check.place = Place(call=check.missing_at) if check.missing_at < len(trace.calls) else end
        else:
            check.place = Place(call=check.calls[0]) if check.calls else end


def _end_of(trace: Trace) -> Place | None:
    """The agent's last message or call, whichever came later."""
    last = [Place(message=n) for n, one in enumerate(trace.messages) if one.role == "agent" and one.parent is None][-1:]
    last += [Place(call=call.index) for call in trace.calls[-1:]]
    if not last:
        return Place(message=len(trace.messages) - 1) if trace.messages else None
    return max(last, key=lambda place: place.moment(trace))
