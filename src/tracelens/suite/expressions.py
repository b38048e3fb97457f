"""Text with {{ }} in it: checked when the suite loads, evaluated against inputs, truth and the trace."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, cached_property
from typing import Any

from tracelens.errors import Problem, SuiteError, suggest
from tracelens.jsondata import encode
from tracelens.suite import limits, regexes, syntax
from tracelens.suite.compare import ABSENT, same
from tracelens.suite.document import Location
from tracelens.suite.index import dig
from tracelens.suite.matchers import Partial
from tracelens.text import clip

Scope = Mapping[str, Any]
Sources = Mapping[str, frozenset[str]]
"""For each name of a `let`, the names that its value depends on."""

_WIDEST_INTEGER = 2**127 - 1
_BUILT_IN = {"range", "dict", "namespace"}
OF_THE_RUN = frozenset({"calls", "answer", "said", "messages", "answer_data", "labels", "usage", "duration"})
FROM_TRACE = {"call", "message", "steps", *OF_THE_RUN}


class Unavailable(Exception):
    """The evidence that an expression needs is missing, so its check is undecided."""


_WITHHELD: ContextVar[str] = ContextVar("withheld", default="")


def withheld(reason: str) -> Unavailable:
    """For a value that the engine asked for. Filters such as selectattr swallow the error, so it is also noted."""
    _WITHHELD.set(reason)
    return Unavailable(reason)


class Unknown:
    """Stands in a scope for a value that could not be had."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Expression:
    def __init__(self, text: str, location: Location, let: Sources) -> None:
        self.text, self.location = text, location
        code = syntax.whole_code(text)
        self.source = " ".join((code or text).split())
        self._code = code and syntax.with_strict_attributes(code)
        # Most expressions only name a value. Looking it up directly keeps it exact and needs no engine.
        self._path = syntax.plain_path(code or "")
        self._let = let
        self.paths = [self._path] if self._path else self._parse()
        self.names = frozenset(name for path in self.paths for name in (path[0], *let.get(path[0], ())))
        """What it depends on, also by way of a `let`."""

    @property
    def is_whole(self) -> bool:
        return self._code is not None

    def problem(self, message: str) -> Problem:
        return self.location.problem(message)

    def _parse(self) -> list[list[str]]:
        from minijinja import TemplateError

        if method := syntax.mutation(self.text):
            raise SuiteError(self.problem(f"an expression cannot change data, as .{method}() would; use a filter"))
        try:
            _engine().add_template("syntax check", self.text)
            for pattern in syntax.quoted_patterns(self._code or ""):
                regexes.compiled(_engine().eval_expr(pattern))
        except ValueError as error:
            raise SuiteError(self.problem(str(error))) from None
        except TemplateError as error:
            raise SuiteError(self.problem(f"{self.text}: {error.detail or error.message}")) from None
        names = _engine().undeclared_variables_in_str(syntax.without_slices(self.text), nested=True)
        return [path for name in sorted(names) if (path := name.split("."))[0] not in _BUILT_IN]

    def __call__(self, scope: Scope) -> Any:
        if self._path:
            return self._look_up(self._path, scope)
        self._require_known(scope)
        _WITHHELD.set("")
        value = self._evaluate(scope)
        if reason := _WITHHELD.get():
            raise Unavailable(reason)
        return value

    def _evaluate(self, scope: Scope) -> Any:
        from minijinja import TemplateError

        visible = {name: scope[name] for name in self.names if name in scope}
        try:
            if self._code is None:
                return _engine().render_str(self.text, **visible)
            value = _engine().eval_expr(self._code, **visible)
            if type(value) in (bool, str, int, float):
                return value
            # The engine hands an undefined value over as None. Only its printed form tells the two apart.
            value = _plain(value)
            if _holds_none(value):
                printed = _engine().eval_expr(f"[{self._code}] | string", **visible)
                if "undefined" in syntax.unquoted(printed):
                    raise self._undefined(scope)
            return value
        except TemplateError as error:
            if error.kind == "UndefinedError":
                raise self._undefined(scope) from None
            if error.kind == "OutOfFuel":
                message = f"{self.text} ran past the limit of {limits.EXPRESSION_FUEL:,} operations"
                raise SuiteError(self.problem(message)) from None
            cause = error.detail or error.message
            raise self._failure(
                f"{self.text}: {cause}", () if error.kind.startswith("Unknown") else self.names
            ) from None
        except MemoryError:  # a repeated list is built lazily, on no fuel
            raise SuiteError(self.problem(f"{self.text} gives more values than memory holds")) from None
        except (ValueError, TypeError, LookupError) as error:
            raise self._failure(f"{self.text}: {error}", self.names) from None

    def values_in(self, scope: Scope) -> dict[str, Any]:
        """What a condition found, to show why it came out as it did: the data that it names, else what it compares."""
        values = {}
        for path in self.paths:
            value, depth = scope, 0
            with suppress(LookupError, TypeError, Unavailable):
                for name in path:
                    value, depth = value[name], depth + 1
            if depth and _is_data(value):
                values[".".join(path[:depth])] = value
        if self._compared:
            with suppress(Unavailable, SuiteError):
                if _is_data(value := self._compared(scope)):
                    values = {clip(self._compared.source, 60): value} | values
        return values

    @cached_property
    def _compared(self) -> "Expression | None":
        with suppress(SuiteError):  # the comparison may have stood inside brackets
            if left := syntax.left_side(self.source):
                return Expression(f"{{{{ {left} }}}}", self.location, self._let)
        return None

    def _require_known(self, scope: Scope) -> None:
        """The engine would take an Unknown for a value, and round a very large integer."""
        for path in self.paths:
            value: Any = scope.get(path[0])
            for name in path[1:]:
                if type(value) is dict:
                    value = value.get(name)
            if type(value) is Unknown:
                raise Unavailable(value.reason)
            if type(value) is int and abs(value) > _WIDEST_INTEGER:
                raise Unavailable(f"{'.'.join(path)} is too large to compute with exactly; use it on its own")

    def _undefined(self, scope: Scope) -> Exception:
        for path in self.paths:
            # The last part of a path may be a method's name.
            self._look_up(path[:-1] if re.search(rf"\.{path[-1]}\s*\(", self.text) else path, scope)
        return self._failure(f"{self.text} uses a value that is not defined", self.names)

    def _look_up(self, path: list[str], scope: Scope) -> Any:
        value: Any = scope
        for depth, name in enumerate(path):
            try:
                value = value[name]
            except (LookupError, TypeError):
                hint = suggest(name, value) if isinstance(value, dict) else ""
                raise self._failure(
                    f"{'.'.join(path[: depth + 1])} is not defined{hint}", self._let.get(path[0], path[:1])
                ) from None
            if type(value) is Unknown:
                raise Unavailable(value.reason)
        return value

    def _failure(self, message: str, names: Iterable[str]) -> Exception:
        """What an agent put in its calls is not the suite's fault, and must not stop the other checks."""
        return Unavailable(message) if FROM_TRACE.intersection(names) else SuiteError(self.problem(message))


