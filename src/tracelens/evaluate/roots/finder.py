"""Walks the steps in dependency order, and gives each failed check its roots."""

from collections.abc import Collection
from itertools import chain

from tracelens.evaluate.checks.surplus import has_surplus
from tracelens.evaluate.facts import Facts
from tracelens.evaluate.materialize import Bundle, Copy, Link, Plan, is_upstream
from tracelens.evaluate.result import Check
from tracelens.evaluate.roots.flow import CLEAR, ROOTS_OF_A_COPY, ROOTS_PASSED_ON, Flow, merge, union
from tracelens.evaluate.roots.signs import Signs, shortfall, upstream_data_is_right
from tracelens.suite.toolset import ToolIndex


def _fold(check: Check | None, causes: list[str] | None = None) -> list[str]:
    """Sets a failed check's roots, and gives them. With no causes it is a root itself."""
    if check is None or check.status != "fail":
        return []
    check.roots = causes or [check.id]
    return check.roots


class RootFinder:
    def __init__(self, plan: Plan, scopes: dict[Bundle, Check], facts: Facts) -> None:
        self._plan, self._scopes, self._facts = plan, scopes, facts
        self._signs = Signs(plan, scopes, facts.trace)
        self._flows: dict[Link, Flow] = {}
        self._deferred: dict[str, Check] = {}
        """Checks that were named as a cause before it was known what they fold under themselves."""

    def fold_steps(self) -> None:
        self._deferred = {scope.id: scope for scope in self._scopes.values() if scope.status == "fail"}
        for bundle in self._plan.values():
            for copy in bundle.copies:
                is_missing = copy.checks["presence"].status == "fail"
                self._flows[copy] = self._fold_missing(copy) if is_missing else self._fold_made(copy)
            scope = self._scopes.get(bundle)
            strays = Flow([], [scope.id]) if scope and scope.status == "fail" and self._wrote(scope) else CLEAR
            self._flows[bundle] = merge([*(self._flows[copy] for copy in bundle.copies), strays])
        self._fold_scopes()
        self._settle_deferred()

    def _inflow(self, copy: Copy) -> Flow:
        flows = (self._flows[link] for link in copy.needs)
        return merge(flows if copy.key is None else (flow.first(ROOTS_OF_A_COPY) for flow in flows))

    def _fold_missing(self, copy: Copy) -> Flow:
        inflow, signs = self._inflow(copy), self._signs
        causes = inflow.faults
        if signs.aimed_wrong(copy, blocked=inflow.blocked):
            causes = []
        elif signs.gave_up_at and not signs.went_past(copy):
            last = signs.gave_up_at.checks["execution"]
            self._deferred[last.id], causes = last, [last.id]
        elif not inflow.blocked and signs.skipped(copy, right_after_fault=inflow.direct):
            causes = []
        roots = _fold(copy.checks["presence"], causes)
        for check in copy.checks.values():
            _fold(check, roots)
        return Flow(union([roots, inflow.faults]), inflow.surplus, True, True).first(ROOTS_PASSED_ON)

    def _fold_made(self, copy: Copy) -> Flow:
        checks, inflow, signs = copy.checks, self._inflow(copy), self._signs
        if inflow is CLEAR and not any(check.status == "fail" for check in checks.values()):
            return CLEAR
        arguments, order, count = checks.get("arguments"), checks.get("order"), checks["count"]
        wrong, misaim = [], []
        if arguments and arguments.status == "fail":
            certain = (found for found in arguments.differences if found.path and not found.undecided)
            travelled = any(is_upstream(copy.step, found.path[0]) for found in certain)
            upstream = union([inflow.faults, signs.strays_used_in(copy, arguments)]) if travelled else []
            wrong = _fold(arguments, (misaim := signs.misaim_behind(arguments.calls)) or upstream)
        if arguments and upstream_data_is_right(copy, arguments):
            inflow = CLEAR
        # An error can come of the call's own arguments or of the step just before, but not of a distant wrong value.
        explains_error = inflow.direct and checks["execution"].status == "fail" and not signs.others_managed(copy)
        failed = _fold(checks["execution"], wrong or (inflow.faults if explains_error else []))
        if order and order.status == "fail":
            _fold(order, signs.misaim_behind(order.calls[:1]) or signs.misaim_behind(order.calls[1:]))
        too_few, surplus = [], []
        if has_surplus(copy):
            # A wrong call and its correction are one mistake.
            is_own = arguments and (arguments.is_root or misaim)
            corrected = arguments and is_own and 0 < len(count.calls) - len(arguments.calls) <= copy.step.most
            roots = _fold(count, wrong if corrected else None)
            surplus = roots if self._wrote(count) else []
        else:
            too_few = _fold(count, inflow.faults)
        own = union([wrong, failed, too_few])
        blocked = bool(failed) or (inflow.blocked and not copy.calls)
        direct = blocked or bool(too_few) or bool(arguments and arguments.is_root)
        outflow = Flow(union([own, inflow.faults]), union([surplus, inflow.surplus]), direct, blocked)
        return outflow.first(ROOTS_PASSED_ON)

    def _wrote(self, check: Check) -> bool:
        calls = (self._facts.trace.calls[index] for index in check.calls)
        return any(call.status == "ok" and self._facts.may_write(call) for call in calls)

    def _fold_scopes(self) -> None:
        """A stray call is one mistake: a missing call aimed wrong, or else the first step's with that tool."""
        aimed_at = {tools: union(shortfall(c).roots for c in copies) for tools, copies in self._signs.short.items()}
        index = ToolIndex(aimed_at)
        blamed: dict[int, list[str]] = {}
        for bundle, scope in self._scopes.items():
            if scope.status != "fail":
                continue
            fresh = [self._facts.trace.calls[call] for call in scope.calls if call not in blamed]
            meant = [index.holding(call) for call in fresh]
            if not fresh:
                earlier = {id(blamed[call]): blamed[call] for call in scope.calls}
                causes = union(roots[:ROOTS_OF_A_COPY] for roots in earlier.values())
            elif source := self._signs.source_of_strays(bundle):
                causes = source.roots
            else:
                causes = union(aimed_at[tools] for tools in dict.fromkeys(chain(*meant))) if all(meant) else []
            blamed.update(dict.fromkeys((call.index for call in fresh), _fold(scope, causes)))

    def _settle_deferred(self) -> None:
        """Replaces each cause that turned out to be a cascade with its own roots."""
        deferred = list(self._deferred.values())
        if all(check.is_root for check in deferred):
            return
        for check in deferred:
            # Two of them can have been blamed on each other. The first is then the root.
            _fold(check, [root for root in self._resolved(check.roots, {check.id}) if root != check.id])
        for bundle in self._plan.values():
            for check in (check for copy in bundle.copies for check in copy.checks.values() if check.status == "fail"):
                check.roots = self._resolved(check.roots)

    def _resolved(self, roots: list[str], visiting: Collection[str] = ()) -> list[str]:
        if self._deferred.keys().isdisjoint(roots):
            return roots
        return union(
            [root]
            if root in visiting or root not in self._deferred
            else self._resolved(self._deferred[root].roots[:ROOTS_PASSED_ON], {*visiting, root})
            for root in roots
        )

    def fold_final(self, checks: list[Check], needs: list[Bundle], *, sees_surplus: bool) -> None:
        """Rules and state checks."""
        if not (failed := [check for check in checks if check.status == "fail"]):
            return
        flow = merge(self._flows[bundle] for bundle in needs)
        causes = self._resolved(union([flow.faults, flow.surplus if sees_surplus else []]))
        scopes = [self._scopes[bundle] for bundle in needs if bundle in self._scopes]
        strays = {call: scope.roots for scope in scopes if scope.status == "fail" for call in scope.calls}
        for check in failed:
            # A call that should not have been made at all, and that breaks a rule too, is one mistake.
            stray = strays.get(check.calls[0]) if check.kind == "rule" and check.calls else None
            _fold(check, (stray or causes)[: ROOTS_OF_A_COPY if len(failed) > 1 else None])

    def fold_repeats(self, redundancy: Check, others: list[Check], owners: dict[int, Copy]) -> None:
        """A repeat that already fails a count, a scope, the allowlist or another copy's arguments is that mistake."""
        if redundancy.status != "fail":
            return
        failed = [check for check in chain(self._scopes.values(), others) if check.status == "fail"]
        explained = {call: check for check in reversed(failed) for call in check.calls}
        for call in redundancy.calls:
            if owner := owners.get(call):
                explained[call] = owner.checks["count" if has_surplus(owner) else "arguments"]
        causes = dict.fromkeys(explained.get(call) for call in redundancy.calls)
        _fold(redundancy, None if None in causes else union(check.roots for check in causes if check))
