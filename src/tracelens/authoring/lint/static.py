"""What can be known of a suite's steps, values and Python functions without a run."""

import ast
from collections import defaultdict
from functools import lru_cache
from math import inf

from tracelens.suite.compare import holds_matcher, same
from tracelens.suite.model import Step, Suite
from tracelens.suite.schema import listed
from tracelens.suite.templates import Template
from tracelens.suite.toolset import ToolSet, toolset


@lru_cache(maxsize=1)
def routes_of_steps(suite: Suite) -> dict[str, set[tuple[int, int]]]:
    """By a step's id, the routes that it is on: the position of the choice, and of the route within it."""
    found = defaultdict(set)
    for n, routes in enumerate(suite.routes):
        for m, route in enumerate(routes):
            for name in route:
                found[name].add((n, m))
    return found


def is_always_required(step: Step, suite: Suite) -> bool:
    return step.least > 0 and step.when.raw is True and not routes_of_steps(suite)[step.id]


def is_literal(template: Template) -> bool:
    """Whether it stands for exactly one value, the same in every run."""
    return not template.names and not holds_matcher(template.bind({}))


def tools_named(step: Step) -> ToolSet | None:
    return None if step.call.names else toolset(*map(str, listed(step.call.bind({}))))


def covers(wide: dict[str, Template], narrow: dict[str, Template]) -> bool:
    """Whether every call that fits the `where` called narrow is sure to fit the wide one too."""
    return all(name in narrow and implies(narrow[name], template) for name, template in wide.items())


def implies(known: Template, asked: Template) -> bool:
    if same(known.raw, asked.raw) or (asked.raw == {"$any": True} and known.raw != {"$absent": True}):
        return True
    return is_literal(known) and not asked.names and not asked.judged and same(asked.bind({}), known.bind({}))


def accepts(function: ast.FunctionDef, arguments: int) -> bool:
    """Whether it can be called with that many positional arguments."""
    most = len(function.args.posonlyargs + function.args.args)
    return most - len(function.args.defaults) <= arguments <= (inf if function.args.vararg else most)
