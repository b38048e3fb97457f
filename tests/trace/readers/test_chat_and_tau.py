import json

from formats_support import agent, answer, as_bytes, outline, read, tau1_run, tau2_file, user

from tracelens.trace.readers import read_traces


def test_a_reused_id_is_answered_by_the_nearest_call():
    (trace,) = read([user("go"), agent(None, ("x", "lost", {})), agent(None, ("x", "found", {})), answer("x", "b")])
    assert outline(trace) == [("lost", "pending", None), ("found", "ok", "b")]


def test_calls_that_share_an_id_or_have_none_are_answered_in_order():
    for id in ("same", "", None):
        (trace,) = read([user("go"), agent(None, (id, "a", {}), (id, "b", {})), answer(id, "A"), answer(id, "B")])
        assert outline(trace) == [("a", "ok", "A"), ("b", "ok", "B")]
        assert trace.calls[0].issued == trace.calls[1].issued


def test_the_older_and_the_custom_forms_of_a_call():
    custom = {"id": "c", "type": "custom", "custom": {"name": "sql", "input": "select 1"}}
    (trace,) = read(
        [
            {"role": "assistant", "content": None, "function_call": {"name": "old", "arguments": "{broken"}},
            {"role": "function", "name": "old", "content": "fine"},
            {"role": "assistant", "tool_calls": [custom]},
            {"role": "tool", "tool_call_id": "c", "content": [{"type": "text", "text": "1"}]},
        ]
    )
    assert outline(trace) == [("old", "ok", "fine"), ("sql", "ok", 1)]
    assert [call.args for call in trace.calls] == [{"input": "{broken"}, {"input": "select 1"}]


def test_successive_requests_are_one_run_and_separate_conversations_are_not():
    first, usage = agent(None, ("c1", "get", {})), {"prompt_tokens": 10, "completion_tokens": 2}
    one, other = read(
        (
            {"request": {"messages": [user("go")]}, "response": {"choices": [{"message": first}], "usage": usage}},
            {"messages": [user("go"), first, answer("c1", "5")]},
            {"choices": [{"message": agent("Five.")}], "usage": usage},
            {"messages": [user("something else"), agent("No.")]},
        )
    )
    assert (outline(one), one.answer, one.usage.input_tokens, one.usage.output_tokens) == (
        [("get", "ok", 5)],
        "Five.",
        20,
        4,
    )
    assert (other.calls, other.answer, other.usage.input_tokens) == ([], "No.", None)


def test_conversations_that_reuse_long_ids_stay_apart():
    id = "call_" + "x" * 24
    lines = tuple(
        {"messages": [user(f"trial {n}"), agent(None, (id, "get", {})), answer(id, "5"), agent(f"{n}")]}
        for n in range(3)
    )
    assert [(len(trace.calls), trace.answer) for trace in read(lines)] == [(1, "0"), (1, "1"), (1, "2")]


def test_a_result_with_no_call_is_a_gap():
    (trace,) = read([user("go"), answer("c1", "5")])
    assert "call is missing" in trace.gaps[0].reason


def test_actions_in_another_shape_are_not_a_run_with_no_calls():
    for reply in (
        {"content": "ls", "action": "ls"},
        {"content": [{"type": "tool-call"}]},
        {"content": [{"toolUse": {}}]},
    ):
        (trace,) = read([user("go"), {"role": "assistant", **reply}])
        assert trace.gaps


def test_tau1_gives_errors_inputs_and_labels():
    messages = [
        agent(None, ("c", "get", {})),
        answer("c", "Error: no"),
        agent(None, ("c", "x", {})),
        answer("c", "Unknown action x"),
    ]
    (trace,) = read([tau1_run(messages, [("get", {"n": 1})], [54.04])])
    assert [call.status for call in trace.calls] == ["error", "error"]
    assert trace.inputs == {"actions": [{"tool": "get", "args": {"n": 1}}], "outputs": ["54.04"]}
    assert trace.labels == {"task": "7", "trial": "0", "domain": "retail", "reward": "1"}


