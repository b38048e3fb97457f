"""OpenCode: a session from `opencode export`, and the output of `opencode run --format json`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tracelens.trace.building.builder import MALFORMED, TraceBuilder
from tracelens.trace.building.content import Outcome, count, string, text_of
from tracelens.trace.building.keys import numbered
from tracelens.trace.logs.folders import until_the_folder_changes
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Call, Trace

_FORMAT = "opencode"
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
_CUT_SHORT = {"length": "the model reached its limit of output", "content-filter": "the provider filtered the answer"}


def recognises(log: LogFile) -> bool:
    return any(_session_of(record) for record in log.head[:3])


def belongs_to_another(log: LogFile) -> bool:
    parent = (log.head[0].get("info") or {}).get("parentID")
    return log.path.name == f"{_session_of(log.head[0])}.json" and _is_exported(log, parent)


def _is_exported(log: LogFile, session: object) -> bool:
    return bool(session) and session in _sessions_in(log.folder)


@until_the_folder_changes
def _sessions_in(folder: Path) -> set[str]:
    """The sessions whose exports are in a folder. An export opens with its session's id."""
    found: set[str] = set()
    for path in folder.glob("*.json"):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                found.update(name.decode() for name in re.findall(rb'"id":\s*"(ses_\w+)"', file.read(200)))
    return found


def read(log: LogFile) -> Iterator[Trace]:
    sessions: dict[str, _Session] = {}
    current = [_Session(log, TraceBuilder(log.name, _FORMAT, _FORMAT))]
    for record in log.records(lambda reason, at_end: current[0].builder.damaged(reason, at_end)):
        if name := _session_of(record):
            if name not in sessions:
                sessions[name] = _Session(log, TraceBuilder(log.name, _FORMAT, _FORMAT)) if sessions else current[0]
            current[0] = sessions[name]
        current[0].add(record)
    return numbered([session.finish(name) for name, session in sessions.items()])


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


class _Session:
    def __init__(self, log: LogFile, builder: TraceBuilder, spawn: Call | None = None) -> None:
        self._log, self.builder, self._spawn = log, builder, spawn
        self._first_part: object = None
        self._steps = 0
        self._mid_turn = self._refused = False

    def add(self, record: Record) -> None:
        try:
            if "messages" in record:
                self.builder.trace.workspace = self.builder.trace.workspace or string(record["info"].get("directory"))
                self.builder.take_each(record["messages"], self._message, self._log)
            elif "parts" in record:
                self._message(record)
            elif "part" in record:
                self._part(record["part"], _time(record.get("timestamp")))
            elif record.get("type") == "error":
                self._fail(record["error"])
            else:
                self.builder.unknown_record(record, self._log.place)
        except MALFORMED:
            self.builder.malformed(self._log)

    def _message(self, message: Record) -> None:
        info, parts, trace = message["info"], message["parts"], self.builder.trace
        at = _time((info.get("time") or {}).get("created"))
        self._first_part = self._first_part or info.get("id")
        if info["role"] == "user":
            typed = [part for part in parts if part["type"] == "text" and not part.get("synthetic")]
            self.builder.say("user", text_of(typed), at, self._spawn)
            self._mid_turn, trace.system_prompt = True, trace.system_prompt or string(info.get("system"))
            parts = [part for part in parts if part["type"] != "text"]
        elif info.get("summary") is True:  # what the harness wrote to shorten the history
            parts = [part for part in parts if part["type"] != "text"]
        elif self._spawn is None:
            trace.model = trace.model or string(info.get("modelID"))
        self._steps += 1
        for part in parts:
            self._part(part, at)
        if error := info.get("error"):
            self._fail(error)

    def _part(self, part: Record, at: float | None) -> None:
        builder, kind = self.builder, part["type"]
        self._first_part = self._first_part or part.get("id")
        if kind == "step-start":
            self._steps += 1
            self._mid_turn, self._refused = True, False
            builder.response((id(self), self._steps), at)
        elif kind == "text":
            builder.say("agent", part["text"], at, self._spawn)
        elif kind == "tool":
            self._call(part)
        elif kind == "step-finish":
            self._end_step(part)
        elif kind not in _NO_ACTION:
            builder.unknown_record(part, self._log.place)

    def _end_step(self, part: Record) -> None:
        builder, tokens, reason = self.builder, part.get("tokens") or {}, part.get("reason")
        cached = sum(map(count, (tokens.get("cache") or {}).values()))
        builder.count_tokens(
            count(tokens.get("input")) + cached, count(tokens.get("output")) + count(tokens.get("reasoning"))
        )
        if cost := part.get("cost"):
            builder.trace.usage.cost_usd = (builder.trace.usage.cost_usd or 0) + cost
        self._mid_turn = reason == "tool-calls" and not self._refused
        if self._spawn is None:
            builder.fail("the model's response ended in an error" if reason == "error" else _CUT_SHORT.get(str(reason)))

    def _fail(self, error: Record) -> None:
        self._mid_turn = False
        if self._spawn is None and error.get("name") != "MessageAbortedError":  # that is the user's own stop
            self.builder.fail(f"{error.get('name')}: {text_of((error.get('data') or {}).get('message'))}")

    def _call(self, part: Record) -> None:
        tool, state = part["tool"], part["state"]
        args, times, detail = state.get("input"), state.get("time") or {}, state.get("metadata") or {}
        outcome = _outcome(tool, state, detail)
        if tool == "invalid" and args:  # it stands in for a call that named no tool or broke its schema
            tool, outcome, args = args["tool"], Outcome(args.get("error"), "error"), None
        elif tool in _FILE_TOOLS and args:
            args = {_ARGUMENTS.get(name, name): value for name, value in args.items()}
        call = self.builder.request(tool, args, (id(self), self._steps), _time(times.get("start")), self._spawn)
        if outcome:
            self.builder.settle(call, outcome, _time(times.get("end")))
            self._refused = self._refused or outcome.status == "denied"
        if call.kind == "delegation" and (detail.get("sessionId") or call.status == "ok"):
            self._join(call, str(detail.get("sessionId", "ID")))

    def _join(self, spawn: Call, name: str) -> None:
        """A subagent has a session of its own, which is not part of its parent's export."""
        log = self._log.side(f"{name}.json")
        if log is None or log.path.name == self._log.path.name:
            advice = f"`opencode export {name} > {name}.json` beside this log adds them"
            self.builder.gap(f"the calls of a subagent are missing; {advice}", under=spawn)
        elif log.path.name not in log.side_files:
            child = _Session(log, self.builder, spawn)
            with self.builder.subagent(spawn, background=False):
                for record in log.records(self.builder.damaged):
                    child.add(record)

    def finish(self, name: str) -> Trace:
        self.builder.conclude(not self._mid_turn, "the log stops in the middle of a turn")
        return self.builder.finish(_FORMAT, name, self._first_part)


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
