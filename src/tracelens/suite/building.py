"""Compiling what a suite's files say into a Suite."""

from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Any

from tracelens.errors import Problem, SuiteError
from tracelens.suite import limits, schema
from tracelens.suite.document import Location
from tracelens.suite.expressions import has_placeholder
from tracelens.suite.inheritance import Merged, Part
from tracelens.suite.model import Entry, Neighbour, Origin, Rule, StateQuery, Step, Suite
from tracelens.suite.python_code import Modules, PythonFunction
from tracelens.suite.references import RESERVED, check_references, in_dependency_order
from tracelens.suite.schema import DEMANDS, listed
from tracelens.suite.templates import Template
from tracelens.suite.toolset import ToolSet, toolset

_ABOUT_CALLS = ("preceded_by", "followed_by", "where", "status")
_NOT_TOGETHER = {
    "python": ("each", "each_message", "message", *DEMANDS[:-1], "where", "status"),
    "each_message": ("each", *_ABOUT_CALLS),
    "judge": ("never",),
}


def build_suite(whole: Merged) -> Suite:
    spec, top = whole.files[-1]
    path, given = top.document.path, {key: part.value for key, part in whole.settings.items()}
    builder = _Builder()
    let = builder.let(whole.let)
    entries = builder.entries(list(whole.entries.values()))
    truth = whole.settings["truth"].at.document.path.parent / given["truth"] if given.get("truth") else None
    if truth:
        builder.modules.files[truth] = None
        with suppress(OSError, SuiteError):  # a run may bring its own truth, so these are reported when it is run
            builder.modules.read(truth)
    suite = Suite(
        name=spec.name or (path.resolve().parent.name if path.stem == "suite" else path.stem),
        description=spec.description,
        path=path,
        files={file.top.document.path: file.top.document.content for file in whole.files} | builder.modules.files,
        inputs={name: kind for file in whole.files for name, kind in file.spec.inputs.items()},
        truth_script=truth,
        truth_at=given.get("truth_at"),
        let=let,
        steps=[entry for entry in entries if isinstance(entry, Step)],
        rules=[entry for entry in entries if isinstance(entry, Rule)],
        state=[entry for entry in entries if isinstance(entry, StateQuery)],
        routes=[part.value for part in whole.routes],
        allow=toolset(*listed(given.get("allow"))),
        writes=None if given.get("writes") is None else toolset(*listed(given["writes"])),
        error_when=builder.condition(*whole.settings["error_when"]) if given.get("error_when") else None,
        repeats=given.get("repeats", "fail"),
    )
    if problems := list(check_references(suite, whole.routes)):
        raise SuiteError(*problems)
    suite.steps = in_dependency_order(suite)
    return suite


