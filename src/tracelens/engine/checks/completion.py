"""A run that was cut short fails under any suite."""

from tracelens.engine.checks.context import Context
from tracelens.results.check import Check, CheckId
from tracelens.suite.model import Origin
from tracelens.text import one_line

_ORIGIN = Origin("run", description="The run ends of its own accord, and not on an error, a limit or a timeout.")
COMPLETION_ID = str(CheckId(_ORIGIN.id, kind="completion"))


class Completion:
    def evaluate(self, run: Context) -> list[Check]:
        if (failure := run.trace.failure) is None:
            return []
        message = f"the run was cut short: {one_line(failure, 300)}"
        return [Check(_ORIGIN, "completion", "fail", message, expected={"cut short by": failure})]
