"""The messages of OpenTelemetry's GenAI conventions. LangChain's standard blocks have the same names for calls."""

from collections.abc import Sequence

from tracelens.trace.building.content import parse_arguments
from tracelens.trace.building.envelopes import unwrapped
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.messages.parts import Part, PartTable, Reply, Request, either, passed_over

NAME = "genai-messages"


def _request(part: Record) -> Sequence[Part]:
    arguments = part["server_tool_call"] if "server_tool_call" in part else either(part, "arguments", "args")
    return (Request(part.get("id"), part["name"], parse_arguments(arguments)),)


def _reply(part: Record) -> Sequence[Part]:
    """Recording a result is optional, and producers differ on its name."""
    field = next((name for name in ("response", "result", "server_tool_call_response") if name in part), "")
    return (Reply(part.get("id"), part.get("name"), unwrapped(part.get(field)).but(whole=bool(field))),)


PARTS: PartTable = {
    **dict.fromkeys(("tool_call", "server_tool_call"), _request),
    **dict.fromkeys(("tool_call_response", "server_tool_call_response"), _reply),
    **passed_over("blob uri binary image-url audio-url video-url document-url"),
}
