"""The readers, in the order that they are asked. Each is a module with `recognises(log)` and `read(log)`."""

# A format with a mark of its own comes before the plain message lists, since most logs hold such lists inside them.
# Chat is last: a conversation with no calls looks the same in every API.
READERS = [
    "native",
    "claude_code",
    "codex_rollout",
    "codex_exec",
    "tau",
    "otel",
    "atif",
    "inspect_log",
    "responses",
    "anthropic_messages",
    "chat",
]
