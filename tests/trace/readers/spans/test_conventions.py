"""One run, in each convention: the model asks for `find`, which runs, and for `wipe`, which gets no span."""

import json

import pytest
from formats_support import otlp, read, span

ARGS, SCHEMA = {"q": "x"}, {"type": "object"}
CALLS = [("a", "find"), ("b", "wipe")]
TOOL = {"name": "find", "parameters": SCHEMA}
CHAT_CALLS = [{"id": id, "function": {"name": name, "arguments": json.dumps(ARGS)}} for id, name in CALLS]
REQUEST = {"messages": [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "go"}], "tools": [TOOL]}
RESPONSE = {"choices": [{"message": {"role": "assistant", "tool_calls": CHAT_CALLS}}]}


def flattened(sent, received, call_field):
    fields = {sent.format(n) + key: value for n, one in enumerate(REQUEST["messages"]) for key, value in one.items()}
    for n, (id, name) in enumerate(CALLS):
        id_name, prefix = call_field
        fields |= {f"{received}tool_calls.{n}.{id_name}": id, f"{received}tool_calls.{n}.{prefix}name": name}
        fields[f"{received}tool_calls.{n}.{prefix}arguments"] = ARGS
    return fields


def as_text(fields):
    return {key: value if type(value) is str else json.dumps(value) for key, value in fields.items()}


def generic(kind, model, tool, sent, received):
    return {kind: model, sent: REQUEST, received: RESPONSE}, {kind: tool, sent: ARGS, received: [1]}


GENAI_TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find"}
CONVENTIONS = {
    "GenAI attributes": (
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.system_instructions": [{"type": "text", "content": "Be kind."}],
            "gen_ai.tool.definitions": [TOOL],
            "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "go"}]}],
            "gen_ai.output.messages": [
                {
                    "role": "assistant",
                    "parts": [{"type": "tool_call", "id": i, "name": n, "arguments": ARGS} for i, n in CALLS],
                }
            ],
        },
        GENAI_TOOL | {"gen_ai.tool.call.id": "a", "gen_ai.tool.call.result": [1]},
    ),
    "GenAI events": (
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.tool.definitions": [TOOL],
            "events": [
                ("gen_ai.system.message", {"content": [{"text": "Be kind."}]}),
                ("gen_ai.user.message", {"content": "go"}),
                (
                    "gen_ai.choice",
                    {"message": [{"toolUse": {"toolUseId": i, "name": n, "input": ARGS}} for i, n in CALLS]},
                ),
            ],
        },
        GENAI_TOOL
        | {"events": [("gen_ai.tool.message", {"content": ARGS}), ("gen_ai.choice", {"message": [{"text": "[1]"}]})]},
    ),
    "OpenInference": (
        {"openinference.span.kind": "LLM", "llm.tools.0.tool.json_schema": {"type": "function", "function": TOOL}}
        | flattened(
            "llm.input_messages.{}.message.", "llm.output_messages.0.message.", ("tool_call.id", "tool_call.function.")
        ),
        {"openinference.span.kind": "TOOL", "input.value": "x", "output.value": [1]},
    ),
    "OpenLLMetry": (
        {
            "llm.request.type": "chat",
            "llm.request.functions.0.name": "find",
            "llm.request.functions.0.parameters": SCHEMA,
        }
        | flattened("gen_ai.prompt.{}.", "gen_ai.completion.0.", ("id", "")),
        {
            "traceloop.span.kind": "tool",
            "traceloop.entity.input": {"args": [], "kwargs": ARGS},
            "traceloop.entity.output": [1],
        },
    ),
    "Vercel": (
        {
            "ai.operationId": "ai.streamText.doStream",
            "ai.prompt.messages": REQUEST["messages"],
            "ai.prompt.tools": [json.dumps(TOOL)],
            "ai.response.toolCalls": [{"toolCallId": i, "toolName": n, "args": json.dumps(ARGS)} for i, n in CALLS],
        },
        {"ai.operationId": "ai.toolCall", "ai.toolCall.name": "find", "ai.toolCall.id": "a", "ai.toolCall.result": [1]},
    ),
    "Google's ADK": (
        {
            "gen_ai.request.model": "m",
            "gcp.vertex.agent.llm_request": {
                "config": {"system_instruction": "Be kind.", "tools": [{"function_declarations": [TOOL]}]},
                "contents": [{"role": "user", "parts": [{"text": "go"}]}],
            },
            "gcp.vertex.agent.llm_response": {
                "content": {"role": "model", "parts": [{"function_call": {"name": n, "args": ARGS}} for _, n in CALLS]}
            },
        },
        GENAI_TOOL | {"gcp.vertex.agent.tool_call_args": ARGS, "gcp.vertex.agent.tool_response": {"result": [1]}},
    ),
    "MLflow": generic("mlflow.spanType", "CHAT_MODEL", "TOOL", "mlflow.spanInputs", "mlflow.spanOutputs"),
    "LangSmith": generic("langsmith.span.kind", "llm", "tool", "gen_ai.prompt", "gen_ai.completion"),
    "Langfuse": generic(
        "langfuse.observation.type", "generation", "tool", "langfuse.observation.input", "langfuse.observation.output"
    ),
}


def written(id, start, attributes):
    events = [span(name, 0, 0, as_text(fields)) for name, fields in attributes.get("events", ())]
    return span(id, start, start + 1, as_text({k: v for k, v in attributes.items() if k != "events"}), events=events)


def facts(trace):
    calls = [(call.tool, call.args, call.status, call.result) for call in trace.calls]
    tools = [(tool.name, tool.schema) for tool in trace.declared_tools]
    return calls, [message.text for message in trace.messages], trace.system_prompt, tools, trace.gaps


EXPECTED = [("find", ARGS, "ok", [1]), ("wipe", ARGS, "pending", None)], ["go"], "Be kind.", [("find", SCHEMA)], []


@pytest.mark.parametrize("name", CONVENTIONS)
def test_every_convention_gives_the_same_run(name):
    model, tool = CONVENTIONS[name]
    (trace,) = read(otlp(written("model", 1, model), written("find", 2, tool)))
    assert facts(trace) == EXPECTED


def test_events_that_were_exported_as_log_records_go_to_their_span():
    model, tool = CONVENTIONS["GenAI events"]
    whole = written("model", 1, model)
    records = [
        {
            "traceId": "t1",
            "spanId": "model",
            "eventName": one["name"],
            "body": {"kvlistValue": {"values": one["attributes"]}},
        }
        for one in whole.pop("events")
    ]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    assert facts(read((logs, otlp(whole, written("find", 2, tool))))[0]) == EXPECTED
    assert "whose span is missing" in read((logs, otlp(written("find", 2, tool))))[0].gaps[0].reason
