"""Logs as a script or a person writes them: few fields, short ids, no times and no closing message."""

import json

import pytest
from formats_support import agent, answer, otlp, read, tool_span
from formats_support import user as asked
from trace_support import MESSAGES, RESPONSE_ITEMS, exec_item, gaps, tokens, use

DONE = {"type": "text", "text": "Done."}


def claude(role, *blocks, **fields):
    return {"type": role, "message": {"content": list(blocks), **fields}}


def claude_call(n, **fields):
    returned = {"type": "tool_result", "tool_use_id": "a", "content": str(n)}
    return claude("assistant", use("a", "get", n=n), **fields), claude("user", returned)


def codex(kind, /, **payload):
    return {"type": kind, "payload": payload}


def codex_call(output, name="get", **args):
    made = codex("response_item", type="function_call", call_id="a", name=name, arguments=json.dumps(args))
    return made, codex("response_item", type="function_call_output", call_id="a", output=output)


def exec_turn(n):
    result = {"content": [{"type": "text", "text": str(n)}]}
    call = exec_item("completed", "item_0", "mcp_tool_call", server="s", tool="get", arguments={"n": n}, result=result)
    return {"type": "turn.started"}, call, {"type": "turn.completed"}


def chat_call(n):
    return agent(None, ("a", "get", {"n": n})), answer("a", str(n))


def anthropic_call(n):
    return tuple({"role": record["type"], **record["message"]} for record in claude_call(n))


def responses_call(n):
    return tuple(record["payload"] for record in codex_call(str(n), n=n))


HEADER = codex("session_meta", id="t")
INIT, RESULT = {"type": "system", "subtype": "init"}, {"type": "result", "subtype": "success"}
API_CALLS = [chat_call, anthropic_call, responses_call]
TWO_CALLS_WITH_ONE_ID = {
    "transcript": (*claude_call(1), *claude_call(2)),
    "stream": (INIT, *claude_call(1, id="m"), *claude_call(2, id="m"), RESULT),
    "rollout": (HEADER, *codex_call("1", n=1), *codex_call("2", n=2)),
    "exec": (*exec_turn(1), *exec_turn(2)),
    **{call.__name__: (*call(1), *call(2)) for call in API_CALLS},
}


@pytest.mark.parametrize("name", TWO_CALLS_WITH_ONE_ID)
def test_a_reused_id_loses_no_call_and_a_missing_figure_is_unknown(name):
    (trace,) = read(TWO_CALLS_WITH_ONE_ID[name])
    assert [(call.args, call.status, call.result) for call in trace.calls] == [({"n": n}, "ok", n) for n in (1, 2)]
    assert (trace.gaps, tokens(trace)) == ([], (None, None))


@pytest.mark.parametrize("call", API_CALLS)
@pytest.mark.parametrize("id", ["a", "a" * 30])
def test_calls_made_together_under_one_id_are_answered_in_order(call, id):
    (first, one), (second, two) = (json.loads(json.dumps(call(n)).replace('"a"', f'"{id}"')) for n in (1, 2))
    field = "tool_calls" if "tool_calls" in first else "content"
    made = [first | {field: first[field] + second[field]}] if field in first else [first, second]
    assert [(made.args["n"], made.result) for made in read([*made, one, two])[0].calls] == [(1, 1), (2, 2)]


SIGNED = codex("session_meta", id="t", originator="codex_cli_rs")


@pytest.mark.parametrize(
    "records",
    [
        claude_call(1)[:1],
        claude_call(1, stop_reason="tool_use"),
        tuple(record | {"version": "2.1.0"} for record in claude_call(1)),
        (claude("assistant", DONE), claude("user", DONE) | {"version": "2.1.0"}),
        (HEADER, codex_call("1")[0]),
        (SIGNED, *codex_call("1")),
        (SIGNED, codex("event_msg", type="user_message", message="go")),
        (*exec_turn(1), {"type": "thread.started"}),
    ],
)
def test_what_shows_that_a_log_stops_before_its_run_did(records):
    (trace,) = read(records)
    assert ([gap.at_end for gap in trace.gaps], trace.ended) == ([True], False)


