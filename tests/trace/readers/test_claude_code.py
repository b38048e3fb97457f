import pytest
from trace_support import (
    TRANSCRIPT,
    as_stream,
    gaps,
    model,
    outline,
    prompts,
    read,
    result,
    save,
    substance,
    tokens,
    use,
    user,
)

from tracelens.errors import NotALogError
from tracelens.trace.readers import read_traces


@pytest.fixture
def log(tmp_path):
    return tmp_path / "s1.jsonl"


def one_call(log, name, content, **fields):
    return read(log, [model(1, use("a", name, command="x")), result(2, "a", content, **fields)]).calls[0]


def test_the_lines_of_one_response_are_one_turn_and_count_once(log):
    lines = [model(1, "Hm.", "m", 1), model(2, use("a", "Read"), "m", 40), model(4, use("b", "Grep"), "m", 7)]
    trace = read(log, [*lines[:2], result(3, "a"), lines[2], result(5, "b"), model(6, "Done.")])
    first, second = trace.calls
    assert tokens(trace) == (200, 50)
    assert first.issued == second.issued
    assert not first.returned_before(second)
    assert (first.duration, trace.answer, trace.gaps) == (1, "Done.", [])


def test_history_that_was_written_again_counts_once(log):
    forked = [r | {"uuid": f"new-{n}", "forkedFrom": {"messageUuid": r.get("uuid")}} for n, r in enumerate(TRANSCRIPT)]
    once = substance(read(log, TRANSCRIPT))
    assert substance(read(log, TRANSCRIPT + [record | {"sessionId": "s2"} for record in TRANSCRIPT])) == once
    assert substance(read(log, TRANSCRIPT + forked)) == once


def test_an_id_that_a_later_response_uses_again_is_another_call(log):
    trace = read(
        log, [model(1, use("a", "Read")), result(2, "a", "1"), model(3, use("a", "Read")), result(4, "a", "2")]
    )
    assert [call.result for call in trace.calls] == [1, 2]


def test_calls_on_a_branch_that_was_rewound_still_ran(log):
    abandoned = [user(0, "go"), model(1, use("a", "Write"), parentUuid="user-0"), result(2, "a")]
    trace = read(log, [*abandoned, user(3, "no, stop", parentUuid="user-0"), model(4, "Stopped.")])
    assert (outline(trace), tokens(trace)) == ([("Write", "ok", None)], (200, 20))


def test_only_what_the_user_typed_is_a_prompt(log):
    queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "and be quick"}}
    records = [
        user(0, "<system-reminder>context</system-reminder>\nfirst"),
        user(1, "Summary so far", isCompactSummary=True),
        user(2, "Base directory for this skill", isMeta=True, sourceToolUseID="a"),
        user(3, "[Request interrupted by user]"),
        user(4, "<command-name>/compact</command-name>"),
        user(5, "<local-command-stdout>Compacted</local-command-stdout>"),
        user(6, "<task-notification><status>completed</status></task-notification>"),
        user(7, "<bash-input>ls</bash-input>"),
        user(
            8, "<command-message>x</command-message><command-name>/close</command-name><command-args>May</command-args>"
        ),
        queued,
    ]
    assert prompts(read(log, records)) == ["first", "/close May", "and be quick"]


def test_a_reply_made_by_the_harness_is_no_response(log):
    reply = model(1, "API Error: 529", isApiErrorMessage=True)
    reply["message"]["model"] = "<synthetic>"
    trace = read(log, [user(0, "go"), reply])
    assert (tokens(trace), trace.answer, trace.model) == ((None, None), None, None)
    assert trace.notes == ["a request to the model failed: API Error: 529"]


