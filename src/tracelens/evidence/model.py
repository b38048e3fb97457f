"""What a run is checked against."""

from typing import Any

from msgspec import Struct

from tracelens.suite.expressions import Unknown

Rows = list[dict[str, Any]]


class Evidence(Struct, kw_only=True):
    """A part that could not be had is an Unknown, which says why. The checks that need it are undecided."""

    inputs: dict[str, Any] = {}
    truth: Any = Unknown("there is no ground truth: the suite has no truth script and --truth was not given")
    state: dict[str, Rows | Unknown] = {}
    """The rows of each state query, by its id."""
    truth_at: float | None = None
    """When the truth was taken, in Unix seconds."""
    state_at: float | None = None
