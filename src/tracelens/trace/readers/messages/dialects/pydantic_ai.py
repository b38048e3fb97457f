"""pydantic-ai's `all_messages_json`. A part's kind is in `part_kind`."""

from tracelens.jsondata import encode
from tracelens.trace.building.content import Outcome, parse_arguments, seconds
from tracelens.trace.building.envelopes import unwrapped_data
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import CallStatus
from tracelens.trace.readers.messages.parts import (
    Instructions,
    PartTable,
    Reply,
    Request,
    Role,
    Summary,
    Text,
    passed_over,
    text_part,
)

NAME = "pydantic-ai"
ROLES: dict[str, Role] = {"request": "user", "response": "agent"}
_OUTCOMES: dict[str, CallStatus | None] = {
    "success": None,
    **dict.fromkeys(("failed", "retried", "interrupted"), "error"),
    **dict.fromkeys(("denied", "skipped"), "denied"),
}


def as_answer(request: Request) -> Text | None:
    """The agent's structured answer, if the call does no more than carry it. Such a call is made housekeeping."""
    if request.name != "final_result" and not request.name.startswith("final_result_"):
        return None
    request.kind = "housekeeping"
    return Text(encode(request.args) if request.args else "")


def _prompt(part: Record) -> Text:
    """Beside text, a prompt may hold pictures and files."""
    pieces = part["content"] if type(part["content"]) is list else [part["content"]]
    texts = (piece.get("content") if type(piece) is dict else piece for piece in pieces)
    return Text("\n".join(text for text in texts if type(text) is str))


def _request(part: Record) -> Request:
    args = parse_arguments(part["args"] or {}) if "args" in part else None
    return Request(part.get("tool_call_id"), part["tool_name"], args)


def _reply(part: Record) -> Reply:
    result = unwrapped_data(part.get("content"))
    status = _OUTCOMES[part.get("outcome") or "success"] or result.status
    outcome = Outcome(result.output, status, None, "content" in part)
    return Reply(part.get("tool_call_id"), part.get("tool_name"), outcome, seconds(part.get("timestamp")))


PARTS: PartTable = {
    "text": lambda part: text_part(part["content"]),
    "speech": lambda part: text_part(part.get("transcript") or ""),
    "user-prompt": _prompt,
    **dict.fromkeys(("system-prompt", "instruction"), lambda part: Instructions(part["content"])),
    **dict.fromkeys(("tool-call", "builtin-tool-call"), _request),
    **dict.fromkeys(("tool-return", "builtin-tool-return"), _reply),
    # One that names no tool asks for another answer.
    "retry-prompt": lambda part: _reply(part | {"outcome": "retried"}) if part.get("tool_name") else None,
    "compaction": lambda part: Summary(),
    **passed_over(
        """thinking file retry-feedback capability instruction-delta instruction-digest instruction-baseline
        tool-availability-delta capability-load-delta model-settings-delta"""
    ),
}
