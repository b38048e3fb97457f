"""Collects the calls of one Codex thread. Each may be logged three times: as an item, an event and an output."""

import re
from collections import Counter
from math import inf
from typing import Any

from tracelens.text import some
from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import Outcome, parse_arguments, string
from tracelens.trace.building.keys import is_unique
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import Call, Gap
from tracelens.trace.readers.api.response_items import arguments_of, name_of, own_outcome, status_of
from tracelens.trace.readers.codex.results import (
    command_outcome,
    mcp_outcome,
    printed_outcome,
    read_output,
    script_error,
)
from tracelens.trace.readers.codex.scripts import Mention, scan
from tracelens.trace.tools import identify

EVENTS = {
    **dict.fromkeys(["exec_command_end", "CommandExecution"], "exec_command"),
    **dict.fromkeys(["patch_apply_end", "FileChange"], "apply_patch"),
    **dict.fromkeys(["mcp_tool_call_end", "McpToolCall"], "mcp"),
    **dict.fromkeys(["collab_agent_spawn_end", "sub_agent_activity", "SubAgentActivity"], "spawn_agent"),
    **dict.fromkeys(["web_search_end", "WebSearch"], "web_search"),
    **dict.fromkeys(["view_image_tool_call", "ImageView"], "view_image"),
    "CollabAgentToolCall": "collab",
}
"""The events that report a call, and the tool or family of tools that each is about."""

_ACTIONS = ("exec_command", "apply_patch", "mcp")
_NO_CALL_OF_THE_AGENTS = ("user_shell", "unified_exec_interaction")
_POLLS = {"write_stdin": "session_id", "wait": "cell_id"}
_NO_SUCH_TOOL = re.compile(r"TypeError: tools\.([\w$]+) is not a function")
_OVERLAPPING_SCRIPTS = 16


def collab_tool(event: Record) -> str:
    """Events have a shorter name for `wait_agent`, which in a call means waiting for a script."""
    return "wait_agent" if event["tool"] == "wait" else str(event["tool"])


