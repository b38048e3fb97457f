"""Two common cases in which calls that fit many copies can be paired without solving a matching.

Each shortcut returns what it could not pair.
"""

from collections import defaultdict
from collections.abc import Iterator

from tracelens.engine.materialize import Copy, Plan
from tracelens.engine.pairing.fitting import Contender, Target
from tracelens.suite.compare import pattern_key
from tracelens.suite.matchers import Partial
from tracelens.suite.sweep import WORTH_SWEEPING, sweep


def pair_exact(contenders: list[Contender]) -> list[Contender]:
    """Pairs the copies whose calls were all made, in any order, with just the arguments that they ask for."""
    done = {target for target, rivals in _apart(contenders) if _pair_if_exact(target.copies, rivals)}
    return [contender for contender in contenders if contender.targets[0] not in done]


def _pair_if_exact(copies: list[Copy], rivals: list[Contender]) -> bool:
    if any(one.call.status != "ok" for one in rivals) or any(copy.step.least != 1 for copy in copies):
        return False
    wanted = {pattern_key(copy.args): copy for copy in copies}
    made = {pattern_key(one.call.args): one.call for one in rivals}
    # Which of two identical copies gets which call depends on their timing, so those are left to the matching.
    if wanted.keys() != made.keys() or not len(copies) == len(rivals) == len(made):
        return False
    for key, call in made.items():
        wanted[key].calls.append(call)
    return True


def pair_by_sweeping(contenders: list[Contender], plan: Plan) -> list[Contender]:
    """Pairs the copies that only a loose number tells apart, where no other check minds which gets which."""
    if len(contenders) < WORTH_SWEEPING:
        return contenders
    linked = [(copy, link) for bundle in plan.values() for copy in bundle.copies for link in copy.links]
    linked_by_key = {end.step for copy, link in linked if isinstance(link, Copy) for end in (copy, link)}
    paired = set()
    for target, rivals in _apart([one for one in contenders if one.call.status == "ok"]):
        step = target.copies[0].step
        is_plain = step.least == 1 and not (step in linked_by_key or step.uses_results or step.spec.exact)
        if is_plain and all(copy.step is step for copy in target.copies):
            patterns = [Partial(copy.args, {}) for copy in target.copies]
            for position, n in (sweep(patterns, [one.call.args for one in rivals]) or {}).items():
                target.copies[position].calls.append(rivals[n].call)
                paired.add(rivals[n])
    return [contender for contender in contenders if contender not in paired]


def _apart(contenders: list[Contender]) -> Iterator[tuple[Target, list[Contender]]]:
    """Each target whose calls have known arguments and fit no other target, with those calls."""
    seeking: dict[Target, list[Contender]] = defaultdict(list)
    entangled: set[Target] = set()
    for contender in contenders:
        if len(contender.targets) == 1 and contender.call.args_known:
            seeking[contender.targets[0]].append(contender)
        else:
            entangled.update(contender.targets)
    return ((target, rivals) for target, rivals in seeking.items() if target not in entangled)
