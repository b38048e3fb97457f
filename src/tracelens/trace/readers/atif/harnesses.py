"""A trajectory keeps results as the agent's harness worded them, so that harness's reader is asked to unwrap them."""

import re
from contextlib import suppress
from typing import Any

from tracelens.jsondata import decode
from tracelens.trace.building.content import Outcome, result_of, text_of
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import Call
from tracelens.trace.readers.claude import wording
from tracelens.trace.readers.gemini_cli import results as gemini
from tracelens.trace.readers.swe_agent import mini

_OPENHANDS_EXIT = re.compile(r"\[(?:The command completed|Command finished) with exit code (-?\d{1,10})")


def outcome_of(harness: str | None, call: Call, results: list[Record]) -> Outcome:
    """The format has no error flag of its own. Harbor adds one where the harness's log had it."""
    failed = any((result.get("extra") or {}).get("tool_result_is_error") for result in results)
    contents = [result_of(result.get("content")) for result in results]
    content = contents[0] if len(contents) == 1 else text_of(contents)
    if type(content) is not str:
        return Outcome(content, "error" if failed else None, whole=content is not None)
    if harness == "claude-code" and len(results) == 1:
        return _claude_code(call, results[0], content, failed)
    if harness == "gemini-cli" and not failed and call.kind == "shell":
        return gemini.command_outcome(content)
    return Outcome(content, "error" if failed else None, _failing_exit_code(content) if call.kind == "shell" else None)


def _failing_exit_code(text: str) -> int | None:
    if observed := mini.observed(text):
        return observed.exit_code or None
    # OpenHands gives -1 for a command that is still running.
    codes = _OPENHANDS_EXIT.findall(text[-500:])
    return int(codes[-1]) if codes and int(codes[-1]) > 0 else None


def _claude_code(call: Call, result: Record, content: str, failed: bool) -> Outcome:
    logged = (result.get("extra") or {}).get("tool_result_metadata") or {}
    block = logged.get("raw_tool_result") or {
        "type": "tool_result",
        "content": _blocks_in(content.removesuffix("\n\n[error] tool reported failure")),
        "is_error": failed or content.endswith("[error] tool reported failure"),
    }
    outcome = wording.result_in({}, block, call, logged.get("tool_use_result"))
    is_stub = type(outcome.output) is str and wording.saved_as(outcome.output) is not None
    return outcome.but(whole=False) if is_stub else outcome


def _blocks_in(content: str) -> Any:
    """Harbor writes each content block of a result as JSON, with a blank line between two."""
    if content.startswith('{"type": "'):
        with suppress(ValueError):
            return [decode(block) for block in content.split("\n\n")]
    return content
