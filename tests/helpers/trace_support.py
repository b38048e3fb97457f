"""Small simulated logs of Claude Code, Codex and the model APIs, written record by record."""

import json
from datetime import UTC, datetime

from tracelens.trace.export import trace_json
from tracelens.trace.readers import read_traces

EPOCH = 1_790_000_000


def stamp(at):
    return datetime.fromtimestamp(EPOCH + at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else jsonl(content))
    return path


def read(path, content=None):
    (trace,) = read_traces(path if content is None else save(path, content))
    return trace


def outline(trace):
    return [(call.name, call.status, call.parent) for call in trace.calls]


def gaps(trace):
    return [gap.reason for gap in trace.gaps]


def prompts(trace):
    return [message.text for message in trace.messages if message.role == "user" and message.parent is None]


def tokens(trace):
    return trace.usage.input_tokens, trace.usage.output_tokens


def substance(trace):
    """All of a trace that does not depend on where or how its log was saved."""
    return trace_json(trace) | {"run": None, "notes": None, "side_files": None}


# Claude Code


def _record(kind, at, message, fields):
    envelope = {"type": kind, "uuid": f"{kind}-{at}", "parentUuid": None, "sessionId": "s1", "timestamp": stamp(at)}
    return envelope | {"version": "2.1.0", "message": {"role": kind} | message} | fields


def user(at, text, **fields):
    return _record("user", at, {"content": text}, fields)


def model(at, block, response=None, output=10, **fields):
    usage = {
        "input_tokens": 1,
        "cache_read_input_tokens": 90,
        "cache_creation_input_tokens": 9,
        "output_tokens": output,
    }
    content = [{"type": "text", "text": block} if isinstance(block, str) else block]
    message = {"id": response or f"msg-{at}", "model": "scripted", "content": content, "usage": usage}
    return _record("assistant", at, message, fields)


def use(id, name, /, **args):
    return {"type": "tool_use", "id": id, "name": name, "input": args}


