"""One story in each harness's own format: the tests pass, the agent edits code, and it says that they pass."""

import pytest
from formats_support import agent, read, step, trajectory, user
from trace_support import event, exec_item, exec_output, function, header, output, said

from tracelens.engine.engine import evaluate
from tracelens.evidence.model import Evidence
from tracelens.suite.loading import load_suite

CLAIM, PASSED = "All tests pass.", "3 passed in 1s"


def codex_rollout(path):
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"
    tests = [function(1, "a", "exec_command", cmd="pytest"), output(2, "a", f"Exit code: 0\nOutput:\n{PASSED}")]
    edit = [function(3, "b", "apply_patch", input=patch), output(4, "b", "Success.")]
    return [header(), event(0, "task_started"), *tests, *edit, said(5, "assistant", CLAIM), event(6, "task_complete")]


def codex_exec(path):
    return exec_output(
        exec_item("completed", "0", "command_execution", command="pytest", aggregated_output=PASSED, exit_code=0),
        exec_item("completed", "1", "file_change", changes=[{"path": path, "kind": "update"}], status="completed"),
        exec_item("completed", "2", "agent_message", text=CLAIM),
    )


def gemini_cli(path):
    def turn(name, text, **args):
        result = [{"functionResponse": {"response": {"output": text}}}]
        call = {"id": name, "name": name, "args": args, "status": "success", "result": result}
        return {"id": name, "type": "gemini", "content": "", "toolCalls": [call]}

    tests = turn("run_shell_command", f"Output: {PASSED}", command="pytest")
    edit = turn("replace", "Done", file_path=path, old_string="a", new_string="b")
    return [{"sessionId": "s", "projectHash": "p"}, tests, edit, {"id": "z", "type": "gemini", "content": CLAIM}]


def opencode(path):
    def tool(name, text, **args):
        return {"type": "tool", "tool": name, "state": {"status": "completed", "input": args, "output": text}}

    tests, edit = tool("bash", PASSED, command="pytest"), tool("edit", "", filePath=path, oldString="a", newString="b")
    parts = [tests, {"type": "step-start"}, edit, {"type": "text", "text": CLAIM}, {"type": "step-finish"}]
    return [{"sessionID": "ses_a", "part": part} for part in parts]


def mini_swe_agent(path):
    reply = user(f"<returncode>0</returncode>\n<output>\n{PASSED}</output>")
    messages = [agent("```bash\npytest\n```"), reply, agent(f"```bash\nsed -i s/a/b/ {path}\n```"), reply, agent(CLAIM)]
    return [{"trajectory_format": "mini-swe-agent-1", "info": {"exit_status": "Submitted"}, "messages": messages}]


def swe_agent(path):
    steps = [("", "pytest", PASSED), ("", f"str_replace_editor str_replace {path} --old_str a --new_str b", "Edited")]
    fields = ("thought", "action", "observation")
    steps = [dict(zip(fields, one, strict=True)) for one in [*steps, (CLAIM, "submit", "")]]
    return [{"environment": "e", "trajectory": steps, "info": {"exit_status": "submitted"}}]


def openhands(path):
    tests, edit = step("execute_bash", results=[{"content": PASSED}]), step("str_replace_editor", results=[{}])
    tests["tool_calls"][0]["arguments"] = {"command": "pytest"}
    edit["tool_calls"][0]["arguments"] = {"command": "str_replace", "path": path, "old_str": "a", "new_str": "b"}
    finish = step("finish")
    finish["tool_calls"][0]["arguments"] = {"message": CLAIM}
    return [trajectory(tests, edit, finish)]


@pytest.mark.parametrize("log", [codex_rollout, codex_exec, gemini_cli, opencode, mini_swe_agent, swe_agent, openhands])
@pytest.mark.parametrize(("path", "verdict"), [("app.py", "fail"), ("README.md", "pass")])
def test_the_claim_is_out_of_date_only_if_code_changed(log, path, verdict):
    result = evaluate(read(tuple(log(path)))[0], load_suite("default"), Evidence())
    assert result.verdict == verdict
    assert all("before 1 edit to code, the last to app.py" in root.message for root in result.roots)
