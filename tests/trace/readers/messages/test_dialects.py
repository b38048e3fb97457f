"""The message lists of each framework. The logs are made up, in the shapes that the frameworks' own types give."""

import json
from importlib import import_module
from pkgutil import iter_modules

import pytest
from formats_support import agent, answer, outline, read, user

from tracelens.trace.readers.messages import dialects
from tracelens.trace.readers.messages.parsing import FORMATS

ARGS = {"id": 7}
TEXT = json.dumps(ARGS)


def parts(role, *items, field="content"):
    return {"role": role, field: list(items)}


def gemini(role, *items):
    return parts(role, *items, field="parts")


def adk(author, *items, role="model", **fields):
    return {"author": author, "invocationId": "e", "content": gemini(role, *items), **fields}


def pydantic(kind, *items, **fields):
    return {"kind": kind, "parts": list(items), **fields}


def langchain(kind, content="", **fields):
    return {"type": kind, "content": content, **fields}


LANGCHAIN = [
    langchain("system", "Be brief."),
    langchain("human", "go"),
    langchain("ai", tool_calls=[{"name": "get", "args": ARGS, "id": "a"}, {"name": "pay", "args": ARGS, "id": "b"}]),
    langchain("tool", "no", tool_call_id="b", status="error"),
    langchain("tool", TEXT, tool_call_id="a", status="success"),
    langchain("ai", [{"type": "reasoning"}, {"type": "text", "text": "Done."}]),
]
CLASSES = {"system": "SystemMessage", "human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}
GEMINI = [
    gemini("user", {"text": "go"}),
    gemini("model", *({"functionCall": {"name": name, "args": ARGS}} for name in ("get", "pay"))),
    gemini(
        "user",
        {"function_response": {"name": "pay", "response": {"error": "no"}}, "text": None},
        {"functionResponse": {"name": "get", "response": {"result": ARGS}}},
    ),
    gemini("model", {"text": "Hmm.", "thought": True}, {"text": "Do"}, {"text": "ne."}),
]
# In each, the agent calls `get` and `pay` together, and `pay` fails.
ONE_RUN = {
    "langchain": LANGCHAIN,
    "langchain to_dict": [{"type": one["type"], "data": one} for one in LANGCHAIN],
    "langchain in JavaScript": [
        {"lc": 1, "id": [CLASSES[one["type"]]], "kwargs": {name: one[name] for name in one.keys() - {"type"}}}
        for one in LANGCHAIN
    ],
    "langchain snapshot": {"values": {"messages": LANGCHAIN}, "next": []},
    "gemini": {"contents": GEMINI},
    "google-adk": {"appName": "a", "events": [adk("agent", *one["parts"], role=one["role"]) for one in GEMINI]},
    "pydantic-ai": [
        pydantic("request", {"part_kind": "user-prompt", "content": ["go", {"kind": "image-url"}]}),
        pydantic(
            "response",
            *(
                {"part_kind": "tool-call", "tool_name": one, "args": TEXT, "tool_call_id": one}
                for one in ("get", "pay")
            ),
        ),
        pydantic(
            "request",
            {"part_kind": "tool-return", "tool_name": "get", "tool_call_id": "get", "content": ARGS},
            {"part_kind": "retry-prompt", "tool_name": "pay", "tool_call_id": "pay", "content": "no"},
        ),
        pydantic("request", {"part_kind": "retry-prompt", "tool_name": None, "tool_call_id": "x", "content": "again"}),
        pydantic("response", {"part_kind": "text", "content": "Done."}),
    ],
    "bedrock-converse": [
        parts("user", {"text": "go"}, {"cachePoint": {"type": "default"}}),
        parts("assistant", *({"toolUse": {"toolUseId": one, "name": one, "input": ARGS}} for one in ("get", "pay"))),
        parts(
            "user",
            {"toolResult": {"toolUseId": "get", "content": [{"json": ARGS}]}},
            {"toolResult": {"toolUseId": "pay", "content": [{"text": "no"}], "status": "error"}},
        ),
        {"output": {"message": parts("assistant", {"text": "Done."})}, "stopReason": "end_turn"},
    ],
    "vercel-ai": [
        user("go"),
        parts(
            "assistant",
            *({"type": "tool-call", "toolCallId": one, "toolName": one, "input": ARGS} for one in ("get", "pay")),
        ),
        parts(
            "tool",
            {"type": "tool-result", "toolCallId": "get", "output": {"type": "json", "value": ARGS}},
            {"type": "tool-result", "toolCallId": "pay", "result": "no", "isError": True},
        ),
        agent("Done."),
    ],
    "vercel-ai UI": [
        gemini("user", {"type": "text", "text": "go"}),
        gemini(
            "assistant",
            {"type": "step-start"},
            {"type": "tool-get", "toolCallId": "a", "state": "output-available", "input": ARGS, "output": ARGS},
            {"type": "dynamic-tool", "toolName": "pay", "toolCallId": "b", "state": "output-error", "input": ARGS},
            {"type": "step-start"},
            {"type": "data-status", "data": {}},
            {"type": "text", "text": "Done."},
        ),
    ],
    "genai-messages": [
        gemini("user", {"type": "text", "content": "go"}),
        gemini(
            "assistant", *({"type": "tool_call", "id": one, "name": one, "arguments": ARGS} for one in ("get", "pay"))
        ),
        gemini("tool", {"type": "tool_call_response", "id": "get", "response": ARGS}),
        gemini("tool", {"type": "tool_call_response", "id": "pay", "result": "Error: no"}),
        gemini("assistant", {"type": "text", "content": "Done."}),
    ],
    "openai-responses with empty ids": [
        user("go"),
        *(
            {"type": "function_call", "id": one, "call_id": "", "name": one, "arguments": TEXT}
            for one in ("get", "pay")
        ),
        {"type": "function_call_output", "call_id": "", "output": "{'id': 7}"},
        {"type": "function_call_output", "call_id": "", "output": "An error occurred while running the tool."},
        parts("assistant", {"type": "output_text", "text": "Done."}),
    ],
    "openai-responses in JavaScript": [
        user("go"),
        *({"type": "function_call", "callId": one, "name": one, "arguments": TEXT} for one in ("get", "pay")),
        {"type": "function_call_result", "callId": "pay", "output": {"type": "text", "text": "Error: no"}},
        {"type": "function_call_result", "callId": "get", "output": {"type": "text", "text": TEXT}},
        agent("Done."),
    ],
}


@pytest.mark.parametrize("name", ONE_RUN)
def test_one_run_reads_the_same_in_every_dialect(name):
    (trace,) = read(ONE_RUN[name])
    get, pay = trace.calls
    assert (get.tool, get.args, get.status, get.result) == ("get", ARGS, "ok", ARGS)
    assert (pay.tool, pay.args, pay.status, pay.issued) == ("pay", ARGS, "error", get.issued)
    assert [(message.role, message.text) for message in trace.messages] == [("user", "go"), ("agent", "Done.")]
    assert (trace.format, trace.gaps, trace.failure) == (name.split()[0], [], None)


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "get"}}]},
        parts("assistant", {"type": "tool_use", "id": "a", "name": "get"}),
        {"type": "function_call", "call_id": "a", "name": "get"},
        gemini("assistant", {"type": "tool_call", "id": "a", "name": "get"}),
        gemini("assistant", {"type": "tool-get", "toolCallId": "a", "state": "input-streaming", "input": {}}),
        gemini("model", {"functionCall": {"name": "get", "partialArgs": [{}]}}),
    ],
)
def test_arguments_that_the_log_lacks_are_unknown(message):
    (trace,) = read([user("go"), message])
    assert ([call.args_known for call in trace.calls], trace.answer) == ([False], None)


