"""Steps whose `where` cannot be told apart."""

from collections import defaultdict
from collections.abc import Iterator

import networkx as nx

from tracelens.authoring.lint.findings import Finding, finding
from tracelens.authoring.lint.static import covers, is_literal, tools_named
from tracelens.suite.compare import same
from tracelens.suite.index import PatternIndex
from tracelens.suite.model import Step, Suite
from tracelens.text import show


def _options(raw: object) -> list[object]:
    listed = raw.get("$one_of") if isinstance(raw, dict) else None
    return listed if isinstance(listed, list) else []


class Overlaps:
    def __init__(self, suite: Suite) -> None:
        self._suite, self._steps = suite, sorted(suite.steps, key=lambda step: step.origin.line)
        self._routes: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for n, routes in enumerate(suite.routes):
            for m, route in enumerate(routes):
                for name in route:
                    self._routes[name].add((n, m))

    def __iter__(self) -> Iterator[Finding]:
        steps = [step for step in self._steps if tools_named(step)]
        literals = [_literals(step) for step in steps]
        index = PatternIndex(literals, is_limited=False)
        for n, narrow in enumerate(steps):
            for m in sorted(index.candidates(literals[n])):
                wide = steps[m]
                if m == n:
                    continue
                if not self._covers(wide, narrow):
                    if m < n and (name := self._shared_option(wide, narrow)):
                        message = f"its where and that of {wide.id} (line {wide.origin.line}) share a value of {name}"
                        suggestion = "list each value in the $one_of of only one step"
                        yield finding("ambiguous", narrow, ("where", name), message, suggestion)
                    continue
                is_same = self._covers(narrow, wide)
                if (is_same and m > n) or self._is_meant(wide, narrow, is_same):
                    continue
                yield self._finding(wide, narrow, is_same)
                break

    def _covers(self, wide: Step, narrow: Step) -> bool:
        if any("item" in value.names for value in wide.where.values()) and wide.spec.for_each != narrow.spec.for_each:
            return False
        tools, theirs = tools_named(wide), tools_named(narrow)
        return bool(tools and theirs and tools.covers(theirs)) and covers(wide.where, narrow.where)

    def _shared_option(self, one: Step, other: Step) -> str | None:
        """The one argument in which their `where`s differ, if its two lists of options overlap."""
        ours, theirs = one.spec.where, other.spec.where
        if one.spec.call != other.spec.call or ours.keys() != theirs.keys() or self._covers(other, one):
            return None
        differing = [name for name in ours if ours[name] != theirs[name]]
        if len(differing) != 1 or self._are_alternatives(one, other):
            return None
        (name,) = differing
        shared = any(same(a, b) for a in _options(ours[name]) for b in _options(theirs[name]))
        return name if shared else None

    def _are_alternatives(self, one: Step, other: Step) -> bool:
        ours, theirs = self._routes[one.id], self._routes[other.id]
        if {n for n, _ in ours} & {n for n, _ in theirs} and not ours & theirs:
            return True
        return True not in (one.when.raw, other.when.raw) and one.when.raw != other.when.raw

    def _is_meant(self, wide: Step, narrow: Step, is_same: bool) -> bool:
        if self._are_alternatives(wide, narrow):
            return True
        if not is_same:
            return not wide.least  # it takes whatever the narrow steps leave
        # The same call before and after some other step, or calls that only an earlier result tells apart.
        graph = self._suite.graph
        first, second = sorted((wide, narrow), key=self._suite.steps.index)
        if self._telling_argument(wide, narrow) or not nx.has_path(graph, first.id, second.id):
            return False
        between = (name for name in graph.successors(first.id) if name != second.id)
        return wide.spec.args != narrow.spec.args or any(nx.has_path(graph, name, second.id) for name in between)

    @staticmethod
    def _telling_argument(one: Step, other: Step) -> str | None:
        ours, theirs = (step.where | step.named_args for step in (one, other))
        for name, value in ours.items():
            pair = (value, theirs.get(name, value))
            if pair[0].raw != pair[1].raw and all(type(t.raw) in (str, int) and "steps" not in t.names for t in pair):
                return name
        return None

    def _finding(self, wide: Step, narrow: Step, is_same: bool) -> Finding:
        at_fault, other = (narrow, wide) if is_same else (wide, narrow)
        if name := self._telling_argument(wide, narrow):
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
