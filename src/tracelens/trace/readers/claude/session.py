"""One session of Claude Code, built from the records of its transcript or of its `-p` output."""

import re
from collections.abc import Hashable
from typing import Any

from msgspec import Struct

from tracelens.text import one_line
from tracelens.trace.building.content import Outcome, count, parse_arguments, seconds, string, text_of
from tracelens.trace.building.keys import is_unique
from tracelens.trace.logs.logfile import Record
from tracelens.trace.model import Call, Trace
from tracelens.trace.readers.api.anthropic_blocks import CALL_BLOCKS, blocks_of, input_tokens
from tracelens.trace.readers.api.stop_reasons import failure_of
from tracelens.trace.readers.claude import context, wording
from tracelens.trace.readers.claude.files import saved_result
from tracelens.trace.readers.reading import RunReader

_SPAWNERS = ("Task", "Agent", "Workflow")
_AGENT_ID = re.compile(r"^agentId: (\w+)", re.MULTILINE)


class Spawn(Struct):
    """A call that started subagents, and what the log says of them."""

    call_id: str
    call: Call
    agent: str | None = None
    workflow: str | None = None
    background: bool = False
    """It was still at work when last heard of."""
    calls_reported: int | None = None
    heard: bool = False
    """Its own records have been read."""
    echoes: list[Record] = []
    """Copies of its records in the parent's log, to fall back on."""


def _is_the_harness(record: Record) -> bool:
    """Claude Code signs its records, and ends every turn with a message. A log from elsewhere may just stop."""
    return "version" in record


