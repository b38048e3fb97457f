"""The Gemini API's contents, which Google's ADK keeps in its events. As in Bedrock, a part's field says what it is.

Every field has two spellings: the API's `functionCall` is the Python SDK's `function_call`.
"""

import re

from tracelens.trace.building.content import Outcome, parse_arguments
from tracelens.trace.building.envelopes import unwrapped_data
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import CallKind
from tracelens.trace.readers.api.fields import first
from tracelens.trace.readers.messages.parts import PartTable, Reply, Request, Unread, passed_over

NAME = "gemini"
ADK = "google-adk"
_ADK_PAUSES = ("adk_request_confirmation", "adk_request_credential", "adk_request_input")
_CODE = "code_execution"


def _request(call: Record) -> Request:
    """A call with no id is answered by name. One with no arguments has no field for them."""
    name, args = call["name"], call.get("args")
    if args is None and not any(value for field, value in call.items() if field not in ("id", "name")):
        args = {}
    kind: CallKind | None = "housekeeping" if name in _ADK_PAUSES else None
    return Request(call.get("id") or (name,), name, parse_arguments(args), kind=kind)


def _reply(reply: Record, wrappers: tuple[str, ...] = ("result", "output")) -> Reply | None:
    """A response must be an object, so any other result is put in one, under one of the `wrappers`."""
    name, result = reply.get("name"), reply.get("response")
    if type(result) is dict and len(result) == 1:
        if str(result.get("error")).startswith("This tool call requires confirmation"):
            return None  # the call is answered again once the user has decided
        result = next((result[name] for name in wrappers if name in result), result)
    outcome = unwrapped_data(result) if "response" in reply else Outcome(None, whole=False)
    return Reply(reply.get("id") or (name,), name, outcome, may_repeat=bool(reply.get("id")))


def _code_result(result: Record) -> Reply:
    failed = result.get("outcome") != "OUTCOME_OK"
    return Reply((_CODE,), _CODE, Outcome(result.get("output"), "error" if failed else "ok"))


def _server_request(call: Record) -> Request | Unread:
    if not (kind := first(call, ("toolType", "tool_type"))):  # other frameworks have a part of this name too
        return Unread("a part with the field 'tool_call'")
    name = first(call, ("toolName", "tool_name")) or kind.lower()
    return Request(call.get("id"), name, parse_arguments(call.get("args")))


def search(candidate: Record) -> Request | None:
    """A search that grounds an answer is not among its parts."""
    grounding = first(candidate, ("groundingMetadata", "grounding_metadata")) or {}
    queries = first(grounding, ("webSearchQueries", "web_search_queries"))
    return Request(None, "google_search", {"queries": queries}, outcome=Outcome(None, whole=False)) if queries else None


_FIELDS: PartTable = {
    "functionCall": _request,
    "functionResponse": _reply,
    "executableCode": lambda code: Request((_CODE,), _CODE, {"code": code["code"]}),
    "codeExecutionResult": _code_result,
    "toolCall": _server_request,
    "toolResponse": lambda reply: Reply(reply.get("id"), None, unwrapped_data(reply.get("response"))),
    **passed_over(
        """inlineData fileData thought thoughtSignature mediaResolution mediaProcessing audioTranscription partMetadata
        videoMetadata speechMetadata documentMetadata spreadsheetMetadata audioMetadata imageMetadata"""
    ),
}
FIELDS: PartTable = _FIELDS | {re.sub("(?=[A-Z])", "_", name).lower(): read for name, read in _FIELDS.items()}
# ADK wraps a result only under `result`, so there an `output` is the tool's own field.
ADK_FIELDS: PartTable = dict.fromkeys(("functionResponse", "function_response"), lambda one: _reply(one, ("result",)))
