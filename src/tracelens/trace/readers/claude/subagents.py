"""Joins the subagents of a Claude Code session to the calls that started them."""

from collections import Counter
from collections.abc import Iterator

from tracelens.trace.readers.claude.files import AgentFile, agent_beside, agent_files, brief_of, spawning_call
from tracelens.trace.readers.claude.session import Session, Spawn


def join_subagents(session: Session) -> None:
    builder, resumed, read = session.builder, _resumes_agents(session), set[str]()
    for file, spawn in _files_and_spawns(session):
        read.add(file.agent)
        if spawn is None:
            builder.note(f"no call in the log started subagent {file.agent}; its calls are included")
        at_work = spawn is None or spawn.background or spawn.call.returned is None
        with builder.subagent(spawn.call if spawn else None, background=at_work or resumed):
            builder.take_each(file.log.records(builder.gap), session.add, file.log)
            if spawn and spawn.background and session.mid_turn:
                builder.gap(f"the log of subagent {file.agent} stops while it is still at work")
        if spawn:
            spawn.heard = True
    for spawn in list(session.spawns.values()):
        if spawn.echoes and not spawn.heard and spawn.agent not in read:
            with builder.subagent(spawn.call, background=spawn.background):
                builder.take_each(spawn.echoes, session.add, session.log)
    report_missing(session)


def _files_and_spawns(session: Session) -> Iterator[tuple[AgentFile, Spawn | None]]:
    """Each is to be read before the next is asked for, since it may have started subagents of its own."""
    files, linked = agent_files(session.log, session.ids), set[str]()
    while True:
        latest_first = list(reversed(session.spawns.values()))
        by_agent = {spawn.agent: spawn for spawn in latest_first if spawn.agent}
        by_workflow = {spawn.workflow: spawn for spawn in latest_first if spawn.workflow}
        files |= {name: file for name in by_agent if name not in files and (file := agent_beside(session.log, name))}
        unlinked, links = [file for file in files.values() if file.agent not in linked], []
        for file in unlinked:
            spawn = by_agent.get(file.agent) or by_workflow.get(file.workflow or "")
            if spawn := spawn or session.spawns.get(spawning_call(file) or "") or session.awaiting(brief_of(file)):
                spawn.agent = spawn.agent or (None if spawn.workflow else file.agent)
                linked.add(file.agent)
                links.append((file, spawn))
        if not links:
            yield from ((file, None) for file in unlinked if file.in_session_folder and brief_of(file) != "Warmup")
            return
        yield from links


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