def test_a_langchain_call_that_is_also_a_providers_block_is_one_call():
    block, call = {"type": "tool_use", "id": "a", "name": "get", "input": {}}, {"id": "a", "name": "get", "args": ARGS}
    broken = {"id": "b", "name": "pay", "args": "{oops"}
    (trace,) = read([langchain("ai", [block], tool_calls=[call], invalid_tool_calls=[broken])])
    assert [(call.tool, call.args) for call in trace.calls] == [("get", ARGS), ("pay", {"input": "{oops"})]


@pytest.mark.parametrize("rows", [[], [{"id": 1, "text": "a row"}], ["a", "b"]])
def test_a_list_that_a_langchain_tool_returned_stays_a_list(rows):
    (trace,) = read([*LANGCHAIN[:3], langchain("tool", rows, tool_call_id="a")])
    assert trace.calls[0].result == rows


def test_rows_that_look_like_text_blocks_stay_rows():
    rows = [{"text": "a row"}]
    (trace,) = read([*GEMINI[:2], gemini("user", {"functionResponse": {"name": "get", "response": {"result": rows}}})])
    assert trace.calls[0].result == rows


def test_a_conversation_whose_start_a_framework_dropped_has_a_gap():
    strands = [message | {"tracking_id": "t"} for message in ONE_RUN["bedrock-converse"][:3]]
    summary = langchain("human", "So far: nothing", additional_kwargs={"lc_source": "summarization"})
    assert [len(read(log)[0].gaps) for log in (strands, strands[1:], [summary, *LANGCHAIN[2:]])] == [0, 1, 1]


