"""OpenAI's chat API, and the many servers that copy it. Its calls and results are fields of a message, not parts."""

from tracelens.trace.building.content import Outcome, parse_arguments, string
from tracelens.trace.building.envelopes import unwrapped
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import CallStatus
from tracelens.trace.readers.api.fields import first
from tracelens.trace.readers.messages.parts import Reply, Request, passed_over

NAME = "openai-chat"
# The API has no error flag, so frameworks add their own.
_ERROR_FLAGS = ("is_error", "isError", "error", "tool_call_error")
PARTS = passed_over("image_url input_audio file reference")


def requests(message: Record) -> list[Request]:
    """A call of the older form has no id, and is answered by name."""
    if calls := message.get("tool_calls"):
        return list(map(request, calls))
    return [request(older | {"id": older["name"]})] if (older := message.get("function_call")) else []


def request(call: Record) -> Request:
    if custom := call.get("custom"):
        return Request(call.get("id"), custom["name"], {"input": custom["input"]} if "input" in custom else None)
    function = call.get("function") or call  # LangChain has no inner object, and says `args`
    return Request(call.get("id"), function["name"], parse_arguments(first(function, ("arguments", "args"))))


def reply(message: Record) -> Reply:
    name = string(message.get("name"))
    if message.get("role") == "function" or message.get("type") == "function":
        call_id = name
    else:
        call_id = message.get("tool_call_id") or next(iter(message.get("tool_call_ids") or ()), None)
        call_id = call_id or (None if "type" in message else message.get("id"))
    result = message.get("content")
    if type(result) is list:  # it is a list of parts, except that LangChain passes a tool's own list on as it is
        result = unwrapped(result).output if result or "type" in message else ""
    failed = message.get("status") == "error" or any(map(message.get, _ERROR_FLAGS))
    status: CallStatus | None = "error" if failed else "ok" if message.get("is_error") is False else None
    return Reply(call_id, name, Outcome(result, status, None, "content" in message))
