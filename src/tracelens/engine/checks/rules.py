"""A rule about the run as a whole, and what the other kinds of rule share with it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from msgspec import to_builtins

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import conclude, settle
from tracelens.engine.checks.spelling import spellchecked_rule
from tracelens.engine.checks.wording import arguments
from tracelens.engine.scope import with_named
from tracelens.jsondata import digest
from tracelens.results.check import Check, Family, Place, Status
from tracelens.suite.compare import Difference
from tracelens.suite.expressions import Unavailable
from tracelens.suite.model import Rule
from tracelens.suite.schema import DEMANDS
from tracelens.text import clip, one_line, show
from tracelens.trace.model import Trace

SUBJECTS = frozenset({"call", "message"})
"""The names for the one call or message that a check is about."""


@dataclass(frozen=True)
class RuleKind:
    """A rule that its `when` leaves out gives no check, and one that lacks evidence gives an undecided one."""

    rule: Rule

    def evaluate(self, run: Context) -> list[Check]:
        rule = self.rule
        scope = with_named(dict(run.scope), {name: one for name, one in rule.let.items() if not one.names & SUBJECTS})
        try:
            checks = self.decide(scope, run) if rule.when.names & SUBJECTS or rule.when.bind(scope) else []
        except Unavailable as missing:
            checks = [self.of_the_run("undecided", str(missing))]
        return spellchecked_rule(rule, checks, run)

    def decide(self, scope: dict[str, Any], run: Context) -> list[Check]:
        """Other kinds of rule override this. The scope has what the rule's `let` says of the whole run."""
        check = self.new_check()
        self.expect(check, scope, run)
        self.leave_to_judge(check, scope, run)
        return [check]

    def subject(self, check: Check, run: Context) -> str:
        """Names the call or message that a check is about, as in " for call 7"."""
        return ""

    def subject_scope(self, scope: dict[str, Any], **subject: Any) -> dict[str, Any]:
        """Adds one call or message, and the rest of the rule's `let`."""
        return with_named(scope | subject, {name: one for name, one in self.rule.let.items() if one.names & SUBJECTS})

    def new_check(self, key: object = None, *calls: int) -> Check:
        """A check that passes until it is decided otherwise. Without a key it is about the whole run."""
        check = Check(self.rule.origin, "rule", "pass", "holds", None if key is None else str(key), list(calls))
        check.expected, check.counted_as = dict(_demands(self.rule)), _family(self.rule)
        return check

    def of_the_run(self, status: Status, message: str) -> Check:
        return settle(self.new_check(), status, message)

    def of_all(self, checks: list[Check], run: Context, if_none: str) -> list[Check]:
        """Completes the checks on each call or message. The missing part of a log may hold more of them."""
        if run.gap:
            return [*checks, self.of_the_run("undecided", run.gap)]
        return checks or [self.of_the_run("pass" if self.rule.spec.never else "n/a", if_none)]

    def expect(self, check: Check, scope: dict[str, Any], run: Context) -> None:
        try:
            if (expect := self.rule.expect) is None or expect.bind(scope):
                return
        except Unavailable as missing:
            settle(check, "undecided", str(missing))
            return
        (expression,), subject = expect.expressions, self.subject(check, run)
        values = check.expected["values"] = expression.values_in(scope)
        if "calls" in expect.names:
            check.expected["of calls"] = run.shared(calls_digest)
        if not subject and expect.names & {"answer", "answer_data"}:
            check.place = _answer_place(run.trace)
        if description := one_line(check.origin.description, 200):
            message = f'the rule "{description}" does not hold{subject}'
        else:  # the expression is shown only where the suite gives no words for it
            message = f"expected {expression.in_words(scope)}{subject}{'' if values else '; it is false'}"
        self.fail(check, scope, message + (f"; got {arguments(values)}" if values else ""))

    def leave_to_judge(self, check: Check, scope: dict[str, Any], run: Context) -> None:
        """If the rule has a `judge` and all else about it holds, the check is undecided until the judge answers."""
        about, judge = self.rule.about, self.rule.spec.judge
        if about is None or judge is None or check.status != "pass":
            return
        try:
            shown = to_builtins(about.bind(scope))
        except Unavailable as missing:
            settle(check, "undecided", str(missing))
            return
        except TypeError:
            raise about.error("about must give data, such as call.args or message.text, and not a whole call") from None
        subject = self.subject(check, run)
        self.fail(check, scope, f"expected that {judge.criterion.strip().rstrip('.')}{subject and ','}{subject}")
        needs = f"needs a judge for {show(judge.criterion)}; pass --judge MODEL"
        check.differences = [Difference((), None, shown, check.message, undecided=needs, criterion=judge.criterion)]
        conclude(check)

    def fail(self, check: Check, scope: dict[str, Any], message: str) -> None:
        """The rule's own `message`, if it has one, takes the place of this one."""
        rule = self.rule
        # A tag or a waiver holds only while the values that picked the call out stay the same.
        if rule.when.names & SUBJECTS and (values := rule.when.expressions[0].values_in(scope)):
            check.expected["when"] = values
        with suppress(Unavailable):
            message = clip(" ".join(str(rule.message.bind(scope)).split()), 400) if rule.message else message
        settle(check, "fail", message)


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


def _answer_place(trace: Trace) -> Place | None:
    said = (n for n, message in enumerate(trace.messages) if message.role == "agent" and message.parent is None)
    return None if (last := max(said, default=None)) is None else Place(message=last)


def calls_digest(run: Context) -> str:
    """Makes a tag on a rule about all the calls go stale when they change."""
    calls = (call for call in run.trace.calls if not call.is_housekeeping)
    return digest([(call.tool, call.args, call.status, call.result_text) for call in calls])
