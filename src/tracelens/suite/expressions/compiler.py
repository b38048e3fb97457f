"""Turning the tree that Jinja's parser gives into Python closures.

Jinja's own sandbox takes nine times as long to evaluate a condition, and cannot bound what an expression builds.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from inspect import signature
from typing import Any

from jinja2 import Undefined, nodes

from tracelens.suite.expressions.filters import FILTERS, FUNCTIONS, METHODS, Namespace, named
from tracelens.suite.expressions.missing import NotDefined
from tracelens.suite.expressions.predicates import TESTS, TESTS_OF_TYPE
from tracelens.suite.expressions.selections import SELECTING_FILTERS, resuming
from tracelens.suite.expressions.values import (
    ARITHMETIC,
    COMPARISONS,
    UNARY,
    UNDEFINED,
    Function,
    field,
    items,
    joined,
    size,
    sliced,
    spend,
    text,
)

Compiled = Callable[[Mapping[str, Any]], Any]
_MUTATIONS = "pop popitem append extend insert remove clear update setdefault sort reverse".split()  # noqa: SIM905


def keys_of(node: nodes.Node) -> list[Any]:
    """The parts of code that is a name and fixed keys, such as item[0].id. Any other code has none."""
    match node:
        case nodes.Name(name=name):
            return [name]
        case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=str(key) | int(key))):
            return (keys := keys_of(node.node)) and [*keys, key]
    return []


def defined(node: nodes.Node) -> Compiled:
    """Gives the node's value, and raises NotDefined where it has none."""
    if keys := keys_of(node):
        return _looking_up(keys)
    evaluate = compiled(node)

    def checked(scope: Mapping[str, Any]) -> Any:
        if type(value := evaluate(scope)) is Undefined:
            raise NotDefined
        return value

    return checked if isinstance(node, nodes.Getattr | nodes.Getitem | nodes.Filter | nodes.CondExpr) else evaluate


def _looking_up(keys: list[Any]) -> Compiled:
    """Most of what expressions do, and several times as fast in one loop as with a closure for each key."""

    def look_up(value: Any) -> Any:
        for key in keys:
            if type(value := field(value, key)) is Undefined:
                raise NotDefined(*keys)
        return value

    return look_up


def compiled(node: nodes.Node) -> Compiled:
    """Raises ValueError for what the language does not have, wherever in the expression it stands."""
    match node:
        case nodes.Const(value=value) | nodes.TemplateData(data=value):
            return lambda scope: value
        case nodes.Name(name=name):
            return lambda scope: field(scope, name)
        case nodes.Getattr():
            return _applying(field, node.node, nodes.Const(node.attr))
        case nodes.Getitem(arg=nodes.Slice(start=start, stop=stop, step=step)):
            return _applying(sliced, node.node, *(bound or nodes.Const(None) for bound in (start, stop, step)))
        case nodes.Getitem():
            return _applying(field, node.node, node.arg)
        case nodes.List() | nodes.Tuple():
            elements = [defined(element) for element in node.items]
            if all(isinstance(element, nodes.Const) for element in node.items):
                return compiled(nodes.Const([element({}) for element in elements]))
            return lambda scope: [element(scope) for element in elements]
        case nodes.Dict():
            pairs = [(defined(pair.key), defined(pair.value)) for pair in node.items]
            return lambda scope: {key(scope): value(scope) for key, value in pairs}
        case nodes.And() | nodes.Or():
            left, right = defined(node.left), defined(node.right)
            if node.operator == "and":
                return lambda scope: left(scope) and right(scope)
            return lambda scope: left(scope) or right(scope)
        case nodes.UnaryExpr():
            return _applying(UNARY[node.operator], node.node)
        case nodes.BinExpr():
            return _applying(ARITHMETIC[node.operator], node.left, node.right)
        case nodes.Compare(ops=[only]):
            return _applying(COMPARISONS[only.op], node.expr, only.expr)
        case nodes.Compare(ops=[first, *rest]):  # a < b < c
            return compiled(nodes.And(nodes.Compare(node.expr, [first]), nodes.Compare(first.expr, rest)))
        case nodes.CondExpr():
            test, then = defined(node.test), compiled(node.expr1)
            otherwise = compiled(node.expr2 or nodes.Const(UNDEFINED))
            return lambda scope: then(scope) if test(scope) else otherwise(scope)
        case nodes.Filter(node=nodes.Node() as subject):
            return _filter(node, subject)
        case nodes.Test():
            return _test(node)
        case nodes.Call():
            return _method_or_function(node)
        case nodes.Concat() | nodes.Output():
            return _as_text(node.nodes)
        case nodes.Template():
            body = _as_text(node.body)
            return lambda scope: body(dict(scope))  # a copy, which {% set %} may add to
        case nodes.If():
            branches = [(defined(branch.test), _as_text(branch.body)) for branch in (node, *node.elif_)]
            otherwise = _as_text(node.else_)
            return lambda scope: next((body for test, body in branches if test(scope)), otherwise)(scope)
        case nodes.Assign():
            return _assignment(node.target, defined(node.node))
        case nodes.For():
            return _loop(node)
    raise ValueError(f"the suite language has no {type(node).__name__.lower()}")