class Calls:
    def __init__(self, builder: TraceBuilder) -> None:
        self.builder = builder
        self.response: object = object()
        self.spawns: dict[int, str | None] = {}
        """The thread that each spawn started, by the call's index."""
        self._calls: dict[object, Call] = {}
        self._reported: set[int] = set()
        """The calls that have had their event."""
        self._answered: set[int] = set()
        """The calls that have had their output."""
        self._early: dict[object, Record] = {}
        """The events whose calls have not come yet."""
        self._running: dict[str, dict[str, tuple[Call, list[str]]]] = {poll: {} for poll in _POLLS}
        """The calls that are still running and their output so far, by the tool and the id that poll them."""
        self._scripts: list[Call] = []
        self._families_logged: set[str] = set()

    def end_response(self) -> None:
        """Nothing in an item says which response made it: a response ends where input begins."""
        self.response = object()

    def call(self, item: Record, at: float | None) -> None:
        call_id = item.get("call_id") or item.get("id")
        earlier = self._calls.get(call_id) if call_id else None
        if earlier and earlier.started_at == at and (at or is_unique(call_id) or earlier.index not in self._answered):
            return  # a line that was written twice
        name, server = name_of(item)
        call = self._calls[call_id] = self.builder.request(name, arguments_of(item), self.response, at, server=server)
        if item["type"] == "tool_search_call":
            call.kind = "housekeeping"
        elif outcome := own_outcome(item):
            self.builder.settle(call, outcome, at)
            self.end_response()
        if call.server is None:
            if call.tool == "exec":
                self._scripts.append(call)
            elif call.tool == "write_stdin" and not call.args.get("chars"):
                call.kind = "housekeeping"  # it only polls
        if self._early and call_id in self._early:
            self.event(self._early.pop(call_id), at)

    def output(self, item: Record, at: float | None) -> None:
        self.end_response()
        call_id = item.get("call_id") or item.get("id")
        if (call := self._calls.get(call_id)) is None:
            is_result = "call_id" in item or item["type"].endswith("_call_output")  # or else a newer kind of item
            return self.builder.orphan() if is_result else None
        if call.index in self._answered:
            return None
        self._answered.add(call.index)
        outcome, running = read_output(item, call)
        if call.tool in _POLLS and call.server is None:
            outcome = self._poll(call, outcome, running, at)
        elif running and call.index not in self._reported:
            self._running["wait" if call.tool == "exec" else "write_stdin"][running] = call, [outcome.output]
        if call.index not in self._reported:
            self.builder.settle(call, outcome, at)
        else:  # the event is the better witness, but may lack the text, or the reason for a failure
            call.text = call.text or (outcome.output if call.data is None and type(outcome.output) is str else None)
            call.status = "denied" if outcome.status == "denied" and call.status == "error" else call.status
        if call.tool == "spawn_agent" and call.status == "ok" and not self.spawns.get(call.index):
            self.spawns[call.index] = string((parse_arguments(outcome.output) or {}).get("agent_id"))
        return None

    def _poll(self, poll: Call, outcome: Outcome, running: str | None, at: float | None) -> Outcome:
        """What a poll learns is the outcome of the call that it waits for, and no failure of its own."""
        polled, handle = self._running[poll.tool], str(poll.args.get(_POLLS[poll.tool]))
        ended = not running and (outcome.exit_code is not None or poll.tool == "wait")
        if handle not in polled or not (running or ended):
            return outcome
        call, parts = polled[handle]
        parts.append(str(outcome.output))
        if ended:
            del polled[handle]
            if call.index not in self._reported:
                self.builder.settle(call, outcome.but(output="".join(parts)), at)
        return Outcome(outcome.output)

    def event(self, event: Record, at: float | None, started: float | None = None, ended: float | None = None) -> None:
        family = EVENTS[event["type"]]
        call_id = event.get("call_id") or event.get("event_id") or event.get("id")
        if event.get("source") in _NO_CALL_OF_THE_AGENTS or event.get("kind", "started") != "started":
            return
        call = self._calls.get(call_id)
        if call is None and self._scripts and (str(call_id).startswith("exec-") or self._is_scripting(family)):
            call = self._calls[call_id] = self._scripted(event, family, started, ended or at)
        elif call is None:
            self._early[call_id] = event
            return
        elif family in _ACTIONS and call.index not in self._reported:
            if call.tool != "write_stdin":
                self._reported.add(call.index)
                self.builder.settle(call, mcp_outcome(event) if family == "mcp" else command_outcome(event), at)
            target = event.get("invocation") or event
            if family == "mcp" and call.kind == "tool" and string(target.get("server")) and string(target.get("tool")):
                call.server, call.tool = target["server"], target["tool"]
        if call.tool == "spawn_agent":
            threads = (
                event.get("agent_thread_id"),
                event.get("new_thread_id"),
                *(event.get("receiver_thread_ids") or ()),
            )
            if thread := next(filter(string, threads), None):
                self.spawns[call.index] = thread

    def _is_scripting(self, family: str) -> bool:
        return family in _ACTIONS and self._scripts[-1].returned is None

    def _scripted(self, event: Record, family: str, started: float | None, ended: float | None) -> Call:
        if started is None and ended is not None:
            took = event["duration"] if type(event.get("duration")) is dict else {}
            started = ended - took.get("secs", 0) - took.get("nanos", 0) / 1e9
        name, server, args, outcome = _described(event, family)
        call = self.builder.scripted_call(self._script_at(started), name, args, outcome, (started, ended), server)
        self._families_logged.add(family)
        self._reported.add(call.index)
        return call

    def _script_at(self, moment: float | None) -> Call:
        """An event does not name its script. It is the latest that was running when the call started."""
        begun = [s for s in self._scripts[-_OVERLAPPING_SCRIPTS:] if (s.started_at or 0) <= (moment or inf)]
        running = {call.index for call, _ in self._running["wait"].values()}
        live = [s for s in begun if s.index in running or (s.ended_at or inf) >= (moment or inf)]
        return (live or begun or self._scripts)[-1]

    def finish(self, logs_every_call: bool) -> None:
        """`logs_every_call`: if this layout logs the calls inside scripts at all, it logs all that ran."""
        for call, parts in (one for polled in self._running.values() for one in polled.values()):
            if call.index not in self._reported:
                call.text = "".join(map(str, parts))
        self._add_unclaimed_events()
        callers = {call.parent for call in self._calls.values()} if self._scripts else set()
        trusted = logs_every_call and self._families_logged
        for script in self._scripts:
            mistaken = self._add_call_to_no_tool(script) if script.status == "error" else None
            if not trusted or (script.status in ("denied", "error") and script.index not in callers):
                self._recover(script, mistaken, others_logged=bool(trusted))
        if trusted:
            self._account_for_mentions()

    def _account_for_mentions(self) -> None:
        """A script with no branch or loop that completed has made each of its calls, so each must have its event."""
        scripts = {script.index for script in self._scripts}
        logged = Counter(call.name for call in self.builder.trace.calls if call.parent in scripts)
        callers = {(call.parent, call.name) for call in self.builder.trace.calls}
        unlogged = []
        for script in self._scripts:
            mentions, straight = scan(script)
            for mention in mentions if straight and script.status == "ok" and script.result_known else ():
                server, tool, _ = identify(mention.tool, "codex")
                if server or tool in _ACTIONS:
                    name = next((one for one in logged if _as_in_a_script(one) == mention.tool), tool)
                    logged[name] -= 1
                    unlogged += [(script, mention, name)] * ((script.index, name) not in callers)
        for script, mention, name in unlogged:
            if logged[name] >= 0:  # its event was taken for another script's
                continue
            if name == "exec_command" and '"session_id"' in script.result_text:  # it never ended, so it has no event
                times = script.started_at, script.ended_at
                self.builder.scripted_call(script, name, mention.args, Outcome(None, whole=False), times)
            else:
                self.builder.gap(f"the rollout does not log a script's call to {mention.tool}", under=script)

    def _add_call_to_no_tool(self, script: Call) -> str | None:
        """No event tells of a script's call to a tool that does not exist. Gives the name that it used."""
        error = script_error(script.result_text)
        if not (missing := _NO_SUCH_TOOL.match(error)):
            return None
        args = next((one.args for one in scan(script).mentions if one.tool == missing[1]), None)
        self.builder.scripted_call(script, missing[1], args, Outcome(error, "error"), (script.ended_at,) * 2)
        return missing[1]

    def _add_unclaimed_events(self) -> None:
        """Calls that only an event tells of. They keep their order, but their place among any others is lost."""
        events = [event for event in self._early.values() if EVENTS[event["type"]] in _ACTIONS]
        if events and self._calls:
            self.builder.trace.gaps.append(Gap("the log reports the end of a call whose request is missing"))
        for event in events:
            name, server, args, outcome = _described(event, EVENTS[event["type"]])
            self.builder.settle(self.builder.request(name, args, object(), server=server), outcome)

    def _recover(self, script: Call, mistaken: str | None, others_logged: bool) -> None:
        """Adds a script's one call where its outcome is plain. Anything else that it may have done is a gap."""
        if "input" not in script.args and not others_logged:
            self.builder.gap("the log lacks the text of a script", under=script)
        mentions, straight = scan(script)
        unlogged = [one for one in mentions if one.tool != mistaken and (others_logged or self._is_unlogged(one))]
        if not unlogged:
            return
        outcome = printed_outcome(script)
        if straight and len(mentions) == 1 and (outcome or script.status == "pending"):
            call = self.builder.scripted_call(script, *mentions[0], outcome, (script.started_at,) * 2)
            call.ended_at = script.ended_at
        elif not others_logged:
            tools = some(list(dict.fromkeys(mention.tool for mention in unlogged)))
            self.builder.gap(f"the rollout does not log the calls that a script made to {tools}", under=script)

    def _is_unlogged(self, mention: Mention) -> bool:
        server, tool, kind = identify(mention.tool, "codex")
        family = "mcp" if server else tool
        return kind != "housekeeping" and tool != "write_stdin" and family not in self._families_logged


def _as_in_a_script(name: str) -> str:
    return re.sub(r"\W", "_", f"mcp__{name.replace('/', '__', 1)}") if "/" in name else name


def _described(event: Record, family: str) -> tuple[str, str | None, Any, Outcome]:
    """The name, server, arguments and outcome of a call that only an event tells of."""
    if family == "mcp":
        target = event.get("invocation") or event
        return target["tool"], target["server"], target.get("arguments") or {}, mcp_outcome(event)
    if family in ("exec_command", "apply_patch"):
        args = {"command": event.get("command")} if family == "exec_command" else {"changes": event.get("changes")}
        return family, None, args, command_outcome(event)
    args = {field: event[field] for field in ("query", "path", "prompt") if event.get(field)}
    name = collab_tool(event) if family == "collab" else family
    return name, None, args, Outcome(None, status_of(event), whole=False)
