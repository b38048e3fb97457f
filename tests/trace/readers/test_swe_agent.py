"""Simulated logs of mini-swe-agent and SWE-agent, and real runs of the first."""

import gzip
import json
import re

import pytest
from formats_support import agent, outline, read, user
from trace_support import gaps, jsonl, prompts

from tracelens.trace.effects import Edit, edits_of
from tracelens.trace.readers import read_traces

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


def test_mini_swe_agent_on_the_responses_api():
    said = {"type": "message", "content": [{"type": "output_text", "text": "Next."}]}
    call = {"type": "function_call", "call_id": "a", "name": "bash", "arguments": json.dumps({"command": SUBMIT})}
    end = {"role": "exit", "content": "diff", "extra": {"exit_status": "Submitted"}}
    trace = mini({"object": "response", "output": [said, call]}, end)
    assert (outline(trace), trace.answer, trace.gaps) == ([("bash", "ok", "diff")], "Next.", [])


def test_a_lost_line_may_have_come_before_the_calls_that_follow_it():
    replied = user("<returncode>0</returncode>\n<output>\n</output>")
    (trace,) = read(
        jsonl([user("Fix it."), writes("ls"), replied]) + b'{"role": "cut\n' + jsonl([writes("rm a"), replied])
    )
    assert trace.gaps[0].reason == "line 4 is damaged" and trace.gaps[0].tick < trace.calls[-1].issued


def test_a_cut_trajectory_after_whole_ones_is_reported():
    document = {"trajectory_format": "mini-swe-agent-1", "info": {"exit_status": "Submitted"}, "messages": [user("a")]}
    assert gaps(read(jsonl([document] * 3)[:-20])[-1]) == ["line 3 is cut short"]
