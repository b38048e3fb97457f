"""The harnesses that a study can start by name. Each is one module with a subclass of Harness."""

from pathlib import Path
from typing import Any

from tracelens.errors import TracelensError, suggest
from tracelens.evidence.jsonfile import read_json
from tracelens.runs.study.harnesses.base import Harness as Harness
from tracelens.runs.study.harnesses.claude_code import ClaudeCode
from tracelens.runs.study.harnesses.codex import Codex
from tracelens.runs.study.materials import Materials
from tracelens.runs.study.plan import Study, Trial
from tracelens.suite.schema import listed

_HARNESSES: dict[str, type[Harness]] = {"claude-code": ClaudeCode, "codex": Codex}


def harness_for(study: Study, materials: Materials, trial: Trial, workdir: Path) -> Harness:
    name, prompt, model, servers, allow = (
        study.setting(key, trial, workdir) for key in ("harness", "prompt", "model", "mcp", "allow")
    )
    if name not in _HARNESSES:
        raise study.top.at("harness").error(f"unknown harness '{name}'{suggest(name, _HARNESSES)}")
    if file := materials.mcp_file(trial):
        servers = _servers_in(file, study.beside(servers))
    for server, settings in servers.items():
        if bool(settings.get("command")) == bool(settings.get("url")):
            raise study.top.at("mcp", server).error(f"the MCP server '{server}' needs either a `command` or a `url`")
    servers = {server: {key: value for key, value in one.items() if value} for server, one in servers.items()}
    try:
        return _HARNESSES[name](workdir, prompt, model, materials.skill(trial), servers, listed(allow))
    except TracelensError as error:
        raise study.top.error(str(error)) from None


def _servers_in(copy: Path, original: Path) -> dict[str, Any]:
    try:
        data = read_json(copy)
    except TracelensError as error:
        raise TracelensError(str(error).replace(str(copy), str(original))) from None
    servers = data.get("mcpServers") if isinstance(data, dict) else None
    if not isinstance(servers, dict) or not all(isinstance(one, dict) for one in servers.values()):
        raise TracelensError(f"{original}: expected an object with `mcpServers`, as Claude Code's --mcp-config takes")
    return servers
