"""Claude Code, run as `claude -p`."""

import glob
from collections.abc import Mapping
from pathlib import Path

from tracelens.errors import TracelensError
from tracelens.jsondata import encode
from tracelens.runs.study.harnesses.base import Harness, events_in, settings_folder


class ClaudeCode(Harness):
    SKILLS = ".claude/skills"

    def command(self) -> list[str]:
        servers = {name: {"type": "http" if "url" in one else "stdio", **one} for name, one in self.servers.items()}
        return [
            *("claude", "-p", "--output-format", "stream-json", "--verbose"),
            *("--mcp-config", encode({"mcpServers": servers}), "--strict-mcp-config"),
            *(["--allowedTools", *self.allow] if self.allow else []),
            # Whatever would need asking is denied, and the user's own settings grant nothing more.
            *("--permission-mode", "dontAsk", "--setting-sources", "project"),
            *(["--model", self.model] if self.model else []),
            *("--", self.prompt),
        ]

    def aftermath(self, printed: Path, stderr: str, env: Mapping[str, str]) -> tuple[Path | None, float | None]:
        """The transcript has the prompt, the subagents' work and oversized results. Only the stream has the cost."""
        session, cost = None, None
        for event in events_in(printed):
            session, cost = session or event.get("session_id"), event.get("total_cost_usd", cost)
            if event.get("subtype") == "init" and "mcp_servers" in event:
                # It goes on without a server that it cannot start, which would look like the agent's failure.
                working = {one["name"] for one in event["mcp_servers"] if one["status"] in ("connected", "pending")}
                if missing := min(self.servers.keys() - working, default=None):
                    raise TracelensError(f"Claude Code could not connect to the MCP server '{missing}'")
        projects = settings_folder(env, "CLAUDE_CONFIG_DIR", ".claude") / "projects"
        return next(projects.glob(f"*/{glob.escape(str(session))}.jsonl"), None), cost
