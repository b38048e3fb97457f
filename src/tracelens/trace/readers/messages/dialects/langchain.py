"""LangChain and LangGraph: `messages_to_dict`, `model_dump` and `dumps`. Content is in the provider's dialect."""

from tracelens.trace.building.content import Outcome
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.messages.dialects import openai_chat
from tracelens.trace.readers.messages.parts import PartTable, Reply, Request, Role, call_in, passed_over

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


def _server_reply(block: Record) -> Reply:
    outcome = Outcome(block.get("output"), "error" if block.get("status") == "error" else "ok", None, "output" in block)
    return Reply(block.get("tool_call_id"), None, outcome)


PARTS: PartTable = {
    "invalid_tool_call": call_in("id", "name", "args"),
    "server_tool_result": _server_reply,
    **passed_over("reasoning_content audio video media text-plain"),
}
