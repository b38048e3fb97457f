"""Walks the steps in dependency order, and gives each failed check its roots.

Each copy receives the faults of the copies that it needs. Its own failures are folded under those faults where they can
explain them. It then passes on the faults that can still do harm, together with its own.
"""

from collections.abc import Collection
from functools import cached_property

from tracelens.engine.checks.completion import COMPLETION_ID
from tracelens.engine.checks.context import Context
from tracelens.engine.checks.sequence import Sequence
from tracelens.engine.materialize import Bundle, Copy, Link, is_upstream, linked
from tracelens.engine.roots.aims import Aims
from tracelens.engine.roots.flow import CLEAR, ROOTS_OF_A_COPY, ROOTS_PASSED_ON, Flow, Roots, merge, union
from tracelens.engine.roots.folds import fold
from tracelens.groups import grouped
from tracelens.results.check import Check
from tracelens.suite.model import Entry, Rule, StateQuery, uses_upstream
from tracelens.suite.references import ALLOWLIST_ID, REDUNDANCY_ID


def fold_failures(run: Context) -> None:
    """A failure of a kind that no rule here explains stays a root."""
    if failed := [check for check in run.checks if check.status == "fail"]:
        for check in failed:
            check.roots, check.fold, check.because = [check.id], "", ""
        _RootFinder(run, grouped(failed, lambda check: check.pattern)).fold_all()


