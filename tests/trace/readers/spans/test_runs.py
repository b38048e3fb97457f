import inspect
import json
import re
from random import Random

import pytest
from formats_support import otlp, outline, read, span, tool_span

from tracelens.errors import LogError
from tracelens.trace.building import envelopes
from tracelens.trace.readers.spans import executions
from tracelens.trace.readers.spans.span import Span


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


# Joining tool spans with the model's requests


def says(id, start, *calls, sent=(), text=None, parent="root", **fields):
    """A model's span in the chat dialect. Each call is an id, a name and arguments."""
    made = [{"id": one, "function": {"name": name, "arguments": json.dumps(args)}} for one, name, args in calls]
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps([{"role": "user", "content": "go"}, *sent]),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "content": text, "tool_calls": made}]),
    }
    return span(id, start, start + 1, attributes, parent, **fields)


def told(id, name, args, result):
    call = {"id": id, "function": {"name": name, "arguments": json.dumps(args)}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": id, "content": result}]


def ran(id, start, end, name, logged=None, result=None, **fields):
    """An OpenInference tool span, which has no call id."""
    given = {"openinference.span.kind": "TOOL", "tool.name": name, "input.value": logged, "output.value": result}
    return span(id, start, end, {key: value for key, value in given.items() if value is not None}, "root", **fields)


def run_of(*spans, **root):
    (trace,) = read(otlp(span("root", 0, 99, {"gen_ai.operation.name": "invoke_agent"}, **root), *spans))
    return trace


LONG, OTHER = "call_" + "a" * 24, "call_" + "b" * 24


def test_a_call_with_no_span_is_still_a_call():
    trace = run_of(
        says("m1", 1, ("a", "get", {"n": 1}), ("b", "wipe", {"all": True})),
        ran("t", 2, 3, "get", '{"n": 1}', "A"),
        says("m2", 4, sent=told("b", "wipe", {"all": True}, "Error: wipe is not a valid tool"), text="Done."),
    )
    assert [(c.tool, c.args, c.status, c.turn) for c in trace.calls] == [
        ("get", {"n": 1}, "ok", 0),
        ("wipe", {"all": True}, "error", 0),
    ]
    assert (trace.gaps, trace.answer) == ([], "Done.")


def test_a_call_whose_response_was_lost_is_read_from_the_next_request():
    trace = run_of(says("m2", 4, sent=told("b", "wipe", {}, "wiped"), text="Done."))
    assert outline(trace) == [("wipe", "ok", "wiped")]


def test_spans_without_ids_find_their_requests_by_their_arguments():
    trace = run_of(
        says("m", 1, ("a", "get", {"id": "x"}), ("b", "get", {"id": "y"}), ("c", "list", {})),
        ran("t1", 2, 5, "get", "y", "Y"),
        ran("t2", 3, 4, "get", "x", "X"),
        ran("t3", 3, 4, "list", None, "L"),
    )
    assert [(call.args, call.result) for call in trace.calls] == [({"id": "x"}, "X"), ({"id": "y"}, "Y"), ({}, "L")]


def test_reshaped_arguments_still_find_their_request_and_a_guess_is_no_known_result():
    asked = [says("m1", 1, ("a", "get", {"city": "Oslo"})), says("m2", 2, ("b", "get", {"city": "Rome"}))]
    oslo, rome = (
        ran(city, 4 + n, 9, "get", json.dumps({"in": {"c": city}}), city) for n, city in enumerate(["Oslo", "Rome"])
    )
    assert [(call.result, call.result_known) for call in run_of(*asked, oslo, rome).calls] == [
        ("Oslo", True),
        ("Rome", True),
    ]
    blind = run_of(*asked, ran("t1", 4, 9, "get", None, "Oslo"), ran("t2", 5, 9, "get", None, "Rome"))
    assert [call.result_known for call in blind.calls] == [False, False]


def test_ids_that_are_used_again_name_different_calls():
    first = told("call_0", "get", {"n": 1}, "A")
    trace = run_of(
        says("m1", 1, ("call_0", "get", {"n": 1})),
        says("m2", 3, ("call_0", "get", {"n": 1}), sent=first),
        says("m3", 5, sent=[*first, *told("call_0", "get", {"n": 1}, "B")], text="Done."),
    )
    assert outline(trace) == [("get", "ok", "A"), ("get", "ok", "B")]


@pytest.mark.parametrize(
    ("logged", "expected"),
    [
        ({"amount": 500, "to": "Ann"}, {"amount": 500, "to": "Ann"}),  # a person changed it before it ran
        ({"amount": 5.0, "to": "[REDACTED]", "retries": 3}, {"amount": 5, "to": "Ann"}),
    ],
)
def test_the_arguments_are_the_models_unless_a_value_was_replaced(logged, expected):
    asked = says("m", 1, ("a", "pay", {"amount": 5, "to": "Ann"}))
    assert [call.args for call in run_of(asked, tool_span("a", 2, 3, "pay", logged, "ok", parent="root")).calls] == [
        expected
    ]


def test_a_call_recorded_by_two_instrumentations_is_one_and_two_alike_are_two():
    own, other = tool_span("a", 2, 5, "get", {"n": 1}, parent="root"), ran("t", 3, 4, "get", '{"n": 1}', "A")
    assert outline(run_of(own, other)) == [("get", "ok", "A")]
    assert len(run_of(other, ran("u", 3, 4, "get", '{"n": 1}', "A")).calls) == 2


def test_a_response_recorded_by_two_instrumentations_is_one():
    asked = ("a", "get", {})
    assert len(run_of(says("m", 1, asked), says("n", 1, asked), says("inner", 1, asked, parent="m")).calls) == 1


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"content": [{"type": "text", "text": "no such loan"}], "isError": True}, ("error", "no such loan")),
        ({"type": "tool", "data": {"content": "no", "tool_call_id": "a", "status": "error"}}, ("error", "no")),
        ({"output": {"lc": 1, "kwargs": {"content": "[1]", "tool_call_id": "a"}}, "kwargs": {}}, ("ok", [1])),
        ({"name": "n", "response": 2}, ("ok", {"name": "n", "response": 2})),
        ({"output": "mine"}, ("ok", {"output": "mine"})),
        ({"result": 5}, ("ok", {"result": 5})),
    ],
)
def test_a_result_loses_a_frameworks_wrapper_and_keeps_its_own_fields(result, expected):
    (call,) = run_of(ran("t", 1, 2, "get", "{}", json.dumps(result))).calls
    assert (call.status, call.result) == expected


