"""SWE-agent's `.traj` files."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import Outcome, string, text_of
from tracelens.trace.building.keys import numbered
from tracelens.trace.logs.documents import is_list
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Trace, Usage
from tracelens.trace.readers.messages import reader as message_lists
from tracelens.trace.shell import split_words

_FORMAT = "swe-agent"
# The agent's own commands, with the names of their arguments. Anything else is run by the shell.
_COMMANDS = {
    "open": ("path", "line_number"),
    "goto": ("line_number",),
    "create": ("path",),
    "edit": ("search", "replace", "replace_all"),
    "insert": ("text", "line"),
    "search_dir": ("search_term", "dir"),
    "search_file": ("search_term", "file"),
    "find_file": ("file_name", "dir"),
    "filemap": ("file_path",),
    "str_replace_editor": ("command", "path"),
    **dict.fromkeys(("scroll_up", "scroll_down", "submit", "exit_forfeit"), ()),
}
_LINE_EDIT = re.compile(r"edit (\d{1,9}):(\d{1,9}).*\n")
_OPEN_FILE = re.compile(r"\[File: (.+?) \(\d+ lines total\)\]")
_CHOSEN_ENDINGS = ("submitted", "exit_command", "exit_forfeit", "submitted (exit_command)", "submitted (exit_forfeit)")


def recognises(log: LogFile) -> bool:
    return any(
        (is_list(record.get("trajectory")) and "info" in record and record.keys() & {"history", "environment"})
        or any("action" in message and "thought" in message for message in (record.get("history") or [])[:40])
        for record in log.head[:1]
    )


def read(log: LogFile) -> Iterator[Trace]:
    """A model that calls functions leaves a plain message list. Each attempt of an agent that retries is a run."""
    first = log.head[0]
    if not first.get("attempts") and any(message.get("tool_calls") for message in first.get("history") or ()):
        traces = list(message_lists.read(log))
        traces[-1].failure = _failure(first.get("info") or {}) or traces[-1].failure
        return iter(traces)
    damage: list[tuple[str, bool]] = []
    records = list(log.records(lambda reason, at_end: damage.append((reason, at_end))))
    return numbered([_trace(log, run, damage) for record in records for run in record.get("attempts") or [record]])


def _failure(info: Record) -> str | None:
    """At a limit or an error the harness submits whatever there is, as in `submitted (exit_cost)`."""
    status = info.get("exit_status")
    return f"SWE-agent stopped with {status}" if status and status not in _CHOSEN_ENDINGS else None


def _trace(log: LogFile, run: Record, damage: list[tuple[str, bool]]) -> Trace:
    builder, info = TraceBuilder(log.name, _FORMAT, _FORMAT), run.get("info") or {}
    trace, history = builder.trace, [message for message in run.get("history") or () if not message.get("is_demo")]
    for message in history:
        if message["role"] == "system":
            trace.system_prompt = text_of(message["content"])
        elif message["role"] == "user":
            builder.say("user", text_of(message["content"]))
        else:
            break
    open_file = None
    for number, step in enumerate(run.get("trajectory") or _steps_in(history)):
        builder.response(number)
        builder.say("agent", step.get("thought") or "")
        if action := step["action"].strip():
            call = builder.request(*_request(action, open_file), number)
            if (observation := step.get("observation")) is not None:
                builder.settle(call, Outcome(observation, whole="<response clipped>" not in observation))
                open_file = shown[1] if (shown := _OPEN_FILE.search(observation, 0, 2000)) else open_file
    for reason, at_end in damage:
        builder.gap(reason, at_end)
    trace.ended, trace.failure = bool(info.get("exit_status")), _failure(info)
    if "info" in run and not trace.ended:
        builder.unfinished("the log stops before the agent submitted its work")
    spent = info.get("model_stats") or {}
    trace.usage = Usage(spent.get("tokens_sent"), spent.get("tokens_received"), spent.get("instance_cost") or None)
    return builder.finish(_FORMAT, string(run.get("environment")), builder.first_turn())


def _steps_in(history: list[Record]) -> Iterator[Record]:
    for message, reply in pairwise([*history, {}]):
        if message["role"] == "assistant":
            observation = text_of(reply["content"]) if reply.get("role") in ("user", "tool") else None
            yield {"thought": message.get("thought"), "action": message.get("action") or "", "observation": observation}


def _request(action: str, open_file: str | None) -> tuple[str, dict[str, Any]]:
    """`edit` and `insert` change the file that is open, which is added as their `path`."""
    if lines := _LINE_EDIT.match(action):
        text = action[lines.end() :].removesuffix("end_of_edit").removesuffix("\n")
        span = {"start_line": int(lines[1]), "end_line": int(lines[2])}
        return "edit", {"path": open_file, **span, "replacement_text": text}
    if (tool := action.split(maxsplit=1)[0]) not in _COMMANDS:
        return "bash", {"command": action}
    words, names = split_words(action)[1:], _COMMANDS[tool]
    args: dict[str, Any] = dict(zip(names, words, strict=False))
    rest = words[len(names) :]
    if tool == "str_replace_editor":
        args |= {name[2:]: value for name, value in pairwise(rest) if name.startswith("--") and name[2:].isidentifier()}
    elif rest:  # it is joined to other commands, which only the shell can tell apart
        return "bash", {"command": action}
    return tool, {"path": open_file} | args if tool in ("edit", "insert") else args
