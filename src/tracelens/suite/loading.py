"""From a name or a path to a Suite, or to a list of what is wrong with it."""

import re
from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tracelens.errors import Problem, SuiteError, TracelensError, suggest
from tracelens.jsondata import gc_paused
from tracelens.suite import limits, schema
from tracelens.suite.document import Document, Place
from tracelens.suite.expressions import has_placeholder
from tracelens.suite.model import Neighbour, Origin, Rule, StateQuery, Step, Suite
from tracelens.suite.references import RESERVED, check_references, in_dependency_order
from tracelens.suite.schema import listed
from tracelens.suite.templates import Template
from tracelens.suite.toolset import ToolSet, toolset

Spec = TypeVar("Spec")
Built = TypeVar("Built")

_PACKAGE = Path(__file__).parent.parent
# The wheel holds the suites inside the package; a checkout keeps them at its top.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent.parent / "suites"
_SECTIONS = {"steps": schema.StepSpec, "rules": schema.RuleSpec, "state": schema.StateSpec}
_NESTED = {
    "count": schema.Count,
    "tools": schema.ToolsSpec,
    "preceded_by": schema.NeighbourSpec,
    "followed_by": schema.NeighbourSpec,
}
_PLAIN_WORDS = {
    **{"array": "a list", "object": "a mapping", "str": "text", "int": "a whole number", "float": "a number"},
    **{"bool": "true or false", "|": "or", "`": ""},
}


def bundled_suites() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(BUNDLED.glob("*/suite.yaml"))}


def find_suite(name: str | Path) -> Path:
    """A suite's file, given that, its folder, or a bundled suite's name.

    A bare bundled name always means the bundled suite, so that a stranger's folder of that name cannot stand in.
    """
    bundled = bundled_suites()
    if isinstance(name, str) and name in bundled:
        return bundled[name]
    path = Path(name).expanduser()
    for candidate in (path, path / "suite.yaml", path / "suite.yml"):
        if candidate.is_file():
            return candidate
    if path.is_dir():
        raise TracelensError(f"{path}: this folder has no suite.yaml")
    raise TracelensError(f"{name}: no such suite file or bundled suite{suggest(str(name), bundled)}")


def load_suite(name: str | Path) -> Suite:
    with gc_paused():
        return _Loader(Document(find_suite(name))).load()


