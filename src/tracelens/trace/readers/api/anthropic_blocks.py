"""The content blocks of Anthropic's Messages API, which Claude Code's logs hold too."""

from typing import Any

from tracelens.trace.building.content import Outcome, count, result_of
from tracelens.trace.logs.logfile import Record

CALL_BLOCKS = frozenset({"tool_use", "server_tool_use", "mcp_tool_use"})
INPUT_TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
"""The first leaves the cache out."""


def blocks_of(message: Record) -> list[Record]:
    content = message["content"]
    return [{"type": "text", "text": content}] if type(content) is str else content or []


def outcome_of(block: Record) -> Outcome:
    content: Any = block.get("content", "")
    failed, exit_code = bool(block.get("is_error")), None
    if type(content) is dict and block["type"] != "tool_result":
        failed = failed or str(content.get("type")).endswith("_error")
        if type(content.get("return_code")) is int:
            exit_code = content["return_code"]
            content = (content.get("stdout") or "") + (content.get("stderr") or "")
    return Outcome(result_of(content), "error" if failed or exit_code else "ok", exit_code)


def input_tokens(usage: Record) -> int:
    fresh, read, written = INPUT_TOKENS
    return count(usage.get(fresh)) + count(usage.get(read)) + count(usage.get(written))
