"""Result files of tau-bench and tau2-bench. Each holds many runs, with the task that each was set."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from tracelens.errors import LogError
from tracelens.jsondata import parsed
from tracelens.text import one_line
from tracelens.trace.building.builder import MALFORMED, TraceBuilder
from tracelens.trace.building.content import text_of
from tracelens.trace.building.keys import content_digest, numbered
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Trace
from tracelens.trace.readers.api.declarations import declared_tools
from tracelens.trace.readers.messages.conversation import Conversation
from tracelens.trace.readers.messages.parsing import parse_message
from tracelens.trace.readers.messages.parts import Reply

_FORMAT = "tau-bench"
_DAMAGE = "tracelens_damage"
_POLICY_TITLE = re.compile(r"# (\w+) agent policy", re.IGNORECASE)
_FAILURES = ("Error", "Unknown action")
_GOOD_ENDINGS = (None, "user_stop", "agent_stop")
# The others are the benchmark's own notes, such as the provider's raw response.
_CHAT_FIELDS = frozenset({"role", "content", "tool_calls", "function_call", "tool_call_id", "id", "name", "timestamp"})
_OBSERVATION = "API output: "


def recognises(log: LogFile) -> bool:
    return any(_is_tau1_run(record) or _is_tau2_file(record) or _is_tau2_run(record) for record in log.head[:3])


def belongs_to_another(log: LogFile) -> bool:
    """In tau2-bench's folder layout, each run has a file in `simulations/`, and `results.json` has their tasks."""
    results = log.side("../results.json", log.folder.parent) if log.folder.name == "simulations" else None
    return bool(results and any(map(_is_tau2_index, results.head[:1])))


def _is_tau1_run(record: Record) -> bool:
    return "task_id" in record and "traj" in record


def _is_tau2_file(record: Record) -> bool:
    return "tasks" in record and ("simulations" in record or _is_tau2_index(record))


def _is_tau2_index(record: Record) -> bool:
    has_setup = type(record.get("info")) is dict and "environment_info" in record["info"]
    return has_setup and "tasks" in record and not record.get("simulations")


def _is_tau2_run(record: Record) -> bool:
    return "task_id" in record and "termination_reason" in record and ("messages" in record or "ticks" in record)


def read(log: LogFile) -> Iterator[Trace]:
    traces: list[Trace] = []
    for record in log.records(lambda reason, at_end: traces.append(_trace(log.name, {_DAMAGE: reason}, {}, {}))):
        if not _is_tau2_file(record):
            traces.append(_trace(log.name, record, {}, {}))
            continue
        # tau2-bench keeps each run's task and set-up apart from it.
        tasks, setup = {task["id"]: task for task in record["tasks"]}, record.get("info") or {}
        for run in _runs_in_folder(log, record) if _is_tau2_index(record) else record["simulations"]:
            traces.append(_trace(log.name, run, tasks.get(run.get("task_id"), {}), setup))
    return numbered(traces)


def _trace(name: str, run: Record, task: Record, setup: Record) -> Trace:
    with suppress(*MALFORMED):
        return _tau1(name, run) if "traj" in run else _tau2(name, run, task, setup)
    # It keeps its place, so that one bad run neither goes unnoticed nor stops the others.
    builder = TraceBuilder(name, _FORMAT)
    builder.gap(str(run.get(_DAMAGE) or "the run is not a record of the expected shape"), at_end=True)
    builder.trace.inputs = _inputs(None, None)
    return builder.finish(_FORMAT, run)


def _runs_in_folder(log: LogFile, results: Record) -> Iterator[Record]:
    """In the order of the index. A run that it lists and whose file is missing or damaged keeps its place."""
    listed = [f"{entry['id']}.json" for entry in results.get("simulation_index") or ()]
    for name in dict.fromkeys(listed + sorted(path.name for path in log.folder.glob("simulations/*.json"))):
        yield _run_in(log.side(f"simulations/{name}")) or {_DAMAGE: f"simulations/{name} is missing or empty"}


def _run_in(file: LogFile | None) -> Record | None:
    damage: list[Record] = []
    try:
        runs = list(file.records(lambda reason, at_end: damage.append({_DAMAGE: reason}))) if file else []
    except LogError as error:
        return {_DAMAGE: str(error)}
    return next(iter(damage + runs), None)


def _messages_in(ticks: list[Record]) -> Iterator[Record]:
    """A spoken run is logged in ticks, each with a piece of what either side said. An action ends an utterance."""
    pieces = {"user": "", "assistant": ""}
    for tick in [*ticks, {}]:
        calls = tick.get("agent_tool_calls")
        for role, field in (("user", "user_chunk"), ("assistant", "agent_chunk")):
            pieces[role] += (piece := text_of((tick.get(field) or {}).get("content")))
            if pieces[role] and (calls or not piece):
                yield {"role": role, "content": pieces[role]}
                pieces[role] = ""
        if calls:
            yield {"role": "assistant", "tool_calls": calls}
        yield from tick.get("agent_tool_results") or ()