@pytest.mark.parametrize("flag", [{"is_error": True}, {"tool_call_error": True}, {"error": "timed out"}])
def test_a_frameworks_own_error_flag_on_a_chat_message_counts(flag):
    (trace,) = read([agent(None, ("a", "get", {})), answer("a", "no") | flag])
    assert (trace.calls[0].status, trace.calls[0].status_inferred) == ("error", False)


def test_a_later_step_of_a_ui_message_waits_for_the_earlier():
    call = {"type": "tool-get", "toolCallId": "a", "state": "output-available", "input": {}, "output": 1}
    refused = call | {"toolCallId": "b", "state": "approval-responded", "approval": {"approved": False}}
    (trace,) = read([gemini("assistant", call, {"type": "step-start"}, refused)])
    assert (trace.calls[0].returned_before(trace.calls[1]), trace.calls[1].status) == (True, "denied")


def test_an_adk_call_that_waits_for_confirmation_takes_its_last_answer():
    def says(id, name, response):
        return adk("agent", {"functionResponse": {"id": id, "name": name, "response": response}}, role="user")

    (trace,) = read(
        [
            adk("agent", {"functionCall": {"id": "a", "name": "pay"}}, partial=True),
            adk("agent", {"functionCall": {"id": "a", "name": "pay"}}),
            adk("agent", {"functionCall": {"id": "b", "name": "adk_request_confirmation", "args": {}}}),
            says("a", "pay", {"error": "This tool call requires confirmation, please approve or reject."}),
            says("b", "adk_request_confirmation", {"confirmed": False}),
            {"author": "agent", "invocation_id": "e", "actions": {"state_delta": {"n": 1}}},
            says("a", "pay", {"error": "This tool call is rejected."}),
        ]
    )
    assert [(call.kind, call.status) for call in trace.calls] == [("tool", "denied"), ("housekeeping", "ok")]
    assert (trace.gaps, trace.calls[0].args_known) == ([], True)


def test_pydantic_ais_output_tool_carries_the_answer():
    (trace,) = read([pydantic("response", {"part_kind": "tool-call", "tool_name": "final_result", "args": ARGS})])
    assert (trace.calls[0].kind, json.loads(trace.answer)) == ("housekeeping", ARGS)


def response(id, *items, **fields):
    return {"id": id, "object": "response", "output": list(items), **fields}


def function(id, name, **fields):
    return {"type": "function_call", "call_id": id, "name": name, "arguments": TEXT, **fields}


@pytest.mark.parametrize(("approved", "status"), [(True, "ok"), (False, "denied"), (None, "pending")])
def test_a_call_that_needs_approval_is_one_call(approved, status):
    asked = {"type": "mcp_approval_request", "id": "p", "name": "pay", "server_label": "s", "arguments": TEXT}
    decided = {"type": "mcp_approval_response", "approval_request_id": "p", "approve": approved}
    ran = asked | {"type": "mcp_call", "id": "c", "approval_request_id": "p", "output": "paid"}
    (trace,) = read([user("go"), asked, *[decided] * (approved is not None), *[ran] * bool(approved)])
    assert ([(call.name, call.status) for call in trace.calls], trace.gaps) == ([("s/pay", status)], [])


def test_a_programs_calls_are_its_children():
    made = function("a", "get", caller={"type": "program", "caller_id": "p"})
    answered = {"type": "function_call_output", "call_id": "a", "output": "1"}
    ended = {"type": "program_output", "call_id": "p", "result": "2", "status": "completed"}
    (trace,) = read([{"type": "program", "call_id": "p", "code": "get()"}, made, answered, ended])
    assert [(call.kind, call.parent, call.result) for call in trace.calls] == [
        ("housekeeping", None, 2),
        ("tool", 0, 1),
    ]


def test_conversations_that_the_server_keeps_may_interleave():
    def exchange(conversation, number, sent, *items):
        return {"request": {"input": sent, "conversation": conversation}, "response": response(f"r{number}", *items)}

    returned = [{"type": "function_call_output", "call_id": "a", "output": "1"}]
    log = exchange("x", 1, "go", function("a", "get")), exchange("y", 2, "go", agent("No.")), exchange("x", 3, returned)
    assert [outline(trace) for trace in read(log)] == [[("get", "ok", 1)], []]


