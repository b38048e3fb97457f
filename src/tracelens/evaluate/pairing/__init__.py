"""Deciding which copy of a step each call belongs to."""

from tracelens.evaluate.materialize import Plan, active_copies
from tracelens.evaluate.pairing.fitting import Contender, Fitter
from tracelens.evaluate.pairing.outcomes import bind_results
from tracelens.evaluate.pairing.rivals import settle
from tracelens.jsondata import fingerprint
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
        bind_results(dependent)
        return strays
    # Calls issued together are in no order, so their place in the log must decide nothing.
    contenders.sort(key=lambda contender: (contender.call.issued, contender.signature, contender.call.status))
    certain = {copy: copy.calls for copy in copies}
    # Arguments that use an earlier step's result are known only once that step is paired: a round for each link.
    for _ in range(len(uses_results) + 1):
        settle(contenders, certain)
        if not bind_results(dependent):
            break
    return strays
