"""The study file, as people write it. Each description is a tooltip in the editor."""

from typing import Annotated, Any

from pydantic import Field

from tracelens.suite.validation import Written, about

Scalar = str | int | float | bool
Command = Annotated[list[Scalar], Field(min_length=1)]


class TaskSpec(Written):
    name: Scalar | None = about("A name for the task. Its runs get it as the label `task`.", None)
    inputs: dict[str, Any] = about("This task's value for each of the suite's inputs.", {})


class ServerSpec(Written):
    """An MCP server: a command that the harness starts, or the address of one that is running."""

    command: str | None = about("The program that serves the tools.", None)
    args: list[Scalar] = about("The arguments to start it with.", [])
    env: dict[str, Scalar] = about("Variables to add to its environment.", {})
    url: str | None = about("The address of a server that is already running, in place of a command.", None)


class StudySpec(Written):
    suite: str = about("The suite that checks each trial: a file, a folder or a bundled suite's name.")
    matrix: dict[str, Annotated[list[Scalar], Field(min_length=1)] | Scalar] = about(
        "What to compare, such as {model: [small, large]}. Every combination is run, and {{ labels.model }} gives "
        "a trial's own value.",
        {},
    )
    tasks: Annotated[list[TaskSpec], Field(min_length=1)] | str | None = about(
        "The tasks, each with a name and inputs, or a CSV or JSON Lines file with a task on each row.", None
    )
    trials: int = about("How often each task is run for each combination in the matrix.", 1, ge=1)
    files: list[str] | str = about("Each trial runs in a new folder. These files and folders are copied into it.", [])
    env: dict[str, Scalar] = about("Variables to add to the environment that trials inherit.", {})
    setup: Command | None = about("A command to run before the agent, such as one that fills a database.", None)
    db: str | None = about("The database for state checks: a path in the trial's folder, or a URL.", None)
    command: Command | None = about("The command that runs your agent, as a list. No shell reads it.", None)
    log: str = about("Where the agent's log is: stdout, a file that it saves, or otlp for its spans.", "stdout")
    harness: str | None = about("claude-code or codex, to run that agent in place of a command.", None)
    prompt: str | None = about("What the harness is asked to do. It may use {{ inputs.NAME }}.", None)
    model: str | None = about("The model that the harness should use.", None)
    skill: str | None = about("A skill to install for the harness: a folder with a SKILL.md, or a Markdown file.", None)
    mcp: dict[str, ServerSpec] | str = about("The harness's MCP servers by name, or a JSON file with mcpServers.", {})
    allow: list[str] | str = about("The tools that the harness may use, such as mcp__shop, Bash or Edit.", [])
    timeout: float = about("The seconds that the setup and the agent may each take.", 600, gt=0, le=7 * 24 * 3600)
    jobs: int = about("How many trials run at once.", 4, ge=1, le=256)
    max_cost: float | None = about("No new trial starts once the logs report this many dollars in all.", None, gt=0)
