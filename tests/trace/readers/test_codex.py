import json

import pytest
from trace_support import (
    ROLLOUT,
    completed,
    counted,
    event,
    exec_item,
    exec_output,
    function,
    gaps,
    header,
    item,
    line,
    mcp_done,
    outline,
    output,
    prompts,
    read,
    said,
    save,
    script,
    substance,
    tokens,
)

from tracelens.trace.readers import read_traces

COMPLETED = "Script completed\nWall time 1 seconds\nOutput:\n"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "rollout.jsonl"


def rollout(log, *records, **fields):
    return read(log, [header(**fields), *records])


@pytest.mark.parametrize(
    ("text", "status", "code", "result"),
    [
        (json.dumps({"output": "a", "metadata": {"exit_code": 0}}), "ok", 0, "a"),
        (json.dumps({"output": "a", "metadata": {"exit_code": 3}}), "error", 3, "a"),
        ("Exit code: 1\nWall time: 0 seconds\nOutput:\nbad\n", "error", 1, "bad\n"),
        ("Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code 2\nOutput:\n", "error", 2, ""),
        ("Exit code: 0\nOutput:\nExit code: 1\nOutput:\naborted", "ok", 0, "Exit code: 1\nOutput:\naborted"),
        ("failed in sandbox X with execution error: denied, exit code: 2, stdout: a, stderr: b", "error", 2, "ab"),
        ("apply_patch verification failed: no such file", "error", None, None),
        ("failed to parse function arguments: eof", "error", None, None),
        ("unsupported call: sh", "error", None, None),
        ("exec_command failed: CreateProcess", "error", None, None),
        ("exec command rejected by user", "denied", None, None),
        ("patch rejected by user", "denied", None, None),
        ("Wall time: 3 seconds\naborted by user", "denied", None, None),
    ],
)
def test_an_outcome_is_read_from_the_output(log, text, status, code, result):
    (call,) = rollout(log, function(1, "a", "shell_command", command="x"), output(2, "a", text)).calls
    assert (call.status, call.exit_code, call.result) == (status, code, text if result is None else result)


@pytest.mark.parametrize(
    ("record", "command"),
    [
        (function(1, "a", "shell", command=["bash", "-lc", "ls 'a b'"]), "ls 'a b'"),
        (function(1, "a", "shell", command=["ls", "a b"]), "ls 'a b'"),
        (function(1, "a", "shell", command=["python", "-c", "pass"]), "python -c pass"),
        (function(1, "a", "shell", command=["pwsh.exe", "-NoProfile", "-Command", "dir"]), "dir"),
        (function(1, "a", "exec_command", cmd="bash -lc ls"), "bash -lc ls"),
        (item(1, "local_shell_call", call_id="a", action={"command": ["/bin/zsh", "-c", "ls"]}), "ls"),
    ],
)
def test_every_shell_tool_has_its_command_line(log, record, command):
    (call,) = rollout(log, record).calls
    assert (call.kind, call.args) == ("shell", {"command": command})


@pytest.mark.parametrize(
    ("logged", "command"),
    [
        ("/bin/bash -lc 'ls a'", "ls a"),
        ("""bash -lc "echo 'a' \\"b\\" "'$HOME'""", """echo 'a' "b" $HOME"""),
        ('bash -lc "echo \\$HOME \\\\n"', "echo $HOME \\n"),
        ("""bash -lc "bash -lc 'ls'\"""", "bash -lc 'ls'"),
        ("pytest -q 'a b'", "pytest -q 'a b'"),
    ],
)
def test_the_exec_output_has_the_same_command_line(log, logged, command):
    (call,) = read(log, exec_output(exec_item("started", "0", "command_execution", command=logged))).calls
    assert (call.kind, call.args) == ("shell", {"command": command})


@pytest.mark.parametrize(
    ("name", "namespace", "expected"),
    [
        ("ledger__get_usage", None, "ledger/get_usage"),
        ("mcp__ledger__get_usage", None, "ledger/get_usage"),
        ("_get_usage", "mcp__ledger__", "ledger/get_usage"),
        ("get_usage", "ledger", "ledger/get_usage"),
        ("wait_agent", "collaboration", "wait_agent"),
        ("update_plan", "functions", "update_plan"),
    ],
)
def test_mcp_names(log, name, namespace, expected):
    assert rollout(log, function(1, "a", name, namespace)).calls[0].name == expected


