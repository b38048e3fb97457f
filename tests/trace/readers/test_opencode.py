"""Simulated logs of OpenCode."""

import pytest
from formats_support import read
from trace_support import gaps, jsonl, save

from tracelens.errors import PartOfAnotherLog
from tracelens.trace.readers import read_traces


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
