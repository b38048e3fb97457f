"""A rule's `preceded_by` and `followed_by`: some other call came before, or after, each call that it selects."""

from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import settle
from tracelens.engine.checks.rules import RuleKind
from tracelens.engine.checks.wording import did, no_result, wanted_call
from tracelens.groups import grouped
from tracelens.results.check import Check
from tracelens.suite.callview import no_arguments
from tracelens.suite.compare import carries, pattern_key
from tracelens.suite.expressions import Unavailable
from tracelens.suite.index import PatternIndex
from tracelens.suite.model import Neighbour, bind_all
from tracelens.trace.model import Call


def require_neighbour(
    kind: RuleKind, neighbour: Neighbour, scopes: dict[Check, dict[str, Any]], others: list[Call], run: Context
) -> None:
    """Decides the checks in `scopes`. `others` are the calls to the neighbour's tools."""
    before, wheres = neighbour is kind.rule.preceded_by, {}
    for check, scope in scopes.items():
        try:
            if check.status != "fail":
                wheres[check] = bind_all(neighbour.where, scope)
        except Unavailable as missing:
            settle(check, "undecided", str(missing))
    succeeded = [call for call in others if call.status == "ok"]
    unanswered = [call for call in others if call.status == "pending"]
    # Of the calls that would do, only the one furthest to the right side matters.
    best = _first_carrying(wheres, sorted(succeeded, key=lambda c: (c.returned or 0) if before else -c.issued))
    possible = _first_carrying(wheres, sorted(unanswered, key=lambda c: c.issued if before else -c.issued))
    blind = next((no_arguments(call) for call in succeeded + unanswered if not call.args_known), "")
    side, too = ("before", "late") if before else ("after", "early")
    for check, where in wheres.items():
        call, found = run.trace.calls[check.calls[0]], best.get(check)
        if found:
            check.calls.append(found.index)
        if found and (found.returned_before(call) if before else call.returned_before(found)):
            continue
        if doubt := _doubt(call, possible.get(check), run, before=before) or (blind if where else ""):
            settle(check, "undecided", doubt)
            continue
        check.expected["sought"] = {"call": str(neighbour.tools), "where": where}
        message = f"{did(call)} (call {call.index}) with no successful {wanted_call(neighbour.tools, where)} {side} it"
        kind.fail(check, scopes[check], f"{message}; call {found.index} came too {too}" if found else message)


def _doubt(call: Call, unanswered: Call | None, run: Context, *, before: bool) -> str:
    """Why the neighbour that the log does not show may have been there all the same."""
    if any(gap.tick < call.issued or not before for gap in run.trace.gaps):
        return run.gap
    if unanswered and (unanswered.issued < call.issued if before else unanswered.issued > call.issued):
        return no_result(unanswered)
    return "" if before or call.returned is not None else no_result(call)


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
