"""Following an expression through the shape of its data, to find the fields and values that cannot exist.

A shape is a Record, a list that holds the shape of its items, a Choice, or None where nothing is known.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from tracelens.errors import suggest

if TYPE_CHECKING:
    from jinja2.nodes import Node

    from tracelens.suite.expressions import Expression

_KEEP_THE_ITEMS = {"list", "select", "reject", "selectattr", "rejectattr", "sort", "reverse", "unique"}
_GIVE_ONE_ITEM = {"first", "last", "min", "max"}
_EQUALITIES = {"eq", "ne", "in", "notin", "equalto", "==", "!=", "exactly", "sameas"}


class Record(NamedTuple):
    fields: Mapping[str, Any]
    lacks: str
    """What to say of a field that it does not have, with {} for the field's name."""


class Choice(NamedTuple):
    values: tuple[str, ...]
    of: str


class ShapeFinder:
    def __init__(self, names: Mapping[str, Any]) -> None:
        self.names = names
        self.faults: list[str] = []

    def given_by(self, expression: "Expression") -> Any:
        if expression.path:
            return self._follow(self.names.get(expression.path[0]), expression.path[1:])
        return self._shape_of(expression.parsed.tree)

    def _follow(self, shape: Any, keys: Iterable[Any]) -> Any:
        for key in keys:
            if type(shape) is Record and type(key) is str:
                if key not in shape.fields:
                    self.faults.append(shape.lacks.format(key) + suggest(key, shape.fields))
                shape = shape.fields.get(key)
            else:
                shape = shape[0] if type(shape) is list and str(key).isdigit() else None
        return shape

    def _shape_of(self, node: "Node") -> Any:
        from jinja2 import nodes

        match node:
            case nodes.Name(name=name):
                return self.names.get(name)
            case nodes.Call(node=nodes.Getattr(node=holder)):  # the last name is a method's, and no field
                for part in (holder, *node.iter_child_nodes(exclude=["node"])):
                    self._shape_of(part)
                return None
            case nodes.Getattr(node=holder, attr=key) | nodes.Getitem(node=holder, arg=nodes.Const(value=key)):
                return self._follow(self._shape_of(holder), [key])
        first, *others = [self._shape_of(child) for child in node.iter_child_nodes()] or [None]
        match node:
            case nodes.Operand():
                return first
            case nodes.Getitem(arg=key) if type(first) is list:
                return first if isinstance(key, nodes.Slice) else first[0]
            case nodes.Compare(expr=left, ops=[nodes.Operand(op=op, expr=right)]) if op in _EQUALITIES:
                self._compare(first, right, op)
                if type(others[0]) is list:  # 'failed' in calls | map(attribute='status')
                    self._compare(others[0][0], left, "eq")
                else:
                    self._compare(others[0], left, op)
            case nodes.Test(name=name, args=[value]) if name in _EQUALITIES:
                self._compare(first, value, name)
            case nodes.Filter() if type(first) is list:
                return self._filtered(first[0], node)
        return None

    def _filtered(self, item: Any, node: Any) -> Any:
        arguments, attribute = list(node.args), next((one.value for one in node.kwargs if one.key == "attribute"), None)
        if arguments and node.name in ("selectattr", "rejectattr", "groupby", "sum"):
            attribute = arguments.pop(0)
        keys = getattr(attribute, "value", None)
        picked = None if attribute else item
        for path in keys.split(",") if type(keys) is str else ():  # sort takes several
            picked = self._follow(item, path.strip().split("."))
        if len(arguments) == 2 and (test := getattr(arguments[0], "value", None)) in _EQUALITIES:
            self._compare(picked, arguments[1], test)
        if node.name == "map":
            return [picked] if attribute else None
        return [item] if node.name in _KEEP_THE_ITEMS else item if node.name in _GIVE_ONE_ITEM else None

    def _compare(self, shape: Any, other: Any, test: str) -> None:
        """A comparison with a value that the field can never hold would be false in every run, without a word."""
        from jinja2 import nodes

        if type(shape) is not Choice or (test in ("in", "notin") and isinstance(other, nodes.Const)):
            return
        for one in other.items if isinstance(other, nodes.List | nodes.Tuple) else [other]:
            if isinstance(one, nodes.Const) and one.value not in shape.values:
                self.faults.append(f"{shape.of} is never {one.value!r}; it is one of {', '.join(shape.values)}")