def has_placeholder(text: str) -> bool:
    return "{{" in text or "{%" in text


def _each_having(items: Iterable[Any], attribute: str) -> list[Any]:
    items = list(items)
    path = tuple(int(part) if part.isdigit() else part for part in attribute.split("."))
    for item in items:
        if dig(item, path) is ABSENT:
            raise ValueError(f"an item has no '{attribute}'{suggest(attribute, item) if type(item) is dict else ''}")
    return items


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key if isinstance(key, str) else encode(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(item) for item in value]
    if callable(value):
        raise ValueError("it names a method, and no data")
    return value


def _partial(value: Any) -> Any:
    """Lets every object in it have more fields."""
    if isinstance(value, dict):
        return Partial({name: _partial(item) for name, item in value.items()}, {})
    return [_partial(item) for item in value] if isinstance(value, list) else value


def _is_data(value: Any) -> bool:
    """False of the views of calls, and of lists of them."""
    first = value[0] if type(value) is list and value else value
    return first is None or isinstance(first, str | int | float | list | dict)


def _holds_none(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_none, value.values() if isinstance(value, dict) else value))
    return value is None


@cache
def _engine() -> Any:
    from minijinja import Environment

    return Environment(
        undefined_behavior="strict",
        fuel=limits.EXPRESSION_FUEL,
        debug=False,
        keep_trailing_newline=True,
        filters={"each_having": _each_having},
        tests={
            "matching": regexes.matches,
            "exactly": lambda actual, expected: same(_plain(expected), _plain(actual)),
            "carrying": lambda actual, expected: same(_partial(_plain(expected)), _plain(actual)),
        },
    )
