"""A run that was cut short fails under any suite."""

from tracelens.results.check import Check, CheckId
from tracelens.suite.model import Origin
from tracelens.text import one_line
from tracelens.trace.model import Trace

_ORIGIN = Origin("run", description="The run ends of its own accord, and not on an error, a limit or a timeout.")
_ID = str(CheckId(_ORIGIN.id, kind="completion"))


def completion_checks(trace: Trace) -> list[Check]:
    if trace.failure is None:
        return []
    message = f"the run was cut short: {one_line(trace.failure, 300)}"
    return [Check(_ID, "completion", _ORIGIN, "fail", message, roots=[_ID], expected={"cut short by": trace.failure})]