# Pauses and endings

PAUSE = {"status": {"code": 2, "message": "GraphInterrupt((Interrupt(value='ok?'),))"}}


@pytest.mark.parametrize("sign", [PAUSE, {}])
def test_a_pause_for_approval_is_no_error_and_no_second_call(sign):
    asked, paused = says("m", 1, ("a", "pay", {"n": 1})), ran("t1", 2, 3, "pay", '{"n": 1}', **sign)
    resumed = run_of(asked, paused, ran("t2", 8, 9, "pay", '{"n": 1}', "paid"), says("m2", 10, text="Done."))
    assert (outline(resumed), resumed.gaps) == ([("pay", "ok", "paid")], [])
    waiting = run_of(asked, paused, **sign)
    assert (outline(waiting), len(waiting.gaps), waiting.failure) == ([("pay", "pending", None)], 1, None)


def test_a_later_turn_does_not_repeat_the_calls_of_an_earlier_trace():
    first = [says("m", 1, (LONG, "get", {}), parent=None), tool_span(LONG, 2, 3, "get", result="A", parent="m")]
    later = says("m", 5, (OTHER, "put", {}), sent=told(LONG, "get", {}, "A"), parent=None, trace="t2")
    traces = read(otlp(later, *first))
    assert [([call.tool for call in trace.calls], trace.gaps) for trace in traces] == [(["get"], []), (["put"], [])]


