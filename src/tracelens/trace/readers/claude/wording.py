"""Recognises the text that Claude Code adds itself: its wrappers around results, and messages in the user's name."""

import re
from pathlib import PureWindowsPath
from typing import Any

from tracelens.jsondata import parsed
from tracelens.trace.building.content import Outcome, result_of, text_of
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import Call
from tracelens.trace.readers.api.anthropic_blocks import outcome_of

_DENIAL = re.compile(
    r"""The\ user\ doesn.t\ want\ to | \[Request\ interrupted\ by\ user | Permission\ prompt\ was\ aborted
    | Claude\ requested\ permissions | User\ (rejected|denied) | Tool\ permission\ request\ failed
    | Permission\ (to|for)\ (?s:.{0,4000}?)\ (has\ been|was)\ (auto-)?denied
    | This\ (Bash\ )?command\ (requires\ approval|contains\ multiple\ operations)
    | .{0,500}\ was\ blocked\.\ For\ security | .{0,200}\ denied\ by\ your\ permission\ settings
    | PreToolUse:\S+\ hook | Hook\ PreToolUse:\S+\ denied | \S+\ operation\ blocked\ by\ hook""",
    re.VERBOSE,
)
_EXIT_CODE = re.compile(r"Exit code (-?\d{1,10})(?:\n|$)")
_ADVICE = "\n\nThis tool's input schema was not in your prompt"
_OVERSIZED = re.compile(r"<persisted-output>|Error: result \([^)]{0,80}\) exceeds maximum allowed tokens")
_SAVED_TO = re.compile(r"saved to:? (.+?)\.?$", re.MULTILINE)
_CUT = re.compile(r" \[\d+ (?:lines|characters) truncated\] \.\.\.")
_BLOCK_LIST = re.compile(r'\[\s*\{\s*"type":\s*"text",\s*"text":')
_REMINDER, _REMINDER_END = "<system-reminder>", "</system-reminder>"
_NOT_A_PROMPT = (
    *("[Request interrupted by user", "Caveat: The messages below", "<local-command-", "<task-notification>"),
    *("<bash-input>", "<bash-stdout>", "<bash-stderr>", "<ide_opened_file>", "<ide_selection>"),
    *("<user-prompt-submit-hook>", "<user-memory-input>"),
)


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def is_command(text: str) -> bool:
    return text.startswith(("<command-name>", "<command-message>"))


def prompt_in(text: str) -> str:
    """What the user typed, if anything."""
    while text.startswith(_REMINDER):
        text = text[text.find(_REMINDER_END) + len(_REMINDER_END) :].lstrip() if _REMINDER_END in text else ""
    if is_command(text):
        return f"{tagged(text, 'command-name')} {tagged(text, 'command-args')}".strip()
    return "" if text.startswith(_NOT_A_PROMPT) else _without_reminders(text)


def _without_reminders(text: str) -> str:
    end = len(text)
    while text.endswith((_REMINDER_END, _REMINDER_END + "\n"), 0, end):
        if (start := text.rfind(_REMINDER, 0, end)) < 0 or (start and text[start - 1] != "\n"):
            break
        end = start
        while end and text[end - 1] == "\n":
            end -= 1
    return text[:end]


def result_in(record: Record, block: Record, call: Call, detail: Any) -> Outcome:
    """`detail` is the record's own account of the result, which the model did not see."""
    text = block.get("content")
    if type(text) is not str:
        outcome = outcome_of(block)
        if type(text := outcome.output) is not str or block["type"] != "tool_result":
            return outcome
    text = _without_reminders(text)
    if block.get("is_error"):
        return _failure(record, text, call, detail)
    if call.kind == "shell":
        finished = type(detail) is not dict or not detail.get("backgroundTaskId")
        whole = finished and not (len(text) > 5000 and _CUT.search(text))
        return Outcome("" if text == "(Bash completed with no output)" else text, "ok", None, whole)
    if call.kind == "delegation" and type(detail) is dict and "agentId" in detail and detail.get("content"):
        return Outcome(text_of(detail["content"]))
    return Outcome(text)


def _failure(record: Record, text: str, call: Call, detail: Any) -> Outcome:
    if type(detail) is str and detail.startswith("Error: ") and text.startswith(detail[7:] + "\n\n"):
        text = detail[7:]
    text = text.partition(_ADVICE)[0].removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    if call.kind == "shell" and (exited := _EXIT_CODE.match(text)):
        return Outcome(text[exited.end() :], "error", int(exited[1]), not _CUT.search(text))
    return Outcome(text, "denied" if _was_refused(record) or _DENIAL.match(text) else "error")


def _was_refused(record: Record) -> bool:
    decisions = [meta.get("permission_decision") for meta in record.get("tool_result_meta") or ()]
    decisions.append(record.get("permissionDecision"))
    return bool(record.get("toolDenialKind")) or any(
        type(decision) is dict and decision.get("decision") == "reject" for decision in decisions
    )


def saved_as(text: str) -> str | None:
    """For the stub of an oversized result, the name of the file that holds it ("" if it names none)."""
    if not _OVERSIZED.match(text):
        return None
    path = _SAVED_TO.search(text[:5000])
    return PureWindowsPath(path[1]).name if path else ""  # it takes either kind of slash


def saved_result(text: str) -> Any:
    """An MCP tool's result may be saved as its list of content blocks."""
    blocks = _BLOCK_LIST.match(text) and parsed(text)
    return result_of(blocks) if blocks else text
