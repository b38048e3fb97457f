"""Claude Code's records beside the conversation: what they say of the run, and which of them hold no action."""

from typing import Any

from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import string, text_of
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import DeclaredTool
from tracelens.trace.readers.api.declarations import declared_tools

RECORDS_WITHOUT_ACTION = frozenset(
    """summary file-history-snapshot file-history-delta queue-operation permission-mode mode last-prompt ai-title
    custom-title tag agent-name agent-color agent-setting pr-link worktree-state cost-state tools-used api-request
    api-request-blob api-request-route content-replacement attribution-snapshot rate_limit_event stream_event
    tool_progress tool_use_summary auth_status prompt_suggestion control_request control_response
    control_cancel_request command_lifecycle keep_alive""".split()  # noqa: SIM905
)
BLOCKS_WITHOUT_ACTION = ("thinking", "redacted_thinking", "image", "document")


def is_out_of_turns(record: Record) -> bool:
    return bool(record.get("attachment", {}).get("type") == "max_turns_reached")


def describe(builder: TraceBuilder, record: Record) -> None:
    """Takes an `init` event, an attachment or the shape of a request, of the main agent's."""
    trace, attachment = builder.trace, record.get("attachment", {})
    if record["type"] == "system":
        trace.workspace = string(record.get("cwd"))
        trace.declared_tools = trace.declared_tools or [DeclaredTool(str(name)) for name in record.get("tools") or ()]
    elif "shape" in record:
        _instruct(builder, record["shape"].get("system"), record["shape"].get("tools"))
    elif attachment.get("type") == "prompt_snapshot":
        tools = [tool.get("schema") for tool in attachment.get("tools") or ()]
        _instruct(builder, attachment.get("systemPrompt"), tools)
    elif is_out_of_turns(record):
        builder.fail(f"the run reached its limit of turns ({attachment.get('maxTurns')})")


def _instruct(builder: TraceBuilder, instructions: Any, tools: Any) -> None:
    builder.trace.system_prompt = builder.trace.system_prompt or text_of(instructions) or None
    builder.declare(declared_tools(tools))
