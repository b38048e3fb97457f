"""What every harness has to do for a trial."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from tracelens.errors import TracelensError, suggest
from tracelens.jsondata import parsed
from tracelens.runs.study.materials import copy_tree

_NAME_IN_FRONT_MATTER = re.compile(r"\A---\s*\n(?:(?!---).*\n)*?name:[ \t]*[\"']?(\w[\w.-]*)")


@dataclass
class Harness(ABC):
    SKILLS: ClassVar[str]
    """Where in a project it looks for skills."""

    workdir: Path
    prompt: str
    model: str | None
    skill: Path | None
    """A skill's folder, or a Markdown file that is all of it."""
    servers: dict[str, dict[str, Any]]
    allow: list[str]
    """Tools as Claude Code names them: Bash, Edit, mcp__server, mcp__server__tool."""

    def __post_init__(self) -> None:
        if self.skill and self.skill.is_dir() and not (self.skill / "SKILL.md").is_file():
            raise TracelensError(f"the skill's folder, {self.skill.name}, has no SKILL.md")
        if odd := next((name for name in self.servers if not re.fullmatch(r"[\w-]+", name)), None):
            raise TracelensError(f"the MCP server '{odd}' needs a name of letters, digits, _ and - only")
        for tool in self.allow:
            if tool.startswith("mcp__") and not any(f"{tool}__".startswith(f"mcp__{name}__") for name in self.servers):
                known = [f"mcp__{name}" for name in self.servers]
                raise TracelensError(f"`allow` names {tool}, which is of no server in `mcp`{suggest(tool, known)}")

    def install(self) -> None:
        if self.skill:
            text = (self.skill / "SKILL.md" if self.skill.is_dir() else self.skill).read_text("utf-8-sig", "replace")
            named = _NAME_IN_FRONT_MATTER.match(text)
            folder = self.workdir / self.SKILLS / (named[1] if named else self.skill.stem)
            copy_tree(self.skill, folder if self.skill.is_dir() else folder / "SKILL.md")

    @abstractmethod
    def command(self) -> list[str]: ...

    @abstractmethod
    def aftermath(self, printed: Path, stderr: str, env: Mapping[str, str]) -> tuple[Path | None, float | None]:
        """The log that the harness kept for itself, which is fuller than what it printed, and the dollars it reported.

        It raises if the harness was not set up as the study asked.
        """


def events_in(printed: Path) -> Iterator[dict[str, Any]]:
    with printed.open("rb") as lines:
        yield from (event for event in map(parsed, lines) if isinstance(event, dict))


def settings_folder(env: Mapping[str, str], variable: str, default: str) -> Path:
    return Path(env.get(variable) or Path(env.get("HOME") or Path.home(), default))
