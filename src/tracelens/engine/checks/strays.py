"""A step's `scope` check, which fails for a stray: a call to the step's tool that belongs to no step."""

from dataclasses import dataclass

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import blame, hold_back, settle
from tracelens.engine.checks.wording import did, no_result
from tracelens.engine.materialize import Bundle, tools_of
from tracelens.results.check import Check
from tracelens.suite.compare import doubt_if_carried
from tracelens.suite.expressions import Scope, Unavailable
from tracelens.suite.model import Step
from tracelens.suite.toolset import ToolIndex, ToolSet
from tracelens.trace.model import Call

_CALLS_IN_AN_ECHO = 20


@dataclass(frozen=True)
class StrayCalls:
    step: Step

    def evaluate(self, run: Context) -> list[Check]:
        step, bundle, named = self.step, run.plan[self.step.id], run.shared(NamedTools)
        check = Check(step.origin, "scope", "pass", "no stray calls")
        first = check if bundle.off_route else named.first_scope.setdefault(named.alike(bundle), check)
        if bundle.off_route:
            settle(check, "n/a", "another route was taken")
        elif first is check:
            self._decide(check, named.strays_of(bundle), run)
        else:  # thousands of steps may share a tool, so only the first lists all of its stray calls
            check.status, check.message, check.calls = first.status, first.message, first.calls[:_CALLS_IN_AN_ECHO]
        if step.most == 0 and any(template.may_doubt for template in step.where.values()):
            # A call that may be one which this step forbids is not cleared by belonging to another step.
            possible = ((copy, call) for copy in bundle.copies for call in run.trace.calls if call in copy.tools)
            hold_back(check, next(filter(None, (doubt_if_carried(c.where, call.args) for c, call in possible)), ""))
        return [check] if check.status != "pass" or not bundle.left_out or step.for_each else []

    def _decide(self, check: Check, strays: list[Call], run: Context) -> None:
        certain, doubt = [], ""
        for call in strays:
            if claimant := run.unknown_copies.claimant(call):
                doubt = claimant.unknown
            elif call.status == "ok" or self.step.spec.failed == "count":
                certain.append(call)
            elif call.status == "pending":
                doubt = no_result(call)
        if certain:
            blame(check, certain, f"{did(certain[0])}, which the task did not ask for")
        hold_back(check, run.gap or doubt)


class NamedTools:
    """The tools that the suite names anywhere, and the stray calls to those of each step."""

    def __init__(self, run: Context) -> None:
        self._of_step = {bundle: _toolsets(bundle, run.scope) for bundle in run.plan.values()}
        in_steps = [tools for toolsets in self._of_step.values() for tools in toolsets]
        in_rules = run.suite.tools_of_rules()
        self._index = ToolIndex([*in_steps, *in_rules, run.suite.allow])
        self._strays_to = self._index.sort_calls(run.strays)
        self.first_scope: dict[object, Check] = {}

    def __contains__(self, call: Call) -> bool:
        return bool(self._index.holding(call))

    def alike(self, bundle: Bundle) -> object:
        """Equal for steps whose `scope` checks must come out the same."""
        return *self._of_step[bundle], bundle.step.spec.failed, bundle.step.origin.severity

    def strays_of(self, bundle: Bundle) -> list[Call]:
        by_index = {call.index: call for tools in self._of_step[bundle] for call in self._strays_to[tools]}
        return [by_index[index] for index in sorted(by_index)]


def _toolsets(bundle: Bundle, scope: Scope) -> list[ToolSet]:
    """A step with no copies still names its tools, unless only its items would have."""
    if bundle.copies or "item" in bundle.step.call.names:
        return list(dict.fromkeys(copy.tools for copy in bundle.copies))
    try:
        return [tools_of(bundle.step, scope)]
    except Unavailable:
        return []
