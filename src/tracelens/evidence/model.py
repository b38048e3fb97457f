"""What a run is checked against."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from tracelens.suite.expressions import Unknown

Rows = list[dict[str, Any]]
"""Cells are JSON data, but for a decimal too long for a float, which stays a Decimal."""
TruthSource = Literal["script", "file"]
When = Literal["before", "after"]


class Truth(Struct):
    value: Any
    """JSON data, or an Unknown."""
    taken_at: float | None = None
    """Unix seconds. For a file that was captured, when it had last been written."""
    source: TruthSource = "script"
    frozen: bool = False
    """It comes from a run folder."""
    has_stand_ins: bool = False
    """The user gave it, and it holds digests of credentials, as a run folder's truth.json may."""


class QueryResult(Struct):
    id: str
    query: str
    digest: str
    """Of the query and the inputs that it binds. The rows answer no other question."""
    rows: Rows | Unknown


class Snapshot(Struct):
    """The results of a suite's state queries, all as of one moment."""

    results: list[QueryResult]
    taken_at: float
    database: str
    """Without credentials."""


class Taken(Struct):
    """The truth and the state as they stood at one moment. Either is None if there is nowhere to take it from."""

    truth: Truth | None = None
    state: Snapshot | None = None


class Evidence(Struct, kw_only=True):
    """All that a run is checked against.

    A part that could not be fetched is an Unknown, which says why, and the checks that need it are undecided.
    """

    inputs: dict[str, Any] = {}
    truth: Any = Unknown("there is no ground truth: the suite has no truth script and --truth was not given")
    state: dict[str, Rows | Unknown] = {}
    """The rows of each state query, by its id."""
    state_before: dict[str, Rows | Unknown] = {}
    """The same from before the run, where tracelens started the agent."""
    truth_source: TruthSource = "script"
    truth_at: float | None = None
    """When the truth was taken, in Unix seconds."""
    truth_is_frozen: bool = False
    run_ended_at: float | None = None

    def with_truth(self, truth: Truth) -> "Evidence":
        facts = {"truth_source": truth.source, "truth_at": truth.taken_at, "truth_is_frozen": truth.frozen}
        return replace(self, truth=truth.value, **facts)
