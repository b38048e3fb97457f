"""Joins the subagents of a Claude Code session to the calls that started them."""

from collections import Counter
from functools import partial

from tracelens.trace.logs.logfile import LogFile
from tracelens.trace.readers.claude.files import AgentFile, brief_of, spawning_call
from tracelens.trace.readers.claude.session import Session, Spawn


class Subagents:
    def __init__(self, session: Session, log: LogFile) -> None:
        self._session, self._builder, self._log = session, session.builder, log
        self._unread = session.files.agents()
        self._read: set[str] = set()
        self._resumed = _resumes_agents(session)

    def join(self) -> None:
        while links := self._links():  # what is read may have started subagents of its own
            for file, spawn in links:
                self._read_file(file, spawn)
        for file in list(self._unread.values()):
            if file.in_session_folder and brief_of(file) != "Warmup":
                self._builder.note(f"no call in the log started subagent {file.agent}; its calls are included")
                self._read_file(file, None)
        for spawn in list(self._session.spawns.values()):
            if not spawn.heard and spawn.agent not in self._read:
                self._replay_echoes(spawn)
        report_missing(self._session)

    def _links(self) -> list[tuple[AgentFile, Spawn]]:
        spawns = self._session.spawns
        by_agent = {spawn.agent: spawn for spawn in reversed(spawns.values()) if spawn.agent}
        by_workflow = {spawn.workflow: spawn for spawn in reversed(spawns.values()) if spawn.workflow}
        for agent in by_agent.keys() - self._unread.keys() - self._read:
            if file := self._session.files.beside(agent):
                self._unread[agent] = file
        links = []
        for file in self._unread.values():
            spawn = by_agent.get(file.agent) or by_workflow.get(file.workflow or "")
            if spawn := spawn or spawns.get(spawning_call(file) or "") or self._session.awaiting(brief_of(file)):
                spawn.agent = spawn.agent or (None if spawn.workflow else file.agent)
                links.append((file, spawn))
        return links

    def _read_file(self, file: AgentFile, spawn: Spawn | None) -> None:
        session, builder = self._session, self._builder
        del self._unread[file.agent]
        self._read.add(file.agent)
        at_work = spawn is None or spawn.background or spawn.call.returned is None
        with builder.subagent(spawn.call if spawn else None, background=at_work or self._resumed):
            add = partial(session.add, spawn=spawn, silent=spawn is None)
            builder.take_each(file.log.records(builder.damaged), add, file.log)
            if spawn and spawn.background and session.mid_turn:
                builder.gap(f"the log of subagent {file.agent} stops while it is still at work")
        if spawn:
            spawn.heard = True

    def _replay_echoes(self, spawn: Spawn) -> None:
        if spawn.echoes:
            with self._builder.subagent(spawn.call, background=spawn.background):
                self._builder.take_each(spawn.echoes, partial(self._session.add, spawn=spawn), self._log)


def _resumes_agents(session: Session) -> bool:
    """A subagent that is taken up again works on after its first answer."""
    return any(c.tool == "SendMessage" or "resume" in c.args for c in session.calls.values() if c.kind == "delegation")


def report_missing(session: Session) -> None:
    builder, resumed = session.builder, _resumes_agents(session)
    made_by = Counter(call.parent for call in builder.trace.calls)
    heard = {spawn.agent for spawn in session.spawns.values() if spawn.heard and spawn.agent}
    for spawn in session.spawns.values():
        name = f"workflow {spawn.workflow}" if spawn.workflow else f"subagent {spawn.agent or spawn.call_id}"
        made, reported = made_by[spawn.call.index], spawn.calls_reported
        if spawn.heard or spawn.agent in heard:
            if made < (reported or 0) and not resumed:
                builder.gap(f"{name} made {reported} calls, and the log has {made}", under=spawn.call)
        elif reported is not None and made >= reported:
            builder.note(f"the log of {name} is missing, but none of its calls are")
        elif spawn.agent or spawn.workflow or spawn.background or reported:
            builder.gap(f"the log of {name} is missing", under=spawn.call)
