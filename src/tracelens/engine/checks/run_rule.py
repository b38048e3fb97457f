"""A rule about the run as a whole: an expression that must be true, or a criterion for the judge."""

from dataclasses import dataclass

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.judged import leave_to_judge
from tracelens.engine.checks.rules import decide_expect, new_check, run_scope_of, settle
from tracelens.results.check import Check
from tracelens.suite.expressions import Unavailable
from tracelens.suite.model import Rule


@dataclass(frozen=True)
class RunRule:
    rule: Rule

    def evaluate(self, run: Context) -> list[Check]:
        check = new_check(self.rule)
        try:
            if (scope := run_scope_of(self.rule, run)) is None:
                return []
        except Unavailable as missing:
            return [settle(check, "undecided", str(missing))]
        decide_expect(check, self.rule, scope, run)
        leave_to_judge(check, self.rule, scope)
        return [check]
