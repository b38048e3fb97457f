"""Where a log's records keep their messages: requests, responses, a framework's saved state, and wrappers of these."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from tracelens.trace.accounting.shapes import could_hold_action, names_an_expectation
from tracelens.trace.accounting.written_calls import tagged_call
from tracelens.trace.building.content import string
from tracelens.trace.logs.documents import is_list
from tracelens.trace.logs.logfile import Record
from tracelens.trace.logs.records import BARE_LIST
from tracelens.trace.readers.api.declarations import declared_tools
from tracelens.trace.readers.api.fields import first
from tracelens.trace.readers.messages.dialects import anthropic, bedrock, gemini, openai_chat, responses
from tracelens.trace.readers.messages.parsing import instructions_in, parse_candidate
from tracelens.trace.readers.messages.parts import Parsed

# A proxy's or a recorder's pair, a LangSmith run, and LangGraph's snapshot and checkpoint.
_WRAPPERS = ("request", "inputs", "response", "outputs", "values", "channel_values")
_LISTS = (
    *(BARE_LIST, "messages", "history", "input", "contents", "events"),
    *("automaticFunctionCallingHistory", "automatic_function_calling_history"),
)
_INSTRUCTIONS = ("system", "instructions", "systemInstruction", "system_instruction", "system_prompt")
_SETTINGS = frozenset(
    """tools functions tool_choice function_call toolConfig tool_config config mcp_servers response_format text
    metadata usageMetadata usage_metadata state prompt context_management include tool_usage""".split()  # noqa: SIM905
)
_ERROR_FIELDS = frozenset({"error", "type", "request_id", "status", "status_code", "timestamp"})
_BODY_FIELDS = {*_WRAPPERS, *_LISTS, "choices", "candidates", "output", "stop_reason", "usage"}
_BODY_FIELDS |= {"error", "status", "status_code"}
_ACCOUNTED_FOR = _SETTINGS | {*_INSTRUCTIONS, "choices", "candidates", "usage", "error"}


class Body(Struct, gc=False):
    fields: Record
    sent: Sequence[Any] | None = None
    """The conversation so far."""
    received: Sequence[Record | Parsed] | None = None
    dialect: str | None = None
    stop: str | None = None
    error: str | None = None

    @property
    def has_messages(self) -> bool:
        return self.sent is not None or self.received is not None

    @property
    def tools(self) -> Any:
        return self._setting("tools", "functions")

    @property
    def instructions(self) -> str:
        return instructions_in(self._setting(*_INSTRUCTIONS))

    def _setting(self, *names: str) -> Any:
        holders = (self.fields, self.fields.get("toolConfig"), self.fields.get("config"))
        return next((one[name] for one in holders if type(one) is dict for name in names if one.get(name)), None)

    @property
    def model(self) -> str | None:
        return string(first(self.fields, ("model", "modelId", "modelVersion", "model_version")))

    @property
    def usage(self) -> Any:
        return first(self.fields, ("usage", "usageMetadata", "usage_metadata"))

    @property
    def conversation(self) -> str | None:
        """The id of a conversation that the server keeps, so that a request holds only what is new."""
        named = self.fields.get("conversation")
        return string(named.get("id") if type(named) is dict else named)


def bodies(record: Record) -> list[Body]:
    """None at all for a record that is a single message, or something else."""
    if _BODY_FIELDS.isdisjoint(record) or "call_id" in record:
        return []
    own, wrapped = _body(record), list[Body]()
    for name in filter(record.__contains__, _WRAPPERS):
        if type(inner := record[name]) is dict:
            body = _body(inner["body"] if type(inner.get("body")) is dict else inner)
            body.error = body.error or _http_error(inner)
            if body.has_messages or (body.error and name == "response"):
                wrapped.append(body)
            elif name == "response" and wrapped:
                wrapped.append(Body(inner))
        elif name == "response" and wrapped:
            lack = own.error or "the last request has no response"
            wrapped.append(Body({name: inner}) if inner else Body({}, error=lack))
    if (wrapped or record.keys() <= _ERROR_FIELDS) and (error := own.error or _http_error(record)):
        wrapped.append(Body({}, error=error))
    return [own, *wrapped] if own.has_messages else wrapped


def suspect_field(record: Record, found: Sequence[Body]) -> str | None:
    """A field beside the messages that was not read, and that may be where the log keeps its calls."""
    read = {id(part) for body in found for part in (body.fields, body.sent, body.received) if part is not None}
    for holder in (record, *(body.fields for body in found if body.fields is not record)):
        for name, value in holder.items():
            if name not in _ACCOUNTED_FOR and id(value) not in read and not names_an_expectation(name):
                inner = value.get("body") if type(value) is dict else None
                if id(inner) not in read and _may_hold_calls(name, value):
                    return name
    return None


def _may_hold_calls(name: str, value: object) -> bool:
    if type(value) is str:
        return bool(tagged_call(value))
    if (tools := declared_tools(value)) and all(tool.schema and "type" in tool.schema for tool in tools):
        return False
    return (type(value) is dict or is_list(value)) and could_hold_action({name: value})


def _body(fields: Record) -> Body:
    body = Body(fields)
    for name in () if "role" in fields or "call_id" in fields else _LISTS:
        sent = fields.get(name)
        if type(sent) is str and name in ("input", "contents") and "type" not in fields:
            sent = [{"role": "user", "content": sent}]
        is_of_messages = name != "events" or "appName" in fields or "app_name" in fields  # only ADK's events are
        if is_of_messages and is_list(sent) and (sent or name == "input"):
            body.sent, body.dialect = sent, {"input": responses.NAME, "contents": gemini.NAME}.get(name)
            break
    # A run that was saved whole may say how it ended. A status of "failed" may be no more than its grade.
    status = fields.get("status") if fields.get("status") in ("error", "timeout", "timed_out") else None
    body.stop = fields.get("stop_reason") or fields.get("finish_reason") or fields.get("termination_reason") or status
    _add_response(body)
    if error := fields.get("error"):
        message = error.get("message") or error.get("type") or error.get("code") if type(error) is dict else error
        body.error = f"the request failed: {message}"
    return body


def _add_response(body: Body) -> None:
    match fields := body.fields:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            body.received, body.dialect = [{"role": "assistant", **message}], openai_chat.NAME
            body.stop = choice.get("finish_reason")
        case {"output": list(items)} if fields.get("object") == "response" or (items and "type" not in fields):
            body.received, body.dialect = items, responses.NAME
            body.stop = (fields.get("incomplete_details") or {}).get("reason") or fields.get("status")
        case {"output": {"message": dict(message)}}:
            body.received, body.dialect, body.stop = [message], bedrock.NAME, fields.get("stopReason")
        case {"candidates": [dict(candidate), *_]} if candidate.keys() & {"content", "finishReason", "finish_reason"}:
            body.received, body.dialect = [parse_candidate(candidate)], gemini.NAME
        case {"role": "assistant", "content": _, "stop_reason": _}:
            body.received, body.dialect = [fields], anthropic.NAME
        case {"role": "assistant", "type": "message", "usage": _}:
            body.received, body.dialect = [fields], anthropic.NAME


def _http_error(record: Record) -> str | None:
    status = first(record, ("status_code", "status"))
    return f"the request failed with the status {status}" if type(status) is int and status >= 400 else None
