"""What `steps.ID` holds in an expression: the outcome of a step that has been paired."""

from functools import cache
from typing import Any

from tracelens.engine.materialize import Copy, Link, Outcomes, Plan, bind_args, results_scope, steps_used
from tracelens.suite.callview import no_whole_result
from tracelens.suite.compare import pattern_key
from tracelens.suite.expressions import Unknown


def outcome(link: Link) -> dict[str, Any] | Unknown | None:
    """The last successful call, or a list of them for a link to many copies. None if one never succeeded."""
    if doubtful := next((copy for copy in link.copies if copy.unknown), None):
        return None if doubtful.inapplicable else Unknown(doubtful.unknown)
    is_absent = not isinstance(link, Copy) and (link.off_route or not (link.copies or link.step.for_each))
    unmet = [copy for copy in link.copies if not copy.successes]
    if is_absent or not all(any(call.status == "pending" for call in copy.calls) for copy in unmet):
        return None
    if unmet:
        return Unknown(f"the log has no result for {unmet[0].id}")
    calls = [copy.last_call for copy in link.copies]
    if cut := next((call for call in calls if not call.result_known), None):
        return Unknown(no_whole_result(cut))
    if isinstance(link, Copy) or link.step.for_each is None:
        return {"result": calls[0].result, "args": calls[0].args}
    return {"result": [call.result for call in calls], "args": [call.args for call in calls]}


def for_each_sources(plan: Plan) -> Outcomes:
    """The outcomes from which some step takes its items, or by which it chooses among them."""
    found: Outcomes = {}
    for step in (bundle.step for bundle in plan.values() if bundle.step.for_each):
        found |= {(name, None): outcome(plan[name]) for name in steps_used(step, step.choosing_templates())}
        for name in steps_used(step, [step.when]):
            found |= {(name, key): outcome(copy) for key, copy in plan[name].by_key.items()}
    return found


def bind_results(copies: list[Copy]) -> bool:
    """Evaluates the arguments that use `steps`, and says whether any changed."""
    changed, outcome_of = False, cache(outcome)
    for copy in copies:
        known = {link.step.id: outcome_of(link) for link in copy.needs}
        steps, copy.inapplicable = results_scope(steps_used(copy.step, copy.step.arg_templates()), known)
        args = bind_args(copy.step, {**copy.scope, "item": copy.item, "steps": steps})
        changed |= pattern_key(args) != pattern_key(copy.args)
        copy.args = args
    return changed
