"""What the harnesses' own tools are, so that one suite serves every harness."""

from functools import lru_cache

from tracelens.trace.model import Call, CallKind

_SHELL = "Bash PowerShell bash shell shell_command exec_command local_shell command_execution"
_HOUSEKEEPING = """ToolSearch TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet EnterPlanMode ExitPlanMode
    exit_plan_mode Skill SlashCommand ListMcpResourcesTool tool_search update_plan todo_list list_mcp_resources
    list_mcp_resource_templates"""
_DELEGATION = """Task Agent Workflow TaskOutput TaskStop SendMessage ListAgents spawn_agent wait_agent close_agent
    resume_agent send_input"""
_KINDS: dict[str, CallKind] = {
    **dict.fromkeys(_SHELL.split(), "shell"),
    **dict.fromkeys(_HOUSEKEEPING.split(), "housekeeping"),
    **dict.fromkeys(_DELEGATION.split(), "delegation"),
}
_READ_ONLY = frozenset(
    {"Read", "Glob", "Grep", "LS", "NotebookRead", "WebFetch", "WebSearch", "web_search", "view_image"}
)


@lru_cache(maxsize=4096)
def identify(logged_name: str) -> tuple[str | None, str, CallKind]:
    """The server, bare name and kind of a tool."""
    if logged_name.startswith("mcp__"):
        server, _, tool = logged_name.removeprefix("mcp__").partition("__")
        if tool:
            return server, tool, "tool"
    return None, logged_name, _KINDS.get(logged_name, "tool")


def known_read_only(call: Call) -> bool:
    return call.kind == "housekeeping" or (call.server is None and call.tool in _READ_ONLY)
