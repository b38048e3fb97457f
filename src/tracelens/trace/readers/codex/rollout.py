"""Codex's rollouts, in the old flat layout and in the wrapped and paginated ones."""

import re
from collections.abc import Iterable

from tracelens.trace.building.content import count, seconds, string, text_of
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Call, Trace
from tracelens.trace.readers.api.declarations import declared_tools
from tracelens.trace.readers.api.response_items import message_text
from tracelens.trace.readers.codex.calls import EVENTS, Calls
from tracelens.trace.readers.codex.files import children_beside, find_thread, header_of, parent_of
from tracelens.trace.readers.codex.forks import Inheritance
from tracelens.trace.readers.codex.records import account_for, failure_in
from tracelens.trace.readers.reading import Reading, RunReader

_WRAPPERS = ("session_meta", "response_item", "event_msg", "turn_context")
_INJECTED = re.compile(r"\s*(<[a-z_]+[ >]|# AGENTS\.md instructions|Warning: apply_patch)")
_IDE_REQUEST = "## My request for Codex:\n"


def recognises(log: LogFile) -> bool:
    return any(
        (record.get("type") in _WRAPPERS and "payload" in record) or record.get("record_type") == "state"
        for record in log.head
    ) or any(_is_flat_header(record) for record in log.head[:1])


def belongs_to_another(log: LogFile) -> bool:
    """Threads that name each other as parents belong to none, or a folder's reading would pass over them all."""
    header, seen = header_of(log), set[str]()
    while (thread := parent_of(header)) and (parent := find_thread(log, thread)):
        if thread in seen:
            return False
        seen.add(thread)
        header = header_of(parent)
    return bool(seen)


def read(log: LogFile) -> Reading:
    return Reading(_Thread, log)


def first_prompt(log: LogFile, opening: Iterable[Record]) -> str | None:
    """None if nothing was ever asked, and "" if it is not among these records."""
    thread = _Thread.of(log)
    for record in opening:
        thread.add(record)
        if messages := thread.builder.trace.messages:
            return messages[0].text
    return "" if thread.inherited else None


def is_injected(text: str) -> bool:
    """Whether it is context that Codex sends in the user's name."""
    return bool(_INJECTED.match(text))


def _is_flat_header(record: Record) -> bool:
    return "type" not in record and record.keys() >= {"id", "timestamp", "instructions"}


def _tokens(usage: Record) -> tuple[int, int]:
    """Cache is part of input, and reasoning of output. `total_tokens` also counts things that were never sent."""
    return count(usage.get("input_tokens")), count(usage.get("output_tokens"))


def _time(milliseconds: object) -> float | None:
    return milliseconds / 1000 if type(milliseconds) is int and 0 < milliseconds < 2**43 else None


