"""What the harnesses' own tools are, so that one suite serves every harness."""

import re
from functools import lru_cache

from tracelens.trace.model import Call, CallKind

_SHELLS = frozenset(
    """Bash PowerShell bash shell shell_command exec_command local_shell command_execution container.exec
    bash_command bash_code_execution execute_bash run_shell_command run_terminal_cmd terminal""".split()  # noqa: SIM905
)


def _kinds(housekeeping: str, delegation: str) -> dict[str, CallKind]:
    return {**dict.fromkeys(housekeeping.split(), "housekeeping"), **dict.fromkeys(delegation.split(), "delegation")}


# These names mean something only in their harness: elsewhere, `Task` or `exec` is the user's own function.
HARNESSES = {
    "claude-code": _kinds(
        housekeeping="""ToolSearch TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet EnterPlanMode ExitPlanMode
            exit_plan_mode Skill SlashCommand ListMcpResourcesTool BashOutput KillShell KillBash StructuredOutput""",
        delegation="Task Agent Workflow TaskOutput AgentOutputTool TaskStop SendMessage ListAgents",
    ),
    "codex": _kinds(
        housekeeping="exec wait tool_search update_plan todo_list list_mcp_resources list_mcp_resource_templates",
        delegation="""spawn_agent wait_agent close_agent resume_agent send_input send_message followup_task
            interrupt_agent list_agents list_agent_models""",
    ),
}
OWN_NAMESPACES = ("functions", "collaboration", "multi_agent_v1")
"""Groups of Codex's own tools, which are spelt as if they were MCP servers."""
_HANDING_IN = frozenset({"finish", "final_answer", "final_result", "submit", "attempt_completion", "task_complete"})
_CANCELLED = re.compile(r"(<tool_use_error>)?(Sibling tool call errored|Cancelled: parallel tool call)")


@lru_cache(maxsize=4096)
def identify(logged_name: str, harness: str | None = None) -> tuple[str | None, str, CallKind]:
    """The server, bare name and kind of a tool."""
    if logged_name.startswith("mcp__") or harness == "codex":  # Codex may leave the prefix out
        server, _, tool = logged_name.removeprefix("mcp__").partition("__")
        if server in OWN_NAMESPACES and tool and not logged_name.startswith("mcp__"):
            logged_name = tool
        elif server and tool:
            return server, tool, "tool"
    if logged_name in _SHELLS:
        return None, logged_name, "shell"
    return None, logged_name, HARNESSES.get(harness or "", {}).get(logged_name, "tool")


def hands_in(call: Call) -> bool:
    """Whether the call gives the agent's answer. It ends the run, so nothing comes back."""
    return call.tool in _HANDING_IN


def was_cancelled(call: Call) -> bool:
    """Whether the harness dropped the call because another that was issued with it had failed."""
    return call.status == "error" and bool(_CANCELLED.match(call.result_text))
