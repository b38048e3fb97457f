"""The filters, methods and functions that an expression can call. What they build counts against its budget."""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial, wraps
from itertools import chain
from typing import Any

from jinja2 import Environment
from jinja2 import filters as jinja
from jinja2.sandbox import SandboxedFormatter

from tracelens.errors import suggest
from tracelens.jsondata import fingerprint
from tracelens.suite.expressions.predicates import TESTS, TESTS_OF_TYPE
from tracelens.suite.expressions.values import (
    UNDEFINED,
    Function,
    field,
    items,
    joined,
    plain,
    sequence,
    size,
    sliced,
    spend,
    spend_on_text,
    text,
)
from tracelens.text import show


class _DataOnly(Environment):
    def getitem(self, obj: Any, argument: Any) -> Any:
        return field(obj, argument)

    getattr = getitem  # type: ignore[assignment]


class Namespace(dict[str, Any]):
    """The one value that {% set %} may change, so that a loop can keep a count."""


ENVIRONMENT = _DataOnly(keep_trailing_newline=True)


def named(table: dict[str, Function], name: Any, kind: str) -> Function:
    if name not in table:
        raise ValueError(f"there is no {kind} '{name}'{suggest(str(name), table)}")
    return table[name]


def _getter(attribute: Any) -> Function:
    """Takes a field of an item. Jinja's own getter is slower, and is needed only for paths such as 'args.id'."""
    if type(attribute) is str and attribute.isidentifier():
        return lambda item: field(item, attribute)
    return jinja.make_attrgetter(ENVIRONMENT, attribute)


def _picked(value: Any, attribute: Any, default: Any = UNDEFINED) -> list[Any]:
    """That field of every item. A missing one is an error: passed over in silence, a misspelt field sums to 0."""
    if attribute is None:
        return items(value)
    pick, picked = _getter(attribute), []
    for item in items(value):
        if (found := default if (own := pick(item)) is UNDEFINED else own) is UNDEFINED:
            hint = suggest(str(attribute), item) if type(item) is dict else ""
            raise ValueError(f"an item has no '{attribute}'{hint}")
        picked.append(found)
    return picked


def _map(value: Any, name: Any = None, /, *arguments: Any, **options: Any) -> list[Any]:
    if name is None:
        return _picked(value, **options)
    function = named(FILTERS, name, "filter")
    return [function(item, *arguments, **options) for item in items(value, cost=4)]


def _select(keep: bool, value: Any, attribute: Any, test: Any = None, /, *arguments: Any, **options: Any) -> list[Any]:
    pick = _getter(attribute)
    passes: Function = bool if test is None else named(TESTS, test, "test")
    # An item that lacks the field is equal to nothing, and is neither larger nor smaller than anything.
    if_missing = passes(UNDEFINED) if test in TESTS_OF_TYPE else test in ("ne", "!=")
    return [
        item
        for item in items(value)
        if keep == (if_missing if (own := pick(item)) is UNDEFINED else passes(own, *arguments, **options))
    ]


def _select_items(keep: bool, value: Any, /, *arguments: Any, **options: Any) -> list[Any]:
    return _select(keep, value, None, *arguments, **options)


def _unique(value: Any, case_sensitive: bool = False, attribute: Any = None) -> list[Any]:
    pick, first = _getter(attribute), dict[Any, Any]()
    for item in items(value):
        key = pick(item)
        if type(key) in (list, dict):
            key = fingerprint(plain(key))
        first.setdefault(key.lower() if type(key) is str and not case_sensitive else key, item)
    return list(first.values())


def _replace(value: str, old: Any, new: Any, count: int = -1) -> str:
    spend_on_text((value.count(text(old)) + 1) * len(text(new)))
    return value.replace(text(old), text(new), count)


def _split(value: str, separator: str | None = None, most: int = -1) -> list[str]:
    spend(8 * value.count(separator) if separator else 2 * len(value))
    return value.split(separator, most)


