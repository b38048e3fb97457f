"""Parsing a text with {{ }} in it, and what its tree tells without any run."""

import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

from jinja2 import TemplateRuntimeError, TemplateSyntaxError, UndefinedError, nodes

from tracelens.suite.expressions.compiler import Compiled, defined, keys_of
from tracelens.suite.expressions.filters import ENVIRONMENT
from tracelens.suite.expressions.missing import NotDefined
from tracelens.suite.expressions.selections import SELECTING_FILTERS, is_data
from tracelens.suite.expressions.values import meter, plain

_SYMBOLS = {"eq": "==", "ne": "!=", "lt": "<", "lteq": "<=", "gt": ">", "gteq": ">="}
_EQUALITIES = ("eq", "ne", "in", "notin", "equalto", "==", "!=")
_CARRIAGE_RETURN = "\x1c"  # another kind of white space stands in for it, or the lexer would make it a newline
_VERBS = {"stating": "state the number", "matching": "match the pattern"}
_SUBJECTS = {"answer": "the answer", "message.text": "the text", "call.user_text": "the user's last message"}
_LOGIC = (nodes.And, nodes.Or, nodes.Not, nodes.CondExpr)


class Parsed:
    """Raises ValueError for a text that is not valid in the language."""

    def __init__(self, text: str) -> None:
        try:
            template = _tree_of(text)
            parts = [part for output in template.iter_child_nodes() for part in output.iter_child_nodes()]
            code = [part for part in parts if not isinstance(part, nodes.TemplateData) or part.data.strip()]
            self.is_whole = len(code) == 1 and text.strip().startswith("{{") and text.strip().endswith("}}")
            self.tree = tree = code[0] if self.is_whole else template
            """An expression for a text that is one {{ }} and nothing else; otherwise a template."""
            self._value = defined(tree)
        except TemplateSyntaxError as error:
            raise ValueError(error.message) from None
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        self._selects = isinstance(tree, nodes.Filter) and tree.name in SELECTING_FILTERS
        local = {name.name for name in tree.find_all(nodes.Name) if name.ctx == "store"}
        local |= {"loop"} if tree.find(nodes.For) else set()
        dotted = [path.split(".") for path in sorted(set(_dotted(tree)))]
        self.paths = [path] if (path := _path(tree)) else [path for path in dotted if path[0] not in local]
        """The names that it uses, each with the fields that follow it by dots."""

    def uncopied(self, scope: Mapping[str, Any]) -> Any:
        """Its value, which may be a part of the scope."""
        meter.spent = 0
        try:
            return self._value(scope)
        except UndefinedError:  # from one of Jinja's own filters
            raise NotDefined from None
        except TemplateRuntimeError as error:
            raise ValueError(error.message) from None

    def evaluate(self, scope: Mapping[str, Any]) -> Any:
        result = self.uncopied(scope)
        if type(result) is list:
            is_of_views = self._selects and not is_data(result)  # calls or messages, which have nothing to tidy
            return result if is_of_views else [_tidied(item) for item in plain(result)]
        return result if type(result) in (bool, str) else _tidied(plain(result))

    def left_side(self, source: str) -> str | None:
        """The left side of a single comparison with a number or a name: `calls` in `calls == 3`. Otherwise None."""
        tree = self.tree
        if not isinstance(tree, nodes.Compare) or tree.ops[-1].op not in _SYMBOLS or any(tree.find_all(_LOGIC)):
            return None
        left, _, right = source.rpartition(_SYMBOLS[tree.ops[-1].op])
        return left.strip() if all(char.isalnum() or char in "_.-" for char in right.strip()) else None

    @cached_property
    def text_test(self) -> tuple[str, Compiled] | None:
        """For a lone `stating` or `matching`: the words that say what it asks, and the value that follows them."""
        test, to = (self.tree.node, "not to") if isinstance(self.tree, nodes.Not) else (self.tree, "to")
        match test:
            case nodes.Test(args=[wanted, *_]) if test.name in _VERBS and (subject := ".".join(_path(test.node))):
                return f"{_SUBJECTS.get(subject, subject)} {to} {_VERBS[test.name]}", defined(wanted)
        return None


parsed = lru_cache(maxsize=4096)(Parsed)


def _tree_of(text: str) -> nodes.Node:
    with warnings.catch_warnings(action="ignore"):  # the lexer warns of a pattern's \d, as Python would
        tree = ENVIRONMENT.parse(text.replace("\r", _CARRIAGE_RETURN))
    for node in tree.find_all(nodes.Literal):
        if isinstance(node, nodes.TemplateData) and "\r" in text:
            node.data = node.data.replace(_CARRIAGE_RETURN, "\r")
        elif isinstance(node, nodes.Const) and type(node.value) is str:  # JSON writes an emoji as two escapes
            node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return tree


