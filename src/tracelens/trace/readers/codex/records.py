"""The records of a rollout that hold no call: which they are, and what they say of how a turn ended."""

from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import text_of
from tracelens.trace.logs.logfile import LogFile, Record

# Some of these do speak of a call, which an item or a closing event of its own then tells of in full.
_NO_ACTION = frozenset(
    """turn_context compacted world_state token_usage_record inter_agent_communication_metadata ghost_snapshot
    compaction agent_message agent_reasoning user_message thread_settings_applied thread_rolled_back item_started
    context_compacted turn_diff plan_update guardian_assessment terminal_interaction exec_command_output_delta
    exec_approval_request apply_patch_approval_request dynamic_tool_call_request dynamic_tool_call_response
    mcp_startup_update mcp_startup_complete mcp_list_tools_response error collab_close_end collab_waiting_end
    collab_resume_end collab_agent_interaction_end image_generation_end hook_started hook_completed
    AgentMessage Reasoning Plan ContextCompaction HookPrompt DynamicToolCall ImageGeneration""".split()  # noqa: SIM905
)
_USERS_STOPS = (None, "interrupted", "replaced", "review_ended")


def account_for(record: Record, builder: TraceBuilder, log: LogFile) -> None:
    """Takes a record, an event or an item that the reader has no use for."""
    kind = record.get("type")
    if kind is None and "record_type" not in record:
        builder.unread("a record with no type")
    elif kind not in _NO_ACTION and not str(kind).endswith("_begin"):
        builder.unknown_record(record, log.place)


def failure_in(ending: Record) -> str | None:
    """Why a turn failed, from an event that starts or ends one. None if the event reports no failure."""
    if error := ending.get("error"):
        return f"a turn failed: {text_of(error.get('message') if type(error) is dict else error)}"
    if ending["type"] == "turn_aborted" and ending.get("reason") not in _USERS_STOPS:
        return f"Codex stopped the turn ({ending['reason']})"
    return None
