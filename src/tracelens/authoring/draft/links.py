"""The links between steps: what each builds on, and what it must merely come after."""

from tracelens.authoring.draft.model import DraftStep, Recording
from tracelens.authoring.subjects import is_notice
from tracelens.groups import grouped


def in_running_order(steps: list[DraftStep]) -> list[DraftStep]:
    """Sorts the steps by when each began, on average. Links then only point backwards, and form no cycle."""

    def start(step: DraftStep) -> float:
        firsts = [
            min(calls[0].index for calls in own.values()) / len(run.trace.calls) for run, own in step.copies.items()
        ]
        return sum(firsts) / len(firsts)

    if not any(step.uses for step in steps):
        return sorted(steps, key=start)
    import networkx as nx  # only here, since it takes longer to import than most drafts take to make

    graph: nx.DiGraph[DraftStep] = nx.DiGraph()
    graph.add_nodes_from(steps)
    graph.add_edges_from((source, step) for step in steps for source in step.uses)
    return list(nx.lexicographical_topological_sort(graph, key=start))


def link(steps: list[DraftStep], unordered: set[str]) -> None:
    """Only an order that has a reason, and that every run kept, becomes a link."""
    place = {step: n for n, step in enumerate(steps)}
    # For each step, as bits, the steps that it is sure to build on, and to come after.
    builds_on: dict[DraftStep, int] = {}
    comes_after: dict[DraftStep, int] = {}
    readbacks: dict[DraftStep, int] = {}
    for step in steps:
        needs, after, written = _reasons(step)

        def holds(other: DraftStep, step: DraftStep = step) -> bool:
            is_vague = step.is_vague or other.is_vague or step.id in unordered
            return (
                not is_vague
                and not _are_rival_branches(step, other)
                and place[other] < place[step]
                and other.precedes(step)
            )

        # Whether all the pages were fetched before the first item was dealt with is the agent's own affair.
        needs = {
            other for other in needs if holds(other) and not (step.table and other.is_page and other.table)
        } | step.uses
        through = _union(builds_on, needs)
        builds_on[step] = through | _bits(needs, place)
        if step.is_write:
            # A readback is there to be seen before anything else is written from the same data.
            after |= {readback for readback, data in readbacks.items() if data and not data & ~builds_on[step]}
            is_closing = (
                step is steps[-1] and not step.table and not any(other.tool == step.tool for other in steps[:-1])
            )
            if is_closing and (not needs or is_notice(step.tool)):
                # A closing notice, or a closing write that takes no data, says that the rest is done.
                after |= {
                    other
                    for other in steps
                    if other.is_write or other in readbacks or (other.table and other.may_write)
                }
        after = {other for other in after - needs if holds(other)}
        implied = _union(comes_after, needs | after)
        comes_after[step] = implied | _bits(needs | after, place)
        step.needs = sorted(
            (one for one in needs if one in step.uses or not through >> place[one] & 1), key=place.__getitem__
        )
        step.after = sorted((one for one in after if not implied >> place[one] & 1), key=place.__getitem__)
        if written & needs:
            readbacks[step] = _union(builds_on, written & needs)


def _are_rival_branches(step: DraftStep, other: DraftStep) -> bool:
    """No item got both, so the order in which they ran came from the order of the list."""
    return (
        step.table is not None
        and step.table is other.table
        and not any(sample.item in other.copies.get(sample.run, ()) for sample in step.samples)
    )


def _bits(steps: set[DraftStep], place: dict[DraftStep, int]) -> int:
    return sum(1 << place[step] for step in steps)


def _union(ancestors: dict[DraftStep, int], steps: set[DraftStep]) -> int:
    """All the ancestors of these steps, as bits. Those of an optional step are left out, since a run may lack it."""
    bits = 0
    for step in steps:
        bits |= ancestors[step] if step.least and not step.when else 0
    return bits


def _reasons(step: DraftStep) -> tuple[set[DraftStep], set[DraftStep], set[DraftStep]]:
    """The steps that it takes data from, those whose things it changes, and the writes that it reads back."""
    needs, after, written = set[DraftStep](), set[DraftStep](), set[DraftStep]()
    for run, call, *_ in step.samples:
        flow = run.flow
        for found, indexes in (
            (needs, flow.sources),
            (needs, flow.relays),
            (needs, flow.gathers),
            (written, flow.reads_back),
            (after, flow.follows),
        ):
            found.update(run.step_of[index] for index in indexes.get(call.index, ()))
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
