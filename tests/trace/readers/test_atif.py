import pytest
from formats_support import as_bytes, outline, read, step, trajectory

from tracelens.errors import NotALogError
from tracelens.trace.readers import read_traces


def spawn(**reference):
    result = {"source_call_id": "delegate", "content": "done", "subagent_trajectory_ref": [reference]}
    return step("delegate", results=[result], metrics={"prompt_tokens": 10})


CHILD = trajectory(
    step("get", results=[{"content": "5"}], metrics={"prompt_tokens": 3}, message="child"), trajectory_id="c"
)


def test_results_pair_by_id_then_by_place_and_else_are_shared():
    failed = {"source_call_id": "a", "content": "A", "extra": {"tool_result_is_error": True}}
    (trace,) = read(
        trajectory(
            step("a", "b", results=[{"source_call_id": "b", "content": "B"}, failed]),
            step("c", "d", results=[{"content": "C"}, {"content": [{"type": "text", "text": "D"}]}]),
            step("e", "f", results=[{"content": "screen"}]),
            step("g"),
        )
    )
    assert [call.result for call in trace.calls] == ["A", "B", "C", "D", "screen", "screen", None]
    assert [call.status for call in trace.calls] == ["error", *["ok"] * 5, "pending"]


def test_an_embedded_subagent_is_read_under_its_call():
    (trace,) = read(trajectory({"message": "parent"}, spawn(trajectory_id="c"), subagent_trajectories=[CHILD]))
    delegate, get = trace.calls
    assert (get.parent, get.returned < delegate.returned, trace.usage.input_tokens) == (0, True, 13)
    assert trace.answer == "parent"


def test_subagent_and_continuation_files_are_part_of_one_run(tmp_path):
    rest = trajectory(step("delegate", is_copied_context=True), step("put", results=[{"content": "ok"}]))
    main = trajectory(spawn(trajectory_path="child.json"), continued_trajectory_ref="rest.json")
    for name, content in {"main": main, "child": CHILD, "rest": rest}.items():
        (tmp_path / f"{name}.json").write_bytes(as_bytes(content))
    (trace,) = read_traces(tmp_path / "main.json", in_folder=True)
    assert ([call.tool for call in trace.calls], trace.gaps) == (["delegate", "get", "put"], [])
    assert trace.side_files == ["child.json", "rest.json"]
    for part in trace.side_files:
        with pytest.raises(NotALogError):
            read_traces(tmp_path / part, in_folder=True)
    assert "earlier part" in read_traces(tmp_path / "rest.json")[0].gaps[0].reason


@pytest.mark.parametrize("reference", ["../outside.json", "link.json", "absent.json", "main.json"])
def test_a_reference_that_cannot_be_followed_is_a_gap(tmp_path, reference):
    (tmp_path / "outside.json").write_bytes(as_bytes(CHILD))
    (folder := tmp_path / "run").mkdir()
    (folder / "link.json").symlink_to(tmp_path / "outside.json")
    main = trajectory(spawn(trajectory_path=reference), continued_trajectory_ref=reference)
    (folder / "main.json").write_bytes(as_bytes(main))
    (trace,) = read_traces(folder / "main.json")
    assert (outline(trace), [gap.at_end for gap in trace.gaps]) == ([("delegate", "ok", "done")], [False, True])


def test_actions_in_text_are_not_a_run_with_no_calls():
    (trace,) = read(trajectory(step(results=[{"content": "$ ls"}], message="<run>ls</run>")))
    assert "holds no calls" in trace.gaps[0].reason


def test_final_metrics_stand_in_only_for_what_the_steps_lack():
    final = {"total_prompt_tokens": 99, "total_cost_usd": 0.5}
    usage = read(trajectory({"metrics": {"prompt_tokens": 10}}, final_metrics=final))[0].usage
    assert (usage.input_tokens, usage.output_tokens, usage.cost_usd) == (10, None, 0.5)


def test_files_that_only_name_each_other_are_not_passed_over_in_a_folder(tmp_path):
    for name, other in ("ab", "ba"):
        (tmp_path / f"{name}.json").write_bytes(
            as_bytes(trajectory(step(name), continued_trajectory_ref=f"{other}.json"))
        )
    (trace,) = read_traces(tmp_path / "a.json", in_folder=True)
    assert [call.tool for call in trace.calls] == ["a", "b"]


def _by(harness, tool, arguments, content):
    made = {"tool_calls": [{"tool_call_id": "a", "function_name": tool, "arguments": arguments}]}
    result = {"observation": {"results": [{"source_call_id": "a", "content": content}]}}
    return read(trajectory(made | result, agent={"name": harness}))[0]


def test_results_lose_the_wrapping_of_the_agents_own_harness():
    refused = "Permission to use Bash has been denied.\n\n[error] tool reported failure"
    assert _by("claude-code", "Bash", {"command": "ls"}, refused).calls[0].status == "denied"
    assert _by("claude-code", "mcp__a__b", {}, '{"type": "text", "text": "[1]"}').calls[0].result == [1]
    ended = "no\n[The command completed with exit code 2.]"
    assert _by("openhands", "execute_bash", {"command": "ls"}, ended).calls[0].status == "error"


def test_a_script_of_codex_gives_its_call_or_a_gap():
    printed = 'Script completed\nWall time 1 seconds\nOutput:\n{"exit_code": 1, "output": "no"}'
    plain = _by("codex", "exec", {"input": "text(await tools.exec_command({cmd: 'ls'}))"}, printed)
    assert ([(call.tool, call.status) for call in plain.calls[1:]], plain.gaps) == ([("exec_command", "error")], [])
    assert _by("codex", "exec", {"input": "for (const id of ids) await tools.mcp__a__pay({id})"}, printed).gaps
