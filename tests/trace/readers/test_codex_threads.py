"""Runs that span several of Codex's rollouts: subagents and forks."""

import json

import pytest
from trace_support import (
    completed,
    counted,
    event,
    function,
    gaps,
    header,
    jsonl,
    outline,
    output,
    read,
    said,
    save,
    spawned_by,
    timed_id,
    tokens,
)

from tracelens.errors import NotALogError
from tracelens.trace.logs import neighbours
from tracelens.trace.logs.source import zstd_module
from tracelens.trace.readers import read_traces

PARENT, CHILD = timed_id(0), timed_id(2)
NAMED = [output(3, "s", json.dumps({"agent_id": CHILD}))]
JOINED = [("spawn_agent", "ok", None), ("wait_agent", "ok", None), ("ledger/write", "ok", 0)]


def parent(spawned=NAMED):
    waits = [function(4, "w", "wait_agent"), output(8, "w", "{}"), counted(9, 100, 100), said(9, "assistant", "Done.")]
    return [header(id=PARENT), function(1, "s", "spawn_agent"), *spawned, *waits]


def child(id=CHILD):
    work = [function(5, "a", "ledger__write"), output(6, "a", "{}"), counted(7, 50, 50), said(7, "assistant", "Wrote.")]
    return [header(2, id=id, **spawned_by(PARENT)), *work]


@pytest.mark.parametrize(
    "spawned",
    [
        NAMED,
        [event(2, "collab_agent_spawn_end", call_id="s", new_thread_id=CHILD), output(3, "s", "{}")],
        [completed(2, 2, "SubAgentActivity", id="s", kind="started", agent_thread_id=CHILD), output(3, "s", "{}")],
        [output(3, "s", '{"task_name": "/root/stage"}')],
    ],
)
@pytest.mark.parametrize("name", [f"rollout-{CHILD}.jsonl", "renamed.jsonl"])
def test_a_subagent_is_joined_from_its_rollout_and_is_no_second_run(tmp_path, spawned, name):
    own = save(tmp_path / name, child())
    trace = read(tmp_path / "main.jsonl", parent(spawned))
    assert (outline(trace), tokens(trace), trace.answer, trace.gaps) == (JOINED, (150, 15), "Done.", [])
    assert trace.side_files == [name]
    with pytest.raises(NotALogError):
        read_traces(own, in_folder=True)


def test_a_subagent_may_be_filed_compressed_under_the_next_day(tmp_path):
    days = tmp_path / "sessions/2026/09"
    own = save(days / f"22/rollout-{CHILD}.jsonl.zst", zstd_module().compress(jsonl(child())))
    trace = read(days / f"21/rollout-{PARENT}.jsonl", parent())
    assert (outline(trace), trace.side_files) == (JOINED, [f"../22/{own.name}"])
    with pytest.raises(NotALogError):
        read_traces(own, in_folder=True)


def test_a_rollout_that_is_missing_or_behind_a_link_is_a_gap(tmp_path):
    log, missing = (
        save(tmp_path / "sessions/2026/09/21/main.jsonl", parent()),
        [f"the log of subagent {CHILD} is missing"],
    )
    assert gaps(read(log)) == missing
    outside = save(tmp_path / f"elsewhere/rollout-{CHILD}.jsonl", child())
    (log.parent / outside.name).symlink_to(outside)
    (log.parent.parent / "22").symlink_to(outside.parent)
    assert gaps(read(log)) == missing


def test_a_thread_id_is_no_path(tmp_path):
    save(tmp_path / "child.jsonl", child())
    trace = read(tmp_path / "logs/main.jsonl", parent([output(3, "s", '{"agent_id": "../child.jsonl"}')]))
    assert gaps(trace) == ["the log of subagent ../child.jsonl is missing"]


def test_a_refused_spawn_has_failed_and_lacks_nothing(tmp_path):
    trace = read(tmp_path / "main.jsonl", parent([output(3, "s", "Forked agents inherit the model; omit it.")]))
    assert (trace.calls[0].status, trace.gaps) == ("error", [])


