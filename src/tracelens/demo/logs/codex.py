"""A Codex rollout, in the paginated layout. Unlike `codex exec --json`, it has times and the user's words."""

from collections.abc import Iterator
from typing import Any

from tracelens.demo.logs.transcript import FOLDER, NOTICE, Exchange, Transcript, Turn, stamp
from tracelens.demo.tools.toolbox import READING, SERVER
from tracelens.jsondata import encode

Record = dict[str, Any]
_Line = tuple[float, str, Record]


def records(run: Transcript) -> Iterator[Record]:
    for ordinal, (at, kind, payload) in enumerate(_Rollout(run).lines()):
        yield {"timestamp": stamp(at), "ordinal": ordinal, "type": kind, "payload": payload}


class _Rollout:
    def __init__(self, run: Transcript) -> None:
        self._run, self._thread, self._turn = run, run.new_id(), run.new_id()

    def lines(self) -> Iterator[_Line]:
        run, at = self._run, self._run.started_at
        header = {"session_id": self._thread, "id": self._thread, "timestamp": stamp(at), "cwd": FOLDER}
        origin = {"originator": "codex_exec", "source": "exec", "model_provider": "simulated"}
        yield at, "session_meta", header | origin | {"history_mode": "paginated"}
        yield at, "event_msg", {"type": "task_started", "turn_id": self._turn, "started_at": int(at)}
        yield at, "turn_context", {"turn_id": self._turn, "cwd": FOLDER, "approval_policy": "never", "model": run.model}
        prompt = f"${run.skill} {run.prompt}\n{NOTICE}"
        yield at, "response_item", {"type": "message", "role": "user", "content": [_text("input_text", prompt)]}
        yield self._completed({"type": "UserMessage", "id": run.new_id(), "content": [_text("text", prompt)]}, at, at)
        for count, turn in enumerate(run.turns, 1):
            yield from self._response(turn, run.turns[:count])
        end = {"type": "task_complete", "turn_id": self._turn, "last_agent_message": run.turns[-1].text}
        yield run.ended_at, "event_msg", end | {"duration_ms": round((run.ended_at - at) * 1000)}

    def _completed(self, item: Record, start: float, end: float) -> _Line:
        event = {"type": "item_completed", "thread_id": self._thread, "turn_id": self._turn, "item": item}
        return end, "event_msg", event | {"started_at_ms": int(start * 1000), "completed_at_ms": int(end * 1000)}

    def _response(self, turn: Turn, so_far: list[Turn]) -> Iterator[_Line]:
        at, name = turn.at, self._run.new_id()[-12:]
        if turn.text:
            item = {"type": "AgentMessage", "id": f"msg_{name}", "content": [_text("Text", turn.text)]}
            yield self._completed(item, at, at)
            message = {"type": "message", "id": f"msg_{name}", "role": "assistant"}
            yield at, "response_item", message | {"content": [_text("output_text", turn.text)]}
        calls = {f"call_{name}{n}": one for n, one in enumerate(turn.exchanges)}
        for call_id, one in calls.items():
            call = {"type": "function_call", "name": one.tool, "namespace": f"mcp__{SERVER}", "call_id": call_id}
            yield at, "response_item", call | {"arguments": encode(one.args)}
        last, total = _usage([turn]), _usage(so_far)
        spent = {"thread_id": self._thread, "turn_id": self._turn, "response_id": f"resp_{name}", "usage": last}
        yield at, "token_usage_record", spent | {"model": self._run.model, "thread_token_usage": total}
        for call_id, one in sorted(calls.items(), key=lambda call: call[1].ended_at):
            yield self._completed(_tool_call(call_id, one, one.ended_at - at), at, one.ended_at)
        done = max((one.ended_at for one in turn.exchanges), default=at)
        for call_id, one in calls.items():
            output = [_text("input_text", f"Wall time: {one.ended_at - at:.4f} seconds\nOutput:")]
            output.append(_text("input_text", one.text))
            yield done, "response_item", {"type": "function_call_output", "call_id": call_id, "output": output}
        yield done, "event_msg", {"type": "token_count", "info": {"total_token_usage": total, "last_token_usage": last}}


def _text(kind: str, text: str) -> Record:
    return {"type": kind, "text": text}


def _tool_call(call_id: str, one: Exchange, seconds: float) -> Record:
    return {
        "type": "McpToolCall",
        "id": call_id,
        "server": SERVER,
        "tool": one.tool,
        "arguments": one.args,
        "readOnlyHint": one.tool in READING,
        "status": "failed" if one.failed else "completed",
        "result": {"content": [_text("text", one.text)], "isError": one.failed},
        "duration": {"secs": int(seconds), "nanos": int(seconds % 1 * 1e9)},
    }


def _usage(turns: list[Turn]) -> dict[str, int]:
    read, written = sum(t.cached_tokens + t.new_tokens for t in turns), sum(t.output_tokens for t in turns)
    cached = sum(turn.cached_tokens for turn in turns)
    return {
        "input_tokens": read,
        "cached_input_tokens": cached,
        "output_tokens": written,
        "total_tokens": read + written,
    }