class _Loader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.problems: list[Problem] = []
        self.sources: dict[str, frozenset[str]] = {}
        self.let_sizes: dict[str, int] = {}

    def load(self) -> Suite:
        document, data = self.document, self.document.data
        if not isinstance(data, dict):
            cause = "the file is empty" if data is None else "a suite is a mapping, with keys such as name and steps"
            raise SuiteError(document.problem((), cause))
        # Entries are converted one by one, so that one mistake does not hide the next.
        rest = {key: value for key, value in data.items() if key not in _SECTIONS or not isinstance(value, list)}
        spec = self._convert(rest, schema.SuiteSpec, ())
        let = self._let(spec.let, ("let",))
        steps = self._section("steps", schema.StepSpec, self._step)
        rules = self._section("rules", schema.RuleSpec, self._rule)
        state = self._section("state", schema.StateSpec, self._state)
        if self.problems:
            raise SuiteError(*self.problems)
        path = document.path
        suite = Suite(
            name=spec.name or (path.resolve().parent.name if path.stem == "suite" else path.stem),
            description=spec.description,
            path=path,
            inputs=spec.inputs,
            truth_script=path.parent / spec.truth if spec.truth else None,
            let=let,
            steps=steps,
            rules=rules,
            state=state,
            routes=spec.routes,
            allow=toolset(*listed(spec.tools.allow)),
            writes=None if spec.tools.writes is None else toolset(*listed(spec.tools.writes)),
            error_when=self._condition(spec.tools.error_when, ("tools", "error_when"))
            if spec.tools.error_when
            else None,
        )
        if problems := list(check_references(suite, document)):
            raise SuiteError(*problems)
        suite.steps = in_dependency_order(steps, document)
        return suite

    def _section(self, name: str, kind: type[Spec], build: Callable[[Spec, Place], Built]) -> list[Built]:
        entries, built, shared = self.document.data.get(name), [], self.sources
        for n, raw in enumerate(entries if isinstance(entries, list) else []):
            try:
                built.append(build(self._convert(raw, kind, (name, n)), (name, n)))
            except SuiteError as error:
                self.problems += error.problems
            self.sources = shared  # a rule's own `let` ends with it
        return built

    def _convert(self, raw: Any, kind: type[Spec], place: Place) -> Spec:
        if isinstance(raw, dict):  # a key with nothing after it is a key not given
            fields = kind.__struct_fields__  # type: ignore[attr-defined]
            raw = {key: value for key, value in raw.items() if value is not None or key not in fields}
        try:
            return msgspec.convert(raw, kind)
        except msgspec.ValidationError as error:
            message, _, at = str(error).partition(" - at `$")
            inside = tuple(int(part) if part.isdigit() else part for part in re.findall(r"\w+", at))
            if unknown := re.search(r"unknown field `(.*)`", message):
                holder: Any = _NESTED.get(str(inside[-1])) if inside else kind
                message = f"unknown key '{unknown[1]}'{suggest(unknown[1], holder.__struct_fields__)}"
                raise SuiteError(self.document.problem((*place, *inside, unknown[1]), message)) from None
            if choice := re.search(r"Invalid enum value (.*)", message):
                message = f"{choice[1]} is not allowed here{suggest(choice[1], schema.CHOICES.get(str(inside[0]), ()))}"
            if message.startswith("Expected") and ", got " in message:
                message = re.sub(r"\w+|`|\|", lambda word: _PLAIN_WORDS.get(word[0], word[0]), message)
            message = message.replace("Object missing required field", "missing the key").replace("`", "'")
            message = re.sub("Expected 'str' matching regex.*", "may hold letters, digits, _ and - only", message)
            label = ".".join(map(str, inside or place[:1]))
            message = f"{label}: {message[0].lower()}{message[1:]}"
            raise SuiteError(self.document.problem((*place, *inside), message)) from None

    def _error(self, place: Place, message: str) -> SuiteError:
        return SuiteError(self.document.problem(place, message))

    def _template(self, raw: Any, place: Place) -> Template:
        return Template(raw, self.document, place, self.sources)

    def _let(self, raw: dict[str, Any], place: Place) -> dict[str, Template]:
        templates = {}
        for name, value in raw.items():
            if not name.isidentifier() or name in (*RESERVED, *self.sources):
                raise self._error((*place, name), f"'{name}' is taken, or is no name that an expression could use")
            # Names that each use the one before ten times over would expand as nested aliases do.
            self.let_sizes[name] = 1 + sum(
                self.let_sizes[word] for word in re.findall(r"\w+", str(value)) if word in self.sources
            )
            if self.let_sizes[name] > limits.YAML_ALIAS_VALUES:
                raise self._error(
                    (*place, name), f"'{name}' expands past the limit of {limits.YAML_ALIAS_VALUES:,} values"
                )
            templates[name] = self._template(value, (*place, name))
            self.sources = {**self.sources, name: templates[name].names}
        return templates

    def _condition(self, raw: Any, place: Place) -> Template:
        """A value that is a list, a mapping or a truth value. Plain text in its place would always count as true."""
        template = self._template(raw, place)
        if isinstance(raw, str) and not (has_placeholder(raw) and template.expressions[0].is_whole):
            raise self._error(place, f'{place[-1]} must be one whole expression, written "{{{{ … }}}}"')
        return template

    def _fields(self, raw: dict[str, Any], place: Place, may_judge: bool = False) -> dict[str, Template]:
        for name in raw:
            if name.startswith("$") and not name.startswith("$$"):
                raise self._error((*place, name), f"{name} belongs under an argument's name")
        return {
            name.removeprefix("$"): Template(value, self.document, (*place, name), self.sources, may_judge=may_judge)
            for name, value in raw.items()
        }

    def _entry(self, spec: schema.StepSpec | schema.RuleSpec | schema.StateSpec, place: Place) -> dict[str, Any]:
        origin = Origin(spec.id, spec.layer, spec.description, self.document.line(place), spec.critical)
        when = self._condition(spec.when, (*place, "when"))
        return {"spec": spec, "origin": origin, "needs": listed(spec.needs), "when": when}

    def _step(self, spec: schema.StepSpec, place: Place) -> Step:
        count = schema.Count(min=spec.count, max=spec.count) if isinstance(spec.count, int) else spec.count
        most = max(count.min, 1) if count.max is msgspec.UNSET else inf if count.max is None else count.max
        if most < count.min:
            raise self._error((*place, "count"), f"count's max, {most}, is below its min, {count.min}")
        if spec.key is not None and spec.for_each is None:
            raise self._error((*place, "key"), "key names the copies of a step with for_each, which this one lacks")
        if not spec.call:
            raise self._error((*place, "call"), "call names no tool")
        return Step(
            **self._entry(spec, place),
            after=listed(spec.after),
            call=self._template(spec.call, (*place, "call")),
            for_each=None if spec.for_each is None else self._condition(spec.for_each, (*place, "for_each")),
            key=None if spec.key is None else self._template(spec.key, (*place, "key")),
            where=self._fields(spec.where, (*place, "where")),
            args=self._condition(spec.args, (*place, "args"))
            if isinstance(spec.args, str)
            else self._fields(spec.args, (*place, "args"), may_judge=True),
            least=count.min,
            most=most,
        )

    def _rule(self, spec: schema.RuleSpec, place: Place) -> Rule:
        if not (spec.preceded_by or spec.followed_by or spec.never or spec.expect):
            raise self._error(place, f"rule '{spec.id}' needs one of preceded_by, followed_by, never or expect")
        if not spec.each and (spec.preceded_by or spec.followed_by or spec.never or spec.where or spec.status):
            raise self._error(place, f"rule '{spec.id}' needs each, to name the calls that it is about")

        def neighbour(name: str) -> Neighbour | None:
            if (given := getattr(spec, name)) is None:
                return None
            return Neighbour(self._tools(given.call, place), self._fields(given.where, (*place, name, "where")))

        let = self._let(spec.let, (*place, "let"))
        return Rule(
            let=let,
            **self._entry(spec, place),
            each=self._tools(spec.each, (*place, "each")) if spec.each else None,
            where=self._fields(spec.where, (*place, "where")),
            preceded_by=neighbour("preceded_by"),
            followed_by=neighbour("followed_by"),
            expect=self._condition(spec.expect, (*place, "expect")) if spec.expect else None,
            message=self._template(spec.message, (*place, "message")) if spec.message else None,
        )

    def _tools(self, raw: str | list[str], place: Place) -> ToolSet:
        if any(map(has_placeholder, listed(raw))):
            raise self._error(place, "a rule names its tools outright; only a step's call may be an expression")
        return toolset(*listed(raw))

    def _state(self, spec: schema.StateSpec, place: Place) -> StateQuery:
        if has_placeholder(spec.query):
            raise self._error((*place, "query"), "a query takes no {{ }}; bind an input by its name, as :start")
        return StateQuery(**self._entry(spec, place), rows=self._condition(spec.rows, (*place, "rows")))
