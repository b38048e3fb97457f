"""Anthropic's Messages API."""

from collections.abc import Sequence

from tracelens.trace.building.content import Outcome, parse_arguments
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.api.anthropic_blocks import CALL_BLOCKS, outcome_of
from tracelens.trace.readers.messages.parts import Part, PartTable, Reply, Request, Summary, passed_over

NAME = "anthropic-messages"
_SERVER_TOOLS = "mcp web_search web_fetch code_execution bash_code_execution text_editor_code_execution tool_search"


def _request(block: Record) -> Sequence[Part]:
    return (Request(block.get("id"), block["name"], parse_arguments(block.get("input")), block.get("server_name")),)


def reply(block: Record) -> Sequence[Part]:
    outcome = outcome_of(block)
    # The flag is for the user's own loop to set, and many never do.
    if block["type"] == "tool_result" and block.get("is_error") is None:
        outcome = Outcome(outcome.output, None)
    return (Reply(block.get("tool_use_id"), None, outcome),)


PARTS: PartTable = {
    **dict.fromkeys(CALL_BLOCKS, _request),
    **dict.fromkeys(["tool_result", *(f"{tool}_tool_result" for tool in _SERVER_TOOLS.split())], reply),
    "compaction": lambda block: (Summary(),),
    **passed_over("thinking redacted_thinking image document search_result container_upload tool_reference"),
}
