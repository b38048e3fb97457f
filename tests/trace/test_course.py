import pytest
from hypothesis import given
from hypothesis import strategies as st
from trace_support import TRANSCRIPT, model, read, result, save, use, user

from tracelens.trace.course import continues, course_of
from tracelens.trace.export import trace_json
from tracelens.trace.model import Call, Message, Trace, Usage
from tracelens.trace.readers import read_in_memory


def course(numbers, result="ok", said=(), more=(), form="claude-code"):
    calls = [Call(tool="get", args={"n": n}, text=result, issued=at, returned=at) for at, n in enumerate(numbers)]
    messages = [Message(role="agent", text=text) for text in said]
    return course_of(Trace(run="r", key="k", format=form, usage=Usage(), calls=[*calls, *more], messages=messages))


@given(st.integers(0, 200), st.integers(1, 200))
def test_a_log_that_has_grown_continues_itself_and_not_the_other_way(size, more):
    before, after = course(range(size)), course(range(size + more), said=["Done."])
    assert continues(after, before) and not continues(before, after)


@pytest.mark.parametrize("other", [course([1, 3]), course([1, 3, 4]), course([1, 2], "no"), course([1, 2], said=["b"])])
def test_runs_that_part_ways_do_not_continue_each_other(other):
    one = course([1, 2], said=["a"])
    assert not continues(one, other) and not continues(other, one)


def test_long_runs_that_differ_only_in_their_last_call_are_told_apart():
    one, other = course([*range(1000), 1]), course([*range(1000), 2])
    assert not continues(one, other) and len(one) < 300


def test_a_subagents_calls_are_no_part_of_it():
    assert course([1], more=[Call(tool="get", parent=0)]) == course([1])


def test_the_recipe_has_not_changed():
    assert course([1, 2], said=["a"]) == "p2dpnn.2.7b5b71d5_ud44vh.2.e54ec641_b22.1.0eb5b8d6~6d0a319c"


def test_a_result_counts_by_its_data_and_not_by_its_spacing():
    assert course([1], '{"a": 1, "b": [2]}') == course([1], '{"b":[2],"a":1}') != course([1], '{"a": 2, "b": [2]}')


def test_a_span_that_ends_late_does_not_make_another_run():
    assert continues(course([1, 2], form="otel"), course([2], form="otel"))


@pytest.mark.parametrize(
    "ending",
    [
        lambda word: [model(2, use("a", "Bash", command="ls")), result(3, "a", word)],
        lambda word: [model(2, use("a", "Read", file_path="a")), result(3, "a", "x" * 5_000 + word)],
        lambda word: [model(2, use("a", "Read", file_path="a")), result(3, "a", "x" * 50_000 + word)],
        lambda word: [model(2, use("a", "Task", prompt="Look.")), result(3, "a", "x" * 50_000 + word)],
        lambda word: [model(2, "Which?"), user(3, word)],
    ],
    ids=["shell output", "a long result", "a very long result", "a subagent's long report", "the user's words"],
)
def test_runs_with_one_session_id_are_told_apart_by(tmp_path, ending):
    one, other = (read(tmp_path / f"{word}.jsonl", [TRANSCRIPT[1], *ending(word)]) for word in ("this", "that"))
    assert one.key == other.key and course_of(one) != course_of(other)


def test_a_copy_without_its_side_files_is_the_same_run(tmp_path):
    stub = "<persisted-output>\nOutput too large. Full output saved to: /s/tool-results/big.txt\n</persisted-output>"
    records = [TRANSCRIPT[1], model(2, use("a", "Bash", command="ls")), result(3, "a", stub)]
    save(tmp_path / "whole/tool-results/big.txt", b"x" * 40_000)
    whole, copy = (read(tmp_path / f"{name}.jsonl", records) for name in ("whole", "copy"))
    assert whole.calls[0].text != copy.calls[0].text and course_of(whole) == course_of(copy)
    (exported,) = read_in_memory(trace_json(whole))
    assert course_of(exported) == course_of(whole)
