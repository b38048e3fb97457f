"""Text with {{ }} in it: checked when the suite loads, evaluated against inputs, truth and the trace."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import accumulate
from typing import Any

from tracelens.errors import Problem, SuiteError, suggest
from tracelens.suite import limits, regexes
from tracelens.suite.compare import ABSENT, same
from tracelens.suite.document import Document, Place
from tracelens.suite.index import dig
from tracelens.suite.matchers import Partial

Scope = Mapping[str, Any]
Sources = Mapping[str, frozenset[str]]
"""For each name of a `let`, the names that its value depends on."""

_WHOLE = re.compile(r"\s*\{\{-?(.*?)-?\}\}\s*", re.DOTALL)
_CODE = re.compile(r"\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\}|\{[{%](.*?)[%}]\}", re.DOTALL)
_PATH = re.compile(r"(?!(?:true|false|none|True|False|None)$)[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_MUTATION = re.compile(r"\.(pop|popitem|append|extend|insert|remove|clear|update|setdefault|sort|reverse)\s*\(")
_MAP = re.compile(r"""\|\s*map\(\s*attribute\s*=\s*("[\w.]+"|'[\w.]+')\s*\)""")
_BUILT_IN = {"range", "dict", "namespace"}
FROM_TRACE = {"call", "calls", "steps", "answer", "said"}


class Unavailable(Exception):
    """The evidence that an expression needs is missing, so its check is undecided."""


class Unknown:
    """Stands in a scope for a value that could not be had."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Expression:
    def __init__(self, text: str, document: Document, place: Place, let: Sources) -> None:
        self.text, self._document, self._place = text, document, place
        whole = _WHOLE.fullmatch(text)
        code = whole[1].strip() if whole and _braces_balance(whole[1]) else None
        # map(attribute=…) passes over a missing field in silence, and a sum of those is 0.
        self._code = code and _MAP.sub(r"| each_having(\1) \g<0>", code)
        # Most expressions only name a value. Looking it up directly keeps it exact and needs no engine.
        self._path = code.split(".") if code and _PATH.fullmatch(code) else None
        self._let = let
        self.paths = [self._path] if self._path else self._parse()
        self.names = frozenset(name for path in self.paths for name in (path[0], *let.get(path[0], ())))
        """What it depends on, also by way of a `let`."""

    @property
    def is_whole(self) -> bool:
        return self._code is not None

    def problem(self, message: str) -> Problem:
        return self._document.problem(self._place, message)

    def _parse(self) -> list[list[str]]:
        from minijinja import TemplateError

        if found := _MUTATION.search(_QUOTED.sub("", self._code or " ".join(_CODE.findall(self.text)))):
            raise SuiteError(self.problem(f"an expression cannot change data, as .{found[1]}() would; use a filter"))
        try:
            _engine().add_template("syntax check", self.text)
        except TemplateError as error:
            raise SuiteError(self.problem(f"{self.text}: {error.detail or error.message}")) from None
        unsliced = _unsliced(self.text) if self._code else _CODE.sub(lambda found: _unsliced(found[0]), self.text)
        names = _engine().undeclared_variables_in_str(unsliced, nested=True)
        return [path for name in sorted(names) if (path := name.split("."))[0] not in _BUILT_IN]

    def __call__(self, scope: Scope) -> Any:
        if self._path:
            return self._look_up(self._path, scope)
        from minijinja import TemplateError

        for path in self.paths:
            top = scope.get(path[0])
            for value in (top, top.get(path[1]) if type(top) is dict and len(path) > 1 else None):
                if type(value) is Unknown:
                    raise Unavailable(value.reason)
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
                if "undefined" in _QUOTED.sub("", printed):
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
        except (ValueError, TypeError, LookupError) as error:
            raise self._failure(f"{self.text}: {error}", self.names) from None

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


def _braces_balance(code: str) -> bool:
    """False where the first placeholder ends before the text does, as in "{{ a }} and {{ b }}"."""
    return min(accumulate(((char == "{") - (char == "}") for char in _QUOTED.sub("", code)), initial=0)) == 0


def _unsliced(code: str) -> str:
    """Turns a[b:c] into a[b + c]. The engine leaves a sliced value out when it lists the names that are used."""
    opened: list[str] = []

    def rewrite(found: re.Match[str]) -> str:
        token = found[0]
        if token in "([{":
            opened.append(token)
        elif token in ")]}":
            del opened[-1:]
        elif token == ":" and opened[-1:] == ["["]:
            is_first = code[: found.start()].rstrip().endswith("[")
            return ("0" if is_first else "") + (" + 0" if code[found.end() :].lstrip()[0] in ":]" else " + ")
        return token

    return re.sub(rf"{_QUOTED.pattern}|[][(){{}}:]", rewrite, code)


def _each_having(items: Iterable[Any], attribute: str) -> list[Any]:
    items = list(items)
    path = tuple(int(part) if part.isdigit() else part for part in attribute.split("."))
    for item in items:
        if dig(item, path) is ABSENT:
            raise ValueError(f"an item has no '{attribute}'{suggest(attribute, item) if type(item) is dict else ''}")
    return items


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value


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
            "carrying": lambda actual, expected: Partial(_plain(expected), {}).matches(_plain(actual), 0),
        },
    )
