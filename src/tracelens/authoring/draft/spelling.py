"""Escapes recorded values, so that the suite language reads them as data and not as expressions or matchers."""

import json
import re
from typing import Any

_RESERVED = frozenset({*dir(dict), "true", "false", "none", "True", "False", "None"})


def quoted(text: str) -> str:
    """The text as a string inside an expression. It holds no braces."""
    if re.fullmatch(r"[\w .,:/@+-]*", text):
        return f"'{text}'"
    return json.dumps(text).replace("{", r"\u007b").replace("}", r"\u007d")


def as_code(value: Any) -> str:
    """A text, a number, a boolean or null inside an expression."""
    return quoted(value) if type(value) is str else repr(value).lower()


def is_field_name(name: str) -> bool:
    """Whether it can stand in the `attribute` of a filter."""
    return name.isascii() and name.isidentifier()


def is_plain_name(name: str) -> bool:
    return is_field_name(name) and name not in _RESERVED and name[0] != "_"


def member(name: str) -> str:
    return f".{name}" if is_plain_name(name) else f"[{quoted(name)}]"


def placeholder(code: str) -> str:
    return f"{{{{ {code} }}}}"


def key(name: str) -> str:
    return f"${name}" if name.startswith("$") else name


def one_or_list(values: list[Any]) -> Any:
    """A matcher that takes a list also takes a single value without the brackets."""
    return values[0] if len(values) == 1 else values
