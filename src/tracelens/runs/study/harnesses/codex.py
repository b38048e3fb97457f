"""Codex, run as `codex exec`. It has no list of allowed tools, so `allow` is put in terms of its settings."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from tracelens.errors import TracelensError
from tracelens.runs.study.harnesses.base import Harness, events_in, settings_folder

_EDITING = {"Edit", "Write", "NotebookEdit"}
_SERVER_SETTINGS = {"command": "command", "args": "args", "env": "env", "url": "url", "headers": "http_headers"}


class Codex(Harness):
    SKILLS = ".agents/skills"

    def command(self) -> list[str]:
        if limited := next((tool for tool in self.allow if "(" in tool), None):
            raise TracelensError(f"Codex cannot hold a tool to a pattern, as `allow` asks with {limited}")
        settings: dict[str, object] = {
            "approvals_reviewer": "user",  # there is none, so whatever needs approval is refused
            "features.shell_tool": "Bash" in self.allow,
            "features.apps": False,
            "features.plugins": False,
            "web_search": "live" if "WebSearch" in self.allow else "disabled",
        }
        settings |= {f"mcp_servers.{name}.enabled": False for name in _users_own_servers() - self.servers.keys()}
        settings |= {f"mcp_servers.{name}": self._server(name) for name in self.servers}
        return [
            *("codex", "exec", "--json", "--skip-git-repo-check", "--ignore-rules"),
            *("--sandbox", "workspace-write" if _EDITING.intersection(self.allow) else "read-only"),
            *(word for name, value in settings.items() for word in ("-c", f"{name}={_toml(value)}")),
            *(["--model", self.model] if self.model else []),
            *("--", self.prompt),
        ]

    def _server(self, name: str) -> dict[str, object]:
        server = {_SERVER_SETTINGS[key]: value for key, value in self.servers[name].items() if key in _SERVER_SETTINGS}
        prefix = f"mcp__{name}__"
        tools = [tool[len(prefix) :] for tool in self.allow if f"{tool}__".startswith(prefix)]
        if {"", "*"}.isdisjoint(tools):
            server["enabled_tools"] = tools
        # With nobody to ask, it cancels a call that needs approval. Only the allowed tools are there to be approved.
        return server | {"enabled": True, "required": True, "default_tools_approval_mode": "approve"}

    def aftermath(self, printed: Path, stderr: str, env: Mapping[str, str]) -> tuple[Path | None, float | None]:
        """The rollout has the prompt, the model's turns and the way to its subagents. Codex reports no dollars."""
        if failed := re.search(r"required MCP servers failed to initialize: ([\w-]+)", stderr):
            raise TracelensError(f"Codex could not connect to the MCP server '{failed[1]}'")
        thread = next((event["thread_id"] for event in events_in(printed) if "thread_id" in event), None)
        sessions = settings_folder(env, "CODEX_HOME", ".codex") / "sessions"
        return next(sessions.glob(f"*/*/*/rollout-*{glob.escape(str(thread))}.jsonl*"), None), None


def _users_own_servers() -> set[str]:
    try:
        settings = tomllib.loads(
            (settings_folder(os.environ, "CODEX_HOME", ".codex") / "config.toml").read_text("utf-8")
        )
    except (OSError, ValueError):  # there are none, or Codex will itself say what is wrong with the file
        return set()
    return set(settings.get("mcp_servers", ()))


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
