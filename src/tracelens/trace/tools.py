"""What the harnesses' own tools are, so that one suite serves every harness."""

import re
from functools import lru_cache

from tracelens.lazy_regex import lazy_regex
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
        housekeeping="""exec wait tool_search update_plan todo_list list_mcp_resources list_mcp_resource_templates
            sleep curr_time send_message_to_user_async request_user_input_async""",
        delegation="""spawn_agent wait_agent close_agent resume_agent send_input send_message followup_task
            interrupt_agent list_agents list_agent_models""",
    ),
    "gemini-cli": _kinds(
        housekeeping="""write_todos update_topic activate_skill enter_plan_mode exit_plan_mode get_internal_docs
            list_mcp_resources complete_task tracker_create_task tracker_update_task tracker_get_task
            tracker_list_tasks tracker_add_dependency tracker_visualize""",
        delegation="invoke_agent delegate_to_agent codebase_investigator generalist cli_help",
    ),
    "opencode": _kinds(housekeeping="todowrite todoread skill batch plan_enter plan_exit", delegation="task"),
}
OWN_NAMESPACES = ("functions", "collaboration", "multi_agent_v1", "clock")
"""Groups of Codex's own tools, which are spelt as if they were MCP servers."""
_HANDS_IN = lazy_regex(
    r"""(?ix) finish | submit (_?(answer|solution))? | final_?(answer|result|output|response) \w*
    | attempt_completion | (mark_)?task_?(complete|done) | set_model_response"""
)
# Harnesses stop after these too. An ordinary tool may have such a name, so one that gets no result is still a fault.
_STOPS = lazy_regex(
    r"""(?ix) (finish|submit|respond|done|terminate) (_?(task|answer|solution|result|response|patch))?
    | end_?(call|chat|conversation|session|turn) | exit_loop
    | (transfer|hand_?off|escalate)_?to \w+ | hand_?off | escalate"""
)
# What LangChain and Strands answer to the tool that carries a structured answer, which is named after its schema.
_ANSWER_TAKEN = lazy_regex(r"Returning structured response|Successfully validated \w+ structured output")
SUBMITS = re.compile(r"COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
"""What mini-swe-agent prints to hand in its work."""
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
    """Whether the call gives the agent's answer. It ends the run, so nothing need come back."""
    if call.kind == "shell":
        return bool(SUBMITS.search(str(call.args.get("command"))))
    return bool(_HANDS_IN.fullmatch(call.tool))


def ended_the_run(call: Call) -> bool:
    """Whether a harness may stop at the call's result: it took the answer, or someone else took the conversation."""
    is_final = hands_in(call) or _STOPS.fullmatch(call.tool) or _ANSWER_TAKEN.match(call.result_text)
    return call.status == "ok" and bool(is_final)


def was_cancelled(call: Call) -> bool:
    """Whether the harness dropped the call because another that was issued with it had failed."""
    return call.status == "error" and bool(_CANCELLED.match(call.result_text))
