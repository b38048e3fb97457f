"""RunResult: a pure function of a trace, a suite and the evidence."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any

from msgspec.structs import replace

from tracelens.engine.checks.completion import completion_checks
from tracelens.engine.checks.judged import apply_judge
from tracelens.engine.checks.rules import RuleChecks
from tracelens.engine.checks.state import state_checks
from tracelens.engine.checks.steps import StepChecks
from tracelens.engine.checks.surplus import SurplusChecks
from tracelens.engine.facts import Facts
from tracelens.engine.materialize import Plan, active_copies, materialize
from tracelens.engine.pairing import pair
from tracelens.engine.pairing.outcomes import for_each_sources
from tracelens.engine.places import assign_places
from tracelens.engine.roots.finder import RootFinder
from tracelens.engine.scope import base_scope, run_scope
from tracelens.engine.tool_errors import tool_errors
from tracelens.evidence.model import Evidence
from tracelens.evidence.timing import truth_delay
from tracelens.jsondata import digest, gc_paused
from tracelens.results.judging import Judge
from tracelens.results.result import Check, RunResult, group_roots
from tracelens.suite.callview import CallView
from tracelens.suite.expressions import Unavailable
from tracelens.suite.model import Entry, Suite
from tracelens.trace.model import Trace


def evaluate(
    trace: Trace,
    suite: Suite,
    evidence: Evidence,
    judge: Judge | None = None,
    waive: Callable[[RunResult], None] | None = None,
) -> RunResult:
    """`waive` may mark failed checks as waived. It is called before roots are found, so they hide nothing."""
    with gc_paused():
        attempt = _best_route(trace, suite, evidence)
        if judge:
            apply_judge(attempt.checks, judge)
        rules = RuleChecks(suite.rules, attempt.scope, attempt.facts)
        final: dict[Entry, list[Check]] = {rule: rules.decide(rule) for rule in suite.rules}
        final |= {query: state_checks(query, evidence) for query in suite.state}
        owners = {index: copy.id for index, copy in attempt.owners.items()}
        checks = [*attempt.checks, *chain.from_iterable(final.values()), *completion_checks(trace)]
        _soften(checks)
        trace = attempt.facts.trace
        result = RunResult(trace, suite, evidence, checks, owners, trace.labels)
        result.content, result.suite_digest = _content_digest(trace), _suite_digest(suite)
        result.tool_errors, result.recovered_calls = tool_errors(attempt.facts, owners)
        result.truth_delay = truth_delay(evidence)
        if waive:
            waive(result)
        finder = attempt.fold()
        for entry, made in final.items():
            finder.fold_final(entry, made)
        assign_places(checks, trace)
        return result


def _soften(checks: Iterable[Check]) -> None:
    """Turns failures into warnings where the suite says `severity: warn`. A missing call warns only once."""
    for check in checks:
        if check.status == "fail" and check.can_only_warn:
            check.status = "n/a" if check.restates_missing_call else "warn"


def _content_digest(trace: Trace) -> str:
    calls = [(call.tool, call.args, call.status) for call in trace.calls]
    return digest(trace.key, trace.started_at, trace.usage, calls)


@lru_cache(maxsize=8)
def _suite_digest(suite: Suite) -> str:
    return digest([entry.spec for entry in (*suite.steps, *suite.rules, *suite.state)])  # type: ignore[attr-defined]


def paired_plan(trace: Trace, suite: Suite, evidence: Evidence) -> Plan:
    """The copies of the route taken, each with its calls and links."""
    return _best_route(trace, suite, evidence).plan


class _Attempt:
    """The steps of a suite, checked with some routes left out."""

    def __init__(self, suite: Suite, scope: dict[str, Any], facts: Facts, off_route: Collection[str]) -> None:
        self.scope, self.facts, outcomes = scope, facts, None
        # A step that takes its items from another's result can be expanded only once that one is paired.
        for _ in range(1 + sum("steps" in step.for_each.names for step in suite.steps if step.for_each)):
            self.plan = materialize(suite, scope, off_route, outcomes)
            strays = pair(self.plan, facts.trace.calls)
            outcomes, before = for_each_sources(self.plan), outcomes
            if outcomes == before:
                break
        self.owners = {call.index: copy for copy in active_copies(self.plan) for call in copy.calls}
        StepChecks(self.plan, facts.trace, strays).decide()
        _soften(check for copy in active_copies(self.plan) for check in copy.checks.values())
        surplus = SurplusChecks(suite, scope, self.plan, facts)
        self.scopes = surplus.scopes(strays)
        _soften(self.scopes.values())
        self.allowlist, self.redundancy = surplus.allowlist(), surplus.redundancy(self.owners)
        self.checks: list[Check] = []
        for bundle in self.plan.values():
            self.checks += [check for copy in bundle.copies for check in copy.checks.values()]
            self.checks += [self.scopes[bundle]] if bundle in self.scopes else []
        self.checks += [self.allowlist, self.redundancy]

    def fold(self) -> RootFinder:
        finder = RootFinder(self.plan, self.scopes, self.owners, self.facts)
        finder.fold_steps()
        finder.fold_whole_run(self.allowlist, self.redundancy)
        return finder

    def cost(self, route: list[str]) -> tuple[int, ...]:
        """Fewest roots wins, but a route that the agent never set foot on does not beat one that it botched."""
        self.fold()
        copies = [copy for step in route for copy in self.plan[step].copies]
        untried = not any(copy.calls or copy.unknown for copy in copies)
        fails = any(check.status == "fail" for copy in copies for check in copy.checks.values())
        failed, undecided = (sum(check.status == status for check in self.checks) for status in ("fail", "undecided"))
        roots = [check for check in self.checks if check.is_root]
        return untried and fails, len(group_roots(roots, self.checks)), untried, failed, undecided


def _best_route(trace: Trace, suite: Suite, evidence: Evidence) -> _Attempt:
    """Settles one set of routes at a time, with the others as they stand."""
    facts = Facts(_with_errors_marked(trace, suite, evidence), suite)
    scope = run_scope(suite, evidence, facts)
    sets = sorted(sorted(sorted(route) for route in alternatives) for alternatives in suite.routes)
    chosen = [alternatives[0] for alternatives in sets]

    def attempt(routes: list[list[str]]) -> _Attempt:
        off = {s for options, on in zip(sets, routes, strict=True) for route in options for s in route if s not in on}
        return _Attempt(suite, scope, facts, off)

    best = None
    for n, alternatives in enumerate(sets):
        tried = ((attempt([*chosen[:n], route, *chosen[n + 1 :]]), route) for route in alternatives)
        best, chosen[n] = min(tried, key=lambda one: one[0].cost(one[1]))
    return best or attempt([])


def _with_errors_marked(trace: Trace, suite: Suite, evidence: Evidence) -> Trace:
    """Applies `tools.error_when`. It also overrules a failure that a reader only inferred from a result's text."""
    if suite.error_when is None:
        return trace
    facts, scope, calls = Facts(trace, suite), base_scope(evidence), list(trace.calls)
    for call in trace.calls:
        with suppress(Unavailable):  # a result that lacks the error's field is no error
            if call.status == "ok" or call.status_inferred:
                if not suite.error_when.bind({**scope, "call": CallView(call, facts)}):
                    calls[call.index] = replace(call, status="ok")
                elif call.status == "ok":
                    calls[call.index] = replace(call, status="error")
    return replace(trace, calls=calls)
