"""Subagents and oversized results, and references that must not be followed."""

import gzip
import json

import pytest
from trace_support import (
    TRANSCRIPT,
    as_stream,
    gaps,
    jsonl,
    model,
    outline,
    read,
    result,
    save,
    sidechain,
    tokens,
    use,
    user,
)

from tracelens.errors import NotALogError
from tracelens.trace.readers import read_traces

CHILD = sidechain(user(2, "stage"), model(3, use("c", "Write")), result(4, "c"), model(5, "Staged."))
JOINED = [("Agent", "ok", None), ("Write", "ok", 0), ("Read", "ok", None)]


def parent(tool="Agent", prompt="stage", between=(), **detail):
    spawn = [user(0, "go"), model(1, use("a", tool, prompt=prompt)), *between, result(6, "a", toolUseResult=detail)]
    return [*spawn, model(7, use("b", "Read")), result(8, "b"), model(9, "Done.")]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "logs" / "run.jsonl"


@pytest.mark.parametrize(
    "place",
    ["run/subagents/agent-x.jsonl", "s1/subagents/agent-x.jsonl", "agent-x.jsonl", "run/subagents/agent-x.jsonl.gz"],
)
def test_a_subagent_is_joined_from_its_own_file_and_is_no_second_run(log, place):
    child = save(log.parent / place, gzip.compress(jsonl(CHILD)) if place.endswith("gz") else CHILD)
    assert len(read_traces(child, in_folder=True)[0].calls) == 1  # with no parent at hand, it is all there is
    trace = read(save(log, parent(agentId="x", usage={"input_tokens": 5000})))
    spawn, inner, later = trace.calls
    assert (outline(trace), tokens(trace), trace.answer, trace.gaps) == (JOINED, (500, 50), "Done.", [])
    assert inner.returned < spawn.returned < later.issued
    assert trace.side_files == [place]
    with pytest.raises(NotALogError, match="part of another log"):
        read_traces(child, in_folder=True)
    assert read(child).answer == "Staged."


def test_a_subagent_that_the_result_does_not_name_is_found_by_its_meta_file_or_its_prompt(log):
    save(log.parent / "run/subagents/agent-x.jsonl", CHILD)
    assert outline(read(log, parent())) == JOINED
    save(log.parent / "run/subagents/agent-x.meta.json", b'{"toolUseId": "a"}')
    trace = read(log, parent(prompt="reworded"))
    assert outline(trace) == JOINED
    assert "run/subagents/agent-x.meta.json" in trace.side_files


def test_a_subagent_may_have_its_own(log):
    spawns = [model(2.5, use("n", "Agent", prompt="deeper")), result(2.9, "n", toolUseResult={"agentId": "a1"})]
    save(log.parent / "run/subagents/agent-x.jsonl", [CHILD[0], *sidechain(*spawns), *CHILD[1:]])
    save(log.parent / "run/subagents/agent-a1.jsonl", sidechain(model(2.6, use("g", "Grep")), result(2.7, "g")))
    parents = [(call.tool, call.parent) for call in read(log, parent(agentId="x")).calls]
    assert parents == [("Agent", None), ("Agent", 0), ("Grep", 1), ("Write", 0), ("Read", None)]


def test_a_workflow_has_its_agents_a_level_deeper(log):
    records = parent("Workflow", None, runId="wf_1", status="async_launched")
    assert gaps(read(log, records)) == ["the log of workflow wf_1 is missing"]
    save(log.parent / "run/subagents/workflows/wf_1/agent-x.jsonl", CHILD)
    assert (outline(read(log))[:2], read(log).gaps) == ([("Workflow", "ok", None), ("Write", "ok", 0)], [])


def test_compaction_is_no_subagent_and_an_unclaimed_one_still_counts(log):
    save(log.parent / "run/subagents/agent-acompact-1.jsonl", sidechain(model(3.5, use("z", "Glob"))))
    save(log.parent / "run/subagents/agent-x.jsonl", CHILD)
    trace = read(log, [user(0, "go"), model(1, "Done.")])
    assert (outline(trace), trace.answer) == ([("Write", "ok", None)], "Done.")


def test_subagents_in_the_parents_file_are_joined_by_their_prompts(log):
    assert outline(read(log, TRANSCRIPT))[2:] == [("Agent", "ok", None), ("Read", "ok", 2)]


def test_echoes_count_only_where_the_file_is_missing(log):
    echo = {"type": "progress", "parentToolUseID": "a"}
    echoes = [echo | {"data": {"type": "agent_progress", "message": record}} for record in CHILD[:3]]
    alone = read(log, parent(between=echoes, agentId="x", totalToolUseCount=1))
    save(log.parent / "run/subagents/agent-x.jsonl", CHILD)
    assert outline(alone) == outline(read(log)) == JOINED
    assert (alone.gaps, tokens(read(log))) == ([], (500, 50))


def test_a_missing_or_short_subagent_file_is_a_gap(log):
    assert gaps(read(log, parent(agentId="x", totalToolUseCount=2))) == ["the log of subagent x is missing"]
    save(log.parent / "run/subagents/agent-x.jsonl", jsonl(CHILD)[:-9])
    trace = read(log)
    assert gaps(trace) == ["line 4 of agent-x.jsonl is cut short", "subagent x made 2 calls, and the log has 1"]
    assert not any(gap.at_end for gap in trace.gaps)


