"""A value as a suite writes it, compiled into a function from a scope to an expected value."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from tracelens.errors import SuiteError, suggest
from tracelens.suite.document import Location
from tracelens.suite.expressions import FROM_TRACE, Expression, Scope, Unavailable, has_placeholder
from tracelens.suite.matchers import OPERATORS, Judged

Bind = Callable[[Scope], Any]


class Template:
    def __init__(
        self, raw: Any, at: Location, let: "dict[str, Template] | None" = None, *, may_judge: bool = False
    ) -> None:
        self.raw, self.location, self._let = raw, at, let or {}
        self.expressions: list[Expression] = []
        self.judged = self.may_doubt = False
        self.bind = self._compile(raw, at, may_judge)
        """Gives the expected value. Raises Unavailable if its evidence is missing."""
        self.names = frozenset(name for expression in self.expressions for name in expression.names)

    def paths(self) -> list[tuple[str, ...]]:
        """What its expressions read, each as the parts of a dotted name: truth.totals.open."""
        return [tuple(path) for expression in self.expressions for path in expression.paths]

    @cached_property
    def size(self) -> int:
        """How many values it stands for. Names of a `let` that each use the one before twice grow as aliases do."""
        return 1 + sum(self._let[name].size for name, *_ in self.paths() if name in self._let)

    def error(self, message: str) -> SuiteError:
        return self.location.error(message)

    def _compile(self, raw: Any, at: Location, may_judge: bool) -> Bind:
        before = len(self.expressions)
        if isinstance(raw, str) and has_placeholder(raw):
            self.expressions.append(Expression(raw, at, self._let))
            return self.expressions[-1]
        if isinstance(raw, dict) and any(key.startswith("$") and not key.startswith("$$") for key in raw):
            bind = self._compile_matcher(raw, at, may_judge)
        elif isinstance(raw, dict):
            # A real key that starts with $ is written with two.
            fields = {k.removeprefix("$"): self._compile(v, at.at(k), may_judge) for k, v in raw.items()}
            bind = lambda scope: {key: field(scope) for key, field in fields.items()}  # noqa: E731
        elif isinstance(raw, list):
            items = [self._compile(item, at.at(n), may_judge) for n, item in enumerate(raw)]
            bind = lambda scope: [item(scope) for item in items]  # noqa: E731
        else:
            return lambda scope: raw
        if len(self.expressions) > before:
            return bind
        constant = bind({})
        return lambda scope: constant

    def _compile_matcher(self, raw: dict[str, Any], at: Location, may_judge: bool) -> Bind:
        operator = next((OPERATORS[key] for key in raw if key in OPERATORS), None)
        allowed = {"$judge", *((operator.name, *operator.options) if operator else ())}
        for key in raw.keys() - allowed:
            known = {"$judge", "$tolerance", "$dialect", *OPERATORS}
            if key in known or not key.startswith("$"):
                others = " or ".join(name for name in raw if name != key) or "no matcher"
                raise at.at(key).error(f"'{key}' cannot stand beside {others}")
            raise at.at(key).error(f"unknown matcher '{key}'{suggest(key, known)}")
        self.may_doubt |= bool(operator and operator.may_doubt)
        if "$judge" in raw:
            if not may_judge:
                raise at.error("$judge belongs in a step's args, outside any matcher but $partial")
            self.judged = True
        before = len(self.expressions)
        parts = {key: self._compile(raw[key], at.at(key), may_judge and key == "$partial") for key in raw}
        from_trace = any(found.names & FROM_TRACE for found in self.expressions[before:])

        def bind(scope: Scope) -> Any:
            values = {key: part(scope) for key, part in parts.items()}
            try:
                options = {key: values[key] for key in operator.options if key in values} if operator else {}
                matcher = operator(values[operator.name], options) if operator else None
                return Judged(values["$judge"], matcher) if "$judge" in values else matcher
            except ValueError as error:
                raise (Unavailable(str(error)) if from_trace else at.error(str(error))) from None

        return bind


def paths_read(templates: Iterable[Template], let: dict[str, Template]) -> set[tuple[str, ...]]:
    """The names in the data that the templates rest on, however many names of a `let` lie between."""
    paths, waiting = set[tuple[str, ...]](), list(templates)
    for template in waiting:
        for path in template.paths():
            if path[0] not in let:
                paths.add(path)
            elif let[path[0]] not in waiting:
                waiting.append(let[path[0]])
    return paths
