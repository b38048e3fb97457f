"""Digests of what a suite checks. Two results can be compared only if their suites' digests are equal."""

import ast
from functools import lru_cache
from typing import Any

from tracelens.jsondata import digest
from tracelens.suite.model import Suite
from tracelens.suite.schema import EntrySpec, listed

_ONLY_SHOWN = {"description", "message"}
_NOT_IN_VERSION_1 = {"severity", "each_message", "judge", "python", "unchanged"}


@lru_cache(maxsize=32)
def verdict_digest(suite: Suite) -> str:
    """Changes with anything that could change a verdict, and not with comments, descriptions or layout."""
    return digest(
        {entry.id: _meaning(entry.spec) for entry in suite.entries()},
        {name: template.raw for name, template in suite.let.items()},
        [suite.inputs, suite.truth_at, suite.repeats, suite.error_when and suite.error_when.raw],
        [tools and sorted(tools.patterns) for tools in (suite.allow, suite.writes)],
        sorted(sorted(map(sorted, routes)) for routes in suite.routes),
        sorted(_code_digest(source) for path, source in suite.files.items() if path.suffix == ".py" and source),
    )


@lru_cache(maxsize=32)
def entries_digest(suite: Suite) -> str:
    """A digest of the steps, rules and state checks alone. Version 1 results hold only this, so it must not change."""
    specs = [entry.spec for entry in suite.entries()]
    return digest([spec.model_dump(exclude=_NOT_IN_VERSION_1 - spec.model_fields_set) for spec in specs])


def _meaning(spec: EntrySpec) -> dict[str, Any]:
    """A key that is left at its default is left out, so that a new key in the language changes no digest."""
    meaning = spec.model_dump(exclude=_ONLY_SHOWN, exclude_defaults=True)
    for key in meaning.keys() & {"needs", "after", "each", "call", "status"}:
        meaning[key] = sorted(listed(meaning[key]))
    return meaning


def _code_digest(source: bytes) -> str:
    try:
        return digest(_outline(ast.parse(source)))
    except (SyntaxError, ValueError):  # a broken truth script is reported when it is run
        return digest(source)


def _outline(node: Any) -> Any:
    """A syntax tree without its docstrings, and without the empty fields in which versions of Python differ."""
    if isinstance(node, list):
        return [_outline(one) for one in node if not (type(one) is ast.Expr and type(one.value) is ast.Constant)]
    if isinstance(node, ast.AST):
        fields = {name: _outline(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
        return [type(node).__name__, fields]
    return repr(node)
