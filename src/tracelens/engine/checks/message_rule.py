"""A rule with `each_message`: one check for everything that the agent, or the user, said."""

from dataclasses import dataclass
from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import settle
from tracelens.engine.checks.rules import RuleKind
from tracelens.results.check import Check, Place
from tracelens.suite.expressions import Unavailable
from tracelens.suite.runview import MessageView, RunView
from tracelens.text import one_line


@dataclass(frozen=True)
class MessageRule(RuleKind):
    role: str

    def decide(self, scope: dict[str, Any], run: Context) -> list[Check]:
        said = [message for message in RunView(run.facts).messages_seen if message.role == self.role]
        if not said and not run.gap:  # many logs leave out what was said, so silence proves nothing
            return [self.of_the_run("undecided", f"the log holds no message from the {self.role}")]
        checks = [check for message in said if (check := self._decide(message, scope, run))]
        return self.of_all(checks, run, "there is no such message")

    def subject(self, check: Check, run: Context) -> str:
        return f" for the {self.role}'s message {check.key}"

    def _decide(self, message: MessageView, base: dict[str, Any], run: Context) -> Check | None:
        check, scope = self.new_check(message.index), self.subject_scope(base, message=message)
        try:
            if not self.rule.when.bind(scope):
                return None
        except Unavailable as missing:
            return settle(check, "undecided", str(missing))
        if self.rule.spec.never:
            self.fail(check, scope, f'the {self.role} said "{one_line(message.text)}", which the rule forbids')
        else:
            self.expect(check, scope, run)
            self.leave_to_judge(check, scope, run)
        if check.status != "pass":
            check.place, check.expected["said"] = Place(message=message.index), message.text
        return check
