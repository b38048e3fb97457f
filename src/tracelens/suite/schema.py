"""The shape of a suite file. Each description is a tooltip in the editor, so it must make sense by itself."""

from math import inf
from typing import Annotated, Any, Literal

from pydantic import Field, GetPydanticSchema, model_serializer
from pydantic_core.core_schema import any_schema

from tracelens.suite.validation import Written, about
from tracelens.trace.model import CallStatus

Layer = Literal["outcome", "state", "trajectory"]
Severity = Literal["fail", "warn"]
InputType = Literal["string", "number", "integer", "boolean", "date", "json"]
Natural = Annotated[int, Field(ge=0)]
Names = list[str] | str
Value = Annotated[Any, GetPydanticSchema(lambda *_: any_schema(ref="Value"))]
"""What an argument is expected to be. It has a name so that the editor's schema can describe the matchers."""
DEMANDS = ("preceded_by", "followed_by", "never", "expect", "judge", "python")
"""The keys with which a rule asks for something."""


_TOOLS = "Write a tool's name, server/name, a glob such as get_*, or a list of those."
_LET = "Names for values that several expressions use. Each value can use the names above it."
_LAYER = "What a failure counts against: outcome (the answer), state (the database) or trajectory (the process)."


class EntrySpec(Written):
    id: str = about("A name that is unique in the suite, made of letters, digits, _ and -.")
    description: str = about("Why this matters. It is shown beside a failure.", "")
    layer: Layer = about(_LAYER, "trajectory")
    needs: Names = about("The steps that must come first. If one went wrong, it can be named as the cause here.", [])
    when: str | bool = about("An expression. Where it is false, this is not checked.", True)
    severity: Severity = about("With warn, a failure is shown and counted, but the run still passes.", "fail")
    critical: bool = about("With true, a single failure of this is enough to fail `tracelens compare`.", False)


class Count(Written):
    min: Natural = about("The fewest successful calls that will do. With 0 the step is optional.", 1)
    max: Natural | None = about("The most that are allowed; null means any number. Left out, it is min, or 1.", None)

    @model_serializer
    def _as_written(self) -> dict[str, int | None]:
        """`max: null` does not mean the same as no max at all."""
        return {"min": self.min} | ({"max": self.max} if "max" in self.model_fields_set else {})


class StepSpec(EntrySpec):
    call: Names = about(f"The tool that the agent must call. {_TOOLS}")
    for_each: str | list[Any] | None = about("A list. The step is expected once for each `item` in it.", None)
    key: str | None = about(
        "A name for each item, such as {{ item.id }}. It appears in check ids, and it links this step to the item "
        "with the same key in the steps that it needs.",
        None,
    )
    where: dict[str, Value] = about("Arguments that pick out this step's calls from other calls to the same tool.", {})
    args: dict[str, Value] | str = about("The arguments that the call must have. Any others are not checked.", {})
    exact: bool = about("With true, the call may have no arguments apart from those in args and where.", False)
    count: Natural | Count = about("How many calls must succeed: a number, or {min, max}.", 1)
    after: Names = about("Steps that must come first, but whose failures are never named as the cause here.", [])
    failed: Literal["count", "ignore"] = about(
        "With ignore, a failed call to this tool is not held against the agent when it belongs to no step.", "count"
    )

    def bounds(self) -> tuple[int, float]:
        """The fewest and the most calls that may succeed."""
        if isinstance(count := self.count, int):
            return count, count
        if "max" not in count.model_fields_set:
            return count.min, max(count.min, 1)
        return count.min, inf if count.max is None else count.max


class NeighbourSpec(Written):
    call: Names = about(f"The tool of that other call. {_TOOLS}")
    where: dict[str, Value] = about("Arguments that it must have. `call` is the call that the rule is checking.", {})


class JudgeSpec(Written):
    criterion: str = about("What must be true, as a plain sentence: the customer agreed to this cancellation.")
    about: str | list[Any] | dict[str, Any] = about("The values to judge. The model is shown nothing else of the run.")


class RuleSpec(EntrySpec):
    each: Names | None = about(f"Checks every call to these tools, which expressions see as `call`. {_TOOLS}", None)
    each_message: Literal["agent", "user"] | None = about(
        "Checks every message from the agent, or from the user. Expressions see it as `message`.", None
    )
    where: dict[str, Value] = about("Checks only the calls that have these arguments.", {})
    status: CallStatus | list[CallStatus] | None = about("Checks only the calls that ended in this way.", None)
    let: dict[str, Any] = about(_LET, {})
    preceded_by: NeighbourSpec | None = about("Another call that must have succeeded before this one was made.", None)
    followed_by: NeighbourSpec | None = about("Another call that must succeed after this one has come back.", None)
    never: bool = about("With true, every call or message that the rule picks out is a failure.", False)
    expect: str | None = about("An expression that must be true, such as {{ answer is stating(truth.total) }}.", None)
    judge: JudgeSpec | None = about("Asks a model whether something holds. It needs the option --judge MODEL.", None)
    python: str | None = about("A function that checks the whole run, written as checks.py:function_name.", None)
    message: str | None = about("What a failure says, in place of the usual line. It may hold {{ }}.", None)


class StateSpec(EntrySpec):
    layer: Layer = about(_LAYER, "state")
    query: str = about("A SQL query that only reads. Write :start to use the input named start.")
    rows: str | list[dict[str, Any]] | None = about("Every row that the query must give after the run.", None)
    unchanged: bool = about("With true, the query must give the same rows after the run as it did before.", False)
    key: Names = about("The columns that identify a row, so that a failure can say which row is wrong.", [])
    tolerance: float = about("By how much a number may differ from the expected one.", 0, ge=0)


class ToolsSpec(Written):
    allow: Names = about('Tools that the agent may call though no step or rule names them. "*" allows all.', [])
    writes: Names | None = about("The tools that change something. After one, the same read may be repeated.", None)
    error_when: str | None = about(
        "An expression that is true if `call` failed, such as {{ not call.result.ok }}.", None
    )
    repeats: Severity = about("With warn, a needless repeat of a call is shown but does not fail the run.", "fail")


class SuiteSpec(Written):
    version: Literal[1] = about("The version of the suite language.", 1)
    name: str = about("Reviewers' tags are stored under this name. Left out, it is the folder's name.", "")
    description: str = about("What the suite is for.", "")
    extends: Names = about(
        "A suite to build on: a bundled name such as default, or a path from this file. An entry here replaces the "
        "one there that has the same id.",
        [],
    )
    inputs: dict[str, InputType] = about("The values that differ from run to run, each with its type.", {})
    truth: str | None = about("A Python script beside the suite, whose compute() works out the right values.", None)
    truth_at: Literal["before", "after"] | None = about(
        "If the agent changes what the truth script reads, this says whether to use the truth from before the run or "
        "from after it.",
        None,
    )
    tools: ToolsSpec = Field(default_factory=ToolsSpec, description="Which tools are allowed, and which of them write.")
    let: dict[str, Any] = about(_LET, {})
    steps: list[StepSpec] = about("The calls that a good run makes.", [])
    rules: list[RuleSpec] = about("What must hold of whatever the agent did or said.", [])
    state: list[StateSpec] = about("What the database must hold when the run is over.", [])
    routes: list[list[list[str]]] = about(
        "Choices between ways to do the job. [[[batch], [fetch, merge]]] accepts batch, or else fetch and merge.", []
    )


def listed(value: Any) -> list[Any]:
    """Where the language takes a list, it also takes one item bare."""
    return [] if value is None else value if isinstance(value, list) else [value]
