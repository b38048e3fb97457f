"""Folding failed checks under the failures that can explain them. docs/suites.md gives the rules."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from tracelens.evaluate.checks.surplus import has_surplus
from tracelens.evaluate.facts import Facts
from tracelens.evaluate.materialize import Bundle, Copy, Link, Plan, is_upstream
from tracelens.evaluate.result import Check
from tracelens.suite.model import UPSTREAM_NAMES
from tracelens.suite.templates import Template
from tracelens.suite.toolset import ToolIndex, ToolSet

# Each of ten thousand copies can follow from each of ten thousand others. Listing them all would tell no one more.
_ROOTS_OF_A_COPY = 25
_ROOTS_PASSED_ON = 100


class _Flow(NamedTuple):
    """The faults that reach what builds on a copy, as root ids."""

    faults: list[str]
    surplus: list[str]
    """Extra writes. They explain only a wrong final state."""
    blocked: bool
    """The work was not done at all, as against done wrong."""


_CLEAR = _Flow([], [], False)


def _union(lists: Iterable[list[str]]) -> list[str]:
    filled = [roots for roots in lists if roots]
    return filled[0] if len(filled) == 1 else list(dict.fromkeys(chain.from_iterable(filled)))


def _merge(flows: Iterable[_Flow]) -> _Flow:
    live = [flow for flow in flows if flow is not _CLEAR]
    if len(live) < 2:
        return live[0] if live else _CLEAR
    return _Flow(_union(f.faults for f in live), _union(f.surplus for f in live), any(f.blocked for f in live))


def _outflow(faults: list[list[str]], surplus: list[list[str]], *, blocked: bool) -> _Flow:
    if not any(faults) and not any(surplus):
        return _CLEAR
    return _Flow(_union(faults)[:_ROOTS_PASSED_ON], _union(surplus)[:_ROOTS_PASSED_ON], blocked)


def _fold(check: Check | None, causes: list[str] | None = None) -> list[str]:
    """Sets a failed check's roots, and gives them. With no causes it is a root itself."""
    if check is None or check.status != "fail":
        return []
    check.roots = causes or [check.id]
    return check.roots