class _Builder:
    def __init__(self) -> None:
        self.modules = Modules()
        self._sources: dict[str, frozenset[str]] = {}
        self._let_sizes: dict[str, int] = {}

    def entries(self, parts: list[Part]) -> list[Entry]:
        """Each is built apart from the others, so that one mistake does not hide the next."""
        builders: dict[type, Callable[[Any, Location], Entry]] = {
            schema.StepSpec: self._step,
            schema.RuleSpec: self._rule,
            schema.StateSpec: self._state,
        }
        problems: list[Problem] = []
        built, shared = [], self._sources
        for spec, at in parts:
            try:
                built.append(builders[type(spec)](spec, at))
            except SuiteError as error:
                problems += error.problems
            self._sources = shared  # a rule's own `let` ends with it
        if problems:
            raise SuiteError(*problems)
        return built

    def let(self, parts: dict[str, Part]) -> dict[str, Template]:
        templates = {}
        for name, (value, at) in parts.items():
            if not name.isidentifier() or name in (*RESERVED, *self._sources):
                raise at.error(f"'{name}' is taken, or is no name that an expression could use")
            template = templates[name] = self._template(value, at)
            # Names that each use the one before ten times over would expand as nested aliases do.
            used = (path[0] for expression in template.expressions for path in expression.paths)
            self._let_sizes[name] = 1 + sum(self._let_sizes[other] for other in used if other in self._sources)
            if self._let_sizes[name] > limits.YAML_ALIAS_VALUES:
                raise at.error(f"'{name}' expands past the limit of {limits.YAML_ALIAS_VALUES:,} values")
            self._sources = {**self._sources, name: template.names}
        return templates

    def condition(self, raw: Any, at: Location) -> Template:
        """A value that is a list, a mapping or a truth value. Plain text in its place would always count as true."""
        template = self._template(raw, at)
        if isinstance(raw, str) and not (has_placeholder(raw) and template.expressions[0].is_whole):
            raise at.error(f'{at.keys[-1]} must be one whole expression, written "{{{{ … }}}}"')
        return template

    def _template(self, raw: Any, at: Location) -> Template:
        return Template(raw, at, self._sources)

    def _fields(self, raw: dict[str, Any], at: Location, may_judge: bool = False) -> dict[str, Template]:
        for name in raw:
            if name.startswith("$") and not name.startswith("$$"):
                raise at.at(name).error(f"{name} belongs under an argument's name")
        return {
            name.removeprefix("$"): Template(value, at.at(name), self._sources, may_judge=may_judge)
            for name, value in raw.items()
        }

    def _entry(self, spec: schema.EntrySpec, at: Location) -> dict[str, Any]:
        if not spec.id.replace("-", "a").replace("_", "a").isalnum() or spec.id.startswith("-"):
            raise at.at("id").error("id: may hold letters, digits, _ and - only")
        file = str(at.document.path)
        origin = Origin(spec.id, spec.layer, spec.description, at.line, spec.critical, spec.severity, file)
        when = self.condition(spec.when, at.at("when"))
        return {"spec": spec, "location": at, "origin": origin, "needs": listed(spec.needs), "when": when}

    def _step(self, spec: schema.StepSpec, at: Location) -> Step:
        least, most = _bounds(spec.count)
        if most < least:
            raise at.at("count").error(f"count's max, {most}, is below its min, {least}")
        if spec.key is not None and spec.for_each is None:
            raise at.at("key").error("key names the copies of a step with for_each, which this one lacks")
        if not spec.call:
            raise at.at("call").error("call names no tool")
        return Step(
            **self._entry(spec, at),
            after=listed(spec.after),
            call=self._template(spec.call, at.at("call")),
            for_each=None if spec.for_each is None else self.condition(spec.for_each, at.at("for_each")),
            key=None if spec.key is None else self._template(spec.key, at.at("key")),
            where=self._fields(spec.where, at.at("where")),
            args=self.condition(spec.args, at.at("args"))
            if isinstance(spec.args, str)
            else self._fields(spec.args, at.at("args"), may_judge=True),
            least=least,
            most=most,
        )

    def _rule(self, spec: schema.RuleSpec, at: Location) -> Rule:
        _check_keys(spec, at)

        def neighbour(name: str) -> Neighbour | None:
            if (given := getattr(spec, name)) is None:
                return None
            return Neighbour(_tools(given.call, at.at(name)), self._fields(given.where, at.at(name, "where")))

        let = self.let({name: Part(value, at.at("let", name)) for name, value in spec.let.items()})
        return Rule(
            let=let,
            **self._entry(spec, at),
            each=_tools(spec.each, at.at("each")) if spec.each else None,
            where=self._fields(spec.where, at.at("where")),
            preceded_by=neighbour("preceded_by"),
            followed_by=neighbour("followed_by"),
            expect=self.condition(spec.expect, at.at("expect")) if spec.expect else None,
            about=self._template(spec.judge.about, at.at("judge", "about")) if spec.judge else None,
            python=PythonFunction(spec.python, at.at("python"), self.modules) if spec.python else None,
            message=self._template(spec.message, at.at("message")) if spec.message else None,
        )

    def _state(self, spec: schema.StateSpec, at: Location) -> StateQuery:
        if has_placeholder(spec.query):
            raise at.at("query").error("a query takes no {{ }}; bind an input by its name, as :start")
        if (spec.rows is not None) == spec.unchanged:
            raise at.error(f"state check '{spec.id}' needs one of rows or unchanged: true, and not both")
        return StateQuery(**self._entry(spec, at), rows=self.condition(spec.rows, at.at("rows")))


def _bounds(count: int | schema.Count) -> tuple[int, float]:
    if isinstance(count, int):
        return count, count
    if "max" not in count.model_fields_set:
        return count.min, max(count.min, 1)
    return count.min, inf if count.max is None else count.max


def _check_keys(spec: schema.RuleSpec, at: Location) -> None:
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
