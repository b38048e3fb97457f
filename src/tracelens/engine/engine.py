"""Evaluation: a pure function of a trace, a suite and the evidence."""

from collections.abc import Callable

from tracelens.engine.checks.context import CheckKind, Context
from tracelens.engine.checks.judged import apply_judge
from tracelens.engine.checks.kinds import other_kinds, pairing_kinds
from tracelens.engine.facts import Facts
from tracelens.engine.first_release import keep_digests
from tracelens.engine.materialize import Plan
from tracelens.engine.pairing import expand_and_pair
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
from tracelens.results.result import RunResult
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
        run = _best_route(trace, suite, evidence)
        _decide(other_kinds(suite), run)
        if judge:
            apply_judge(run.checks, judge)
            _soften(run.checks)
        result = _result_of(run, content)
        keep_digests(result, run)
        note_details(result, run)
        if waive:
            waive(result)
        fold_failures(run)
        complete_messages(run.checks, trace)
        assign_places(run.checks, trace)
        run.release()
        del run  # masking can then use the plan's memory
        result.mask_messages()
        return result


def paired_plan(trace: Trace, suite: Suite, evidence: Evidence) -> Plan:
    """The copies of the route taken, each with its calls and links."""
    return _best_route(with_errors_marked(trace, suite, evidence), suite, evidence).plan


def _decide(kinds: list[CheckKind], run: Context) -> None:
    for kind in kinds:
        run.checks += _soften(kind.evaluate(run))


def _soften(checks: list[Check]) -> list[Check]:
    """Turns failures into warnings where the suite says `severity: warn`. A missing call warns only once."""
    for check in checks:
        if check.status == "fail" and check.can_only_warn:
            check.status = "n/a" if check.restates_missing_call else "warn"
    return checks


def _content_digest(trace: Trace) -> str:
    calls = [(call.tool, call.args, call.status) for call in trace.calls]
    return digest(trace.key, trace.started_at, trace.usage, calls)


def _result_of(run: Context, content: str) -> RunResult:
    result = RunResult(run.trace, run.suite, run.evidence, run.checks, run.trace.labels, content=content)
    result.suite_digest, result.full_suite_digest = entries_digest(run.suite), verdict_digest(run.suite)
    result.tool_errors, result.recovered_calls = tool_errors(run)
    result.truth_delay = truth_delay(run.evidence)
    return result


def _best_route(trace: Trace, suite: Suite, evidence: Evidence) -> Context:
    """Pairs and checks the steps. Settles one set of routes at a time, with the others as they stand."""
    facts = Facts(trace, suite)
    _ = facts.needless_repeats  # found now, so that the plan can use the memory that this takes for a moment
    scope = run_scope(suite, evidence, facts)
    sets = sorted(sorted(sorted(route) for route in alternatives) for alternatives in suite.routes)
    chosen = [alternatives[0] for alternatives in sets]

    def attempt(routes: list[list[str]]) -> Context:
        off = {s for options, on in zip(sets, routes, strict=True) for route in options for s in route if s not in on}
        run = Context(suite, evidence, facts, scope, *expand_and_pair(suite, scope, off, trace.calls))
        _decide(pairing_kinds(suite), run)
        return run

    best = None
    for n, alternatives in enumerate(sets):
        tried = ((attempt([*chosen[:n], route, *chosen[n + 1 :]]), route) for route in alternatives)
        best, chosen[n] = min(tried, key=lambda one: _cost(*one))
    return best or attempt([])


def _cost(run: Context, route: list[str]) -> tuple[int, ...]:
    """Fewest roots wins, but a route that the agent never set foot on does not beat one that it botched."""
    fold_failures(run)
    copies = [copy for step in route for copy in run.plan[step].copies]
    untried = not any(copy.calls or copy.unknown for copy in copies)
    fails = any(check.status == "fail" for copy in copies for check in copy.checks)
    result = RunResult(run.trace, run.suite, run.evidence, run.checks)
    return untried and fails, len(result.groups), untried, result.counts["fail"], result.counts["undecided"]
