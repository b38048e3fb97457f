"""How a call of Codex's ended. Its outputs have no error flag, so that is read from their text or from an event."""

import re
from typing import Any

from tracelens.jsondata import parsed
from tracelens.trace.building.content import Outcome, result_of, string
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import Call, CallStatus
from tracelens.trace.readers.api.response_items import outcome_of, status_of

_HEADER_LINE = r"""Chunk\ ID:.* | Wall\ time.* | Original\ token\ count:.* | Total\ output\ lines:.*
    | (?:Exit\ code:|Process\ exited\ with\ code)\ (?P<code>-?\d{1,10})
    | (?:Process\ running\ with\ session|Script\ running\ with\ cell)\ ID\ (?P<running>\S+)
    | Script\ (?P<script>completed|failed|terminated)"""
# A command can print the same words, so they count only in the lines that open an output.
_HEADER = re.compile(
    rf"(?:(?:{_HEADER_LINE} | (?!Output:)[A-Z][\w\ ]{{0,30}}:.*)\r?\n){{1,8}}Output:(?:\r?\n)?", re.VERBOSE
)
_UNCLOSED_HEADER = re.compile(rf"(?:(?:{_HEADER_LINE})(?:\r?\n|\Z)){{1,8}}", re.VERBOSE)
_WRAPPED = re.compile(r'\{\s*"(output|metadata|content)"')
_REFUSAL = re.compile(
    r"""((exec\ command|patch|tool\ call)\ )?rejected | aborted(\ by\ user|$) | Wall\ time.*\naborted\ by\ user
    | user\ (rejected|cancelled)\ MCP | approval\ policy\ is\ \w+;\ reject | This\ action\ was\ rejected
    | approval\ request\ (failed|aborted) | Automatic\ approval\ review\ (failed|denied)
    | \w+\ failed(\ for\ (?s:.{0,4000}?))?:\ .{0,60}Rejected\(""",
    re.VERBOSE,
)
_FAILURE = re.compile(
    r"""apply_patch\ verification\ failed | failed\ in\ sandbox | unsupported\ (custom\ tool\ )?call
    | failed\ to\ parse\ function\ arguments | execution\ error: | tool\ call\ (error|failed) | err:\ """,
    re.VERBOSE,
)
# These tools answer in one known shape, so any other answer is Codex's own account of a failure.
_ANSWER_IN_JSON = ("spawn_agent", "wait_agent", "close_agent", "resume_agent")
_OWN_FAILURE = re.compile(r"(?i)([\w/]+ ){0,2}(failed|error|unable to|invalid|timed out)\b")
_SANDBOXED_EXIT = re.compile(r"failed in sandbox .{0,200}?exit code: (-?\d{1,10}), stdout: ((?s:.*)), stderr: ")
_CUT = re.compile(r"\d (?:tokens|chars|characters) truncated…|\[\.\.\. omitted \d")


def _is_whole(text: str) -> bool:
    return not ((" truncated…" in text or "[... omitted " in text) and _CUT.search(text))


def _exited(text: str, code: int) -> Outcome:
    return Outcome(text, "error" if code else "ok", code, _is_whole(text))


def script_error(output: str) -> str:
    """What a script threw, without what it had printed before."""
    return output.rpartition("Script error:\n")[2]


def _failure(text: Any) -> CallStatus:
    return "denied" if type(text) is str and _REFUSAL.match(script_error(text)) else "error"


def read_output(item: Record, call: Call) -> tuple[Outcome, str | None]:
    """Also the id of the process or script, if the output says that it is still running."""
    outcome = outcome_of(item)
    text = outcome.output
    if type(text) is dict and type(text.get("content")) is str:  # some versions wrote the output with its flag
        text, outcome = text["content"], Outcome(text["content"], "error" if text.get("success") is False else "ok")
    if type(text) is not str:
        return _unwrapped(text, call) or outcome, None
    if not (header := _header_of(text, call)):
        return _bare(outcome, call), None
    body = text[header.end() :]
    if header["script"] or call.tool in ("exec", "wait"):
        body = body.removeprefix("\n")
    if header["code"]:
        return _exited(body, int(header["code"])), None
    if call.server:
        return _bare(Outcome(body), call), None
    status = _failure(body) if header["script"] in ("failed", "terminated") else "ok"
    return Outcome(body, status, whole=not header["running"] and _is_whole(body)), header["running"]


