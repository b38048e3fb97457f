"""Tags are stored under a trace's key."""

import json

import pytest
from trace_support import SAMPLES, read

GROWING = [name for name in SAMPLES if name.endswith(".jsonl")]


@pytest.mark.parametrize("name", GROWING)
def test_a_key_stays_as_the_log_grows(tmp_path, name):
    lines = SAMPLES[name].splitlines(keepends=True)
    traces = [read(tmp_path / f"{count}/{count}.log", b"".join(lines[:count])) for count in range(2, len(lines) + 1)]
    assert {trace.key for trace in traces if trace.calls} == {read(tmp_path / name, SAMPLES[name]).key}


@pytest.mark.parametrize("name", SAMPLES)
def test_another_run_of_the_same_task_has_another_key(tmp_path, name):
    again = SAMPLES[name].replace(b'"s1"', b'"s2"').replace(b'"thread"', b'"other"').replace(b"_aaaa", b"_bbbb")
    assert read(tmp_path / name, SAMPLES[name]).key != read(tmp_path / name, again).key


def test_runs_with_no_unique_id_are_told_apart_by_what_they_did(tmp_path):
    short = SAMPLES["messages.json"].replace(b"a" * 24, b"1")
    assert json.loads(short)[1]["content"][0]["id"] == "toolu_1"
    assert read(tmp_path / "a", short).key != read(tmp_path / "a", short.replace(b"Done.", b"Gave up.")).key
