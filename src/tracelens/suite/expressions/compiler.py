"""Turning the tree that Jinja's parser gives into Python closures.

Jinja's own code generator is slower both to compile and to run, and cannot bound what an expression builds.
"""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import singledispatch
from inspect import signature
from typing import Any

from jinja2 import Undefined, nodes

from tracelens.suite.expressions.filters import FILTERS, FUNCTIONS, METHODS, Namespace, named
from tracelens.suite.expressions.missing import NotDefined
from tracelens.suite.expressions.predicates import TESTS, TESTS_OF_TYPE, Function
from tracelens.suite.expressions.selections import SELECTING_FILTERS, resuming
from tracelens.suite.expressions.values import (
    ARITHMETIC,
    COMPARISONS,
    UNDEFINED,
    field,
    items,
    joined,
    size,
    spend,
    text,
)

Compiled = Callable[[Mapping[str, Any]], Any]
_MUTATIONS = {
    "pop",
    "popitem",
    "append",
    "extend",
    "insert",
    "remove",
    "clear",
    "update",
    "setdefault",
    "sort",
    "reverse",
}
_NAMED_BY_ARGUMENT = {
    "map": (0, FILTERS, "filter"),
    **dict.fromkeys(("select", "reject"), (0, TESTS, "test")),
    **dict.fromkeys(("selectattr", "rejectattr"), (1, TESTS, "test")),
}


def written_path(node: nodes.Node) -> list[str] | None:
    """The parts of code that only names a value, such as truth.apps or item['id']."""
    match node:
        case nodes.Name(name=name):
            return [name]
        case nodes.Getattr(node=holder, attr=key) | nodes.Getitem(node=holder, arg=nodes.Const(value=str(key))):
            path = written_path(holder)
            return path and [*path, key]
    return None


def defined(node: nodes.Node) -> Compiled:
    """Gives the node's value, and raises NotDefined where it has none."""
    if keys := _keys_of(node):
        return _looking_up(keys)
    evaluate, path = compiled(node), written_path(node)
    if not isinstance(node, nodes.Name | nodes.Getattr | nodes.Getitem | nodes.Filter | nodes.CondExpr):
        return evaluate

    def checked(scope: Mapping[str, Any]) -> Any:
        if type(value := evaluate(scope)) is Undefined:
            raise NotDefined(path)
        return value

    return checked


def _keys_of(node: nodes.Node) -> list[tuple[nodes.Node, str | int]]:
    """For a name and the fixed keys that follow it, such as item[0].id: each key, with the code up to it."""
    match node:
        case nodes.Name(name=name):
            return [(node, name)]
        case nodes.Getattr(node=holder, attr=key) | nodes.Getitem(node=holder, arg=nodes.Const(value=int(key))):
            return (keys := _keys_of(holder)) and [*keys, (node, key)]
    return []


def _looking_up(keys: list[tuple[nodes.Node, str | int]]) -> Compiled:
    """Most of what expressions do, and several times as fast in one loop as with a closure for each key."""

    def look_up(value: Any) -> Any:
        for node, key in keys:
            if type(value := field(value, key)) is Undefined:
                raise NotDefined(written_path(node))
        return value

    return look_up


@singledispatch
def compiled(node: nodes.Node) -> Compiled:
    """Raises ValueError for what the language does not have, wherever in the expression it stands."""
    raise ValueError(f"the suite language has no {type(node).__name__.lower()}")


@compiled.register
def _(node: nodes.Const) -> Compiled:
    value = node.value
    if type(value) is str:  # JSON writes an emoji as two escapes
        value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return lambda scope: value


@compiled.register
def _(node: nodes.Name) -> Compiled:
    name = node.name
    return lambda scope: field(scope, name)


@compiled.register
def _(node: nodes.Getattr) -> Compiled:
    holder, key = defined(node.node), node.attr
    return lambda scope: field(holder(scope), key)


