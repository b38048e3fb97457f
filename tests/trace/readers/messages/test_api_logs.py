"""OpenAI's Responses API and Anthropic's Messages API."""

import json

import pytest
from trace_support import MESSAGES, RESPONSE_ITEMS, gaps, outline, prompts, read, save, tokens, use

from tracelens.trace.readers import read_traces

USAGE = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "api.jsonl"


def reply(id, *blocks):
    return {"id": id, "type": "message", "role": "assistant", "content": blocks, "stop_reason": "x", "usage": USAGE}


def response(id, *items, **fields):
    return {
        "id": id,
        "object": "response",
        "output": items,
        "usage": {"input_tokens": 100, "output_tokens": 5},
    } | fields


ANTHROPIC = [
    *({"messages": MESSAGES[:1]}, reply("m1", *MESSAGES[1]["content"])),
    *({"messages": MESSAGES[:3]}, reply("m2", *MESSAGES[3]["content"])),
]
OPENAI = [
    *({"input": "Sum it"}, response("r1", {"type": "reasoning"}, RESPONSE_ITEMS[1])),
    *({"input": RESPONSE_ITEMS[:3]}, response("r2", RESPONSE_ITEMS[3])),
]


@pytest.mark.parametrize(
    "records",
    [
        ANTHROPIC,
        OPENAI,
        [{"request": {"body": ANTHROPIC[n]}, "response": {"body": ANTHROPIC[n + 1]}} for n in (0, 2)],
        [*ANTHROPIC[:3], *ANTHROPIC[2:]],
        [*ANTHROPIC[:2], {"messages": MESSAGES[1:3]}, ANTHROPIC[3]],
        [*OPENAI[:2], {"input": RESPONSE_ITEMS[2:3], "previous_response_id": "r1"}, OPENAI[3]],
    ],
    ids=["anthropic", "openai", "paired", "retried", "trimmed", "chained"],
)
def test_successive_requests_are_one_run(log, records):
    trace = read(log, records)
    assert [(call.tool, call.args, call.result) for call in trace.calls] == [("usage", {"app": "one"}, 0.5)]
    assert (prompts(trace), trace.answer, tokens(trace), trace.gaps) == (["Sum it"], "Done.", (200, 10), [])


def test_other_conversations_are_other_runs_even_with_the_same_prompt(log):
    again = json.loads(
        json.dumps(ANTHROPIC).replace("toolu_a", "toolu_b").replace('"m', '"n').replace('"nessage', '"message')
    )
    first, second = read_traces(save(log, ANTHROPIC + again))
    assert outline(first) == outline(second) == [("usage", "ok", None)]
    assert first.key != second.key


def test_conversations_that_share_a_long_id_stay_apart(log):
    other = [{"role": "user", "content": "Check it"}, *MESSAGES[1:3], {"role": "assistant", "content": "Checked."}]
    traces = read_traces(save(log, [{"messages": MESSAGES}, {"messages": other}]))
    assert [(len(trace.calls), trace.answer) for trace in traces] == [(1, "Done."), (1, "Checked.")]


def test_a_chain_that_starts_elsewhere_is_a_gap(log):
    trace = read(log, [response("r2", RESPONSE_ITEMS[1], previous_response_id="r1")])
    assert gaps(trace) == ["the conversation goes on from response r1, which is not in the log"]


def test_the_first_call_may_come_after_much_talk(log):
    talk = [{"role": "user", "content": str(n)} for n in range(300)]
    assert [len(read(log, talk + calls).calls) for calls in (MESSAGES, RESPONSE_ITEMS)] == [1, 1]


@pytest.mark.parametrize("name", ["Task", "Skill", "wait", "exec", "update_plan", "spawn_agent", "shell", "a__b"])
def test_the_users_own_function_is_a_plain_tool_whatever_its_name(log, name):
    for record in (reply("m", use("a", name, size=1)), response("r", RESPONSE_ITEMS[1] | {"name": name})):
        (call,) = read(log, [record]).calls
        assert (call.name, call.kind) == (name, "tool")


@pytest.mark.parametrize(
    ("answer", "status", "result"),
    [
        ({"type": "mcp_tool_result", "is_error": True, "content": [{"type": "text", "text": "no"}]}, "error", "no"),
        ({"type": "web_search_tool_result", "content": {"type": "x_error"}}, "error", {"type": "x_error"}),
        ({"type": "web_search_tool_result", "content": [{"url": "u"}]}, "ok", [{"url": "u"}]),
        ({"type": "code_execution_tool_result", "content": {"return_code": 1, "stderr": "bad"}}, "error", "bad"),
    ],
)
def test_anthropic_answers_its_own_tools_inside_the_response(log, answer, status, result):
    asked = use("a", "t") | {"type": "mcp_tool_use", "server_name": "s"}
    words = [{"type": "text", "text": text} for text in ("It is ", "four.")]
    trace = read(log, [reply("m", asked, answer | {"tool_use_id": "a"}, *words, use("b", "next"))])
    first, second = trace.calls
    assert (first.name, first.status, first.result, trace.answer) == ("s/t", status, result, "It is four.")
    assert first.returned_before(second)


def test_each_kind_of_responses_item(log):
    failure = {"stdout": "", "stderr": "bad", "outcome": {"type": "exit", "exit_code": 2}}
    items = [
        {"type": "mcp_list_tools", "id": "0"},
        {"type": "mcp_approval_request", "id": "1", "name": "t"},
        {"type": "mcp_call", "id": "2", "server_label": "s", "name": "t", "arguments": "{}", "error": "no"},
        {"type": "web_search_call", "id": "3", "status": "completed", "action": {"query": "q"}},
        {"type": "code_interpreter_call", "id": "4", "status": "failed", "code": "1/0"},
        {"type": "shell_call", "id": "x", "call_id": "5", "action": {"commands": ["cd a", "ls"]}},
        {"type": "shell_call_output", "id": "y", "call_id": "5", "output": [failure]},
        {"type": "apply_patch_call", "call_id": "6", "operation": {"path": "a"}},
        {"type": "apply_patch_call_output", "call_id": "6", "status": "failed"},
        {"type": "custom_tool_call", "call_id": "7", "name": "sql", "input": "select 1"},
    ]
    assert [(call.name, call.status, call.args) for call in read(log, items).calls] == [
        ("s/t", "error", {}),
        ("web_search", "ok", {"query": "q"}),
        ("code_interpreter", "error", {"code": "1/0"}),
        ("shell", "error", {"command": "cd a\nls"}),
        ("apply_patch", "error", {"path": "a"}),
        ("sql", "pending", {"input": "select 1"}),
    ]


@pytest.mark.parametrize("messages", [MESSAGES, RESPONSE_ITEMS])
@pytest.mark.parametrize("as_one_list", [False, True])
def test_each_bare_list_of_messages_is_a_run(log, messages, as_one_list):
    lists = [messages, json.loads(json.dumps(messages).replace("_aaa", "_bbb"))]
    assert [len(trace.calls) for trace in read_traces(save(log, [lists] if as_one_list else lists))] == [1, 1]


def test_one_malformed_message_does_not_lose_the_rest_of_its_request(log):
    trace = read(log, [{"messages": [{"role": "user", "content": [{"type": "text"}]}, *MESSAGES[1:]]}])
    assert (outline(trace), len(trace.gaps)) == ([("usage", "ok", None)], 1)
