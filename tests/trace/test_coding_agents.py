"""Simulated logs of mini-swe-agent, SWE-agent, Gemini CLI and OpenCode, and the real runs of the first."""

import gzip
import json
import re

import pytest
from formats_support import agent, outline, read, user
from trace_support import gaps, jsonl, prompts, save

from tracelens.errors import PartOfAnotherLog
from tracelens.trace.effects import Edit, edits_of
from tracelens.trace.readers import read_traces
from tracelens.trace.recent import recent_logs

SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def writes(*commands):
    return agent("THOUGHT: go on." + "".join(f"\n```bash\n{command}\n```" for command in commands))


def mini(*messages, status="Submitted"):
    opening = [{"role": "system", "content": "Be brief."}, user("Fix it.")]
    document = {"trajectory_format": "mini-swe-agent-1", "info": {"exit_status": status}}
    return read(document | {"messages": [*opening, *messages]})[0]


def test_mini_swe_agent_runs_a_text_only_if_it_holds_one_command():
    trace = mini(
        *(writes("ls a"), user("<returncode>2</returncode>\n<output>\nno a\n</output>")),
        *(writes("rm a", "rm b"), user("Please always provide EXACTLY ONE action in triple backticks")),
        *(writes("sleep 99"), user("The last command <command>sleep 99</command> timed out and has been killed.")),
        *(writes("rm c"), user("Command not executed. The user rejected your command with the following message: no")),
        *(writes(SUBMIT), user("diff --git")),
    )
    assert [(call.args["command"], call.status, call.exit_code) for call in trace.calls] == [
        ("ls a", "error", 2),
        ("sleep 99", "error", None),
        ("rm c", "denied", None),
        (SUBMIT, "ok", None),
    ]
    assert (trace.calls[0].result, trace.calls[0].kind, trace.answer) == ("no a\n", "shell", "THOUGHT: go on.")
    assert (prompts(trace), trace.system_prompt, trace.failure, trace.gaps) == (
        ["Fix it.", "no"],
        "Be brief.",
        None,
        [],
    )


def test_mini_swe_agent_2_calls_a_tool_and_may_stop_at_a_limit():
    reply = {"role": "tool", "tool_call_id": "b", "content": "…", "extra": {"raw_output": "no", "returncode": 1}}
    other = {"role": "tool", "tool_call_id": "a", "content": '{"returncode": 0, "output": "x"}'}
    asked = agent("", ("a", "bash", {"command": "ls"}), ("b", "bash", {"command": "false"}))
    stop = {"role": "exit", "content": "", "extra": {"exit_status": "LimitsExceeded"}}
    trace = mini(asked, reply, other, stop, status="LimitsExceeded")
    assert outline(trace) == [("bash", "ok", "x"), ("bash", "error", "no")]
    assert trace.failure == "mini-swe-agent stopped with LimitsExceeded"
    assert gaps(mini(asked, status="")) == ["the log stops before the agent submitted its work"]


def test_a_reply_to_a_command_in_an_unknown_form_is_a_gap():
    assert mini(agent("RUN{rm x}"), user("<returncode>0</returncode>\n<output>\n</output>")).gaps


def test_real_runs_of_mini_swe_agent_have_each_command_and_exit_code(outside_data):
    paths = sorted((outside_data / "swe/runs").iterdir())
    assert len(paths) == 100
    for path in paths:
        texts = [message["content"] for message in json.loads(gzip.decompress(path.read_bytes()))["messages"][2:]]
        codes = [re.match(r"<returncode>(-?\d+)", reply) for reply in texts[1::2]]
        expected = [
            (re.search(r"(?s)```bash\s*\n(.*?)\n```", said)[1].strip(), code and int(code[1]))
            for said, reply, code in zip(texts[::2], texts[1::2], codes, strict=True)
            if not reply.startswith("Please always provide")
        ]
        (trace,) = read_traces(path)
        assert ([(call.args["command"], call.exit_code) for call in trace.calls], trace.gaps) == (expected, [])


@pytest.mark.parametrize(("status", "fails"), [("submitted", False), ("submitted (exit_cost)", True)])
def test_swe_agent_has_commands_of_its_own_beside_the_shell(status, fails):
    actions = [
        "open a.py 3",
        "edit 1:2\nx = 1\nend_of_edit",
        "str_replace_editor str_replace b.py --old_str 'a b' --new_str c",
    ]
    steps = [
        {"action": action, "thought": "So.", "observation": "[File: /r/a.py (9 lines total)]"}
        for action in [*actions, "pytest -q", "open a.py && rm a.py"]
    ]
    (trace,) = read({"environment": "e", "trajectory": steps, "info": {"exit_status": status}})
    assert [call.tool for call in trace.calls] == ["open", "edit", "str_replace_editor", "bash", "bash"]
    assert edits_of(trace.calls[1]) == [Edit("/r/a.py", "change", None, "x = 1")]
    assert edits_of(trace.calls[2]) == [Edit("b.py", "change", "a b", "c")]
    assert bool(trace.failure) == fails


def test_swe_agent_with_function_calls_keeps_its_ending():
    history = [user("Fix it."), agent("", ("a", "bash", {"command": "ls"}))]
    (trace,) = read({"trajectory": [], "history": history, "info": {"exit_status": "exit_context"}})
    assert (len(trace.calls), trace.failure) == (1, "SWE-agent stopped with exit_context")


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


def opencode_tool(tool, status="completed", **state):
    return {
        "type": "tool",
        "tool": tool,
        "callID": tool,
        "state": {"status": status, "input": {}, "output": ""} | state,
    }


