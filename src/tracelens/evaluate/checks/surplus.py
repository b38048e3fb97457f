"""Calls that nothing asked for: scope, the allowlist and redundancy."""

from collections import defaultdict

from tracelens.evaluate.checks.wording import brief, numbered
from tracelens.evaluate.facts import Facts
from tracelens.evaluate.materialize import Bundle, Copy, Plan, tools_of
from tracelens.evaluate.result import Check, Kind
from tracelens.evaluate.scope import incompleteness
from tracelens.suite.compare import carries
from tracelens.suite.expressions import Scope, Unavailable
from tracelens.suite.model import Origin, Suite
from tracelens.suite.references import ALLOWLIST_ID, REDUNDANCY_ID
from tracelens.suite.toolset import ToolIndex, ToolSet
from tracelens.text import some
from tracelens.trace.model import Call

_ALLOWLIST = Origin(ALLOWLIST_ID, description="Every tool that is called is named by a step, a rule or tools.allow.")
_REDUNDANCY = Origin(REDUNDANCY_ID, description="No call repeats an earlier one for no reason.")
_CALLS_IN_AN_ECHO = 20  # many steps may share a tool; only the first lists all of its stray calls


class SurplusChecks:
    def __init__(self, suite: Suite, scope: Scope, plan: Plan, facts: Facts) -> None:
        self._plan, self._facts = plan, facts
        self._gap = incompleteness(facts.trace)
        self._tools = {bundle: _toolsets(bundle, scope) for bundle in plan.values()}
        self._unknown = list(
            {c.step: c for b in plan.values() if not b.off_route for c in b.copies if c.unknown}.values()
        )
        in_rules = [
            tools for rule in suite.rules for tools in (rule.each, *(n.tools for n in rule.neighbours())) if tools
        ]
        self._allows_all = "*" in suite.allow.patterns
        in_steps = [tools for toolsets in self._tools.values() for tools in toolsets]
        self._named = ToolIndex([*in_steps, *in_rules, suite.allow])

    def _doubt(self, call: Call) -> str:
        """Why a call that fits no known copy may yet belong to a step."""
        for copy in self._unknown:
            if call in copy.tools and (copy.key is not None or not call.args_known or carries(copy.where, call.args)):
                return copy.unknown
        return ""

    def scopes(self, strays: list[Call]) -> dict[Bundle, Check]:
        by_tools: dict[ToolSet, list[Call]] = defaultdict(list)
        doubts: dict[ToolSet, str] = {}
        for call in strays:
            doubt = self._doubt(call)
            for tools in self._named.holding(call):
                if doubt:
                    doubts[tools] = doubt
                else:
                    by_tools[tools].append(call)
        checks = {}
        first: dict[object, Check] = {}
        for bundle, toolsets in self._tools.items():
            step = bundle.step
            check = Check(f"{step.id}.scope", "scope", step.origin, "pass", "no stray calls")
            if bundle.off_route:
                check.status, check.message = "n/a", "another route was taken"
            elif model := first.get(alike := (*toolsets, step.spec.failed)):
                check.status, check.message, check.calls = model.status, model.message, model.calls[:_CALLS_IN_AN_ECHO]
            else:
                first[alike] = check
                found = {call.index: call for tools in toolsets for call in by_tools.get(tools, ())}
                calls = [found[index] for index in sorted(found)]
                if step.spec.failed == "ignore":
                    calls = [call for call in calls if call.status in ("ok", "pending")]
                if any(call.status == "ok" or step.spec.failed == "count" for call in calls):
                    _blame(check, calls, f"expected only calls that a step asks for; got {brief(calls[0])}")
                elif calls:
                    doubts[toolsets[0]] = f"the log has no result for {numbered(calls)}"
                self._hold_back(check, next((doubts[tools] for tools in toolsets if tools in doubts), ""))
            if check.status != "pass" or not bundle.left_out or step.for_each:
                checks[bundle] = check
        return checks

    def allowlist(self) -> Check:
        check = _whole_run(_ALLOWLIST, "allowlist", "every tool is one that the suite names")
        calls = self._facts.trace.calls
        foreign = [call for call in calls if not call.is_housekeeping and not self._named.holding(call)]
        if foreign:
            names = some(list(dict.fromkeys(call.name for call in foreign)))
            _blame(check, foreign, f"expected only tools that the suite names; got {names} in call {foreign[0].index}")
        if not self._allows_all:
            self._hold_back(check, next((copy.unknown for copy in self._unknown if copy.tools.patterns == ["*"]), ""))
        return check

    def redundancy(self, owners: dict[int, Copy]) -> Check:
        check = _whole_run(_REDUNDANCY, "redundancy", "no needless repeats")
        repeats, doubt = [], ""
        for call, earlier in self._facts.needless_repeats:
            owner = owners.get(call.index)
            # A repeat is asked for if its copy's count has room for it. One that lacks the copy's arguments is not.
            asked_for = owner and (owners.get(earlier.index) is owner or owner.is_carried_by(call))
            if owner and asked_for and not owner.unknown and not has_surplus(owner):
                continue
            if reason := (owner.unknown if owner else self._doubt(call)):
                doubt = reason
            elif not call.is_housekeeping or self._named.holding(call):
                repeats.append((call, earlier))
        if repeats:
            call, earlier = repeats[0]
            message = f"expected no needless repeat; {brief(call)} repeats call {earlier.index}"
            _blame(check, [call for call, _ in repeats], message)
        blind = next((call for call in self._facts.trace.calls if not call.args_known), None)
        self._hold_back(check, doubt or (f"the log does not hold the arguments of call {blind.index}" if blind else ""))
        return check

    def _hold_back(self, check: Check, doubt: str) -> None:
        if check.status == "pass" and (self._gap or doubt):
            check.status, check.message = "undecided", self._gap or doubt


def has_surplus(copy: Copy) -> bool:
    count = copy.checks["count"]
    return count.status == "fail" and len(count.calls) > copy.step.most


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