EVENTS = (
    {"type": "response.created", "response": response("r")},
    {"type": "response.output_item.added", "output_index": 0, "item": function("a", "get", arguments="")},
    {"type": "response.function_call_arguments.delta", "delta": "{"},
    {"type": "response.output_item.done", "output_index": 0, "item": function("a", "get")},
    {"type": "response.completed", "response": response("r", status="completed")},
)


def test_an_event_stream_is_its_response_however_it_was_saved():
    framed = (
        "".join(f"event: {event['type']}\r\ndata: {json.dumps(event)}\r\n\r\n" for event in EVENTS) + "data: [DONE]"
    )
    for saved in (EVENTS, list(EVENTS), framed.encode()):
        (trace,) = read(saved)
        assert ([(call.tool, call.args) for call in trace.calls], trace.gaps, trace.notes) == ([("get", ARGS)], [], [])


def test_an_event_stream_that_stops_early_has_a_gap():
    (trace,) = read(EVENTS[:3])
    assert ([call.args_known for call in trace.calls], [gap.at_end for gap in trace.gaps]) == ([False], [True])


def completion(text, stop):
    return {"choices": [{"message": agent(text), "finish_reason": stop}]}


ASKED = {"messages": [user("go")]}


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ((ASKED, completion("The total is", "length")), "limit of output tokens"),
        ((ASKED, {"type": "error", "error": {"type": "overloaded_error"}}), "overloaded_error"),
        ((ASKED | {"status": "timeout"},), "timed out"),
        ((user("go"), langchain("ai", "Sorry, need more steps to process this request.")), "more steps"),
        ((ASKED, {"error": {"message": "Incorrect API key"}}), "Incorrect API key"),
        (({"request": ASKED, "response": {"status_code": 401, "body": "no"}},), "401"),
        (({"request": ASKED, "response": None},), "no response"),
        (({"request": ASKED, "error": "ReadTimeout"},), "ReadTimeout"),
        ((ASKED, {"role": "assistant", "content": "The", "stop_reason": "max_tokens"}), "max_tokens"),
        ((response("r", status="failed", error={"message": "server_error"}),), "server_error"),
        ((response("r", status="incomplete", incomplete_details={"reason": "content_filter"}),), "content filter"),
        ((user("go"), langchain("ai", "", response_metadata={"finish_reason": "length"})), "limit of output tokens"),
        ((adk("user", {"text": "go"}), {"author": "a", "invocationId": "e", "errorCode": "QUOTA"}), "QUOTA"),
        (({"contents": GEMINI[:1]}, {"candidates": [{"finishReason": "SAFETY"}]}), "content filter"),
    ],
)
def test_a_run_that_ends_on_an_error_or_a_limit_was_cut_short(records, words):
    (trace,) = read(records)
    assert words in trace.failure


def test_a_request_that_succeeds_when_it_is_tried_again_is_no_failure():
    (trace,) = read((ASKED, {"error": {"message": "slow down"}}, ASKED, completion("Done.", "stop")))
    assert (trace.failure, trace.gaps, trace.answer) == (None, [], "Done.")


def test_a_log_that_stops_before_its_last_response_has_a_gap():
    again = {"messages": [user("go"), agent("Sure?"), user("Yes.")]}
    (trace,) = read((ASKED, completion("Sure?", "stop"), again))
    assert [gap.at_end for gap in trace.gaps] == [True]


SCHEMA = {"type": "object"}
TOOL = {"name": "get", "description": "Gets."}


@pytest.mark.parametrize(
    "request_body",
    [
        {
            "messages": [{"role": "developer", "content": "Be brief."}, user("go")],
            "tools": [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}],
        },
        ASKED | {"system": [{"type": "text", "text": "Be brief."}], "tools": [TOOL | {"input_schema": SCHEMA}]},
        {"input": [user("go")], "instructions": "Be brief.", "tools": [TOOL | {"parameters": SCHEMA}]},
        ASKED
        | {"system": [{"text": "Be brief."}]}
        | {"toolConfig": {"tools": [{"toolSpec": TOOL | {"inputSchema": {"json": SCHEMA}}}]}},
        {
            "contents": GEMINI[:1],
            "systemInstruction": {"parts": [{"text": "Be brief."}]},
            "tools": [{"functionDeclarations": [TOOL | {"parameters": SCHEMA}]}],
        },
    ],
)
def test_the_system_prompt_and_the_declared_tools_are_kept(request_body):
    (trace,) = read(request_body)
    assert [(tool.name, tool.description, tool.schema) for tool in trace.declared_tools] == [("get", "Gets.", SCHEMA)]
    assert (trace.system_prompt, trace.gaps) == ("Be brief.", [])