def _header_of(text: str, call: Call) -> re.Match[str] | None:
    """Lines that merely look like a header are part of the result."""
    if header := _HEADER.match(text):
        return header if header.lastgroup or "Wall time" in header[0] else None
    header = None if call.server else _UNCLOSED_HEADER.match(text)
    return header if header and header.lastgroup else None


def _unwrapped(output: Any, call: Call) -> Outcome | None:
    match output:
        case {"content": list()} if call.server:
            return _mcp_outcome(output)
        case {"output": text, "metadata": {"exit_code": int(code)}} if not call.server:
            return _exited(str(text), code)
    return None


def _bare(outcome: Outcome, call: Call) -> Outcome:
    text = outcome.output
    if _WRAPPED.match(text) and (unwrapped := _unwrapped(parsed(text), call)):
        return unwrapped
    if call.server and text.startswith('[{"type":"text"') and (blocks := parsed(text)):
        return Outcome(result_of(blocks))
    if sandboxed := _SANDBOXED_EXIT.match(text):
        return Outcome(sandboxed[2] + text[sandboxed.end() :], "error", int(sandboxed[1]))
    if _REFUSAL.match(text) and not (call.server and "user" not in text[:40]):
        return Outcome(text, "denied")
    own_failure = not call.server and (
        not text.startswith("{") if call.tool in _ANSWER_IN_JSON else _OWN_FAILURE.match(text)
    )
    return Outcome(text, "error") if own_failure or _FAILURE.match(text) else outcome.but(whole=_is_whole(text))


def _mcp_outcome(result: Record) -> Outcome:
    """Where a tool gives structured content, that is what a harness shows its model."""
    failed = result.get("isError") or result.get("is_error")
    structured = result.get("structuredContent") or result.get("structured_content")
    return Outcome(
        structured if structured and not failed else result_of(result.get("content")), "error" if failed else "ok"
    )


def mcp_outcome(event: Record) -> Outcome:
    result = event.get("result") or {}
    if error := event.get("error") or result.get("Err"):
        message = error.get("message") if type(error) is dict else error
        return Outcome(message, _failure(message))
    outcome = _mcp_outcome(result.get("Ok") or result)
    return outcome if outcome.status != "ok" else outcome.but(status=status_of(event))


def command_outcome(event: Record) -> Outcome:
    """The outcome of a command or a patch, from the event that reports it."""
    text = string(event.get("aggregated_output")) or (event.get("stdout") or "") + (event.get("stderr") or "")
    code = event["exit_code"] if type(event.get("exit_code")) is int else None
    status = status_of(event)
    if status == "ok" and (code or event.get("success") is False):
        status = "error"
    if status == "denied" or (status == "error" and not code and _failure(text) == "denied"):
        return Outcome(text, "denied")
    return Outcome(text, status, code, _is_whole(text))


def printed_outcome(script: Call) -> Outcome | None:
    """The outcome of a script's only call. It is known if the call threw, or the script printed its whole result."""
    if script.status == "denied":
        return Outcome(script.text, "denied")
    # An error that is one of JavaScript's own came from the script, which may have been before its call or after.
    if script.status == "error" and "Script error:" in script.result_text:
        error = script_error(script.result_text)
        return None if re.match(r"\w*Error\b", error) else Outcome(error, "error")
    match script.result if script.status == "ok" else None:
        case {"exit_code": int(code), "output": str(output)}:
            return _exited(output, code)
        case {"content": list(), "isError": bool()}:
            return _mcp_outcome(script.result)
    return None
