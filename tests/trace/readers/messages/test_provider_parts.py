"""The tools that a provider runs, and other parts that few logs have. The logs are made up."""

import pytest
from formats_support import agent, outline, read, user

CALL = {"toolCallId": "a", "toolName": "get", "state": "result", "args": {}, "result": "A"}
SEARCH = {"type": "web_search_call", "id": "a", "status": "completed", "action": {"query": "q"}, "results": "A"}


def gemini(*parts):
    return {"role": "model", "parts": list(parts)}


def langchain(*blocks, **fields):
    return {"type": "ai", "content": list(blocks), **fields}


@pytest.mark.parametrize(
    ("message", "call"),
    [
        (
            gemini({"executableCode": {"code": "1/0"}}, {"codeExecutionResult": {"outcome": "FAILED", "output": "A"}}),
            ("code_execution", "error", "A"),
        ),
        (
            gemini({"toolCall": {"id": "a", "toolType": "MAPS"}}, {"toolResponse": {"id": "a", "response": "A"}}),
            ("maps", "ok", "A"),
        ),
        (
            langchain(
                {"type": "server_tool_call", "id": "a", "name": "search", "args": {}},
                {"type": "server_tool_result", "tool_call_id": "a", "status": "error", "output": "A"},
            ),
            ("search", "error", "A"),
        ),
        (langchain({"type": "non_standard", "value": SEARCH}), ("web_search", "ok", "A")),
        (langchain(additional_kwargs={"tool_outputs": [SEARCH]}), ("web_search", "ok", "A")),
        ({"type": "hosted_tool_call", "name": "search", "providerData": SEARCH}, ("web_search", "ok", "A")),
        ({"role": "assistant", "content": "", "toolInvocations": [CALL]}, ("get", "ok", "A")),
        ({"role": "assistant", "parts": [{"type": "tool-invocation", "toolInvocation": CALL}]}, ("get", "ok", "A")),
    ],
)
def test_a_message_that_holds_both_a_call_and_its_result(message, call):
    (trace,) = read([user("Go."), message, agent("Done.")])
    assert (outline(trace), trace.gaps) == ([call], [])


def test_a_search_that_grounds_an_answer_comes_before_it():
    candidate = {"content": gemini({"text": "Sunny."}), "groundingMetadata": {"webSearchQueries": ["weather"]}}
    (trace,) = read({"candidates": [candidate]})
    (search,) = trace.calls
    assert (search.args, search.returned < trace.messages[0].tick) == ({"queries": ["weather"]}, True)


def test_a_refusal_is_the_agents_answer_in_any_dialect():
    (trace,) = read([user("Go."), {"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]}])
    assert (trace.answer, trace.gaps) == ("No.", [])


@pytest.mark.parametrize(
    ("message", "what"),
    [
        (gemini({"tool_call": {"name": "get"}}), "the field 'tool_call'"),
        ({"type": "hosted_tool_call", "name": "new"}, "a hosted tool's call"),
        ({"type": "item_reference", "id": "fc_1"}, "only the server has"),
        ({"role": "assistant", "parts": [{"type": "tool-get", "state": "new", "input": {}}]}, "the state 'new'"),
        ({"role": "assistant", "content": "1 + 1", "recipient": "python"}, "a message to 'python'"),
        ({"type": "AIMessageChunk", "content": "Let me"}, "a piece of a streamed message"),
    ],
)
def test_what_may_be_an_action_and_cannot_be_read_is_a_gap(message, what):
    (trace,) = read([user("Go."), message, agent("Done.")])
    assert what in trace.gaps[0].reason
