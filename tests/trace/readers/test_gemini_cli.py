"""Simulated logs of Gemini CLI."""

import pytest
from formats_support import outline, read
from trace_support import gaps, jsonl, prompts, save

from tracelens.errors import PartOfAnotherLog
from tracelens.trace.readers import read_traces
from tracelens.trace.recent import recent_logs

GEMINI = {"sessionId": "12345678-a", "projectHash": "p", "startTime": "2026-01-01T00:00:00Z"}
ASKED = {"id": "u", "type": "user", "content": [{"text": "Go."}]}
DONE = {"id": "z", "type": "gemini", "content": "Done."}


def gemini_call(name, response, status="success", **fields):
    result = [{"functionResponse": {"id": name, "name": name, "response": response}}]
    call = {"id": name, "name": name, "args": {"command": "x"}, "result": result, "status": status} | fields
    return {"id": name, "type": "gemini", "content": "", "toolCalls": [call]}


@pytest.mark.parametrize(
    ("response", "status", "expected"),
    [
        ({"output": "Output: a\nExit Code: 3\nProcess Group PGID: 1"}, "success", ("error", 3, "a")),
        ({"output": "<untrusted_context>\nOutput: (empty)\n</untrusted_context>"}, "success", ("ok", 0, "")),
        (
            {"output": "Command: x\nDirectory: (root)\nStdout: a\nError: (none)\nExit Code: 0\nSignal: (none)"},
            "success",
            ("ok", 0, "a"),
        ),
        ({"output": "Output: a\nSignal: 9"}, "success", ("error", None, "a")),
        ({"error": "Tool execution denied by policy."}, "error", ("denied", None, "Tool execution denied by policy.")),
    ],
)
def test_gemini_cli_has_a_commands_ending_in_its_text(response, status, expected):
    (trace,) = read(GEMINI | {"messages": [ASKED, gemini_call("run_shell_command", response, status), DONE]})
    assert [(call.status, call.exit_code, call.result) for call in trace.calls] == [expected]


def test_gemini_cli_keeps_the_calls_that_a_rewind_or_a_checkpoint_drops():
    paid = gemini_call("mcp_my_bank_pay", {"output": "1"}, displayName="pay (my_bank MCP Server)")
    early = paid | {"toolCalls": None}
    (trace,) = read((GEMINI, ASKED, early, paid, {"$rewindTo": "u"}, {"$set": {"messages": [ASKED, early]}}, DONE))
    assert ([call.name for call in trace.calls], prompts(trace), trace.gaps) == (["my_bank/pay"], ["Go."], [])
    assert read((GEMINI, ASKED, paid))[0].key == trace.key


def test_gemini_cli_fails_on_an_error_that_nothing_follows():
    error = {"id": "e", "type": "error", "content": "[API Error: quota]"}
    assert read((GEMINI, ASKED, error))[0].failure == "[API Error: quota]"
    assert read((GEMINI, ASKED, error, DONE))[0].failure is None
    assert gaps(read((GEMINI, ASKED))[0]) == ["the log stops in the middle of a turn"]


def test_gemini_cli_sessions_are_listed_and_joined_with_their_subagents(scratch_home):
    chats = scratch_home / ".gemini/tmp/app/chats"
    log = save(chats / "session-1-12345678.jsonl", [GEMINI, ASKED, gemini_call("invoke_agent", {}, agentId="b"), DONE])
    assert gaps(read_traces(log)[0]) == ["the session of subagent b is missing"]
    child = [GEMINI | {"sessionId": "b", "kind": "subagent"}, gemini_call("glob", {"output": "a"})]
    with pytest.raises(PartOfAnotherLog):
        read_traces(save(chats / "12345678-a/b.jsonl", child), in_folder=True)
    assert [(call.tool, call.parent) for call in read_traces(log)[0].calls] == [("invoke_agent", None), ("glob", 0)]
    save(chats.parent / ".project_root", b"/srv/app\n")
    assert [(one.path, one.project, one.prompt) for one in recent_logs()] == [(log, "/srv/app", "Go.")]


def test_gemini_clis_stream():
    events = (
        {"type": "init", "session_id": "s", "timestamp": "2026-01-01T00:00:00Z", "model": "m"},
        {"type": "tool_use", "tool_name": "read_file", "tool_id": "a", "parameters": {}},
        {"type": "tool_result", "tool_id": "a", "status": "error", "error": {"message": "no file"}},
        *({"type": "message", "role": "assistant", "content": text, "delta": True} for text in ("Do", "ne.")),
        {"type": "result", "status": "error", "error": {"message": "too many turns"}},
    )
    (trace,) = read(events)
    assert (outline(trace), trace.answer) == ([("read_file", "error", "no file")], "Done.")
    assert (trace.failure, trace.gaps) == ("too many turns", [])
    assert read(events[:-1])[0].gaps


def test_gemini_cli_reads_a_call_that_only_the_models_history_has():
    asked = {"id": "a", "type": "gemini", "content": [{"functionCall": {"id": "c", "name": "glob", "args": {}}}]}
    reply = {"functionResponse": {"id": "c", "name": "glob", "response": {"output": "a.py"}}}
    limit = {"id": "i", "type": "info", "content": "The session has reached the maximum number of turns: 1."}
    (trace,) = read((GEMINI, ASKED, asked, {"id": "r", "type": "user", "content": [reply]}, limit))
    assert (outline(trace), trace.failure, trace.gaps) == ([("glob", "ok", "a.py")], limit["content"], [])


def test_a_lost_line_may_have_come_before_the_calls_that_follow_it():
    (trace,) = read(jsonl([GEMINI, ASKED]) + b'{"id": "cut\n' + jsonl([gemini_call("glob", {"output": "a"}), DONE]))
    assert gaps(trace) == ["line 3 is damaged"] and trace.gaps[0].tick < trace.calls[0].issued
