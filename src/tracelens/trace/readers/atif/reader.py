"""A trajectory, with those of its subagents and those that continue it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tracelens.errors import LogError
from tracelens.groups import grouped
from tracelens.jsondata import decode
from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import parse_arguments, result_of, seconds, string, text_of
from tracelens.trace.building.keys import numbered
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.logs.neighbours import logs_in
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
    """Whether a file beside this one leads to it, as to a subagent or a continuation.

    Files that only name each other belong to none, so that none goes unread.
    """
    named_by, seen = logs_in(log.folder, _files_named, suffixes=""), [log.path.name]
    for name in seen:
        if not (parents := set(named_by.get(name, ())) - {name}):
            return name != log.path.name
        seen += parents.difference(seen)
    return False


def _files_named(log: LogFile) -> list[str]:
    references = _REFERENCE.findall(log.text()) if ".json" in log.path.name and recognises(log) else []
    return [Path(decode(reference)).name for reference in references]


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
        self._responses = 0
        self._lacks_a_file = False
        # Codex's calls are scripts and polls, from which its own reader works out what was done.
        self._codex = Calls(builder) if builder.trace.harness == "codex" else None

    def read(self, trajectory: Record) -> None:
        builder, final = self._builder, self._agent(trajectory, self._log).get("final_metrics") or {}
        if self._codex:
            self._codex.finish(logs_every_call=False)
            for spawn in self._codex.spawns:
                builder.gap("the trajectory does not hold a subagent's calls", under=builder.trace.calls[spawn])
        for metric, name in zip(_METRICS, Usage.__struct_fields__, strict=True):
            # The final figure also covers other files, so it stands in only for what the steps cannot give.
            stated, summed = final.get(f"total_{metric}"), getattr(builder.trace.usage, name)
            if stated is not None and (self._lacks_a_file or summed is None):
                setattr(builder.trace.usage, name, max(stated, summed or 0))

    def _agent(self, trajectory: Record, log: LogFile) -> Record:
        """Reads a trajectory and those that continue it, and gives the last."""
        while True:
            self._steps(trajectory, log)
            if not (reference := trajectory.get("continued_trajectory_ref")):
                return trajectory
            if not (found := self._open(log, reference)):
                self._builder.gap(f"the rest of the run, {reference}, is missing", at_end=self._builder.parent is None)
                return trajectory
            trajectory, log = found

    def _steps(self, trajectory: Record, log: LogFile) -> None:
        embedded = {sub.get("trajectory_id"): sub for sub in trajectory.get("subagent_trajectories") or ()}
        is_first = self._responses == 0
        acted = called = False
        for step in trajectory["steps"]:
            if step.get("is_copied_context"):
                if is_first:
                    self._builder.gap("this file takes over from another, which holds the earlier part of the run")
                is_first = False
                continue
            self._step(step, log, embedded)
            acted = acted or (step["source"] == "agent" and bool(_results(step)))
            called = called or bool(step.get("tool_calls"))
            if called and self._builder.parent is None and step["source"] == "agent" and not step.get("tool_calls"):
                self._builder.first_turn()
        if acted and not called:
            self._builder.trace.gaps.append(Gap("the agent wrote its actions as text, so the log holds no calls"))

    def _open(self, log: LogFile, reference: str) -> tuple[Record, LogFile] | None:
        side = log.side(reference) or log.side(Path(reference).name)
        if side is None or side.path.resolve() in self._opened:
            return None
        self._opened.add(side.path.resolve())
        try:
            trajectory = next(filter(_is_trajectory, side.records(self._builder.gap)), None)
        except LogError as error:
            self._builder.note(str(error))
            return None
        return (trajectory, side) if trajectory else None

    def _step(self, step: Record, log: LogFile, embedded: dict[Any, Record]) -> None:
        builder, at = self._builder, seconds(step.get("timestamp"))
        if metrics := step.get("metrics"):
            builder.count_tokens(*map(metrics.get, _METRICS))
        self._responses += 1
        source, text = step["source"], text_of(step.get("message"))
        if source == "agent" and step.get("model_name") == "<synthetic>":
            if text.startswith("API Error"):
                builder.fail(text)
            return
        if source == "agent":
            builder.response(self._responses, at)
            builder.trace.model = builder.trace.model or step.get("model_name")
            builder.fail(None)
        elif source == "system" and builder.in_main_agent and not builder.trace.messages and text:
            builder.trace.system_prompt = "\n\n".join(filter(None, (builder.trace.system_prompt, text)))
        elif source not in ("system", "user"):
            builder.unread(f"a step from {source!r}")
        if source == "agent" or (source == "user" and not (self._codex and is_injected(text))):
            builder.say(source, text, at)
        self._calls(step, log, embedded, at)

    def _calls(self, step: Record, log: LogFile, embedded: dict[Any, Record], at: float | None) -> None:
        builder, requests, results = self._builder, step.get("tool_calls") or [], _results(step)
        ids = {None, "", *(request.get("tool_call_id") for request in requests)}
        if step["source"] == "agent" and not ids.issuperset(result.get("source_call_id") for result in results):
            builder.orphan()
        answers = _answers(requests, results)
        spawning = [result for result in results if result.get("subagent_trajectory_ref")]
        if self._codex and builder.parent is None and not spawning:
            return _report_to_codex(self._codex, requests, answers, self._responses, at)
        calls = [
            builder.request(request["function_name"], parse_arguments(request.get("arguments")), self._responses, at)
            for request in requests
        ]
        owners = {id(result): call for call, own in zip(calls, answers, strict=True) for result in own}
        for result in spawning:
            for reference in result["subagent_trajectory_ref"]:
                self._subagent(reference, log, embedded, owners.get(id(result)))
        for call, own in zip(calls, answers, strict=True):
            if own:
                builder.settle(call, outcome_of(builder.trace.harness, call, own))
        return None

    def _subagent(self, reference: Record, log: LogFile, embedded: dict[Any, Record], call: Call | None) -> None:
        """A subagent that no call started is the harness's own, such as a summariser: its words are not the agent's."""
        name, path = reference.get("trajectory_id"), reference.get("trajectory_path")
        if ("embedded", name) in self._opened or ("file", path) in self._opened:
            return
        found = (embedded[name], log) if name and name in embedded else self._open(log, path) if path else None
        self._opened.add(("file", path) if path else ("embedded", name))
        if found:
            with self._builder.under(call or self._builder.parent, silent=call is None):
                self._agent(*found)
        else:
            self._lacks_a_file = True
            self._builder.gap(f"the trajectory of subagent {path or name or reference.get('session_id')} is missing")


def _results(step: Record) -> list[Record]:
    return (step.get("observation") or {}).get("results") or []


def _report_to_codex(
    calls: Calls, requests: list[Record], answers: list[list[Record]], response: int, at: float | None
) -> None:
    calls.response = response
    for place, request in enumerate(requests):
        named = {"name": request["function_name"], "arguments": request.get("arguments")}
        calls.call({"type": "function_call", "call_id": (response, place), **named}, at)
    for place, own in enumerate(answers):
        if own:
            output = result_of(own[0].get("content"))
            calls.output({"type": "function_call_output", "call_id": (response, place), "output": output}, at)


def _answers(requests: list[Record], results: list[Record]) -> list[list[Record]]:
    """Each call's results. Those with no id go to the unanswered calls: one each if the numbers agree, else all."""
    named = grouped(results, lambda result: result.get("source_call_id") or None)
    loose = named.pop(None, [])
    answers = [list(named.get(request.get("tool_call_id"), ())) for request in requests]
    unanswered = [own for own in answers if not own]
    for place, own in enumerate(unanswered):
        own += [loose[place]] if len(loose) == len(unanswered) else loose
    return answers
