"""Which kinds of check a suite gives. A new kind is a file beside this one, and a line here."""

from tracelens.engine.checks.allowlist import Allowlist
from tracelens.engine.checks.call_rule import CallRule
from tracelens.engine.checks.completion import Completion
from tracelens.engine.checks.context import CheckKind
from tracelens.engine.checks.message_rule import MessageRule
from tracelens.engine.checks.python_rule import PythonRule
from tracelens.engine.checks.redundancy import Redundancy
from tracelens.engine.checks.rules import RuleKind
from tracelens.engine.checks.state import StateRows
from tracelens.engine.checks.steps import StepCalls
from tracelens.engine.checks.strays import StrayCalls
from tracelens.suite.model import Rule, Suite


def pairing_kinds(suite: Suite) -> list[CheckKind]:
    """Those that depend on how calls were paired with steps. They are evaluated for each route that is tried."""
    return [*(kind for step in suite.steps for kind in (StepCalls(step), StrayCalls(step))), Allowlist(), Redundancy()]


def other_kinds(suite: Suite) -> list[CheckKind]:
    return [*map(kind_of_rule, suite.rules), *map(StateRows, suite.state), Completion()]


def kind_of_rule(rule: Rule) -> CheckKind:
    if rule.python:
        return PythonRule(rule, rule.python)
    if rule.spec.each_message:
        return MessageRule(rule, rule.spec.each_message)
    return CallRule(rule, rule.each) if rule.each else RuleKind(rule)
