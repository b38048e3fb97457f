"""A suite that has been loaded. Each step, rule and state check compiles itself from what its file says."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from tracelens.suite.document import Location
from tracelens.suite.expressions import FROM_TRACE, has_placeholder
from tracelens.suite.expressions.shapes import Record
from tracelens.suite.python_code import Modules, PythonFunction, read_bytes
from tracelens.suite.references import CALL, MESSAGE, OUTCOME, Names
from tracelens.suite.schema import (
    DEMANDS,
    EntrySpec,
    InputType,
    Layer,
    NeighbourSpec,
    RuleSpec,
    Severity,
    StateSpec,
    StepSpec,
    listed,
)
from tracelens.suite.templates import Template
from tracelens.suite.toolset import ToolSet, toolset

if TYPE_CHECKING:
    import networkx as nx

UPSTREAM_NAMES = frozenset({"truth", "item", "steps"})
"""An expected value that uses one of these is data that earlier calls should have produced."""
_DATA = {"inputs", "truth", "item", *FROM_TRACE}
_ABOUT_CALLS = ("preceded_by", "followed_by", "where", "status")
_NOT_TOGETHER = {
    "python": ("each", "each_message", "message", *DEMANDS[:-1], "where", "status"),
    "each_message": ("each", *_ABOUT_CALLS),
    "judge": ("never",),
}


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


class Entry:
    when: Template

    def __init__(self, spec: EntrySpec, at: Location) -> None:
        if not spec.id.replace("-", "a").replace("_", "a").isalnum() or spec.id.startswith("-"):
            raise at.at("id").error("id: may hold letters, digits, _ and - only")
        self.spec, self.location, self.id, self.needs = spec, at, spec.id, listed(spec.needs)
        self.origin = Origin(spec.id, spec.layer, spec.description, at.line, spec.critical, spec.severity, str(at.path))
        self._templates: list[Template] = []

    def templates(self) -> list[Template]:
        """Every value in it that may hold an expression."""
        return list(self._templates)


class Step(Entry):
    spec: StepSpec

    def __init__(self, spec: StepSpec, at: Location, names: Names) -> None:
        super().__init__(spec, at)
        self.after = listed(spec.after)
        self.least, self.most = spec.bounds()
        if self.most < self.least:
            raise at.at("count").error(f"count's max, {self.most}, is below its min, {self.least}")
        if spec.key is not None and spec.for_each is None:
            raise at.at("key").error("key names the copies of a step with for_each, which this one lacks")
        if not spec.call:
            raise at.at("call").error("call names no tool")
        steps = Record(dict.fromkeys(self.needs, OUTCOME), "steps.{} can be used only if it is in needs")
        of_step = replace(names, compiled=self._templates)
        of_copy = of_step if spec.for_each is None else of_step.plus(item=None)
        with_results = of_copy.plus(steps=steps)
        self.when = (of_step if spec.for_each is None else with_results).whole(spec.when, at.at("when"))
        self.call = of_copy.template(spec.call, at.at("call"))
        self.for_each = (
            None if spec.for_each is None else of_step.plus(steps=steps).whole(spec.for_each, at.at("for_each"))
        )
        self.key = None if spec.key is None else of_copy.template(spec.key, at.at("key"))
        self.where = of_copy.arguments(spec.where, at.at("where"))
        self.args = (
            with_results.whole(spec.args, at.at("args"))
            if isinstance(spec.args, str)
            else with_results.arguments(spec.args, at.at("args"), may_judge=True)
        )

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


class Neighbour:
    def __init__(self, spec: NeighbourSpec, at: Location, names: Names) -> None:
        self.tools, self.where = _tools(spec.call, at), names.arguments(spec.where, at.at("where"))


class Rule(Entry):
    spec: RuleSpec

    def __init__(self, spec: RuleSpec, at: Location, names: Names, modules: Modules) -> None:
        _check_keys(spec, at)
        super().__init__(spec, at)
        names = replace(names, compiled=self._templates)
        self.each = _tools(spec.each, at.at("each")) if spec.each else None
        self.where = names.arguments(spec.where, at.at("where"))
        names = names.plus(call=CALL) if spec.each else names.plus(message=MESSAGE) if spec.each_message else names
        for name, value in spec.let.items():
            names = names.with_let(name, value, at.at("let", name))
        self.let = {name: names.let[name] for name in spec.let}
        self.when = names.whole(spec.when, at.at("when"))
        self.preceded_by = Neighbour(spec.preceded_by, at.at("preceded_by"), names) if spec.preceded_by else None
        self.followed_by = Neighbour(spec.followed_by, at.at("followed_by"), names) if spec.followed_by else None
        self.expect = names.whole(spec.expect, at.at("expect")) if spec.expect else None
        self.about = names.template(spec.judge.about, at.at("judge", "about")) if spec.judge else None
        """What a judged rule shows to the judge."""
        self.python = PythonFunction(spec.python, at.at("python"), modules) if spec.python else None
        self.message = names.template(spec.message, at.at("message")) if spec.message else None

    def neighbours(self) -> list[Neighbour]:
        return [neighbour for neighbour in (self.preceded_by, self.followed_by) if neighbour]

    def toolsets(self) -> list[ToolSet]:
        return [tools for tools in (self.each, *(neighbour.tools for neighbour in self.neighbours())) if tools]


def _check_keys(spec: RuleSpec, at: Location) -> None:
    """Refuses a rule that asks for nothing, or that has a key which would be ignored."""
    given = {key for key in spec.model_fields_set if getattr(spec, key)}
    if given.isdisjoint(DEMANDS):
        raise at.error(f"rule '{spec.id}' needs one of {', '.join(DEMANDS[:-1])} or {DEMANDS[-1]}")
    for key in sorted(given & _NOT_TOGETHER.keys()):
        for other in sorted(given.intersection(_NOT_TOGETHER[key])):
            raise at.at(other).error(f"a rule with {key} takes no {other}; write two rules")
    if given.isdisjoint(("each", "each_message")) and not given.isdisjoint((*_ABOUT_CALLS, "never")):
        raise at.error(f"rule '{spec.id}' needs each, to name the calls that it is about")
    if spec.judge and (not spec.judge.criterion.strip() or has_placeholder(spec.judge.criterion)):
        raise at.at("judge", "criterion").error("a criterion is a fixed sentence; put the run's values under about")


def _tools(raw: str | list[str], at: Location) -> ToolSet:
    if any(map(has_placeholder, listed(raw))):
        raise at.error("a rule names its tools outright; only a step's call may be an expression")
    return toolset(*listed(raw))


class StateQuery(Entry):
    spec: StateSpec

    def __init__(self, spec: StateSpec, at: Location, names: Names) -> None:
        if has_placeholder(spec.query):
            raise at.at("query").error("a query takes no {{ }}; bind an input by its name, as :start")
        if (spec.rows is not None) == spec.unchanged:
            raise at.error(f"state check '{spec.id}' needs one of rows or unchanged: true, and not both")
        super().__init__(spec, at)
        names = replace(names, compiled=self._templates)
        self.when, self.rows = names.whole(spec.when, at.at("when")), names.whole(spec.rows, at.at("rows"))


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

    def templates(self) -> list[Template]:
        """Every value in it that may hold an expression."""
        own = [*self.let.values(), *filter(None, [self.error_when])]
        return own + [template for entry in self.entries() for template in entry.templates()]

    @cached_property
    def paths(self) -> set[tuple[str, ...]]:
        """What its expressions read, each as the parts of a dotted name: truth.totals.open."""
        return {path for template in self.templates() for path in template.paths()}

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
