"""Where a log's records keep their messages: requests, responses, a framework's saved state, and wrappers of these."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from tracelens.trace.accounting.shapes import could_hold_action, names_an_expectation
from tracelens.trace.accounting.written_calls import tagged_call
from tracelens.trace.building.content import string
from tracelens.trace.logs.documents import is_list
from tracelens.trace.logs.logfile import Record
from tracelens.trace.logs.records import BARE_LIST
from tracelens.trace.readers.api.declarations import declared_tools
from tracelens.trace.readers.messages.dialects import anthropic, bedrock, gemini, openai_chat, responses
from tracelens.trace.readers.messages.parsing import instructions_in, parse_candidate
from tracelens.trace.readers.messages.parts import Parsed, either

# A proxy's or a recorder's pair, a LangSmith run, and LangGraph's snapshot and checkpoint.
_WRAPPERS = ("request", "inputs", "response", "outputs", "values", "channel_values")
_LISTS = (
    *(BARE_LIST, "messages", "history", "input", "contents", "events"),
    *("automaticFunctionCallingHistory", "automatic_function_calling_history"),
)
_BODY_FIELDS = frozenset({*_WRAPPERS, *_LISTS, "choices", "candidates", "output", "stop_reason", "usage", "error"})
_INSTRUCTIONS = ("system", "instructions", "systemInstruction", "system_instruction", "system_prompt")
_SETTINGS = frozenset(
    """tools functions tool_choice function_call toolConfig tool_config config mcp_servers response_format text
    metadata usageMetadata usage_metadata state prompt context_management include tool_usage""".split()  # noqa: SIM905
)
_ERROR_FIELDS = frozenset({"error", "type", "request_id", "status", "status_code", "timestamp"})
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
    def tools(self) -> Any:
        fields = self.fields
        holders = (fields, fields.get("toolConfig"), fields.get("config"))
        return next(
            (one["tools"] for one in holders if type(one) is dict and one.get("tools")), fields.get("functions")
        )

    @property
    def instructions(self) -> str:
        holders = (self.fields, config) if type(config := self.fields.get("config")) is dict else (self.fields,)
        return instructions_in(next((one[name] for one in holders for name in _INSTRUCTIONS if one.get(name)), ""))

    @property
    def model(self) -> str | None:
        names = ("model", "modelId", "modelVersion", "model_version")
        return next(filter(None, (string(self.fields.get(name)) for name in names)), None)

    @property
    def usage(self) -> Any:
        return self.fields.get("usage") or either(self.fields, "usageMetadata", "usage_metadata")

    @property
    def conversation(self) -> str | None:
        """The id of a conversation that the server keeps, so that a request holds only what is new."""
        named = self.fields.get("conversation")
        return string(named.get("id") if type(named) is dict else named)


def bodies(record: Record) -> Sequence[Body]:
    """None at all for a record that is a single message, or something else."""
    if _BODY_FIELDS.isdisjoint(record) or "call_id" in record:
        return ()
    return list(_bodies(record))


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


def _bodies(record: Record) -> Iterator[Body]:
    own, found = _body(record), False
    if own.sent is not None or own.received is not None:
        yield own
    for name in _WRAPPERS:
        if type(inner := record.get(name)) is dict:
            body = _body(inner["body"] if type(inner.get("body")) is dict else inner)
            body.error = body.error or _http_error(inner)
            if body.sent is not None or body.received is not None or (body.error and name == "response"):
                found = True
                yield body
            elif name == "response" and found:
                yield Body(inner)
        elif name == "response" and found and name in record:
            yield Body({name: inner}) if inner else Body({}, error=own.error or "the last request has no response")
    if (found or record.keys() <= _ERROR_FIELDS) and (error := own.error or _http_error(record)):
        yield Body({}, error=error)


def _body(fields: Record) -> Body:
    body = Body(fields)
    if "role" not in fields and "call_id" not in fields:
        for name in _LISTS:
            if name == "events" and fields.keys().isdisjoint(("appName", "app_name")):  # only ADK's are messages
                continue
            if is_list(sent := fields.get(name)) and (sent or name == "input"):
                body.sent = sent
            elif type(sent) is str and name in ("input", "contents") and "type" not in fields:
                body.sent = [{"role": "user", "content": sent}]
            else:
                continue
            body.dialect = {"input": responses.NAME, "contents": gemini.NAME}.get(name)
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
        case {"role": "assistant", "content": _, "stop_reason": _} | {
            "role": "assistant",
            "type": "message",
            "usage": _,
        }:
            body.received, body.dialect = [fields], anthropic.NAME


def _http_error(record: Record) -> str | None:
    status = either(record, "status_code", "status")
    return f"the request failed with the status {status}" if type(status) is int and status >= 400 else None
