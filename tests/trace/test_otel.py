import json
from random import Random

import pytest
from formats_support import otlp, outline, read, span, tool_span

from tracelens.errors import LogError


def chat(id, start, end, sent=(), asks=(), text="", **fields):
    parts = [{"type": "tool_call", "id": call, "name": "get", "arguments": {"n": call}} for call in asks]
    output = [{"role": "assistant", "parts": [{"type": "text", "content": text}, *parts]}]
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"type": "text", "content": "go"}]}, *sent]),
        "gen_ai.output.messages": json.dumps(output),
    }
    return span(id, start, end, attributes, **fields)


def test_order_nesting_and_usage_do_not_depend_on_the_order_of_spans():
    spans = [
        span("root", 0, 20, {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 20}),
        chat("m1", 0, 1, asks=["a", "b"], parent="root"),
        tool_span("a", 1, 2, "get", result="A", parent="root"),
        tool_span("b", 2, 3, "get", result="B", parent="root"),
        tool_span("c", 4, 9, "delegate", {"to": "x"}, "C", parent="root"),
        tool_span("d", 5, 6, "put", {"n": 1}, parent="c", status={"code": 2, "message": "disk full"}),
        chat("m2", 10, 11, text="Done.", parent="root"),
    ]
    for seed in range(5):
        Random(seed).shuffle(spans)
        (trace,) = read(tuple(otlp(one) for one in [*spans, spans[0]]))
        a, b, c, d = trace.calls
        assert outline(trace) == [
            ("get", "ok", "A"),
            ("get", "ok", "B"),
            ("delegate", "ok", "C"),
            ("put", "error", "disk full"),
        ]
        assert (a.issued == b.issued, b.returned_before(c), d.parent, b.args) == (True, True, c.index, {"n": "b"})
        assert ([m.text for m in trace.messages], trace.usage.input_tokens, trace.duration) == (["go", "Done."], 20, 20)
        assert (trace.usage.output_tokens, trace.gaps) == (None, [])


def test_spans_that_overlap_are_in_no_order():
    (trace,) = read(
        otlp(tool_span("a", 0, 5, "x"), tool_span("b", 1, 2, "y"), tool_span("c", 5, 5, "z"), tool_span("d", 6, 7, "z"))
    )
    a, b, c, d = trace.calls
    assert (a.returned_before(b), a.returned_before(c), c.returned_before(d)) == (False, True, True)


def test_arguments_and_results_that_were_not_recorded_are_unknown():
    (call,) = read(otlp(tool_span("a", 0, 1, "get")))[0].calls
    assert (call.status, call.args_known, call.result_known) == ("ok", False, False)


@pytest.mark.parametrize("logged", ['{"q": "x"}', "{'q': 'x'}", '{"args": [], "kwargs": {"q": "x"}}'])
def test_openinference_arguments(logged):
    attributes = {"openinference.span.kind": "TOOL", "tool.name": "find", "input.value": logged, "output.value": "1"}
    (call,) = read(otlp(span("a", 0, 1, attributes, status={"code": "STATUS_CODE_ERROR"})))[0].calls
    assert (call.tool, call.args, call.status) == ("find", {"q": "x"}, "error")


def test_two_layers_of_instrumentation_report_one_call():
    inner = span("inner", 1, 2, {"openinference.span.kind": "TOOL", "tool.name": "get"}, parent="a")
    assert outline(read(otlp(tool_span("a", 0, 3, "get", result="A"), inner))[0]) == [("get", "ok", "A")]


def test_without_tool_spans_the_calls_come_from_the_messages():
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "a", "response": "A"}]}
    (trace,) = read(otlp(chat("m1", 0, 1, asks=["a"]), chat("m2", 2, 3, sent=[result], asks=["b"])))
    assert outline(trace) == [("get", "ok", "A"), ("get", "pending", None)]
    assert [call.result_known for call in trace.calls] == [True, False]


def test_each_trace_is_a_run_and_other_traces_are_passed_over():
    web = span("w", 0, 1, {"http.route": "/"}, trace="t0")
    traces = read(otlp(tool_span("a", 5, 6, "late"), tool_span("a", 1, 2, "early", trace="t2"), web))
    assert [trace.calls[0].tool for trace in traces] == ["early", "late"]
    with pytest.raises(LogError, match="no span describes a model or a tool"):
        read(otlp(web))


def test_what_shows_that_a_trace_is_incomplete():
    def gaps(*spans):
        return len(read(otlp(*spans))[0].gaps)

    assert gaps(tool_span("a", 0, 1, "x", parent="caller")) == 0
    assert gaps(tool_span("a", 0, 1, "x", parent="local", flags=0x100)) == 1
    assert gaps(tool_span("a", 0, 1, "x", parent="p"), tool_span("b", 1, 2, "x", parent="q")) == 1
    assert gaps(span("m", 0, 1, {"gen_ai.operation.name": "chat"})) == 1


def test_a_cycle_of_parents_is_refused():
    with pytest.raises(LogError, match="each other's parents"):
        read(otlp(tool_span("a", 0, 1, "x", parent="b"), tool_span("b", 0, 1, "y", parent="a")))


@pytest.mark.parametrize(
    "attributes",
    [
        {"ai.toolCall.name": "find", "ai.toolCall.args": '{"q": "x"}', "ai.toolCall.result": "1"},
        {
            "traceloop.span.kind": "tool",
            "traceloop.entity.name": "find",
            "traceloop.entity.input": '{"inputs": {"q": "x"}, "metadata": {}, "kwargs": {}}',
            "traceloop.entity.output": "1",
        },
        {
            "gen_ai.request.model": "scripted",
            "gen_ai.completion.0.tool_calls.0.name": "find",
            "gen_ai.completion.0.tool_calls.0.arguments": '{"q": "x"}',
        },
    ],
)
def test_other_producers_names_for_a_call(attributes):
    (call,) = read(otlp(span("a", 0, 1, attributes)))[0].calls
    assert (call.tool, call.args) == ("find", {"q": "x"})
