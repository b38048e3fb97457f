"""Text with {{ }} in it: checked when the suite loads, evaluated against inputs, truth and the trace."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from tracelens.errors import SuiteError, suggest
from tracelens.suite import limits
from tracelens.suite.document import Location
from tracelens.suite.expressions.missing import NotDefined, OverBudget, Unavailable, Unknown
from tracelens.suite.expressions.selections import is_data
from tracelens.text import clip, show

if TYPE_CHECKING:
    from tracelens.suite.expressions.tree import Parsed
    from tracelens.suite.templates import Template

__all__ = ["FROM_TRACE", "OF_THE_RUN", "Expression", "Scope", "Unavailable", "Unknown", "has_placeholder", "trial_of"]

Scope = Mapping[str, Any]

OF_THE_RUN = frozenset({"calls", "answer", "said", "messages", "answer_data", "labels", "usage", "duration"})
FROM_TRACE = {"call", "message", "steps", *OF_THE_RUN}
_UNFIT_DATA = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, AssertionError)


def has_placeholder(text: str) -> bool:
    return "{{" in text or "{%" in text


class Expression:
    def __init__(self, text: str, location: Location, let: "Mapping[str, Template]") -> None:
        self.text, self.location, self._let = text, location, let
        code = text.strip().removeprefix("{{").removeprefix("-").removesuffix("}}").removesuffix("-").strip()
        # Most expressions only name a value. A suite that has no others need not even import the parser.
        self.path = _dotted_name(code) if text.strip().startswith("{{") and text.strip().endswith("}}") else None
        self.is_whole = bool(self.path) or self.parsed.is_whole
        self.source = " ".join((code if self.is_whole else text).split())
        self.paths = [self.path] if self.path else self.parsed.paths
        self.names = frozenset(name for path in self.paths for name in (path[0], *self._sources(path[0])))
        """What it depends on, also by way of a `let`."""

    @cached_property
    def parsed(self) -> "Parsed":
        from tracelens.suite.expressions.tree import parsed

        try:
            return parsed(self.text)
        except ValueError as error:
            raise self.location.error(f"{clip(self.text.strip(), 100)}: {error}") from None

    def __call__(self, scope: Scope) -> Any:
        if self.path:
            return self._look_up(self.path, scope)
        try:
            return self.parsed.evaluate(scope)
        except NotDefined as missing:
            path = list(takewhile(lambda key: type(key) is str, missing.args))
            if path and path[0] in self.names:
                self._look_up(path, scope)  # it raises an error that names the nearest field
            raise self._failure(f"{self.text} uses a value that is not defined", self.names) from None
        except (OverBudget, RecursionError):
            message = f"{self.text} ran past the limit of {limits.EXPRESSION_OPERATIONS:,} operations"
            raise self.location.error(message) from None
        except _UNFIT_DATA as error:
            raise self._failure(f"{self.text}: {error}", self.names) from None

    def values_in(self, scope: Scope) -> dict[str, Any]:
        """What a condition found, to show why it came out as it did: the data that it names, else what it compares."""
        values = {}
        for path in self.paths:
            value, depth = followed(scope, path)
            if depth and is_data(value):
                values[".".join(path[:depth])] = value
        if self._compared:
            with suppress(Unavailable, SuiteError):
                if is_data(value := self._compared(scope)):
                    values = {clip(self._compared.source, 60): value} | values
        return values

    def in_words(self, scope: Scope) -> str:
        """What a condition that has just been evaluated asks for. Most have no words but their own code."""
        if not self.path and self.parsed.text_test:
            asks, wanted = self.parsed.text_test
            return f"{asks} {show(wanted(scope))}"
        return clip(self.source, 160)

    @cached_property
    def _compared(self) -> "Expression | None":
        with suppress(SuiteError):  # the comparison may have stood inside brackets
            if not self.path and (left := self.parsed.left_side(self.source)):
                return Expression(f"{{{{ {left} }}}}", self.location, self._let)
        return None

    def _look_up(self, path: list[str], scope: Scope) -> Any:
        value: Any = scope
        for depth, name in enumerate(path):
            try:
                value = value[name]
            except (LookupError, TypeError):
                hint = suggest(name, value) if isinstance(value, dict) else ""
                message = f"{'.'.join(path[: depth + 1])} is not defined{hint}"
                raise self._failure(message, self._sources(path[0])) from None
            if type(value) is Unknown:
                raise Unavailable(value.reason)
        return value

    def _sources(self, name: str) -> Iterable[str]:
        return self._let[name].names if name in self._let else [name]

    def _failure(self, message: str, names: Iterable[str]) -> Exception:
        """What an agent put in its calls is not the suite's fault, and must not stop the other checks."""
        return Unavailable(message) if FROM_TRACE.intersection(names) else self.location.error(message)


@lru_cache(maxsize=4096)
def trial_of(code: str, otherwise: object) -> Callable[[Scope], Any]:
    """For trying code on data. It gives the value without copying it, or `otherwise` where a check would have none."""
    from tracelens.suite.expressions.tree import parsed

    value_in = parsed(f"{{{{ {code} }}}}").uncopied

    def tried(scope: Scope) -> Any:
        try:
            return value_in(scope)
        except (NotDefined, OverBudget, RecursionError, *_UNFIT_DATA):
            return otherwise

    return tried


def followed(value: Any, path: Sequence[str]) -> tuple[Any, int]:
    """The value as far along the path as the data goes, and how far that is. A path may end in a method's name."""
    depth = 0
    with suppress(LookupError, TypeError, Unavailable):
        for name in path:
            value, depth = value[name], depth + 1
    return value, depth


def _dotted_name(code: str) -> list[str] | None:
    path = code.split(".")
    return path if all(map(str.isidentifier, path)) and path[0].lower() not in ("true", "false", "none") else None
