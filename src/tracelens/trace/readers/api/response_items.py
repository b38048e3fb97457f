"""The items of OpenAI's Responses API, which Codex's rollouts hold too."""

from typing import Any

from tracelens.trace.building.content import Outcome, parse_arguments, result_of, text_of
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import CallStatus
from tracelens.trace.tools import OWN_NAMESPACES

# The provider runs these, and one item holds both the call and whatever is told of its result.
_RESULT_FIELDS = {
    "mcp_call": "output",
    "web_search_call": "results",
    "file_search_call": "results",
    "code_interpreter_call": "outputs",
    "image_generation_call": "result",
}
_NAMED = frozenset({"function_call", "custom_tool_call", "mcp_call", "mcp_approval_request"})
_NOT_ARGUMENTS = {"type", "id", "call_id", "status", "pending_safety_checks", "container_id", *_RESULT_FIELDS.values()}
_STATUSES: dict[object, CallStatus] = {"failed": "error", "incomplete": "error", "declined": "denied"}
UNFINISHED = ("in_progress", "searching", "calling", "interpreting", "generating")


def status_of(item: Record) -> CallStatus:
    return _STATUSES.get(item.get("status"), "ok")


def message_text(item: Record) -> str:
    content = item.get("content")
    return text_of(content) or (text_of([part.get("refusal") for part in content]) if type(content) is list else "")


def name_of(item: Record) -> tuple[str, str | None]:
    """A call's tool and its MCP server."""
    name = item["name"] if item["type"] in _NAMED else item.get("name") or item["type"].removesuffix("_call")
    if (namespace := item.get("namespace")) and namespace not in OWN_NAMESPACES:
        return name.lstrip("_"), namespace.removeprefix("mcp__").rstrip("_")
    return name, item.get("server_label")


def arguments_of(item: Record) -> dict[str, Any] | None:
    if "arguments" in item:
        return parse_arguments(item["arguments"])
    if "input" in item:
        return {"input": item["input"]}
    if item["type"] in _NAMED:
        return None
    action = item.get("action") or item.get("operation")
    if type(action) is dict:
        return {name: value for name, value in action.items() if value is not None}
    return {name: value for name, value in item.items() if name not in _NOT_ARGUMENTS}


def own_outcome(item: Record) -> Outcome | None:
    """The outcome of a call whose item also holds its result. None for any other call."""
    if item["type"] not in _RESULT_FIELDS or item.get("status") in UNFINISHED:
        return None
    if error := item.get("error"):
        return Outcome(
            error.get("message") or result_of(error.get("content")) if type(error) is dict else error, "error"
        )
    output = None if item["type"] == "image_generation_call" else item.get(_RESULT_FIELDS[item["type"]])
    return Outcome(output, status_of(item), whole=output is not None)


def outcome_of(item: Record) -> Outcome:
    """The outcome that an output item reports. A function's output has no error flag."""
    output = item.get("output", item.get("tools"))
    if item["type"] != "shell_call_output" or type(output) is not list:
        return Outcome(result_of(output), status_of(item))
    ends = [command.get("outcome") or {} for command in output]
    code = next((end["exit_code"] for end in ends if type(end.get("exit_code")) is int and end["exit_code"]), 0)
    timed_out = any(end.get("type") == "timeout" for end in ends)
    text = "".join((command.get("stdout") or "") + (command.get("stderr") or "") for command in output)
    return Outcome(text, "error" if code or timed_out else "ok", None if timed_out else code)