def test_a_background_subagent_ends_with_its_notification(log):
    late = sidechain(user(2, "stage"), model(8.5, use("c", "Write")), result(8.6, "c"))
    save(log.parent / "run/subagents/agent-x.jsonl", late)
    records = parent(agentId="x", status="async_launched")
    assert gaps(read(log, records)) == ["the log of subagent x stops while it is still at work"]
    notice = "<task-notification><tool-use-id>a</tool-use-id><status>failed</status><result>No disk.</result>"
    trace = read(log, [*records, user(10, notice)])
    assert outline(trace) == [("Agent", "error", None), ("Read", "ok", None), ("Write", "ok", 0)]
    assert (trace.calls[0].result, trace.gaps) == ("No disk.", [])


def test_a_stream_has_its_subagents_inline_unless_they_ran_in_the_background(log):
    inline = [record | {"parent_tool_use_id": "a"} for record in CHILD]
    trace = read(log, as_stream(parent(between=inline, agentId="x")))
    assert (outline(trace), trace.gaps) == (JOINED, [])
    silent = read(log, as_stream(parent(agentId="x", status="async_launched")))
    assert gaps(silent) == ["the log of subagent x is missing"]


STUBS = [
    "<persisted-output>\nOutput too large (9KB). Full output saved to: {}\n\nPreview:\n[1",
    "Error: result (99 characters) exceeds maximum allowed tokens. Output has been saved to {}.\nFormat: Plain text",
]


def oversized(log, stub, path):
    return read(log, [model(1, use("a", "mcp__s__t")), result(2, "a", stub.format(path))]).calls[0]


@pytest.mark.parametrize("stub", STUBS)
@pytest.mark.parametrize("saved", ["[1, 2]", json.dumps([{"type": "text", "text": "[1, 2]"}], indent=2)])
@pytest.mark.parametrize("path", ["/home/a b/s1/tool-results/t.txt", r"C:\Users\a\s1\tool-results\t.txt"])
def test_an_oversized_result_comes_from_its_file(log, stub, saved, path):
    stubbed = oversized(log, stub, path)
    assert (stubbed.status, stubbed.result_known) == ("ok", False)
    save(log.parent / "run/tool-results/t.txt", saved.encode())
    whole = oversized(log, stub, path)
    assert (whole.status, whole.result, whole.result_known) == ("ok", [1, 2], True)


def test_a_saved_result_that_looks_like_a_log_is_no_run(log):
    with pytest.raises(NotALogError):
        read_traces(save(log.parent / "run/tool-results/t.txt", TRANSCRIPT), in_folder=True)


@pytest.mark.parametrize("path", ["{}/private.txt", "../../../private.txt", "..", "\0", "x" * 4000])
def test_a_result_is_not_fetched_from_where_the_log_says(tmp_path, log, path):
    save(tmp_path / "private.txt", b"private")
    (log.parent / "run/tool-results").mkdir(parents=True)
    assert not oversized(log, STUBS[0], path.format(tmp_path)).result_known


@pytest.mark.parametrize("link", ["run", "run/tool-results", "run/tool-results/t.txt"])
def test_a_result_is_not_read_through_a_link(tmp_path, log, link):
    save(tmp_path / "elsewhere/run/tool-results/t.txt", b"private")
    (log.parent / link).parent.mkdir(parents=True)
    (log.parent / link).symlink_to(tmp_path / "elsewhere" / link)
    assert not oversized(log, STUBS[0], "t.txt").result_known


@pytest.mark.parametrize("link", ["run", "run/subagents", "run/subagents/agent-x.jsonl", "agent-x.jsonl"])
def test_a_subagent_is_not_read_through_a_link(tmp_path, log, link):
    for place in ("run/subagents/agent-x.jsonl", "agent-x.jsonl"):
        save(tmp_path / "elsewhere" / place, CHILD)
    (log.parent / link).parent.mkdir(parents=True)
    (log.parent / link).symlink_to(tmp_path / "elsewhere" / link)
    assert gaps(read(log, parent(agentId="x"))) == ["the log of subagent x is missing"]


@pytest.mark.parametrize("session", ["..", "../elsewhere", "{}/elsewhere"])
def test_a_session_id_does_not_lead_out_of_the_folder(tmp_path, log, session):
    for place in ("subagents", "elsewhere/subagents"):
        save(tmp_path / place / "agent-x.jsonl", CHILD)
    records = [record | {"sessionId": session.format(tmp_path)} for record in parent(agentId="x")]
    assert gaps(read(log, records)) == ["the log of subagent x is missing"]


def test_subagents_that_interleave_their_responses_keep_calls_in_the_order_issued(log):
    spawns = [model(1, use(id, "Agent"), "m") for id in "ab"]
    lines = [model(2, use("a1", "Read"), "ma"), model(3, use("b1", "Grep"), "mb"), model(4, use("a2", "Glob"), "ma")]
    inner = [line | {"parent_tool_use_id": id} for line, id in zip(lines, "aba", strict=True)]
    calls = read(log, as_stream(spawns + inner)).calls
    assert [(call.tool, call.parent, call.turn) for call in calls[2:]] == [
        ("Read", 0, 1),
        ("Glob", 0, 1),
        ("Grep", 1, 2),
    ]