class _Thread(RunReader):
    format, harness = "codex-rollout", "codex"
    id: str | None = None
    inherited: Inheritance | None = None
    """It is set while the records are a copy of another thread's history."""
    _identity: tuple[object, ...] = ()
    _header: Record = {}
    _calls: Calls = None  # type: ignore[assignment]  # it needs the builder
    _has_begun: bool = False
    _has_responded: bool = False
    _has_spoken: bool = False
    _has_turn_events: bool = False
    _mid_turn: bool = False
    _prompted: bool = False
    _announced: tuple[str, float | None] = "", None
    """The agent's latest words as an event gives them, for a rollout that has no item for them."""
    _user_items: list[tuple[str, float | None]] = []
    _total: tuple[int, int] | None = None
    _counted: dict[object, tuple[int, int]] = {}
    """Each response's tokens by the `token_count` events."""
    _recorded: dict[object, tuple[int, int]] = {}
    """The same by the records of usage that newer versions write."""

    def __post_init__(self) -> None:
        self._calls = Calls(self.builder)

    @property
    def _is_the_harness(self) -> bool:
        """Codex signs its header, and ends every turn with a message. A log from elsewhere may just stop."""
        return "originator" in self._header

    def is_ended_by(self, record: Record) -> bool:
        """The header of another thread, past any copied history, starts another run."""
        if record.get("type") != "session_meta":
            return False
        header = record["payload"]
        return self._has_begun and header.get("id") not in (self.id, self._header.get("forked_from_id"))

    def add(self, record: Record) -> None:
        kind, payload = record.get("type"), record.get("payload", record)
        self._identity = self._identity or (payload.get("id"), payload.get("timestamp") or record)
        if kind == "session_meta" or (kind is None and _is_flat_header(record)):
            return self._add_header(payload)
        if type(payload) is not dict and kind not in _WRAPPERS:
            return None
        if self.inherited:
            if not self.inherited.ends_at(record, payload):
                self.log.pass_over(payload)
                return self._count(record, payload, own=False) if payload.get("type") == "token_count" else None
            self.inherited = None
        self._has_begun = True
        if kind == "event_msg":
            self._event(record, payload)
        elif kind == "response_item" or payload is record:
            self._item(payload, seconds(record.get("timestamp")))
        elif kind == "turn_context":
            self.builder.name_model(payload.get("model"))
        elif kind == "token_usage_record" and payload.get("thread_id", self.id) == self.id:
            self._recorded[payload.get("response_id") or object()] = _tokens(payload["usage"])
        else:
            account_for(record, self.builder, self.log)
        return None

    def _add_header(self, header: Record) -> None:
        if self._header:
            if header.get("id") != self.id and not (self._has_begun or self.inherited):
                self.inherited = Inheritance(self.log, self._header, header.get("id"))
            return
        self._header, self.id = header, string(header.get("id"))
        if self.builder.in_main_agent:
            trace = self.builder.trace
            trace.system_prompt = text_of(header.get("base_instructions") or header.get("instructions")) or None
            trace.workspace = string(header.get("cwd"))
            trace.declared_tools = declared_tools(header.get("dynamic_tools"))
        origin = header.get("forked_from_id")
        if header.get("history_base") and not (origin or parent_of(header)):
            self.builder.gap("the thread's earlier history is kept in another rollout")
        elif header.get("subagent_history_start_ordinal") is not None or (origin and not header.get("history_base")):
            self.inherited = Inheritance(self.log, header, origin or parent_of(header))
        if origin and self.builder.in_main_agent:
            self.builder.note(f"a fork of thread {origin}, whose history is not counted here")

    def _item(self, item: Record, at: float | None) -> None:
        kind, role = item.get("type") or "", item.get("role")
        if kind.endswith("_output"):
            self._calls.output(item, at)
            self._infer_turn(self._is_the_harness)
        elif role == "user":
            self._calls.end_response()
            parts = item["content"] if type(item["content"]) is list else [item["content"]]
            self._user_items.append((text_of([part for part in parts if not is_injected(text_of(part))]), at))
        elif kind == "agent_message" and self.builder.parent:
            self._prompt(message_text(item), at)
        elif role == "assistant" or kind == "reasoning" or kind.endswith("_call"):
            self._responding(at)
            self._infer_turn(not role)
            if role:
                self._has_spoken = True
                self.builder.say("agent", message_text(item), at)
            elif kind != "reasoning":
                self._calls.call(item, at)
        elif kind == "additional_tools":
            if self.builder.in_main_agent:
                self.builder.trace.declared_tools += declared_tools(item.get("tools"))
        elif not role:
            account_for(item, self.builder, self.log)

    def _infer_turn(self, goes_on: bool) -> None:
        """Older rollouts do not log where a turn starts and ends."""
        if not self._has_turn_events:
            self._mid_turn = goes_on

    def _take_user_items(self) -> None:
        """Items in the user's name also carry context that Codex injects, so they count only where no event does."""
        if not self._prompted:
            for text, at in self._user_items:
                self._prompt(text, at)
        self._user_items.clear()

    def _responding(self, at: float | None) -> None:
        self._take_user_items()
        self._has_responded, self._prompted = True, False
        self.builder.fail(None)
        self.builder.response(self._calls.response, at)

    def _prompt(self, text: str, at: float | None) -> None:
        self._prompted = True
        self._calls.end_response()
        self.builder.say("user", text.partition(_IDE_REQUEST)[2] or text, at)

    def _event(self, record: Record, event: Record) -> None:
        kind = event.get("type")
        if kind == "token_count":
            # A thread whose history is in another file may open by repeating that history's last count.
            self._count(record, event, own=self._has_responded or not self._header.get("history_base"))
        elif kind == "item_completed":
            item, at = event["item"], seconds(record.get("timestamp"))
            if item["type"] in EVENTS:
                self._calls.event(item, at, _time(event.get("started_at_ms")), _time(event.get("completed_at_ms")))
            elif item["type"] == "UserMessage":
                self._prompt(text_of(item.get("content")), at)
            else:
                account_for(item, self.builder, self.log)
        elif kind in EVENTS:
            self._calls.event(event, seconds(record.get("timestamp")))
        elif kind == "user_message" and event.get("kind") in (None, "plain"):
            self._prompt(text_of(event.get("message")), seconds(record.get("timestamp")))
            self._infer_turn(self._is_the_harness)
        elif kind in ("task_started", "turn_started", "task_complete", "turn_complete", "turn_aborted"):
            self._mid_turn = kind.endswith("started")
            self._has_turn_events = self._has_turn_events or self._mid_turn
            if self.builder.in_main_agent:
                self.builder.trace.ended = not self._mid_turn
                self.builder.fail(failure_in(event) or self.builder.trace.failure)
            self._calls.end_response()
        elif kind == "error":
            self.builder.fail(text_of(event.get("message")))
        else:
            account_for(event, self.builder, self.log)
        if words := string(event.get("message") if kind == "agent_message" else event.get("last_agent_message")):
            self._announced = words, seconds(record.get("timestamp"))
            self._infer_turn(False)

    def _count(self, record: Record, event: Record, own: bool) -> None:
        """These events repeat, and a fork's total goes on from its parent's. A new total marks a new response."""
        if info := event.get("info"):
            last, stated = info.get("last_token_usage"), info.get("total_token_usage")
            (sent, received), step = self._total or (0, 0), _tokens(last or {})
            total = _tokens(stated) if stated else (sent + step[0], received + step[1])
            if total != self._total and own and (stated or last):
                growth = max(total[0] - sent, 0), max(total[1] - received, 0)
                self._counted[record.get("timestamp"), total] = step if last else growth
            self._total = total

    def finish(self) -> Trace:
        self._close({self.id})
        return self.builder.finish("codex-rollout", *self._identity)

    def _close(self, joined: set[str | None]) -> None:
        """`joined` holds the threads already in the trace."""
        builder = self.builder
        self._take_user_items()
        if not self._has_spoken:
            builder.say("agent", *self._announced)
        if self._mid_turn and self.builder.parent:
            builder.gap(f"the log of subagent {self.id} stops while it is still at work")
        elif self._mid_turn:
            builder.unfinished("the log stops in the middle of a turn")
        if self.inherited and self.inherited.is_in_doubt:
            builder.gap("the thread is a fork, and where its own history begins cannot be told")
        self._calls.finish(logs_every_call=self._header.get("history_mode") == "paginated")
        self._add_usage()
        for index, thread in self._calls.spawns.items():
            spawn = builder.trace.calls[index]
            if thread and thread in joined:
                continue
            if child := find_thread(self.log, thread) if thread else self._unclaimed_child(joined):
                self._join(child, spawn, joined)
            else:
                builder.gap(f"the log of subagent {thread or spawn.args.get('task_name')} is missing", under=spawn)

    def _add_usage(self) -> None:
        """Two kinds of record tell of the same responses, and a file may have either for only a part of its length."""
        if sources := [counts.values() for counts in (self._counted, self._recorded) if counts]:
            sent, received = max((sum(one[0] for one in counts), sum(one[1] for one in counts)) for counts in sources)
            self.builder.count_tokens(sent, received)

    def _unclaimed_child(self, joined: set[str | None]) -> LogFile | None:
        """Where a spawn does not name its thread. Rollouts are named by their time, so they sort as their spawns do."""
        claimed = joined | set(self._calls.spawns.values())
        children = children_beside(self.log, str(self.id))
        return next((child for child in children if header_of(child).get("id") not in claimed), None)

    def _join(self, log: LogFile, spawn: Call, joined: set[str | None]) -> None:
        with self.builder.subagent(spawn, background=True):
            child = self.read_subagent(log)
            if child.id is None:
                self.builder.gap(f"the subagent's log {log.path.name} has lost its beginning", under=spawn)
            joined.update((child.id, self._calls.spawns[spawn.index]))
            child._close(joined)
