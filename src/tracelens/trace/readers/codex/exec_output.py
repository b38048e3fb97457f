"""The output of `codex exec --json`."""

from typing import Any

from tracelens.trace.building.content import Outcome, logged_count, string, text_of
from tracelens.trace.building.keys import is_unique
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Call, Trace, Usage
from tracelens.trace.readers.api.response_items import UNFINISHED, status_of
from tracelens.trace.readers.codex.calls import collab_tool
from tracelens.trace.readers.codex.results import command_outcome, mcp_outcome
from tracelens.trace.readers.reading import Reading, RunReader
from tracelens.trace.shell import split_words, wrapped_script

_EVENTS = ("thread.started", "turn.started", "turn.completed", "turn.failed", "item.started", "item.completed")
_CALLS = ("command_execution", "file_change", "mcp_tool_call", "collab_tool_call", "web_search")
_NO_ACTION = ("agent_message", "assistant_message", "reasoning", "todo_list", "error")


def recognises(log: LogFile) -> bool:
    return any(record.get("type") in _EVENTS for record in log.head)


def read(log: LogFile) -> Reading:
    return Reading(_Thread, log)


class _Thread(RunReader):
    format, harness = "codex-exec", "codex"
    id: str | None = None
    _first_item: Record | None = None
    _calls: dict[object, Call] = {}
    _response: int = 0
    _ended: bool = False

    def is_ended_by(self, event: Record) -> bool:
        """The outputs of one thread are one run, which was resumed."""
        return event.get("type") == "thread.started" and self.id not in (None, event.get("thread_id"))

    def add(self, event: Record) -> None:
        kind = event.get("type")
        if kind in ("item.started", "item.updated", "item.completed"):
            self._item(event["item"], completed=kind == "item.completed")
        elif kind == "thread.started":
            self.id, self._calls = string(event.get("thread_id")), {}  # each process numbers its items afresh
            self._ended = False
        elif kind in ("turn.started", "turn.completed", "turn.failed"):
            self._ended = kind != "turn.started"
            self._response += 1
            self._calls = {name: call for name, call in self._calls.items() if call.returned is None}
            if usage := event.get("usage"):  # a running total
                counts = logged_count(usage, "input_tokens"), logged_count(usage, "output_tokens")
                self.builder.trace.usage = Usage(*counts)
            if self._ended:
                self._identity()  # which fixes it at the first turn
                reason = text_of((event.get("error") or {}).get("message"))
                self.builder.fail(f"a turn failed: {reason}" if kind == "turn.failed" else None)
        elif kind == "error":  # the turn's end tells whether the retries were of use
            self.builder.fail(self.builder.trace.failure or text_of(event.get("message")))
        else:
            self.builder.unknown_record(event, self.log.place)

    def _item(self, item: Record, completed: bool) -> None:
        kind = item.get("type") or item["item_type"]
        if self._first_item is None and kind != "error":
            self._first_item = item
        if kind in ("agent_message", "assistant_message") and completed:
            self.builder.response(self._response)
            self.builder.say("agent", item["text"])
        elif kind in _CALLS:
            name, server, args = _request(kind, item)
            if (call := self._calls.get(item["id"])) is None:
                # The output does not mark responses. Calls that start with no result between them overlap.
                call = self._calls[item["id"]] = self.builder.request(name, args, self._response, server=server)
            if completed and call.returned is None and item.get("status") not in UNFINISHED:
                if kind == "web_search":  # it starts with no query
                    call.args = args
                self.builder.settle(call, _outcome(kind, item))
                self._response += 1
                if call.tool == "spawn_agent" and call.kind == "delegation" and call.status == "ok":
                    self.builder.gap("`codex exec` does not show a subagent's calls; its rollout does", under=call)
        elif kind not in _NO_ACTION:
            self.builder.unread(f"an item of the type {kind!r}")

    def finish(self) -> Trace:
        self.builder.conclude(self._ended, "the output stops in the middle of a turn")
        return self.builder.finish("codex-exec", self.id, self._identity())

    def _identity(self) -> object:
        """Each resumption of a thread is a run with the same id."""
        return self._first_item if is_unique(self.id) else self.builder.first_turn()


def _request(kind: str, item: Record) -> tuple[str, str | None, Any]:
    if kind == "mcp_tool_call":
        return item["tool"], item["server"], item.get("arguments") or ({} if "arguments" in item else None)
    if kind == "command_execution":
        return kind, None, {"command": wrapped_script(split_words(item["command"])) or item["command"]}
    if kind == "collab_tool_call":
        return collab_tool(item), None, {"message": item["prompt"]} if item.get("prompt") else {}
    if kind == "file_change":
        return kind, None, {"changes": item.get("changes")}
    action = item["action"] if type(item.get("action")) is dict else {}
    return kind, None, {name: value for name, value in ({"query": item.get("query")} | action).items() if value}


def _outcome(kind: str, item: Record) -> Outcome:
    if kind == "mcp_tool_call":
        return mcp_outcome(item)
    if kind == "file_change" and item.get("status") == "failed":
        # This output calls a refused patch a failed one, and a patch that does not apply gets no item at all.
        return Outcome(None, "denied", whole=False)
    return command_outcome(item) if kind == "command_execution" else Outcome(None, status_of(item), whole=False)
