import pytest
from formats_support import SAMPLES, as_bytes, outline, read
from hypothesis import given
from hypothesis import strategies as st

from tracelens.errors import LogError, NotALogError
from tracelens.jsondata import decode, encode
from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.content import Outcome
from tracelens.trace.export import trace_json
from tracelens.trace.readers import read_traces

TEXT = st.text(max_size=8) | st.sampled_from(["42", '"42"', '"\\"x\\""', "null", "{}", '{"a": 1.0}', "[1,", "a\u2028b"])
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


@st.composite
def traces(draw):
    builder = TraceBuilder("run", "made-up", "claude-code")
    calls, response = builder.trace.calls, 0
    for event in draw(
        st.lists(st.sampled_from(["call", "call", "result", "result", "say", "respond", "gap"]), max_size=12)
    ):
        at, parent = draw(st.none() | st.floats(0, 2e9)), draw(st.sampled_from([None, *calls]))
        if event == "call":
            name = draw(st.sampled_from(["Bash", "Agent", "mcp__ledger__get", "plain"]))
            builder.request(name, draw(DATA), response, at, parent).args_known = draw(st.booleans())
        elif event == "result":
            if call := next((call for call in reversed(calls) if call.status == "pending"), None):
                status, code = draw(st.sampled_from(["ok", "error", "denied"])), draw(st.none() | st.integers(0, 2))
                builder.settle(call, Outcome(draw(DATA), status, code, draw(st.booleans())), at)
        elif event == "say":
            builder.say(draw(st.sampled_from(["user", "agent"])), draw(TEXT), at, parent)
        elif event == "gap":
            builder.gap(draw(TEXT), at_end=draw(st.booleans()))
        response += event != "call"
    builder.trace.inputs = draw(st.dictionaries(TEXT, DATA, max_size=2))
    return builder.finish(len(calls))


def written(runs):
    return "".join(encode(trace_json(trace) | {"side_files": []}) + "\n" for trace in runs).encode()


@given(st.lists(traces(), min_size=1, max_size=2))
def test_writing_and_reading_back_changes_nothing(runs):
    again = read(written(runs))
    assert written(again) == written(runs)
    assert [repr(outline(trace)) for trace in again] == [repr(outline(trace)) for trace in runs]


def test_real_logs_survive_the_round_trip(outside_data):
    checked = 0
    for path in sorted((outside_data / "logs").rglob("*.[je][sv][oa]*")):
        try:
            runs = read_traces(path, in_folder=True)
        except NotALogError:
            continue
        assert written(read(written(runs))) == written(runs), path
        checked += 1
    assert checked > 60


def whole():
    return decode(written(read([{"tool": name, "args": {}, "result": 1} for name in "abc"])))


def test_a_written_trace_is_not_trusted():
    record = whole()
    del record["calls"][0]
    (trace,) = read(record | {"side_files": ["../secret"]})
    assert ([(call.index, call.tool) for call in trace.calls], trace.side_files) == ([(0, "b"), (1, "c")], [])
    for change, cause in [
        ({"tracelens_trace": 2}, "version 2"),
        ({"calls": record["calls"][::-1]}, "not in the order"),
        ({"calls": [record["calls"][0] | {"prompt": 5}]}, "no such message"),
        ({"calls": [record["calls"][0] | {"args": []}]}, r"call 0: .*\.args"),
    ]:
        with pytest.raises(LogError, match=cause):
            read(record | change)


def test_the_short_form_keeps_turns_parents_and_usage():
    def call(tool, turn, parent=None):
        return {"turn": turn, "tool": tool, "server": None, "args": {}, "result": {}, "status": "ok", "parent": parent}

    calls = [call("a", 0), call("Agent", 0), call("inner", 1, parent=1), call("d", 2)]
    usage = {"input_tokens": 12000, "output_tokens": 600, "cost_usd": None}
    (trace,) = read({"run": "r", "format": "claude-code", "usage": usage, "calls": calls, "labels": {"trial": 3}})
    a, spawn, inner, d = trace.calls
    assert (a.issued, spawn.kind, inner.parent) == (spawn.issued, "delegation", 1)
    assert (inner.returned < spawn.returned, spawn.returned_before(d)) == (True, True)
    assert (trace.run, trace.usage.input_tokens, trace.labels) == ("r", 12000, {"trial": "3"})


def test_what_a_short_call_leaves_out_is_unknown():
    (trace,) = read(
        (
            {"tool": "a", "args": '{"n": 1}', "result": "[1]"},
            {"tool": "b", "status": "error"},
            {"tool": "c", "args": {}},
        )
    )
    assert outline(trace) == [("a", "ok", [1]), ("b", "error", None), ("c", "pending", None)]
    assert (trace.calls[0].args, trace.calls[1].args_known, trace.calls[1].result_known) == ({"n": 1}, False, False)
    assert trace.calls[0].returned_before(trace.calls[1])


def test_messages_and_damage_in_a_file_of_calls():
    (trace,) = read(SAMPLES["calls.jsonl"] + b'{"tool": "get", "ar')
    assert (trace.messages[trace.calls[0].prompt].text, trace.answer) == ("How many?", "5.")
    assert "line 4" in trace.gaps[0].reason


def test_a_timed_file_keeps_its_key_as_it_grows_and_two_trials_have_two_keys():
    timed, plain = ({"tool": "a", "args": {}, "started_at": "2027-01-02T10:00:00Z"},), ({"tool": "a", "args": {}},)
    assert read(timed)[0].key == read(timed + plain)[0].key
    assert read(plain)[0].key != read(plain + plain)[0].key


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ({"status": "success"}, "call 0: .*a status is ok, error, denied or pending"),
        ({"result": "x", "is_error": True}, "did you mean 'status'"),
        ({"result": "x", "arguments": {}}, "did you mean 'args'"),
        ({"result": "x", "parent": 0}, "not an earlier call"),
    ],
)
def test_a_mistake_in_the_short_form_is_named(call, cause):
    with pytest.raises(LogError, match=cause):
        read(as_bytes({"calls": [{"tool": "a", **call}]}))


def test_a_line_that_cannot_be_read_among_runs_is_a_run_of_its_own():
    run = {"run": "r", "calls": [{"tool": "a", "args": {}, "result": 1}]}
    whole, unknown = read((run, {"type": "newer", "tool_name": "wipe"}, {"type": "heartbeat"}))
    assert (whole.gaps, "line 2 is a record of an unknown kind" in unknown.gaps[0].reason) == ([], True)