class _RootFinder:
    def __init__(self, run: Context, failed: dict[str, list[Check]]) -> None:
        """`failed` has the failed checks by their pattern."""
        self._run, self._plan, self._failed = run, run.plan, failed
        self._scopes = {b: scope for name, b in run.plan.items() for scope in failed.get(f"{name}.scope", ())}
        self._aims = Aims(run, self._scopes)
        self._flows: dict[Link, Flow] = {}
        self._deferred = {scope.id: scope for scope in self._scopes.values()}
        """Checks that can be named as a cause before it is known what they fold under themselves."""
        self._stray_calls = {scope: set(scope.calls) for scope in self._scopes.values()}
        self._cut_short = [COMPLETION_ID] if COMPLETION_ID in failed else []

    def fold_all(self) -> None:
        for bundle in self._plan.values():
            for copy in bundle.copies:
                fold_copy = self._fold_missing if copy.failed("presence") else self._fold_made
                self._flows[copy] = fold_copy(copy, self._inflow(copy)).first(ROOTS_PASSED_ON)
            scope = self._scopes.get(bundle)
            strays = Flow([], [scope.id]) if scope and self._wrote(scope) else CLEAR
            self._flows[bundle] = merge([strays, *(self._flows[copy] for copy in bundle.copies)]).first(ROOTS_PASSED_ON)
        self._fold_scopes()
        self._settle_deferred()
        for redundancy in self._failed.get(REDUNDANCY_ID, ()):
            self._fold_redundancy(redundancy)
        for entry in (*self._run.suite.rules, *self._run.suite.state):
            if entry.id in self._failed:
                self._fold_entry(entry, self._failed[entry.id])

    def _inflow(self, copy: Copy) -> Flow:
        flows = (self._flows[link] for link in copy.needs)
        return merge(flows if copy.key is None else (flow.first(ROOTS_OF_A_COPY) for flow in flows))

    def _fold_missing(self, copy: Copy, inflow: Flow) -> Flow:
        roots = self._fold_presence(copy, inflow)
        for check in copy.checks:
            if check.kind != "presence":
                fold(check, never_made=roots)
        return Flow(union([roots, inflow.faults]), inflow.surplus, may_halt=True, blocked=True)

    def _fold_presence(self, copy: Copy, inflow: Flow) -> Roots:
        presence, went_past = copy.checks.presence, self._run.shared(Sequence).due(copy)
        if self._aims.aimed_wrong(copy, blocked=inflow.blocked):
            return presence.roots
        if not went_past and self._cut_short:
            return fold(presence, cut_short=self._cut_short)
        if not went_past and (error := self._gave_up_at):
            self._deferred[error.id] = error
            return fold(presence, gave_up=[error.id])
        # If the agent went on without the call, and needed no earlier data to make it, then it just skipped it.
        went_on = not inflow.blocked and (went_past or not inflow.may_halt)
        if went_on and not uses_upstream(*copy.step.templates()):
            return presence.roots
        return fold(presence, builds_on=inflow.faults)

    @cached_property
    def _gave_up_at(self) -> Check | None:
        """The `execution` of a call that the agent tried again in vain, and then did no more."""
        called = [copy for bundle in self._plan.values() for copy in bundle.copies if copy.calls]
        last = max((call.issued for copy in called for call in copy.calls), default=-1)
        retried = (copy for copy in called if copy.calls[0].issued < copy.calls[-1].issued == last)
        return next(filter(None, (copy.failed("execution") for copy in retried)), None)

    def _fold_made(self, copy: Copy, inflow: Flow) -> Flow:
        if inflow is CLEAR and not any(check.status == "fail" for check in copy.checks):
            return CLEAR
        arguments = copy.failed("arguments")
        wrong = self._fold_arguments(copy, arguments, inflow) if arguments else []
        if _upstream_data_is_right(copy):
            inflow = CLEAR
        halted_by = inflow.faults if inflow.may_halt and not wrong else ()
        failed = fold(copy.failed("execution"), wrong_arguments=wrong, builds_on=halted_by)
        if order := copy.failed("order"):
            misaimed = self._aims.meant_for(order.calls[:1]) or self._aims.meant_for(order.calls[1:])
            fold(order, same_call=misaimed)
        surplus = self._fold_surplus(copy) if copy.has_surplus else []
        too_few = fold(copy.failed("count"), builds_on=inflow.faults) if copy.is_short else []
        blocked = bool(failed) or (inflow.blocked and not copy.calls)
        may_halt = blocked or bool(too_few) or (arguments.is_root if arguments else inflow.may_halt)
        return Flow(union([wrong, failed, too_few, inflow.faults]), union([surplus, inflow.surplus]), may_halt, blocked)

    def _fold_arguments(self, copy: Copy, arguments: Check, inflow: Flow) -> Roots:
        if meant := self._aims.meant_for(arguments.calls):
            return fold(arguments, in_its_place=meant)
        certain = (found for found in arguments.differences if found.path and not found.undecided)
        if any(is_upstream(copy.step, found.path[0]) for found in certain):
            fold(arguments, wrong_data=inflow.faults, stray_data=self._aims.strays_used_in(copy, arguments))
        return arguments.roots

    def _fold_surplus(self, copy: Copy) -> Roots:
        """Gives the roots of a surplus that may have changed the state."""
        count, wrong = copy.checks.count, copy.failed("arguments")
        # A wrong call and its correction are one mistake, unless the wrong value came from upstream.
        if wrong and 0 < len(count.calls) - len(wrong.calls) <= copy.step.most:
            corrected = wrong.roots if wrong.is_root else []
            fold(count, correction=corrected, same_call=self._aims.meant_for(wrong.calls))
        return count.roots if self._wrote(count) else []

    def _wrote(self, check: Check) -> bool:
        calls = (self._run.trace.calls[index] for index in check.calls)
        return any(call.status == "ok" and self._run.facts.may_write(call) for call in calls)

    def _fold_scopes(self) -> None:
        """A stray call is one mistake: a missing call aimed wrong, or else the first step's with that tool."""
        blamed: dict[int, Roots] = {}
        for bundle, scope in self._scopes.items():
            fresh = [self._run.trace.calls[call] for call in scope.calls if call not in blamed]
            if not fresh:
                earlier = {id(blamed[call]): blamed[call] for call in scope.calls}  # many calls share one list
                fold(scope, same_call=union(roots[:ROOTS_OF_A_COPY] for roots in earlier.values()))
            elif source := self._aims.source_of_strays(bundle):
                fold(scope, led_astray=source.roots)
            else:
                fold(scope, in_its_place=union(copy.shortfall.roots for copy in self._aims.intended_by(fresh)))
            blamed.update(dict.fromkeys((call.index for call in fresh), scope.roots))

    def _settle_deferred(self) -> None:
        """Replaces each cause that turned out to be a cascade with its own roots."""
        deferred = list(self._deferred.values())
        if all(check.is_root for check in deferred):
            return
        for check in deferred:
            # Two of them can have been blamed on each other. The first is then the root.
            check.roots = [root for root in self._resolved(check.roots, {check.id}) if root != check.id] or fold(check)
        for bundle in self._plan.values():
            for check in (check for copy in bundle.copies for check in copy.checks if check.status == "fail"):
                check.roots = self._resolved(check.roots)

    def _resolved(self, roots: Roots, visiting: Collection[str] = ()) -> Roots:
        if self._deferred.keys().isdisjoint(roots):
            return roots
        return union(
            [root]
            if root in visiting or root not in self._deferred
            else self._resolved(self._deferred[root].roots[:ROOTS_PASSED_ON], {*visiting, root})
            for root in roots
        )

    def _fold_entry(self, entry: Entry, failed: list[Check]) -> None:
        """The checks of a rule or a state query."""
        needs = linked(self._plan, entry.needs)
        own = {check: self._faults_of_call(check.calls[0], needs) for check in failed if check.calls}
        # Of the steps whose calls a rule is about, only the copy that made a call bears on that call's check.
        if isinstance(entry, Rule) and entry.each:
            subjects = [bundle for bundle in needs if bundle.copies and entry.each.covers(bundle.copies[0].tools)]
        else:  # a Python check names no tools, so if it points at a call of one of its steps, it is about them all
            subjects = needs if any(faults is not None for faults in own.values()) else []
        flow = merge(self._flows[bundle] for bundle in needs if bundle not in subjects)
        is_final_state = isinstance(entry, StateQuery) or entry.origin.layer != "trajectory"
        upstream = self._resolved(union([flow.faults, flow.surplus if is_final_state else []]))
        most = ROOTS_OF_A_COPY if len(failed) > 1 else None
        for check in failed:
            unfinished = self._cut_short if is_final_state and not check.calls else []
            roots = fold(check, same_call=own.get(check) or [], builds_on=upstream[:most], cut_short=unfinished)
            check.roots = roots[:most]

    def _faults_of_call(self, call: int, steps: list[Bundle]) -> Roots | None:
        """Why a call that belongs to one of those steps, or is a stray of one, is wrong. None for any other call."""
        if owner := self._run.owners.get(call):
            return self._resolved(self._flows[owner].faults) if self._plan[owner.step.id] in steps else None
        scopes = (self._scopes[bundle] for bundle in steps if bundle in self._scopes)
        return next((scope.roots for scope in scopes if call in self._stray_calls[scope]), None)

    def _fold_redundancy(self, redundancy: Check) -> None:
        """A repeat that already fails a count, a scope, the allowlist or another copy's arguments is that mistake."""
        failed = [*self._scopes.values(), *self._failed.get(ALLOWLIST_ID, ())]
        explained: dict[int, Check | None] = {call: check for check in reversed(failed) for call in check.calls}
        for call in redundancy.calls:
            if owner := self._run.owners.get(call):
                explained[call] = owner.failed("count" if owner.has_surplus else "arguments")
        causes = dict.fromkeys(explained.get(call) for call in redundancy.calls)
        if None not in causes:
            fold(redundancy, same_call=union(check.roots for check in causes if check))


def _upstream_data_is_right(copy: Copy) -> bool:
    """Whether the copy's upstream data was seen to be right, which shows that no earlier fault reached it."""
    arguments = copy.checks.arguments
    if not arguments or arguments.status == "n/a" or (arguments.status == "undecided" and not arguments.differences):
        return False
    in_doubt = any(not found.path or is_upstream(copy.step, found.path[0]) for found in arguments.differences)
    return not in_doubt and any(is_upstream(copy.step, name) for name in copy.args)