def _lines(value: str) -> list[str]:
    spend(2 * len(value))
    return value.splitlines()


def _format(value: str, *arguments: Any, **options: Any) -> str:
    for conversion in re.findall(r"%(?:\([^)]*\))?([^a-zA-Z%]*)", value):
        _spend_on_field(conversion, [*arguments, options])
    return value % (plain(options) or tuple(plain(arguments)))


def _spend_on_field(specification: str, value: Any) -> None:
    if "*" in specification:
        raise ValueError("a format gives its widths as numbers, and not as *")
    spend(size(value) + sum(map(int, re.findall(r"\d+", specification))))


class _Formatter(SandboxedFormatter):
    def convert_field(self, value: Any, conversion: str | None) -> Any:
        spend(size(value))
        return super().convert_field(plain(value), conversion)

    def format_field(self, value: Any, format_spec: str) -> str:
        _spend_on_field(format_spec.lstrip("*"), None)
        return format(value, format_spec)


def _number(kind: Callable[[Any], Any], value: Any) -> Any:
    try:
        return kind(float(value) if type(value) is str and not value.strip().lstrip("+-").isdigit() else value)
    except (TypeError, ValueError):
        raise ValueError(f"{show(value)} is not a number") from None


def _round(value: Any, precision: int | None = None, method: Any = "common") -> Any:
    spend(abs(precision or 0) ** 2)
    return round(value, precision) if method == "common" else jinja.do_round(value, precision or 0, method)


def _to_json(value: Any, indent: int | None = None) -> str:
    spend(size(value) * (1 + 8 * (indent or 0)))
    return json.dumps(plain(value), indent=indent, ensure_ascii=False)


def _sum(value: Any, attribute: Any = None, start: Any = 0) -> Any:
    """With start=[] it joins lists."""
    parts = _picked(value, attribute)
    return _chain(start, *parts) if type(start) is list else sum(parts, start)


def _chain(value: Any, *others: Any) -> Any:
    if all(type(one) is dict for one in (value, *others)):
        return dict(chain.from_iterable(one.items() for one in (value, *others)))
    return list(chain.from_iterable(map(items, (value, *others))))


def _unnest(value: Any, attribute: Any) -> list[dict[str, Any]]:
    """The rows that each item holds in that field, as one list. Each row gains `parent`, the item that held it."""
    rows = []
    for parent, held in zip(items(value), _picked(value, attribute), strict=True):
        for row in items(held):
            if not isinstance(row, dict):
                raise ValueError(f"unnest needs objects, but '{attribute}' holds {show(row)}")
            spend(8 + len(row))
            rows.append({**row, "parent": parent})
    return rows


def _lists(rows: Iterable[Iterable[Any]]) -> list[list[Any]]:
    """The language has no tuples."""
    lists = []
    for row in rows:
        lists.append(list(row))
        spend(8 + len(lists[-1]))
    return lists


def _in_rows(function: Function, value: Any, count: int, fill_with: Any = None) -> list[list[Any]]:
    spend(abs(count) * size(fill_with))
    return _lists(function(items(value), count, fill_with))


def _range(*bounds: int) -> list[int]:
    spend(4 * len(range(*bounds)))
    return list(range(*bounds))


def _of_text(function: Function) -> Function:
    @wraps(function)
    def on_text(value: Any, *arguments: Any, **options: Any) -> Any:
        spend_on_text(len(value := text(value)))
        return function(value, *arguments, **options)

    return on_text


def _padding(function: Function) -> Function:
    """For a filter that may add as much as its largest argument to every character."""

    def padded(value: str, *arguments: Any, **options: Any) -> Any:
        widths = [abs(one) if type(one) is int else size(one) for one in (*arguments, *options.values())]
        spend_on_text(len(value) * max(widths, default=4))
        return function(value, *arguments, **options)

    return padded


def _of_items(function: Function) -> Function:
    return lambda value, *arguments, **options: function(ENVIRONMENT, items(value), *arguments, **options)