def _applying(function: Function, *operands: nodes.Node) -> Compiled:
    match operands:
        case [left, nodes.Const(value=constant)]:  # most comparisons, and every field of a computed value
            subject = defined(left)
            return lambda scope: function(subject(scope), constant)
    return _calling(function, [defined(operand) for operand in operands], {})


def _calling(function: Function, arguments: list[Compiled], options: dict[str, Compiled]) -> Compiled:
    match arguments:
        case [only] if not options:
            return lambda scope: function(only(scope))
        case [first, second] if not options:
            return lambda scope: function(first(scope), second(scope))
        case _ if not options:
            return lambda scope: function(*[one(scope) for one in arguments])
    return lambda scope: function(*[one(scope) for one in arguments], **{k: one(scope) for k, one in options.items()})


def _filter(node: nodes.Filter, subject: nodes.Node) -> Compiled:
    # A filter or a test that an argument names must exist too.
    match node.args[1:] if node.name.endswith("attr") else node.args:
        case [nodes.Const(value=name), *_] if node.name == "map":
            named(FILTERS, name, "filter")
        case [nodes.Const(value=name), *_] if node.name in SELECTING_FILTERS:
            named(TESTS, name, "test")
    given = compiled(subject) if node.name in ("default", "d") else defined(subject)
    function = named(FILTERS, node.name, "filter")
    if node.name in SELECTING_FILTERS and nodes.List([*node.args, *node.kwargs]).find(nodes.Name) is None:
        return resuming(given, _call(node, node.name, function, lambda selected_from: selected_from))
    return _call(node, node.name, function, given)


def _test(node: nodes.Test) -> Compiled:
    test = named(TESTS, node.name, "test")
    if node.name == "matching" and len(node.args) == 1 and isinstance(node.args[0], nodes.Const):
        test("", node.args[0].value)  # a broken pattern is an error even if no run ever reaches it
    return _call(node, node.name, test, compiled(node.node) if node.name in TESTS_OF_TYPE else defined(node.node))


def _method_or_function(node: nodes.Call) -> Compiled:
    match node.node:
        case nodes.Getattr(attr=name) | nodes.Getitem(arg=nodes.Const(value=name)) if name in _MUTATIONS:
            raise ValueError(f"an expression cannot change data, as .{name}() would; use a filter")
        case nodes.Getattr(node=holder, attr=name):
            return _call(node, name, named(METHODS, name, "method"), defined(holder))
        case nodes.Name(name=name):
            return _call(node, name, named(FUNCTIONS, name, "function"))
    raise ValueError("only a method or a function can be called")


def _call(node: nodes.Filter | nodes.Test | nodes.Call, name: str, function: Function, *subject: Compiled) -> Compiled:
    """Raises ValueError if the function does not take the arguments that are written."""
    if node.dyn_args or node.dyn_kwargs:
        raise ValueError(f"the arguments of {name} must be written out, with no *")
    arguments = [*subject, *map(defined, node.args)]
    options = {str(option.key): defined(option.value) for option in node.kwargs}
    try:
        with suppress(ValueError):  # some of Python's own functions do not say what they take
            signature(function).bind(*arguments, **options)
    except TypeError as error:
        raise ValueError(f"{name}: {error}") from None
    return _calling(function, arguments, options)


def _as_text(parts: list[Any]) -> Compiled:
    for part in parts:
        if isinstance(part, nodes.CondExpr) and part.expr2 is None:
            part.expr2 = nodes.Const("")  # in a text, an `if` with no `else` writes nothing
    pieces = [defined(part) for part in parts]
    return lambda scope: joined([text(piece(scope)) for piece in pieces])


def _assignment(target: nodes.Node, evaluate: Compiled) -> Compiled:
    def assign(scope: Any) -> str:
        spend(size(value := evaluate(scope)))
        if isinstance(target, nodes.NSRef) and type(holder := field(scope, target.name)) is Namespace:
            holder[target.attr] = value
        else:
            scope.update(_bound(target, value))
        return ""

    return assign


def _loop(node: nodes.For) -> Compiled:
    source, test = defined(node.iter), defined(node.test or nodes.Const(True))
    body, otherwise = _as_text(node.body), _as_text(node.else_)

    def loop(scope: Mapping[str, Any]) -> str:
        kept = [one for one in items(source(scope), cost=20) if test({**scope, **_bound(node.target, one)})]
        written = []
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