@pytest.mark.parametrize(
    ("records", "more"),
    [
        ((claude("assistant", DONE, stop_reason="end_turn"),), claude("user", DONE)),
        ((INIT, *claude_call(1), RESULT), claude_call(2)[0]),
        ((HEADER, codex("event_msg", type="turn_aborted")), codex_call("1")[0]),
        (exec_turn(1), {"type": "turn.started"}),
    ],
)
def test_a_run_has_ended_until_its_log_goes_on(records, more):
    assert [read(log)[0].ended for log in (records, (*records, more))] == [True, False]


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ("Exit code: 2\nboom", 2),
        ("Process exited with code 2\nboom", 2),
        ("Command: ls\nProcess exited with code 2\nOutput:\nboom", 2),
        ("Exit code: 2\r\nOutput:\r\nboom", 2),
        ('{\n "output": "boom", "metadata": {"exit_code": 2}}', 2),
        ({"output": "boom", "metadata": {"exit_code": 2}}, 2),
        ("Exit code: 0\nOutput:\nboom", 0),
    ],
)
def test_an_exit_code_is_found_in_any_layout_of_its_header(output, code):
    (call,) = read((HEADER, *codex_call(output, "shell", command=["ls"])))[0].calls
    assert (call.exit_code, call.status, call.result) == (code, "error" if code else "ok", "boom")


@pytest.mark.parametrize("output", ["Name: x\nOutput:\ny", "ran\nExit code: 2"])
def test_text_that_resembles_a_header_is_a_result(output):
    (call,) = read((HEADER, *codex_call(output)))[0].calls
    assert (call.status, call.result) == ("ok", output)


def test_a_rollout_may_have_events_alone():
    called = {"server": "s", "tool": "get", "arguments": {"n": 1}}
    ended = codex("event_msg", type="mcp_tool_call_end", call_id="c", invocation=called, result={"Err": "no"})
    spent = codex("event_msg", type="token_count", info={"last_token_usage": {"input_tokens": 5, "output_tokens": 1}})
    (trace,) = read((HEADER, ended, spent, spent, codex("event_msg", type="agent_message", message="Done.")))
    assert [(call.name, call.args, call.status) for call in trace.calls] == [("s/get", {"n": 1}, "error")]
    assert (trace.answer, tokens(trace), trace.gaps) == ("Done.", (10, 2), [])
    (mixed,) = read((HEADER, ended, *codex_call("1")))
    assert (len(mixed.calls), gaps(mixed)) == (2, ["the log reports the end of a call whose request is missing"])


def test_codexs_own_namespace_is_no_server():
    spawn = codex("response_item", type="function_call", call_id="a", name="spawn_agent", namespace="multi_agent_v1")
    (call,) = read((HEADER, spawn))[0].calls
    assert (call.name, call.kind) == ("spawn_agent", "delegation")


def test_calls_in_another_programs_events_are_not_a_run_with_no_calls():
    (trace,) = read((INIT, claude("assistant", DONE), {"type": "tool_call", "subtype": "started"}, RESULT))
    assert "were not read" in trace.gaps[0].reason


@pytest.mark.parametrize("call", API_CALLS)
def test_each_bare_list_is_a_run_even_if_another_repeats_it(call):
    short, long = [asked("go"), *call(1)], [asked("go"), *call(1), *call(2)]
    assert [len(trace.calls) for trace in read((short, short, long))] == [1, 1, 2]


@pytest.mark.parametrize("messages", [MESSAGES, RESPONSE_ITEMS])
def test_bare_lists_that_share_a_providers_id_are_one_run(messages):
    (trace,) = read((messages[:1], messages[:3], messages))
    assert (len(trace.calls), trace.answer) == (1, "Done.")