def test_traces_that_a_call_ties_together_are_one_run():
    first = says("m", 1, (LONG, "get", {}), parent=None)
    second = says("m", 5, (OTHER, "put", {}), sent=told(LONG, "get", {}, "A"), parent=None, trace="t2")
    tool = tool_span(OTHER, 7, 8, "put", result="B", trace="t3")
    history = [*told(LONG, "get", {}, "A"), *told(OTHER, "put", {}, "B")]
    last = says("m", 9, sent=history, text="Done.", parent=None, trace="t4")
    (run,) = read(otlp(last, tool, second, first))
    assert (outline(run), run.answer, run.gaps) == ([("get", "ok", "A"), ("put", "ok", "B")], "Done.", [])
    assert run.key == read(otlp(first))[0].key


def test_another_trial_that_uses_the_same_call_id_is_a_run_of_its_own():
    again = says("m", 5, (LONG, "get", {}), parent=None, trace="t2")
    tool = tool_span(LONG, 7, 8, "get", result="A", parent="m", trace="t2")
    traces = read(otlp(says("m", 1, (LONG, "get", {}), parent=None), again, tool))
    assert [outline(trace) for trace in traces] == [[("get", "pending", None)], [("get", "ok", "A")]]


def test_a_run_is_cut_short_by_an_error_or_a_limit_that_it_did_not_recover_from():
    refused = span("bad", 3, 4, {"gen_ai.operation.name": "chat"}, "root", status={"code": 2, "message": "401"})
    cut = span("cut", 3, 4, {"gen_ai.operation.name": "chat", "gen_ai.response.finish_reasons": "length"}, "root")
    tool, retry = ran("t", 1, 2, "get", status={"code": 2}), says("m", 5, text="Done.")
    assert "401" in run_of(tool, refused).failure
    assert "limit of output tokens" in run_of(tool, cut).failure
    assert "Max turns" in run_of(tool, retry, status={"code": 2, "message": "Max turns exceeded"}).failure
    assert run_of(tool, refused, cut, retry).failure is None


# Failing closed


@pytest.mark.parametrize(
    "strange",
    [
        span("acme.tool", 3, 4, {}, "root"),
        span("step", 3, 4, {"acme.tool_name": "wipe"}, "root"),
        span("step", 3, 4, {"gen_ai.operation.name": "run_tool"}, "root"),
        span("m", 3, 4, {"gen_ai.operation.name": "chat", "gen_ai.output.messages": '[{"role": "assis'}, "root"),
        span("m", 3, 4, {"openinference.span.kind": "LLM", "output.value": '{"action": {"do": "wipe"}}'}, "root"),
        span("m", 3, 4, {"openinference.span.kind": "LLM"}, "root", droppedAttributesCount=3),
        says("m", 3, sent=told("lost", "wipe", {}, "wiped")[1:], text="Done."),
    ],
)
def test_what_may_be_a_call_and_is_not_understood_is_a_gap(strange):
    known = [ran("t", 1, 2, "get", "{}", "A"), span("GET /toolbox", 1, 2, {"http.method": "GET"}, "root")]
    assert (len(run_of(*known).gaps), len(run_of(*known, strange).gaps)) == (0, 1)


def test_a_trace_whose_root_was_never_exported_is_incomplete():
    (trace,) = read(otlp(says("m", 1, ("a", "get", {})), ran("t", 2, 3, "get", "{}", "A")))
    assert [gap.at_end for gap in trace.gaps] == [True]


@pytest.mark.parametrize("kind", [{"span.kind": "tool"}, {"acme.span.type": "TOOL"}, {"span_type": "Function"}])
def test_a_span_whose_unknown_convention_calls_it_a_tool_is_a_gap(kind):
    assert "'drop'" in run_of(says("m", 1, text="Done."), span("drop", 2, 3, kind, "root")).gaps[0].reason


