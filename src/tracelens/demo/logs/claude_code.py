"""The output of `claude -p --output-format stream-json --verbose`, with the user's message replayed."""

from collections.abc import Iterator
from typing import Any

from tracelens.demo.logs.transcript import FOLDER, NOTICE, Exchange, Transcript, Turn, stamp
from tracelens.demo.tools.toolbox import READING, SERVER, WRITING

Record = dict[str, Any]


def records(run: Transcript) -> Iterator[Record]:
    session = run.new_id()
    for record in _events(run):
        yield record | {"session_id": session, "uuid": run.new_id()}


def _events(run: Transcript) -> Iterator[Record]:
    yield {
        "type": "system",
        "subtype": "init",
        "cwd": FOLDER,
        "tools": ["Bash", "Read", "Skill", *(f"mcp__{SERVER}__{tool}" for tool in (*READING, *WRITING))],
        "mcp_servers": [{"name": SERVER, "status": "connected"}],
        "model": run.model,
        "permissionMode": "dontAsk",
        "skills": [run.skill],
    }
    prompt = {"role": "user", "content": f"/{run.skill} {run.prompt}\n{NOTICE}"}
    yield _message(prompt, run.started_at) | {"isReplay": True}
    for turn in run.turns:
        yield from _turn(run, turn)
    yield _result(run)


def _message(message: Record, at: float) -> Record:
    return {"type": message["role"], "message": message, "parent_tool_use_id": None, "timestamp": stamp(at)}


def _turn(run: Transcript, turn: Turn) -> Iterator[Record]:
    """A response is a line for each of its blocks, and each repeats its id and usage."""
    calls = {f"toolu_{run.new_id()[-12:]}": one for one in turn.exchanges}
    blocks: list[Record] = [{"type": "text", "text": turn.text}] if turn.text else []
    for call_id, one in calls.items():
        blocks.append({"type": "tool_use", "id": call_id, "name": f"mcp__{SERVER}__{one.tool}", "input": one.args})
    response = {"id": f"msg_{run.new_id()[-12:]}", "type": "message", "role": "assistant", "model": run.model}
    for block in blocks:
        yield _message(response | {"content": [block], "stop_reason": None, "usage": _usage([turn])}, turn.at)
    for call_id, one in sorted(calls.items(), key=lambda call: call[1].ended_at):
        yield _tool_result(call_id, one)


def _tool_result(call_id: str, one: Exchange) -> Record:
    content = one.text if one.failed else [{"type": "text", "text": one.text}]
    block: Record = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    message = {"role": "user", "content": [block | {"is_error": True} if one.failed else block]}
    return _message(message, one.ended_at) | {"tool_use_result": f"Error: {one.text}" if one.failed else content}


def _usage(turns: list[Turn]) -> dict[str, int]:
    return {
        "input_tokens": 0,
        "cache_read_input_tokens": sum(turn.cached_tokens for turn in turns),
        "cache_creation_input_tokens": sum(turn.new_tokens for turn in turns),
        "output_tokens": sum(turn.output_tokens for turn in turns),
    }


def _result(run: Transcript) -> Record:
    usage, cost = _usage(run.turns), round(run.cost, 6)
    names = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
    return {
        "type": "result",
        "subtype": "success",
        "is_error": False,
        "num_turns": len(run.turns),
        "duration_ms": round((run.ended_at - run.started_at) * 1000),
        "result": run.turns[-1].text,
        "stop_reason": "end_turn",
        "total_cost_usd": cost,
        "usage": usage,
        "modelUsage": {run.model: dict(zip(names, usage.values(), strict=True)) | {"costUSD": cost}},
        "permission_denials": [],
    }
