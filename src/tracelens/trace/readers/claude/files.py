"""The files that Claude Code keeps beside a session's transcript."""

import os
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tracelens.trace.building.content import string, text_of
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.logs.neighbours import LOG_SUFFIXES, log_stem, logs_in

_NO_AGENTS_WORK = ("agent-acompact", "agent-aprompt_suggestion", "agent-aside_question")
_OPENING_RECORDS = 1000


class AgentFile(NamedTuple):
    agent: str
    log: LogFile
    workflow: str | None
    """The run of the Workflow call that started it."""
    in_session_folder: bool


def first_message(log: LogFile) -> Record:
    opening = islice(log.peek(), _OPENING_RECORDS)
    return next((record for record in opening if record.get("type") in ("user", "assistant")), {})


def _describe(log: LogFile) -> Iterator[str]:
    first = first_message(log)
    if session := string(first.get("sessionId")):
        yield f"{'agent' if first.get('isSidechain') else 'session'} {session}"
        yield f"stem {log_stem(log.path.name)}"


def _by_name(log: LogFile) -> Iterator[str]:
    if log.path.name.startswith("agent-"):
        yield from _describe(log)


def has_parent(log: LogFile) -> bool:
    """Whether this is a subagent's file, and the transcript of its session is where it should be."""
    if not (first := first_message(log)).get("isSidechain"):
        return False
    nested = next((folder for folder in [log.folder, *log.folder.parents][:3] if folder.name == "subagents"), None)
    logs = logs_in(nested.parent.parent if nested else log.folder, _describe)
    return f"session {first.get('sessionId')}" in logs or (nested is not None and f"stem {nested.parent.name}" in logs)


def _folders(log: LogFile, sessions: Collection[str]) -> list[str]:
    """The session's folder has the transcript's name, or one of the session's ids if one of the two was renamed."""
    names = dict.fromkeys([log_stem(log.path.name), *sessions])
    return [name for name in names if name == Path(name).name and name != ".." and name.isprintable()]


def saved_result(log: LogFile, sessions: Collection[str], name: str) -> LogFile | None:
    if log.folder.name == "subagents":  # a subagent's file was opened by itself
        return log.side(f"../tool-results/{name}", root=log.folder.parent)
    return next(filter(None, (log.side(f"{folder}/tool-results/{name}") for folder in _folders(log, sessions))), None)


def agent_files(log: LogFile, sessions: Collection[str]) -> dict[str, AgentFile]:
    beside = logs_in(log.folder, _by_name)
    kept = (path for folder in _folders(log, sessions) for path in session_files(log.folder, folder, "subagents"))
    references = [path for path in kept if path.name.startswith("agent-") and path.name.endswith(LOG_SUFFIXES)]
    references += [Path(name) for session in sessions for name in beside.get(f"agent {session}", ())]
    found: dict[str, AgentFile] = {}
    for path in references:
        agent, is_own = log_stem(path.name).removeprefix("agent-"), path == Path(log.path.name)
        if agent not in found and not path.name.startswith(_NO_AGENTS_WORK) and not is_own and (side := log.side(path)):
            workflow = path.parent.name if path.parent.parent.name == "workflows" else None
            found[agent] = AgentFile(agent, side, workflow, in_session_folder=len(path.parts) > 1)
    return found


def session_files(root: Path, session_folder: str, part: str) -> Iterator[Path]:
    """The files in one part of a session's folder, relative to `root`. No link to a folder is followed."""
    top = root / session_folder / part
    if os.path.islink(top) or os.path.islink(top.parent):
        return
    for folder, inner, files in os.walk(top):
        inner.sort()
        yield from (Path(folder, name).relative_to(root) for name in sorted(files))


def agent_beside(log: LogFile, agent: str) -> AgentFile | None:
    """In the older layout, a resumed session's agents still carry the id of the session that started them."""
    side = log.side(f"agent-{agent}.jsonl") if agent.isalnum() else None
    return AgentFile(agent, side, None, False) if side else None


def spawning_call(file: AgentFile) -> str | None:
    """The id of the call that started an agent, where a file beside the agent's own records it."""
    meta = file.log.side(f"agent-{file.agent}.meta.json")
    if not (meta and meta.head and (call_id := string(meta.head[0].get("toolUseId")))):
        return None
    meta.mark_used()
    return call_id


def brief_of(file: AgentFile) -> str:
    message = first_message(file.log).get("message")
    return text_of(message.get("content")) if type(message) is dict else ""
