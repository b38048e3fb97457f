"""What all kinds of rule share: their `let` and `when`, their `expect`, and the message of a failure."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.wording import arguments
from tracelens.engine.scope import with_named
from tracelens.jsondata import digest
from tracelens.results.check import Check, Family, Place, Status
from tracelens.suite.expressions import Unavailable
from tracelens.suite.model import Rule
from tracelens.suite.schema import DEMANDS
from tracelens.text import clip, one_line
from tracelens.trace.model import Trace

SUBJECTS = frozenset({"call", "message"})
"""The names for the one call or message that a check is about."""


@dataclass(frozen=True)
class RuleKind(ABC):
    """A rule that its `when` leaves out gives no check, and one that lacks evidence gives an undecided one."""

    rule: Rule

    def evaluate(self, run: Context) -> list[Check]:
        rule = self.rule
        scope = with_named(dict(run.scope), {name: one for name, one in rule.let.items() if not one.names & SUBJECTS})
        try:
            return self.decide(scope, run) if rule.when.names & SUBJECTS or rule.when.bind(scope) else []
        except Unavailable as missing:
            return [self.of_the_run("undecided", str(missing))]

    @abstractmethod
    def decide(self, scope: dict[str, Any], run: Context) -> list[Check]:
        """The scope has what the rule's `let` says of the whole run."""

    def of_the_run(self, status: Status, message: str) -> Check:
        return settle(new_check(self.rule), status, message)


def subject_scope(rule: Rule, scope: dict[str, Any], **subject: Any) -> dict[str, Any]:
    """Adds one call or message, and the rest of the rule's `let`."""
    return with_named(scope | subject, {name: value for name, value in rule.let.items() if value.names & SUBJECTS})


def new_check(rule: Rule, key: object = None, calls: list[int] | None = None) -> Check:
    """A check that passes until it is decided otherwise. Without a key it is about the whole run."""
    check = Check(rule.origin, "rule", "pass", "holds", None if key is None else str(key), calls or [])
    check.expected, check.counted_as = dict(_demands(rule)), _family(rule)
    return check


@lru_cache(maxsize=4096)
def _demands(rule: Rule) -> dict[str, Any]:
    """What the rule asks for, as the suite writes it."""
    asked = rule.spec.model_dump(include=set(DEMANDS))
    return {name: value for name, value in asked.items() if value}


def _family(rule: Rule) -> Family:
    if rule.preceded_by:
        return "order"
    if rule.followed_by:
        return "missing"
    return "data" if (rule.expect or rule.about or rule.python) and rule.origin.layer != "trajectory" else "rule"


def decide_expect(check: Check, rule: Rule, scope: dict[str, Any], run: Context, subject: str = "") -> None:
    """`subject` names the call or message, as in " for call 7"."""
    if rule.expect is None:
        return
    try:
        if rule.expect.bind(scope):
            return
    except Unavailable as missing:
        settle(check, "undecided", str(missing))
        return
    (expression,) = rule.expect.expressions
    values = check.expected["values"] = expression.values_in(scope)
    if "calls" in rule.expect.names:
        check.expected["of calls"] = run.shared(calls_digest)
    if not subject and rule.expect.names & {"answer", "answer_data"}:
        check.place = _answer_place(run.trace)
    if description := one_line(rule.origin.description, 200):
        message = f'the rule "{description}" does not hold{subject}'
    else:  # the expression is shown only where the suite gives no words for it
        message = f"expected {expression.in_words(scope)}{subject}{'' if values else '; it is false'}"
    fail(check, rule, scope, message + (f"; got {arguments(values)}" if values else ""))


def _answer_place(trace: Trace) -> Place | None:
    said = (n for n, message in enumerate(trace.messages) if message.role == "agent" and message.parent is None)
    return None if (last := max(said, default=None)) is None else Place(message=last)


def fail(check: Check, rule: Rule, scope: dict[str, Any], message: str) -> None:
    """The rule's own `message`, if it has one, takes the place of this one."""
    # A tag or a waiver holds only while the values that picked the call out stay the same.
    if rule.when.names & SUBJECTS and (values := rule.when.expressions[0].values_in(scope)):
        check.expected["when"] = values
    with suppress(Unavailable):
        message = clip(" ".join(str(rule.message.bind(scope)).split()), 400) if rule.message else message
    settle(check, "fail", message)


def settle(check: Check, status: Status, message: str) -> Check:
    check.status, check.message = status, message
    return check


def calls_digest(run: Context) -> str:
    """Makes a tag on a rule about all the calls go stale when they change."""
    calls = (call for call in run.trace.calls if not call.is_housekeeping)
    return digest([(call.tool, call.args, call.status, call.result_text) for call in calls])