class Session(RunReader):
    """One reader takes the records of the main agent and of all its subagents, since they name each other's calls."""

    format = harness = "claude-code"
    ids: dict[str, None] = {}
    """A resumed session has several."""
    calls: dict[str, Call] = {}
    spawns: dict[str, Spawn] = {}
    tokens: dict[Hashable, tuple[int, int]] = {}
    identity: tuple[object, ...] = ()
    is_stamped: bool = False
    """Its first message has a time or an id of its own, and so tells it from any other run."""
    mid_turn: bool = False
    """The latest message leaves its agent with work to do."""
    _made_in: dict[str, object] = {}
    """The message that made each call."""
    _promises_more: bool = False
    """The latest response stopped only to wait for its tools."""
    _started: dict[object, str] = {}
    """By id, the calls that it noted as started before it wrote their message."""
    _inline_results: dict[Hashable, int] = {}
    _echoed: set[str] = set()
    _said: set[int] = set()
    _chains: dict[object, Spawn] = {}
    _awaited: dict[str, list[Spawn]] = {}
    _command: int | None = None
    _has_own_messages: bool = False
    _latest_call: Hashable = None
    """The response that made it."""

    def add(self, record: Record) -> None:
        if record.get("type") not in ("assistant", "user"):
            self.add_other(record)
        elif (record.get("isSidechain") or record.get("parent_tool_use_id")) and self.builder.in_main_agent:
            self._inline_message(record)
        else:
            self._has_own_messages = True
            self._message(record)

    def add_other(self, record: Record) -> None:
        """Takes a record that is not a message."""
        kind = record.get("type")
        if self._chains and record.get("parentUuid") in self._chains:
            self._chains[record.get("uuid")] = self._chains[record["parentUuid"]]
        elif kind == "progress":
            self._echo(record)
        elif kind == "attachment" and record["attachment"].get("type") == "queued_command":
            self._user_text(text_of(record["attachment"].get("prompt")), record)
        elif kind == "queue-operation" and type(text := record.get("content")) is str:
            self._notification(text, seconds(record.get("timestamp")))
        elif kind == "call-started":
            self._started[record.get("toolUseId")] = str(record.get("name"))
        elif kind == "system":
            self._system(record)
        elif kind in ("attachment", "api-request-shape"):
            if self.builder.in_main_agent and not record.get("isSidechain"):
                context.describe(self.builder, record)
                self.mid_turn = self.mid_turn and not context.is_out_of_turns(record)
        elif kind not in context.RECORDS_WITHOUT_ACTION:
            self.builder.unknown_record(record, self.log.place)

    def finish_as(self, identity: tuple[object, ...]) -> Trace:
        for counts in self.tokens.values():
            self.builder.count_tokens(*counts)
        for call_id, name in self._started.items():
            if call_id not in self.calls:
                self.builder.gap(f"a call to {name} was started, and the log has no message with it")
        return self.builder.finish(*identity)

    def _inline_message(self, record: Record) -> None:
        spawn, mid_turn = self._speaker(record), self.mid_turn
        with self.builder.under(spawn.call if spawn else None, silent=spawn is None and self._has_own_messages):
            self._message(record)
        if self._has_own_messages:  # or else this is a subagent's file, opened by itself
            self.mid_turn = mid_turn

    def _speaker(self, record: Record) -> Spawn | None:
        """The subagent whose record this is, where it stands in its parent's log."""
        if call_id := record.get("parent_tool_use_id"):
            spawn = self._spawn(call_id)
        else:
            spawn = self._chains.get(record.get("parentUuid"))
            if not spawn and (waiting := self._awaited.get(text_of(record["message"]["content"]))):
                spawn = next((one for one in waiting if not one.heard and one.call.status == "pending"), None)
            if spawn:
                self._chains[record.get("uuid")] = spawn
        if spawn:
            spawn.heard = True
        return spawn

    def _spawn(self, call_id: Any) -> Spawn | None:
        """Any call may turn out to have a subagent: a skill can run as one."""
        if call_id not in self.spawns and call_id in self.calls:
            self.spawns[call_id] = Spawn(call_id, self.calls[call_id])
        return self.spawns.get(call_id)

    def _message(self, record: Record) -> None:
        builder, message, at = self.builder, record["message"], seconds(record.get("timestamp"))
        session = record.get("sessionId") or record.get("session_id")
        if not self.identity:
            self.identity = session, record.get("uuid"), at, message["content"]
            self.is_stamped = bool(at) or is_unique(record.get("uuid")) or is_unique(message.get("id"))
            builder.trace.workspace = string(record.get("cwd")) or builder.trace.workspace
        if session and session not in self.ids:
            self.ids[str(session)] = None
        from_model = record["type"] == "assistant"
        if from_model and message.get("model") == "<synthetic>":
            self.mid_turn = False
            if record.get("isApiErrorMessage") or record.get("error"):
                builder.note(reason := f"a request to the model failed: {one_line(text_of(message['content']))}")
                builder.fail(reason)
            return
        response = self._response(record, at) if from_model else None
        for block in blocks_of(message):
            kind = block["type"]
            if kind in CALL_BLOCKS:
                self._call(block, record, response, at)
            elif kind == "text":
                if not from_model:
                    self._user_text(block["text"], record)
                elif self._is_new(response, block["text"]) and not builder.silent:
                    self.mid_turn = message.get("stop_reason") == "tool_use" or self._latest_call == response
                    builder.say("agent", block["text"], at)
                    if builder.in_main_agent:
                        builder.trace.ended = message.get("stop_reason") == "end_turn"
            elif kind.endswith("tool_result"):  # each tool that the provider runs has a type of its own
                self._answer(record, block, at)
                if from_model:  # the provider ran the tool, and what follows in this response has seen the result
                    self._inline_results[response] = self._inline_results.get(response, 0) + 1
            elif kind not in context.BLOCKS_WITHOUT_ACTION:
                builder.unknown_record(block, f"a part of {self.log.place}")

    def _response(self, record: Record, at: float | None) -> Hashable:
        """Each block of a response is a line of its own, with the same id and, but for a growing output, usage."""
        message = record["message"]
        response: Hashable = message.get("id") or record.get("uuid") or object()
        self.builder.fail(failure_of(message.get("stop_reason")))
        self.builder.response(response, at)
        self.builder.name_model(message.get("model"))
        if usage := message.get("usage"):
            sent, received = self.tokens.get(response, (0, 0))
            self.tokens[response] = max(sent, input_tokens(usage)), max(received, count(usage.get("output_tokens")))
        return response

    def _is_new(self, *message: object) -> bool:
        """Resuming and forking write history again."""
        known = len(self._said)
        self._said.add(hash(message))
        return len(self._said) > known

    def _is_repeat(self, block: Record, made_in: object) -> bool:
        """A call's id alone does not show that, since a log that was not written by the harness may reuse them."""
        call = self.calls[block["id"]]
        if self._made_in[block["id"]] != made_in:  # iFlow writes a call again in the next message of its response
            if (is_echo := is_unique(block["id"]) and call.args == block.get("input")) and call.returned is not None:
                self._echoed.add(block["id"])
            return is_echo
        is_same = is_unique(block["id"]) or call.args == parse_arguments(block.get("input"))
        return is_same and (made_in is not None or call.returned is None)

    def _call(self, block: Record, record: Record, response: Hashable, at: float | None) -> None:
        call_id, message = block["id"], record["message"]
        made_in = message.get("id") or record.get("uuid")
        if call_id in self.calls and self._is_repeat(block, made_in):
            return
        self._promises_more = message.get("stop_reason") == "tool_use"
        self._latest_call = response if block["type"] == "tool_use" else None
        if response in self._inline_results:
            response = response, self._inline_results[response]
        args = parse_arguments(block.get("input"))
        call = self.builder.request(block["name"], args, response, at, server=block.get("server_name"))
        self.calls[call_id], self._made_in[call_id], self.mid_turn = call, made_in, True
        if call.kind == "delegation" and call.tool in _SPAWNERS:
            spawn = self.spawns[call_id] = Spawn(call_id, call)
            self._awaited.setdefault(str(call.args.get("prompt")), []).append(spawn)

    def awaiting(self, brief: str) -> Spawn | None:
        """A spawn with this prompt whose subagent is not known otherwise."""
        unclaimed = [one for one in self._awaited.get(brief, ()) if not one.heard and not one.agent]
        return min(unclaimed, key=lambda one: one.call.status in ("error", "denied"), default=None)

    def _answer(self, record: Record, block: Record, at: float | None) -> None:
        call_id = block["tool_use_id"]
        if (call := self.calls.get(call_id)) is None:
            return self.builder.orphan()
        if call.returned is not None:  # a call that is written again and answered again was made again
            return self.builder.orphan() if call_id in self._echoed else None
        detail = record.get("toolUseResult") or record.get("tool_use_result")
        outcome = wording.result_in(record, block, call, detail)
        if type(outcome.output) is str and (name := wording.saved_as(outcome.output)) is not None:
            outcome, call.saved_apart = self._oversized(outcome, name, detail), True
        self.builder.settle(call, outcome, at)
        goes_on = self._promises_more or _is_the_harness(record)
        self.mid_turn = goes_on and outcome.status != "denied" and call.tool != "StructuredOutput"
        if call_id in self.spawns or (call.tool == "Skill" and type(detail) is dict and "agentId" in detail):
            self._spawned(call_id, text_of(block.get("content")), detail if type(detail) is dict else {})
        return None

    def _oversized(self, stub: Outcome, name: str, detail: Any) -> Outcome:
        if saved := saved_result(self.log, self.ids, name):
            return stub.but(output=wording.saved_result(saved.text()), whole=True)
        part = type(detail) is dict and string(detail.get("stdout"))
        return stub.but(output=part or stub.output, whole=False)

    def _spawned(self, call_id: str, text: str, detail: Record) -> None:
        if spawn := self._spawn(call_id):
            named = _AGENT_ID.findall(text)
            spawn.agent = string(detail.get("agentId")) or spawn.agent or (named[-1] if named else None)
            spawn.workflow = string(detail.get("runId"))
            spawn.background = detail.get("status") == "async_launched" or text.startswith("Async agent launched")
            spawn.call.result_known = spawn.call.result_known and not spawn.background
            if type(detail.get("totalToolUseCount")) is int:
                spawn.calls_reported = detail["totalToolUseCount"]

    def _user_text(self, text: str, record: Record) -> None:
        at, messages = seconds(record.get("timestamp")), self.builder.trace.messages
        if record.get("isMeta") or record.get("isCompactSummary") or record.get("isSynthetic") or self.builder.silent:
            return
        original = (record.get("forkedFrom") or {}).get("messageUuid") or record.get("uuid")
        if original and not self._is_new(original, text):
            return
        self._notification(text, at)
        if text.startswith("[Request interrupted by user"):
            self.mid_turn = False
            self.builder.trace.ended = self.builder.trace.ended or self.builder.in_main_agent
        elif text.startswith("<local-command-std") and self._command == len(messages) - 1:
            messages.pop()  # the command was the harness's own, such as /compact, and not a skill
            self._command = None
        elif prompt := wording.prompt_in(text):
            self._command = len(messages) if wording.is_command(text) else None
            self.builder.say("user", prompt, at)
            self.mid_turn = self.mid_turn or (self._command is None and _is_the_harness(record))

    def _notification(self, text: str, at: float | None) -> None:
        if text.startswith("<task-notification>"):
            header = text.partition("<result>")[0]
            call_id, status = wording.tagged(header, "tool-use-id"), wording.tagged(header, "status")
            report = wording.tagged(text, "result") or wording.tagged(header, "summary")
            self._background_ended(call_id, status, report, at)

    def _background_ended(self, call_id: Any, status: Any, report: str, at: float | None) -> None:
        """Work that was left running in the background has its outcome only now."""
        spawn, call = self.spawns.get(call_id), self.calls.get(call_id)
        if spawn and spawn.background and status:
            self.builder.settle(spawn.call, Outcome(report, "error" if status == "failed" else "ok"), at)
            spawn.background = False
        elif call and call.kind == "shell" and call.status == "ok" and status == "failed":
            call.status, call.text = "error", report

    def _system(self, record: Record) -> None:
        subtype = record.get("subtype")
        if subtype == "task_notification":
            report = text_of(record.get("summary"))
            self._background_ended(record.get("tool_use_id"), record.get("status"), report, None)
        elif subtype == "init":
            context.describe(self.builder, record)
        elif subtype == "task_started" and (spawn := self.spawns.get(record.get("tool_use_id", ""))):
            spawn.agent = string(record.get("task_id"))

    def _echo(self, record: Record) -> None:
        data = record.get("data") or {}
        if data.get("type") in ("agent_progress", "skill_progress") and (
            spawn := self._spawn(record.get("parentToolUseID"))
        ):
            spawn.agent = spawn.agent or string(data.get("agentId"))
            spawn.echoes.append(data["message"])
