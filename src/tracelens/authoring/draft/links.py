"""The links between steps: what each builds on, and what it must merely come after."""

from functools import cache, partial, reduce
from operator import or_

from tracelens.authoring.draft.model import DraftStep
from tracelens.authoring.draft.recordings import Recording, by_run
from tracelens.authoring.subjects import is_notice
from tracelens.groups import grouped


def in_running_order(steps: list[DraftStep]) -> list[DraftStep]:
    """Sorts the steps by when each began, on average. Links then only point backwards, and form no cycle."""

    @cache
    def start(step: DraftStep) -> tuple[float, ...]:
        """A step that would come before one that it names goes just behind that one."""
        runs = by_run(step.samples)
        own = sum(min(one.call.index for one in runs[run]) / len(run.trace.calls) for run in runs) / len(runs)
        return max([(own,), *((*start(source), own) for source in step.uses)])

    return sorted(steps, key=start)


def link(steps: list[DraftStep], unordered: set[str]) -> None:
    """Only an order that has a reason, and that every run kept, becomes a link."""
    place = {step: n for n, step in enumerate(steps)}
    builds_on, comes_after = _Ancestors(place), _Ancestors(place)
    readbacks: dict[DraftStep, int] = {}  # each with the steps that the data which it reads came from
    for step in steps:
        needs, after, written = _reasons(step)
        may_follow = partial(_may_follow, step, place, unordered)
        # Whether all the pages were fetched before the first item was dealt with is the agent's own affair.
        needs = {one for one in filter(may_follow, needs) if not (step.table and one.is_page and one.table)} | step.uses
        step.needs = sorted(builds_on.add(step, needs) | step.uses, key=place.__getitem__)
        if step.is_write:
            # A readback is there to be seen before anything else is written from the same data.
            after |= {readback for readback, data in readbacks.items() if data and not data & ~builds_on.bits[step]}
            is_closing = step is steps[-1] and not step.table and all(one.tool != step.tool for one in steps[:-1])
            if is_closing and (not needs or is_notice(step.tool)):
                # A closing notice, or a closing write that takes no data, says that the rest is done.
                after |= {one for one in steps if one.is_write or one in readbacks or (one.table and one.may_write)}
        after = set(filter(may_follow, after - needs))
        step.after = sorted(comes_after.add(step, needs | after) - needs, key=place.__getitem__)
        if written & needs:
            readbacks[step] = builds_on.of(written & needs)


class _Ancestors:
    """For each step, the steps that are sure to lie behind it, as an integer with a bit for each."""

    def __init__(self, place: dict[DraftStep, int]) -> None:
        self._place = place
        self.bits: dict[DraftStep, int] = {}

    def of(self, steps: set[DraftStep]) -> int:
        """Those of an optional step are left out, since a run may lack it."""
        return reduce(or_, (self.bits[step] for step in steps if step.least and not step.when), 0)

    def add(self, step: DraftStep, parents: set[DraftStep]) -> set[DraftStep]:
        """Gives the parents that need a link of their own, since no other parent implies them."""
        implied = self.of(parents)
        self.bits[step] = implied | sum(1 << self._place[parent] for parent in parents)
        return {parent for parent in parents if not implied >> self._place[parent] & 1}


def _may_follow(step: DraftStep, place: dict[DraftStep, int], unordered: set[str], other: DraftStep) -> bool:
    if step.is_vague or other.is_vague or step.id in unordered or place[other] >= place[step]:
        return False
    # If no item got both, the order in which they ran came from the order of the list.
    are_rival_branches = step.table and step.table is other.table and not any(map(other.calls_for, step.samples))
    return not are_rival_branches and all(map(other.is_back_before, step.samples))


def _reasons(step: DraftStep) -> tuple[set[DraftStep], set[DraftStep], set[DraftStep]]:
    """The steps that it takes data from, those whose things it changes, and the writes that it reads back."""
    needs, after, written = set[DraftStep](), set[DraftStep](), set[DraftStep]()
    for run, call, *_ in step.samples:
        flow, own = run.flow, call.index
        needs.update(run.step_of[n] for how in (flow.sources, flow.relays, flow.gathers) for n in how.get(own, ()))
        after.update(run.step_of[n] for n in flow.follows.get(own, ()))
        written.update(run.step_of[n] for n in flow.reads_back.get(own, ()))
    return needs | written, after | ({step.twin} if step.twin else set()), written


def find_routes(steps: list[DraftStep], runs: list[Recording]) -> list[list[list[str]]]:
    """Two sets of steps, of which every run took just one, are alternatives if a required step builds on each."""
    built_on = {other for step in steps if step.least for other in step.needs}
    optional = (step for step in steps if not step.least and not step.table and step in built_on)
    taken_by = grouped(optional, lambda step: frozenset(step.copies))
    routes = []
    for some, route in taken_by.items():
        if runs[0] in some and (other := taken_by.get(frozenset(runs) - some)):
            routes.append([[step.id for step in route], [step.id for step in other]])
            for step in (*route, *other):
                step.least = 1
    return routes
