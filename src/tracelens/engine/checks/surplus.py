"""Calls that nothing asked for: scope, the allowlist and redundancy."""

from tracelens.engine.checks.wording import brief, no_result, numbered
from tracelens.engine.facts import Facts
from tracelens.engine.materialize import Bundle, Copy, Plan, tools_of
from tracelens.engine.pairing.fitting import UnknownCopies
from tracelens.engine.scope import incompleteness
from tracelens.results.result import Check, Kind
from tracelens.suite.callview import no_arguments
from tracelens.suite.expressions import Scope, Unavailable
from tracelens.suite.model import Origin, Step, Suite
from tracelens.suite.references import ALLOWLIST_ID, REDUNDANCY_ID
from tracelens.suite.toolset import ToolIndex, ToolSet
from tracelens.text import some
from tracelens.trace.model import Call

_ALLOWLIST = Origin(ALLOWLIST_ID, description="Every tool that is called is named by a step, a rule or tools.allow.")
_REDUNDANCY = Origin(REDUNDANCY_ID, description="No call repeats an earlier one for no reason.")
_CALLS_IN_AN_ECHO = 20


class SurplusChecks:
    def __init__(self, suite: Suite, scope: Scope, plan: Plan, facts: Facts) -> None:
        self._facts, self._gap = facts, incompleteness(facts.trace)
        self._unknown = UnknownCopies(plan)
        self._allows_all = "*" in suite.allow.patterns
        self._tools = {bundle: _toolsets(bundle, scope) for bundle in plan.values()}
        in_steps = [tools for toolsets in self._tools.values() for tools in toolsets]
        self._named = ToolIndex([*in_steps, *(tools for rule in suite.rules for tools in rule.toolsets()), suite.allow])

    def scopes(self, strays: list[Call]) -> dict[Bundle, Check]:
        strays_to = self._named.sort_calls(strays)
        checks = {}
        first: dict[object, Check] = {}
        for bundle, toolsets in self._tools.items():
            step = bundle.step
            check = Check(f"{step.id}.scope", "scope", step.origin, "pass", "no stray calls")
            if bundle.off_route:
                check.status, check.message = "n/a", "another route was taken"
            elif model := first.get(alike := (*toolsets, step.spec.failed)):
                # Thousands of steps may share a tool, so only the first lists all of its stray calls.
                check.status, check.message, check.calls = model.status, model.message, model.calls[:_CALLS_IN_AN_ECHO]
            else:
                first[alike] = check
                by_index = {call.index: call for tools in toolsets for call in strays_to[tools]}
                self._decide_scope(check, step, [by_index[index] for index in sorted(by_index)])
            if check.status != "pass" or not bundle.left_out or step.for_each:
                checks[bundle] = check
        return checks

    def _decide_scope(self, check: Check, step: Step, strays: list[Call]) -> None:
        certain, doubt = [], ""
        for call in strays:
            if claimant := self._unknown.claimant(call):
                doubt = claimant.unknown
            elif call.status == "ok" or step.spec.failed == "count":
                certain.append(call)
            elif call.status == "pending":
                doubt = no_result(call)
        if certain:
            _blame(check, certain, f"expected only calls that a step asks for; got {brief(certain[0])}")
        self._hold_back(check, doubt)

    def allowlist(self) -> Check:
        check = _whole_run(_ALLOWLIST, "allowlist", "every tool is one that the suite names")
        calls = self._facts.trace.calls
        foreign = [call for call in calls if not call.is_housekeeping and not self._named.holding(call)]
        if foreign:
            names = some(list(dict.fromkeys(call.name for call in foreign)))
            _blame(check, foreign, f"expected only tools that the suite names; got {names} in call {foreign[0].index}")
        if not self._allows_all:
            # A copy whose very tool is unknown stands for any tool.
            self._hold_back(check, next((c.unknown for c in self._unknown.copies if c.tools.patterns == ["*"]), ""))
        return check

    def redundancy(self, owners: dict[int, Copy]) -> Check:
        check = _whole_run(_REDUNDANCY, "redundancy", "no needless repeats")
        repeats, doubt = [], ""
        for call, earlier in self._facts.needless_repeats:
            owner = owners.get(call.index) or self._unknown.claimant(call)
            if owner and owner.unknown:
                doubt = owner.unknown
            elif owner and _asks_for_repeat(owner, call, is_its_own=owners.get(earlier.index) is owner):
                continue
            elif not call.is_housekeeping or self._named.holding(call):
                repeats.append((call, earlier))
        if repeats:
            call, earlier = repeats[0]
            message = f"expected no needless repeat; {brief(call)} repeats call {earlier.index}"
            _blame(check, [call for call, _ in repeats], message)
        blind = (no_arguments(call) for call in self._facts.trace.calls if not call.args_known)
        self._hold_back(check, doubt or next(blind, ""))
        return check

    def _hold_back(self, check: Check, doubt: str) -> None:
        """A surplus that was seen is certain. That there is none is not, if anything is in doubt."""
        if check.status == "pass" and (self._gap or doubt):
            check.status, check.message = "undecided", self._gap or doubt


def _asks_for_repeat(copy: Copy, call: Call, *, is_its_own: bool) -> bool:
    """Its count has room for it. A repeat of another copy's call must also carry this one's arguments."""
    return not copy.has_surplus and (is_its_own or copy.is_carried_by(call))


def _toolsets(bundle: Bundle, scope: Scope) -> list[ToolSet]:
    """A step with no copies still names its tools, unless only its items would have."""
    if bundle.copies or "item" in bundle.step.call.names:
        return list(dict.fromkeys(copy.tools for copy in bundle.copies))
    try:
        return [tools_of(bundle.step, scope)]
    except Unavailable:
        return []


def _whole_run(origin: Origin, kind: Kind, message: str) -> Check:
    return Check(origin.id, kind, origin, "pass", message)


def _blame(check: Check, calls: list[Call], about_first: str) -> None:
    more = f", and {numbered(calls[1:])}" if calls[1:] else ""
    check.status, check.message, check.calls = "fail", about_first + more, [call.index for call in calls]
