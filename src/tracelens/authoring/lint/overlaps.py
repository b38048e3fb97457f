"""Steps whose `where` cannot be told apart."""

from collections.abc import Iterator

import networkx as nx

from tracelens.authoring.lint.findings import Finding, finding
from tracelens.authoring.lint.static import covers, is_literal, routes_of_steps, tools_named
from tracelens.suite.compare import same
from tracelens.suite.index import PatternIndex
from tracelens.suite.model import Step, Suite
from tracelens.text import show


def overlap_findings(suite: Suite) -> Iterator[Finding]:
    steps = sorted(filter(tools_named, suite.steps), key=lambda step: step.origin.line)
    literals = [_literals(step) for step in steps]
    index = PatternIndex(literals, is_limited=False)
    for n, narrow in enumerate(steps):
        for m in sorted(set(index.candidates(literals[n])) - {n}):
            wide = steps[m]
            if _covers(wide, narrow):
                is_same = _covers(narrow, wide)
                if not (is_same and m > n) and not _is_meant(wide, narrow, is_same, suite):
                    yield _overlap(wide, narrow, is_same)
                    break
            elif m < n and (name := _shared_option(wide, narrow)) and not _are_alternatives(wide, narrow, suite):
                message = f"its where and that of {wide.id} (line {wide.origin.line}) share a value of {name}"
                suggestion = "list each value in the $one_of of only one step"
                yield finding("ambiguous", narrow, ("where", name), message, suggestion)


def _covers(wide: Step, narrow: Step) -> bool:
    if any("item" in value.names for value in wide.where.values()) and wide.spec.for_each != narrow.spec.for_each:
        return False
    tools, theirs = tools_named(wide), tools_named(narrow)
    return bool(tools and theirs and tools.covers(theirs)) and covers(wide.where, narrow.where)


def _shared_option(one: Step, other: Step) -> str | None:
    """The one argument in which their `where`s differ, if its two lists of options overlap."""
    ours, theirs = one.spec.where, other.spec.where
    if one.spec.call != other.spec.call or ours.keys() != theirs.keys() or _covers(other, one):
        return None
    match [(name, ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]]:
        case [(name, {"$one_of": [*our_options]}, {"$one_of": [*their_options]})]:
            return name if any(same(a, b) for a in our_options for b in their_options) else None
    return None


def _are_alternatives(one: Step, other: Step, suite: Suite) -> bool:
    """Whether they are on rival routes, or under different conditions."""
    ours, theirs = (routes_of_steps(suite)[step.id] for step in (one, other))
    if {choice for choice, _ in ours} & {choice for choice, _ in theirs} and ours.isdisjoint(theirs):
        return True
    return True not in (one.when.raw, other.when.raw) and one.when.raw != other.when.raw


def _is_meant(wide: Step, narrow: Step, is_same: bool, suite: Suite) -> bool:
    if _are_alternatives(wide, narrow, suite):
        return True
    if not is_same:
        return not wide.least  # it takes whatever the narrow steps leave
    # The same call before and after some other step, or calls that only an earlier result tells apart.
    first, second = sorted((wide, narrow), key=suite.steps.index)
    if _telling_argument(wide, narrow) or not nx.has_path(suite.graph, first.id, second.id):
        return False
    between = (name for name in suite.graph.successors(first.id) if name != second.id)
    return wide.spec.args != narrow.spec.args or any(nx.has_path(suite.graph, name, second.id) for name in between)


def _telling_argument(one: Step, other: Step) -> str | None:
    ours, theirs = (step.where | step.named_args for step in (one, other))
    for name, value in ours.items():
        pair = (value, theirs.get(name, value))
        if pair[0].raw != pair[1].raw and all(type(t.raw) in (str, int) and "steps" not in t.names for t in pair):
            return name
    return None


def _overlap(wide: Step, narrow: Step, is_same: bool) -> Finding:
    at_fault, other = (narrow, wide) if is_same else (wide, narrow)
    if name := _telling_argument(wide, narrow):
        suggestion = f"put {name} in the where of both steps"
    elif is_same:
        suggestion = "add to each where an argument that differs, or make them one step with a count"
    else:
        suggestion = f"narrow its where to rule out {show(narrow.spec.where)}"
    relation = "fits the same calls as" if is_same else "also fits every call of"
    message = f"its where {relation} {other.id} (line {other.origin.line}), so a wrong call may be blamed on either"
    return finding("ambiguous", at_fault, ("where",), message, suggestion)


def _literals(step: Step) -> dict[str, object]:
    """Its tool, if it names just one, and the plain values in its `where`. Steps that differ in these never overlap."""
    tools = tools_named(step)
    tool, *others = set(tools.bare_names if tools else [None])
    values = {name: one.raw for name, one in step.where.items() if type(one.raw) in (str, int) and is_literal(one)}
    return {"where": values} | ({"tool": tool} if tool and not others else {})
