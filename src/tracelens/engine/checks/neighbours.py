"""A rule's `preceded_by` and `followed_by`: some other call came before, or after, each call that it selects."""

from dataclasses import dataclass
from typing import Any

from tracelens.engine.actions import did
from tracelens.engine.checks.context import Context
from tracelens.engine.checks.rules import fail, settle
from tracelens.engine.checks.wording import no_result, wanted_call
from tracelens.groups import grouped
from tracelens.results.check import Check
from tracelens.suite.callview import no_arguments
from tracelens.suite.compare import carries, pattern_key
from tracelens.suite.expressions import Unavailable
from tracelens.suite.index import PatternIndex
from tracelens.suite.model import Neighbour, Rule, bind_all
from tracelens.trace.model import Call


@dataclass(frozen=True)
class Neighbours:
    rule: Rule
    neighbour: Neighbour
    before: bool

    def decide(self, subjects: dict[Check, tuple[Call, dict[str, Any]]], others: list[Call], run: Context) -> None:
        """`subjects` has each check's call and scope, and `others` the calls to the neighbour's tools."""
        before, wheres = self.before, {}
        for check, (_, scope) in subjects.items():
            try:
                if check.status != "fail":
                    wheres[check] = bind_all(self.neighbour.where, scope)
            except Unavailable as missing:
                settle(check, "undecided", str(missing))
        succeeded = [call for call in others if call.status == "ok"]
        unanswered = [call for call in others if call.status == "pending"]
        # Of the calls that would do, only the one furthest to the right side matters.
        best = _first_carrying(wheres, sorted(succeeded, key=lambda c: (c.returned or 0) if before else -c.issued))
        possible = _first_carrying(wheres, sorted(unanswered, key=lambda c: c.issued if before else -c.issued))
        blind = next((no_arguments(call) for call in succeeded + unanswered if not call.args_known), "")
        for check, where in wheres.items():
            (call, scope), found = subjects[check], best.get(check)
            if found:
                check.calls.append(found.index)
            if found and (found.returned_before(call) if before else call.returned_before(found)):
                continue
            if doubt := self._doubt(call, possible.get(check), run) or (blind if where else ""):
                settle(check, "undecided", doubt)
                continue
            check.expected["sought"] = {"call": str(self.neighbour.tools), "where": where}
            fail(check, self.rule, scope, self._message(call, where, found))

    def _message(self, call: Call, where: dict[str, Any], found: Call | None) -> str:
        side, sought = "before" if self.before else "after", wanted_call(self.neighbour.tools, where)
        mistimed = f"; call {found.index} came too {'late' if self.before else 'early'}" if found else ""
        return f"{did(call)} (call {call.index}) with no successful {sought} {side} it{mistimed}"

    def _doubt(self, call: Call, unanswered: Call | None, run: Context) -> str:
        """Why the neighbour that the log does not show may have been there all the same."""
        if any(gap.tick < call.issued or not self.before for gap in run.trace.gaps):
            return run.gap
        if unanswered and (unanswered.issued < call.issued if self.before else unanswered.issued > call.issued):
            return no_result(unanswered)
        return "" if self.before or call.returned is not None else no_result(call)


def _first_carrying(wheres: dict[Check, dict[str, Any]], calls: list[Call]) -> dict[Check, Call]:
    """For each check, the first of the calls that meets its `where`. The calls pass through an index once."""
    if not calls:
        return {}
    groups = list(grouped(wheres, lambda check: pattern_key(wheres[check])).values())
    index = PatternIndex([wheres[group[0]] for group in groups])
    first: dict[Check, Call] = {}
    for call in calls:
        for group in (groups[n] for n in index.candidates(call.args)):
            if group[0] not in first and carries(wheres[group[0]], call.args):
                first.update(dict.fromkeys(group, call))
    return first