@compiled.register
def _(node: nodes.Getitem) -> Compiled:
    holder = defined(node.node)
    if not isinstance(node.arg, nodes.Slice):
        key = defined(node.arg)
        return lambda scope: field(holder(scope), key(scope))
    bounds = [defined(bound or nodes.Const(None)) for bound in (node.arg.start, node.arg.stop, node.arg.step)]

    def sliced(scope: Mapping[str, Any]) -> Any:
        whole = holder(scope)
        part = (whole if type(whole) is str else items(whole))[slice(*(bound(scope) for bound in bounds))]
        spend(len(part))
        return part

    return sliced


@compiled.register
def _(node: nodes.List | nodes.Tuple) -> Compiled:
    elements = [defined(element) for element in node.items]
    if all(isinstance(element, nodes.Const) for element in node.items):
        constant = [element({}) for element in elements]
        return lambda scope: constant
    return lambda scope: [element(scope) for element in elements]


@compiled.register
def _(node: nodes.Dict) -> Compiled:
    pairs = [(defined(pair.key), defined(pair.value)) for pair in node.items]
    return lambda scope: {key(scope): value(scope) for key, value in pairs}


@compiled.register
def _(node: nodes.UnaryExpr) -> Compiled:
    operations: dict[str, Function] = {"not": operator.not_, "-": operator.neg, "+": operator.pos}
    operation, operand = operations[node.operator], defined(node.node)
    return lambda scope: operation(operand(scope))


@compiled.register
def _(node: nodes.BinExpr) -> Compiled:
    left, right = defined(node.left), defined(node.right)
    if node.operator == "and":
        return lambda scope: left(scope) and right(scope)
    if node.operator == "or":
        return lambda scope: left(scope) or right(scope)
    operation = ARITHMETIC[node.operator]
    return lambda scope: operation(left(scope), right(scope))


@compiled.register
def _(node: nodes.Compare) -> Compiled:
    first, *rest = node.ops
    if rest:  # a < b < c
        return compiled(nodes.And(nodes.Compare(node.expr, [first]), nodes.Compare(first.expr, rest)))
    left, right, compare = defined(node.expr), defined(first.expr), COMPARISONS[first.op]
    return lambda scope: compare(left(scope), right(scope))


@compiled.register
def _(node: nodes.CondExpr) -> Compiled:
    test, then = defined(node.test), compiled(node.expr1)
    otherwise = compiled(node.expr2) if node.expr2 else lambda scope: UNDEFINED
    return lambda scope: then(scope) if test(scope) else otherwise(scope)


@compiled.register
def _(node: nodes.Filter) -> Compiled:
    if node.node is None:
        raise ValueError("the suite language has no filter block")
    position, table, kind = _NAMED_BY_ARGUMENT.get(node.name, (len(node.args), {}, ""))
    for argument in node.args[position : position + 1]:
        if isinstance(argument, nodes.Const):
            named(table, argument.value, kind)
    subject = compiled(node.node) if node.name in ("default", "d") else defined(node.node)
    function = named(FILTERS, node.name, "filter")
    if node.name in SELECTING_FILTERS and nodes.List([*node.args, *node.kwargs]).find(nodes.Name) is None:
        return resuming(subject, _call(node.name, function, [lambda given: given], node))
    return _call(node.name, function, [subject], node)


@compiled.register
def _(node: nodes.Test) -> Compiled:
    test = named(TESTS, node.name, "test")
    if node.name == "matching" and len(node.args) == 1 and isinstance(node.args[0], nodes.Const):
        test("", node.args[0].value)  # a broken pattern is an error even if no run ever reaches it
    return _call(node.name, test, [compiled(node.node) if node.name in TESTS_OF_TYPE else defined(node.node)], node)


