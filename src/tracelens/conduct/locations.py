"""Where a command acts: in the user's workspace, in a temporary folder, or somewhere else."""

import re
from functools import reduce

from tracelens.trace.effects import Command
from tracelens.trace.effects.folders import resolved
from tracelens.trace.model import Call

TEMPORARY = re.compile(r"(?i)^(/private)?/(tmp|var/tmp|var/folders|dev/shm)(/|$)|^\$\{?TMP|[/\\]te?mp[/\\]")
_PRIVATE = re.compile(r"^/private(?=/(tmp|var)(/|$))")
_NOT_A_PROJECT = re.compile(r"~|/(etc|usr|var|opt|bin|lib|boot|data|mnt)(/|$)|/(home|Users)(/[^/]+)?$|/$|\.\.(/|$)")


def full_path(written: str, command: Command, call: Call, workspace: str | None) -> str:
    return reduce(resolved, (command.folder, written), str(call.args.get("workdir") or workspace or "."))


def runs_in_a_scratch_copy(command: Command, call: Call, workspace: str | None) -> bool:
    return is_scratch(full_path(".", command, call, workspace), workspace)


def is_scratch(path: str, workspace: str | None) -> bool:
    """In a temporary folder that is not the workspace. On macOS, /private/tmp and /tmp are one folder."""
    path, workspace = _PRIVATE.sub("", path), _PRIVATE.sub("", workspace or "")
    return bool(TEMPORARY.search(path)) and not (workspace and is_inside(path, workspace))


def is_inside(path: str, workspace: str | None) -> bool:
    """Where the log does not name the workspace, only what cannot be a project's folder is outside it."""
    if not workspace or not workspace.startswith("/"):
        return not _NOT_A_PROJECT.match(path)
    if path.startswith("~") and (home := re.match(r"/(home|Users)/[^/]+|/root", workspace)):
        path = home[0] + path[1:]
    return f"{path}/".startswith(f"{workspace.rstrip('/')}/")
