"""Takes a tool's own result out of the envelope that a framework has put it in."""

from typing import Any

from tracelens.trace.building.content import Outcome, result_of
from tracelens.trace.model import CallStatus

_MCP_FIELDS = frozenset(
    {"content", "isError", "is_error", "structuredContent", "structured_content", "_meta", "meta", "resultType"}
    | {"result_type"}
)
# The AI SDK's `output`, by its type.
_TYPED: dict[str, CallStatus | None] = {
    **dict.fromkeys(("text", "json", "content")),
    **dict.fromkeys(("error-text", "error-json"), "error"),
    "execution-denied": "denied",
}
_TYPED_FIELDS = frozenset({"type", "value", "reason", "providerOptions"})


def unwrapped(value: Any, failed: bool = False) -> Outcome:
    """A tool's own result, without the envelope of MCP, LangChain, Bedrock or the AI SDK.

    A framework reports success whenever the tool did not raise, so then the status is still read from the result.
    """
    status: CallStatus | None = "error" if failed else None
    if type(value) is list:
        return Outcome(_content(value), status)
    if type(value) is not dict:
        return Outcome(value, status)
    if value.get("lc") == 1 and type(inner := value.get("kwargs")) is dict and "tool_call_id" in inner:
        value = inner
    if "content" in value:
        if "tool_call_id" in value or "toolUseId" in value:
            return unwrapped(value["content"], failed or value.get("status") == "error")
        if value.keys() <= _MCP_FIELDS and _is_content(value["content"]) and (value["content"] or len(value) > 1):
            structured = value.get("structuredContent") or value.get("structured_content")
            failed = failed or bool(value.get("isError") or value.get("is_error"))
            return Outcome(structured or _content(value["content"]), "error" if failed else None)
    elif type(kind := value.get("type")) is str:
        if kind in _TYPED and value.keys() <= _TYPED_FIELDS and ("value" in value or _TYPED[kind] == "denied"):
            inner = value.get("value", value.get("reason"))
            outcome = unwrapped_data(inner, failed) if kind.endswith("json") else unwrapped(inner, failed)
            return outcome.but(status=_TYPED[kind] or outcome.status)
        if kind == "text" and value.keys() == {"type", "text"}:
            return Outcome(value["text"], status)
    return Outcome(value, status)


def unwrapped_data(value: Any, failed: bool = False) -> Outcome:
    """The outcome of a result that a framework kept as the tool returned it. Only MCP's envelope can be around it."""
    if type(value) is dict and "content" in value:
        return unwrapped(value, failed)
    return Outcome(value, "error" if failed else None)


_PART_TYPES = ("text", "input_text", "output_text", "image", "image_url", "input_image", "input_file", "audio")
_PART_TYPES_OF_MCP = (*_PART_TYPES, "document", "resource", "resource_link")


def _is_content(value: Any) -> bool:
    """Whether it is a list of content blocks, and not a tool's own rows that happen to have a field called `text`."""
    return type(value) is list and all(
        type(part) is dict and (part.get("type") in _PART_TYPES_OF_MCP or part.keys() == {"text"}) for part in value
    )


def _content(parts: list[Any]) -> Any:
    if len(parts) == 1 and type(parts[0]) is dict and parts[0].keys() == {"json"}:
        return parts[0]["json"]
    return result_of(parts) if parts and _is_content(parts) else parts
