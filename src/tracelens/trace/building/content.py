"""The shapes that arguments, messages, results, counts and times take in most formats."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from tracelens.jsondata import parsed
from tracelens.trace.model import CallStatus


class Outcome(msgspec.Struct, frozen=True, gc=False):
    """A call's result and status, without what its harness wrapped around them."""

    output: Any
    status: CallStatus | None = "ok"
    """None where the log has no error flag. The status is then read from the result."""
    exit_code: int | None = None
    whole: bool = True

    def but(self, **changes: Any) -> "Outcome":
        return msgspec.structs.replace(self, **changes)


def parse_arguments(raw: Any) -> dict[str, Any] | None:
    """None if the log lacks them. What is not a JSON object, such as a patch or broken JSON, is kept as `input`."""
    value = (parsed(raw) if raw.strip() else {}) if isinstance(raw, str) else raw
    if type(value) is dict:
        return value
    return None if raw is None else {"input": raw}


def text_of(content: Any) -> str:
    """The text of a string or of a list of parts."""
    if isinstance(content, list):
        return "\n".join(text for part in content if (text := text_of(part)))
    value = content.get("text") if isinstance(content, dict) else content
    return value if isinstance(value, str) else ""


def result_of(content: Any) -> Any:
    """A result that is text, as text. Other parts are kept as data, less the bytes of any image or file."""
    if type(content) is not list:
        return content
    if len(content) == 1 and type(content[0]) is dict and type(text := content[0].get("text")) is str:
        return text
    if content and all(type(part) is dict and type(part.get("document")) is dict for part in content):  # Cohere
        documents = [part["document"].get("data", "[document]") for part in content]
        return documents[0] if len(documents) == 1 else documents
    parts = [f"[{part['type']}]" if _is_media(part) else part for part in content]
    plain = all(type(part) is dict and (type(part.get("text")) is str or _is_media(part)) for part in content)
    return text_of(parts) if plain else parts


def _is_media(part: Any) -> bool:
    kinds = ("image", "input_image", "image_url", "audio", "input_audio", "input_file", "document")
    return type(part) is dict and part.get("type") in kinds


def count(value: Any) -> int:
    """A number of tokens, which an export may have spelt 7.0 or "7". What is absent adds nothing."""
    number = value if type(value) is int else msgspec.convert(value or 0, int, strict=False)
    return number if 0 <= number < 2**53 else 0


def logged_count(usage: dict[str, Any], *names: str) -> int | None:
    """The sum of these counts, or None if the log has none of them."""
    found = [count(value) for name in names if (value := usage.get(name)) is not None]
    return sum(found) if found else None


def seconds(timestamp: object) -> float | None:
    """An ISO 8601 time as Unix seconds."""
    if type(timestamp) is not str:
        return None
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def string(value: Any) -> str | None:
    return value if type(value) is str and value else None
