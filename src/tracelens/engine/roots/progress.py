"""Works out how far the agent got, to tell a call that it skipped from one that it never reached."""

from functools import cached_property

from tracelens.engine.materialize import Copy, Link, Plan, active_copies
from tracelens.results.check import Check
from tracelens.suite.model import uses_upstream


class Progress:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._copies = plan, active_copies(plan)

    @cached_property
    def _gone_past(self) -> set[Link]:
        """What some call that was made should have come after, however far back."""
        passed: set[Link] = set()
        for copy in reversed(self._copies):
            if copy.calls or copy in passed or self._plan[copy.step.id] in passed:
                passed.update(copy.links)
        return passed

    def went_past(self, copy: Copy) -> bool:
        return copy in self._gone_past or self._plan[copy.step.id] in self._gone_past

    def skipped(self, missing: Copy, *, may_have_halted: bool) -> bool:
        """Whether the agent went on working without this call, so that no wrong value had stopped it."""
        if uses_upstream(*missing.step.templates()):
            return False  # it may not have known that the call was due, or what to put in it
        return self.went_past(missing) or not may_have_halted

    @cached_property
    def gave_up_at(self) -> Check | None:
        """The `execution` of a call that the agent tried again in vain, and then did no more."""
        last = max((call.issued for copy in self._copies for call in copy.calls), default=-1)
        retried = (copy for copy in self._copies if copy.calls and copy.calls[0].issued < copy.calls[-1].issued == last)
        return next(filter(None, (copy.failed("execution") for copy in retried)), None)
