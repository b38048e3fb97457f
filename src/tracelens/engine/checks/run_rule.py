"""A rule about the run as a whole: an expression that must be true, or a criterion for the judge."""

from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.judged import leave_to_judge
from tracelens.engine.checks.rules import RuleKind, decide_expect, new_check
from tracelens.results.check import Check


class RunRule(RuleKind):
    def decide(self, scope: dict[str, Any], run: Context) -> list[Check]:
        check = new_check(self.rule)
        decide_expect(check, self.rule, scope, run)
        leave_to_judge(check, self.rule, scope)
        return [check]