def _tau1(name: str, run: Record) -> Trace:
    builder = TraceBuilder(name, _FORMAT)
    info, messages = run.get("info") or {}, run["traj"] or []
    task = info.get("task") or {}
    policy = text_of(messages[0].get("content")) if messages else ""
    # The `act` and `react` strategies list the tools in the prompt, and the model writes its calls as text.
    written = "\n#Available tools\n" in policy
    _add_all(builder, list(_parse_actions(messages)) if written else messages, _says_it_failed, info.get("error"))
    builder.trace.system_prompt, builder.trace.scenario = policy or None, task.get("instruction")
    if error := info.get("error"):
        builder.fail(f"the benchmark stopped with an error: {error}")
    elif "reward_info" in info and info["reward_info"] is None:  # it is filled in when the conversation ends
        builder.fail("the run reached the benchmark's limit of steps")
    title = _POLICY_TITLE.match(policy)
    _describe(builder, run, run.get("reward"), title[1].lower() if title else None)
    builder.trace.inputs = _inputs(task.get("actions"), task.get("outputs") or [] if task else None)
    return builder.finish("tau1", run["task_id"], run.get("trial"), content_digest(builder.trace) if messages else info)


def _tau2(name: str, run: Record, task: Record, setup: Record) -> Trace:
    builder = TraceBuilder(name, _FORMAT)
    stored = run.get("messages") or _messages_in(run.get("ticks") or [])
    logged = [one for message in stored for one in message.get("tool_messages") or [message]]
    # In some domains the customer has tools too. Those calls are not the agent's.
    messages = [message for message in logged if message.get("requestor") != "user"]
    _add_all(builder, messages, lambda message: bool(message.get("error")), run.get("termination_reason"))
    trace = builder.trace
    trace.model, trace.duration = (setup.get("agent_info") or {}).get("llm"), run.get("duration")
    # The benchmark records a cost of 0 for a model whose price it does not know.
    trace.usage.cost_usd = run.get("agent_cost") or None
    for message in messages:
        if message["role"] == "assistant" and (usage := message.get("usage")):
            builder.count_tokens(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)
    environment = setup.get("environment_info") or {}
    _describe(builder, run, (run.get("reward_info") or {}).get("reward"), environment.get("domain_name"))
    trace.system_prompt, trace.scenario = run.get("policy") or environment.get("policy"), _scenario(task)
    for tool, about in (environment.get("tool_defs") or {}).items():
        declared = {"name": tool, "description": about.get("doc"), "parameters": about.get("params")}
        trace.declared_tools += declared_tools([declared])
    if (ending := run.get("termination_reason")) not in _GOOD_ENDINGS:
        builder.fail(f"the benchmark stopped the run ({ending})")
    criteria = task.get("evaluation_criteria") or {}
    trace.inputs = _inputs(criteria.get("actions"), criteria.get("communicate_info") or [] if criteria else None)
    return builder.finish("tau2", run["task_id"], run.get("trial"), run.get("id") or content_digest(trace))


def _scenario(task: Record) -> str | None:
    """What the simulated customer was told, which is one text or several named ones."""
    told = (task.get("user_scenario") or {}).get("instructions") or task.get("ticket")
    if type(told) is dict:
        return "\n".join(f"{name.replace('_', ' ').capitalize()}: {text}" for name, text in told.items() if text)
    return text_of(told) or None


def _says_it_failed(message: Record) -> bool:
    return text_of(message.get("content")).startswith(_FAILURES)


def _add_all(builder: TraceBuilder, messages: list[Record], failed: Callable[[Record], bool], cause: object) -> None:
    conversation = Conversation(builder)
    for message in messages:
        parsed = parse_message({name: value for name, value in message.items() if name in _CHAT_FIELDS})
        if parsed.role is None:
            builder.unread("a message of an unknown kind")
        for part in parsed.parts:
            if type(part) is Reply:
                part.outcome = part.outcome.but(status="error" if failed(message) else "ok")
        conversation.hear(parsed)
    if not messages:
        why = f" ({one_line(str(cause))})" if cause else ""
        builder.gap(f"the run has no messages{why}", at_end=True)


def _describe(builder: TraceBuilder, run: Record, reward: object, domain: str | None) -> None:
    builder.trace.ended = True
    shown = f"{reward:g}" if isinstance(reward, int | float) else None
    builder.label(task=run["task_id"], trial=run.get("trial"), domain=domain, model=builder.trace.model, reward=shown)


def _inputs(actions: list[Record] | None, outputs: list[Any] | None) -> dict[str, Any]:
    """`actions` are the reference calls, and `outputs` what the agent must say."""
    calls = [
        {"tool": action["name"], "args": action.get("kwargs") or action.get("arguments") or {}}
        for action in actions or ()
        if action.get("requestor") != "user"
    ]
    return {
        "actions": None if actions is None else calls,
        "outputs": None if outputs is None else [str(output) for output in outputs],
    }


def _parse_actions(messages: list[Record]) -> Iterator[Record]:
    """As the benchmark does: what follows the last `Action:` is a call if it is JSON, and else is said to the user."""
    called = False
    for message in messages:
        text = text_of(message.get("content"))
        if message["role"] == "assistant":
            said = text.rpartition("Action:")[2].strip()
            action = parsed(said, otherwise={"name": "respond", "arguments": {"content": said}})
            if called := action["name"] != "respond":
                yield {"role": "assistant", "tool_calls": [action]}
            else:
                yield {"role": "assistant", "content": action["arguments"]["content"]}
        elif called:
            yield {"role": "tool", "content": text.removeprefix(_OBSERVATION)}
        else:
            yield message
