"""Evaluation: a pure function of a trace, a suite and the evidence."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from tracelens.engine.checks.context import CheckKind, Context
from tracelens.engine.checks.judged import apply_judge
from tracelens.engine.checks.kinds import other_kinds, pairing_kinds
from tracelens.engine.facts import Facts
from tracelens.engine.first_release import keep_digests
from tracelens.engine.materialize import Plan, materialize, steps_used
from tracelens.engine.pairing import pair
from tracelens.engine.pairing.outcomes import for_each_sources
from tracelens.engine.places import assign_places
from tracelens.engine.roots.finder import fold_failures
from tracelens.engine.roots.telling import complete_messages
from tracelens.engine.scope import run_scope
from tracelens.engine.tool_errors import tool_errors, with_errors_marked
from tracelens.engine.waivers.details import note_details
from tracelens.evidence.model import Evidence
from tracelens.evidence.timing import truth_delay
from tracelens.jsondata import digest, gc_paused
from tracelens.results.check import Check
from tracelens.results.judging import Judge
from tracelens.results.result import RunResult, group_roots
from tracelens.suite.digests import entries_digest, verdict_digest
from tracelens.suite.model import Suite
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
        trace = with_errors_marked(trace, suite, evidence)
        content = _content_digest(trace)  # first, so that the plan can use the memory that this takes for a moment
        attempt = _best_route(trace, suite, evidence)
        run, checks = attempt.run, attempt.checks
        checks += _decide(other_kinds(suite), run)
        if judge:
            apply_judge(checks, judge)
            _soften(checks)
        result = _result_of(run, checks, content)
        keep_digests(result, run)
        note_details(result, run)
        if waive:
            waive(result)
        fold_failures(run, checks)
        complete_messages(checks, run.trace)
        assign_places(checks, run.trace)
        run.release()
        del attempt, run  # masking can then use the plan's memory
        result.mask_messages()
        return result


def paired_plan(trace: Trace, suite: Suite, evidence: Evidence) -> Plan:
    """The copies of the route taken, each with its calls and links."""
    return _best_route(with_errors_marked(trace, suite, evidence), suite, evidence).run.plan


def _decide(kinds: Iterable[CheckKind], run: Context) -> list[Check]:
    return [check for kind in kinds for check in _soften(kind.evaluate(run))]


def _soften(checks: list[Check]) -> list[Check]:
    """Turns failures into warnings where the suite says `severity: warn`. A missing call warns only once."""
    for check in checks:
        if check.status == "fail" and check.can_only_warn:
            check.status = "n/a" if check.restates_missing_call else "warn"
    return checks


def _content_digest(trace: Trace) -> str:
    calls = [(call.tool, call.args, call.status) for call in trace.calls]
    return digest(trace.key, trace.started_at, trace.usage, calls)


def _result_of(run: Context, checks: list[Check], content: str) -> RunResult:
    errors, recovered = tool_errors(run)
    return RunResult(
        run.trace,
        run.suite,
        run.evidence,
        checks,
        run.trace.labels,
        content=content,
        suite_digest=entries_digest(run.suite),
        full_suite_digest=verdict_digest(run.suite),
        tool_errors=errors,
        recovered_calls=recovered,
        truth_delay=truth_delay(run.evidence),
    )


class _Attempt:
    """The steps of a suite, paired and checked with some routes left out."""

    def __init__(
        self, suite: Suite, evidence: Evidence, facts: Facts, scope: dict[str, Any], off_route: Collection[str]
    ) -> None:
        outcomes = None
        # A step that takes its items from another's result can be expanded only once that one is paired.
        for _ in range(1 + sum(bool(steps_used(step, step.choosing_templates())) for step in suite.steps)):
            plan = materialize(suite, scope, off_route, outcomes)
            strays = pair(plan, facts.trace.calls)
            outcomes, before = for_each_sources(plan), outcomes
            if outcomes == before:
                break
        self.run = Context(suite, evidence, facts, scope, plan, strays)
        self.checks = _decide(pairing_kinds(suite), self.run)

    def cost(self, route: list[str]) -> tuple[int, ...]:
        """Fewest roots wins, but a route that the agent never set foot on does not beat one that it botched."""
        fold_failures(self.run, self.checks)
        copies = [copy for step in route for copy in self.run.plan[step].copies]
        untried = not any(copy.calls or copy.unknown for copy in copies)
        fails = any(check.status == "fail" for copy in copies for check in copy.checks)
        failed, undecided = (sum(check.status == status for check in self.checks) for status in ("fail", "undecided"))
        roots = [check for check in self.checks if check.is_root]
        return untried and fails, len(group_roots(roots, self.checks)), untried, failed, undecided


def _best_route(trace: Trace, suite: Suite, evidence: Evidence) -> _Attempt:
    """Settles one set of routes at a time, with the others as they stand."""
    facts = Facts(trace, suite)
    _ = facts.needless_repeats  # found now, so that the plan can use the memory that this takes for a moment
    scope = run_scope(suite, evidence, facts)
    sets = sorted(sorted(sorted(route) for route in alternatives) for alternatives in suite.routes)
    chosen = [alternatives[0] for alternatives in sets]

    def attempt(routes: list[list[str]]) -> _Attempt:
        off = {s for options, on in zip(sets, routes, strict=True) for route in options for s in route if s not in on}
        return _Attempt(suite, evidence, facts, scope, off)

    best = None
    for n, alternatives in enumerate(sets):
        tried = ((attempt([*chosen[:n], route, *chosen[n + 1 :]]), route) for route in alternatives)
        best, chosen[n] = min(tried, key=lambda one: one[0].cost(one[1]))
    return best or attempt([])