def _path(node: nodes.Node | None) -> list[str]:
    """The parts of code that only names a value, such as truth.apps or item['id']. Any other code has none."""
    keys = keys_of(node) if node else []
    return keys if all(type(key) is str for key in keys) else []


def _tidied(value: Any) -> Any:
    """6 / 2 gives 3, and not 3.0."""
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 2**63 else value


def _dotted(node: nodes.Node) -> Iterator[str]:
    holder, keys = node, list[str]()
    while isinstance(holder, nodes.Getattr):
        keys.insert(0, holder.attr)
        holder = holder.node
    if isinstance(holder, nodes.Name):
        yield ".".join([holder.name, *keys])
        return
    for child in holder.iter_child_nodes():
        if not (isinstance(holder, nodes.Call) and child is holder.node and isinstance(child, nodes.Name)):
            yield from _dotted(child)


def named_values(node: nodes.Node) -> Iterator[list[str]]:
    """Every path to data that is written out in it, without the names of methods."""
    if path := _path(node):
        yield path
        return
    for child in node.iter_child_nodes():
        is_method = isinstance(node, nodes.Call) and child is node.node and isinstance(child, nodes.Getattr)
        yield from named_values(next(child.iter_child_nodes()) if is_method else child)


def tested_values(root: nodes.Node) -> Iterator[list[str]]:
    """The paths of which it asks whether they are there."""
    for node in (root, *root.find_all(nodes.Expr)):
        match node:
            case nodes.Test(name="defined" | "undefined", node=value) | nodes.Filter(name="default" | "d", node=value):
                yield from [path] if (path := _path(value)) else []
            case (
                nodes.Compare(expr=nodes.Const(value=key), ops=[nodes.Operand(op="in" | "notin", expr=holder)])
                | nodes.Call(node=nodes.Getattr(node=holder, attr="get"), args=[nodes.Const(value=key), *_])
            ):
                yield from [[*path, key]] if (path := _path(holder)) else []


def compared_tools(root: nodes.Node, *, exceptions: bool) -> Iterator[str]:
    """The texts that it compares a call's tool with. `exceptions` are those after `!=` and `not in`."""
    signs = _EQUALITIES if exceptions else ("eq", "in")
    for node in (root, *root.find_all(nodes.Expr)):
        match node:
            case nodes.Compare(expr=left, ops=[nodes.Operand(op=op, expr=right)]) if op in signs:
                if _is_tool(left) or _is_tool(right):
                    yield from _texts(right if _is_tool(left) else left)
            case nodes.Filter(
                name="selectattr" | "rejectattr", args=[nodes.Const(value="tool"), nodes.Const(value=op), value]
            ) if op in _EQUALITIES:
                yield from _texts(value)


def _is_tool(node: nodes.Node) -> bool:
    """Whether it gives a call's tool, or the tools of several calls."""
    if isinstance(node, nodes.Filter) and node.node:
        return any(one.value == nodes.Const("tool") for one in node.kwargs) or _is_tool(node.node)
    return _path(node) == ["call", "tool"]


def _texts(node: nodes.Node) -> list[str]:
    items = node.items if isinstance(node, nodes.List | nodes.Tuple) else [node]
    return [one.value for one in items if isinstance(one, nodes.Const) and type(one.value) is str]


def has_branches(root: nodes.Node) -> bool:
    branching = (nodes.And, nodes.Or, nodes.CondExpr, nodes.If, nodes.For)
    return isinstance(root, branching) or any(root.find_all(branching))


def settled(node: nodes.Node) -> bool | None:
    """Whether a condition is true or false whatever its names hold. None if it depends on them."""
    match node:
        case nodes.Const(value=value):
            return bool(value)
        case nodes.Not(node=inner):
            return None if (known := settled(inner)) is None else not known
        case nodes.And(left=left, right=right) | nodes.Or(left=left, right=right):
            decisive, sides = isinstance(node, nodes.Or), {settled(left), settled(right)}
            if decisive in sides or nodes.Not(left) == right or nodes.Not(right) == left:
                return decisive
            return None if None in sides else not decisive
        case nodes.Compare(expr=left, ops=[nodes.Operand(op=op, expr=right)]):
            return _settled_comparison(left, op, right)
        case nodes.Test(name="matching", args=[nodes.Const(value="" | ".*")]):
            return True
    return None


def _settled_comparison(left: nodes.Node, op: str, right: nodes.Node) -> bool | None:
    if left == right and op in _SYMBOLS:
        return op in ("eq", "lteq", "gteq")
    if left == nodes.Const("") and op in ("in", "notin"):
        return op == "in"
    if isinstance(left, nodes.Filter) and left.name in ("length", "count"):
        if right == nodes.Const(0):
            return {"gteq": True, "lt": False}.get(op)
        if right == nodes.Neg(nodes.Const(1)):
            return op in ("gt", "gteq", "ne")
    return None