@compiled.register
def _(node: nodes.Call) -> Compiled:
    match node.node:
        case nodes.Getattr(attr=name) | nodes.Getitem(arg=nodes.Const(value=name)) if name in _MUTATIONS:
            raise ValueError(f"an expression cannot change data, as .{name}() would; use a filter")
        case nodes.Getattr(node=holder, attr=name):
            return _call(name, named(METHODS, name, "method"), [defined(holder)], node)
        case nodes.Name(name=name):
            return _call(name, named(FUNCTIONS, name, "function"), [], node)
    raise ValueError("only a method or a function can be called")


def _call(
    name: str, function: Function, subject: list[Compiled], node: nodes.Filter | nodes.Test | nodes.Call
) -> Compiled:
    if node.dyn_args or node.dyn_kwargs:
        raise ValueError(f"the arguments of {name} must be written out, with no *")
    arguments = subject + [defined(argument) for argument in node.args]
    options = {str(option.key): defined(option.value) for option in node.kwargs}
    try:
        with suppress(ValueError):  # some of Python's own functions do not say what they take
            signature(function).bind(*arguments, **options)
    except TypeError as error:
        raise ValueError(f"{name}: {error}") from None
    match arguments:
        case [only] if not options:
            return lambda scope: function(only(scope))
        case [first, second] if not options:
            return lambda scope: function(first(scope), second(scope))
    return lambda scope: function(*[one(scope) for one in arguments], **{k: one(scope) for k, one in options.items()})


@compiled.register
def _(node: nodes.Concat | nodes.Output) -> Compiled:
    return _as_text(node.nodes)


def _as_text(parts: list[Any]) -> Compiled:
    for part in parts:
        if isinstance(part, nodes.CondExpr) and part.expr2 is None:
            part.expr2 = nodes.Const("")  # in a text, an `if` with no `else` writes nothing
    pieces = [defined(part) for part in parts]
    return lambda scope: joined([text(piece(scope)) for piece in pieces])


@compiled.register
def _(node: nodes.TemplateData) -> Compiled:
    return compiled(nodes.Const(node.data))


@compiled.register
def _(node: nodes.Template) -> Compiled:
    body = _as_text(node.body)
    return lambda scope: body(dict(scope))  # a copy, which {% set %} may add to


@compiled.register
def _(node: nodes.If) -> Compiled:
    branches = [(defined(branch.test), _as_text(branch.body)) for branch in (node, *node.elif_)]
    otherwise = _as_text(node.else_)
    return lambda scope: next((body for test, body in branches if test(scope)), otherwise)(scope)


@compiled.register
def _(node: nodes.Assign) -> Compiled:
    evaluate = defined(node.node)

    def assign(scope: Any) -> str:
        spend(size(value := evaluate(scope)))
        holder = field(scope, node.target.name) if isinstance(node.target, nodes.NSRef) else None
        if isinstance(node.target, nodes.NSRef) and type(holder) is Namespace:
            holder[node.target.attr] = value
        else:
            scope.update(_bound(node.target, value))
        return ""

    return assign


@compiled.register
def _(node: nodes.For) -> Compiled:
    source, test = defined(node.iter), defined(node.test or nodes.Const(True))
    body, otherwise = _as_text(node.body), _as_text(node.else_)

    def loop(scope: Mapping[str, Any]) -> str:
        spend(20 * len(elements := items(source(scope))))
        kept, written = [one for one in elements if test({**scope, **_bound(node.target, one)})], []
        for n, one in enumerate(kept):
            about = {"index": n + 1, "index0": n, "first": n == 0, "last": n + 1 == len(kept), "length": len(kept)}
            written.append(body({**scope, "loop": about, **_bound(node.target, one)}))
        return joined(written) if kept else str(otherwise(scope))

    return loop


def _bound(target: nodes.Node, value: Any) -> dict[str, Any]:
    if isinstance(target, nodes.Name):
        return {target.name: value}
    if not isinstance(target, nodes.Tuple):
        raise ValueError("only a name, or a field of a namespace(), can be set")
    pairs = zip(target.items, items(value), strict=True)
    return {name: part for inner, element in pairs for name, part in _bound(inner, element).items()}
