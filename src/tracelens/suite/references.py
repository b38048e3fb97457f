"""Whether the names in a suite refer to something, and the order that its links put the steps in."""

from collections.abc import Iterable, Iterator
from typing import Any, get_args

from tracelens.errors import Problem, suggest
from tracelens.suite.callview import CALL_FIELDS
from tracelens.suite.expressions import OF_THE_RUN, Expression
from tracelens.suite.expressions.shapes import Choice, Record, ShapeFinder
from tracelens.suite.inheritance import Part
from tracelens.suite.model import Rule, Step, Suite
from tracelens.suite.runview import MESSAGE_FIELDS
from tracelens.suite.templates import Template
from tracelens.trace.model import CallKind, CallStatus, Usage

ALLOWLIST_ID = "no_irrelevant_tools"
REDUNDANCY_ID = "redundancy"
RESERVED = frozenset({"inputs", "truth", "calls", "answer", "said", "item", "steps", "call"})
"""The names that a `let` cannot take. It may hide the others, such as usage, which are common words."""

_CALL = Record(
    dict.fromkeys(CALL_FIELDS)
    | {"status": Choice(get_args(CallStatus), "a call's status"), "kind": Choice(get_args(CallKind), "a call's kind")},
    "a call has no '{}'",
)
_MESSAGE = Record(
    dict.fromkeys(MESSAGE_FIELDS) | {"role": Choice(("user", "agent"), "a message's role"), "calls": [_CALL]},
    "a message has no '{}'",
)
_OUTCOME = Record(dict.fromkeys(("result", "args")), "a step has no '{}'")
_USAGE = Record(dict.fromkeys((*Usage.__struct_fields__, "total_tokens")), "usage has no '{}'")
_Names = dict[str, Any]
"""The names that an expression can see, each with the shape of its value."""


def check_references(suite: Suite, routes: list[Part]) -> Iterator[Problem]:
    step_ids = {step.id for step in suite.steps}
    inputs = Record(dict.fromkeys(suite.inputs), "inputs.{} is not defined") if suite.inputs else None
    evidence: _Names = {"inputs": inputs, "truth": None}
    shared = evidence | dict.fromkeys(OF_THE_RUN) | {"calls": [_CALL], "messages": [_MESSAGE], "usage": _USAGE}
    yield from _check_let(suite.let, shared)
    for entry in suite.entries():
        if entry.id in (ALLOWLIST_ID, REDUNDANCY_ID):
            yield entry.location.at("id").problem(f"the id '{entry.id}' is already taken")
        for link in ("needs", "after"):
            for n, name in enumerate(getattr(entry, link, [])):
                if name not in step_ids:
                    yield entry.location.at(link, n).problem(f"unknown step '{name}'{suggest(name, step_ids)}")
        if isinstance(entry, Step):
            yield from _check_step(entry, shared)
        elif isinstance(entry, Rule):
            yield from _check_rule(entry, shared)
        else:
            yield from _check(entry.templates(), evidence)
    yield from _check([suite.error_when] if suite.error_when else [], evidence | {"call": _CALL})
    for alternatives, at in routes:
        if len(alternatives) < 2:
            yield at.problem("a set of routes needs two or more, as in [[batch], [one_by_one]]")
        for name in sorted({name for route in alternatives for name in route} - step_ids):
            yield at.problem(f"unknown step '{name}'{suggest(name, step_ids)}")


def _check_step(step: Step, shared: _Names) -> Iterator[Problem]:
    steps = {"steps": Record(dict.fromkeys(step.needs, _OUTCOME), "steps.{} can be used only if it is in needs")}
    for template in step.templates():
        if template.expressions:
            item = {"item": None} if step.for_each and template is not step.for_each else {}
            sees_steps = template in (*step.choosing_templates(), *step.arg_templates())
            yield from _check([template], shared | item | (steps if sees_steps else {}))


def _check_rule(rule: Rule, shared: _Names) -> Iterator[Problem]:
    names = shared | ({"call": _CALL} if rule.each else {"message": _MESSAGE} if rule.spec.each_message else {})
    yield from _check(rule.where.values(), shared)
    yield from _check_let(rule.let, names)
    checked = [*rule.where.values(), *rule.let.values()]
    yield from _check([template for template in rule.templates() if template not in checked], names)


def _check_let(let: dict[str, Template], names: _Names) -> Iterator[Problem]:
    """Adds each name to `names` in turn, so that it sees only those before it."""
    for name, template in let.items():
        yield from _check([template], names)
        is_one_expression = type(template.raw) is str and template.expressions
        names[name] = _followed(template.expressions[0], ShapeFinder(names)) if is_one_expression else None


def _check(templates: Iterable[Template], names: _Names) -> Iterator[Problem]:
    for expression in (expression for template in templates for expression in template.expressions):
        for name in sorted({path[0] for path in expression.paths} - names.keys()):
            yield expression.problem(f"'{name}' is not defined here{suggest(name, names)}")
        _followed(expression, finder := ShapeFinder(names))
        yield from map(expression.problem, dict.fromkeys(finder.faults))


def _followed(expression: Expression, finder: ShapeFinder) -> Any:
    if expression.path:
        return finder.follow(finder.names.get(expression.path[0]), expression.path[1:])
    return finder.shape_of(expression.parsed.tree)


def in_dependency_order(suite: Suite) -> list[Step]:
    """By depth and then by id, so that the order in the file decides nothing."""
    depths: dict[str, int] = {}
    for step in _earlier_steps_first(suite):
        depths[step.id] = max((depths[name] + 1 for name in (*step.needs, *step.after)), default=0)
    return sorted(suite.steps, key=lambda step: (depths[step.id], step.id))


def _earlier_steps_first(suite: Suite) -> list[Step]:
    """Most suites are written that way, and then need no graph library, whose import outlasts checking most runs."""
    place = {step.id: n for n, step in enumerate(suite.steps)}
    if all(place[name] < place[step.id] for step in suite.steps for name in (*step.needs, *step.after)):
        return suite.steps
    import networkx as nx

    try:
        return [suite.steps[place[name]] for name in nx.topological_sort(suite.graph)]
    except nx.NetworkXUnfeasible:
        cycle = [earlier for earlier, *_ in nx.find_cycle(suite.graph)]
        message = f"these steps wait for each other in a cycle: {' → '.join([*cycle, cycle[0]])}"
        raise suite.steps[place[cycle[0]]].location.error(message) from None
