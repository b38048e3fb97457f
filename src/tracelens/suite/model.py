"""A suite that has been loaded and validated, with its templates compiled."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from tracelens.suite.schema import InputType, Layer, RuleSpec, StateSpec, StepSpec
from tracelens.suite.templates import Template
from tracelens.suite.toolset import ToolSet, toolset

Severity = Literal["fail", "warn"]
UPSTREAM_NAMES = frozenset({"truth", "item", "steps"})
"""An expected value that uses one of these is data that earlier calls should have produced."""


class Origin(Struct, frozen=True, gc=False):
    """Where a check comes from."""

    id: str
    layer: Layer = "trajectory"
    description: str = ""
    line: int = 1
    critical: bool = False
    severity: Severity = "fail"


class Entry(Struct, kw_only=True, eq=False):
    origin: Origin
    needs: list[str]
    when: Template

    @property
    def id(self) -> str:
        return self.origin.id

    def templates(self) -> list[Template]:
        return [self.when]


class Step(Entry, kw_only=True, eq=False):
    spec: StepSpec
    after: list[str]
    call: Template
    for_each: Template | None
    key: Template | None
    where: dict[str, Template]
    args: dict[str, Template] | Template
    least: int
    most: float

    def arg_templates(self) -> list[Template]:
        return list(self.args.values()) if isinstance(self.args, dict) else [self.args]

    def templates(self) -> list[Template]:
        optional = [template for template in (self.for_each, self.key) if template]
        return [self.when, self.call, *optional, *self.where.values(), *self.arg_templates()]


class Neighbour(Struct):
    tools: ToolSet
    where: dict[str, Template]


class Rule(Entry, kw_only=True, eq=False):
    spec: RuleSpec
    each: ToolSet | None
    where: dict[str, Template]
    let: dict[str, Template]
    preceded_by: Neighbour | None
    followed_by: Neighbour | None
    expect: Template | None
    message: Template | None

    def neighbours(self) -> list[Neighbour]:
        return [neighbour for neighbour in (self.preceded_by, self.followed_by) if neighbour]

    def toolsets(self) -> list[ToolSet]:
        return [tools for tools in (self.each, *(neighbour.tools for neighbour in self.neighbours())) if tools]

    def templates(self) -> list[Template]:
        optional = [template for template in (self.expect, self.message) if template]
        theirs = [template for neighbour in self.neighbours() for template in neighbour.where.values()]
        return [self.when, *optional, *self.where.values(), *theirs, *self.let.values()]


class StateQuery(Entry, kw_only=True, eq=False):
    spec: StateSpec
    rows: Template

    def templates(self) -> list[Template]:
        return [self.when, self.rows]


class Suite(Struct, kw_only=True, eq=False):
    name: str
    path: Path
    description: str = ""
    inputs: dict[str, InputType] = {}
    truth_script: Path | None = None
    let: dict[str, Template] = {}
    steps: list[Step] = []
    """In dependency order, then by id."""
    rules: list[Rule] = []
    state: list[StateQuery] = []
    routes: list[list[list[str]]] = []
    allow: ToolSet = toolset()
    writes: ToolSet | None = None
    error_when: Template | None = None

    def entries(self) -> list[Entry]:
        return [*self.steps, *self.rules, *self.state]


def uses_upstream(*templates: Template | None) -> bool:
    return any(template and not template.names.isdisjoint(UPSTREAM_NAMES) for template in templates)


def bind_all(templates: dict[str, Template], scope: dict[str, Any]) -> dict[str, Any]:
    return {name: template.bind(scope) for name, template in templates.items()}