@pytest.mark.parametrize(
    ("text", "fields", "status"),
    [
        ("The user doesn't want to proceed with this tool use.", {}, "denied"),
        ("Claude requested permissions to use Bash, but you haven't granted it yet.", {}, "denied"),
        ("Permission to use Bash with command rm -r\nx has been denied.", {}, "denied"),
        ("This command requires approval", {}, "denied"),
        ("PreToolUse:Bash hook error: not on Fridays", {}, "denied"),
        ("Not on Fridays", {"toolDenialKind": "permission-rule"}, "denied"),
        ("Not on Fridays", {"tool_result_meta": [{"permission_decision": {"decision": "reject"}}]}, "denied"),
        ("Exit code 1\nThe user doesn't want to proceed", {}, "error"),
        ("Permission denied", {}, "error"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", {}, "error"),
    ],
)
def test_a_denial_is_told_from_a_failure(log, text, fields, status):
    assert one_call(log, "Bash", text, error=True, **fields).status == status


@pytest.mark.parametrize(
    ("name", "content", "fields", "expected"),
    [
        ("Bash", "Exit code 3\nbad", {"error": True}, "bad"),
        ("Bash", "Exit code 3\nprinted", {}, "Exit code 3\nprinted"),
        ("Bash", "42", {}, "42"),
        ("Bash", "(Bash completed with no output)", {}, ""),
        ("Edit", "<tool_use_error>not read</tool_use_error>", {"error": True}, "not read"),
        ("mcp__s__t", "unknown\n\nTry ToolSearch.", {"error": True, "toolUseResult": "Error: unknown"}, "unknown"),
        ("mcp__s__t", '{"a": 1}\n\n<system-reminder>\nadvice\n</system-reminder>\n', {}, {"a": 1}),
        ("mcp__s__t", [{"type": "text", "text": "[1]"}], {}, [1]),
        ("Read", [{"type": "image", "source": {"data": "AAAA"}}], {}, "[image]"),
    ],
)
def test_a_result_loses_its_wrapping(log, name, content, fields, expected):
    assert one_call(log, name, content, **fields).result == expected


def test_a_result_with_its_middle_left_out_is_not_whole(log):
    assert not one_call(log, "Bash", "a" * 6000 + "\n\n... [90 lines truncated] ...").result_known


def test_server_and_tool_may_hold_hyphens_and_underscores(log):
    call = one_call(log, "mcp__my_docs-2__query-all_pages", "x")
    assert (call.server, call.tool, call.kind) == ("my_docs-2", "query-all_pages", "tool")


def test_a_command_that_fails_in_the_background_has_failed(log):
    notice = "<task-notification><tool-use-id>a</tool-use-id><status>failed</status><summary>exit 1</summary>"
    started = [model(1, use("a", "Bash", command="make")), result(2, "a", toolUseResult={"backgroundTaskId": "b"})]
    assert outline(read(log, [*started, user(3, notice)])) == [("Bash", "error", None)]


def test_a_result_with_no_call_and_a_turn_with_no_end_are_gaps(log):
    trace = read(log, [result(0, "lost"), model(1, use("a", "Read"))])
    assert outline(trace) == [("Read", "pending", None)]
    assert gaps(trace) == ["the log holds a result whose call is missing", "the log stops in the middle of a turn"]


def test_a_transcript_has_a_cost_only_while_it_is_current(log):
    costed = [*TRANSCRIPT, {"type": "cost-state", "totalCostUSD": 0.25}]
    assert read(log, costed).usage.cost_usd == 0.25
    assert read(log, [*costed, model(20, "More.")]).usage.cost_usd is None


def test_the_same_envelope_from_another_harness_is_not_taken_for_one(log):
    with pytest.raises(NotALogError):
        read(log, [user(0, "go") | {"message": {"role": "user", "parts": [{"text": "go"}]}}] * 2)


def totals(sent, cost):
    one = {"inputTokens": sent, "cacheReadInputTokens": 5, "cacheCreationInputTokens": 5, "outputTokens": 7}
    return {"modelUsage": {"large": one, "small": one}, "total_cost_usd": cost, "usage": {"input_tokens": 1}}


def test_a_stream_takes_its_totals_from_every_model_and_they_run_on(log):
    first = as_stream([model(1, "One.")], **totals(10, 0.5))
    assert tokens(read(log, first)) == (40, 14)
    trace = read(log, first + as_stream([model(2, "Two.")], **totals(30, 0.75)))
    assert (tokens(trace), trace.usage.cost_usd) == ((80, 14), 0.75)


def test_totals_that_fall_are_those_of_another_process(log):
    trace = read(log, as_stream([model(1, "1")], **totals(30, 0.75)) + as_stream([model(2, "2")], **totals(10, 0.5)))
    assert (tokens(trace), trace.usage.cost_usd) == ((120, 28), 1.25)


def test_streams_of_two_sessions_are_two_runs(log):
    first, second = read_traces(save(log, as_stream([model(1, "One.")]) + as_stream([model(1, "Two.")], "s2")))
    assert (first.answer, second.answer, second.run) == ("One.", "Two.", f"{log}#1")
    assert first.key != second.key


def test_a_stream_lists_its_denials(log):
    records = [model(1, use("a", "Write")), result(2, "a", "Ask the owner", error=True)]
    assert read(log, as_stream(records, permission_denials=[{"tool_use_id": "a"}])).calls[0].status == "denied"


def test_a_stream_without_its_result_lacks_its_end(log):
    assert [gap.at_end for gap in read(log, as_stream([model(1, "Done.")])[:-1]).gaps] == [True]


def test_a_result_alone_is_not_a_run_with_no_calls(log):
    trace = read(log, as_stream([], result="It is 4.", total_cost_usd=0.5)[-1:])
    assert (trace.answer, trace.usage.cost_usd) == ("It is 4.", 0.5)
    assert "no trace" in trace.gaps[0].reason


def test_a_stream_cut_before_any_response_has_its_model(log):
    assert read(log, [{"type": "system", "subtype": "init", "session_id": "s", "model": "large"}]).model == "large"


@pytest.mark.parametrize(("started", "lost"), [("a", 0), ("b", 1)])
def test_a_note_that_a_call_has_started_is_a_gap_only_if_its_message_never_comes(log, started, lost):
    note = {"type": "call-started", "toolUseId": started, "name": "pay", "input": {"amount": 5}}
    trace = read(log, [user(0, "Pay."), note, model(1, use("a", "pay", amount=5)), result(2, "a", "ok")])
    assert (len(trace.calls), sum("pay was started" in gap.reason for gap in trace.gaps)) == (1, lost)
    assert not any("unknown kind" in gap.reason for gap in trace.gaps)
