"""LangChain and LangGraph: `messages_to_dict`, `model_dump` and `dumps`. Content is in the provider's dialect."""

from collections.abc import Sequence

from tracelens.trace.building.content import Outcome, parse_arguments, string
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.messages.dialects import openai_chat
from tracelens.trace.readers.messages.parts import Part, PartTable, Reply, Request, Role, passed_over

NAME = "langchain"
_ROLES: dict[str, Role] = {"Human": "user", "AI": "agent", "System": "system", "Tool": "tool", "Function": "tool"}
ROLES: dict[str, Role] = {
    spelling: role
    for name, role in _ROLES.items()
    for spelling in (name.lower(), f"{name}Message", f"{name}MessageChunk")
}


def fields_of(record: Record) -> Record | None:
    """A message's own fields, whichever way it was saved, or None if the record is not one of LangChain's."""
    if "lc" in record and type(fields := record.get("kwargs")) is dict:
        fields = {"type": record["id"][-1], **fields}  # LangChain.js names only the class
    elif type(fields := record.get("data")) is dict and record.get("type") in (*ROLES, "chat"):
        fields = {**fields, "type": record["type"]}
    else:
        fields = record
    return fields if "content" in fields and (fields.get("type") in ROLES or "role" in fields) else None


def requests(message: Record) -> list[Request]:
    """With those whose arguments LangChain could not parse. Old versions kept calls only as the provider sent them."""
    calls = (*(message.get("tool_calls") or ()), *(message.get("invalid_tool_calls") or ()))
    return [openai_chat.request(call) for call in calls] or openai_chat.requests(message.get("additional_kwargs") or {})


def stop_reason(message: Record) -> str | None:
    about = message.get("response_metadata") or {}
    stop = about.get("finish_reason") or about.get("stop_reason") or about.get("stopReason") or about.get("status")
    return string(stop)


def is_a_piece(message: Record) -> bool:
    """Whether it is one chunk of a stream, whose calls may go on in the next. Chunks that were added up have an end."""
    return message["type"] == "AIMessageChunk" and not stop_reason(message) and message.get("chunk_position") != "last"


def _request(block: Record) -> Sequence[Part]:
    return (Request(block.get("id"), block["name"], parse_arguments(block.get("args"))),)


def _server_reply(block: Record) -> Sequence[Part]:
    outcome = Outcome(block.get("output"), "error" if block.get("status") == "error" else "ok", None, "output" in block)
    return (Reply(block.get("tool_call_id"), None, outcome),)


PARTS: PartTable = {
    "invalid_tool_call": _request,
    "server_tool_result": _server_reply,
    **passed_over("reasoning_content audio video media text-plain"),
}
