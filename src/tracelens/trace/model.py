"""One run of an agent, the same whatever harness logged it."""

import json
import warnings
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from tracelens.jsondata import decode, encode
from tracelens.trace.limits import MAX_DEPTH, too_deep

CallStatus = Literal["ok", "error", "denied", "pending"]
# Housekeeping and delegation (spawning or waiting for a subagent) are checked only where a suite names them.
CallKind = Literal["tool", "shell", "housekeeping", "delegation"]


_LONGEST_LITERAL = 2**20  # Python's parser takes a hundred times the text's size in memory


def literal(text: str) -> Any:
    """The data that Python's `str` made this text of, or else the text."""
    if text in ("True", "False", "None") or (text.startswith(("{", "[", "('")) and len(text) <= _LONGEST_LITERAL):
        from ast import literal_eval

        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if not too_deep([value := decode(json.dumps(literal_eval(text)))]):
                return value
    return text


class Call(Struct, kw_only=True, gc=False):
    index: int = 0
    turn: int = 0
    """The model response that made the call."""
    tool: str
    server: str | None = None
    kind: CallKind = "tool"
    args: dict[str, Any] = {}
    args_known: bool = True
    """False where the log does not record arguments."""
    status: CallStatus = "pending"
    status_inferred: bool = False
    """The log has no error flag, and the failure was read from the result. `tools.error_when` can overrule it."""
    exit_code: int | None = None
    """A shell call's exit code, where the log has it."""
    text: str | None = None
    """The result as logged text. It is parsed on demand, which keeps a large log small."""
    unflagged: bool = False
    """The log has the result as a framework passed it on: with no error flag, and perhaps as Python's repr."""
    data: Any = None
    """The result, where the log holds it as data and not as text."""
    result_known: bool = True
    """False where the log holds only a part of the result, or none."""
    saved_apart: bool = False
    """The harness put the result in a side file, which a copy of the log may lack."""
    parent: int | None = None
    """The subagent spawn or script that made this call."""
    prompt: int | None = None
    """The user's latest message, as an index into Trace.messages."""
    issued: int = 0
    """A tick of the run's logical clock. Calls issued together share it."""
    returned: int | None = None
    started_at: float | None = None
    """Unix seconds."""
    ended_at: float | None = None

    @property
    def name(self) -> str:
        return f"{self.server}/{self.tool}" if self.server else self.tool

    @property
    def result(self) -> Any:
        if self.text is None:
            return self.data
        # A command that prints 42 has printed text; a tool that returns 42 has returned a number.
        if self.text.lstrip()[:1] in ("{[" if self.kind == "shell" else '{["-0123456789tfn'):
            with suppress(ValueError):
                value = decode(self.text)
                if self.text.count("[") + self.text.count("{") <= MAX_DEPTH or not too_deep([value]):
                    return value
        return literal(self.text) if self.unflagged and self.kind != "shell" else self.text

    @property
    def result_text(self) -> str:
        if self.text is not None:
            return self.text
        return "" if self.data is None else self.data if isinstance(self.data, str) else encode(self.data)

    @property
    def duration(self) -> float | None:
        return None if self.started_at is None or self.ended_at is None else self.ended_at - self.started_at

    @property
    def is_housekeeping(self) -> bool:
        return self.kind in ("housekeeping", "delegation")

    def returned_before(self, other: "Call") -> bool:
        return self.returned is not None and self.returned < other.issued


class Message(Struct, kw_only=True, gc=False):
    role: Literal["user", "agent"]
    text: str
    tick: int = 0
    """On the same clock as Call.issued."""
    parent: int | None = None
    at: float | None = None


class Usage(Struct):
    """A run's tokens and cost, including the cache and subagents. A figure that the log lacks is None."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class Gap(Struct):
    """A part of the run that the log is known to lack."""

    reason: str
    tick: int = 0
    """The missing part comes no earlier than this."""
    at_end: bool = False
    """The log stops before the run did, so the agent's last words are missing too."""


class DeclaredTool(Struct):
    """A tool that the model was told it could call."""

    name: str
    description: str = ""
    schema: dict[str, Any] | None = None
    """The JSON Schema of its arguments, where the log has it."""


class Trace(Struct, kw_only=True):
    run: str
    """The name to show: the file, and the run's place in it if it holds several."""
    key: str
    """What tags are stored under. It survives moving, renaming and appending to the log."""
    format: str
    harness: str | None = None
    model: str | None = None
    calls: list[Call] = []
    messages: list[Message] = []
    usage: Usage
    started_at: float | None = None
    duration: float | None = None
    labels: dict[str, str] = {}
    inputs: dict[str, Any] = {}
    """Suite inputs that the log supplies. None marks one that this run lacks."""
    ended: bool = False
    """The log itself says that the agent's last turn is over."""
    failure: str | None = None
    """Why the run was cut short: an error of the harness or the service, a limit or a timeout."""
    system_prompt: str | None = None
    """The instructions or the policy that the agent was given."""
    scenario: str | None = None
    """The task as a benchmark describes it. The agent did not see this."""
    declared_tools: list[DeclaredTool] = []
    workspace: str | None = None
    """The folder that the agent worked in."""
    gaps: list[Gap] = []
    notes: list[str] = []
    """What the reader passed over that changes no check."""
    side_files: list[str] = []
    """The other files that the trace was read from, as POSIX paths relative to the log's folder."""

    @property
    def answer(self) -> str | None:
        """The agent's last text, or None if the log holds none."""
        return next((m.text for m in reversed(self.messages) if m.role == "agent" and m.parent is None), None)
