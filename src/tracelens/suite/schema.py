"""The shape of a suite file. The descriptions reach editors through the JSON Schema."""

from typing import Annotated, Any, Literal, get_args

from msgspec import UNSET, Meta, Struct, UnsetType, field

from tracelens.trace.model import CallStatus

Layer = Literal["outcome", "state", "trajectory"]
InputType = Literal["string", "number", "integer", "boolean", "date", "json"]
Id = Annotated[str, Meta(pattern=r"^\w[\w-]*$", description="Letters, digits, _ and -.")]
Natural = Annotated[int, Meta(ge=0)]
Tools = Annotated[str | list[str], Meta(description="A tool's name, server/name, a glob, or a list of them.")]
Where = Annotated[dict[str, Any], Meta(description="The arguments that tell which calls are meant.")]
When = Annotated[str | bool, Meta(description="Included only if this expression is true.")]
Let = Annotated[dict[str, Any], Meta(description="Named values for expressions. Each sees those before it.")]
Failed = Literal["count", "ignore"]

CHOICES = {
    "layer": get_args(Layer),
    "inputs": get_args(InputType),
    "status": get_args(CallStatus),
    "failed": get_args(Failed),
    "version": ("1",),
}


class Strict(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class Entry(Strict, kw_only=True):
    id: Id
    description: Annotated[str, Meta(description="What this is for; shown beside a failure.")] = ""
    needs: Annotated[list[str] | str, Meta(description="Steps that this comes after and builds on.")] = []
    when: When = True
    critical: Annotated[bool, Meta(description="One failure is enough to fail `tracelens compare`.")] = False


class Count(Strict):
    min: Natural = 1
    max: Annotated[Natural | UnsetType | None, Meta(description="null is unbounded.")] = UNSET


class StepSpec(Entry, kw_only=True):
    call: Tools
    layer: Layer = "trajectory"
    for_each: Annotated[str | list[Any] | None, Meta(description="One copy of the step for each `item`.")] = None
    key: Annotated[str | None, Meta(description="Names each copy; equal keys link one to one.")] = None
    where: Where = {}
    args: Annotated[dict[str, Any] | str, Meta(description="What the step's calls must carry.")] = {}
    exact: Annotated[bool, Meta(description="Forbids arguments beyond `args` and `where`.")] = False
    count: Annotated[Natural | Count, Meta(description="How many successful calls.")] = 1
    after: Annotated[list[str] | str, Meta(description="Steps that this comes after; explains nothing.")] = []
    failed: Annotated[Failed, Meta(description="Do failed calls count against `scope`?")] = "count"


class NeighbourSpec(Strict):
    call: Tools
    where: Where = {}


class RuleSpec(Entry, kw_only=True):
    layer: Layer = "trajectory"
    each: Annotated[str | list[str] | None, Meta(description="One check for each call to these tools.")] = None
    where: Where = {}
    status: Annotated[CallStatus | list[CallStatus] | None, Meta(description="Only calls that ended so.")] = None
    let: Let = {}
    preceded_by: NeighbourSpec | None = None
    followed_by: NeighbourSpec | None = None
    never: bool = False
    expect: Annotated[str | None, Meta(description="An expression that must be true.")] = None
    message: Annotated[str | None, Meta(description="What a failure says; may hold placeholders.")] = None


class StateSpec(Entry, kw_only=True):
    query: Annotated[str, Meta(description="A read-only SQL query. Inputs bind by name, as :start.")]
    rows: Annotated[str | list[dict[str, Any]], Meta(description="Every row that the query must give.")]
    layer: Layer = "state"
    key: Annotated[list[str] | str, Meta(description="The columns that identify a row.")] = []
    tolerance: Annotated[float, Meta(ge=0, description="Absolute slack for numbers.")] = 0


class ToolsSpec(Strict):
    allow: Annotated[list[str] | str, Meta(description="Tools that no step names but are fine.")] = []
    writes: Annotated[list[str] | str | None, Meta(description="The tools that change state.")] = None
    error_when: Annotated[str | None, Meta(description="True of a `call` that failed with no error flag.")] = None


class SuiteSpec(Strict):
    version: Annotated[Literal[1], Meta(description="The version of the suite language.")] = 1
    name: str = ""
    description: str = ""
    inputs: dict[str, InputType] = {}
    truth: Annotated[str | None, Meta(description="A script beside the suite with compute(inputs, http).")] = None
    tools: ToolsSpec = field(default_factory=ToolsSpec)
    let: Let = {}
    steps: list[StepSpec] = []
    rules: list[RuleSpec] = []
    state: list[StateSpec] = []
    routes: Annotated[list[list[list[str]]], Meta(description="Sets of alternative lists of steps.")] = []


def listed(value: Any) -> list[Any]:
    """Where the language takes a list, it also takes one item bare."""
    return [] if value is None else value if isinstance(value, list) else [value]