def _pairs(value: Any) -> list[list[Any]]:
    return _lists([key, field(value, key)] for key in dict.keys(value))


_TEXT_FILTERS: dict[str, Function] = {
    "string": str,
    "safe": str,
    "lower": str.lower,
    "upper": str.upper,
    "capitalize": str.capitalize,
    "title": jinja.do_title,
    "trim": jinja.do_trim,
    "striptags": jinja.do_striptags,
    "urlencode": jinja.do_urlencode,
    "replace": _replace,
    "split": _split,
    "lines": _lines,
    "format": _format,
    "truncate": partial(jinja.do_truncate, ENVIRONMENT),
    "indent": _padding(jinja.do_indent),
    "wordwrap": _padding(partial(jinja.do_wordwrap, ENVIRONMENT)),
    **dict.fromkeys(("escape", "e"), lambda value: str(jinja.do_forceescape(value))),
}
FILTERS: dict[str, Function] = {
    **{name: _of_text(function) for name, function in _TEXT_FILTERS.items()},
    **dict.fromkeys(("default", "d"), jinja.do_default),
    **dict.fromkeys(("length", "count"), len),
    "abs": abs,
    "bool": lambda value: bool(value),
    "int": partial(_number, int),
    "float": partial(_number, float),
    "round": _round,
    "filesizeformat": jinja.do_filesizeformat,
    "tojson": _to_json,
    "pprint": partial(_to_json, indent=4),
    "attr": field,
    "items": _pairs,
    "dictsort": lambda value, *arguments, **options: _lists(jinja.do_dictsort(value, *arguments, **options)),
    "list": lambda value: value if type(value) is list else items(value),
    "first": lambda value: field(sequence(value), 0),
    "last": lambda value: field(sequence(value), -1),
    "reverse": lambda value: sliced(value, len(value), None, -1),
    "map": _map,
    "select": partial(_select_items, True),
    "reject": partial(_select_items, False),
    "selectattr": partial(_select, True),
    "rejectattr": partial(_select, False),
    "unique": _unique,
    "sort": _of_items(jinja.do_sort),
    "min": _of_items(jinja.do_min),
    "max": _of_items(jinja.do_max),
    "groupby": _of_items(lambda *arguments, **options: _lists(jinja.sync_do_groupby(*arguments, **options))),
    "sum": _sum,
    "join": lambda value, d="", attribute=None: joined([text(one) for one in _picked(value, attribute)], text(d)),
    "chain": _chain,
    "unnest": _unnest,
    "zip": lambda *lists: _lists(zip(*map(items, lists), strict=False)),
    "batch": partial(_in_rows, jinja.do_batch),
    "slice": partial(_in_rows, jinja.sync_do_slice),
}


def _affix(method: Function) -> Function:
    return lambda value, affix: method(value, tuple(affix) if type(affix) is list else affix)


_PLAIN_METHODS = "lower upper title capitalize casefold strip lstrip rstrip removeprefix removesuffix find rfind"
_PLAIN_METHODS += " isalnum isalpha isascii isdigit islower isnumeric isspace isupper"
METHODS: dict[str, Function] = {
    **{name: _of_text(getattr(str, name)) for name in _PLAIN_METHODS.split()},
    "startswith": _affix(str.startswith),
    "endswith": _affix(str.endswith),
    "replace": FILTERS["replace"],
    "split": FILTERS["split"],
    "splitlines": FILTERS["lines"],
    "join": lambda separator, parts: FILTERS["join"](parts, separator),
    "format": _Formatter(ENVIRONMENT).format,
    "count": lambda value, part: sequence(value).count(part),
    "index": lambda value, part: sequence(value).index(part),
    "get": lambda holder, key, default=None: jinja.do_default(field(holder, key), default),
    "items": _pairs,
    "keys": lambda value: list(dict.keys(value)),
    "values": lambda value: [one for _, one in _pairs(value)],
}
FUNCTIONS: dict[str, Function] = {"range": _range, "dict": dict, "namespace": Namespace}