def test_messages_whose_content_was_not_recorded_leave_it_unknown_and_are_no_gap():
    parts = [{"type": "text"}, {"type": "tool_call", "id": LONG, "name": "final_result"}]
    output = json.dumps([{"role": "assistant", "parts": parts}])
    facts = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": output, "model_request_parameters": "{}"}
    run = run_of(span("m", 1, 2, facts, "root"))
    assert (run.answer, run.gaps, run.calls[0].args_known) == (None, [], False)


def test_the_spans_of_llamaindex_lose_their_wrappers_and_have_no_gap():
    request = json.dumps({"messages": ["ChatMessage()"], "tools": [{"type": "function", "function": {"name": "get"}}]})
    facts = {"openinference.span.kind": "LLM", "output.value": request}
    wrapped = {"blocks": [], "tool_name": "get", "raw_input": {}, "raw_output": {"n": 2}, "is_error": True}
    tool = ran("t", 3, 4, "get", '{"kwargs": {"n": 1}}', json.dumps(wrapped))
    run = run_of(span("OpenAI._prepare_chat_with_tools", 1, 2, facts, "root"), tool, says("m", 5, text="Done."))
    assert (outline(run), run.calls[0].args, run.gaps) == ([("get", "error", {"n": 2})], {"n": 1}, [])


def test_an_agent_that_writes_code_answers_through_a_tool_and_code_with_no_span_is_a_gap():
    ends = says("m2", 3, text="Thought: done\n<code>\nfinal_answer('Paid.')\n</code>")
    answers = ran("t", 6, 7, "final_answer", "{}", "Paid.")
    assert ((run := run_of(ends, answers)).answer, run.gaps) == ("Paid.", [])
    assert run_of(says("m", 1, text="Thought: first\n<code>\nos.remove('a')\n</code>"), ends, answers).gaps


@pytest.mark.parametrize(
    "attributes",
    [
        {"input.value": '{"id": 7}', "output.value": "gone"},
        {"mlflow.spanType": "UNKNOWN", "mlflow.spanInputs": '{"id": 7}'},
        {"langfuse.observation.type": "span", "langfuse.observation.output": "gone"},
        {"app.args": '{"id": 7}', "app.result": "gone"},
    ],
)
def test_a_functions_span_may_be_a_tools_unless_the_models_responses_show_its_calls(attributes):
    def gaps(*others):
        root = span("root", 0, 9, {"gen_ai.operation.name": "invoke_agent"})
        return [gap.reason for gap in read(otlp(root, span("wipe_user", 3, 4, attributes, "root"), *others))[0].gaps]

    lookup, doubt = tool_span("a", 1, 2, "get", result="A", parent="root"), "a span named 'wipe_user'"
    assert doubt in gaps(lookup)[0]
    assert doubt in gaps(chat("m", 0, 1, text="I will wipe it.", parent="root"))[0]
    assert gaps(chat("m", 0, 1, asks=["a"], parent="root"), lookup) == []


def test_a_web_request_is_no_functions_span():
    request = span("GET", 3, 4, {"http.request.method": "GET", "http.response": "200"}, "root")
    assert read(otlp(span("root", 0, 9, {}), tool_span("a", 1, 2, "get", parent="root"), request))[0].gaps == []


@pytest.mark.parametrize(
    "envelope",
    [
        {"toolUseId": "a", "status": "error", "content": [{"text": "no seats"}]},
        {"additional_kwargs": {}, "content": "no seats", "status": "error", "tool_call_id": "a"},
        {"structuredContent": None, "isError": True, "content": [{"type": "text", "text": "no seats"}]},
        {"value": "no seats", "type": "error-text"},
    ],
)
def test_a_result_is_unwrapped_whichever_field_comes_first(envelope):
    (trace,) = read(otlp(tool_span("a", 0, 1, "book", result=json.dumps(envelope))))
    assert outline(trace) == [("book", "error", "no seats")]


