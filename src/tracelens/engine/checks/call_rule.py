"""A rule with `each`: one check for every call that it selects."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import settle
from tracelens.engine.checks.neighbours import require_neighbour
from tracelens.engine.checks.rules import RuleKind
from tracelens.engine.checks.wording import brief, did, ending, no_result
from tracelens.errors import SuiteError
from tracelens.results.check import Check
from tracelens.suite.callview import CallView, no_arguments
from tracelens.suite.compare import carries, doubt_if_carried
from tracelens.suite.expressions import Unavailable
from tracelens.suite.index import PatternIndex
from tracelens.suite.model import Rule, bind_all
from tracelens.suite.schema import listed
from tracelens.suite.toolset import ToolIndex, ToolSet
from tracelens.trace.model import Call


@dataclass(frozen=True)
class CallRule(RuleKind):
    tools: ToolSet

    def decide(self, scope: dict[str, Any], run: Context) -> list[Check]:
        checks, still_open = [], {}
        for call, own, doubt in self._selected(scope, run):
            checks.append(check := self.new_check(call.index, call.index))
            if doubt:
                settle(check, "undecided", doubt)
            elif self.rule.spec.never:
                how = "" if call.status == "ok" else f"; it {ending(call)}"
                self.fail(check, own, f"{did(call)} (call {call.index}), which the rule forbids{how}")
            else:
                self.expect(check, own, run)
                still_open[check] = own
        for neighbour in self.rule.neighbours():
            require_neighbour(self, neighbour, still_open, run.shared(_RuleCalls).to[neighbour.tools], run)
        for check, own in still_open.items():
            self.leave_to_judge(check, own, run)
        return self.of_all(checks, run, "no such call was made")

    def subject(self, check: Check, run: Context) -> str:
        return f" for {brief(run.trace.calls[check.calls[0]])}"

    def _selected(self, base: dict[str, Any], run: Context) -> Iterator[tuple[Call, dict[str, Any], str]]:
        """Each call that the rule is or may be about, with its scope, and the reason if that is in doubt."""
        rule, calls = self.rule, run.shared(_RuleCalls)
        where, statuses = bind_all(rule.where, base), listed(rule.spec.status)
        may_doubt = _may_doubt(rule)
        for call in calls.likely.get(rule, calls.to[self.tools]):
            doubt = ""
            if statuses and call.status not in statuses:
                if call.status != "pending" or "ok" not in statuses:
                    continue
                doubt = no_result(call)
            if where and not call.args_known:
                doubt = no_arguments(call)
            elif not carries(where, call.args):
                doubt = doubt_if_carried(where, call.args) if may_doubt else ""
                if not doubt:
                    continue
            scope = self.subject_scope(base, call=CallView(call, run.facts))
            try:
                if not rule.when.bind(scope):
                    continue
            except Unavailable as missing:
                doubt = str(missing)
            yield call, scope, doubt


def _may_doubt(rule: Rule) -> bool:
    """Whether a call may be neither in nor out of its `where`, as with SQL that could not be analysed."""
    return any(template.may_doubt for template in rule.where.values())


class _RuleCalls:
    """An index of the calls that each rule could apply to, so that not every rule is tried on every call."""

    def __init__(self, run: Context) -> None:
        rules = run.suite.rules
        self.to = ToolIndex(tools for rule in rules for tools in rule.toolsets()).sort_calls(run.trace.calls)
        wheres: dict[ToolSet, dict[Rule, dict[str, Any]]] = defaultdict(dict)
        for rule in rules:
            with suppress(Unavailable, SuiteError):  # these count only if the rule's `when` lets it be decided
                if rule.each and rule.where and not _may_doubt(rule):
                    wheres[rule.each][rule] = bind_all(rule.where, run.scope)
        self.likely: dict[Rule, list[Call]] = {rule: [] for of_tools in wheres.values() for rule in of_tools}
        """For a rule with `where`, the calls that could meet it."""
        for tools, of_tools in wheres.items():
            rivals, index = list(of_tools), PatternIndex(list(of_tools.values()))
            for call in self.to[tools]:
                for n in index.candidates(call.args) if call.args_known else range(len(rivals)):
                    self.likely[rivals[n]].append(call)
