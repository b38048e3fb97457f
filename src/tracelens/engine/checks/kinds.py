"""Which kinds of check a suite gives. A new kind is a file beside this one, and a line here."""

from collections.abc import Iterator

from tracelens.engine.checks.allowlist import Allowlist
from tracelens.engine.checks.call_rule import CallRule
from tracelens.engine.checks.completion import Completion
from tracelens.engine.checks.context import CheckKind
from tracelens.engine.checks.message_rule import MessageRule
from tracelens.engine.checks.python_rule import PythonRule
from tracelens.engine.checks.redundancy import Redundancy
from tracelens.engine.checks.run_rule import RunRule
from tracelens.engine.checks.spelling import SpellcheckedRule, SpellcheckedStep
from tracelens.engine.checks.state import StateRows
from tracelens.engine.checks.steps import StepCalls
from tracelens.engine.checks.strays import StrayCalls
from tracelens.suite.model import Rule, Suite


def pairing_kinds(suite: Suite) -> Iterator[CheckKind]:
    """Those that depend on how calls were paired with steps. They are evaluated for each route that is tried."""
    for step in suite.steps:
        yield SpellcheckedStep(step, StepCalls(step))
        yield StrayCalls(step)
    yield Allowlist()
    yield Redundancy()


def other_kinds(suite: Suite) -> Iterator[CheckKind]:
    yield from (SpellcheckedRule(rule, kind_of_rule(rule)) for rule in suite.rules)
    yield from map(StateRows, suite.state)
    yield Completion()


def kind_of_rule(rule: Rule) -> CheckKind:
    if rule.python:
        return PythonRule(rule, rule.python)
    if rule.spec.each_message:
        return MessageRule(rule, rule.spec.each_message)
    return CallRule(rule, rule.each) if rule.each else RunRule(rule)