def test_a_pause_is_over_once_the_model_is_told_a_result():
    root = span("root", 0, 9, {"gen_ai.operation.name": "invoke_agent"})
    paused = tool_span("a", 1, 2, "get", {"n": "a"}, parent="root", status={"code": 2, "message": "GraphInterrupt"})
    waiting = [root, chat("m1", 0, 1, asks=["a"], parent="root"), paused]
    assert "approval" in read(otlp(*waiting))[0].gaps[0].reason
    (trace,) = read(otlp(*waiting, chat("m2", 3, 4, told("a", "get", {"n": "a"}, "A"), text="Done.", parent="root")))
    assert (outline(trace), trace.gaps) == ([("get", "ok", "A")], [])


def test_a_call_inside_a_repeated_span_belongs_to_the_call_that_is_repeated():
    repeat = span("repeat", 1, 4, {"openinference.span.kind": "TOOL", "tool.name": "delegate"}, parent="a")
    (trace,) = read(otlp(tool_span("a", 0, 5, "delegate"), repeat, tool_span("b", 2, 3, "get", parent="repeat")))
    assert [(call.tool, call.parent) for call in trace.calls] == [("delegate", None), ("get", 0)]


def test_more_requests_for_tools_than_tool_spans_are_a_gap():
    asking = {"gen_ai.operation.name": "chat", "gen_ai.response.finish_reasons": "tool_calls"}
    spans = [span("root", 0, 9, {}), span("m1", 0, 1, asking, "root"), tool_span("a", 1, 2, "get", parent="root")]
    assert read(otlp(*spans))[0].gaps == []
    assert "a tool that has no span" in read(otlp(*spans, span("m2", 3, 4, asking, "root")))[0].gaps[0].reason


def test_a_tool_that_the_models_service_ran_is_answered_in_the_response():
    asked = {"type": "server_tool_call", "id": "a", "name": "get", "server_tool_call": {}}
    answered = {"type": "server_tool_call_response", "id": "a", "server_tool_call_response": "A"}
    output = json.dumps([{"role": "assistant", "parts": [asked, answered]}])
    (trace,) = read(otlp(span("m", 0, 1, {"gen_ai.operation.name": "chat", "gen_ai.output.messages": output})))
    assert (outline(trace), trace.gaps) == ([("get", "ok", "A")], [])


def test_the_quick_look_at_a_result_misses_no_wrapper(monkeypatch):
    """The results are made of every word that the unwrapping knows, so a new kind of wrapper is tried as well."""
    rng, source = Random(0), inspect.getsource(envelopes) + inspect.getsource(executions._result)
    lines = [words for line in source.splitlines() if (words := re.findall(r'"([\w-]+)"', line))]

    def made(depth):
        words = [word for line in rng.sample(lines, 2) for word in line]
        values = [1, rng.choice(words), [{"text": "a"}], made(depth - 1) if depth else {"tool_call_id": "a"}]
        return {word: rng.choice(values) for word in rng.sample(words, rng.randint(1, min(len(words), 4)))}

    texts = [json.dumps(rng.choice([one, [one]]), indent=rng.choice([None, 1])) for one in map(made, [1] * 8000)]
    texts += ['{"n": NaN, "content": "a", "toolUseId": "a"}', json.dumps('{"result": 1}'), "{'a': 1}", '[{"a"', "[]"]
    texts.append('{"kwargs": {"tool_call_id": "a"}, "lc": 1}')
    tool = Span("t", "s", None, "get", 0, 1, {"langsmith.span.kind": "tool", "gcp.vertex.agent.event_id": "e"})
    quick = [executions._result(tool, text) for text in texts]
    assert sum(not executions._may_be_wrapped(text) for text in texts) > 1000
    monkeypatch.setattr(executions, "_may_be_wrapped", lambda text: True)
    assert quick == [executions._result(tool, text) for text in texts]