def test_tau1_runs_that_crashed_or_are_damaged_keep_their_place():
    good, crashed = tau1_run([user("hi")]), tau1_run([], traj=[], info={"error": "connection reset"})
    traces = read(as_bytes((good, crashed, tau1_run([], traj=[3]))) + b'{"task_id": 7, "tr\n' + as_bytes((good,)))
    assert [trace.run[-2:] for trace in traces] == ["#0", "#1", "#2", "#3", "#4"]
    assert [trace.inputs["actions"] for trace in traces] == [[], None, None, None, []]
    assert [bool(trace.gaps) for trace in traces] == [False, True, True, True, False]
    assert "connection reset" in traces[1].gaps[0].reason
    assert len({trace.key for trace in traces}) == 5


def test_tau1_calls_that_are_written_as_text():
    def act(name, **arguments):
        return agent(f"Thought:\nhm\nAction:\n{json.dumps({'name': name, 'arguments': arguments})}")

    prompt = {"role": "system", "content": "policy\n#Available tools\n[]"}
    messages = [
        prompt,
        user("hi"),
        act("get", n=1),
        user("API output: Error: no"),
        act("respond", content="Sorry."),
        user("bye"),
    ]
    (trace,) = read([tau1_run([], traj=messages)])
    assert (outline(trace), trace.calls[0].args) == ([("get", "error", "Error: no")], {"n": 1})
    assert [message.text for message in trace.messages] == ["hi", "Sorry.", "bye"]


def test_tau2_counts_only_the_agent():
    def message(role, id, tokens):
        call = {"id": id, "name": f"{role}_tool", "arguments": {"n": 1}, "requestor": role}
        return {"role": role, "tool_calls": [call], "usage": {"prompt_tokens": tokens, "completion_tokens": 1}}

    messages = [
        message("user", "u", 900),
        {"role": "tool", "id": "u", "content": "on", "requestor": "user", "error": False},
        message("assistant", "a", 30),
        {"role": "tool", "id": "a", "content": "no", "requestor": "assistant", "error": True},
    ]
    run, taskless = read(
        tau2_file({"messages": messages, "agent_cost": 0.25, "duration": 3.0}, {"task_id": "8", "agent_cost": 0.0})
    )
    assert (outline(run), run.gaps, run.duration) == ([("assistant_tool", "error", "no")], [], 3.0)
    assert (run.usage.input_tokens, run.usage.cost_usd, run.labels["model"]) == (30, 0.25, "scripted")
    assert run.inputs == {"actions": [{"tool": "get", "args": {"n": 1}}], "outputs": ["5"]}
    assert (taskless.inputs, taskless.usage.cost_usd) == ({"actions": None, "outputs": None}, None)
    assert taskless.gaps[0].at_end


def test_every_real_tau_run_is_read(outside_data):
    traces = [trace for path in (outside_data / "tau").glob("tau*/*.json.gz") for trace in read_traces(path)]
    assert (len(traces), len({trace.key for trace in traces}), sum(bool(trace.gaps) for trace in traces)) == (
        550,
        550,
        3,
    )
    assert not any(call.status == "pending" for trace in traces for call in trace.calls)


def test_tau2_declares_its_tools_and_joins_the_pieces_of_a_spoken_run():
    ticks = [
        {"user_chunk": {"content": "Hel"}},
        {"user_chunk": {"content": "lo."}},
        {"agent_tool_calls": [{"id": "a", "name": "get", "arguments": {}}], "agent_tool_results": [answer("a", "A")]},
    ]
    log = tau2_file({"ticks": ticks})
    log["info"]["environment_info"]["tool_defs"] = {"get": {"doc": "Gets.", "params": {"type": "object"}}}
    (trace,) = read(log)
    assert (outline(trace), [message.text for message in trace.messages]) == ([("get", "ok", "A")], ["Hello."])
    assert [(tool.name, tool.description, tool.schema) for tool in trace.declared_tools] == [
        ("get", "Gets.", {"type": "object"})
    ]
