"""Harbor's Agent Trajectory Interchange Format."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from tracelens.errors import LogError
from tracelens.jsondata import decode
from tracelens.trace.builder import TraceBuilder, numbered, seconds
from tracelens.trace.content import parse_arguments, result_of, text_of
from tracelens.trace.logfile import LogFile, Record
from tracelens.trace.model import Call, Trace, Usage

_METRICS = ("prompt_tokens", "completion_tokens", "cost_usd")
_REFERENCE = re.compile(r'"(?:trajectory_path|continued_trajectory_ref)"\s*:\s*("(?:[^"\\]|\\.)*")')


def recognises(log: LogFile) -> bool:
    return any(_is_trajectory(record) for record in log.head[:3])


def _is_trajectory(record: Record) -> bool:
    return str(record.get("schema_version")).startswith("ATIF-v")


def belongs_to_another(log: LogFile) -> bool:
    """Whether a file beside this one names it as a subagent or as its continuation."""
    return log.path.name in _referred_to(log.folder, log.folder.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _referred_to(folder: Path, version: int) -> set[str]:
    names: set[str] = set()
    for path in folder.glob("*.json*"):
        try:
            if path.is_file() and recognises(sibling := LogFile(path)):
                names |= {Path(decode(found)).name for found in _REFERENCE.findall(sibling.text())} - {path.name}
        except (LogError, OSError, ValueError):
            continue  # it is reported when its own turn comes
    return names


def read(log: LogFile) -> Iterator[Trace]:
    def refuse(reason: str, at_end: bool) -> None:
        raise LogError(f"{log.name}: {reason}")

    return numbered([_trace(log, record) for record in log.records(refuse) if _is_trajectory(record)])


def _trace(log: LogFile, trajectory: Record) -> Trace:
    agent, steps = trajectory.get("agent") or {}, trajectory["steps"]
    builder = TraceBuilder(log.name, "atif", agent.get("name"))
    builder.trace.model = agent.get("model_name")
    if any(step.get("is_copied_context") for step in steps):
        builder.gap("this file takes over from another, which holds the earlier part of the run")
    _Run(builder, log).read(trajectory)
    # session_id is often a constant. Only a time tells two trials apart before the file has stopped growing.
    timed = next((n for n, step in enumerate(steps, 1) if step.get("timestamp")), None)
    return builder.finish("atif", trajectory.get("session_id"), trajectory.get("trajectory_id"), steps[:timed])


class _Run:
    def __init__(self, builder: TraceBuilder, log: LogFile) -> None:
        self._builder, self._log = builder, log
        self._opened: set[object] = {log.path.resolve()}
        self._totals: dict[str, Any] = defaultdict(int)
        self._responses = 0
        self._lacks_a_file = False

    def read(self, trajectory: Record) -> None:
        final = self._agent(trajectory, self._log, None, speaks=True).get("final_metrics") or {}
        totals = dict(self._totals)
        for name in _METRICS:
            # The final figure also covers other files, so it stands in only for what the steps cannot give.
            if (stated := final.get(f"total_{name}")) is not None and (self._lacks_a_file or name not in totals):
                totals[name] = max(stated, totals.get(name, 0))
        self._builder.trace.usage = Usage(*map(totals.get, _METRICS))

    def _agent(self, trajectory: Record, log: LogFile, spawn: Call | None, *, speaks: bool) -> Record:
        """Reads a trajectory and those that continue it, and gives the last."""
        while True:
            steps = [step for step in trajectory["steps"] if not step.get("is_copied_context")]
            acted = any(step["source"] == "agent" and _results(step) for step in steps)
            if acted and not any(step.get("tool_calls") for step in steps):
                self._builder.gap("the agent wrote its actions as text, so the log holds no calls")
            embedded = {sub.get("trajectory_id"): sub for sub in trajectory.get("subagent_trajectories") or ()}
            for step in steps:
                self._step(step, log, embedded, spawn, speaks)
            if not (reference := trajectory.get("continued_trajectory_ref")):
                return trajectory
            if not (found := self._open(log, reference)):
                self._builder.gap(f"the rest of the run, {reference}, is missing", at_end=spawn is None)
                return trajectory
            trajectory, log = found

    def _open(self, log: LogFile, reference: str) -> tuple[Record, LogFile] | None:
        side = log.side(reference) or log.side(Path(reference).name)
        if side is None or side.path.resolve() in self._opened:
            return None
        self._opened.add(side.path.resolve())
        try:
            trajectory = next(filter(_is_trajectory, side.records(self._builder.damaged)), None)
        except LogError as error:
            self._builder.note(str(error))
            return None
        return (trajectory, side) if trajectory else None

    def _step(self, step: Record, log: LogFile, embedded: dict[Any, Record], spawn: Call | None, speaks: bool) -> None:
        builder, at = self._builder, seconds(step.get("timestamp"))
        for name in _METRICS:
            if (amount := (step.get("metrics") or {}).get(name)) is not None:
                self._totals[name] += amount
        self._responses = response = self._responses + 1
        if step["source"] == "agent":
            builder.response(response, at)
            builder.trace.model = builder.trace.model or step.get("model_name")
        if speaks and step["source"] in ("user", "agent"):
            builder.say(step["source"], text_of(step.get("message")), at, spawn)
        pairs = _paired(step.get("tool_calls") or [], _results(step))
        owners: dict[int, Call] = {}
        for place, (request, results) in enumerate(pairs):
            args = parse_arguments(request.get("arguments"))
            call = builder.call(
                (response, place), request["function_name"], args, response=response, at=at, parent=spawn
            )
            owners.update({id(result): call for result in results})
        for result in _results(step):
            for reference in result.get("subagent_trajectory_ref") or ():
                self._subagent(reference, log, embedded, owners.get(id(result)), spawn)
        for place, (_, results) in enumerate(pairs):
            if results:
                failed = any((result.get("extra") or {}).get("tool_result_is_error") for result in results)
                contents = [result_of(result.get("content")) for result in results]
                builder.result(
                    (response, place),
                    contents[0] if len(contents) == 1 else text_of(contents),
                    "error" if failed else "ok",
                )

    def _subagent(
        self, reference: Record, log: LogFile, embedded: dict[Any, Record], call: Call | None, spawn: Call | None
    ) -> None:
        """A subagent that no call started is the harness's own, such as a summariser: its words are not the agent's."""
        name, path = reference.get("trajectory_id"), reference.get("trajectory_path")
        if ("embedded", name) in self._opened or ("file", path) in self._opened:
            return
        found = (embedded[name], log) if name and name in embedded else self._open(log, path) if path else None
        self._opened.add(("file", path) if path else ("embedded", name))
        if found:
            self._agent(*found, call or spawn, speaks=call is not None)
        else:
            self._lacks_a_file = True
            self._builder.gap(f"the trajectory of subagent {path or name or reference.get('session_id')} is missing")


def _results(step: Record) -> list[Record]:
    return (step.get("observation") or {}).get("results") or []


def _paired(requests: list[Record], results: list[Record]) -> list[tuple[Record, list[Record]]]:
    """Results that name no call go to the unanswered calls: one each if the numbers agree, and else all to each."""
    named = defaultdict(list)
    for result in results:
        named[result.get("source_call_id") or None].append(result)
    loose = named.pop(None, [])
    pairs = [(request, list(named.get(request.get("tool_call_id"), ()))) for request in requests]
    unanswered = [own for _, own in pairs if not own]
    for place, own in enumerate(unanswered):
        own += [loose[place]] if len(loose) == len(unanswered) else loose
    return pairs
