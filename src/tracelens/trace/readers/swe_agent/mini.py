"""mini-swe-agent, whose one tool is a shell. Version 1 writes each command in its text, and version 2 calls a tool."""

import re
from contextlib import suppress
from typing import Any

from tracelens.jsondata import decode
from tracelens.trace.building.content import Outcome, parse_arguments, string, text_of
from tracelens.trace.building.keys import is_unique
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.logs.records import BARE_LIST
from tracelens.trace.model import Call, Trace
from tracelens.trace.readers.api.tokens import tokens_in
from tracelens.trace.readers.reading import Reading, RunReader
from tracelens.trace.tools import SUBMITS

_FORMAT = "mini-swe-agent"
_WRITTEN_COMMANDS = [
    *(re.compile(rf"```{fence}\s*\n(.*?)\n```", re.DOTALL) for fence in ("mswea_bash_command", "bash")),
    *(re.compile(rf"<{tag}>(.*?)</{tag}>", re.DOTALL) for tag in ("mswea_bash_command", "bash_code")),
]
_RETURN_CODE = re.compile(r"(?:<exception>.*?</exception>\s*)?<returncode>(-?\d{1,10})</returncode>\n?", re.DOTALL)
_FORMAT_ERRORS = ("Please always provide EXACTLY ONE action", "Format error", "Tool call error")
_REFUSALS = ("Command not executed", "Commands not executed")
_USERS_WORDS = re.compile(r"(?:Interrupted by user|The user added a new task|Commands? not executed.*? message): ")


def recognises(log: LogFile) -> bool:
    first = log.head[0] if log.head else {}
    if str(first.get("trajectory_format")).startswith(_FORMAT):
        return True
    opening = log.head[:8] if "role" in first else (first.get("messages") or first.get(BARE_LIST) or [])[:8]
    if not any(SUBMITS.search(_text(message)) for message in opening[:2]):
        return any(one.get("role") == "user" and _RETURN_CODE.match(_text(one)) for one in opening[2:])
    return all(name == "bash" for message in opening for _, name, _ in _requests(message))


def read(log: LogFile) -> Reading:
    return Reading(_Run, log)


def observed(text: str) -> Outcome | None:
    """A command's output and exit code, out of either of the templates that come with the agent."""
    if code := _RETURN_CODE.match(text):
        body = text[code.end() :].rstrip("\n")
        whole = body.startswith("<output>") and body.endswith("</output>")
        return Outcome(body[9:-9] if whole else body, "ok", int(code[1]), whole)
    if text.startswith("{") and '"returncode"' in text[:30]:
        with suppress(ValueError, KeyError):
            fields = decode(text)
            output = fields["output"] if "output" in fields else f"{fields['output_head']}\n{fields['output_tail']}"
            return Outcome(output, "ok", int(fields["returncode"]), "output" in fields)
    return None


def _text(message: Record) -> str:
    """A model that speaks the Responses API has its whole response kept as the message."""
    content = message.get("content", message.get("output"))
    if message.get("object") == "response":
        return text_of([item.get("content") for item in content or () if item.get("type") == "message"])
    return content if type(content) is str else text_of(content)


def _requests(message: Record) -> list[tuple[Any, str, Any]]:
    """The id, tool and arguments of each structured call."""
    if message.get("object") == "response":
        items = [item for item in message["output"] if item.get("type") == "function_call"]
        return [(item.get("call_id"), item["name"], item.get("arguments")) for item in items]
    calls = message.get("tool_calls") or ()
    return [(call.get("id"), call["function"]["name"], call["function"].get("arguments")) for call in calls]


