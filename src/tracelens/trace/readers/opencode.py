"""OpenCode: a session from `opencode export`, and the output of `opencode run --format json`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import field

from tracelens.trace.building.content import Outcome, count, string, text_of
from tracelens.trace.building.keys import numbered
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.logs.neighbours import logs_in
from tracelens.trace.model import Call, Trace
from tracelens.trace.readers.api.stop_reasons import failure_of
from tracelens.trace.readers.reading import RunReader

_NO_ACTION = ("reasoning", "file", "step-start", "snapshot", "patch", "agent", "retry", "compaction", "subtask")
# Its tools for files are Claude Code's and Gemini CLI's under other names, so their arguments are spelt as those are.
_ARGUMENTS = {
    "filePath": "file_path",
    "oldString": "old_string",
    "newString": "new_string",
    "replaceAll": "replace_all",
}
_FILE_TOOLS = ("read", "write", "edit", "multiedit")
_REFUSAL = re.compile(r"(Error: )?(The user (rejected|dismissed|has specified a rule)|Tool execution aborted)")


def recognises(log: LogFile) -> bool:
    return any(_session_of(record) for record in log.head[:3])


def belongs_to_another(log: LogFile) -> bool:
    parent = string((log.head[0].get("info") or {}).get("parentID"))
    is_named_as_asked = log.path.name == f"{_session_of(log.head[0])}.json"
    return is_named_as_asked and parent in logs_in(log.folder, _exported_sessions, ".json")


def _exported_sessions(log: LogFile) -> list[str]:
    """An export opens with its session's id."""
    return re.findall(r'"id":\s*"(ses_\w+)"', log.opening[:200].decode(errors="replace"))


def read(log: LogFile) -> Iterator[Trace]:
    """The events of several sessions may interleave."""
    sessions = defaultdict[str, _Session](lambda: _Session.of(log))
    current = sessions[next(filter(None, map(_session_of, log.head)))]

    def damaged(reason: str, at_end: bool) -> None:
        current.damaged(reason, at_end)

    for record in log.records(damaged):
        if name := _session_of(record):
            current = sessions[name]
        current.builder.take_each([record], current.add, log)
    return numbered([session.finish() for session in sessions.values()])


def _session_of(record: Record) -> str | None:
    """The session's id in a record, which may be an export, a message as the server lists it, or an event."""
    info = record.get("info")
    if type(info) is dict and ("messages" in record or "parts" in record):
        name = info.get("sessionID") or info.get("id")
    else:
        name = record.get("sessionID") if "part" in record or "error" in record else None
    return name if type(name) is str and name.startswith("ses_") else None


def _time(milliseconds: Any) -> float | None:
    return milliseconds / 1000 if milliseconds else None


class _Session(RunReader):
    format = harness = "opencode"
    _id: str | None = None
    _first_part: object = None
    _response: object = field(default_factory=object)
    _mid_turn: bool = False
    _refused: bool = False

    def add(self, record: Record) -> None:
        self._id = self._id or _session_of(record)
        if "messages" in record:
            self.builder.trace.workspace = self.builder.trace.workspace or string(record["info"].get("directory"))
            self.builder.take_each(record["messages"], self._message, self.log)
        elif "parts" in record:
            self._message(record)
        elif "part" in record:
            self._part(record["part"], _time(record.get("timestamp")))
        elif record.get("type") == "error":
            self._fail(record["error"])
        else:
            self.builder.unknown_record(record, self.log.place)

    def _message(self, message: Record) -> None:
        info, parts, trace = message["info"], message["parts"], self.builder.trace
        at = _time((info.get("time") or {}).get("created"))
        self._first_part = self._first_part or info.get("id")
        if info["role"] == "user":
            typed = [part for part in parts if part["type"] == "text" and not part.get("synthetic")]
            self.builder.say("user", text_of(typed), at)
            self._mid_turn, trace.system_prompt = True, trace.system_prompt or string(info.get("system"))
        if info["role"] == "user" or info.get("summary") is True:  # the harness writes a summary to shorten the history
            parts = [part for part in parts if part["type"] != "text"]
        else:
            self.builder.name_model(info.get("modelID"))
        self._response = object()
        for part in parts:
            self._part(part, at)
        if error := info.get("error"):
            self._fail(error)

    def _part(self, part: Record, at: float | None) -> None:
        builder, kind = self.builder, part["type"]
        self._first_part = self._first_part or part.get("id")
        if kind == "step-start":
            self._response = object()
            self._mid_turn, self._refused = True, False
            builder.response(self._response, at)
        elif kind == "text":
            builder.say("agent", part["text"], at)
        elif kind == "tool":
            self._call(part)
        elif kind == "step-finish":
            self._end_step(part)
        elif kind not in _NO_ACTION:
            builder.unknown_record(part, self.log.place)

    def _end_step(self, part: Record) -> None:
        builder, tokens, reason = self.builder, part.get("tokens") or {}, part.get("reason")
        cached = sum(map(count, (tokens.get("cache") or {}).values()))
        received = count(tokens.get("output")) + count(tokens.get("reasoning"))
        builder.count_tokens(count(tokens.get("input")) + cached, received, part.get("cost") or None)
        self._mid_turn = reason == "tool-calls" and not self._refused
        builder.fail(failure_of(reason))

    def _fail(self, error: Record) -> None:
        self._mid_turn = False
        if error.get("name") != "MessageAbortedError":  # that is the user's own stop
            self.builder.fail(f"{error.get('name')}: {text_of((error.get('data') or {}).get('message'))}")

    def _call(self, part: Record) -> None:
        tool, state = part["tool"], part["state"]
        args, times, detail = state.get("input"), state.get("time") or {}, state.get("metadata") or {}
        outcome = _outcome(tool, state, detail)
        if tool == "invalid" and args:  # it stands in for a call that named no tool or broke its schema
            tool, outcome, args = args["tool"], Outcome(args.get("error"), "error"), None
        elif tool in _FILE_TOOLS and args:
            args = {_ARGUMENTS.get(name, name): value for name, value in args.items()}
        call = self.builder.request(tool, args, self._response, _time(times.get("start")))
        if outcome:
            self.builder.settle(call, outcome, _time(times.get("end")))
            self._refused = self._refused or outcome.status == "denied"
        if call.kind == "delegation" and (detail.get("sessionId") or call.status == "ok"):
            self._join(call, str(detail.get("sessionId", "ID")))

    def _join(self, spawn: Call, name: str) -> None:
        """A subagent has a session of its own, which is not part of its parent's export."""
        log = self.log.side(f"{name}.json")
        if log is None or log.path.name == self.log.path.name:
            advice = f"`opencode export {name} > {name}.json` beside this log adds them"
            self.builder.gap(f"the calls of a subagent are missing; {advice}", under=spawn)
        elif log.path.name not in log.main.side_files:
            with self.builder.subagent(spawn, background=False):
                self.read_subagent(log)

    def finish(self) -> Trace:
        self.builder.conclude(not self._mid_turn, "the log stops in the middle of a turn")
        return self.builder.finish(self.format, self._id, self._first_part)


def _outcome(tool: str, state: Record, detail: Record) -> Outcome | None:
    if state["status"] == "error":
        return Outcome(state["error"], "denied" if _REFUSAL.match(state["error"]) else "error")
    if state["status"] != "completed":
        return None
    if tool != "bash":
        return Outcome(state["output"], whole=not detail.get("truncated"))
    code = detail["exit"] if type(detail.get("exit")) is int else None
    was_killed = code is None and "exit" in detail
    return Outcome(state["output"], "error" if was_killed else "ok", code, not detail.get("truncated"))
