"""A trajectory, with those of its subagents and those that continue it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tracelens.errors import LogError
from tracelens.jsondata import decode
from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import parse_arguments, result_of, seconds, string, text_of
from tracelens.trace.building.keys import numbered
from tracelens.trace.logs.folders import until_the_folder_changes
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Call, Gap, Trace, Usage
from tracelens.trace.readers.api.declarations import declared_tools
from tracelens.trace.readers.atif.harnesses import outcome_of
from tracelens.trace.readers.codex.calls import Calls
from tracelens.trace.readers.codex.rollout import is_injected

_OPENING_STEPS = 10
_METRICS = ("prompt_tokens", "completion_tokens", "cost_usd")
_REFERENCE = re.compile(r'"(?:trajectory_path|continued_trajectory_ref)"\s*:\s*("(?:[^"\\]|\\.)*")')


def recognises(log: LogFile) -> bool:
    return any(_is_trajectory(record) for record in log.head[:3])


def _is_trajectory(record: Record) -> bool:
    return str(record.get("schema_version")).startswith("ATIF-v")


def belongs_to_another(log: LogFile) -> bool:
    """Whether a file beside this one names it as a subagent or as its continuation."""
    return log.path.name in _referred_to(log.folder)


@until_the_folder_changes
def _referred_to(folder: Path) -> set[str]:
    """The files that are read as part of another. Those that only name each other are not, so none goes unread."""
    references: dict[str, set[str]] = {}
    for path in folder.glob("*.json*"):
        with suppress(LogError, OSError, ValueError):  # it is reported when its own turn comes
            if path.is_file() and not path.is_symlink() and recognises(sibling := LogFile(path)):
                references[path.name] = {Path(decode(found)).name for found in _REFERENCE.findall(sibling.text())}
    named = {name for own, names in references.items() for name in names - {own}}
    roots = references.keys() - named
    reached, pending = set(roots), list(roots)
    while pending:
        found = references.get(pending.pop(), set()) - reached
        reached |= found
        pending += found
    return reached - roots


def read(log: LogFile) -> Iterator[Trace]:
    def refuse(reason: str, at_end: bool) -> None:
        raise LogError(f"{log.name}: {reason}")

    return numbered([_trace(log, record) for record in log.records(refuse) if _is_trajectory(record)])


def _trace(log: LogFile, trajectory: Record) -> Trace:
    agent = trajectory.get("agent") or {}
    builder = TraceBuilder(log.name, "atif", agent.get("name"))
    builder.trace.model = agent.get("model_name")
    if not agent.get("name") and any(step.get("tool_calls") for step in trajectory["steps"]):
        builder.gap("the trajectory does not name its agent, so what its calls stand for is not known")
    builder.trace.declared_tools = declared_tools(agent.get("tool_definitions"))
    extra = agent.get("extra") or {}
    builder.trace.workspace = string(extra.get("cwd") or next(iter(extra.get("cwds") or ()), None))
    _Run(builder, log).read(trajectory)
    builder.fail(_trial_failure(log) or builder.trace.failure)
    builder.trace.ended = True
    # session_id is often a constant, so it takes a time or the content to tell two trials apart.
    timed = next((step for step in trajectory["steps"][:_OPENING_STEPS] if step.get("timestamp")), None)
    names = trajectory.get("session_id"), trajectory.get("trajectory_id")
    return builder.finish("atif", *names, timed or builder.first_turn())


def _trial_failure(log: LogFile) -> str | None:
    """Harbor records a timeout or a crash only in the trial's result, which is beside the agent's folder."""
    result = log.side("../result.json", log.folder.parent) if log.folder.name == "agent" else None
    exception = (result.head[0].get("exception_info") if result and result.head else None) or {}
    kind = exception.get("exception_type")
    if not result or not kind or kind.startswith(("Verifier", "Reward")):
        return None
    result.mark_used()
    return f"the trial stopped with {kind}: {exception.get('exception_message')}"


class _Run:
    def __init__(self, builder: TraceBuilder, log: LogFile) -> None:
        self._builder, self._log = builder, log
        self._opened: set[object] = {log.path.resolve()}
        self._totals: dict[str, Any] = defaultdict(int)
        self._responses = 0
        self._lacks_a_file = False
        # Codex's calls are scripts and polls, from which its own reader works out what was done.
        self._codex = Calls(builder, None) if builder.trace.harness == "codex" else None

    def read(self, trajectory: Record) -> None:
        final = self._agent(trajectory, self._log, None, speaks=True).get("final_metrics") or {}
        if self._codex:
            self._codex.finish(logs_every_call=False)
            for spawn in self._codex.spawns:
                self._builder.gap(
                    "the trajectory does not hold a subagent's calls", under=self._builder.trace.calls[spawn]
                )
        totals = dict(self._totals)
        for name in _METRICS:
            # The final figure also covers other files, so it stands in only for what the steps cannot give.
            if (stated := final.get(f"total_{name}")) is not None and (self._lacks_a_file or name not in totals):
                totals[name] = max(stated, totals.get(name, 0))
        self._builder.trace.usage = Usage(*map(totals.get, _METRICS))

    def _agent(self, trajectory: Record, log: LogFile, spawn: Call | None, *, speaks: bool) -> Record:
        """Reads a trajectory and those that continue it, and gives the last."""
        while True:
            self._steps(trajectory, log, spawn, speaks)
            if not (reference := trajectory.get("continued_trajectory_ref")):
                return trajectory
            if not (found := self._open(log, reference)):
                self._builder.gap(f"the rest of the run, {reference}, is missing", at_end=spawn is None)
                return trajectory
            trajectory, log = found

    def _steps(self, trajectory: Record, log: LogFile, spawn: Call | None, speaks: bool) -> None:
        embedded = {sub.get("trajectory_id"): sub for sub in trajectory.get("subagent_trajectories") or ()}
        is_first = self._responses == 0
        acted = called = False
        for step in trajectory["steps"]:
            if step.get("is_copied_context"):
                if is_first:
                    self._builder.gap("this file takes over from another, which holds the earlier part of the run")
                is_first = False
                continue
            self._step(step, log, embedded, spawn, speaks)
            acted = acted or (step["source"] == "agent" and bool(_results(step)))
            called = called or bool(step.get("tool_calls"))
            if called and spawn is None and step["source"] == "agent" and not step.get("tool_calls"):
                self._builder.first_turn()
        if acted and not called:
            self._builder.trace.gaps.append(Gap("the agent wrote its actions as text, so the log holds no calls"))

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
        source, text = step["source"], text_of(step.get("message"))
        if source == "agent" and step.get("model_name") == "<synthetic>":
            return builder.fail(text) if spawn is None and text.startswith("API Error") else None
        if source == "agent":
            builder.response(response, at)
            builder.trace.model = builder.trace.model or step.get("model_name")
            if spawn is None:
                builder.fail(None)
        elif source == "system" and spawn is None and not builder.trace.messages and text:
            builder.trace.system_prompt = "\n\n".join(filter(None, (builder.trace.system_prompt, text)))
        elif source not in ("system", "user"):
            builder.unread(f"a step from {source!r}")
        if speaks and (source == "agent" or (source == "user" and not (self._codex and is_injected(text)))):
            builder.say(source, text, at, spawn)
        pairs = _paired(step.get("tool_calls") or [], _results(step))
        if source == "agent" and not {one.get("source_call_id") for one in _results(step)} <= {
            None,
            "",
            *(one.get("tool_call_id") for one, _ in pairs),
        }:
            builder.orphan()
        if self._codex and spawn is None and not any(one.get("subagent_trajectory_ref") for one in _results(step)):
            return _report_to_codex(self._codex, pairs, response, at)
        calls = [
            builder.request(request["function_name"], parse_arguments(request.get("arguments")), response, at, spawn)
            for request, _ in pairs
        ]
        owners = {id(result): call for call, (_, results) in zip(calls, pairs, strict=True) for result in results}
        for result in _results(step):
            for reference in result.get("subagent_trajectory_ref") or ():
                self._subagent(reference, log, embedded, owners.get(id(result)), spawn)
        for call, (_, results) in zip(calls, pairs, strict=True):
            if results:
                builder.settle(call, outcome_of(builder.trace.harness, call, results))
        return None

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


def _report_to_codex(calls: Calls, pairs: list[tuple[Record, list[Record]]], response: int, at: float | None) -> None:
    calls.response = response
    for place, (request, _) in enumerate(pairs):
        named = {"name": request["function_name"], "arguments": request.get("arguments")}
        calls.call({"type": "function_call", "call_id": (response, place), **named}, at)
    for place, (_, results) in enumerate(pairs):
        for result in results[:1]:
            output = result_of(result.get("content"))
            calls.output({"type": "function_call_output", "call_id": (response, place), "output": output}, at)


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