@pytest.mark.parametrize("call", API_CALLS)
def test_requests_with_short_ids_are_told_apart_by_their_content(call):
    def runs(*conversations):
        field = "input" if call is responses_call else "messages"
        return len(read(tuple({field: [asked("go"), *messages]} for messages in conversations)))

    (made, returned), finished = call(1), [*call(1), {"role": "assistant", "content": "Done."}]
    assert runs(call(1), call(1), finished) == 1
    assert runs(call(1), call(2)) == runs(call(1), [made, call(2)[1]]) == runs(finished, finished) == 2
    assert runs([made, returned], [call(2)[0], returned]) == 2


@pytest.mark.parametrize(
    "records",
    [
        ({"messages": MESSAGES}, {"messages": [asked("Now this"), *chat_call(1)]}),
        ({"messages": chat_call(1)}, {"input": RESPONSE_ITEMS}),
        ({"input": RESPONSE_ITEMS}, {"messages": MESSAGES}),
        (chat_call(1), RESPONSE_ITEMS),
    ],
)
def test_a_log_may_mix_the_shapes_of_several_apis(records):
    assert [(len(trace.calls), trace.gaps) for trace in read(records)] == [(1, []), (1, [])]


def test_responses_that_share_a_short_id_each_count_once():
    one, two = ({"id": "r", "choices": [{"message": chat_call(n)[0]}], "usage": {"prompt_tokens": 3}} for n in (1, 2))
    (trace,) = read((one, one, two))
    assert ([call.args["n"] for call in trace.calls], trace.usage.input_tokens) == ([1, 2], 6)


def test_usage_counts_wherever_it_is_and_only_what_it_names():
    usage = {"prompt_tokens": 3, "total_tokens": 4}
    assert tokens(read({"messages": chat_call(1), "usage": usage})[0]) == (3, None)


@pytest.mark.parametrize("id", ["", None])
def test_spans_with_no_ids_or_times_keep_their_outcomes(id):
    bare = {"spanId": id, "startTimeUnixNano": None, "endTimeUnixNano": None}
    (trace,) = read(otlp(tool_span("a", 0, 1, "get") | bare, tool_span("b", 0, 1, "put", status={"code": 2}) | bare))
    assert [(call.tool, call.status) for call in trace.calls] == [("get", "ok"), ("put", "error")]


@pytest.mark.parametrize(
    "document",
    [
        {
            "eval": {},
            "samples": [{"id": 1, "events": [{"event": "tool", "id": "a", "function": "get", "result": "1"}]}],
        },
        {"tasks": [], "simulations": [{"task_id": "0", "messages": chat_call(1)}]},
        ({"type": "hologram"}, {"tool": "get", "args": {}, "result": 1}),
    ],
    ids=["inspect", "tau2", "tracelens"],
)
def test_other_formats_need_only_the_fields_that_tell_of_calls(document):
    (trace,) = read(document)
    assert ([(call.tool, call.result) for call in trace.calls], trace.gaps) == ([("get", 1)], [])


def turn_of(call):
    return lambda *numbers: (asked("go"), *(record for n in numbers for record in call(n)), agent("Done."))


TURNS = {
    "stream": lambda *numbers: (INIT, *(record for n in numbers for record in claude_call(n)), RESULT),
    "exec": lambda *numbers: (
        *(exec_item("completed", str(n), "command_execution", command=f"cat {n}") for n in numbers),
        {"type": "turn.completed"},
    ),
    "calls": lambda *numbers: (*({"tool": "get", "result": n} for n in numbers), {"role": "agent", "text": "Done."}),
    **{call.__name__: turn_of(call) for call in API_CALLS},
}


@pytest.mark.parametrize("name", TURNS)
def test_a_log_with_no_unique_id_is_known_by_its_first_turn(name):
    turn = TURNS[name]
    (trace,), (other,), (grown,) = read(turn(1, 2)), read(turn(1, 3)), read(turn(1, 2) + turn(4))
    assert len(grown.calls) == 3
    assert trace.key == grown.key != other.key