def export(*parts, session="ses_a", **info):
    end = {"type": "step-finish", "reason": "stop"}
    message = {"info": {"role": "assistant", "id": "m"} | info, "parts": [{"type": "step-start"}, *parts, end]}
    return {"info": {"id": session, "directory": "/srv/app"}, "messages": [message]}


def test_opencode_reads_the_same_from_an_export_and_from_events():
    document = export(
        opencode_tool("bash", input={"command": "make"}, output="no", metadata={"exit": 2}),
        opencode_tool("edit", input={"filePath": "a", "oldString": "x", "newString": "y"}),
        opencode_tool("write", "error", error="The user rejected permission to use this specific tool call."),
    )
    events = tuple({"type": "event", "sessionID": "ses_a", "part": part} for part in document["messages"][0]["parts"])
    for (trace,) in (read(document), read(events)):
        assert [(call.kind, call.status) for call in trace.calls] == [
            ("shell", "error"),
            ("tool", "ok"),
            ("tool", "denied"),
        ]
        assert (trace.calls[1].args, trace.gaps) == ({"file_path": "a", "old_string": "x", "new_string": "y"}, [])
    assert read(events[:-1])[0].gaps


def test_opencode_fails_on_an_error_but_not_on_the_users_stop():
    assert read(export(error={"name": "APIError", "data": {"message": "401"}}))[0].failure == "APIError: 401"
    assert read(export(error={"name": "MessageAbortedError"}))[0].failure is None


def test_opencode_needs_a_subagents_own_export(tmp_path):
    log = save(tmp_path / "run.json", jsonl([export(opencode_tool("task", metadata={"sessionId": "ses_b"}))]))
    assert "opencode export ses_b" in gaps(read_traces(log)[0])[0]
    save(tmp_path / "ses_b.json", jsonl([export(opencode_tool("glob"), session="ses_b")]))
    (trace,) = read_traces(log)
    assert ([(call.tool, call.parent) for call in trace.calls], trace.gaps) == ([("task", None), ("glob", 0)], [])


def test_opencode_leaves_a_subagents_export_to_its_parents(tmp_path):
    child = export(opencode_tool("glob"), session="ses_b")
    child["info"]["parentID"] = "ses_a"
    alone = save(tmp_path / "alone/ses_b.json", [child])
    assert len(read_traces(alone, in_folder=True)) == 1
    save(tmp_path / "both/run.json", [export(opencode_tool("task", metadata={"sessionId": "ses_b"}))])
    with pytest.raises(PartOfAnotherLog):
        read_traces(save(tmp_path / "both/ses_b.json", [child]), in_folder=True)


def test_opencode_keeps_apart_sessions_whose_events_interleave():
    def event(session, part):
        return {"type": "event", "sessionID": session, "part": part}

    end = {"type": "step-finish", "reason": "length", "tokens": {"input": 1, "cache": {"read": 2}}, "cost": 0.5}
    calls = (event(f"ses_{name}", opencode_tool(tool)) for name, tool in ("ax", "by", "az"))
    one, other = read((*calls, event("ses_a", end)))
    assert ([call.tool for call in one.calls], [call.tool for call in other.calls]) == (["x", "z"], ["y"])
    assert (one.usage.input_tokens, one.usage.cost_usd, other.failure) == (3, 0.5, None)
    assert "limit of output" in one.failure


def test_gemini_cli_reads_a_call_that_only_the_models_history_has():
    asked = {"id": "a", "type": "gemini", "content": [{"functionCall": {"id": "c", "name": "glob", "args": {}}}]}
    reply = {"functionResponse": {"id": "c", "name": "glob", "response": {"output": "a.py"}}}
    limit = {"id": "i", "type": "info", "content": "The session has reached the maximum number of turns: 1."}
    (trace,) = read((GEMINI, ASKED, asked, {"id": "r", "type": "user", "content": [reply]}, limit))
    assert (outline(trace), trace.failure, trace.gaps) == ([("glob", "ok", "a.py")], limit["content"], [])


def test_mini_swe_agent_on_the_responses_api():
    said = {"type": "message", "content": [{"type": "output_text", "text": "Next."}]}
    call = {"type": "function_call", "call_id": "a", "name": "bash", "arguments": json.dumps({"command": SUBMIT})}
    end = {"role": "exit", "content": "diff", "extra": {"exit_status": "Submitted"}}
    trace = mini({"object": "response", "output": [said, call]}, end)
    assert (outline(trace), trace.answer, trace.gaps) == ([("bash", "ok", "diff")], "Next.", [])


def test_a_lost_line_may_have_come_before_the_calls_that_follow_it():
    replied = user("<returncode>0</returncode>\n<output>\n</output>")
    of_mini = [user("Fix it."), writes("ls"), replied], [writes("rm a"), replied]
    of_gemini = [GEMINI, ASKED], [gemini_call("glob", {"output": "a"}), DONE]
    for before, after in (of_mini, of_gemini):
        (trace,) = read(jsonl(before) + b'{"id": "cut\n' + jsonl(after))
        assert "is damaged" in trace.gaps[0].reason and trace.gaps[0].tick < trace.calls[-1].issued


def test_a_cut_trajectory_after_whole_ones_is_reported():
    document = {"trajectory_format": "mini-swe-agent-1", "info": {"exit_status": "Submitted"}, "messages": [user("a")]}
    assert gaps(read(jsonl([document] * 3)[:-20])[-1]) == ["line 3 is cut short"]
