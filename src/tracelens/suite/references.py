"""Whether the names in a suite refer to something, and the order that its links put the steps in."""

from collections.abc import Iterator
from itertools import takewhile

from tracelens.errors import Problem, suggest
from tracelens.suite.callview import CALL_FIELDS
from tracelens.suite.expressions import OF_THE_RUN
from tracelens.suite.inheritance import Part
from tracelens.suite.model import Entry, Rule, Step, Suite
from tracelens.suite.syntax import call_fields
from tracelens.suite.templates import Template

ALLOWLIST_ID = "no_irrelevant_tools"
REDUNDANCY_ID = "redundancy"
_EVERYWHERE = frozenset({"inputs", "truth"})
_OF_THE_RUN = _EVERYWHERE | OF_THE_RUN
RESERVED = _EVERYWHERE | {"calls", "answer", "said", "item", "steps", "call"}
"""The names that a `let` cannot take. It may hide the others, such as usage, which are common words."""


def check_references(suite: Suite, routes: list[Part]) -> Iterator[Problem]:
    step_ids = {step.id for step in suite.steps}
    for entry in suite.entries():
        if entry.id in (ALLOWLIST_ID, REDUNDANCY_ID):
            yield entry.location.at("id").problem(f"the id '{entry.id}' is already taken")
        for link in ("needs", "after"):
            for n, name in enumerate(getattr(entry, link, [])):
                if name not in step_ids:
                    yield entry.location.at(link, n).problem(f"unknown step '{name}'{suggest(name, step_ids)}")
        for template in entry.templates():
            if template.expressions:
                yield from _check_names(template, _visible(entry, template, suite), entry.needs, suite)
    for template in suite.let.values():
        yield from _check_names(template, _OF_THE_RUN | _named_before(template, suite.let), [], suite)
    if suite.error_when:
        yield from _check_names(suite.error_when, _EVERYWHERE | {"call"}, [], suite)
    for alternatives, at in routes:
        if len(alternatives) < 2:
            yield at.problem("a set of routes needs two or more, as in [[batch], [one_by_one]]")
        for name in sorted({name for route in alternatives for name in route} - step_ids):
            yield at.problem(f"unknown step '{name}'{suggest(name, step_ids)}")


def _visible(entry: Entry, template: Template, suite: Suite) -> frozenset[str]:
    shared = _OF_THE_RUN.union(suite.let)
    if isinstance(entry, Step):
        item = {"item"} if entry.for_each and template is not entry.for_each else set()
        return shared | item | ({"steps"} if template in (entry.for_each, *entry.arg_templates()) else set())
    if not isinstance(entry, Rule):
        return _EVERYWHERE
    if template in entry.where.values():
        return shared
    subject = {"call"} if entry.each else {"message"} if entry.spec.each_message else set()
    return shared | _named_before(template, entry.let) | subject


def _named_before(template: Template, let: dict[str, Template]) -> set[str]:
    return set(takewhile(lambda name: let[name] is not template, let))


def _check_names(template: Template, visible: frozenset[str], needs: list[str], suite: Suite) -> Iterator[Problem]:
    fields = {"call": CALL_FIELDS, "steps": needs, **({"inputs": list(suite.inputs)} if suite.inputs else {})}
    for expression in template.expressions:
        for field in call_fields(expression.source):
            if field not in CALL_FIELDS:
                yield expression.problem(f"a call has no '{field}'{suggest(field, CALL_FIELDS)}")
        for name, *rest in expression.paths:
            if name not in visible:
                yield expression.problem(f"'{name}' is not defined here{suggest(name, visible)}")
            elif rest and name in fields and rest[0] not in (*fields[name], "get"):
                cause = "names no step in needs" if name == "steps" else "is not defined"
                yield expression.problem(f"{name}.{rest[0]} {cause}{suggest(rest[0], fields[name])}")
            elif name == "steps" and len(rest) > 1 and rest[1] not in ("result", "args"):
                yield expression.problem(f"a step has no '{rest[1]}'{suggest(rest[1], ['result', 'args'])}")


def in_dependency_order(suite: Suite) -> list[Step]:
    """By depth and then by id, so that the order in the file decides nothing."""
    by_id = {step.id: step for step in suite.steps}
    if not any(step.needs or step.after for step in suite.steps):
        return [by_id[name] for name in sorted(by_id)]
    import networkx as nx  # only here, since it takes longer to import than most runs take to check

    try:
        return [by_id[name] for names in nx.topological_generations(suite.graph) for name in sorted(names)]
    except nx.NetworkXUnfeasible:
        cycle = [earlier for earlier, *_ in nx.find_cycle(suite.graph)]
        message = f"these steps wait for each other in a cycle: {' → '.join([*cycle, cycle[0]])}"
        raise by_id[cycle[0]].location.error(message) from None