class _Run(RunReader):
    format = harness = _FORMAT
    _info: Record | None = None
    """What a trajectory says of its run. Bare messages have no such thing."""
    _task: str | None = None
    _waiting: list[tuple[object, Call]] = []
    _written: str | None = None
    """A command in the latest text. Only the reply tells whether it was taken for one."""
    _responses: int = 0
    _identity: object = None
    _exit_status: str = ""
    _users_command: bool = False

    def is_ended_by(self, record: Record) -> bool:
        return self._info is not None

    def add(self, record: Record) -> None:
        if "role" in self.log.head[0]:
            self._message(record)
        else:
            self._info, self._task = record.get("info") or {}, string(record.get("instance_id"))
            self.builder.take_each(record.get(BARE_LIST) or record["messages"], self._message, self.log)

    def finish(self) -> Trace:
        builder, trace, info = self.builder, self.builder.trace, self._info or {}
        self._take_written()
        status = string(info.get("exit_status")) or self._exit_status
        builder.conclude(bool(status), "the log stops before the agent submitted its work")
        if status and status != "Submitted":
            builder.fail(f"mini-swe-agent stopped with {status}")
        config = info.get("config") or {}
        builder.name_model((config.get("model") or {}).get("model_name"))
        trace.workspace = string((config.get("environment") or {}).get("cwd"))
        trace.usage.cost_usd = (info.get("model_stats") or {}).get("instance_cost") or None
        builder.label(task=self._task, model=trace.model)
        return builder.finish(_FORMAT, self._identity or builder.first_turn())

    def _message(self, message: Record) -> None:
        role, text, extra = message.get("role"), _text(message), message.get("extra") or {}
        at = float(moment) if (moment := extra.get("timestamp") or message.get("timestamp")) else None
        if role == "assistant" or message.get("object") == "response":
            self._respond(message, text, extra, at)
        elif role == "system":
            self.builder.trace.system_prompt = text
        elif role == "exit":
            self._exit(string(extra.get("exit_status")) or "an error", text)
        elif role == "user" and extra.get("actions"):
            self._users_command = True
        elif self._users_command:
            self._users_command = False
        elif role in ("user", "tool") or message.get("type") == "function_call_output":
            self._reply(message.get("tool_call_id") or message.get("call_id"), text, extra, at)
        else:
            self.builder.unknown_record(message, self.log.place)

    def _respond(self, message: Record, text: str, extra: Record, at: float | None) -> None:
        builder, response = self.builder, extra.get("response") or message
        self._take_written()
        self._waiting, self._exit_status = [], ""
        self._responses += 1
        builder.response(self._responses, at)
        if self._responses == 1:
            self._identity = response["id"] if is_unique(response.get("id")) else at and (at, text)
        if usage := response.get("usage"):
            builder.count_tokens(*tokens_in(usage))
        if not (requests := _requests(message)):
            text = self._without_command(text)
            if "actions" in extra:
                self._written = None
                requests = [(one.get("tool_call_id"), "bash", {"command": one["command"]}) for one in extra["actions"]]
        builder.say("agent", text, at)
        for call_id, tool, arguments in requests:
            self._waiting.append((call_id, builder.request(tool, parse_arguments(arguments), self._responses, at)))

    def _without_command(self, text: str) -> str:
        """The agent runs a command only if the text holds exactly one."""
        for pattern in _WRITTEN_COMMANDS:
            if len(parts := pattern.split(text)) == 3:
                self._written = parts[1].strip()
                return (parts[0] + parts[2]).strip()
        return text

    def _take_written(self) -> None:
        if self._written is not None:
            self._waiting.append((None, self.builder.request("bash", {"command": self._written}, self._responses)))
            self._written = None

    def _reply(self, call_id: object, text: str, extra: Record, at: float | None) -> None:
        builder = self.builder
        if extra.get("interrupt_type") == "FormatError" or text.startswith(_FORMAT_ERRORS):
            self._written = None
            return
        self._take_written()
        outcome = _outcome(text, extra)
        if call := self._answered_by(call_id):
            if outcome is None and SUBMITS.search(str(call.args.get("command"))) and not _USERS_WORDS.match(text):
                outcome, self._exit_status = Outcome(text), "Submitted"
            builder.settle(call, outcome or Outcome(text, None), at)
        elif outcome and not extra.get("interrupt_type"):
            builder.orphan()
        elif not self._responses:
            builder.say("user", text, at)
        if words := _USERS_WORDS.match(text):
            builder.say("user", text[words.end() :], at)

    def _answered_by(self, call_id: object) -> Call | None:
        for place, (waiting, _) in enumerate(self._waiting):
            if call_id is None or call_id == waiting:
                return self._waiting.pop(place)[1]
        return None

    def _exit(self, status: str, submission: str) -> None:
        """The outputs of the last commands are dropped when one of them submits."""
        self._exit_status = status
        for _, call in self._waiting if status == "Submitted" else ():
            submits = SUBMITS.search(str(call.args.get("command")))
            self.builder.settle(call, Outcome(submission, "ok", 0) if submits else Outcome(None, whole=False))


def _outcome(text: str, extra: Record) -> Outcome | None:
    if extra.get("exception_info") == "action was not executed" or text.startswith(_REFUSALS):
        return Outcome(extra.get("exception_info") or text, "denied")
    if type(code := extra.get("returncode")) is int and type(output := extra.get("raw_output")) is str:
        return Outcome(output + (extra.get("exception_info") or ""), "ok", code)
    if text.startswith("The last command <command>") and "</command> timed out" in text:
        return Outcome("The command" + text.rpartition("</command>")[2], "error")
    return observed(text)
