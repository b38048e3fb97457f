"""The manifest of a run folder, tracelens-run.json: the run's inputs and labels, and when its evidence was taken."""

from datetime import datetime
from typing import Annotated, Any, Final, Literal

from msgspec import Meta, Struct

from tracelens.evidence.model import TruthSource

VERSION: Final = 2
"""A folder has it only if it holds stand-ins, which a reader of version 1 would take for the values."""

Moment = Annotated[datetime, Meta(tz=True)]


class HarnessExit(Struct, omit_defaults=True):
    """How a command that tracelens ran ended. Its arguments may hold credentials, so they are not kept."""

    program: str
    status: int
    interrupted: bool
    ended_at: Moment
    seconds: float | None = None
    timeout: float | None = None
    """The limit in seconds, if the command was stopped for running past it."""
    cost_usd: float | None = None
    """What the harness reported, for a log that does not hold it."""
    complaint: str = ""
    """The last line of its stderr, if it failed."""

    @property
    def failure(self) -> str | None:
        if self.timeout:
            return f"{self.program} was stopped at the timeout of {self.timeout:g} s"
        if self.interrupted:
            return f"{self.program} was interrupted"
        said = f": {self.complaint}" if self.complaint else ""
        return f"{self.program} exited with status {self.status}{said}" if self.status else None


class TruthEntry(Struct, omit_defaults=True):
    source: TruthSource
    taken_at: Moment | None = None
    error: str | None = None


class QueryEntry(Struct, omit_defaults=True):
    id: str
    query: str
    digest: str
    error: str | None = None


class StateEntry(Struct):
    database: str
    taken_at: Moment
    queries: list[QueryEntry]


class Manifest(Struct, kw_only=True, omit_defaults=True):
    tracelens_run: Literal[1, 2]
    captured_at: Moment
    log: str
    suite: str
    bundled: bool
    labels: dict[str, str] = {}
    inputs: dict[str, Any] = {}
    withheld: list[str] = []
    """Inputs that held a credential."""
    harness: HarnessExit | None = None
    truth: TruthEntry | None = None
    state: StateEntry | None = None
    truth_before: TruthEntry | None = None
    state_before: StateEntry | None = None
