"""A suite that has been loaded and validated, with its templates compiled."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from tracelens.suite.document import Location
from tracelens.suite.expressions import FROM_TRACE
from tracelens.suite.python_code import PythonFunction, read_bytes
from tracelens.suite.schema import EntrySpec, InputType, Layer, RuleSpec, Severity, StateSpec, StepSpec
from tracelens.suite.templates import Template
from tracelens.suite.toolset import ToolSet, toolset

if TYPE_CHECKING:
    import networkx as nx

UPSTREAM_NAMES = frozenset({"truth", "item", "steps"})
"""An expected value that uses one of these is data that earlier calls should have produced."""
_DATA = {"inputs", "truth", "item", *FROM_TRACE}


class Origin(Struct, frozen=True, gc=False):
    """Where a check comes from."""

    id: str
    layer: Layer = "trajectory"
    description: str = ""
    line: int = 1
    critical: bool = False
    severity: Severity = "fail"
    file: str = ""
    """The file that `line` is in. For an inherited entry it is not the suite's own."""


class Entry(Struct, kw_only=True, eq=False):
    spec: EntrySpec
    location: Location
    origin: Origin
    needs: list[str]
    when: Template

    @property
    def id(self) -> str:
        return self.origin.id

    def templates(self) -> list[Template]:
        return [self.when]


class Step(Entry, kw_only=True, eq=False, dict=True):
    spec: StepSpec
    after: list[str]
    call: Template
    for_each: Template | None
    key: Template | None
    where: dict[str, Template]
    args: dict[str, Template] | Template
    least: int
    most: float

    @cached_property
    def uses_results(self) -> bool:
        """Whether its arguments come from what other steps returned."""
        return any("steps" in template.names for template in self.arg_templates())

    @cached_property
    def takes_tool_from_data(self) -> bool:
        return any(one.is_whole and one.names & _DATA for one in self.call.expressions)

    @property
    def named_args(self) -> dict[str, Template]:
        """Empty if its `args` is one expression, whose names are not known before a run."""
        return self.args if isinstance(self.args, dict) else {}

    def choosing_templates(self) -> list[Template]:
        """Those that decide which items get a copy."""
        return [self.for_each, self.when] if self.for_each else []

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
    about: Template | None
    """What a judged rule shows to the judge."""
    python: PythonFunction | None
    message: Template | None

    def neighbours(self) -> list[Neighbour]:
        return [neighbour for neighbour in (self.preceded_by, self.followed_by) if neighbour]

    def toolsets(self) -> list[ToolSet]:
        return [tools for tools in (self.each, *(neighbour.tools for neighbour in self.neighbours())) if tools]

    def templates(self) -> list[Template]:
        optional = [template for template in (self.expect, self.about, self.message) if template]
        theirs = [template for neighbour in self.neighbours() for template in neighbour.where.values()]
        return [self.when, *optional, *self.where.values(), *theirs, *self.let.values()]


class StateQuery(Entry, kw_only=True, eq=False):
    spec: StateSpec
    rows: Template

    def templates(self) -> list[Template]:
        return [self.when, self.rows]


class Suite(Struct, kw_only=True, eq=False, dict=True):
    name: str
    path: Path
    files: dict[Path, bytes | None] = {}
    """Every file that it was made from, with what that held then. None: it was looked for, and was not there."""
    description: str = ""
    inputs: dict[str, InputType] = {}
    truth_script: Path | None = None
    truth_at: Literal["before", "after"] | None = None
    let: dict[str, Template] = {}
    steps: list[Step] = []
    """In dependency order, then by id."""
    rules: list[Rule] = []
    state: list[StateQuery] = []
    routes: list[list[list[str]]] = []
    allow: ToolSet = toolset()
    writes: ToolSet | None = None
    error_when: Template | None = None
    repeats: Severity = "fail"
    """The severity of the `redundancy` check."""

    def entries(self) -> list[Entry]:
        return [*self.steps, *self.rules, *self.state]

    @cached_property
    def paths(self) -> set[tuple[str, ...]]:
        """What its expressions read, each as the parts of a dotted name: truth.totals.open."""
        templates = [*self.let.values(), self.error_when, *(t for entry in self.entries() for t in entry.templates())]
        return {tuple(path) for found in templates if found for one in found.expressions for path in one.paths}

    @cached_property
    def names_used(self) -> frozenset[str]:
        return frozenset(path[0] for path in self.paths)

    def tools_of_rules(self) -> list[ToolSet]:
        """An inherited rule about every tool does not count as naming them, or tools.allow would be void."""
        named = ((rule, tools) for rule in self.rules for tools in rule.toolsets())
        return [tools for rule, tools in named if "*" not in tools.patterns or rule.origin.file == str(self.path)]

    def is_current(self) -> bool:
        return all(read_bytes(path) == content for path, content in self.files.items())

    @cached_property
    def graph(self) -> "nx.DiGraph[str]":
        """The steps' ids, with an edge to each from every step in its `needs` and `after`."""
        import networkx as nx

        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(step.id for step in self.steps)
        graph.add_edges_from((name, step.id) for step in self.steps for name in (*step.needs, *step.after))
        return graph


def uses_upstream(*templates: Template | None) -> bool:
    return any(template and not template.names.isdisjoint(UPSTREAM_NAMES) for template in templates)


def bind_all(templates: dict[str, Template], scope: dict[str, Any]) -> dict[str, Any]:
    return {name: template.bind(scope) for name, template in templates.items()}
