"""A rule with `each_message`: one check for everything that the agent, or the user, said."""

from dataclasses import dataclass
from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.judged import leave_to_judge
from tracelens.engine.checks.rules import RuleKind, decide_expect, fail, new_check, settle, subject_scope
from tracelens.results.check import Check, Place
from tracelens.suite.expressions import Unavailable
from tracelens.suite.runview import MessageView, RunView
from tracelens.text import one_line


@dataclass(frozen=True)
class MessageRule(RuleKind):
    role: str

    def decide(self, scope: dict[str, Any], run: Context) -> list[Check]:
        said = [message for message in RunView(run.facts).messages_seen if message.role == self.role]
        checks = [check for message in said if (check := self._decide(message, scope, run))]
        if run.gap:  # the missing part may hold more messages
            return [*checks, self.of_the_run("undecided", run.gap)]
        if not said:  # many logs leave out what was said, so silence proves nothing
            return [self.of_the_run("undecided", f"the log holds no message from the {self.role}")]
        return checks or [self.of_the_run("pass" if self.rule.spec.never else "n/a", "there is no such message")]

    def _decide(self, message: MessageView, base: dict[str, Any], run: Context) -> Check | None:
        rule, scope = self.rule, subject_scope(self.rule, base, message=message)
        check = new_check(rule, message.index)
        try:
            if not rule.when.bind(scope):
                return None
        except Unavailable as missing:
            return settle(check, "undecided", str(missing))
        if rule.spec.never:
            fail(check, rule, scope, f'the {self.role} said "{one_line(message.text)}", which the rule forbids')
        else:
            subject = f" for the {self.role}'s message {message.index}"
            decide_expect(check, rule, scope, run, subject)
            leave_to_judge(check, rule, scope, subject)
        if check.status != "pass":
            check.place, check.expected["said"] = Place(message=message.index), message.text
        return check
