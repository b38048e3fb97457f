"""Anthropic's Messages API."""

from tracelens.trace.building.content import Outcome, parse_arguments
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.api.anthropic_blocks import CALL_BLOCKS, outcome_of
from tracelens.trace.readers.messages.parts import PartTable, Reply, Request, Summary, passed_over

NAME = "anthropic-messages"


def _request(block: Record) -> Request:
    return Request(block.get("id"), block["name"], parse_arguments(block.get("input")), block.get("server_name"))


def reply(block: Record) -> Reply:
    """Each tool that the provider runs has a type of result of its own, whose name ends in `_tool_result`."""
    outcome = outcome_of(block)
    # The flag is for the user's own loop to set, and many never do.
    if block["type"] == "tool_result" and block.get("is_error") is None:
        outcome = Outcome(outcome.output, None)
    return Reply(block.get("tool_use_id"), None, outcome)


PARTS: PartTable = {
    **dict.fromkeys(CALL_BLOCKS, _request),
    "tool_result": reply,
    "compaction": lambda block: Summary(),
    **passed_over("thinking redacted_thinking image document search_result container_upload tool_reference"),
}
