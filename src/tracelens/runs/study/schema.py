"""The study file, as people write it. docs/studies.md describes each key."""

from typing import Annotated, Any

from pydantic import Field

from tracelens.suite.validation import Written

Scalar = str | int | float | bool
Command = Annotated[list[Scalar], Field(min_length=1)]


class TaskSpec(Written):
    name: Scalar | None = None
    inputs: dict[str, Any] = Field(default_factory=dict)


class ServerSpec(Written):
    """An MCP server: a command that the harness starts, or the address of one that is running."""

    command: str | None = None
    args: list[Scalar] = Field(default_factory=list)
    env: dict[str, Scalar] = Field(default_factory=dict)
    url: str | None = None


class StudySpec(Written):
    suite: str
    matrix: dict[str, Annotated[list[Scalar], Field(min_length=1)] | Scalar] = Field(default_factory=dict)
    tasks: Annotated[list[TaskSpec], Field(min_length=1)] | str | None = None
    trials: int = Field(1, ge=1)
    files: list[str] | str = Field(default_factory=list)
    env: dict[str, Scalar] = Field(default_factory=dict)
    setup: Command | None = None
    db: str | None = None
    command: Command | None = None
    log: str = "stdout"
    harness: str | None = None
    prompt: str | None = None
    model: str | None = None
    skill: str | None = None
    mcp: dict[str, ServerSpec] | str = Field(default_factory=dict)
    allow: list[str] | str = Field(default_factory=list)
    timeout: float = Field(600, gt=0, le=7 * 24 * 3600)
    jobs: int = Field(4, ge=1, le=256)
    max_cost: float | None = Field(None, gt=0)
