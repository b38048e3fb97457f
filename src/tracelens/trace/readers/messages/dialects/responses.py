"""OpenAI's Responses API and Agents SDK. Each item is a message of one part."""

from contextlib import suppress

from tracelens.jsondata import decode
from tracelens.trace.building.content import Outcome
from tracelens.trace.building.envelopes import unwrapped
from tracelens.trace.logs.logfile import Record
from tracelens.trace.readers.api.fields import first
from tracelens.trace.readers.api.response_items import arguments_of, name_of, outcome_of, own_outcome, status_of
from tracelens.trace.readers.messages.parts import (
    Part,
    PartTable,
    Reply,
    Request,
    Summary,
    Unread,
    passed_over,
    text_part,
)

NAME = "openai-responses"
_ANSWERED_APART = "function custom_tool computer shell local_shell apply_patch clock video_read video_metadata".split()  # noqa: SIM905
_ANSWERED_IN_PLACE = "mcp web_search file_search code_interpreter image_generation".split()  # noqa: SIM905
_SEARCH = ("tool_search",)  # a search that the server runs has no call id


def _request(item: Record) -> Request:
    name, server = name_of(item)
    call_id = item.get("call_id") or item.get("callId") or item.get("id")
    request = Request(call_id, name, arguments_of(item), server, None, own_outcome(item))
    if caller := item.get("caller"):
        request.parent = caller.get("caller_id")
    if item["type"] == "mcp_call":
        request.approved_as = item.get("approval_request_id") or ()
    request.awaits_approval = item["type"] == "mcp_approval_request"
    return request


def _reply(item: Record) -> Reply:
    return Reply(item.get("call_id", item.get("id")), None, outcome_of(item))


def _function_reply(item: Record) -> Reply:
    """A function's output has no error flag. The SDK for JavaScript has names of its own."""
    outcome = unwrapped(item.get("output")) if "callId" in item else outcome_of(item)
    output, status = outcome.output, None if outcome.status == "ok" else outcome.status
    if type(output) is str and output.startswith('{"type":"text","text":'):  # an MCP tool's one block
        with suppress(ValueError):
            output = decode(output)["text"]
    return Reply(first(item, ("call_id", "callId")), None, Outcome(output, status, None, "output" in item))


def _hosted(item: Record) -> Part | None:
    """How the SDK for JavaScript keeps any tool that the provider ran."""
    if type(original := item.get("providerData")) is not dict or original.get("type") not in PARTS:
        return Unread(f"a hosted tool's call, {item.get('name')!r}")
    kept = {name: item[name] for name in ("id", "status", "output") if name in item}
    return PARTS[original["type"]](kept | original)


def _decision(item: Record) -> Reply | None:
    return None if item["approve"] else Reply(item["approval_request_id"], None, Outcome(item.get("reason"), "denied"))


def _program(item: Record) -> Request:
    """The calls that a program makes are items of their own, which name it as their caller."""
    return Request(item["call_id"], "program", {"code": item.get("code")}, kind="housekeeping")


def _search(item: Record) -> Request:
    return Request(item.get("call_id") or _SEARCH, "tool_search", arguments_of(item), kind="housekeeping")


def _reference(item: Record) -> Unread | None:
    is_reasoning = str(item.get("id")).startswith("rs_")
    return None if is_reasoning else Unread("a reference to an item that only the server has")


FROM_THE_MODEL: PartTable = {
    **{f"{tool}_call": _request for tool in (*_ANSWERED_APART, *_ANSWERED_IN_PLACE)},
    "hosted_tool_call": _hosted,
    "mcp_approval_request": _request,
    "program": _program,
    "tool_search_call": _search,
    "item_reference": _reference,
    "compaction": lambda item: Summary(),
    **passed_over("reasoning mcp_list_tools additional_tools configuration_update compaction_trigger"),
}
TO_THE_MODEL: PartTable = {
    **{f"{tool}_call_output": _reply for tool in _ANSWERED_APART},
    **dict.fromkeys(("function_call_output", "custom_tool_call_output", "function_call_result"), _function_reply),
    "mcp_approval_response": _decision,
    "program_output": lambda item: Reply(item["call_id"], None, Outcome(item.get("result"), status_of(item))),
    "tool_search_output": lambda item: Reply(item.get("call_id") or _SEARCH, None, outcome_of(item)),
}
PARTS: PartTable = {
    **FROM_THE_MODEL,
    **TO_THE_MODEL,
    **dict.fromkeys(("input_text", "output_text"), lambda part: text_part(part["text"])),
    **passed_over("input_image input_file summary_text reasoning_text"),
}