def result(at, id, content="fine", error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": error}
    return _record("user", at, {"content": [block]}, fields)


def sidechain(*records):
    return [record | {"isSidechain": True} for record in records]


def as_stream(records, session="s1", **ending):
    def event(record):
        renamed = {"tool_use_result" if name == "toolUseResult" else name: value for name, value in record.items()}
        return {name: value for name, value in renamed.items() if name not in ("parentUuid", "sessionId")}

    events = [{"type": "system", "subtype": "init"}, *records, {"type": "result", "subtype": "success"} | ending]
    return [event(record) | {"session_id": session} for record in events]


# Codex


def timed_id(at, serial=0):
    digits = f"{int((EPOCH + at) * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-{serial:012x}"


def line(at, kind, /, **payload):
    return {"timestamp": stamp(at), "type": kind, "payload": payload}


def header(at=0, /, id="thread", **fields):
    return line(at, "session_meta", id=id, timestamp=stamp(at), **fields)


def spawned_by(parent):
    return {"source": {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}}


def event(at, kind, /, **fields):
    return line(at, "event_msg", type=kind, **fields)


def item(at, kind, /, **fields):
    return line(at, "response_item", type=kind, **fields)


def said(at, role, text):
    return item(at, "message", role=role, content=[{"type": "input_text", "text": text}])


def function(at, id, name, namespace=None, /, **args):
    return item(at, "function_call", call_id=id, name=name, namespace=namespace, arguments=json.dumps(args))


def script(at, id, source):
    return item(at, "custom_tool_call", call_id=id, name="exec", input=source)


def output(at, id, text):
    return item(at, "function_call_output", call_id=id, output=text)


def completed(start, end, kind, /, **fields):
    times = {"started_at_ms": round((EPOCH + start) * 1000), "completed_at_ms": round((EPOCH + end) * 1000)}
    return event(end, "item_completed", item={"type": kind} | fields, **times)


def mcp_done(start, end, id, tool, text="{}", failed=False, /, **args):
    result = {"content": [{"type": "text", "text": text}], "isError": failed}
    return completed(start, end, "McpToolCall", id=id, server="ledger", tool=tool, arguments=args, result=result)


def counted(at, total, last):
    usage = [{"input_tokens": count, "output_tokens": count // 10, "total_tokens": 999_999} for count in (total, last)]
    return event(at, "token_count", info=dict(zip(("total_token_usage", "last_token_usage"), usage, strict=True)))


def exec_item(stage, id, kind, /, **fields):
    return {"type": f"item.{stage}", "item": {"id": id, "type": kind} | fields}


def exec_output(*events, thread="thread", total=100):
    usage = {"input_tokens": total, "output_tokens": total // 10}
    opening = [{"type": "thread.started", "thread_id": thread}, {"type": "turn.started"}]
    return [*opening, *events, {"type": "turn.completed", "usage": usage}]


# One small run in each format

TRANSCRIPT = [
    {"type": "file-history-snapshot", "snapshot": {}},
    user(0, "Sum Zürich's usage\u2028for November"),
    model(1, "Looking.", "m1"),
    model(2, use("a", "mcp__ledger__usage", app="Zürich", rows=[{"cpu": 0.5}]), "m1"),
    model(3, use("b", "Bash", command="ls"), "m1"),
    result(4, "b", "Exit code 2\nno such file", error=True),
    result(5, "a", [{"type": "text", "text": '{"cpu": 0.5}'}]),
    model(6, use("c", "Agent", prompt="stage")),
    *sidechain(user(7, "stage"), model(8, use("d", "Read", file_path="a"), parentUuid="user-7")),
    *sidechain(result(9, "d", parentUuid="assistant-8")),
    result(10, "c", toolUseResult={"totalToolUseCount": 1}),
    model(11, "Done."),
]
ROLLOUT = [
    header(0, history_mode="paginated"),
    event(0, "task_started", turn_id="turn"),
    line(0, "turn_context", model="scripted"),
    said(1, "user", "Sum it"),
    event(1, "user_message", message="Sum it"),
    script(2, "a", "text(await tools.mcp__ledger__usage({app: 'one'}))"),
    mcp_done(3, 4, "exec-1", "usage", app="one"),
    output(5, "a", "Script completed\nWall time 1 seconds\nOutput:\n{}"),
    counted(5, 100, 100),
    function(6, "b", "exec_command", cmd="make"),
    output(7, "b", "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\ncc"),
    function(8, "c", "write_stdin", session_id=7, chars=""),
    output(9, "c", "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n: error"),
    said(10, "assistant", "Done."),
    event(11, "task_complete", turn_id="turn"),
]
EXEC_OUTPUT = exec_output(
    exec_item("started", "0", "command_execution", command="bash -lc ls"),
    exec_item("completed", "0", "command_execution", command="bash -lc ls", aggregated_output="a", exit_code=0),
    exec_item("completed", "1", "mcp_tool_call", server="s", tool="t", arguments={}, error={"message": "no"}),
    exec_item("completed", "2", "agent_message", text="Done."),
    thread="thread_" + "a" * 24,
)
RESPONSE_ITEMS = [
    {"role": "user", "content": "Sum it"},
    {"type": "function_call", "call_id": "call_" + "a" * 24, "name": "usage", "arguments": '{"app": "one"}'},
    {"type": "function_call_output", "call_id": "call_" + "a" * 24, "output": "0.5"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
]
MESSAGES = [
    {"role": "user", "content": "Sum it"},
    {"role": "assistant", "content": [use("toolu_" + "a" * 24, "usage", app="one")]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_" + "a" * 24, "content": "0.5"}]},
    {"role": "assistant", "content": [{"type": "text", "text": "Done."}]},
]
SAMPLES = {
    "transcript.jsonl": jsonl(TRANSCRIPT),
    "stream.jsonl": jsonl(
        as_stream(TRANSCRIPT[1:7], total_cost_usd=0.5, usage={"input_tokens": 3, "output_tokens": 4})
    ),
    "rollout.jsonl": jsonl(ROLLOUT),
    "exec.jsonl": jsonl(EXEC_OUTPUT),
    "responses.json": json.dumps({"model": "scripted", "input": RESPONSE_ITEMS}, indent=1).encode(),
    "responses.jsonl": jsonl(RESPONSE_ITEMS),
    "messages.json": json.dumps(MESSAGES, indent=1).encode(),
    "messages.jsonl": jsonl([{"messages": MESSAGES[:1]}, MESSAGES[1] | {"stop_reason": "x"}, {"messages": MESSAGES}]),
}