class RootFinder:
    def __init__(self, plan: Plan, scopes: dict[Bundle, Check], facts: Facts) -> None:
        self._plan, self._scopes, self._facts = plan, scopes, facts
        self._flows: dict[Link, _Flow] = {}
        self._copies = [copy for bundle in plan.values() for copy in bundle.copies]
        self._built_on = {link for copy in self._copies if copy.calls for link in copy.links}
        self._short: dict[ToolSet, list[Copy]] = defaultdict(list)
        """The copies that lack a call, by their tools."""
        for copy in self._copies:
            if _shortfall(copy).status == "fail" and not has_surplus(copy):
                self._short[copy.tools].append(copy)
        self._misaimed = self._find_misaimed()
        self._meant = set(self._misaimed.values())

    def _find_misaimed(self) -> dict[int, Copy]:
        """Surplus calls that carry a missing copy's arguments and not their own, with that copy."""
        calls, found = self._facts.trace.calls, {}
        for copy in self._copies:
            arguments = copy.checks.get("arguments")
            if arguments and arguments.status == "fail" and has_surplus(copy):
                missing = [
                    other for other in self._short[copy.tools][:_ROOTS_PASSED_ON] if other.args and not other.calls
                ]
                for index in arguments.calls:
                    if meant := next((other for other in missing if other.is_carried_by(calls[index])), None):
                        found[index] = meant
        return found

    def _misaim_behind(self, calls: list[int]) -> list[str]:
        """The roots of those calls, if every one was meant for another copy."""
        if not all(call in self._misaimed for call in calls):
            return []
        return list(dict.fromkeys(self._misaimed[call].checks["presence"].id for call in calls))

    def fold_steps(self) -> None:
        # A stray write flows under its own scope's id until it is known what that folds under.
        for bundle in self._plan.values():
            scope = self._scopes.get(bundle)
            stray = [scope.id] if scope and scope.status == "fail" and self._wrote(scope) else []
            for copy in bundle.copies:
                is_missing = copy.checks["presence"].status == "fail"
                self._flows[copy] = self._fold_missing(copy, bundle) if is_missing else self._fold_made(copy)
            self._flows[bundle] = _merge(
                [*(self._flows[c] for c in bundle.copies), _Flow([], stray, False) if stray else _CLEAR]
            )
        self._fold_scopes()

    def _inflow(self, copy: Copy) -> _Flow:
        flows = [self._flows[link] for link in copy.needs]
        if copy.key is not None:
            flows = [
                f if f is _CLEAR else _Flow(f.faults[:_ROOTS_OF_A_COPY], f.surplus[:_ROOTS_OF_A_COPY], f.blocked)
                for f in flows
            ]
        return _merge(flows)

    def _fold_missing(self, copy: Copy, bundle: Bundle) -> _Flow:
        """A wrong value upstream does not explain it if the agent was not stopped, but skipped it or aimed it wrong."""
        inflow, step, scope = self._inflow(copy), copy.step, self._scopes.get(bundle)
        skipped = (bundle in self._built_on or copy in self._built_on) and not _use_upstream(step.templates())
        aimed_wrong = scope and scope.status == "fail" and not _use_upstream([step.call, *step.where.values()])
        is_own = copy in self._meant or ((skipped or aimed_wrong) and not inflow.blocked)
        roots = _fold(copy.checks["presence"], None if is_own else inflow.faults)
        for check in copy.checks.values():
            _fold(check, roots)
        return _outflow([roots, inflow.faults], [inflow.surplus], blocked=True)

    def _fold_made(self, copy: Copy) -> _Flow:
        checks, inflow = copy.checks, self._inflow(copy)
        if inflow is _CLEAR and not any(check.status == "fail" for check in checks.values()):
            return _CLEAR
        arguments, order, count = checks.get("arguments"), checks.get("order"), checks["count"]
        wrong = [found for found in arguments.differences if not found.undecided] if arguments else []
        travelled = any(is_upstream(copy.step, found.path[0]) for found in wrong if found.path)
        misaim = self._misaim_behind(arguments.calls) if arguments else []
        wrong_arguments = _fold(arguments, misaim or (inflow.faults if travelled else None))
        if arguments and not travelled and _proves_upstream_data(copy, arguments):
            inflow = _CLEAR
        failed = _fold(checks["execution"], wrong_arguments or inflow.faults)
        if order:
            _fold(order, self._misaim_behind(order.calls[:1]) or self._misaim_behind(order.calls[1:]))
        too_few, surplus = [], []
        if has_surplus(copy):
            # A wrong call and its correction are one mistake.
            is_own = arguments and (arguments.is_root or misaim)
            corrected = arguments and is_own and 0 < len(count.calls) - len(arguments.calls) <= copy.step.most
            roots = _fold(count, wrong_arguments if corrected else None)
            surplus = roots if self._wrote(count) else []
        else:
            too_few = _fold(count, inflow.faults)
        blocked = bool(failed) or (inflow.blocked and not copy.calls)
        return _outflow([wrong_arguments, failed, too_few, inflow.faults], [surplus, inflow.surplus], blocked=blocked)

    def _wrote(self, check: Check) -> bool:
        calls = (self._facts.trace.calls[index] for index in check.calls)
        return any(call.status == "ok" and self._facts.may_write(call) for call in calls)

    def _fold_scopes(self) -> None:
        """A stray call is one mistake: a missing call aimed wrong, or else the first step's with that tool."""
        aimed_at = {
            tools: _union(_shortfall(c).roots for c in copies) for tools, copies in self._short.items() if copies
        }
        index = ToolIndex(aimed_at)
        blamed: dict[int, list[str]] = {}
        for scope in self._scopes.values():
            if scope.status != "fail":
                continue
            if all(call in blamed for call in scope.calls):
                causes = {id(blamed[call]): blamed[call] for call in scope.calls}.values()
                _fold(scope, _union(roots[:_ROOTS_OF_A_COPY] for roots in causes))
                continue
            meant = [index.holding(self._facts.trace.calls[call]) for call in scope.calls if call not in blamed]
            roots = _fold(scope, _union(aimed_at[t] for t in dict.fromkeys(chain(*meant))) if all(meant) else None)
            for call in scope.calls:
                blamed.setdefault(call, roots)

    def fold_final(self, checks: list[Check], needs: list[Bundle], *, sees_surplus: bool) -> None:
        """Rules and state checks."""
        if not (failed := [check for check in checks if check.status == "fail"]):
            return
        flow = _merge(self._flows[bundle] for bundle in needs)
        scopes = {scope.id: scope.roots for scope in self._scopes.values()}
        surplus = _union(scopes.get(root, [root]) for root in flow.surplus) if sees_surplus else []
        causes = _union([flow.faults, surplus])
        own_scopes = [self._scopes[bundle] for bundle in needs if bundle in self._scopes]
        strays = {call: scope.roots for scope in own_scopes if scope.status == "fail" for call in scope.calls}
        for check in failed:
            # A call that should not have been made at all, and that breaks a rule too, is one mistake.
            stray = strays.get(check.calls[0]) if check.kind == "rule" and check.calls else None
            _fold(check, (stray or causes)[: _ROOTS_OF_A_COPY if len(failed) > 1 else None])

    def fold_repeats(self, redundancy: Check, others: list[Check], owners: dict[int, Copy]) -> None:
        """A repeat that already fails a count, a scope, the allowlist or another copy's arguments is that mistake."""
        explained: dict[int, Check] = {}
        if redundancy.status == "fail":
            for check in chain(self._scopes.values(), others):
                if check.status == "fail":
                    explained.update({call: check for call in check.calls if call not in explained})
            for call in redundancy.calls:
                if owner := owners.get(call):
                    explained[call] = owner.checks["count" if has_surplus(owner) else "arguments"]
        causes = dict.fromkeys(explained.get(call) for call in redundancy.calls)
        _fold(redundancy, None if None in causes else _union(check.roots for check in causes if check))


def _shortfall(copy: Copy) -> Check:
    """The check that fails if the copy lacks a call."""
    return copy.checks["count" if copy.calls else "presence"]


def _use_upstream(templates: list[Template]) -> bool:
    return any(not template.names.isdisjoint(UPSTREAM_NAMES) for template in templates)


def _proves_upstream_data(copy: Copy, arguments: Check) -> bool:
    """Whether the copy's upstream data was seen to be right, which shows that no earlier fault reached it."""
    if arguments.status == "n/a" or (arguments.status == "undecided" and not arguments.differences):
        return False
    in_doubt = any(not found.path or is_upstream(copy.step, found.path[0]) for found in arguments.differences)
    return not in_doubt and any(is_upstream(copy.step, name) for name in copy.args)
