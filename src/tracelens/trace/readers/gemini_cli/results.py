"""Gemini CLI calls a command a success whatever its exit code, so how a call ended is partly read from its text."""

import re

from tracelens.trace.building.content import Outcome, text_of
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import Call

_REFUSAL = re.compile(r"\[Operation Cancelled\]|Tool execution (denied|blocked)|Command rejected|.{0,200} denied by ")
_OUTPUT = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): ", re.DOTALL)
_TRAILER = re.compile(r"(Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
_STOPPED = ("Command was automatically cancelled", "Command was cancelled")
_SERVER = re.compile(r"(.+) \((.+) MCP Server\)")


def name_of(logged: str, shown: object = None) -> tuple[str, str | None]:
    """The tool and its MCP server. Their names are joined by one underscore, so the name on screen is asked first."""
    if type(shown) is str and (parts := _SERVER.fullmatch(shown)):
        return parts[1], parts[2]
    server, _, tool = logged.removeprefix("mcp_").partition("_")
    return (tool, server) if logged.startswith("mcp_") and server and tool else (logged, None)


def failure(message: str) -> Outcome:
    return Outcome(message, "denied" if _REFUSAL.match(message) else "error")


def outcome_of(call: Call, response: Record) -> Outcome:
    """The outcome of a call, from the response that was sent to the model."""
    if error := response.get("error"):
        return failure(error if type(error) is str else text_of(error.get("message")))
    output = response.get("output", response)
    if type(output) is not str:
        return Outcome(output)
    if output.startswith("<untrusted_context>\n"):
        output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if call.kind == "shell":
        return command_outcome(output)
    return Outcome(output, whole=not output.startswith(("<tool_output_masked>", "Output too large.")))


def command_outcome(text: str) -> Outcome:
    """Newer versions leave the exit code out when it is 0."""
    if text.startswith(_STOPPED):
        return Outcome(text, "error")
    fields: dict[str, str] = {}
    while (trailer := _TRAILER.fullmatch(text, text.rfind("\n") + 1)) and trailer.start() and trailer[1] not in fields:
        if trailer[1] == "Error" and trailer[2] != "(none)":  # the command may have printed this itself
            break
        fields[trailer[1]], text = trailer[2], text[: trailer.start() - 1]
    opening, code = _OUTPUT.match(text), fields.get("Exit Code", "0")
    output = text[opening.end() :] if opening else text
    if not code.lstrip("-").isdigit() or fields.get("Signal", "(none)") != "(none)":
        return Outcome(output, "error")
    return Outcome("" if output == "(empty)" else output, "ok", int(code) if opening or fields else None, bool(opening))
