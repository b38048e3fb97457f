"""Small made-up logs in the formats of other frameworks and benchmarks."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

from tracelens.trace.readers import read_traces


def read(content, name="log.json"):
    """The runs in some bytes, in a JSON document, or in a tuple of records that are written one to a line."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(as_bytes(content))
        return read_traces(path)


def as_bytes(content):
    if isinstance(content, tuple):
        return "".join(json.dumps(record) + "\n" for record in content).encode()
    return content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()


def outline(trace):
    return [(call.tool, call.status, call.result) for call in trace.calls]


# OpenAI chat and tau-bench


def user(text):
    return {"role": "user", "content": text}


def agent(text=None, *calls):
    """Each call is an id, a name and arguments."""
    made = [{"id": id, "function": {"name": name, "arguments": json.dumps(args)}} for id, name, args in calls]
    return {"role": "assistant", "content": text, "tool_calls": made or None}


def answer(id, content):
    return {"role": "tool", "tool_call_id": id, "content": content if isinstance(content, str) else json.dumps(content)}


def tau1_run(messages, actions=(), outputs=(), **fields):
    task = {"actions": [{"name": name, "kwargs": args} for name, args in actions], "outputs": list(outputs)}
    policy = {"role": "system", "content": "# Retail agent policy\n"}
    return {"task_id": 7, "trial": 0, "reward": 1.0, "info": {"task": task}, "traj": [policy, *messages], **fields}


def tau2_file(*simulations):
    criteria = {
        "actions": [{"name": "get", "arguments": {"n": 1}, "requestor": "assistant"}],
        "communicate_info": ["5"],
    }
    return {
        "info": {"agent_info": {"llm": "scripted"}, "environment_info": {"domain_name": "retail"}},
        "tasks": [{"id": "7", "evaluation_criteria": criteria}],
        "simulations": [
            {"id": f"s{n}", "task_id": "7", "trial": n, "termination_reason": "user_stop", **fields}
            for n, fields in enumerate(simulations)
        ],
    }


# OTLP


def span(id, start, end, attributes, parent=None, trace="t1", **fields):
    def typed(value):
        return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}

    return {
        "traceId": trace,
        "spanId": id,
        "parentSpanId": parent or "",
        "name": id,
        "startTimeUnixNano": str((1_800_000_000 + start) * 10**9),
        "endTimeUnixNano": str((1_800_000_000 + end) * 10**9),
        "attributes": [{"key": key, "value": typed(value)} for key, value in attributes.items()],
        **fields,
    }


def tool_span(id, start, end, name, args=None, result=None, **fields):
    given = {"name": name, "call.id": id, "call.arguments": args and json.dumps(args), "call.result": result}
    attributes = {f"gen_ai.tool.{key}": value for key, value in given.items() if value is not None}
    return span(id, start, end, {"gen_ai.operation.name": "execute_tool", **attributes}, **fields)


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


# ATIF


def trajectory(*steps, **fields):
    numbered = [{"step_id": n, "source": "agent", "message": "", **step} for n, step in enumerate(steps, 1)]
    return {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": {"name": "a"}, "steps": numbered, **fields}


def step(*names, results=(), **fields):
    calls = [{"tool_call_id": name, "function_name": name, "arguments": {}} for name in names]
    return {"tool_calls": calls, "observation": {"results": list(results)}, **fields}


# Inspect

INSPECT_HEADER = {"version": 2, "eval": {"task": "sums", "model": "scripted", "run_id": "r"}, "plan": {}}


def model_event(text="", *ids, **fields):
    calls = [{"id": id, "function": id, "arguments": {}} for id in ids]
    message = {"role": "assistant", "content": text, "tool_calls": calls}
    return {"event": "model", "output": {"choices": [{"message": message}]}, **fields}


def tool_event(id, result="", **fields):
    return {"event": "tool", "id": id, "function": id, "arguments": {}, "result": result, **fields}


def sample(*events, **fields):
    return {"id": 1, "epoch": 1, "messages": [user("Add them.")], "events": list(events), **fields}


def archive(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in members.items():
            writer.writestr(zipfile.ZipInfo(name), as_bytes(content), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


_CHAT = [user("How many?"), agent(None, ("c1", "get", {"n": 1})), answer("c1", {"count": 5}), agent("5.")]
_SAMPLE = sample(model_event("", "get"), tool_event("get", "5"), model_event("5."))
_CALL = {"tool": "get", "args": {"n": 1}, "result": {"count": 5}, "status": "ok"}
SAMPLES = {
    name: as_bytes(content)
    for name, content in {
        "chat.json": {"model": "scripted", "messages": _CHAT},
        "chat.jsonl": tuple(_CHAT),
        "tau1.json": [tau1_run(_CHAT, [("get", {"n": 1})], ["5"])],
        "tau2.json": tau2_file({"messages": _CHAT, "duration": 1.5}),
        "otel.jsonl": tuple(otlp(tool_span(f"c{n}", n, n + 1, "get", {"n": n}, "5")) for n in range(3)),
        "atif.json": trajectory({"source": "user", "message": "How many?"}, step("get", results=[{"content": "5"}])),
        "inspect.json": {**INSPECT_HEADER, "samples": [_SAMPLE]},
        "inspect.eval": archive({"header.json": INSPECT_HEADER, "samples/1_epoch_1.json": _SAMPLE}),
        "trace.json": {"run": "one", "calls": [_CALL], "answer": "5."},
        "calls.jsonl": ({"role": "user", "text": "How many?"}, _CALL, {"role": "agent", "text": "5."}),
    }.items()
}