def test_threads_that_name_each_other_are_read_once(tmp_path):
    back = [function(7, "t", "spawn_agent"), output(7, "t", json.dumps({"agent_id": PARENT}))]
    save(tmp_path / "child.jsonl", child() + back)
    assert len(read(tmp_path / "main.jsonl", parent()).calls) == 4


def test_a_folder_of_subagents_is_looked_through_once(tmp_path, monkeypatch):
    save(tmp_path / "main.jsonl", parent())
    children = [save(tmp_path / f"{n}.jsonl", child(timed_id(2, n))) for n in range(50)]
    opened, real = [], neighbours.LogFile
    monkeypatch.setattr(neighbours, "LogFile", lambda path: opened.append(path) or real(path))
    for path in children:
        with pytest.raises(NotALogError):
            read_traces(path, in_folder=True)
    assert len(opened) == 2 * 51  # once by name, and once by header


def turn(at, id, tool, total, last):
    work = [function(at, tool, tool), output(at, tool, ""), counted(at, total, last)]
    return [event(at, "task_started", turn_id=id), *work, event(at, "task_complete", turn_id=id)]


def fork(id, old_turn, new_turn, pause=0, **fields):
    own = turn(10 + pause, new_turn, "own", 130, 30)
    own.insert(1, counted(10 + pause, 100, 100))
    records = [header(10, id=id, **fields), header(10, id="old"), *turn(10, old_turn, "copied", 100, 100), *own]
    return [record | {"ordinal": n} for n, record in enumerate(records)]


@pytest.mark.parametrize(
    "records",
    [
        fork("new", "a", "b", subagent_history_start_ordinal=7),
        fork(timed_id(10), timed_id(1), timed_id(10.001), forked_from_id="old"),
        fork(timed_id(10), timed_id(1), timed_id(10.001)),
        fork("new", None, None, pause=5, forked_from_id="old"),
        [header(10, id="new", forked_from_id="old", history_base={"thread_id": "old"}), *fork("", "a", "b")[7:]],
    ],
    ids=["ordinal", "timed ids", "second header", "pause", "kept elsewhere"],
)
def test_a_fork_has_only_its_own_calls_and_tokens(tmp_path, records):
    trace = read(tmp_path / "fork.jsonl", records)
    assert (outline(trace), tokens(trace), trace.gaps) == ([("own", "ok", None)], (30, 3), [])


def test_a_fork_begins_at_the_first_turn_that_its_parent_lacks(tmp_path):
    save(tmp_path / "old.jsonl", [header(id="old"), *turn(1, "a", "copied", 100, 100)])
    trace = read(tmp_path / "fork.jsonl", fork("new", "a", "b", forked_from_id="old"))
    assert (outline(trace), trace.side_files) == ([("own", "ok", None)], ["old.jsonl"])


def test_a_fork_whose_copy_cannot_be_told_from_its_own_work_has_a_gap(tmp_path):
    trace = read(tmp_path / "fork.jsonl", fork("new", "a", "b", forked_from_id="old"))
    assert gaps(trace) == ["the thread is a fork, and where its own history begins cannot be told"]


def test_a_threads_own_history_in_another_file_is_a_gap(tmp_path):
    trace = read(tmp_path / "a.jsonl", [header(history_base={"thread_id": "x"}), *turn(1, "a", "own", 1, 1)])
    assert gaps(trace) == ["the thread's earlier history is kept in another rollout"]


def test_a_thread_that_is_its_own_ancestor_is_not_passed_over_in_a_folder(tmp_path):
    for name, parent in ("ab", "ba"):
        save(tmp_path / f"{name}.jsonl", [header(id=name, **spawned_by(parent)), function(1, "c", name)])
    (trace,) = read_traces(tmp_path / "a.jsonl", in_folder=True)
    assert [call.tool for call in trace.calls] == ["a"]
