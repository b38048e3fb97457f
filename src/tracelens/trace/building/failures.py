"""Tells from a result that its call failed or was refused, where the log has no error flag."""

import re
from typing import Any

from tracelens.trace.model import Call, CallStatus

# The stock words of the Agents SDK, pydantic-ai, LangChain, ADK and the AI SDK for a call that a person refused.
_REFUSAL = (
    r"Tool execution was not approved|The tool call was denied|User rejected the tool call|This tool call is rejected"
    r"|Tool (?:call )?execution denied"
)
_FAILURE = r"""
    \**(?i:(?:tool\ |fatal\ )?error(?:\ code|\ in\ [\w.-]{1,80})?|exception)\**\ ?(?:\d{3}\ ?)?(?::|\ -\ )
    (?!\ ?(?i:none|null|0)\s*$)
  | \[(?:ERROR|[Ee]rror)\] | (?i:error)\s*$ | \d+\ validation\ errors?\ for\ \w
  | (?:\w{1,40}\.){0,8}[A-Z]\w{0,60}(?:Error|Exception)(?::\ |\(['"])
  | Traceback\ \(most\ recent\ call\ last\)
  | <(?:tool_|tool_use_)?error>
  | An\ error\ occurred\ while\ (?:running|parsing|executing)
  | Error\ (?:executing|invoking|calling|running)\ (?:the\ )?(?:tool|function)
  | (?:Tool|Function)\ (?:'[^'\n]{1,200}'|"[^"\n]{1,200}"|[\w.-]{1,200})\ (?:not\ found|timed\ out|does\ not\ exist)
  | [\w.-]{1,200}\ is\ not\ a\ valid\ tool | Failed\ to\ (?:execute|invoke|call|run)\ (?:the\ )?(?:tool|function)
  | Tool\ (?:execution|call)\ failed | Unknown\ tool(?:\ name)?: | MCP\ error\ -?\d
"""
_OPENING = re.compile(rf"\s*\"?(?:(?P<object>\{{)|(?P<refused>(?-x:{_REFUSAL}))|{_FAILURE})", re.VERBOSE).match
# A script may print before it crashes. A traceback that other text follows is only quoted, as a log file quotes one.
_TRACEBACK = "\nTraceback (most recent call last):\n"
_REST_OF_A_TRACEBACK = re.compile(r"(?: [^\n]*\n)+[\w.]+(?::[^\n]*)?\s*").fullmatch
_EXIT_CODES = ("exit_code", "exitCode", "returncode", "return_code")
_EXPLANATIONS = ("message", "error_message", "detail", "reason")
_NO_ERROR = ("none", "null", "false", "0", "ok", "no error")


def plain_failure(call: Call) -> CallStatus | None:
    """The status of a result that plainly is an error or a refusal. One that only mentions an error is neither."""
    text = call.data if call.text is None else call.text
    if type(text) is not str:
        return _failure_in(text)
    if not (opening := _OPENING(text)):
        at = text.rfind(_TRACEBACK, -4000)
        return "error" if at >= 0 and _REST_OF_A_TRACEBACK(text, at + len(_TRACEBACK)) else None
    if not opening["object"]:
        return "denied" if opening["refused"] else "error"
    # Most results name none of the fields, and need not be parsed.
    return _failure_in(call.result) if "rror" in text or "code" in text or "Code" in text else None


def _failure_in(result: Any) -> CallStatus | None:
    if type(result) is not dict:
        return None
    error = result.get("error") or result.get("Error")
    if type(error) is str and re.match(_REFUSAL, error):
        return "denied"
    failed = (
        # A fraction under this name is a measurement.
        (error and type(error) is not float and not (type(error) is str and error.lower() in _NO_ERROR))
        or True in (result.get("isError"), result.get("is_error"))
        or (result.get("status") == "error" and (len(result) == 1 or not result.keys().isdisjoint(_EXPLANATIONS)))
        # GraphQL and JSON:API list errors in place of data. Beside data, they may be what was asked for.
        or (type(result.get("errors")) is list and {name for name in result if result[name]} == {"errors"})
        or any(type(code := result.get(name)) is int and code for name in _EXIT_CODES)
    )
    return "error" if failed else None
