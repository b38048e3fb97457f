"""Which names a suite's expressions can use at each place in it, and whether those that they use refer to something."""

from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import replace

from tracelens.errors import Problem, suggest
from tracelens.suite import limits
from tracelens.suite.callview import CALL_FIELDS
from tracelens.suite.document import Location
from tracelens.suite.expressions import OF_THE_RUN, has_placeholder
from tracelens.suite.expressions.shapes import Choice, Record, ShapeFinder
from tracelens.suite.runview import MESSAGE_FIELDS
from tracelens.suite.templates import Template
from tracelens.trace.model import CallKind, CallStatus, Usage

ALLOWLIST_ID = "no_irrelevant_tools"
REDUNDANCY_ID = "redundancy"
_RESERVED = ("inputs", "truth", "calls", "answer", "said", "item", "steps", "call")
"""The names that a `let` cannot take. It may hide the others, such as usage, which are common words."""

CALL = Record(
    dict.fromkeys(CALL_FIELDS)
    | {"status": Choice(get_args(CallStatus), "a call's status"), "kind": Choice(get_args(CallKind), "a call's kind")},
    "a call has no '{}'",
)
MESSAGE = Record(
    dict.fromkeys(MESSAGE_FIELDS) | {"role": Choice(("user", "agent"), "a message's role"), "calls": [CALL]},
    "a message has no '{}'",
)
OUTCOME = Record(dict.fromkeys(("result", "args")), "a step has no '{}'")
_USAGE = Record(dict.fromkeys((*Usage.__struct_fields__, "total_tokens")), "usage has no '{}'")
RUN = dict.fromkeys(OF_THE_RUN) | {"calls": [CALL], "messages": [MESSAGE], "usage": _USAGE}


class Names(Struct):
    """The names that can be seen from one place in a suite. It compiles the values that are written there.

    A value that cannot be compiled raises SuiteError. One that refers to nothing adds to `problems`.
    """

    shapes: dict[str, Any]
    """Each name, with the shape of its value."""
    problems: list[Problem]
    let: dict[str, Template] = {}
    compiled: list[Template] = []
    """Collects each value that is compiled. An entry puts its own list here, to learn which values are its own."""

    def plus(self, **shapes: Any) -> "Names":
        return replace(self, shapes=self.shapes | shapes)

    def with_let(self, name: str, raw: Any, at: Location) -> "Names":
        if not name.isidentifier() or name in _RESERVED or name in self.let:
            raise at.error(f"'{name}' is taken, or is no name that an expression could use")
        template = self.template(raw, at)
        if template.size > limits.YAML_ALIAS_VALUES:
            raise at.error(f"'{name}' expands past the limit of {limits.YAML_ALIAS_VALUES:,} values")
        is_one_expression = type(raw) is str and template.expressions
        shape = ShapeFinder(self.shapes).given_by(template.expressions[0]) if is_one_expression else None
        return replace(self, shapes=self.shapes | {name: shape}, let=self.let | {name: template})

    def template(self, raw: Any, at: Location, *, may_judge: bool = False) -> Template:
        self.compiled.append(template := Template(raw, at, self.let, may_judge=may_judge))
        for expression in template.expressions:
            (finder := ShapeFinder(self.shapes)).given_by(expression)
            unknown = sorted({path[0] for path in expression.paths} - self.shapes.keys())
            faults = [f"'{name}' is not defined here{suggest(name, self.shapes)}" for name in unknown]
            self.problems += map(expression.location.problem, dict.fromkeys(faults + finder.faults))
        return template

    def whole(self, raw: Any, at: Location) -> Template:
        """A value that is a list, a mapping or a truth value. Plain text in its place would always count as true."""
        template = self.template(raw, at)
        if isinstance(raw, str) and not (has_placeholder(raw) and template.expressions[0].is_whole):
            raise at.error(f'{at.keys[-1]} must be one whole expression, written "{{{{ … }}}}"')
        return template

    def arguments(self, raw: dict[str, Any], at: Location, *, may_judge: bool = False) -> dict[str, Template]:
        for name in raw:
            if name.startswith("$") and not name.startswith("$$"):
                raise at.at(name).error(f"{name} belongs under an argument's name")
        return {name.removeprefix("$"): self.template(raw[name], at.at(name), may_judge=may_judge) for name in raw}
