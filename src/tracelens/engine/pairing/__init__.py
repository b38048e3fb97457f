"""Decides which copy of a step each call belongs to.

Most calls fit only one copy (fitting.py), or clearly belong to one (shortcuts.py). For the rest, interchangeable copies
are grouped into pools (pools.py), and calls are matched with pools (rivals.py). Each pool's calls then go to its copies
in order of time (dealing.py, timing.py). A call that satisfies no copy goes to the nearest one (leftovers.py).
"""

from operator import attrgetter
from typing import Any

from tracelens.engine.materialize import Plan, active_copies, materialize, steps_used
from tracelens.engine.pairing.fitting import Contender, Fitter
from tracelens.engine.pairing.outcomes import bind_results, for_each_sources
from tracelens.engine.pairing.rivals import Contest
from tracelens.engine.pairing.shortcuts import pair_by_sweeping, pair_exact
from tracelens.jsondata import fingerprint
from tracelens.suite.model import Suite
from tracelens.trace.model import Call


def expand_and_pair(
    suite: Suite, scope: dict[str, Any], off_route: set[str], calls: list[Call]
) -> tuple[Plan, list[Call]]:
    """The plan, with each copy's calls filled in, and the calls that fit no copy."""
    outcomes = None
    # A step that takes its items from another's result can be expanded only once that one is paired.
    for _ in range(1 + sum(bool(steps_used(step, step.choosing_templates())) for step in suite.steps)):
        plan = materialize(suite, scope, off_route, outcomes)
        strays = _pair(plan, calls)
        outcomes, before = for_each_sources(plan), outcomes
        if outcomes == before:
            break
    return plan, strays


def _pair(plan: Plan, calls: list[Call]) -> list[Call]:
    copies = sorted([copy for copy in active_copies(plan) if not copy.unknown], key=attrgetter("rank"))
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
            contenders.append(Contender(call, targets))
    dependent = [copy for copy in copies if copy.step.uses_results]
    contenders = pair_exact(contenders)
    for contender in contenders:
        contender.signature = fingerprint((contender.call.name, contender.call.args))
    # Calls issued together are in no order, so their place in the log must decide nothing.
    contenders.sort(key=attrgetter("call.issued", "signature", "call.status"))
    contenders = pair_by_sweeping(contenders, plan)
    if not contenders:
        bind_results(dependent)
        return strays
    certain = {copy: copy.calls for copy in copies}
    # Arguments that use an earlier step's result are known only once that step is paired: a round for each link.
    for _ in range(sum(bundle.step.uses_results for bundle in plan.values()) + 1):
        Contest(contenders, certain).settle()
        if not bind_results(dependent):
            break
    return strays