@pytest.mark.parametrize(
    "ending",
    [
        mcp_done(2, 3, "a", "t", "no", True),
        event(3, "mcp_tool_call_end", call_id="a", result={"Err": "no"}),
        event(3, "mcp_tool_call_end", call_id="a", result={"Ok": {"content": [{"text": "no"}], "isError": True}}),
    ],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_an_event_gives_a_call_its_status_and_is_no_second_call(log, ending, place):
    records = [function(1, "a", "t", "mcp__ledger"), output(4, "a", "Wall time: 1 seconds\nOutput:\nno")]
    trace = rollout(log, *records[:place], ending, *records[place:])
    assert (outline(trace), trace.calls[0].result) == ([("ledger/t", "error", None)], "no")


def test_an_mcp_result_loses_its_wrapping_and_its_words_are_no_failure(log):
    blocks = 'Wall time: 1 seconds\nOutput:\n[{"type":"text","text":"[1]"}]'
    records = [
        function(1, "a", "s__t"),
        output(2, "a", blocks),
        function(3, "b", "s__t"),
        output(4, "b", "rejected: 0"),
    ]
    assert [(call.status, call.result) for call in rollout(log, *records).calls] == [("ok", [1]), ("ok", "rejected: 0")]


def test_arguments_that_are_not_json_and_an_output_cut_by_codex(log):
    broken = item(1, "function_call", call_id="a", name="t", arguments='{"a": ')
    (call,) = rollout(log, broken, output(2, "a", "start…90 tokens truncated…end")).calls
    assert (call.args, call.result_known) == ({"input": '{"a": '}, False)


def test_the_exit_code_that_a_poll_brings_is_the_commands(log):
    command, poll = read(log, ROLLOUT).calls[2:]
    assert (command.status, command.exit_code, command.result, command.result_known) == ("error", 2, "cc: error", True)
    assert (poll.status, poll.kind) == ("ok", "housekeeping")
    assert not read(log, ROLLOUT[:11]).calls[2].result_known


def test_calls_inside_a_script_are_ordered_by_their_times(log):
    inner = [mcp_done(3, 4, "exec-1", "b"), mcp_done(2, 5, "exec-2", "a"), mcp_done(5, 5, "exec-3", "c")]
    failed = "Script failed\nWall time 1 seconds\nOutput:\nTypeError"
    wrapper, a, b, c = rollout(log, script(1, "s", "…"), *inner, output(6, "s", failed)).calls
    assert (wrapper.kind, wrapper.status) == ("housekeeping", "error")
    assert [(call.tool, call.status, call.parent, call.turn) for call in (a, b, c)] == [(t, "ok", 0, 0) for t in "abc"]
    assert not a.returned_before(b)
    assert not b.returned_before(a)
    assert a.returned_before(c)


def test_a_script_goes_on_through_wait(log):
    ran = completed(2, 6, "CommandExecution", id="exec-1", command=["bash", "-lc", "make"], exit_code=1)
    trace = rollout(
        log,
        *(script(1, "s", "…"), output(3, "s", "Script running with cell ID 4\nWall time 2 seconds\nOutput:\n")),
        *(script(4, "t", "text(1)"), output(4.5, "t", COMPLETED), function(5, "w", "wait", cell_id="4"), ran),
        output(7, "w", "Script failed\nWall time 2 seconds\nOutput:\nboom"),
    )
    expected = [("exec", "error", None), ("exec_command", "error", 0), ("exec", "ok", None), ("wait", "ok", None)]
    assert outline(trace) == expected
    assert (trace.calls[1].args, trace.calls[3].kind) == ({"command": "make"}, "housekeeping")


def test_a_scripts_one_call_is_recovered_where_its_outcome_is_plain(log):
    source = "// tools.no()\nconst r = await tools.exec_command({cmd: 'echo \\'if\\'', env: [`a`, -1.5,],}); text(r)"
    trace = rollout(log, script(1, "s", source), output(2, "s", COMPLETED + '{"exit_code": 1, "output": "if"}'))
    assert (outline(trace)[1], trace.gaps) == (("exec_command", "error", 0), [])
    assert trace.calls[1].args == {"command": "echo 'if'", "env": ["a", -1.5]}
    assert not rollout(log, script(1, "s", "await tools.exec_command({cmd})")).calls[1].args_known


@pytest.mark.parametrize(
    "source", ["for (const cmd of all) await tools.exec_command({cmd})", "text((await tools.exec_command({})).output)"]
)
def test_other_calls_that_are_not_logged_are_a_gap(log, source):
    trace = rollout(log, script(1, "s", source), output(2, "s", COMPLETED + "a"))
    assert (len(trace.calls), gaps(trace)) == (
        1,
        ["the rollout does not log the calls that a script made to exec_command"],
    )


def test_a_rollout_may_log_a_scripts_mcp_calls_and_not_its_commands(log):
    ended = event(2, "mcp_tool_call_end", call_id="exec-1", invocation={"server": "s", "tool": "t"}, result={"Ok": {}})
    source = "await tools.mcp__s__t({}); await tools.exec_command({cmd: 'ls'})"
    trace = rollout(log, script(1, "s", source), ended, output(3, "s", COMPLETED))
    assert outline(trace)[1:] == [("s/t", "ok", 0)]
    assert gaps(trace) == ["the rollout does not log the calls that a script made to exec_command"]


def test_tokens_count_each_response_once(log):
    overflow, nothing = counted(5, 0, 0), event(1, "token_count", info=None)
    counts = [nothing, counted(2, 100, 100), counted(3, 100, 100), counted(4, 300, 200), overflow, counted(6, 50, 50)]
    assert tokens(rollout(log, *counts)) == (350, 35)
    usage = {"input_tokens": 200, "output_tokens": 20}
    record = line(4, "token_usage_record", response_id="r", thread_id="thread", usage=usage)
    assert tokens(rollout(log, record, *counts)) == (350, 35)
    assert tokens(rollout(log, record, record, line(5, "token_usage_record", thread_id="other", usage=usage))) == (
        200,
        20,
    )


def test_compaction_and_rollback_neither_add_nor_remove_calls(log):
    compacted = line(12, "compacted", replacement_history=[record["payload"] for record in ROLLOUT])
    later = read(log, [*ROLLOUT, compacted, event(13, "thread_rolled_back", num_turns=1)])
    assert substance(later) == substance(read(log, ROLLOUT))


def test_lines_written_twice_count_once(log):
    twice, once = read(log, ROLLOUT + ROLLOUT), read(log, ROLLOUT)
    assert (outline(twice), tokens(twice)) == (outline(once), tokens(once))


def test_injected_context_is_no_prompt(log):
    context = [said(1, "user", "<environment_context>…"), said(2, "user", "<user_shell_command>ls")]
    assert prompts(rollout(log, *context, said(3, "user", "go"), said(4, "assistant", "Done."))) == ["go"]
    typed = event(3, "user_message", message="<b>go</b>")
    assert prompts(rollout(log, said(1, "user", "Rules"), said(3, "user", "<b>go</b>"), typed)) == ["<b>go</b>"]


def test_the_old_flat_layout(log):
    items = [
        said(0, "user", "go"),
        function(0, "a", "shell", command=["ls"]),
        output(0, "a", "Exit code: 1\nOutput:\n"),
    ]
    opening = [{"id": "old", "timestamp": "2025-08-01T00:00:00Z", "instructions": None}, {"record_type": "state"}]
    trace = read(log, opening + [record["payload"] for record in items])
    assert (outline(trace), prompts(trace), tokens(trace)) == ([("shell", "error", None)], ["go"], (None, None))


def test_a_turn_that_never_ends_is_a_gap_and_an_aborted_one_is_not(log):
    assert [gap.at_end for gap in read(log, ROLLOUT[:-1]).gaps] == [True]
    assert read(log, [*ROLLOUT[:-1], event(12, "turn_aborted")]).gaps == []
    assert [gap.at_end for gap in read(log, exec_output()[:-1]).gaps] == [True]


def test_joined_rollouts_are_separate_runs(log):
    assert [len(trace.calls) for trace in read_traces(save(log, [*ROLLOUT, header(20, id="other")]))] == [4, 0]


def ran(stage, id, **fields):
    return exec_item(stage, id, "command_execution", command=id, **fields)


def test_exec_output_merges_events_and_shows_overlap(log):
    ends = [ran("completed", "b", status="declined"), ran("completed", "a", exit_code=0)]
    others = [exec_item("completed", "t", "todo_list", items=[]), exec_item("completed", "e", "error", message="x")]
    patch = exec_item("completed", "c", "file_change", changes=[], status="failed")
    a, b, c = read(log, exec_output(ran("started", "a"), ran("started", "b"), *ends, *others, patch)).calls
    assert [call.status for call in (a, b, c)] == ["ok", "denied", "denied"]
    assert a.issued == b.issued
    assert a.returned_before(c)


def test_joined_exec_outputs_reuse_ids(log):
    first = exec_output(ran("completed", "a"))
    resumed = read(log, first + exec_output(ran("completed", "a"), total=250))
    assert (len(resumed.calls), tokens(resumed)) == (2, (250, 25))
    assert len(read_traces(save(log, first + exec_output(ran("completed", "a"), thread="other")))) == 2


def test_exec_output_lacks_its_subagents(log):
    trace = read(log, exec_output(exec_item("completed", "0", "collab_tool_call", tool="spawn_agent")))
    assert (trace.calls[0].kind, len(trace.gaps)) == ("delegation", 1)


@pytest.mark.parametrize(("spelt", "expected"), [(70.0, 70), ("70", 70), ("many", None)])
def test_a_count_that_is_spelt_another_way_is_never_taken_for_zero(log, spelt, expected):
    ending = {"type": "turn.completed", "usage": {"input_tokens": spelt, "output_tokens": 7}}
    assert read(log, [*exec_output()[:-1], ending]).usage.input_tokens == expected


@pytest.mark.parametrize(
    ("source", "error", "expected"),
    [
        ("await tools.mcp__a__nope({n: 1})", "TypeError: tools.mcp__a__nope is not a function", ("a/nope", "error")),
        ("await tools.apply_patch('x')", "apply_patch verification failed: no file", ("apply_patch", "error")),
        ("await tools.apply_patch('x')", "approval request failed", ("apply_patch", "denied")),
    ],
)
def test_a_call_that_makes_its_script_fail_has_no_event_and_is_a_call_all_the_same(tmp_path, source, error, expected):
    failed = output(21, "z", f"Script failed\nWall time 0 seconds\nOutput:\nScript error:\n{error}")
    trace = read(tmp_path / "log.jsonl", [*ROLLOUT[:-1], script(20, "z", source), failed, ROLLOUT[-1]])
    assert ((trace.calls[-1].name, trace.calls[-1].status), trace.gaps) == (expected, [])


@pytest.mark.parametrize(
    "records",
    [
        [*ROLLOUT, event(20, "remote_exec_end", command="rm x")],
        [*ROLLOUT, completed(20, 21, "BrowserAction", action="click")],
        exec_output(exec_item("completed", "0", "browse")),
    ],
)
def test_an_unknown_record_that_may_be_an_action_is_a_gap(tmp_path, records):
    assert read(tmp_path / "log.jsonl", records).gaps


def test_a_call_that_a_script_surely_made_and_that_has_no_event_is_not_lost(tmp_path):
    def after(source, printed):
        done = output(21, "z", f"Script completed\nWall time 0 seconds\nOutput:\n{printed}")
        return read(tmp_path / "log.jsonl", [*ROLLOUT[:-1], script(20, "z", source), done, ROLLOUT[-1]])

    assert after("await tools.mcp__ledger__usage({})", "").gaps
    running = after("text(await tools.exec_command({cmd: 'npm start'}))", '{"session_id": 3}')
    assert (running.calls[-1].args, running.gaps) == ({"command": "npm start"}, [])
