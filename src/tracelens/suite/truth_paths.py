"""Finding a misspelt field of the truth, even in an expression that this run never reaches."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from tracelens.errors import Problem, suggest
from tracelens.suite.expressions import Expression, followed
from tracelens.suite.model import Step, Suite

_VARYING = {"truth", "inputs", "item", "labels"}


class _Use(NamedTuple):
    keys: list[str]
    expression: Expression
    is_conditional: bool
    """It is reached only for some tasks, and the truth of the others may rightly lack the field."""


def misspelt_truth(suite: Suite, truth: Any) -> Iterator[Problem]:
    for keys, expression, is_conditional in _uses(suite):
        holder, depth = followed(truth, keys)
        if depth < len(keys) and type(holder) is dict and (not is_conditional or _has_twin(keys[depth], holder)):
            missing = ".".join(keys[: depth + 1])
            yield expression.location.problem(f"truth.{missing} is not defined{suggest(keys[depth], holder)}")


def _has_twin(key: str, holder: dict[str, Any]) -> bool:
    """Names that differ in a digit, such as q1 and q2, are two fields and not one misspelt."""
    digits = [*filter(str.isdigit, key)]
    return any([*filter(str.isdigit, twin)] == digits for twin in get_close_matches(key, holder, cutoff=0.8))


@lru_cache(maxsize=32)
def _uses(suite: Suite) -> list[_Use]:
    groups = [([template], False) for template in (*suite.let.values(), suite.error_when) if template]
    for entry in suite.entries():
        gates = [entry.when, entry.for_each] if isinstance(entry, Step) and entry.for_each else [entry.when]
        groups.append((entry.templates(), any(gate.names & _VARYING or gate.raw is False for gate in gates)))
    uses, tested = [], list[list[str]]()
    for templates, is_gated in groups:
        for expression in (one for template in templates for one in template.expressions if "truth" in one.names):
            paths, guards, branches = _paths_in(expression)
            tested += guards
            uses += [_Use(path[1:], expression, is_gated or branches) for path in paths if path[0] == "truth"]
    # A suite that asks anywhere whether a field is defined knows that it may not be.
    return [use for use in uses if not any(["truth", *use.keys][: len(path)] == path for path in tested)]


def _paths_in(expression: Expression) -> tuple[list[list[str]], list[list[str]], bool]:
    """The values that it names, those that it first tests for, and whether it may skip a part of itself."""
    if expression.path:
        return [expression.path], [], False
    from tracelens.suite.expressions import tree

    root = expression.parsed.tree
    return list(tree.named_values(root)), list(tree.tested_values(root)), tree.has_branches(root)
