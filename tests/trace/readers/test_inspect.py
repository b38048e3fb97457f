import io
import struct
import zipfile
import zlib

import pytest
from formats_support import INSPECT_HEADER, archive, as_bytes, model_event, outline, read, sample, tool_event, user

from tracelens.errors import LogError, NotALogError
from tracelens.trace.logs.source import zstd_module


def run(*events, **fields):
    (trace,) = read({**INSPECT_HEADER, "samples": [sample(*events, **fields)]})
    return trace


def test_how_calls_end():
    trace = run(
        model_event("", "a", "b", "c", "d", "e"),
        tool_event("a", "attachment://k", arguments={"text": ["attachment://k"]}),
        tool_event("b", error={"type": "timeout", "message": "slow"}),
        tool_event("c", error={"type": "approval", "message": "no"}),
        tool_event("d", "part", truncated=[900, 4]),
        attachments={"k": "long"},
    )
    assert [(call.status, call.result) for call in trace.calls] == [
        ("ok", "long"), ("error", "slow"), ("denied", "no"), ("ok", "part"), ("pending", None)
    ]  # fmt: skip
    assert (trace.calls[0].args, trace.calls[3].result_known) == ({"text": ["long"]}, False)
    assert len({call.issued for call in trace.calls}) == 1


def test_calls_nest_by_span_and_a_scorer_is_not_the_agent():
    def begin(id, type, parent=None):
        return {"event": "span_begin", "id": id, "type": type, "name": id, "parent_id": parent}

    by_span = run(
        model_event("", "ask"),
        begin("ask", "tool"),
        tool_event("ask"),
        begin("helper", "agent", "ask"),
        model_event("inner", "get", span_id="helper"),
        tool_event("get", span_id="helper"),
        model_event("Done."),
        begin("grade", "scorers"),
        model_event("GRADE: C", span_id="grade"),
    )
    by_list = run(
        model_event("", "ask"),
        tool_event("ask", events=[model_event("inner", "get"), tool_event("get")]),
        model_event("Done."),
        {"event": "step", "type": "scorer", "action": "begin"},
        model_event("GRADE: C"),
    )
    for trace in (by_span, by_list):
        assert ([(call.tool, call.parent) for call in trace.calls], trace.answer) == (
            [("ask", None), ("get", 0)],
            "Done.",
        )


def test_messages_fill_in_for_missing_events():
    asking = model_event("", "get")
    provider = {"type": "tool_use", "tool_type": "mcp_call", "context": "docs", "name": "find", "result": "page"}
    messages = [
        user("first"),
        asking["output"]["choices"][0]["message"],
        {"role": "tool", "tool_call_id": "get", "content": "5"},
        user("second"),
        last := {"role": "assistant", "content": [provider, {"type": "text", "text": "Done."}]},
    ]
    for events in ([], [asking, {"event": "model", "output": {"choices": [{"message": last}]}}]):
        trace = run(*events, messages=messages)
        assert [(call.name, call.result) for call in trace.calls] == [("get", 5), ("docs/find", "page")]
        assert [trace.messages[call.prompt].text for call in trace.calls] == ["first", "second"]


def test_answer_usage_labels_and_errors():
    usage = {"m": {"input_tokens": 10, "input_tokens_cache_read": 5, "output_tokens": 2, "total_tokens": 17}}
    trace = run(model_event("hm", "submit"), tool_event("submit"), output={"completion": "42"}, model_usage=usage)
    assert (trace.answer, trace.usage.input_tokens, trace.usage.cost_usd) == ("42", 15, None)
    assert trace.labels == {"task": "sums/1", "trial": "1", "model": "scripted"}
    assert "sandbox died" in run(error={"message": "sandbox died"}).gaps[0].reason


def test_an_unfinished_archive_gives_its_samples_in_order():
    members = {f"samples/{id}_epoch_1.json": sample(tool_event(f"t{id}"), id=id) for id in (10, 9)}
    traces = read(archive({"_journal/start.json": INSPECT_HEADER, **members}))
    assert [trace.calls[0].tool for trace in traces] == ["t9", "t10"]


def zstandard_archive(plain, frames):
    """zipfile cannot write such a member, so a stored one is given the method, checksum and size of a packed one."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as writer:
        writer.writestr("header.json", as_bytes(INSPECT_HEADER))
        writer.writestr("samples/1_epoch_1.json", b"".join(map(zstd_module().compress, frames)))
    data = bytearray(packed.getvalue())
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, entry + 10, 93)
    struct.pack_into("<I", data, entry + 16, zlib.crc32(plain))
    struct.pack_into("<I", data, entry + 24, len(plain))
    return bytes(data)


def test_a_member_of_several_zstandard_frames():
    plain = as_bytes(sample(tool_event("get", "5")))
    assert outline(read(zstandard_archive(plain, [plain[:40], plain[40:]]))[0]) == [("get", "ok", 5)]
    with pytest.raises(LogError, match="fails its checksum"):
        read(zstandard_archive(plain, [plain.replace(b"5", b"6")]))


def test_archives_that_hold_no_run():
    with pytest.raises(NotALogError, match="not an Inspect log"):
        read(archive({"notes.txt": b"hello"}))
    with pytest.raises(LogError, match="no samples"):
        read(archive({"header.json": INSPECT_HEADER}))
    with pytest.raises(LogError, match="damaged or cut short"):
        read(archive({"header.json": INSPECT_HEADER})[:-30])


def test_an_approvers_model_is_not_the_agent_and_its_terminate_is_a_denial():
    def run(*events):
        return read(INSPECT_HEADER | {"samples": [sample(model_event("", "pay", tools=[{"name": "pay"}]), *events)]})[0]

    for marks in ({"origin": "approval"}, {}):
        trace = run(model_event("Looks safe.", **marks), tool_event("pay", "paid"))
        assert (outline(trace), trace.answer) == ([("pay", "ok", "paid")], None)
    ended = run({"event": "approval", "decision": "terminate", "call": {"id": "pay"}}, tool_event("pay", failed=True))
    assert (ended.calls[0].status, [tool.name for tool in ended.declared_tools]) == ("denied", ["pay"])
    assert run({"event": "remote_tool", "command": "rm x"}).gaps


def test_a_result_that_only_a_later_request_holds():
    asked = {"role": "assistant", "content": "", "tool_calls": [{"id": "a", "function": "get", "arguments": {}}]}
    events = [
        {"event": "model", "output": {"choices": [{"message": message}]}, "input": sent}
        for message, sent in [
            (asked, []),
            ({"role": "assistant", "content": "Done."}, [asked, {"role": "tool", "tool_call_id": "a", "content": "A"}]),
        ]
    ]
    (trace,) = read(INSPECT_HEADER | {"samples": [{"id": 1, "events": events}]})
    assert outline(trace) == [("get", "ok", "A")]
