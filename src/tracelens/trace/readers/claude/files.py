"""The files that Claude Code keeps beside a session's transcript."""

import os
from collections.abc import Iterator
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
    first = first_message(log)
    nested = next((folder for folder in [log.folder, *log.folder.parents][:3] if folder.name == "subagents"), None)
    if not first.get("isSidechain"):
        return False
    logs = logs_in(nested.parent.parent if nested else log.folder, _describe)
    return f"session {first.get('sessionId')}" in logs or (nested is not None and f"stem {nested.parent.name}" in logs)


class SessionFiles:
    def __init__(self, log: LogFile) -> None:
        self._log = log
        self.sessions: dict[str, None] = {}
        """The session's ids. A resumed one has several."""

    def _folders(self) -> list[str]:
        """The session's folder has the transcript's name, unless one of the two was renamed."""
        names = dict.fromkeys([log_stem(self._log.path.name), *self.sessions])
        return [name for name in names if name == Path(name).name and name != ".." and name.isprintable()]

    def saved_result(self, name: str) -> LogFile | None:
        references = [f"{folder}/tool-results/{name}" for folder in self._folders()]
        if self._log.folder.name == "subagents":  # a subagent's file was opened by itself
            return self._log.side(f"../tool-results/{name}", root=self._log.folder.parent)
        return next(filter(None, map(self._log.side, references)), None)

    def agents(self) -> dict[str, AgentFile]:
        found: dict[str, AgentFile] = {}
        for reference, workflow, own in self._agent_references():
            agent = log_stem(reference.name).removeprefix("agent-")
            if agent not in found and not reference.name.startswith(_NO_AGENTS_WORK):
                log = self._log.side(reference)
                if log and log.path != self._log.folder / self._log.path.name:
                    found[agent] = AgentFile(agent, log, workflow, own)
        return found

    def _agent_references(self) -> Iterator[tuple[Path, str | None, bool]]:
        for name in self._folders():
            top = self._log.folder / name / "subagents"
            if os.path.islink(top) or os.path.islink(top.parent):  # noqa: PTH114 (it takes any name without raising)
                continue
            for folder, inner, files in os.walk(top):
                inner.sort()
                place = Path(folder).relative_to(self._log.folder)
                workflow = place.name if place.parent.name == "workflows" else None
                for file in sorted(files):
                    if file.startswith("agent-") and file.endswith(LOG_SUFFIXES):
                        yield place / file, workflow, True
        beside = logs_in(self._log.folder, _by_name)
        for session in self.sessions:
            yield from ((Path(name), None, False) for name in beside.get(f"agent {session}", ()))

    def beside(self, agent: str) -> AgentFile | None:
        """In the older layout, a resumed session's agents still carry the id of the session that started them."""
        log = self._log.side(f"agent-{agent}.jsonl") if agent.isalnum() else None
        return AgentFile(agent, log, None, False) if log else None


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
