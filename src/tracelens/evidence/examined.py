"""Finds the parts of the evidence with which a suite may do more than ask whether they equal something.

Only a few ways of writing a check are known to do no more than that. Whatever else reaches a part examines all of it.
"""

from collections.abc import Iterator
from typing import Any

from tracelens.evidence.model import Rows
from tracelens.lazy_regex import lazy_regex
from tracelens.suite.expressions import Expression, has_placeholder
from tracelens.suite.loading import is_bundled
from tracelens.suite.model import StateQuery, Suite
from tracelens.suite.templates import Template

# No index follows the name of a value, since that could pick a letter out of a text.
_NAMED_VALUE = r"(?:truth|inputs|answer_data|(?:call|calls\[-?\d+\])\.args)(?:\.\w+)*"
_ONE_VALUE = lazy_regex(rf"\{{\{{\s*{_NAMED_VALUE}\s*\}}\}}")
_EQUATION = lazy_regex(rf"{_NAMED_VALUE} ?[=!]= ?{_NAMED_VALUE}")


def examined_truth(suite: Suite, truth: Any) -> Iterator[Any]:
    """A Python check of the user's can reach all of it. The bundled ones never read the truth."""
    if any(rule.python and not is_bundled(rule.python.path) for rule in suite.rules):
        yield truth
    comparing = set(_comparing(suite))
    for template in suite.templates():
        for expression in () if template in comparing else template.expressions:
            yield from _reached(expression, truth)


def examined_rows(query: StateQuery, rows: Rows) -> list[Any]:
    """The cells of each column for which the suite has a matcher or works a value out."""
    expected = query.rows.raw
    if type(expected) is not list or any(type(row) is not dict for row in expected):
        return [] if _is_plain(expected) else rows
    columns = {_column(name) for row in expected for name, cell in row.items() if not _is_plain(cell)}
    return [cell for row in rows for name, cell in row.items() if _column(name) in columns]


def truth_in_rows(query: StateQuery, truth: Any) -> list[Any]:
    """The parts of the truth that the expected rows are made from."""
    return [part for expression in query.rows.expressions for part in _reached(expression, truth)]


def _comparing(suite: Suite) -> Iterator[Template]:
    """The values of the suite that only compare what they name with a call's arguments, the answer or the rows."""
    expected = [query.rows for query in suite.state]
    for step in suite.steps:
        expected += [*step.where.values(), *step.arg_templates()]
    for rule in suite.rules:
        expected += [*rule.where.values(), *(one for other in rule.neighbours() for one in other.where.values())]
        is_redefined = "answer_data" in suite.let or "answer_data" in rule.let
        if rule.expect and not is_redefined and _EQUATION.fullmatch(rule.expect.expressions[0].source):
            yield rule.expect
    yield from (template for template in expected if _is_plain(template.raw))


def _is_plain(written: Any) -> bool:
    """Whether an expected value is made only of literals, values that it names, and `$any`."""
    if type(written) is dict:
        has_matcher = any(name.startswith("$") and name != "$any" for name in written)
        return not has_matcher and all(map(_is_plain, written.values()))
    if type(written) is list:
        return all(map(_is_plain, written))
    return type(written) is not str or not has_placeholder(written) or _ONE_VALUE.fullmatch(written) is not None


def _reached(expression: Expression, truth: Any) -> Iterator[Any]:
    if "{%" in expression.text and "truth" in expression.text:  # a statement can give the name to something else
        yield truth
    for path in (path for path in expression.paths if path[0] == "truth"):
        part = truth
        for name in path[1:]:
            if type(part) is not dict or hasattr(dict, name):  # a method, such as values, reaches every field
                break
            part = part.get(name)
        yield part


def _column(name: str) -> str:
    """A database may fold a column's name to lower case, and a suite writes a leading $ twice."""
    return name.lstrip("$").lower()
