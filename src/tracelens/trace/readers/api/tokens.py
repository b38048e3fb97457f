"""The counts of tokens that a response gives, in any dialect."""

from tracelens.trace.building.content import logged_count
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.api.anthropic_blocks import INPUT_TOKENS

# The first field of a row tells the dialect, and the row adds up to the whole count.
_SENT = (
    ("prompt_tokens",),
    INPUT_TOKENS,
    ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
    ("promptTokenCount", "toolUsePromptTokenCount"),
    ("prompt_token_count", "tool_use_prompt_token_count"),
    ("request_tokens",),
)
_RECEIVED = (
    ("output_tokens",),
    ("completion_tokens",),
    ("outputTokens",),
    ("candidatesTokenCount", "thoughtsTokenCount"),
    ("candidates_token_count", "thoughts_token_count"),
    ("response_tokens",),
)


def tokens_in(usage: Record) -> tuple[int | None, int | None]:
    """Those sent, with the cache, and those received."""
    return _count(usage, _SENT), _count(usage, _RECEIVED)


def _count(usage: Record, rows: tuple[tuple[str, ...], ...]) -> int | None:
    for names in rows:
        if usage.get(names[0]) is not None:
            return logged_count(usage, *names)
    return None
