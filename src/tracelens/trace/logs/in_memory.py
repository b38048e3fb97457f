"""A run that a program holds, as plain data or as a framework's own objects, as the JSON that it would save."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from tracelens.errors import LogError

# How to get the conversation from a result of pydantic-ai or of the OpenAI Agents SDK, and from a Gemini chat.
_CONVERSATION_METHODS = ("all_messages", "to_input_list", "get_history")


def as_json(run: object, name: str) -> bytes:
    """Bytes are taken to be a log already."""
    if isinstance(run, bytes | bytearray):
        return bytes(run)
    try:
        run = _conversation_of(run)
        return _encode(
            [one if type(one) is dict else _conversation_of(one) for one in run] if type(run) in (list, tuple) else run
        )
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise LogError(f"{name}: it cannot be turned into JSON: {error}") from None


def _conversation_of(run: Any) -> Any:
    if type(run) in (list, dict):
        return run
    for name in _CONVERSATION_METHODS:
        if callable(method := getattr(run, name, None)):
            return method()
    if hasattr(run, "_asdict"):  # LangGraph's snapshot
        return {"values": run._asdict().get("values")}
    if not hasattr(run, "model_dump") and isinstance(messages := getattr(run, "messages", None), list):
        # A LangChain history, or a Strands agent, which counts the old messages that it has dropped.
        dropped = getattr(getattr(run, "conversation_manager", None), "removed_message_count", 0)
        return [{"role": "user", "content": [{"summary": {}}]}, *messages] if dropped else messages
    is_stream = isinstance(run, Iterable) and iter(run) is run
    return list(run) if is_stream else run


def _plain(value: Any) -> object:
    """What is left as its repr can be a tool's result. In place of a message, it becomes a gap."""
    for name in ("model_dump", "to_dict", "export"):
        if callable(method := getattr(value, name, None)):
            return method()
    if callable(method := getattr(value, "to_json", None)) and isinstance(text := method(), str):
        return msgspec.json.decode(text)  # an OpenTelemetry span
    if isinstance(value, Mapping):
        return dict(value)
    for kind in (str, int, float):
        if isinstance(value, kind):
            return kind(value)
    return method() if callable(method := getattr(value, "tolist", None)) else repr(value)


_encode = msgspec.json.Encoder(enc_hook=_plain).encode
