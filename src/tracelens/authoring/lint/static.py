"""What can be known of a suite's steps, values and Python functions without a run."""

import ast

from tracelens.suite.compare import holds_matcher, same
from tracelens.suite.model import Step, Suite
from tracelens.suite.schema import listed
from tracelens.suite.templates import Template
from tracelens.suite.toolset import ToolSet, toolset


def is_always_required(step: Step, suite: Suite) -> bool:
    on_a_route = any(step.id in route for routes in suite.routes for route in routes)
    return step.least > 0 and step.when.raw is True and not on_a_route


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
    positional = len(function.args.posonlyargs + function.args.args)
    return positional - len(function.args.defaults) <= arguments and bool(
        positional >= arguments or function.args.vararg
    )
