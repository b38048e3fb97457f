"""One synthetic run in each log format, for timing the readers."""

import json
from collections.abc import Callable
from typing import Any

_AT = "2026-11-01T00:00:00Z"
_RESULT = "row " * 100


def _args(n: int) -> dict[str, Any]:
    return {"id": f"item-{n}", "month": "2026-11"}


def _blocks(n: int) -> list[dict[str, Any]]:
    use = {"type": "tool_use", "id": f"c{n}", "name": "get", "input": _args(n)}
    result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": _RESULT}
    return [{"id": f"m{n}", "role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]


def _items(n: int) -> list[dict[str, Any]]:
    made = {"type": "function_call", "call_id": f"c{n}", "name": "get", "arguments": json.dumps(_args(n))}
    return [made, {"type": "function_call_output", "call_id": f"c{n}", "output": _RESULT}]


def _chat(size: int) -> list[dict[str, Any]]:
    def pair(n: int) -> list[dict[str, Any]]:
        made = {"id": f"c{n}", "type": "function", "function": {"name": "get", "arguments": json.dumps(_args(n))}}
        return [
            {"role": "assistant", "tool_calls": [made]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": _RESULT},
        ]

    return [message for n in range(size) for message in pair(n)]


def _langchain(n: int) -> list[Any]:
    common = {"additional_kwargs": {}, "response_metadata": {}, "name": None, "id": f"m{n}"}
    made = {"name": "get", "args": _args(n), "id": f"c{n}", "type": "tool_call"}
    asked = {"type": "ai", "content": "", "tool_calls": [made], "invalid_tool_calls": [], **common}
    told = {"type": "tool", "content": _RESULT, "tool_call_id": f"c{n}", "status": "success", **common}
    return [{"type": message["type"], "data": message} for message in (asked, told)]


def _pydantic_ai(n: int) -> list[Any]:
    common = {"tool_name": "get", "tool_call_id": f"c{n}"}
    made = {"part_kind": "tool-call", "args": json.dumps(_args(n)), **common}
    told = {"part_kind": "tool-return", "content": _RESULT, "timestamp": _AT, "outcome": "success", **common}
    return [{"kind": kind, "parts": [part], "timestamp": _AT} for kind, part in (("response", made), ("request", told))]


def _vercel(n: int) -> list[Any]:
    common = {"toolCallId": f"c{n}", "toolName": "get"}
    made = {"type": "tool-call", "input": _args(n), **common}
    told = {"type": "tool-result", "output": {"type": "text", "value": _RESULT}, **common}
    return [{"role": "assistant", "content": [made]}, {"role": "tool", "content": [told]}]


def _bedrock(n: int) -> list[Any]:
    made = {"toolUse": {"toolUseId": f"c{n}", "name": "get", "input": _args(n)}}
    told = {"toolResult": {"toolUseId": f"c{n}", "status": "success", "content": [{"text": _RESULT}]}}
    return [{"role": "assistant", "content": [made]}, {"role": "user", "content": [told]}]


def _gemini(n: int) -> list[Any]:
    made = {"functionCall": {"id": f"c{n}", "name": "get", "args": _args(n)}}
    told = {"functionResponse": {"id": f"c{n}", "name": "get", "response": {"result": _RESULT}}}
    return [{"role": "model", "parts": [made]}, {"role": "user", "parts": [told]}]


def _adk(n: int) -> list[Any]:
    common = {"author": "agent", "invocationId": "e", "id": f"e{n}", "timestamp": 1793491200.0}
    return [{"content": content, "actions": {"stateDelta": {}}, **common} for content in _gemini(n)]


def _genai(n: int) -> list[Any]:
    made = {"type": "tool_call", "id": f"c{n}", "name": "get", "arguments": _args(n)}
    told = {"type": "tool_call_response", "id": f"c{n}", "response": _RESULT}
    return [{"role": "assistant", "parts": [made]}, {"role": "tool", "parts": [told]}]


def _listed(exchange: Callable[[int], list[Any]]) -> Callable[[int], list[Any]]:
    return lambda size: [[message for n in range(size) for message in exchange(n)]]


def _claude_code(size: int) -> list[Any]:
    messages = enumerate(message for n in range(size) for message in _blocks(n))
    common = {"sessionId": "s", "parentUuid": None, "timestamp": _AT}
    return [{"type": message["role"], "uuid": f"u{n}", "message": message, **common} for n, message in messages]


def _codex_rollout(size: int) -> list[Any]:
    items = [{"timestamp": _AT, "type": "response_item", "payload": item} for n in range(size) for item in _items(n)]
    return [{"timestamp": _AT, "type": "session_meta", "payload": {"id": "s"}}, *items]


def _codex_exec(size: int) -> list[Any]:
    done = {"type": "command_execution", "aggregated_output": _RESULT, "exit_code": 0, "status": "completed"}
    items = [
        {"type": "item.completed", "item": {"id": f"item_{n}", "command": f"cat {n}", **done}} for n in range(size)
    ]
    return [{"type": "thread.started", "thread_id": "s"}, *items, {"type": "turn.completed", "usage": {}}]


def _otlp(size: int) -> list[Any]:
    def span(n: int) -> dict[str, Any]:
        facts = {
            "operation.name": "execute_tool",
            "tool.name": "get",
            "tool.call.arguments": json.dumps(_args(n)),
            "tool.call.result": _RESULT,
        }
        attributes = [{"key": f"gen_ai.{key}", "value": {"stringValue": value}} for key, value in facts.items()]
        times = {"startTimeUnixNano": str((2 * n + 1) * 10**9), "endTimeUnixNano": str((2 * n + 2) * 10**9)}
        return {"traceId": "t", "spanId": f"s{n}", "name": "get", "attributes": attributes, **times}

    return [{"resourceSpans": [{"scopeSpans": [{"spans": [span(n) for n in range(size)]}]}]}]


def _atif(size: int) -> list[Any]:
    def step(n: int) -> dict[str, Any]:
        made = {"tool_call_id": f"c{n}", "function_name": "get", "arguments": _args(n)}
        seen = {"results": [{"source_call_id": f"c{n}", "content": _RESULT}]}
        return {"step_id": n + 1, "source": "agent", "tool_calls": [made], "observation": seen}

    return [{"schema_version": "ATIF-v1.7", "agent": {"name": "a"}, "steps": [step(n) for n in range(size)]}]


def _inspect(size: int) -> list[Any]:
    common = {"event": "tool", "function": "get", "result": _RESULT, "timestamp": _AT, "completed": _AT}
    sample = {"id": 1, "epoch": 1, "events": [{"id": f"c{n}", "arguments": _args(n), **common} for n in range(size)]}
    return [{"eval": {"task": "t", "model": "m"}, "plan": {}, "samples": [sample]}]


def _mini_swe_agent(size: int) -> list[Any]:
    def pair(n: int) -> list[dict[str, Any]]:
        asked = {"role": "assistant", "content": f"THOUGHT: Next I read item {n}.\n\n```bash\ncat item-{n}\n```"}
        return [asked, {"role": "user", "content": f"<returncode>0</returncode>\n<output>\n{_RESULT}</output>"}]

    messages = [message for n in range(size) for message in pair(n)]
    return [{"trajectory_format": "mini-swe-agent-1", "info": {"exit_status": "Submitted"}, "messages": messages}]


def _swe_agent(size: int) -> list[Any]:
    def step(n: int) -> dict[str, Any]:
        thought, action = f"Next I read item {n}.", f"cat item-{n}"
        response, state = f"{thought}\n```\n{action}\n```", {"open_file": "n/a", "working_dir": "/repo"}
        return {"action": action, "observation": _RESULT, "response": response, "thought": thought, "state": state}

    return [{"environment": "e", "trajectory": [step(n) for n in range(size)], "info": {"exit_status": "submitted"}}]


def _gemini_cli(size: int) -> list[Any]:
    def message(n: int) -> dict[str, Any]:
        result = [{"functionResponse": {"id": f"c{n}", "name": "get", "response": {"output": _RESULT}}}]
        made = {"id": f"c{n}", "name": "get", "args": _args(n), "result": result, "status": "success", "timestamp": _AT}
        return {"id": f"m{n}", "timestamp": _AT, "type": "gemini", "content": "", "toolCalls": [made]}

    last = {"id": "last", "type": "gemini", "content": "Done."}
    return [{"sessionId": "s", "projectHash": "p"}, *map(message, range(size)), last]


def _opencode(size: int) -> list[Any]:
    def message(n: int) -> dict[str, Any]:
        state = {"status": "completed", "input": _args(n), "output": _RESULT, "time": {"start": n + 1, "end": n + 2}}
        parts = [{"type": "tool", "tool": "get", "callID": f"c{n}", "state": state}]
        return {"info": {"id": f"m{n}", "role": "assistant", "time": {"created": n + 1}}, "parts": parts}

    return [{"info": {"id": "ses_a"}, "messages": [message(n) for n in range(size)]}]


_RECORDS: dict[str, Callable[[int], list[Any]]] = {
    "Claude Code transcript": _claude_code,
    "Codex rollout": _codex_rollout,
    "codex exec": _codex_exec,
    "Gemini CLI": _gemini_cli,
    "OpenCode": _opencode,
    "mini-swe-agent": _mini_swe_agent,
    "SWE-agent": _swe_agent,
    "OpenAI chat": lambda size: [{"messages": _chat(size)}],
    "OpenAI Responses": lambda size: [{"input": [item for n in range(size) for item in _items(n)]}],
    "Anthropic Messages": lambda size: [{"messages": [message for n in range(size) for message in _blocks(n)]}],
    "LangChain": _listed(_langchain),
    "pydantic-ai": _listed(_pydantic_ai),
    "Vercel AI SDK": _listed(_vercel),
    "Bedrock Converse": _listed(_bedrock),
    "Gemini": _listed(_gemini),
    "Google ADK": lambda size: [{"appName": "a", "events": _listed(_adk)(size)[0]}],
    "GenAI messages": _listed(_genai),
    "tau-bench": lambda size: [[{"task_id": 0, "trial": 0, "reward": 0, "info": {}, "traj": _chat(size)}]],
    "OTLP": _otlp,
    "ATIF": _atif,
    "Inspect": _inspect,
}
FORMATS = list(_RECORDS)


def log_text(name: str, size: int) -> str:
    return "".join(json.dumps(record) + "\n" for record in _RECORDS[name](size))
