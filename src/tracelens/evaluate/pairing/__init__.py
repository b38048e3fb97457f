"""Deciding which copy of a step each call belongs to."""

from typing import Any

from tracelens.evaluate.materialize import Copy, Link, Plan, active_copies, bind_args
from tracelens.evaluate.pairing.fitting import Contender, Fitter
from tracelens.evaluate.pairing.rivals import settle
from tracelens.jsondata import fingerprint
from tracelens.suite.expressions import Unknown
from tracelens.trace.model import Call


def pair(plan: Plan, calls: list[Call]) -> list[Call]:
    """Fills in each copy's calls, and gives the calls that fit none."""
    copies = sorted((copy for copy in active_copies(plan) if not copy.unknown), key=lambda copy: copy.rank)
    fitter = Fitter(copies)
    strays: list[Call] = []
    contenders: list[Contender] = []
    for call in calls:
        targets = fitter.targets(call)
        if not targets:
            strays.append(call)
        elif len(targets) == 1 and len(targets[0].copies) == 1:
            targets[0].copies[0].calls.append(call)
        else:
            contenders.append(Contender(call, targets, fingerprint((call.name, call.args))))
    uses_results = {b.step for b in plan.values() if any("steps" in t.names for t in b.step.arg_templates())}
    dependent = [copy for copy in copies if copy.step in uses_results]
    if not contenders:
        _bind_results(dependent)
        return strays
    # Calls issued together are in no order, so their place in the log must decide nothing.
    contenders.sort(key=lambda contender: (contender.call.issued, contender.signature, contender.call.status))
    certain = {copy: copy.calls for copy in copies}
    # Arguments that use an earlier step's result are known only once that step is paired: a round for each link.
    for _ in range(len(uses_results) + 1):
        settle(contenders, certain)
        if not _bind_results(dependent):
            break
    return strays


def _bind_results(copies: list[Copy]) -> bool:
    """Evaluates the arguments that use `steps`, and says whether any changed."""
    changed = False
    outcomes: dict[Link, Any] = {}
    for copy in copies:
        steps: dict[str, Any] = {}
        for link in copy.needs:
            if link not in outcomes:
                outcomes[link] = _outcome(link)
            if outcomes[link] is not None:
                steps[link.step.id] = outcomes[link]
        used = {
            name
            for template in copy.step.arg_templates()
            for expression in template.expressions
            for path in expression.paths
            if path[0] == "steps"
            for name in path[1:2] or copy.step.needs
        }
        unmet = sorted(used - steps.keys())
        copy.inapplicable = f"{unmet[0]} never succeeded, so its result is not there to compare with" if unmet else ""
        args = bind_args(copy.step, {**copy.scope, "steps": Unknown(copy.inapplicable) if unmet else steps})
        changed |= fingerprint(args) != fingerprint(copy.args)
        copy.args = args
    return changed


def _outcome(link: Link) -> dict[str, Any] | Unknown | None:
    """What `steps.ID` is: the last successful call, or a list of them for a link to many copies."""
    if reason := next((copy.unknown for copy in link.copies if copy.unknown), ""):
        return Unknown(reason)
    if not all(copy.successes for copy in link.copies):
        return None
    calls = [copy.successes[-1] for copy in link.copies]
    if cut := next((call for call in calls if not call.result_known), None):
        return Unknown(f"the log does not hold the whole result of call {cut.index}")
    if isinstance(link, Copy) or link.step.for_each is None:
        return {"result": calls[0].result, "args": calls[0].args}
    return {"result": [call.result for call in calls], "args": [call.args for call in calls]}
