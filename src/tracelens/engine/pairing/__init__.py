"""Deciding which copy of a step each call belongs to.

Most calls fit one copy alone (fitting). The rest are shared out by a matching (rivals) between calls and pools of
interchangeable copies (pools), dealt within each pool by time (dealing, timing), and what then satisfies no copy goes
to the nearest (leftovers).
"""

from collections import defaultdict

from tracelens.engine.materialize import Copy, Plan, active_copies
from tracelens.engine.pairing.fitting import Contender, Fitter, Target
from tracelens.engine.pairing.outcomes import bind_results
from tracelens.engine.pairing.rivals import Contest
from tracelens.jsondata import fingerprint
from tracelens.suite.matchers import Partial
from tracelens.suite.model import Step
from tracelens.suite.sweep import WORTH_SWEEPING, sweep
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
    # Calls issued together are in no order, so their place in the log must decide nothing.
    contenders.sort(key=lambda contender: (contender.call.issued, contender.signature, contender.call.status))
    if len(contenders) >= WORTH_SWEEPING:
        linked_by_key = {
            end.step for copy in copies for link in copy.links if isinstance(link, Copy) for end in (copy, link)
        }
        contenders = _left_after_sweeping(contenders, uses_results | linked_by_key)
    if not contenders:
        bind_results(dependent)
        return strays
    certain = {copy: copy.calls for copy in copies}
    # Arguments that use an earlier step's result are known only once that step is paired: a round for each link.
    for _ in range(len(uses_results) + 1):
        Contest(contenders, certain).settle()
        if not bind_results(dependent):
            break
    return strays


def _left_after_sweeping(contenders: list[Contender], entangled: set[Step]) -> list[Contender]:
    """Pairs at once the copies that only a loose number tells apart, where no other check minds which gets which."""
    seeking: dict[Target, list[Contender]] = defaultdict(list)
    for contender in contenders:
        if contender.call.status == "ok":
            for target in contender.targets:
                seeking[target].append(contender)
    paired = set()
    for target, rivals in seeking.items():
        step = target.copies[0].step
        is_plain = step not in entangled and step.least == 1 and not step.spec.exact
        is_apart = all(copy.step is step for copy in target.copies) and all(len(one.targets) == 1 for one in rivals)
        if is_plain and is_apart and all(one.call.args_known for one in rivals):
            patterns = [Partial(copy.args, {}) for copy in target.copies]
            for position, n in (sweep(patterns, [one.call.args for one in rivals]) or {}).items():
                target.copies[position].calls.append(rivals[n].call)
                paired.add(rivals[n])
    return [contender for contender in contenders if contender not in paired]
