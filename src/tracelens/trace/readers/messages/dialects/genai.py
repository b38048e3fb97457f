"""The messages of OpenTelemetry's GenAI conventions. LangChain's standard blocks have the same names for calls."""

from tracelens.trace.building.envelopes import unwrapped
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.messages.parts import PartTable, Reply, call_in, passed_over

NAME = "genai-messages"


def _reply(part: Record) -> Reply:
    """Recording a result is optional, and producers differ on its name."""
    field = next((name for name in ("response", "result", "server_tool_call_response") if name in part), "")
    return Reply(part.get("id"), part.get("name"), unwrapped(part.get(field)).but(whole=bool(field)))


PARTS: PartTable = {
    **dict.fromkeys(("tool_call", "server_tool_call"), call_in("id", "name", "server_tool_call", "arguments", "args")),
    **dict.fromkeys(("tool_call_response", "server_tool_call_response"), _reply),
    **passed_over("blob uri binary image-url audio-url video-url document-url"),
}
