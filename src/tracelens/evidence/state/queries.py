"""The inputs that a state query binds, as :name."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from tracelens.errors import suggest
from tracelens.jsondata import digest, sorted_json
from tracelens.suite.expressions import Unavailable, Unknown

# SQLAlchemy's text() would bind inside quotes and comments, and would misread :start::date.
_TOKEN = re.compile(
    r"""(?<!\w)[eE]'(?:\\.|''|[^'\\])*' | '[^']*' | "(?:""|[^"])*" | --[^\n]* | /\*.*?\*/
    | (?<!\w)\$(?P<tag>\w*)\$.*?\$(?P=tag)\$
    | (?<![:\w]):(?P<name>[^\W\d]\w*)""",
    re.DOTALL | re.VERBOSE,
)


@lru_cache(maxsize=1024)
def bound_names(query: str) -> Sequence[str]:
    return sorted({token["name"] for token in _TOKEN.finditer(query) if token["name"]})


def by_position(query: str) -> tuple[str, list[str]]:
    """With %s for each :name, and the names in order. One input can then be a date in one place and text in another."""
    names = [token["name"] for token in _TOKEN.finditer(query) if token["name"]]
    return _TOKEN.sub(lambda token: "%s" if token["name"] else token[0], query), names


def without_prose(query: str) -> str:
    """The query without its comments and quoted texts."""
    return _TOKEN.sub(lambda token: token[0].strip('"') if token[0][0] in ':"' else " ", query)


def with_strict_names(query: str) -> str:
    """With `name` for each "name". SQLite reads a double-quoted name that is no column as text, but never this form."""

    def strict(token: re.Match[str]) -> str:
        name = token[0][1:-1].replace('""', '"').replace("`", "``")
        return f"`{name}`" if token[0][0] == '"' else token[0]

    return _TOKEN.sub(strict, query)


def parameters(query: str, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Raises Unavailable if the run lacks one. A list or an object is bound as JSON text."""
    values = {}
    for name in bound_names(query):
        if name not in inputs:
            raise Unavailable(f"the query binds :{name}, which is not an input{suggest(name, inputs)}")
        if isinstance(value := inputs[name], Unknown):
            raise Unavailable(value.reason)
        values[name] = sorted_json(value) if isinstance(value, dict | list) else value
    return values


def query_digest(query: str, inputs: Mapping[str, Any]) -> str:
    """Equal for the same question, asked with the same values. Raises Unavailable as `parameters` does."""
    return digest(query.strip(), parameters(query, inputs))