def test_reading_an_error_from_a_result_leaves_the_key_as_the_first_release_made_it():
    (trace,) = read([user("go"), agent(None, ("a", "pay", {})), answer("a", "Error: no"), agent("Done.")])
    assert (trace.calls[0].status, trace.key) == ("error", "0c682eb28e8b40ce96569d78")


def test_what_a_user_says_while_the_agent_works_is_the_users():
    steering = {"type": "steering-message", "id": "s", "parts": [{"type": "text", "text": "Stop."}]}
    said = [{"type": "text", "text": "Paying."}, steering, {"type": "text", "text": "Stopped."}]
    (trace,) = read([user("go"), parts("assistant", *said, field="parts")])
    assert [(m.role, m.text) for m in trace.messages[1:]] == [
        ("agent", "Paying."),
        ("user", "Stop."),
        ("agent", "Stopped."),
    ]
    assert not trace.gaps


def test_a_summary_that_the_ai_sdk_marks_is_a_gap():
    (trace,) = read([user("So far the order was paid.") | {"summary": True}, agent("Done.")])
    assert "summarised" in trace.gaps[0].reason


def test_a_result_that_looks_like_an_envelope_is_unwrapped_only_once():
    field = {"type": "text", "value": "Name"}
    call = {"type": "tool-call", "toolCallId": "a", "toolName": "get", "input": {}}
    result = {"type": "tool-result", "toolCallId": "a", "output": {"type": "json", "value": field}}
    assert outline(read([parts("assistant", call), parts("tool", result)])[0]) == [("get", "ok", field)]


def test_a_document_of_cohere_is_its_data():
    result = parts("tool", {"type": "document", "document": {"data": TEXT}}) | {"tool_call_id": "a"}
    assert outline(read([agent(None, ("a", "get", {})), result])[0]) == [("get", "ok", ARGS)]


def test_a_refusal_that_langchain_flags_as_an_error_is_a_denial():
    asked = langchain("ai", tool_calls=[{"name": "pay", "args": ARGS, "id": "a"}])
    refused = langchain("tool", "User rejected the tool call for `pay`", tool_call_id="a", status="error")
    assert read([asked, refused])[0].calls[0].status == "denied"


def test_adk_does_not_wrap_a_result_as_output_though_the_gemini_api_may():
    asked = {"functionCall": {"name": "get", "args": {}}}
    told = {"functionResponse": {"name": "get", "response": {"output": 1}}}
    assert read([adk("desk", asked), adk("desk", told, role="user")])[0].calls[0].result == {"output": 1}
    assert read([gemini("model", asked), gemini("user", told)])[0].calls[0].result == 1


def test_a_ui_message_keeps_a_tools_rows_as_they_are():
    rows = [{"text": "a"}, {"text": "b"}]
    call = {"type": "tool-get", "toolCallId": "a", "state": "output-available", "input": {}, "output": rows}
    assert outline(read([parts("assistant", call, field="parts")])[0]) == [("get", "ok", rows)]


def test_a_refusal_in_ui_messages_is_still_a_denial_once_they_are_made_model_messages():
    call = {"type": "tool-call", "toolCallId": "a", "toolName": "pay", "input": {}}
    output = {"type": "error-text", "value": "Tool call execution denied."}
    result = {"type": "tool-result", "toolCallId": "a", "output": output}
    assert read([parts("assistant", call), parts("tool", result)])[0].calls[0].status == "denied"


def test_every_dialect_is_listed_as_a_format():
    modules = [import_module(f"{dialects.__name__}.{one.name}") for one in iter_modules(dialects.__path__)]
    assert {module.NAME for module in modules} | {dialects.gemini.ADK} == FORMATS


def test_a_tools_message_whose_only_part_is_an_error():
    named = {"toolCallId": "a", "toolName": "book"}
    asked, told = {"type": "tool-call", "input": ARGS, **named}, {"type": "tool-error", "error": "no seats", **named}
    (trace,) = read([user("Go."), parts("assistant", asked), parts("tool", told)])
    assert outline(trace) == [("book", "error", "no seats")]


@pytest.mark.parametrize("field", ["status", "status_code"])
def test_a_response_that_was_logged_as_no_more_than_its_status(field):
    (trace,) = read(({"model": "m", "messages": [user("Go.")]}, {field: 429, "request_id": "r"}))
    assert "429" in trace.failure
